// Step 4: the model's versions side by side, and what can be done with each.

import { stepTitle } from "./data.js";
import { badge, button, dialog, empty, failure, fill, h, loading, notify, table } from "./dom.js";
import { predictFile } from "./predictions.js";
import { offerButtons } from "./results.js";
import { number, past, percent, plain, short, when } from "./words.js";

const METRICS = { auc: "AUC", r2: "R²" };
const inUse = () => badge("In use (champion)", "busy");

function verdict({ beats_baseline, label_warning }) {
  if (!beats_baseline) return badge("Not shown to beat guessing", "caution");
  return label_warning ? badge("Only for comparing risks", "caution") : badge("Beats guessing", "good");
}

function score(card) {
  if (!card) return h("span.hint", "Not a target");
  const [estimate, low, high] = [card.estimate, card.low, card.high].map((value) =>
    value.toFixed(2).replace("-0.00", "0.00"),
  );
  return [
    h("strong", `${METRICS[card.metric]} ${estimate}`),
    h("span.hint.line", `${low} to ${high}`),
    card.accuracy &&
      h("span.hint.line", `Right ${percent(card.accuracy.accuracy)}, guessing ${percent(card.accuracy.guess_accuracy)}`),
    verdict(card),
  ];
}

function comparison(versions) {
  const targets = new Map(versions.flatMap((version) => version.targets.map(({ name, wording }) => [name, wording])));
  const row = (heading, cell) =>
    h(
      "tr",
      h("th", { scope: "row" }, heading),
      versions.map((version) => h("td", cell(version))),
    );
  const headings = versions.map(({ version, champion }) => [`Version ${version} `, champion && inUse()]);
  const rows = [...targets].map(([name, wording]) =>
    row(short(wording, 140), (version) => score(version.targets.find((card) => card.name === name))),
  );
  rows.push(row("Rows learnt from", (version) => (version.rows ? number(version.rows) : "–")));
  return h(
    "div.panel.flush.scroll",
    { tabIndex: 0, role: "region", ariaLabel: "Scores" },
    table("Versions compared", ["Target", ...headings], rows, "scores"),
  );
}

// The tab is opened at the click, as a browser would block it once the site has started.
async function openSite(project, path, what) {
  const tab = open("", "_blank");
  tab?.document.body.append(`Starting ${what}…`);
  try {
    const { url } = await project.ask("POST", path);
    if (!tab) return notify(h("a", { href: url, target: "_blank" }, `Open ${what}`), "caution");
    tab.opener = null;
    tab.location = url;
  } catch (error) {
    tab?.close();
    throw error;
  }
}

// What happened to it, in order.
function history({ champion, promoted, by_hand, decision }) {
  const isReplaced = !champion && (promoted || by_hand) && !by_hand?.startsWith("Rolled back,");
  return [`When it was trained: ${past(decision)}`, by_hand, isReplaced && "It is no longer in use."]
    .filter(Boolean)
    .join(" ");
}

function versionCard(project, entry, reload) {
  const { version, champion } = entry;
  const path = `/versions/${version}`;
  const confirm = (title, words, action, place) => () =>
    dialog({
      title,
      body: words.map((text) => h("p", text)),
      action,
      submit: () => project.ask("POST", `${path}/${place}`).then(reload),
    });
  const promote = confirm(
    `Put version ${version} in use?`,
    ["It becomes the champion, and whatever serves this model switches to it at once.", history(entry)],
    "Promote",
    "promote",
  );
  const rollBack = confirm(
    "Roll back?",
    [`Version ${entry.rolls_back_to} is put back in use, in place of version ${version}.`],
    "Roll back",
    "rollback",
  );
  const act = (label, work, kind = "") => button(kind, label, work, { ariaLabel: `${label}: version ${version}` });
  const training = project.state.jobs.find(({ summary }) => summary.training?.version === version);
  return h(
    "li.panel.stack",
    h(
      "div.named",
      h("h3", `Version ${version}`),
      champion && inUse(),
      entry.simulated && badge("Simulated", "caution"),
      h("span.hint", when(entry.created)),
    ),
    h("p", history(entry)),
    entry.problem && h("p.bad", entry.problem),
    entry.targets.map(({ label_warning, caution }) => [
      label_warning && h("p.caution", label_warning),
      caution && h("p.caution", plain(caution)),
    ]),
    entry.validation && h("details", h("summary", "How it was scored"), h("p.hint", entry.validation)),
    h(
      "p.actions",
      !entry.problem && [
        act("Predict a file", () => predictFile(project, entry), champion ? "primary" : ""),
        act("Open the form", () => openSite(project, `${path}/form`, "the prediction form")),
        !champion && act("Promote", promote),
      ],
      entry.rolls_back_to && act("Roll back", rollBack),
      training && h("a.button", { href: project.href(`results/${training.id}`) }, "Its report"),
      act("Run in MLflow", () => openSite(project, `${path}/run`, "MLflow"), "plain"),
    ),
  );
}

export function modelsStep(project) {
  const body = h("div.stack", loading("Loading the models…"));
  const running = h("div");
  let [seen, turn] = [null, 0];

  async function load() {
    const mine = ++turn;
    const shown = await project.ask("GET", "/versions").then(content, (error) => failure(error, load));
    if (mine === turn) fill(body, shown);
  }

  function content({ name, versions }) {
    if (!versions.length)
      return h(
        "div.panel.flush",
        empty(
          "No model yet",
          h(
            "p",
            "Choose a target under Columns, then train. Each training adds a version here, and the one in use is called the champion.",
          ),
        ),
      );
    return [
      !versions.some(({ champion }) => champion) &&
        h("p.caution", "No version is in use (there is no champion): none has been shown to be good enough to act on."),
      comparison(versions),
      h(
        "p.hint",
        `The model is registered as ${name}. Each score is from rows that the version had not seen, with its 95% interval. An AUC of 0.5 or an R² of 0 is guessing, and 1 is perfect. Versions trained on different files are scored on different rows, so go by the decisions below.`,
      ),
      h(
        "ul.stack",
        versions.map((entry) => versionCard(project, entry, load)),
      ),
    ];
  }

  function update() {
    const trainings = project.state.jobs.filter(({ analysis }) => analysis === "train");
    const states = JSON.stringify([project.state.version, trainings.map(({ state }) => state)]);
    if (states === seen) return;
    seen = states;
    const job = trainings.find(({ state }) => state === "running");
    fill(
      running,
      job && h("p.loading.connected", h("a", { href: project.href(`results/${job.id}`) }, "A training is under way")),
    );
    load();
  }
  return {
    root: h(
      "div.stack",
      h("div.heading", stepTitle("Model versions"), offerButtons(project, "train", "")),
      running,
      body,
    ),
    update,
  };
}
