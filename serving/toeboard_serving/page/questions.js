// The questionnaire. Each question becomes {column, root, read, write}; null is no answer.
// `write` fills a new question with what `read` once gave, perhaps for another version of it.

import { element, fromTemplate } from "./elements.js";

const MOST_BUTTONS = 7;
const NO_ANSWER = "No answer";

export function buildQuestion(question, number) {
  const name = `question-${number}`;
  const long = question.open || question.levels.length > MOST_BUTTONS;
  const build = { numeric: numberField, multi: tickBoxes, text: textArea }[question.type] ?? (long ? list : buttons);
  return { column: question.column, ...build(question, name) };
}

function field(question, ...controls) {
  const { root, wording, control } = fromTemplate("field");
  wording.textContent = question.wording;
  control.append(...controls);
  return root;
}

const typing = (input) => (answer) => (input.value = answer ?? "");

function numberField(question) {
  const input = Object.assign(element("input"), { type: "number", step: "any" });
  if (question.range) {
    [input.min, input.max] = question.range;
    input.placeholder = question.range.join(" to ");
  }
  return { root: field(question, input), read: () => (input.value ? input.valueAsNumber : null), write: typing(input) };
}

function textArea(question) {
  const input = Object.assign(element("textarea"), { rows: 6, spellcheck: false, autocomplete: "off" });
  return { root: field(question, input), read: () => (input.value.trim() ? input.value : null), write: typing(input) };
}

function list(question, name) {
  const options = question.labels.map((label) => new Option(label));
  if (question.open) {
    const input = element("input");
    input.setAttribute("list", name);
    const suggestions = Object.assign(element("datalist", ...options), { id: name });
    return { root: field(question, input, suggestions), read: () => input.value.trim() || null, write: typing(input) };
  }
  const select = element("select", new Option(NO_ANSWER), ...options);
  const write = (answer) => (select.selectedIndex = question.levels.indexOf(answer) + 1);
  return { root: field(question, select), read: () => question.levels[select.selectedIndex - 1] ?? null, write };
}

function choices(question, name, type, lastLabel) {
  const group = fromTemplate("question");
  group.wording.textContent = question.wording;
  const inputs = [...question.labels, lastLabel].map((text) => {
    const { root, input, label } = fromTemplate("choice");
    label.textContent = text;
    group.choices.append(root);
    return Object.assign(input, { type, name });
  });
  const last = inputs.pop();
  const chosen = () => question.levels.filter((_, place) => inputs[place].checked);
  const write = (answer) => {
    question.levels.forEach((level, place) => (inputs[place].checked = [answer].flat().includes(level)));
    last.checked = Array.isArray(answer) && !answer.length;
  };
  return { root: group.root, chosen, last, write };
}

function buttons(question, name) {
  const { root, chosen, last, write } = choices(question, name, "radio", NO_ANSWER);
  last.parentElement.classList.add("blank");
  return { root, read: () => chosen()[0] ?? null, write };
}

function tickBoxes(question, name) {
  const { root, chosen, last, write } = choices(question, name, "checkbox", "None of these");
  return { root, read: () => (chosen().length || last.checked ? chosen() : null), write };
}
