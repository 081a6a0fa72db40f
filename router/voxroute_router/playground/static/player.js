// Plays pieces of 16-bit PCM back to back, and knows how much has been heard.

export const SAMPLE_RATE = 24_000;
// Absorbs jitter, before the first piece and after running dry.
const LEAD_FRAMES = 0.08 * SAMPLE_RATE;
// Reading stops this far ahead of the listener, which in turn holds the server back.
const MAX_AHEAD_SECONDS = 30;

// At the stream's own rate, pieces join on whole samples and are not resampled one by one.
let context;

export class Player {
  /** Pieces that are not yet heard in full: their frame on the context's clock and in the stream. */
  #pieces = [];
  #frames = 0;
  #endFrame = 0;
  #lastPieceEnded = Promise.resolve();
  #output;

  /** Browsers allow sound only if the first one is made during a click or a key press. */
  constructor() {
    context ??= new AudioContext({ sampleRate: SAMPLE_RATE });
    context.resume();
    this.#output = new GainNode(context);
    this.#output.connect(context.destination);
  }

  /** Resolves when there is room for more. */
  async add(base64) {
    const samples = decode(base64);
    if (!samples.length) return;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_RATE });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(this.#output);

    const now = Math.round(context.currentTime * SAMPLE_RATE);
    const at = this.#endFrame > now ? this.#endFrame : now + LEAD_FRAMES;
    source.start(at / SAMPLE_RATE);
    this.#lastPieceEnded = new Promise((resolve) => source.addEventListener("ended", resolve));
    this.#pieces.push({ at, offset: this.#frames, length: samples.length, source });
    this.#frames += samples.length;
    this.#endFrame = at + samples.length;

    const excess = this.#endFrame / SAMPLE_RATE - context.currentTime - MAX_AHEAD_SECONDS;
    if (excess > 0) await new Promise((resolve) => setTimeout(resolve, excess * 1000));
  }

  /** Seconds of the stream that have left the loudspeaker. */
  get heardSeconds() {
    const now = (context.currentTime - (context.outputLatency ?? 0)) * SAMPLE_RATE;
    while (this.#pieces.length > 1 && this.#pieces[1].at <= now) this.#pieces.shift();
    if (!this.#pieces.length) return 0;
    const { at, offset, length } = this.#pieces[0];
    return (offset + Math.max(0, Math.min(now - at, length))) / SAMPLE_RATE;
  }

  get receivedSeconds() {
    return this.#frames / SAMPLE_RATE;
  }

  drained() {
    return this.#lastPieceEnded;
  }

  stop() {
    this.#output.disconnect();
    for (const { source } of this.#pieces) source.stop();
  }
}

function decode(base64) {
  const bytes = new DataView(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
  const length = bytes.byteLength / 2;
  return Float32Array.from({ length }, (_, index) => bytes.getInt16(2 * index, true) / 32768);
}
