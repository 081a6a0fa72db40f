// Joins the parts of the page, and polls the router.

import { askWhetherItListens, interrupt } from "./calls.js";
import { causeOf, client, needsKey } from "./client.js";
import { offerEngines, playAll } from "./comparison.js";
import { byId, setText } from "./dom.js";
import { failureInWords } from "./failures.js";
import { drawFleet, isReady } from "./fleet.js";
import { askForKey, currentKey, followKey, isAskingForKey } from "./key.js";
import { followMicrophone } from "./microphone.js";
import { preview, refreshPreview, showRealRouting } from "./preview.js";
import { currentRequest, followForm, offerVoices } from "./request-form.js";
import { speak } from "./speech.js";
import { SpeechView } from "./speech-view.js";

const PATIENCE_MS = 10_000;
const POLL_MS = 2000;

const view = new SpeechView(byId("speech"), "Press Speak, and each word lights up as you hear it.");
let knownReady = null;

async function speakForm() {
  const request = currentRequest();
  let wasDecided = false;
  function onRouting(event) {
    // The form may have changed while the request was on its way.
    if (JSON.stringify(currentRequest()) !== JSON.stringify(request)) return;
    wasDecided = true;
    showRealRouting(event, request.options.budgetMs);
  }
  const ended = await speak(request, view, { onRouting });
  // A refusal brings no decision, and the last speech's would mislead.
  if (ended && !wasDecided) preview();
}

async function refresh() {
  const key = currentKey();
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const backends = await client.listBackends({ signal });
    const ready = backends.filter(isReady);
    const addresses = ready.map(({ address }) => address).join();
    if (addresses !== knownReady) {
      offerVoices(await client.listVoices({ signal }));
      offerEngines(ready.map(({ status }) => status.capabilities.engine));
      if (knownReady === null) askWhetherItListens();
      knownReady = addresses;
    }
    drawFleet(backends);
    refreshPreview();
    if (!isAskingForKey()) byId("workspace").hidden = false;
    setText(byId("connection"), "");
  } catch (wrapped) {
    const error = causeOf(wrapped);
    // A late refusal of the last key says nothing of one that was entered since.
    if (key !== currentKey()) return;
    if (needsKey(error)) askForKey();
    const problem = error.reason ? failureInWords(error) : "The router is not answering.";
    setText(byId("fleet-summary"), "Out of date");
    setText(byId("connection"), isAskingForKey() ? "" : `${problem} Trying again…`);
  }
}

async function focusTextOnceAccepted() {
  await refresh();
  if (!isAskingForKey()) byId("text").focus();
}

async function poll() {
  if (!document.hidden && !isAskingForKey()) await refresh();
  setTimeout(poll, POLL_MS);
}

followForm({ onChange: preview, onSubmit: speakForm });
followKey({ onGiven: focusTextOnceAccepted, onForgotten: interrupt });
followMicrophone();
byId("interrupt").addEventListener("click", interrupt);
byId("play-all").addEventListener("click", playAll);
document.addEventListener("keydown", ({ key }) => key === "Escape" && interrupt());
poll();
