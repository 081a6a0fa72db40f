// A decision as a picture: each candidate's predicted first audio against the budget.

import { bar, byId, element, setChildren, setText } from "./dom.js";
import { failureInWords } from "./failures.js";
import { Verdict } from "./generated/voxroute.js";
import { dotted, hardwareName, milliseconds, rerouteInWords, sentence } from "./wording.js";

const VERDICTS = {
  CHOSEN: "Chosen",
  OUTRANKED: "Fits",
  OVER_BUDGET: "Over budget",
  TOO_SLOW: "Too slow",
};

// A fixed logarithmic axis from 10 ms to 10 s, so that the bars stay still as the budget moves.
const placeOf = (ms) => Math.max(0.01, Math.log10(ms / 10) / 3);

export function drawDecision(decision, budgetMs, { isPreview }) {
  const { chosen, candidates, overBudget, explanation } = decision;
  const verb = isPreview ? "would speak" : "was chosen";
  const caveat = overBudget ? ", over budget" : "";
  const outcome = chosen ? `${chosen.voice} ${verb}${caveat}` : "This would be refused";
  draw(outcome, sentence(explanation), candidates);

  const chart = byId("chart");
  chart.classList.toggle("has-budget", budgetMs > 0);
  chart.classList.toggle("late", Boolean(overBudget));
  if (budgetMs) chart.style.setProperty("--budget", placeOf(budgetMs));
  setText(byId("budget-flag"), budgetMs ? `Budget ${milliseconds(budgetMs)}` : "No budget");
}

/** The chart is of a choice that no longer holds, so it goes. */
export function drawTakeover(rerouted) {
  draw(`${rerouted.chosen.voice} took over`, rerouteInWords(rerouted), []);
}

export function drawRefusal(error) {
  draw("This cannot be spoken now", failureInWords(error), []);
}

function draw(outcome, explanation, candidates) {
  const contenders = candidates.filter(({ prediction }) => prediction);
  setText(byId("outcome"), outcome);
  setText(byId("explanation"), explanation.replace(/ ms\b/g, "\u00a0ms"));
  byId("chart").hidden = !contenders.length;
  setChildren(byId("contenders"), contenders.map(contenderRow));
  setChildren(byId("dropped"), candidates.filter(({ prediction }) => !prediction).map(droppedRow));
}

function contenderRow({ voice, address, hardware, quality, prediction, verdict, reason }) {
  const { firstAudioMs } = prediction;
  const name = element("strong", { title: dotted(address, hardwareName(hardware)) }, voice);
  const badge = element("span", { class: "badge" }, VERDICTS[Verdict[verdict]] ?? "Passed over");
  const time = element("span", { class: "time" }, milliseconds(firstAudioMs));
  return element(
    "li",
    { "data-verdict": Verdict[verdict] },
    element("div", { class: "spread" }, element("span", {}, name, " ", badge), time),
    bar(placeOf(firstAudioMs)),
    element("p", { class: "hint" }, dotted(`Quality ${quality}`, reason)),
  );
}

function droppedRow({ engine, address, reason }) {
  const badge = element("span", { class: "badge" }, "Dropped");
  return element(
    "li",
    { class: "hint" },
    badge,
    " ",
    element("strong", { title: address }, engine || address),
    ` ${reason}`,
  );
}
