// The API's figures and enums in plain words.

import { Hardware } from "./generated/voxroute.js";

const HARDWARE = { CPU: "CPU", CUDA: "NVIDIA GPU", METAL: "Apple GPU" };

const REROUTE_CAUSES = {
  BACKEND_LOST: "The backend was lost",
  BACKEND_STALLED: "The backend stalled",
  DRAINING: "The backend is shutting down",
  NO_BACKEND_READY: "The voice lost its backend",
  OVER_BUDGET: "The voice became too slow",
};

export const milliseconds = (value) => `${Math.ceil(value)} ms`;
export const seconds = (value) => `${value.toFixed(1)} s`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const hardwareName = (hardware) => HARDWARE[Hardware[hardware]] ?? "";
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export function sentence(text) {
  // A voice id keeps its case.
  const opened = /^\S*[/.]/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.!?]$/.test(opened) ? opened : `${opened}.`;
}

export function rerouteInWords({ cause, chosen, voiceChanged, atSeconds }) {
  const why = REROUTE_CAUSES[cause.reason] ?? "The backend failed";
  const voice = voiceChanged ? `another voice, ${chosen.voice}` : "the same voice";
  return `${why} at ${seconds(atSeconds)}. Speech goes on from ${chosen.address} in ${voice}.`;
}
