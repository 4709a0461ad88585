// Predictions and the model's card, in words.

import { byId, downloadCsv, element, fromTemplate, tableRow } from "./elements.js";

const MOST_TABLE_ROWS = 200;
const SHORTLIST = 3;
const METRICS = { auc: "AUC", r2: "R²" };

const number = (value) =>
  value.toLocaleString("en-GB", Math.abs(value) < 0.1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
const score = ({ metric, estimate, low, high }) =>
  `${METRICS[metric]} ${estimate.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)})`;
// A coder is judged by how often its code is right.
const quality = (verdict, triage) =>
  triage ? `accuracy ${percent(triage.accuracy)} (${percent(triage.low)} to ${percent(triage.high)}), where guessing gets ${percent(triage.guess_accuracy)}` : score(verdict);
// Rounding must not turn "very likely" into "certain".
const percent = (share) => (share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`);
const labelOf = (outcome, level) => outcome.labels[outcome.levels.indexOf(level)];
const chance = (outcome, prediction, level) => prediction[outcome.columns[outcome.levels.indexOf(level)]];
const needsReview = (outcome, prediction) => prediction[`${outcome.target}_needs_review`];

export function showCard(card) {
  byId("simulated").hidden = !card.simulated;
  byId("identity").textContent = `${card.model}, version ${card.version}`;
  byId("validation").textContent = card.validation;
  byId("limits").replaceChildren(...card.limits.map((limit) => element("li", limit)));
  const rows = card.outcomes.map(({ target, wording, triage }) => {
    const verdict = card.targets[target];
    return tableRow([wording, quality(verdict, triage), verdict.beats_baseline ? "Yes" : element("strong", "No")]);
  });
  byId("metrics").hidden = card.outcomes.every(({ triage }) => triage);
  byId("scores").replaceChildren(...rows);
}

export function personResult(card, reply, row, unanswered) {
  const notices = [];
  if (card.simulated) notices.push("From a model of simulated data.");
  if (reply.predictions[0].problem) {
    notices.push(`${reply.predictions[0].problem}.`);
  } else if (unanswered) {
    notices.push(`${unanswered} of ${card.questions.length} questions are unanswered, so this is less reliable than the model's scores suggest.`);
  }
  return [
    ...notices.map((text) => Object.assign(element("p", text), { className: "notice" })),
    ...card.outcomes.map((outcome) => outcomeResult(outcome, reply, row)),
  ];
}

function headline(outcome, prediction, joiner = " chance of ") {
  const predicted = prediction[outcome.target];
  if (outcome.type === "numeric") return number(predicted);
  const level = outcome.positive ?? predicted;
  return `${percent(chance(outcome, prediction, level))}${joiner}“${labelOf(outcome, level)}”`;
}

function context(outcome, prediction) {
  if (outcome.type === "numeric") {
    const [low, high] = ["low", "high"].map((end) => number(prediction[`${outcome.target}:${end}`]));
    return `90% prediction interval: ${low} to ${high}. The training data's mean was ${number(outcome.baseline[0])}.`;
  }
  const level = outcome.positive ?? prediction[outcome.target];
  return `In the training data, ${percent(outcome.baseline[outcome.levels.indexOf(level)])} were “${labelOf(outcome, level)}”.`;
}

