// Failures as plain sentences. The server's own messages are written for programmers.

import { causeOf } from "./client.js";
import { languageName, primary } from "./languages.js";
import { counted, listed, sentence } from "./wording.js";

const MAX_LISTED = 8;
const BUSY = "Every engine is too busy or too slow for live speech just now. Try again in a moment.";
const WENT_WRONG = "The engine’s speech went wrong, so it was cut off.";

const BY_REASON = {
  API_KEY_INVALID: "The server did not accept the key.",
  API_KEY_MISSING: "The server needs a key.",
  BACKEND_LOST: "The backend stopped answering, and no other could take over.",
  BACKEND_STALLED: "The backend froze, and no other could take over.",
  DEADLY_TEXT: "A backend crashed on this text, so the router refuses it for a few minutes.",
  DRAINING: "The router is shutting down. Try again in a moment.",
  ENGINE_BUSY: BUSY,
  ENGINE_FAILED: "The engine failed on this text. The backend’s log has the cause.",
  ENGINE_UNAVAILABLE: "The engine could not load its model or reach its server.",
  IDLE_TOO_LONG: "The router ended the call, because nothing had happened for too long.",
  LLM_FAILED: "The language model did not answer.",
  MESSAGE_TOO_LARGE: "That text is too long. Try a part of it.",
  NO_BACKEND_READY: "No backend that could speak this is ready. The fleet shows their state.",
  NO_CAPACITY: BUSY,
  NO_ENGINE: "No backend runs that engine any more.",
  NON_COMMERCIAL: "That voice is for non-commercial use only, which this server does not allow.",
  NOT_FINITE: WENT_WRONG,
  OPEN_TOO_LONG: "The call has lasted as long as this server allows.",
  OTHER_ORIGIN:
    "The router does not serve pages under this host name. " +
    "Its operator can list the name in the setting router.browser_hosts.",
  QUEUE_FULL: BUSY,
  RECOGNISER_FAILED: "The router could not make out what you said.",
  RUNAWAY_SPEECH: WENT_WRONG,
  STREAM_LIMIT: "This key already has as many calls open as it may. End one, and try again.",
  UNKNOWN_VOICE: "No backend has that voice now. Choose another.",
  UNSPEAKABLE: "This voice has no way to say that text.",
};

const BY_CODE = {
  DEADLINE_EXCEEDED: "The router took too long to answer.",
  INTERNAL: "The router failed. Its log has the cause.",
  UNAUTHENTICATED: "The page’s token has expired. Try again in a minute.",
  UNAVAILABLE: "The connection to the router was lost.",
};

// The browser's own.
const BY_NAME = {
  NotAllowedError: "The browser was not allowed to use the microphone.",
  NotFoundError: "The browser found no microphone.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};

/** `engine` is the only one that the request allowed, if there was such a limit. */
export function failureInWords(wrapped, { engine } = {}) {
  const error = causeOf(wrapped);
  const { reason, code, name, field, message } = error;
  if (reason === "UNSUPPORTED_LANGUAGE") return unsupportedLanguage(error, engine);
  if (reason === "CHARACTER_LIMIT") return overAllowance(error.metadata);
  const words = BY_REASON[reason] ?? BY_CODE[code] ?? BY_NAME[name];
  if (words === BUSY && engine) return `${engine} is too busy just now. Try again in a moment.`;
  // A field's path means nothing to someone who has filled in a form.
  return words ?? sentence(field ? message.replace(`${field}: `, "") : message);
}

function unsupportedLanguage({ metadata, message }, engine) {
  const tag = metadata.detected_language ?? message.match(/(?:speaks|not) ([\w-]+)(?:;|$)/)?.[1];
  const language = tag ? languageName(primary(tag)) : "that language";
  if (!metadata.supported_languages) return `That voice does not speak ${language}.`;
  const lack = engine ? `${engine} has no voice for` : "No backend has a voice for";
  const tags = new Set(metadata.supported_languages.split(", ").map(primary));
  if (tags.size > MAX_LISTED) return `${lack} ${language} here.`;
  const spoken = listed([...tags].map(languageName));
  return `${lack} ${language} here. ${engine ? "It speaks" : "They speak"} ${spoken}.`;
}

function overAllowance({ retry_after_ms: waitMs }) {
  if (!waitMs) return "That text is longer than this key’s allowance of characters.";
  const wait = counted(Math.ceil(waitMs / 1000), "second");
  return `This key has used up its characters for now. Try again in ${wait}.`;
}
