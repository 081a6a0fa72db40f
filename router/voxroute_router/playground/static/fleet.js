// The router's backends, with their state and load.

import { bar, byId, element, setChildren, setText } from "./dom.js";
import { counted, dotted, hardwareName } from "./wording.js";

const STATES = {
  BACKEND_STATE_READY: "Ready",
  BACKEND_STATE_LOADING: "Loading",
  BACKEND_STATE_DOWN: "Down",
  BACKEND_STATE_DRAINING: "Shutting down",
  BACKEND_STATE_EJECTED: "Left out after failures",
};

export const isReady = ({ status }) => status?.state === "BACKEND_STATE_READY";

export function drawFleet(backends) {
  setText(
    byId("fleet-summary"),
    `${backends.filter(isReady).length} of ${counted(backends.length, "backend")} ready`,
  );
  setChildren(byId("backends"), backends.map(backendRow));
}

function backendRow(backend) {
  const { address, error, status: { state = "", capabilities = {}, streams = [] } = {} } = backend;
  const { engine = "Unknown engine", hardware, voices = [] } = capabilities;
  const load = streams.reduce((sum, { utilization = 0 }) => sum + utilization, 0);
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
    element("div", { class: "spread" }, element("strong", {}, engine), condition),
    element("div", { class: "spread" }, element("span", { class: "hint" }, facts), bar(load)),
    error ? element("p", { class: "hint" }, error) : "",
  );
}
