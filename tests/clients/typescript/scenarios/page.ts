// The page's side of tests/clients/typescript/browsers.py.
import {
  type BrowserEvent,
  type Client,
  type Conversation,
  connect,
  type VoxrouteError,
} from "voxroute/browser";

const LONG = `${"One two three four five six seven eight nine ten ".repeat(12)}and the end.`;
const worklets = Object.getOwnPropertyDescriptor(
  BaseAudioContext.prototype,
  "audioWorklet",
) as PropertyDescriptor;
const errors: string[] = [];
const steps: string[] = [];
let tokenCount = 0;
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
addEventListener("securitypolicyviolation", ({ blockedURI }) => errors.push(blockedURI));

async function tell(message: object) {
  const body = JSON.stringify(message, (_, value) =>
    typeof value === "bigint" ? `${value}` : value,
  );
  return (await fetch("/message", { method: "POST", body })).json();
}

const cue = (name: string) => tell({ type: "cue", name });
const sleep = (ms: number) => new Promise((wake) => setTimeout(wake, ms));

function next<Type extends BrowserEvent["type"]>(call: Conversation, type: Type, count = 1) {
  return new Promise<Extract<BrowserEvent, { type: Type }>>((resolve, reject) => {
    call.on(type, (event) => --count || resolve(event));
    call.on(
      "closed",
      ({ error }) => count > 0 && reject(error ?? new Error(`closed with no ${type}`)),
    );
  });
}

async function eventsOf(call: Conversation) {
  const events = [];
  for await (const event of call) {
    if (!["audio", "word", "wordTimes", "replyText"].includes(event.type))
      steps.push(`${event.type} (${call.output.context.state})`);
    events.push(
      event.type === "audio" ? { ...event, data: [...new Int16Array(event.data.buffer)] } : event,
    );
  }
  return events;
}

/** Returns how to get all that has gone to the speaker, once that has ended in silence. */
async function record({ output }: Conversation) {
  await worklets.get?.call(output.context).addModule("recorder.js");
  const recorder = new AudioWorkletNode(output.context, "recorder");
  const samples: number[] = [];
  recorder.port.onmessage = ({ data }: MessageEvent<Float32Array>) => {
    for (const sample of data) samples.push(Math.round(sample * 32_768));
  };
  output.connect(recorder).connect(output.context.destination);
  while (!samples.length) await sleep(10);
  return async () => {
    const least = samples.length + 4800;
    while (samples.length < least || samples.slice(-2400).some(Boolean)) await sleep(10);
    return samples;
  };
}

async function refusal(attempt: Promise<unknown>) {
  const { name, code, reason, message } = (await attempt.then(
    () => ({}),
    (error) => error,
  )) as VoxrouteError;
  return { name, code, reason, message };
}

/** Two turns, held until they have arrived, so that the machine's speed does not matter. */
async function plays(client: Client) {
  const call = await client.converse({ frameMs: 10 });
  const [events, recorded] = [eventsOf(call), await record(call)];
  call.pause();
  call.say("😀 One two.");
  call.say(["Thr", "ee."]);
  await next(call, "finished", 2);
  call.resume();
  await next(call, "playbackEnded", 2);
  const played = await recorded();
  call.end();
  return { events: await events, played };
}

