// What runs on the audio thread. Bundlers copy this file as it is, so it imports nothing.

/** The rate at which the microphone is sent. */
export const CAPTURE_RATE = 16_000;
const CAPTURE_FRAME = 320;
/** How much audio playback would like in hand when it starts, and how long it waits for that. */
const START_SECONDS = 0.06;
const REPORT_SECONDS = 0.01;
/** Stopping and going on take about this long, so that they do not click. */
const FADE_SECONDS = 0.002;

/** A turn's next samples, or with none its end. */
interface Piece {
  turnId: string;
  samples?: Int16Array;
}

export type Command =
  | ({ type: "append" } & Piece)
  | { type: "drop"; turnId: string }
  | { type: "pause"; isPaused: boolean };

/** `played` samples of the turn are out by `time`, on the context's clock. */
export interface Progress {
  turnId: string;
  played: number;
  time: number;
  state: "playing" | "waiting" | "ended";
  gaps: number;
}

/** Plays pieces back to back, and counts what it has played. */
export class PlaybackQueue {
  readonly #rate: number;
  readonly #report: (progress: Progress) => void;
  readonly #turns = new Map<string, { played: number; gaps: number }>();
  #pieces: Piece[] = [];
  /** Into the first piece. */
  #offset = 0;
  #isPaused = false;
  #isFlowing = false;
  #waited = 0;
  #playingTurn: string | undefined;
  #starvedTurn: string | undefined;
  #reportedAt = 0;
  #lastSample = 0;
  #gain = 1;

  constructor(rate: number, report: (progress: Progress) => void) {
    this.#rate = rate;
    this.#report = report;
  }

