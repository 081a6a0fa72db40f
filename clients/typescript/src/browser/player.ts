import type { Word } from "../events.js";
import type { PlaybackEvent } from "./events.js";
import { type Command, PlaybackQueue, type Progress } from "./voxroute-worklet.js";
import { loadWorklet } from "./worklet-loader.js";

const SCRIPT_BLOCK = 2048;

interface QueuedTurn {
  samples: number;
  /** Those not yet played. */
  words: Word[];
  progress?: Progress;
}

/** Plays turns in order, and knows how far it is. */
export class Player {
  readonly output: GainNode;
  readonly #context: AudioContext;
  readonly #emit: (event: PlaybackEvent) => void;
  readonly #turns = new Map<string, QueuedTurn>();
  /** Events whose sound has been rendered, and is still on its way to the speaker. */
  readonly #due: PlaybackEvent[] = [];
  #send: (command: Command) => void = () => {};

  constructor(sampleRate: number, emit: (event: PlaybackEvent) => void) {
    // The browser converts to the device's rate, as one continuous signal.
    this.#context = new AudioContext({ sampleRate });
    this.output = new GainNode(this.#context);
    this.output.connect(this.#context.destination);
    this.#emit = emit;
  }

  async load(workletUrl: string | URL): Promise<void> {
    const context = this.#context;
    if (context.audioWorklet) {
      await loadWorklet(context, workletUrl);
      const node = new AudioWorkletNode(context, "voxroute-playback", {
        numberOfInputs: 0,
        outputChannelCount: [1],
      });
      node.port.onmessage = ({ data }) => this.#advance(data);
      this.#send = (command) => node.port.postMessage(command);
      node.connect(this.output);
    } else {
      // A page on plain HTTP has no worklets, unless it is on localhost.
      const queue = new PlaybackQueue(context.sampleRate, (progress) => this.#advance(progress));
      const node = context.createScriptProcessor(SCRIPT_BLOCK, 0, 1);
      node.onaudioprocess = ({ outputBuffer, playbackTime }) =>
        queue.render(outputBuffer.getChannelData(0), playbackTime);
      this.#send = (command) => queue.obey(command);
      node.connect(this.output);
    }
  }

  get isIdle(): boolean {
    return !this.#turns.size && !this.#due.length;
  }

  /** The turn that is playing, or else the next that will. */
  get position(): { turnId: string; playedMs: number } | undefined {
    const [first] = this.#turns;
    if (!first) return undefined;
    const [turnId, { progress, samples }] = first;
    const { currentTime, sampleRate } = this.#context;
    // Reports wait while the page is busy, and the audio does not.
    const since = progress?.state === "playing" ? Math.max(0, currentTime - progress.time) : 0;
    const seconds = Math.min((progress?.played ?? 0) / sampleRate + since, samples / sampleRate);
    return { turnId, playedMs: seconds * 1000 };
  }

  /** Gives a turn its place in the order, if it has none. */
  expect(turnId: string): void {
    if (!this.#turns.has(turnId)) this.#turns.set(turnId, { samples: 0, words: [] });
    // The page may have been clicked since the context was made.
    if (this.#context.state === "suspended") this.#context.resume().catch(() => {});
  }

  addWords(turnId: string, words: Word[]): void {
    this.#turns.get(turnId)?.words.push(...words);
  }

  addAudio(turnId: string, data: Uint8Array): void {
    const turn = this.#turns.get(turnId);
    if (!turn) return;
    const samples = new Int16Array(data.slice().buffer);
    turn.samples += samples.length;
    this.#send({ type: "append", turnId, samples });
  }

  finish(turnId: string): void {
    if (this.#turns.has(turnId)) this.#send({ type: "append", turnId });
  }

  drop(turnId: string): void {
    this.#turns.delete(turnId);
    this.#send({ type: "drop", turnId });
  }

  dropAll(): void {
    for (const turnId of [...this.#turns.keys()].reverse()) this.drop(turnId);
  }

  setPaused(isPaused: boolean): void {
    this.#send({ type: "pause", isPaused });
  }

  /** Gives out the events that are waiting for the speaker, so that none follows a later one. */
  flushEvents(): void {
    const last = this.#due.at(-1);
    if (last) this.#emitUpTo(last);
  }

  close(): void {
    this.#turns.clear();
    this.#due.length = 0;
    if (this.#context.state !== "closed") this.#context.close().catch(() => {});
  }

  #advance(progress: Progress): void {
    const { turnId, played, state, gaps } = progress;
    const turn = this.#turns.get(turnId);
    if (!turn) return;
    const seconds = played / this.#context.sampleRate;
    if (played && !turn.progress) this.#schedule({ type: "playbackStarted", turnId });
    turn.progress = progress;
    while (turn.words[0] && turn.words[0].startSeconds <= seconds) {
      this.#schedule({ ...(turn.words.shift() as Word), type: "word", turnId });
    }
    if (state !== "ended") return;
    this.#turns.delete(turnId);
    this.#schedule({ type: "playbackEnded", turnId, playedMs: Math.round(seconds * 1000), gaps });
  }

  #schedule(event: PlaybackEvent): void {
    this.#due.push(event);
    setTimeout(() => this.#emitUpTo(event), secondsToSpeaker(this.#context) * 1000);
  }

  /** One at a time, or the player would pass for idle, and be closed, before the last is out. */
  #emitUpTo(event: PlaybackEvent): void {
    while (this.#due.includes(event)) this.#emit(this.#due.shift() as PlaybackEvent);
  }
}

function secondsToSpeaker(context: AudioContext): number {
  // Firefox can deadlock the tab if outputLatency is read while audio is being rendered.
  const isSafeToAsk = !navigator.userAgent.includes("Firefox/");
  return context.baseLatency + (isSafeToAsk ? (context.outputLatency ?? 0) : 0);
}
