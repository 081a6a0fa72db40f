// The API key: asked for when the server refuses a call, and kept in this tab's session storage.

import { byId, setText } from "./dom.js";

const ITEM = "voxroute-api-key";
const form = byId("key-form");
let key = withStorage((storage) => storage.getItem(ITEM));

export const authorization = () => (key ? { Authorization: `Bearer ${key}` } : {});
export const isAskingForKey = () => !form.hidden;

export function askForKey() {
  if (isAskingForKey()) return;
  setText(byId("key-problem"), key ? "The server did not accept that key." : "");
  keep(null);
  byId("workspace").hidden = true;
  form.hidden = false;
  byId("key").focus();
}

export function followKey({ onGiven, onForgotten }) {
  byId("forget-key").hidden = !key;
  byId("forget-key").addEventListener("click", () => {
    keep(null);
    askForKey();
    onForgotten();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keep(byId("key").value.trim());
    form.reset();
    form.hidden = true;
    onGiven();
  });
}

function keep(value) {
  key = value;
  withStorage((storage) => (key ? storage.setItem(ITEM, key) : storage.removeItem(ITEM)));
  byId("forget-key").hidden = !key;
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // Site data is blocked, so the key lasts until the page is reloaded.
  }
}
