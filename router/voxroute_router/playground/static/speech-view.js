// What is shown of one speech: its words, its first-audio times, and what happened on the way.

import { element, setText } from "./dom.js";
import { Transcript } from "./transcript.js";
import { counted, failureInWords, milliseconds, rerouteInWords, seconds } from "./wording.js";

const UNKNOWN = "–";

export class SpeechView {
  transcript = new Transcript();
  #status = element("p", { class: "status hint", role: "status" });
  #notes = element("div", { class: "notes", role: "alert" });
  #predicted = element("dd", { class: "predicted" }, UNKNOWN);
  #atServer = element("dd", { class: "at-server" }, UNKNOWN);
  #inBrowser = element("dd", { class: "in-browser" }, UNKNOWN);
  #voice = "";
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
    this.#enter("idle", invitation);
  }

  begin(text) {
    this.transcript.reset(text);
    this.#notes.replaceChildren();
    for (const figure of [this.#predicted, this.#atServer, this.#inBrowser])
      setText(figure, UNKNOWN);
    this.#enter("waiting", "Waiting for the first audio…");
  }

  started({ decision }) {
    this.#voice = decision?.chosen.voice ?? "";
    const prediction = decision?.chosen.prediction;
    if (prediction) setText(this.#predicted, milliseconds(prediction.firstAudioMs ?? 0));
  }

  firstAudio(elapsedMs) {
    setText(this.#inBrowser, milliseconds(elapsedMs));
  }

  playing() {
    this.#enter("speaking", `${this.#voice} is speaking.`);
  }

  rerouted(event) {
    this.#voice = event.chosen.voice;
    this.note(rerouteInWords(event));
  }

  measured({ firstAudioMs, budgetMissed, underruns }) {
    if (firstAudioMs !== undefined) setText(this.#atServer, milliseconds(firstAudioMs));
    if (budgetMissed) this.note("The first audio came later than the budget allows.");
    if (underruns) this.note("The engine fell behind playback, so you may hear a pause.");
  }

  finished(audioSeconds) {
    this.transcript.finish();
    const spoken = `${this.#voice} spoke for ${seconds(audioSeconds)}.`;
    this.#enter("finished", audioSeconds ? spoken : "There is nothing to say in that text.");
  }

  interrupted(heardSeconds) {
    this.#enter("interrupted", `Interrupted ${this.#cut(heardSeconds)}`);
  }

  failed(error, heardSeconds) {
    const account = this.#cut(heardSeconds);
    this.note(failureInWords(error), "problem");
    this.#enter("failed", heardSeconds ? `Stopped ${account}` : "Nothing was spoken.");
  }

  note(text, kind = "") {
    this.#notes.append(element("p", { class: `note ${kind}` }, text));
  }

  #cut(heardSeconds) {
    const words = counted(this.transcript.cut(heardSeconds), "word");
    return `after ${seconds(heardSeconds)} and ${words}. What is struck out was not heard.`;
  }

  #enter(state, status) {
    this.#container.dataset.state = state;
    setText(this.#status, status);
  }
}
