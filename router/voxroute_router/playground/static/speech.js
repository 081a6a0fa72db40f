// Streams a request into the player and a view. One speech is heard at a time.

import { synthesize } from "./api.js";
import { byId } from "./dom.js";
import { Player, SAMPLE_RATE } from "./player.js";

const FORMAT = { encoding: "AUDIO_ENCODING_PCM_S16LE", sampleRateHz: SAMPLE_RATE };

let current = null;

export function interrupt() {
  if (!current) return;
  const { player, view, cancellation } = current;
  view.interrupted(player.heardSeconds);
  player.stop();
  cancellation.abort();
  setCurrent(null);
}

/**
 * Resolves to false if the speech was interrupted. With `mayWait`, what is refused as live speech
 * is computed as batch work and played when it is whole.
 */
export async function speak(request, view, { onDecision = () => {}, mayWait = false } = {}) {
  interrupt();
  const speech = { player: new Player(), view, cancellation: new AbortController(), onDecision };
  const { player, cancellation } = speech;
  setCurrent(speech);
  view.begin(request.text);
  lightWords(speech);

  const failure = await stream(speech, request)
    .catch((error) => {
      if (!(mayWait && error.reason === "NO_CAPACITY" && !player.receivedSeconds)) throw error;
      view.note("Too busy or too slow for live speech, so it is computed first and then played.");
      return stream(speech, request, { batch: true });
    })
    .catch((error) => error);
  await player.drained(); // Audio that came before a failure is still good.

  if (cancellation.signal.aborted) return false;
  if (failure) view.failed(failure, player.receivedSeconds);
  else view.finished(player.receivedSeconds);
  setCurrent(null);
  return true;
}

async function stream(
  { player, view, cancellation, onDecision },
  { config, text },
  { batch = false } = {},
) {
  const routing = { ...config.routing, priority: batch ? "PRIORITY_BATCH" : "PRIORITY_LIVE" };
  const request = { config: { ...config, routing, format: FORMAT }, text };
  const play = (data) => {
    cancellation.signal.throwIfAborted();
    view.playing();
    return player.add(data);
  };
  const held = [];
  const sentAt = performance.now();
  let hasAudio = false;

  for await (const event of synthesize(request, cancellation.signal)) {
    if (event.started) {
      view.started(event.started);
      if (event.started.decision) onDecision(event.started.decision);
    } else if (event.wordTimes) {
      view.transcript.addWords(event.wordTimes.words ?? []);
    } else if (event.audio?.data) {
      if (!hasAudio) view.firstAudio(performance.now() - sentAt);
      hasAudio = true;
      if (batch) held.push(event.audio.data);
      else await play(event.audio.data);
    } else if (event.rerouted) {
      view.rerouted(event.rerouted);
    } else if (event.finished) {
      view.measured(event.finished);
    }
  }
  for (const data of held) await play(data);
}

function lightWords(speech) {
  if (speech !== current) return;
  speech.view.transcript.light(speech.player.heardSeconds);
  requestAnimationFrame(() => lightWords(speech));
}

function setCurrent(speech) {
  current = speech;
  // `disabled` would throw the keyboard's focus off the button.
  byId("interrupt").setAttribute("aria-disabled", String(!speech));
}
