// One questionnaire's predictions, in words.

import { element, fromTemplate } from "./elements.js";
import { labelOf, notice, number, percent, rounded, withWording } from "./words.js";

const SHORTLIST = 3;

const chance = (outcome, prediction, level) => prediction[outcome.columns[outcome.levels.indexOf(level)]];

export function personResult(card, reply, row, answered) {
  const { problem } = reply.predictions[0];
  const unanswered = card.questions.length - answered;
  const notices = [];
  if (card.simulated) notices.push(notice("From a model of simulated data."));
  if (problem) {
    notices.push(notice(`${withWording(card, problem)}.`, "bad"));
  } else if (unanswered) {
    notices.push(notice(`${unanswered} of ${card.questions.length} questions ${unanswered > 1 ? "are" : "is"} unanswered, so this is less reliable than the model's scores suggest.`));
  }
  return [...notices, ...card.outcomes.map((outcome) => outcomeResult(outcome, reply, row))];
}

// The headline, its context, and the thing that the reasons are about.
function inWords(outcome, prediction) {
  if (outcome.type === "numeric") {
    const write = (value) => rounded(value, outcome.decimals);
    const [value, low, high] = ["", ":low", ":high"].map((suffix) => write(prediction[outcome.target + suffix]));
    return [
      [`About ${value}`, outcome.scale].filter(Boolean).join(", "),
      `With answers like these, 9 in 10 lie from ${low} to ${high}. The average in the training data was ${write(outcome.baseline[0])}.`,
      "the estimate",
    ];
  }
  const level = outcome.positive ?? prediction[outcome.target];
  const answer = `“${labelOf(outcome, level)}”`;
  return [
    `${percent(chance(outcome, prediction, level))} chance of ${answer}`,
    `The usual chance, in the training data, was ${percent(outcome.baseline[outcome.levels.indexOf(level)])}.`,
    `the chance of ${answer}`,
  ];
}

function outcomeResult(outcome, reply, row) {
  const [prediction] = reply.predictions;
  const [headline, context, subject] = inWords(outcome, prediction);
  const view = fromTemplate("outcome");
  view.wording.textContent = outcome.wording;
  view.weak.hidden = reply.targets[outcome.target].beats_baseline;
  view.root.classList.toggle("weak", !view.weak.hidden || Boolean(prediction.problem));
  view.headline.textContent = headline;
  view.context.textContent = context;
  // A binary outcome is shown as a chance alone, with no answer picked.
  if (outcome.label_warning && outcome.type !== "binary") {
    view.context.after(notice(`Go by the chances, and do not rely on the likeliest answer. ${outcome.accuracy}`));
  }
  if (outcome.triage) {
    const doubtful = prediction[`${outcome.target}_needs_review`];
    view.review.textContent = doubtful ? "Needs review." : "Confident enough to be coded automatically.";
    Object.assign(view.review, { hidden: false, className: doubtful ? "caution" : "quiet" });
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
  view.reasons.textContent = `What moved ${subject}`;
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

function influenceItem(outcome, { column, wording, answer, effect, level, words }, row) {
  const size = Math.abs(effect);
  const change =
    outcome.type === "numeric"
      ? `${effect > 0 ? "Higher" : "Lower"} by ${number(size)}`
      : `“${labelOf(outcome, level)}” ${effect > 0 ? "more" : "less"} likely, by ${size < 0.0005 ? "under 0.1" : (100 * size).toFixed(1)} points`;
  const given = typeof answer === "number" ? number(answer) : (answer ?? "no answer");
  return element("li", element("strong", change), element("br"), /[?:.]$/.test(wording) ? `${wording} ` : `${wording}: `, words ? marked(row[column], words) : element("em", given));
}
