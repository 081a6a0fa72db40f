// The page holds one call at a time. Two would compete for an engine and for the key's streams.

import { client } from "./client.js";
import { byId } from "./dom.js";

// How long a router has to end a call, before the page hangs up by itself.
const PATIENCE_MS = 5000;

let current = null;
let lastCallEnded = Promise.resolve();

export function interrupt() {
  current?.abort();
  setCurrent(null);
}

/** Runs `work` in place of what was running. Its signal aborts when it is interrupted. */
export async function takeOver(work) {
  interrupt();
  const interruption = new AbortController();
  setCurrent(interruption);
  try {
    return await work(interruption.signal);
  } finally {
    if (current === interruption) setCurrent(null);
  }
}

/** Opens once the router has ended the last call, and settles when it has ended this one. */
export function call(options, signal, handlers) {
  const ended = lastCallEnded.then(() => hold(options, signal, handlers));
  lastCallEnded = ended.catch(() => {});
  return ended;
}

/** Only an open call tells whether the router listens. If this one fails, a later one will tell. */
export function askWhetherItListens() {
  const onOpen = (conversation) => conversation.end();
  call({}, AbortSignal.timeout(PATIENCE_MS), { onOpen, onEvent() {} }).catch(() => {});
}

async function hold(options, signal, { onOpen, onEvent }) {
  if (signal.aborted) return;
  const hangUp = new AbortController();
  signal.addEventListener("abort", () => setTimeout(() => hangUp.abort(), PATIENCE_MS));
  const conversation = await client.converse({ ...options, signal: hangUp.signal });
  byId("microphone").hidden = !conversation.listens;

  // Closing the socket would not say when the router has let go of the call, and ending it does.
  function stop() {
    conversation.output.gain.value = 0;
    conversation.interrupt().catch(() => {});
    conversation.end();
  }
  signal.addEventListener("abort", stop);
  try {
    if (signal.aborted) stop();
    else onOpen(conversation);
    for await (const event of conversation) if (!signal.aborted) onEvent(event, conversation);
  } finally {
    signal.removeEventListener("abort", stop);
    conversation.close();
  }
}

function setCurrent(interruption) {
  current = interruption;
  // `disabled` would throw the keyboard's focus off the button.
  byId("interrupt").setAttribute("aria-disabled", String(!interruption));
}