const scenarios: Record<string, (client: Client, router: string) => Promise<unknown>> = {
  plays,

  async playsWithoutWorklets(client) {
    Reflect.deleteProperty(BaseAudioContext.prototype, "audioWorklet");
    try {
      const call = await client.converse();
      const events = eventsOf(call);
      call.say("One two.");
      call.end();
      return await events;
    } finally {
      Object.defineProperty(BaseAudioContext.prototype, "audioWorklet", worklets);
    }
  },

  async hasASlowSpeaker(client) {
    const call = await client.converse();
    let wasAsked = false;
    Object.defineProperty(call.output.context, "outputLatency", {
      get() {
        wasAsked = true;
        return 1;
      },
    });
    const saidAt = performance.now();
    call.say("One.");
    call.end();
    await next(call, "word");
    return { browser: navigator.userAgent, wasAsked, toldAfterMs: performance.now() - saidAt };
  },

  async changesToAFasterSpeaker(client) {
    const call = await client.converse();
    const events = eventsOf(call);
    // The turn's end is thus the first event to fall due.
    Object.defineProperty(call.output.context, "baseLatency", {
      get: () => (call.position ? 30 : 0),
    });
    call.say("One two.");
    call.end();
    return await events;
  },

  async actsInAListener(client) {
    const told = async (act: "interrupt" | "close") => {
      const call = await client.converse();
      const types: string[] = [];
      call.on("word", () => call[act]());
      for (const type of ["word", "interrupted", "closed"] as const)
        call.on(type, () => types.push(type));
      call.pause();
      call.say(LONG);
      call.end();
      await next(call, "finished");
      await sleep(200); // No event tells that the call itself has ended.
      call.resume();
      await next(call, "closed");
      return types;
    };
    return { interrupt: await told("interrupt"), close: await told("close") };
  },

  async interruptsOneOfTwo(client) {
    const [call, other] = await Promise.all([client.converse(), client.converse()]);
    const [otherEvents, recorded] = [eventsOf(other), await record(call)];
    call.pause();
    call.say(LONG);
    call.say("Never heard.");
    await next(call, "finished", 2);
    other.say("Left alone.");
    other.end();
    call.resume();
    await next(call, "word", 3);
    call.pause();
    const played = [...(await recorded())];
    const cutting = call.interrupt();
    call.resume();
    const after = call.say("Yes.");
    const [cut, ended] = await Promise.all([cutting, next(call, "playbackEnded")]);
    const idle = (await call.interrupt()) ?? null;
    call.close();
    return { cut, played, after, ended, idle, otherEvents: await otherEvents };
  },

  async listsAndRefuses(client, router) {
    const token = await cue("token");
    const wrong = connect(router, { token: "wrong" });
    const call = await client.converse();
    const deaf = await refusal(call.startMicrophone());
    call.close();
    return {
      voices: (await client.listVoices({ language: "en-US" })).map(({ id }) => id),
      backends: (await client.listBackends()).map(({ address }) => address),
      routed: (await client.route("Hello.", { budgetMs: 5000 })).chosen?.voice,
      deaf,
      voice: await refusal(
        client.converse({ voice: "tone/nobody" }).then(async (call) => {
          call.say("Hello.");
          const { error } = await next(call, "turnFailed");
          call.close();
          throw error;
        }),
      ),
      socketToken: await refusal(wrong.converse()),
      httpToken: await refusal(wrong.listVoices()),
      noToken: await refusal(
        connect(router, { token: () => Promise.reject("offline") }).converse(),
      ),
      origin: await refusal(connect(await cue("closedRouter")).converse()),
      worklet: await refusal(connect(router, { token, workletUrl: "missing.js" }).converse()),
    };
  },

  async outlivesItsRouter(client) {
    const call = await client.converse();
    const events = eventsOf(call);
    call.say("One.");
    await next(call, "finished");
    await cue("replace");
    while (tokenCount < 2) await sleep(10);
    call.say("Two.");
    call.end();
    return await events;
  },

  async talks(client) {
    const devices = navigator.mediaDevices;
    const getUserMedia = devices.getUserMedia.bind(devices);
    let track: MediaStreamTrack | undefined;
    devices.getUserMedia = async (constraints) => {
      const stream = await getUserMedia(constraints);
      [track] = stream.getAudioTracks();
      return stream;
    };
    const call = await client.converse({ listening: { tools: [{ name: "capital" }] } });
    const events = eventsOf(call);
    call.on("toolCall", ({ callId }) => call.sendToolResult(callId, { city: "Paris" }));
    // While a loud tone plays, Chromium's echo canceller removes a short sound with it.
    call.output.gain.value = 0;
    await call.startMicrophone();
    const cancelsEcho = track?.getSettings().echoCancellation;
    await Promise.all([next(call, "word"), cue("ask")]);
    const [, , held] = await Promise.all([
      next(call, "paused"),
      cue("acknowledge"),
      next(call, "resumed").then(() => call.position?.playedMs),
    ]);
    await next(call, "word");
    const [cut] = await Promise.all([
      next(call, "interrupted"),
      next(call, "playbackEnded"),
      cue("object"),
    ]);
    call.close();
    const told = (await events).filter(({ type }) => type !== "audio");
    return { events: told, cancelsEcho, held, cut, track: track?.readyState };
  },
};

for (;;) {
  const { scenario, router } = await tell({ type: "ready" });
  tokenCount = 0;
  const client = connect(router, { token: () => cue("token").finally(() => tokenCount++) });
  const late = sleep(50_000).then(() =>
    Promise.reject(new Error(`stuck after: ${steps.splice(0).slice(-30)}`)),
  );
  const result = await Promise.race([scenarios[scenario]?.(client, router), late]).catch((error) =>
    errors.push(`${error}\n${error.stack}`),
  );
  client.close();
  await tell({ type: "done", result, errors: errors.splice(0) });
}
