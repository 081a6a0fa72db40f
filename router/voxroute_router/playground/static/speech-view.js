// What is shown of one speech: its words, its first-audio times, and what happened on the way.

import { element, setText } from "./dom.js";
import { failureInWords } from "./failures.js";
import { languageName, primary } from "./languages.js";
import { Transcript } from "./transcript.js";
import { counted, listed, milliseconds, rerouteInWords, seconds } from "./wording.js";

const UNKNOWN = "–";

export class SpeechView {
  transcript = new Transcript();
  #status = element("p", { class: "status hint", role: "status" });
  #notes = element("div", { class: "notes", role: "alert" });
  #predicted = element("dd", { class: "predicted" }, UNKNOWN);
  #atServer = element("dd", { class: "at-server" }, UNKNOWN);
  #inBrowser = element("dd", { class: "in-browser" }, UNKNOWN);
  /** Who speaks from when, and in which language. */
  #speakers = [];
  #container;

  constructor(container, invitation) {
    const figure = (name, value) => element("div", {}, element("dt", {}, name), value);
    const figures = element(
      "dl",
      { class: "figures" },
      figure("First audio, predicted", this.#predicted),
      figure("Measured here", this.#inBrowser),
      figure("Measured at the server", this.#atServer),
    );
    this.#container = container;
    container.append(this.transcript.node, this.#status, this.#notes, figures);
    container.dataset.state = "idle";
    setText(this.#status, invitation);
  }

  begin(text) {
    this.transcript.reset(text);
    this.#speakers = [];
    this.#notes.replaceChildren();
    for (const figure of [this.#predicted, this.#atServer, this.#inBrowser])
      setText(figure, UNKNOWN);
    this.#enter("waiting", "Waiting for the first audio…");
    this.#container.scrollIntoView({ block: "nearest" });
  }

  started({ voice, language, decision }) {
    if (voice) this.switched({ voice, language, atSeconds: 0 });
    const prediction = decision?.chosen?.prediction;
    if (prediction) setText(this.#predicted, milliseconds(prediction.firstAudioMs));
  }

  firstAudio(elapsedMs) {
    if (this.#speakers.length) setText(this.#inBrowser, milliseconds(elapsedMs));
  }

  /** The server runs ahead, so the voice that is named goes by what has been heard. */
  playing(heardSeconds) {
    this.transcript.light(heardSeconds);
    const speaker = this.#speakers.findLast(({ atSeconds }) => atSeconds < heardSeconds);
    if (speaker) this.#enter("speaking", `${speaker.voice} is speaking ${speaker.language}.`);
  }

  switched({ voice, language, atSeconds }) {
    const earlier = this.#speakers.filter((speaker) => speaker.atSeconds < atSeconds);
    this.#speakers = [...earlier, { voice, language: languageName(primary(language)), atSeconds }];
  }

  rerouted(event) {
    this.switched({ ...event, voice: event.chosen.voice });
    this.note(rerouteInWords(event));
  }

  measured({ firstAudioMs, budgetMissed, underruns, fromCache }) {
    if (firstAudioMs !== undefined) setText(this.#atServer, milliseconds(firstAudioMs));
    if (fromCache) this.note("This came from the router’s cache, so it is not the engine’s speed.");
    if (budgetMissed) this.note("The first audio came later than the budget allows.");
    if (underruns) this.note("The engine fell behind playback, so you may hear a pause.");
  }

  finished(audioSeconds) {
    this.transcript.finish();
    const all = (part) => listed(new Set(this.#speakers.map((speaker) => speaker[part])));
    const spoken = `${all("voice")} spoke for ${seconds(audioSeconds)} in ${all("language")}.`;
    this.#enter("finished", this.#speakers.length ? spoken : "There is nothing to say in that text.");
  }

  interrupted(heardSeconds) {
    this.#enter("interrupted", `Interrupted ${this.#cut(heardSeconds)}`);
  }

  failed(error, heardSeconds, { engine }) {
    const account = this.#cut(heardSeconds);
    this.note(failureInWords(error, { engine }), "problem");
    this.#enter("failed", heardSeconds ? `Stopped ${account}` : "Nothing was spoken.");
  }

  note(text, kind = "") {
    this.#keepingInView(() => this.#notes.append(element("p", { class: `note ${kind}` }, text)));
  }

  #cut(heardSeconds) {
    const words = counted(this.transcript.cut(heardSeconds), "word");
    return `after ${seconds(heardSeconds)} and ${words}. What is struck out was not heard.`;
  }

  #enter(state, status) {
    this.#container.dataset.state = state;
    if (this.#status.textContent !== status) this.#keepingInView(() => setText(this.#status, status));
  }

  /** A change may push the figures off a small screen. One who has scrolled away is left there. */
  #keepingInView(change) {
    const { top, bottom } = this.#container.getBoundingClientRect();
    change();
    const wasInView = top >= 0 && bottom > 0 && bottom <= innerHeight;
    if (wasInView) this.#container.scrollIntoView({ block: "nearest" });
  }
}
