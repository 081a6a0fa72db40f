// The browser client, with tokens made from the key that was typed in.

import { connect, VoxrouteError } from "./generated/voxroute.js";
import { currentKey } from "./key.js";

const ROUTER = new URL("..", import.meta.url);
const TOKEN_SECONDS = 120;
const PATIENCE_MS = 10_000;

let held = null;

export const client = connect(ROUTER, { token });

/** The client wraps what the token function throws. */
export const causeOf = (error) => (error.reason === "TOKEN_FAILED" ? error.cause : error);

export const needsKey = ({ reason }) =>
  ["API_KEY_MISSING", "API_KEY_INVALID", "TOKEN_TOO_NARROW"].includes(reason);

async function token() {
  const key = currentKey();
  if (!key) return undefined;
  // By this machine's clock, which need not agree with the router's.
  if (held?.key !== key || Date.now() > held.renewAt) {
    held = { key, renewAt: Date.now() + (TOKEN_SECONDS * 1000) / 2, token: await exchange(key) };
  }
  return held.token;
}

async function exchange(key) {
  const response = await fetch(new URL("v1/tokens", ROUTER), {
    method: "POST",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: JSON.stringify({ ttl_seconds: TOKEN_SECONDS }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (body?.token) return body.token;
  // A proxy's error page is not a `Failure`.
  if (body?.reason) throw new VoxrouteError("UNKNOWN", body.message, body);
  throw new VoxrouteError("UNAVAILABLE", "the router gave no token");
}
