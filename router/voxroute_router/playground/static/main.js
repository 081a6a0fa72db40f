// Joins the parts of the page, and polls the router.

import { call } from "./api.js";
import { offerEngines, playAll } from "./comparison.js";
import { byId, setText } from "./dom.js";
import { drawFleet, isReady } from "./fleet.js";
import { followKey, isAskingForKey } from "./key.js";
import { preview, refreshPreview, showRealDecision } from "./preview.js";
import { currentRequest, followForm, offerVoices } from "./request-form.js";
import { interrupt, speak } from "./speech.js";
import { SpeechView } from "./speech-view.js";
import { failureInWords } from "./wording.js";

const PATIENCE_MS = 10_000;
const POLL_MS = 2000;

const view = new SpeechView(byId("speech"), "Press Speak, and each word lights up as you hear it.");
let knownReady = null;

async function speakForm() {
  const request = currentRequest();
  let wasDecided = false;
  function onDecision(decision) {
    // The form may have changed while the request was on its way.
    if (JSON.stringify(currentRequest()) !== JSON.stringify(request)) return;
    wasDecided = true;
    showRealDecision(decision, request.config.routing.budgetMs);
  }
  const ended = await speak(request, view, { onDecision });
  // A refusal brings no decision, and the last speech's would mislead.
  if (ended && !wasDecided) preview();
}

async function refresh() {
  try {
    const { backends = [] } = await call("ListBackends", {}, AbortSignal.timeout(PATIENCE_MS));
    const ready = backends.filter(isReady);
    const addresses = ready.map(({ address }) => address).join();
    if (addresses !== knownReady) {
      offerVoices((await call("ListVoices")).voices ?? []);
      offerEngines(ready.map(({ status }) => status.capabilities.engine));
      knownReady = addresses;
    }
    drawFleet(backends);
    refreshPreview();
    byId("workspace").hidden = isAskingForKey();
    setText(byId("connection"), "");
  } catch (error) {
    setText(byId("fleet-summary"), "Out of date");
    setText(byId("connection"), isAskingForKey() ? "" : `${failureInWords(error)} Trying again…`);
  }
}

async function poll() {
  if (!document.hidden && !isAskingForKey()) await refresh();
  setTimeout(poll, POLL_MS);
}

followForm({ onChange: preview, onSubmit: speakForm });
followKey({ onGiven: () => refresh().then(() => byId("text").focus()), onForgotten: interrupt });
byId("interrupt").addEventListener("click", interrupt);
byId("play-all").addEventListener("click", playAll);
document.addEventListener("keydown", ({ key }) => key === "Escape" && interrupt());
poll();
