// Talks to the service, and decides what is shown. The token and the answers stay in memory.

import { byId, downloadCsv } from "./elements.js";
import { buildQuestion } from "./questions.js";
import { fileResult, personResult, showCard } from "./results.js";

let card = null;
let questions = [];
// Counts edits and requests, so that a late reply is never shown beside other answers.
let turn = 0;

async function call(path, body) {
  const token = byId("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers }).catch(() => {
    throw new Error("The service did not answer. Check that it is still running.");
  });
  const reply = await response.json();
  if (response.ok) return reply;
  const message = reply.problems.map((problem) => problem.message).join(" ") || reply.error;
  throw Object.assign(new Error(message), { status: response.status });
}

const modelPath = (name) => `models/${encodeURIComponent(name)}`;

async function openModel(name) {
  const opened = await call(modelPath(name));
  if (JSON.stringify(opened.questions) !== JSON.stringify(card?.questions)) {
    questions = opened.questions.map(buildQuestion);
    byId("questions").replaceChildren(...questions.map((question) => question.root));
  }
  card = opened;
  showCard(card);
  countAnswers();
  byId("workspace").hidden = false;
}

async function start() {
  const { models } = await call("models");
  byId("unlock").hidden = true;
  if (!models.length) throw new Error("No model is being served. Train or promote one.");
  byId("model").replaceChildren(...models.map(({ model }) => new Option(model, model)));
  byId("chooser").hidden = models.length === 1;
  await openModel(models[0].model);
}

async function reportingErrors(work) {
  byId("start-error").textContent = "";
  await work().catch((error) => {
    const locked = error.status === 401;
    if (locked) byId("unlock").hidden = false;
    if (locked) byId("token").focus();
    const wrongToken = byId("token").value ? "That is not the service's token." : "";
    byId("start-error").textContent = locked ? wrongToken : error.message;
  });
}

const countUnanswered = () => questions.filter((question) => question.read() === null).length;

function countAnswers() {
  byId("answered").textContent = `${questions.length - countUnanswered()} of ${questions.length} answered`;
}

function dropResult() {
  turn += 1;
  byId("result").hidden = true;
}

async function showResult(ask, render) {
  const asked = ++turn;
  let shown = [];
  let message = "";
  try {
    const reply = await ask();
    // The limits beside a result must be those of the version that gave it.
    if (reply.version !== card.version) await openModel(card.model);
    shown = render(reply);
  } catch (error) {
    message = error.message;
    // A newly promoted version may ask other questions.
    if (error.status === 422) await reportingErrors(() => openModel(card.model));
  }
  if (asked !== turn) return;
  byId("result").hidden = false;
  byId("error").textContent = message;
  byId("result-body").replaceChildren(...shown);
  byId("reading").scrollTop = 0;
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView({ block: "nearest" });
}

function predictPerson() {
  const row = Object.fromEntries(questions.map(({ column, read }) => [column, read()]));
  const unanswered = countUnanswered();
  const ask = () => {
    if (unanswered === questions.length) throw new Error("Answer at least one question.");
    return call("predict", JSON.stringify({ model: card.model, rows: [row], explain: true }));
  };
  return showResult(ask, (reply) => personResult(card, reply, row, unanswered));
}

function predictFile() {
  const [file] = byId("file").files;
  const ask = () => call(`${modelPath(card.model)}/predict-file?name=${encodeURIComponent(file.name)}`, file);
  return showResult(ask, (reply) => fileResult(card, reply));
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("unlock", () => reportingErrors(start));
onSubmit("questionnaire", predictPerson);
onSubmit("upload", predictFile);
byId("entry").addEventListener("input", () => {
  dropResult();
  countAnswers();
});
byId("questionnaire").addEventListener("reset", (event) => {
  // The button sits beside Predict, and a slip of the thumb would cost a whole interview.
  if (countUnanswered() < questions.length && !confirm("Clear all the answers?")) return event.preventDefault();
  dropResult();
  setTimeout(countAnswers);
});
byId("mode").addEventListener("change", ({ target }) => {
  byId("questionnaire").hidden = target.value !== "one";
  byId("upload").hidden = target.value !== "file";
});
byId("model").addEventListener("change", ({ target }) => {
  dropResult();
  reportingErrors(() => openModel(target.value));
});
byId("template").addEventListener("click", () =>
  downloadCsv(`${card.model}.csv`, [["id", ...questions.map((question) => question.column)]]),
);
reportingErrors(start);
