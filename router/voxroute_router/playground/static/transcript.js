// The text, with the word that is being spoken lit.

import { element } from "./dom.js";

// What counts as heard along with the word before it.
const TRAILER = /^[\p{Pe}\p{Pf}\s.,;:!?…"'。，、；：！？।]$/u;

export class Transcript {
  node = element("p", { class: "transcript", dir: "auto" });
  #text = "";
  #words = [];
  #begun = 0;

  reset(text) {
    this.#text = text;
    this.#words = [];
    this.#begun = 0;
    this.node.replaceChildren(element("span", { class: "to-come" }, text));
    this.node.scrollTop = 0;
    // A long text scrolls, and the keyboard must be able to reach it.
    this.node.tabIndex = this.node.scrollHeight > this.node.clientHeight ? 0 : -1;
  }

  addWords(words) {
    this.#words.push(...words);
  }

  light(heardSeconds) {
    const before = this.#begun;
    while (this.#words[this.#begun]?.startSeconds < heardSeconds) this.#begun += 1;
    if (this.#begun === before) return;
    const { textStart: start, textEnd: end } = this.#words[this.#begun - 1];
    const word = element("mark", {}, this.#slice(start, end));
    const rest = element("span", { class: "to-come" }, this.#slice(end));
    this.node.replaceChildren(this.#slice(0, start), word, rest);
    this.node.scrollTop = word.offsetTop - this.node.clientHeight / 2;
  }

  finish() {
    this.node.replaceChildren(this.#slice(0));
  }

  /** Strikes out what was not heard, and returns the number of words that were. */
  cut(heardSeconds) {
    // As in a conversation, a word is heard if at least half of it was played.
    const heard = this.#words.filter(
      (word) => word.startSeconds + word.endSeconds <= 2 * heardSeconds,
    );
    let end = heard.at(-1)?.textEnd ?? 0;
    while (end && TRAILER.test(this.#text[end] ?? "")) end += 1;
    const label = (text) => element("span", { class: "for-readers" }, text);
    this.node.replaceChildren(
      label("Heard: "),
      element("span", { class: "heard" }, this.#slice(0, end)),
      label(" Not heard: "),
      element("s", { class: "unheard" }, this.#slice(end)),
    );
    return heard.length;
  }

  #slice(start, end) {
    return this.#text.slice(start, end);
  }
}
