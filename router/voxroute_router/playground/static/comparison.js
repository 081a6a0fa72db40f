// The same text on each engine, one card for each.

import { interrupt } from "./calls.js";
import { byId, element } from "./dom.js";
import { currentRequest } from "./request-form.js";
import { speak } from "./speech.js";
import { SpeechView } from "./speech-view.js";

const cards = new Map();

/** A card stays when its engine goes down, so that what it measured can still be read. */
export function offerEngines(engines) {
  for (const engine of engines) {
    if (!cards.has(engine)) cards.set(engine, addCard(engine));
  }
  byId("comparison").hidden = !cards.size;
}

export async function playAll() {
  for (const play of cards.values()) {
    if (!(await play())) return;
  }
}

function addCard(engine) {
  const button = element("button", { type: "button", class: "small" });
  const heading = element("div", { class: "spread" }, element("h3", {}, engine), button);
  const card = element("li", {}, heading);
  const view = new SpeechView(card, "Not played yet.");
  let plays = 0;

  function label() {
    button.textContent = plays ? "Stop" : "Play";
    button.setAttribute("aria-label", `${button.textContent} ${engine}`);
  }

  async function play() {
    const { text, options } = currentRequest();
    const request = { text, options: { language: options.language, backend: engine } };
    plays += 1;
    label();
    const ended = await speak(request, view, { mayWait: true });
    plays -= 1;
    label();
    return ended;
  }

  label();
  button.addEventListener("click", () => (plays ? interrupt() : play()));
  byId("engines").append(card);
  return play;
}
