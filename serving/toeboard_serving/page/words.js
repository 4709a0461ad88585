// Numbers and messages as a reader would put them.

import { element } from "./elements.js";

export const count = (value) => value.toLocaleString("en-GB");
export const number = (value) =>
  value.toLocaleString("en-GB", Math.abs(value) < 0.1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
export const rounded = (value, places) =>
  value.toLocaleString("en-GB", { minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "negative" });
// Rounding must not turn "very likely" into "certain".
export const percent = (share) =>
  share >= 0.0095 && share < 0.9905 ? `${Math.round(100 * share)}%` : `${Math.min(Math.max(100 * share, 0.1), 99.9).toFixed(1)}%`;
export const labelOf = (outcome, level) => outcome.labels[outcome.levels.indexOf(level)];
export const notice = (text, className = "caution") => Object.assign(element("p", text), { className });

// The service names a column by its code, which nobody who fills in the form has seen.
export const withWording = (card, message) =>
  card.questions.reduce((text, { column, wording }) => text.replaceAll(`Column "${column}":`, () => `“${wording}”:`), message);
