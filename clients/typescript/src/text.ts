// Far below the server's limit on one message, so that a text of any length goes through.
const UNITS_PER_MESSAGE = 65_536;
const HALF_A_PAIR = "the text has half of a surrogate pair";

/** Yield this among text deltas to have the text so far spoken at once. */
export const FLUSH: unique symbol = Symbol("FLUSH");

/** A whole text, or its deltas as they come. They may be cut anywhere. */
export type Text = string | Iterable<string | typeof FLUSH> | AsyncIterable<string | typeof FLUSH>;

type TextInput = { case: "text"; value: string } | { case: "flush"; value: object };

/** Turns a text into the inputs of requests, and the server's positions back into its indexes. */
export class OutgoingText {
  /** All that has been given out so far. */
  written = "";
  /** Where the characters of two UTF-16 units are, in code points. */
  readonly #pairs: number[] = [];
  /** UTF-8 cannot carry half a character, so that waits for the next delta. */
  #firstHalf = "";

  *inputs(delta: string | typeof FLUSH): Generator<TextInput> {
    if (delta === FLUSH) {
      yield { case: "flush", value: {} };
      return;
    }
    if (typeof delta !== "string") {
      throw new TypeError(`a text delta must be a string or FLUSH, not ${typeof delta}`);
    }
    for (let start = 0; start < delta.length; start += UNITS_PER_MESSAGE) {
      const piece = this.#firstHalf + delta.slice(start, start + UNITS_PER_MESSAGE);
      this.#firstHalf = /[\ud800-\udbff]/.test(piece.slice(-1)) ? piece.slice(-1) : "";
      const value = piece.slice(0, piece.length - this.#firstHalf.length);
      if (!value.isWellFormed()) throw new TypeError(HALF_A_PAIR);
      this.append(value);
      if (value) yield { case: "text", value };
    }
  }

  checkComplete(): void {
    if (this.#firstHalf) throw new TypeError(HALF_A_PAIR);
  }

  /** From code points, which the protocol counts, to UTF-16 units, which strings count. */
  indexOf(position: bigint): number {
    const codePoints = Number(position);
    let [low, high] = [0, this.#pairs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#pairs[middle] as number) < codePoints) low = middle + 1;
      else high = middle;
    }
    return codePoints + low;
  }

  /** Counts a piece as written, as for a text that the server writes. */
  append(piece: string): void {
    for (const { index } of piece.matchAll(/[\ud800-\udbff]/g)) {
      this.#pairs.push(this.written.length + index - this.#pairs.length);
    }
    this.written += piece;
  }
}
