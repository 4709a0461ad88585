// Step 4: the model's versions side by side, and what can be done with each.

import { stepTitle } from "./data.js";
import { badge, button, dialog, empty, failure, field, fill, h, loading, notify, select, table } from "./dom.js";
import { dropzone, formats } from "./dropzone.js";
import { offerButtons } from "./results.js";
import { number, plain, short, when } from "./words.js";

const METRICS = { auc: "AUC", r2: "R²" };

function score(card) {
  if (!card) return h("span.hint", "Not a target");
  const [estimate, low, high] = [card.estimate, card.low, card.high].map((value) =>
    value.toFixed(2).replace("-0.00", "0.00"),
  );
  return [
    h("strong", `${METRICS[card.metric]} ${estimate}`),
    h("span.hint.line", `${low} to ${high}`),
    card.beats_baseline ? badge("Beats guessing", "good") : badge("Not shown to beat guessing", "caution"),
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
  const headings = versions.map(({ version, champion }) => [
    `Version ${version} `,
    champion && badge("Champion", "busy"),
  ]);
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

function predictFile(project, { version }) {
  const form = select(
    [
      ["readable", "For reading (CSV, opens in Excel)"],
      ["", "Unrounded numbers (Excel workbook)"],
    ],
    "readable",
  );
  const done = ({ id }) =>
    zone.isConnected && project.start({ analysis: "predict", files: [id], version, readable: !!form.value });
  const hint = `A row per person or record, with the same columns. ${formats()}`;
  const zone = dropzone({
    label: "Choose a file to predict",
    hint,
    path: `${project.path}/files`,
    query: { use: "predict" },
    working: "Starting…",
    done,
  });
  dialog({ title: `Predict with version ${version}`, body: [field("Save the predictions", form), zone] });
}

function versionCard(project, entry, hasOthers, reload) {
  const { version, champion } = entry;
  const decision = plain(entry.decision);
  const path = `/versions/${version}`;
  const confirm = (title, words, action, place) => () =>
    dialog({
      title,
      body: words.map((text) => h("p", text)),
      action,
      submit: () => project.ask("POST", `${path}/${place}`).then(reload),
    });
  const promote = confirm(
    `Make version ${version} the champion?`,
    ["Whatever serves this model switches to it at once. You can roll back.", `When it was trained: ${decision}`],
    "Promote",
    "promote",
  );
  const rollBack = confirm(
    "Roll back?",
    [`The champion before version ${version} becomes the champion again.`],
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
      champion && badge("Champion", "busy"),
      entry.simulated && badge("Simulated", "caution"),
      h("span.hint", when(entry.created)),
    ),
    h("p", entry.by_hand ? `${entry.by_hand} When it was trained: ${decision}` : decision),
    entry.problem && h("p.bad", entry.problem),
    entry.targets.map(({ caution }) => caution && h("p.caution", caution)),
    entry.validation && h("p.hint", entry.validation),
    h(
      "p.actions",
      !entry.problem && [
        act("Predict a file", () => predictFile(project, entry), champion ? "primary" : ""),
        act("Open the form", () => openSite(project, `${path}/form`, "the prediction form")),
        !champion && act("Promote", promote),
      ],
      champion && hasOthers && act("Roll back", rollBack),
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
        h("p.caution", "There is no champion: no version has been shown to be good enough to act on."),
      comparison(versions),
      h(
        "p.hint",
        `The model is registered as ${name}. Each score is from rows that the version had not seen, with its 95% interval. An AUC of 0.5 or an R² of 0 is guessing, and 1 is perfect. Versions trained on different files are scored on different rows, so go by the decisions below.`,
      ),
      h(
        "ul.stack",
        versions.map((entry) => versionCard(project, entry, versions.length > 1, load)),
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
      job && h("p.loading", h("a", { href: project.href(`results/${job.id}`) }, "A training is under way")),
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
