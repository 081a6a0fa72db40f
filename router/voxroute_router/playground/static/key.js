// The API key: asked for when the server refuses a call, and kept in this tab's session storage.

import { byId, setText } from "./dom.js";
import { recall, store } from "./storage.js";

const form = byId("key-form");
let key = recall("api-key");

export const currentKey = () => key;
export const isAskingForKey = () => !form.hidden;

export function askForKey() {
  if (isAskingForKey()) return;
  setText(byId("key-problem"), key ? "The server did not accept that key." : "");
  keep(null);
  form.hidden = false;
  byId("key").focus();
}

export function followKey({ onGiven, onForgotten }) {
  byId("forget-key").hidden = !key;
  byId("forget-key").addEventListener("click", () => {
    keep(null);
    onForgotten();
    byId("workspace").hidden = true;
    askForKey();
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
  store("api-key", key);
  byId("forget-key").hidden = !key;
}