function outcomeResult(outcome, reply, row) {
  const [prediction] = reply.predictions;
  const view = fromTemplate("outcome");
  view.wording.textContent = outcome.wording;
  view.weak.hidden = reply.targets[outcome.target].beats_baseline;
  view.root.classList.toggle("weak", !view.weak.hidden);
  view.headline.textContent = headline(outcome, prediction);
  view.context.textContent = context(outcome, prediction);
  view.score.textContent = quality(reply.targets[outcome.target], outcome.triage);
  if (outcome.triage) {
    const doubtful = needsReview(outcome, prediction);
    view.review.textContent = doubtful ? "Needs review." : "Confident enough to be coded automatically.";
    Object.assign(view.review, { hidden: false, className: doubtful ? "notice" : "hint" });
  }
  for (const level of shownLevels(outcome, prediction)) {
    const { root, label, meter, value } = fromTemplate("share");
    label.textContent = labelOf(outcome, level);
    meter.value = chance(outcome, prediction, level);
    value.textContent = percent(meter.value);
    view.shares.append(root);
  }
  const influences = reply.explanations[0][outcome.target];
  // The reasons of a model that does no better than guessing are noise.
  view.why.hidden = !influences.length || !view.weak.hidden;
  const hasWords = influences.some(({ words }) => words);
  view.why.open = hasWords;
  view.marks.hidden = !hasWords;
  view.usual.hidden = influences.every(({ words }) => words);
  if (hasWords) view.reasons.textContent = "What moved it most";
  view.influences.append(...influences.map((influence) => influenceItem(outcome, influence, row)));
  return view.root;
}

function shownLevels(outcome, prediction) {
  if (outcome.type === "binary") return [outcome.positive];
  if (!outcome.triage || outcome.levels.length <= SHORTLIST) return outcome.levels;
  return ["", "_second", "_third"].map((suffix) => prediction[outcome.target + suffix]);
}

// The words that spoke for the prediction. The service counts characters as code points.
function marked(text, words) {
  const characters = [...text];
  const spans = words.flatMap(({ effect, spans }) => (effect > 0 ? spans : [])).sort(([a], [b]) => a - b);
  const part = (start, end) => characters.slice(start, end).join("");
  const parts = spans.flatMap(([start, end], at) => [part(spans[at - 1]?.[1] ?? 0, start), element("mark", part(start, end))]);
  return Object.assign(element("span", ...parts, part(spans.at(-1)?.[1] ?? 0)), { className: "description" });
}

function influenceItem(outcome, { column, wording, answer, effect, words }, row) {
  const size = Math.abs(effect);
  const amount = outcome.type === "numeric" ? number(size) : `${(100 * size).toFixed(1)} points`;
  const given = typeof answer === "number" ? number(answer) : (answer ?? "no answer");
  return element("li", element("strong", `${effect > 0 ? "Up" : "Down"} ${amount}`), ` · ${wording}: `, words ? marked(row[column], words) : given);
}

export function fileResult(card, reply) {
  const { predictions, rows, ids, notes } = reply;
  const view = fromTemplate("file-result");
  const unusable = predictions.filter((prediction) => prediction.problem).length;
  const cut = rows.length > MOST_TABLE_ROWS ? ` The table shows the first ${MOST_TABLE_ROWS}.` : "";
  view.summary.textContent = [`Scored ${rows.length - unusable} of ${rows.length} rows.${cut}`, ...notes].join(" ");
  const weak = card.outcomes.filter(({ target }) => !reply.targets[target].beats_baseline);
  view.weak.hidden = !weak.length;
  view.weak.textContent = `Not shown to beat the baseline, so do not act on: ${weak.map((o) => `“${o.wording}”`).join(", ")}.`;

  const identity = (place) => (ids ? [rows[place], ids[place]] : [rows[place]]);
  const heads = ids ? ["row", "id"] : ["row"];
  view.head.append(tableRow([...heads, ...card.outcomes.map((outcome) => outcome.wording)], "th"));
  predictions.slice(0, MOST_TABLE_ROWS).forEach((prediction, place) => {
    const cells = prediction.problem ? [prediction.problem] : card.outcomes.map((o) => headline(o, prediction, "\u00a0") + (needsReview(o, prediction) ? " (review)" : ""));
    const row = tableRow([...identity(place), ...cells]);
    if (prediction.problem) Object.assign(row.lastChild, { colSpan: card.outcomes.length, className: "error" });
    view.body.append(row);
  });
  view.download.onclick = () =>
    downloadCsv(`${reply.model}-v${reply.version}${reply.simulated ? "-simulated" : ""}-predictions.csv`, [
      [...heads, ...Object.keys(predictions[0])],
      ...predictions.map((prediction, place) => [...identity(place), ...Object.values(prediction)]),
    ]);
  return [view.root];
}
