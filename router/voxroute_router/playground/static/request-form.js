// The text, language, voice and budget that the user has chosen.

import { byId, element, setChildren, setText } from "./dom.js";
import { Gender, VoiceKind } from "./generated/voxroute.js";
import { isWithin, languageName, primary } from "./languages.js";
import { SAMPLES } from "./samples.js";
import { recall, store } from "./storage.js";
import { dotted, milliseconds } from "./wording.js";

// The slider's stops. 0 is no budget.
const BUDGETS_MS = [25, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000, 0];
const FIRST_BUDGET_MS = 1000;
const MADE_TO_ORDER = [VoiceKind.CLONE, VoiceKind.DESIGN];
const GENDERS = { [Gender.FEMALE]: "female", [Gender.MALE]: "male" };

const [form, text, language, voice, budget] = [
  "request",
  "text",
  "language",
  "voice",
  "budget",
].map(byId);
let voices = [];

export function currentRequest() {
  const budgetMs = BUDGETS_MS[budget.value] || undefined;
  return { text: text.value, options: { language: language.value, voice: voice.value, budgetMs } };
}

export function followForm({ onChange, onSubmit }) {
  Object.assign(budget, {
    min: 0,
    max: BUDGETS_MS.length - 1,
    value: BUDGETS_MS.indexOf(FIRST_BUDGET_MS),
  });
  text.value = recall("text") ?? SAMPLES.en;
  showBudget();
  offerVoices([]);

  budget.addEventListener("input", showBudget);
  language.addEventListener("input", changeLanguage);
  form.addEventListener("input", () => store("text", text.value));
  form.addEventListener("input", onChange);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    if (byId("workspace").hidden || byId("key-form").contains(event.target)) return;
    event.preventDefault();
    onSubmit();
  });
}

export function offerVoices(listed) {
  voices = listed.filter(({ kind }) => !MADE_TO_ORDER.includes(kind));
  const tags = new Set(voices.flatMap(({ languages }) => languages));
  const named = [...tags].map((tag) => [tag, languageName(tag)]);
  fill(
    language,
    "Detect from the text",
    named.sort((a, b) => a[1].localeCompare(b[1])),
  );
  fillVoices();
}

function changeLanguage() {
  if (!suitableVoices().some(({ id }) => id === voice.value)) voice.value = "";
  fillVoices();
  const sample = SAMPLES[primary(language.value)];
  if (sample && Object.values(SAMPLES).includes(text.value)) text.value = sample;
}

function suitableVoices() {
  const wanted = language.value;
  return voices.filter(
    ({ languages }) => !wanted || languages.some((tag) => isWithin(tag, wanted)),
  );
}

function fillVoices() {
  fill(
    voice,
    "Let the router choose",
    suitableVoices().map((each) => [each.id, voiceLabel(each)]),
  );
}

function voiceLabel({ id, displayName, accent, gender, languages }) {
  const [engine] = id.split("/");
  const origin = accent || (languages.length === 1 && languageName(languages[0]));
  return dotted(displayName || id.slice(engine.length + 1), origin, GENDERS[gender], engine);
}

/** A choice whose backend has gone stays chosen, so that the router can say what is wrong. */
function fill(select, automatic, choices) {
  const chosen = select.value;
  const all = [["", automatic], ...choices];
  if (!all.some(([value]) => value === chosen)) all.push([chosen, `${chosen} (unavailable)`]);
  setChildren(
    select,
    all.map(([value, label]) => element("option", { value }, label)),
  );
  select.value = chosen;
}

function showBudget() {
  const budgetMs = BUDGETS_MS[budget.value];
  const words = budgetMs ? milliseconds(budgetMs) : "No budget";
  setText(byId("budget-value"), words);
  budget.setAttribute("aria-valuetext", words);
}
