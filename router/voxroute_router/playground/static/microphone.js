// Talking to a router that listens: what each side said, as it is said.

import { call, interrupt, takeOver } from "./calls.js";
import { byId, element, setText } from "./dom.js";
import { failureInWords } from "./failures.js";
import { currentRequest } from "./request-form.js";

const INVITATION = "Talk to the router, and see what it hears.";
const [button, status, dialogue, problem] = [
  "talk",
  "microphone-status",
  "dialogue",
  "microphone-problem",
].map(byId);

/** The words of each utterance and reply of the present call. */
const lines = new Map();
let listening = null;

export function followMicrophone() {
  show(null, INVITATION);
  button.addEventListener("click", () => (listening ? interrupt() : takeOver(talk)));
}

async function talk(signal) {
  const finish = () => listening === signal && show(null, INVITATION);
  const complain = (error) => signal.aborted || setText(problem, failureInWords(error));
  async function onOpen(conversation) {
    try {
      await conversation.startMicrophone();
      const outcome = conversation.replies ? "" : " This router has no language model to reply.";
      if (listening === signal) show(signal, `Listening.${outcome}`);
    } catch (error) {
      complain(error);
      conversation.end();
    }
  }

  lines.clear();
  dialogue.replaceChildren();
  setText(problem, "");
  show(signal, "Waiting for the microphone…");
  signal.addEventListener("abort", finish);
  const options = { ...currentRequest().options, listening: { partialTranscripts: true } };
  await call(options, signal, { onOpen, onEvent }).catch(complain);
  finish();
}

function onEvent(event) {
  switch (event.type) {
    case "partialTranscript":
    case "transcript": {
      const words = lineOf("caller", event.utteranceId);
      words.textContent = event.text;
      words.parentElement.hidden = !event.text;
      setText(problem, "");
      break;
    }
    case "replyText":
      lineOf("reply", event.turnId).append(event.text);
      break;
    case "interrupted": {
      const unheard = element("s", { class: "unheard" }, event.unheard);
      lines.get(`reply ${event.turnId}`)?.replaceChildren(event.heard, unheard);
      break;
    }
    case "turnFailed":
    case "rejected":
      setText(problem, failureInWords(event.error));
      return;
    default:
      return;
  }
  dialogue.scrollTop = dialogue.scrollHeight;
}

function lineOf(side, id) {
  const key = `${side} ${id}`;
  if (!lines.has(key)) {
    const label = element("span", { class: "for-readers" }, side === "caller" ? "You: " : "Reply: ");
    lines.set(key, element("span", {}));
    dialogue.append(element("p", { class: side, dir: "auto" }, label, lines.get(key)));
  }
  return lines.get(key);
}

function show(signal, words) {
  listening = signal;
  setText(button, signal ? "Stop talking" : "Start talking");
  setText(status, words);
}
