import type { VoxrouteError } from "./errors.js";
import type { Interrupted, SpeechEvent, Word } from "./events.js";
import { OutgoingText } from "./text.js";

const CLOSING_MARKS = /^[\p{Pe}\p{Pf}\p{Terminal_Punctuation}…"'*_`]*/u;

/** What the client remembers of a turn, so that it outlives the call that it began on. */
export class Turn {
  readonly id: string;
  readonly text = new OutgoingText();
  /** It waits for a call, or the present call has it, or no server knows it any more. */
  place: "held" | "sent" | "past" = "held";
  hasStarted = false;
  /** No more audio will come. */
  isOver = false;
  /** It was interrupted, or dropped with a turn that was. */
  isStopped = false;
  /** It has had an `interrupted` event. */
  isReported = false;
  /** Why its deltas broke off, if they did. */
  textError: VoxrouteError | undefined;
  readonly #words: Word[] = [];
  #finishedSeconds: number | undefined;

  constructor(id: string) {
    this.id = id;
  }

  note(event: SpeechEvent): void {
    if (event.type === "started") this.hasStarted = true;
    if (event.type === "wordTimes") this.#words.push(...event.words);
    if (event.type === "finished") this.#finishedSeconds = event.audioSeconds;
  }

  /** The answer that a server would give: a word is heard if half of it was played. */
  cutAt(playedMs: number): Interrupted {
    const text = this.text.written;
    const length = this.#finishedSeconds ?? this.#words.at(-1)?.endSeconds ?? 0;
    const seconds = Math.min(playedMs / 1000, length);
    const cut = seconds ? this.#heardLength(text, seconds) : 0;
    return {
      type: "interrupted",
      turnId: this.id,
      heard: text.slice(0, cut),
      unheard: text.slice(cut),
      playedMs: Math.round(seconds * 1000),
      droppedTurnIds: [],
    };
  }

  #heardLength(text: string, seconds: number): number {
    const last = this.#words.findLast((word) => word.startSeconds + word.endSeconds <= 2 * seconds);
    if (this.#finishedSeconds !== undefined && last === this.#words.at(-1)) return text.length;
    if (!last) return 0;
    return last.textEnd + (text.slice(last.textEnd).match(CLOSING_MARKS)?.[0].length ?? 0);
  }
}
