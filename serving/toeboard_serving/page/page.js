// Decides what is shown. The model's box, its form and its result always agree.

import { showCard } from "./card.js";
import { byId, downloadCsv, element, fromTemplate } from "./elements.js";
import { fileResult } from "./file-result.js";
import { personResult } from "./person-result.js";
import { buildQuestion } from "./questions.js";
import { call, contentOf, modelPath } from "./service.js";
import { remember, session } from "./session.js";
import { notice, withWording } from "./words.js";

let card = null;
let questions = [];
// The one request under way. Any edit or later request aborts it, so no late reply is ever shown.
let pending = new AbortController();
let isPredicting = false;

function setPredicting(value) {
  isPredicting = value;
  for (const button of document.querySelectorAll(".predict")) button.ariaDisabled = value;
}

// Gives the signal for the next request.
function dropResult() {
  pending.abort();
  pending = new AbortController();
  setPredicting(false);
  byId("result").hidden = true;
  byId("result-body").replaceChildren();
  return pending.signal;
}

const readRow = () => Object.fromEntries(questions.map(({ column, read }) => [column, read()]));
const countAnswered = (row) => Object.values(row).filter((answer) => answer !== null).length;

function showCount() {
  byId("answered").textContent = `${countAnswered(readRow())} of ${questions.length} answered`;
}

function buildForm() {
  const row = new Map(Object.entries(session.answers.get(card.model) ?? {}));
  questions = card.questions.map(buildQuestion);
  for (const { column, write } of questions) write(row.get(column) ?? null);
  byId("questions").replaceChildren(...questions.map((question) => question.root));
  showCount();
}

async function loadModel(name, signal) {
  const before = card;
  card = await call(modelPath(name), signal);
  remember({ model: name });
  showCard(card);
  if (name !== before?.model || JSON.stringify(card.questions) !== JSON.stringify(before.questions)) buildForm();
}

function askForToken() {
  byId("unlock").hidden = false;
  byId("token").focus();
  return byId("token").value ? "That is not the service's token." : "";
}

// Nothing of the last model shows meanwhile. If the work fails, it comes back under its own name.
async function opening(what, work) {
  const signal = dropResult();
  for (const id of ["workspace", "simulated", "retry", "unlock"]) byId(id).hidden = true;
  byId("title").textContent = "Predict";
  byId("identity").textContent = "toeboard";
  byId("start-error").textContent = "";
  byId("opening").textContent = `Opening ${what}…`;
  const error = await work(signal).catch((failure) => failure);
  if (signal.aborted) return;
  byId("opening").textContent = "";
  if (error) {
    const stays = card ? ` This is still ${card.model}.` : "";
    byId("start-error").textContent = error.status === 401 ? askForToken() : `Could not open ${what}. ${error.message}${stays}`;
    byId("retry").hidden = Boolean(card) || error.status === 401;
  }
  if (!card) return;
  showCard(card);
  byId("model").value = card.model;
  byId("workspace").hidden = false;
}

function switchTo(name) {
  byId("model").value = name;
  return opening(name, (signal) => loadModel(name, signal));
}

const start = () =>
  opening("the models", async (signal) => {
    const names = (await call("models", signal)).models.map(({ model }) => model);
    if (!names.length) throw new Error("No model is being served. Train or promote one.");
    const name = names.includes(session.model) ? session.model : names[0];
    byId("model").replaceChildren(...names.map((each) => new Option(each, each, false, each === name)));
    byId("chooser").hidden = names.length === 1;
    await loadModel(name, signal);
  });

function present(parts) {
  byId("result").hidden = false;
  byId("result-body").replaceChildren(...parts);
  byId("reading").scrollTop = 0;
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView({ block: "nearest" });
}

function failure(message, fits = []) {
  const offers = fits.map((name) =>
    Object.assign(element("button", `Predict with ${name}`), {
      onclick: () => switchTo(name).then(() => card.model === name && predictFile()),
    }),
  );
  return [Object.assign(notice(message, "bad"), { role: "alert" }), Object.assign(element("p", ...offers), { className: "actions" })];
}

async function showResult(doing, ask, render, reword = (message) => message) {
  if (isPredicting) return;
  const signal = dropResult();
  const working = fromTemplate("working");
  working.cancel.onclick = () => {
    dropResult();
    document.querySelector("form:not([hidden]) .predict").focus();
  };
  setPredicting(true);
  present([working.root]);
  working.doing.textContent = doing;
  let parts;
  try {
    const reply = await ask(signal);
    // The limits beside a result must be those of the version that gave it.
    if (reply.version !== card.version) await loadModel(card.model, signal);
    if (reply.version !== card.version) throw new Error("The model has just been replaced. Predict again.");
    parts = render(reply);
  } catch (error) {
    // A newly promoted version may ask other questions.
    if (error.status === 422) await loadModel(card.model, signal).catch(() => {});
    parts = failure(error.status === 401 ? "The service needs its token again." : reword(error.message), error.fits);
    if (error.status === 401) byId("unlock").hidden = false;
  }
  if (signal.aborted) return;
  setPredicting(false);
  present(parts);
}

function predictPerson() {
  const row = readRow();
  const ask = (signal) => {
    if (!countAnswered(row)) throw new Error("Answer at least one question.");
    return call("predict", signal, JSON.stringify({ model: card.model, rows: [row], explain: true }));
  };
  const render = (reply) => personResult(card, reply, row, countAnswered(row));
  return showResult("Predicting…", ask, render, (message) => withWording(card, message));
}

function predictFile() {
  const { name } = byId("file").files[0];
  const path = `${modelPath(card.model)}/predict-file?readable=true&name=${encodeURIComponent(name)}`;
  const ask = async (signal) => call(path, signal, await contentOf(byId("file")));
  return showResult(`Sending and scoring ${name}…`, ask, (reply) => fileResult(card, reply, name));
}

function showMode() {
  byId("mode").querySelector(`[value="${session.mode}"]`).checked = true;
  byId("questionnaire").hidden = session.mode !== "one";
  byId("upload").hidden = session.mode !== "file";
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("unlock", start);
onSubmit("questionnaire", predictPerson);
onSubmit("upload", predictFile);
byId("retry").addEventListener("click", start);
byId("entry").addEventListener("input", dropResult);
byId("questions").addEventListener("input", () => {
  remember({ answers: session.answers.set(card.model, readRow()) });
  showCount();
});
byId("clear").addEventListener("click", () => {
  const answered = [...session.answers].filter(([, row]) => countAnswered(row));
  const others = answered.some(([model]) => model !== card.model) ? ", including those for other models" : "";
  // The button sits beside Predict, and a slip of the thumb would cost a whole interview.
  if (answered.length && !confirm(`Clear all the answers${others}?`)) return;
  remember({ answers: new Map() });
  dropResult();
  buildForm();
});
byId("mode").addEventListener("change", ({ target }) => {
  remember({ mode: target.value });
  showMode();
});
byId("model").addEventListener("change", ({ target }) => switchTo(target.value));
byId("template").addEventListener("click", () =>
  downloadCsv(`${card.model}.csv`, [["id", ...questions.map((question) => question.column)]]),
);
showMode();
start();