  obey(command: Command): void {
    if (command.type === "append") {
      this.#pieces.push(command);
    } else if (command.type === "pause") {
      this.#isPaused = command.isPaused;
      if (command.isPaused && this.#playingTurn !== undefined) this.#gain = 0;
    } else {
      if (this.#pieces[0]?.turnId === command.turnId) this.#offset = 0;
      this.#pieces = this.#pieces.filter(({ turnId }) => turnId !== command.turnId);
      this.#turns.delete(command.turnId);
    }
  }

  /** Fills a block that starts at `time`. */
  render(block: Float32Array, time: number): void {
    const filled = !this.#isPaused && this.#mayFlow(block.length) ? this.#fill(block, time) : 0;
    const decay = 1 - 1 / (FADE_SECONDS * this.#rate);
    for (let index = filled; index < block.length; index++) {
      this.#lastSample = Math.abs(this.#lastSample) < 1e-4 ? 0 : this.#lastSample * decay;
      block[index] = this.#lastSample;
    }
    const end = time + filled / this.#rate;
    if (filled < block.length) {
      this.#isFlowing = false;
      if (this.#playingTurn === undefined) return;
      if (!this.#isPaused) this.#starvedTurn = this.#playingTurn;
      this.#tell(this.#playingTurn, "waiting", end);
      this.#playingTurn = undefined;
    } else if (this.#playingTurn !== undefined && end - this.#reportedAt >= REPORT_SECONDS) {
      this.#tell(this.#playingTurn, "playing", end);
    }
  }

  #mayFlow(blockLength: number): boolean {
    if (this.#isFlowing) return true;
    let inHand = -this.#offset;
    for (const { samples } of this.#pieces) inHand += samples?.length ?? Infinity;
    this.#waited = inHand ? this.#waited + blockLength : 0;
    this.#isFlowing = Math.max(inHand, this.#waited) >= START_SECONDS * this.#rate;
    if (this.#isFlowing) this.#waited = 0;
    return this.#isFlowing;
  }

  #fill(block: Float32Array, time: number): number {
    let filled = 0;
    for (let piece = this.#pieces[0]; piece && filled < block.length; piece = this.#pieces[0]) {
      const { turnId, samples } = piece;
      const turn = this.#turns.get(turnId) ?? { played: 0, gaps: 0 };
      this.#turns.set(turnId, turn);
      if (samples) {
        if (this.#starvedTurn === turnId) turn.gaps++;
        this.#starvedTurn = undefined;
        this.#playingTurn = turnId;
        for (; filled < block.length && this.#offset < samples.length; turn.played++) {
          this.#gain = Math.min(1, this.#gain + 1 / (FADE_SECONDS * this.#rate));
          this.#lastSample = (this.#gain * (samples[this.#offset++] as number)) / 32_768;
          block[filled++] = this.#lastSample;
        }
        if (this.#offset < samples.length) break;
      } else {
        this.#tell(turnId, "ended", time + filled / this.#rate);
        this.#turns.delete(turnId);
      }
      this.#pieces.shift();
      this.#offset = 0;
    }
    return filled;
  }

  #tell(turnId: string, state: Progress["state"], time: number): void {
    const turn = this.#turns.get(turnId);
    if (turn) this.#report({ turnId, state, time, ...turn });
    this.#reportedAt = time;
  }
}

/** From the device's rate to frames at `CAPTURE_RATE`, through a windowed sinc. */
export class Capture {
  readonly #step: number;
  /** Radians of the sinc for each input sample. It passes up to 90% of the lower Nyquist rate. */
  readonly #cutoff: number;
  readonly #reach: number;
  readonly #send: (frame: Int16Array) => void;
  readonly #input: number[];
  /** Of the next output sample, within the input. */
  #position: number;
  #frame = new Int16Array(CAPTURE_FRAME);
  #filled = 0;

  constructor(rate: number, send: (frame: Int16Array) => void) {
    this.#step = rate / CAPTURE_RATE;
    this.#cutoff = (0.9 * Math.PI) / Math.max(1, this.#step);
    this.#position = this.#reach = Math.ceil(12 * Math.max(1, this.#step));
    this.#input = new Array(this.#reach).fill(0);
    this.#send = send;
  }

  take(block: Float32Array): void {
    this.#input.push(...block);
    for (; this.#position + this.#reach < this.#input.length; this.#position += this.#step) {
      const sample = Math.round(this.#interpolate() * 32_768);
      this.#frame[this.#filled++] = Math.max(-32_768, Math.min(32_767, sample));
      if (this.#filled < CAPTURE_FRAME) continue;
      this.#send(this.#frame);
      this.#frame = new Int16Array(CAPTURE_FRAME);
      this.#filled = 0;
    }
    this.#position -= this.#input.splice(0, Math.floor(this.#position) - this.#reach).length;
  }

  #interpolate(): number {
    let sum = 0;
    const last = this.#position + this.#reach;
    for (let index = Math.ceil(this.#position - this.#reach); index <= last; index++) {
      const distance = index - this.#position;
      const sinc = distance ? Math.sin(this.#cutoff * distance) / distance : this.#cutoff;
      const hann = 0.5 + 0.5 * Math.cos((Math.PI * distance) / this.#reach);
      sum += (this.#input[index] as number) * sinc * hann;
    }
    return sum / Math.PI;
  }
}

declare const sampleRate: number;
declare const currentTime: number;
declare const AudioWorkletProcessor: new () => { port: MessagePort };
declare function registerProcessor(name: string, processor: unknown): void;

// The page imports this file too, for where it has no worklets.
if (typeof registerProcessor === "function") {
  registerProcessor(
    "voxroute-playback",
    class extends AudioWorkletProcessor {
      readonly #queue = new PlaybackQueue(sampleRate, (progress) =>
        this.port.postMessage(progress),
      );

      constructor() {
        super();
        this.port.onmessage = ({ data }) => this.#queue.obey(data);
      }

      process(_inputs: Float32Array[][], outputs: Float32Array[][]): boolean {
        const block = outputs[0]?.[0];
        if (block) this.#queue.render(block, currentTime);
        return true;
      }
    },
  );
  registerProcessor(
    "voxroute-capture",
    class extends AudioWorkletProcessor {
      readonly #capture = new Capture(sampleRate, (frame) => this.port.postMessage(frame));

      process(inputs: Float32Array[][]): boolean {
        // A muted source has no channel, and the server needs its silence to end an utterance.
        this.#capture.take(inputs[0]?.[0] ?? new Float32Array(128));
        return true;
      }
    },
  );
}
