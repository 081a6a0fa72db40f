// The API's figures, enums and failures in plain words.

const HARDWARE = { HARDWARE_CPU: "CPU", HARDWARE_CUDA: "NVIDIA GPU", HARDWARE_METAL: "Apple GPU" };

// For failures whose own message is written for a programmer.
const FAILURES = {
  NO_CAPACITY:
    "Every engine is too busy or too slow for live speech just now. Try again in a moment.",
  BACKEND_LOST: "The backend stopped answering, and no other could take over.",
};

const REROUTE_CAUSES = {
  BACKEND_LOST: "The backend was lost",
  BACKEND_STALLED: "The backend stalled",
  DRAINING: "The backend is shutting down",
};

export const milliseconds = (value) => `${Math.ceil(value)} ms`;
export const seconds = (value) => `${value.toFixed(1)} s`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const hardwareName = (hardware) => HARDWARE[hardware] ?? "";
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export function sentence(text) {
  // A voice id keeps its case.
  const opened = /^\S*[/.]/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.!?]$/.test(opened) ? opened : `${opened}.`;
}

export const failureInWords = (error) => FAILURES[error.reason] ?? sentence(error.message);

export function rerouteInWords({ cause, chosen, voiceChanged, atSeconds = 0 }) {
  const why = REROUTE_CAUSES[cause.reason] ?? `The backend failed (${cause.message})`;
  const voice = voiceChanged ? `another voice, ${chosen.voice}` : "the same voice";
  return `${why} at ${seconds(atSeconds)}. Speech goes on from ${chosen.address} in ${voice}.`;
}
