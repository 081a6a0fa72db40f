// The router's gRPC API in protobuf's JSON mapping, where a field at its default is left out.

import { askForKey, authorization } from "./key.js";

export class Failure extends Error {
  constructor({ message, reason = "", field = "" }) {
    // A field's path means nothing to someone who has filled in a form.
    super(field ? message.replace(`${field}: `, "") : message);
    this.reason = reason;
  }
}

export async function call(method, request = {}, signal = undefined) {
  return (await post(method, request, signal)).json();
}

/** Yields each `SynthesizeResponse` up to `finished`, and throws if the stream ends otherwise. */
export async function* synthesize(request, signal) {
  const response = await post("Synthesize", request, signal);
  let finished = false;
  for await (const line of linesOf(response)) {
    signal.throwIfAborted();
    const event = JSON.parse(line);
    if (event.failure) throw new Failure(event.failure);
    finished ||= "finished" in event;
    yield event;
  }
  if (!finished) throw new Failure({ message: "The connection to the router was lost." });
}

async function post(method, request, signal) {
  const offered = authorization();
  const response = await fetch(new URL(`api/${method}`, import.meta.url), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...offered },
    body: JSON.stringify(request),
    signal,
  }).catch(() => {
    throw new Failure({ message: "The router is not answering." });
  });
  if (response.ok) return response;
  // A late refusal of the last key says nothing of one that was entered since.
  const isCurrent = offered.Authorization === authorization().Authorization;
  if (response.status === 401 && isCurrent) askForKey();
  // A proxy's error page is not a `Failure`.
  const body = await response.json().catch(() => null);
  throw new Failure(
    body?.message ? body : { message: `The server answered with HTTP ${response.status}.` },
  );
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  while (true) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const lines = (partial + value).split("\n");
    partial = lines.pop();
    yield* lines.filter(Boolean);
  }
}
