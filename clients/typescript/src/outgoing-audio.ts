import type { Listening } from "./listening.js";

const BYTES_PER_MESSAGE = 32_768;

/** Cuts the caller's audio between samples, so that the next call can take over at any message. */
export class OutgoingAudio {
  encoding: Listening["encoding"];
  #partOfSample = new Uint8Array();

  /** They are copies, since they may wait for a call while the caller reuses its buffer. */
  *pieces(data: Uint8Array): Generator<Uint8Array> {
    if (!(data instanceof Uint8Array))
      throw new TypeError("audio must be a Uint8Array of its bytes");
    const bytes = new Uint8Array(this.#partOfSample.length + data.length);
    bytes.set(this.#partOfSample);
    bytes.set(data, this.#partOfSample.length);
    const end = bytes.length - (bytes.length % this.#sampleBytes);
    this.#partOfSample = bytes.slice(end);
    for (let start = 0; start < end; start += BYTES_PER_MESSAGE) {
      yield bytes.subarray(start, Math.min(end, start + BYTES_PER_MESSAGE));
    }
  }

  get #sampleBytes(): number {
    if (this.encoding === "mulaw" || this.encoding === "alaw") return 1;
    return this.encoding === "pcm_f32le" ? 4 : 2;
  }
}
