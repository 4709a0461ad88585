// The model's card, in words.

import { byId, element, fromTemplate } from "./elements.js";
import { count, labelOf, percent } from "./words.js";

const METRICS = { auc: "AUC", r2: "R²" };

const span = (value, { low, high }, write = percent) => `${write(value)} (${write(low)} to ${write(high)})`;

function quality(outcome, verdict) {
  const { triage } = outcome;
  // A coder is judged by how often its code is right.
  if (triage) return `It is right ${span(triage.accuracy, triage)} of the time, where guessing gets ${percent(triage.guess_accuracy)}.`;
  if (verdict.metric === "r2") {
    const share = span(verdict.estimate, verdict, (value) => (value > 0 ? percent(value) : "none"));
    return `It accounts for ${share} of the differences from one case to another.`;
  }
  const answer = outcome.type === "binary" ? `“${labelOf(outcome, outcome.positive)}”` : "a given answer";
  return `Shown one case with ${answer} and one without, it picks the right one ${span(verdict.estimate, verdict)} of the time, where a coin gets 50%.`;
}

function verdictCard(outcome, verdict) {
  const view = fromTemplate("verdict");
  view.root.classList.add(verdict.beats_baseline ? "good" : "weak");
  view.wording.textContent = outcome.wording;
  const better = outcome.label_warning ? "Good for comparing risks, not for naming an answer." : "Better than guessing.";
  view.verdict.textContent = verdict.beats_baseline ? better : "Not shown to be better than guessing.";
  view.quality.textContent = [quality(outcome, verdict), outcome.accuracy].filter(Boolean).join(" ");
  if (!outcome.triage) view.score.textContent = `For analysts: ${METRICS[verdict.metric]} ${span(verdict.estimate, verdict, (value) => value.toFixed(2))}`;
  return view.root;
}

export function showCard(card) {
  byId("simulated").hidden = !card.simulated;
  byId("title").textContent = `Predict: ${card.model}`;
  byId("identity").textContent = `toeboard · version ${card.version} · learnt from ${count(card.rows)} rows`;
  byId("validation").textContent = `The scores come from rows that it had not seen. For analysts: ${card.validation}`;
  byId("limits").replaceChildren(...card.limits.map((limit) => element("li", limit)));
  byId("scores").replaceChildren(...card.outcomes.map((outcome) => verdictCard(outcome, card.targets[outcome.target])));
}
