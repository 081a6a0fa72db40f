// The router's backends, with their state and load.

import { bar, byId, element, setChildren, setText } from "./dom.js";
import { BackendState } from "./generated/voxroute.js";
import { counted, dotted, hardwareName, sentence } from "./wording.js";

const STATES = {
  READY: "Ready",
  LOADING: "Loading",
  DOWN: "Down",
  DRAINING: "Shutting down",
  EJECTED: "Left out after failures",
};

// The router's own words, which quote gRPC, are the row's tooltip.
const TROUBLES = { DOWN: "The router gets no answer from it." };

export const isReady = ({ status }) => status?.state === BackendState.READY;

export function drawFleet(backends) {
  setText(
    byId("fleet-summary"),
    `${backends.filter(isReady).length} of ${counted(backends.length, "backend")} ready`,
  );
  setChildren(byId("backends"), backends.map(backendRow));
}

function backendRow(backend) {
  const { address, error, status: { capabilities = {}, streams = [] } = {} } = backend;
  const { engine, hardware, voices = [] } = capabilities;
  const state = BackendState[backend.status?.state];
  const load = streams.reduce((sum, { utilization }) => sum + utilization, 0);
  const work = streams.length
    ? `${counted(streams.length, "stream")}, ${Math.round(load * 100)}% load`
    : "idle";
  const stateName = STATES[state] ?? "Not ready";
  const facts = dotted(
    hardwareName(hardware),
    voices.length && counted(voices.length, "voice"),
    address,
  );
  const condition = element(
    "span",
    { class: "state" },
    dotted(stateName, isReady(backend) && work),
  );
  return element(
    "li",
    { "data-state": state },
    element("div", { class: "spread" }, element("strong", {}, engine || "Unknown engine"), condition),
    element("div", { class: "spread" }, element("span", { class: "hint" }, facts), bar(load)),
    error ? element("p", { class: "hint", title: error }, TROUBLES[state] ?? sentence(error)) : "",
  );
}
