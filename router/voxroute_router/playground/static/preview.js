// Keeps the decision in step with the form, through `Route`, until a real one takes its place.

import { call } from "./api.js";
import { drawDecision, drawRefusal } from "./decision-chart.js";
import { currentRequest } from "./request-form.js";

let showsRealDecision = false;
let isAsking = false;
let isStale = false;

export function preview() {
  showsRealDecision = false;
  refreshPreview();
}

export function showRealDecision(decision, budgetMs) {
  showsRealDecision = true;
  drawDecision(decision, budgetMs, { isPreview: false });
}

/** One call is in flight at a time, and the last always has the newest form. */
export async function refreshPreview() {
  isStale = true;
  if (isAsking) return;
  isAsking = true;
  while (isStale && !showsRealDecision) {
    isStale = false;
    const request = currentRequest();
    const { decision, error } = await call("Route", request).catch((error) => ({ error }));
    if (showsRealDecision) break;
    if (error) drawRefusal(error);
    else drawDecision(decision, request.config.routing.budgetMs, { isPreview: true });
  }
  isAsking = false;
}
