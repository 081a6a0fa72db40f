// Keeps the decision in step with the form, through `Route`, until a real one takes its place.

import { client } from "./client.js";
import { drawDecision, drawRefusal, drawTakeover } from "./decision-chart.js";
import { currentRequest } from "./request-form.js";

let showsRealDecision = false;
let isAsking = false;
let isStale = false;

export function preview() {
  showsRealDecision = false;
  refreshPreview();
}

/** From a `started` or a `rerouted` event. */
export function showRealRouting(event, budgetMs) {
  showsRealDecision = true;
  if (event.type === "rerouted") drawTakeover(event);
  else drawDecision(event.decision, budgetMs, { isPreview: false });
}

/** One call is in flight at a time, and the last always has the newest form. */
export async function refreshPreview() {
  isStale = true;
  if (isAsking) return;
  isAsking = true;
  while (isStale && !showsRealDecision) {
    isStale = false;
    const { text, options } = currentRequest();
    const draw = await client.route(text, options).then(
      (decision) => () => drawDecision(decision, options.budgetMs, { isPreview: true }),
      (error) => () => drawRefusal(error),
    );
    if (!showsRealDecision) draw();
  }
  isAsking = false;
}
