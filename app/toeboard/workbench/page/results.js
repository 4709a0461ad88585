// Step 3: what can be run, and what has been.

import { stepTitle } from "./data.js";
import { button, dialog, empty, field, fill, h, refill, select, table, tick, unseen } from "./dom.js";
import { cancelButton, deleteResult, isUnfinished, stateBadge } from "./result.js";
import { caption, levelsOf } from "./targets.js";
import { ANALYSES, ANSWERED, short, when } from "./words.js";

const FIND = "Find it for me";
const KIND = ["kind", "What happened", FIND];
const SEVERITY = ["severity", "Severity", FIND, "serious", "Which count as serious"];
const dividesPeople = ({ role, type, hidden, in_file }) =>
  in_file && !hidden && (role === "group" || (ANSWERED.includes(role) && role !== "target" && type !== "multi"));

// `columns` are the options that name a column: key, label, what none means, and perhaps the key
// and label of an option that lists some of that column's answers.
const OFFERS = {
  report: {
    action: "Run report",
    about: "What to change first, how large each effect is, and how sound the survey is.",
    columns: [["by", "Break scores down by", "The group, if there is one"]],
    suits: dividesPeople,
  },
  compare: { action: "Compare waves", about: "What changed between two waves beyond noise, and whether to retrain." },
  monitor: {
    action: "Run monitor",
    about: "Is it getting worse, where, and what is left open?",
    columns: [
      KIND,
      ["by", "Compare by (site or firm)", FIND],
      ["date", "Date", FIND],
      SEVERITY,
      ["status", "Status", FIND, "closed_as", "Which mean closed"],
      ["closed_date", "Date closed", FIND],
      ["due_date", "Date due", FIND],
      ["owner", "Owner", FIND],
    ],
  },
  incidents: {
    action: "Analyse incidents",
    about: "The kinds of incident, and what goes with the serious ones.",
    columns: [KIND, SEVERITY],
  },
  rules: { action: "Find rules", about: "What is recorded together more often than by chance." },
  train: { action: "Train a model", about: "Predict the target, with an honest score. It takes a minute or so." },
};
const BY_KIND = { survey: ["report", "compare", "train"], log: ["monitor", "incidents", "rules", "train"] };

// A log's exports are one log, and a survey's are waves.
// Next month's review is to be like the last, so the monitor keeps the columns that it was given.
function defaults(project, analysis) {
  const ids = project.dataFiles().map(({ id }) => id);
  if (analysis !== "monitor" && project.state.kind === "log") return { analysis, files: ids };
  if (analysis !== "monitor") return { analysis, files: ids.slice(analysis === "compare" ? -2 : -1) };
  const last = project.state.jobs.find((job) => job.analysis === analysis && job.state === "done");
  return {
    ...last?.asked,
    analysis,
    files: ids,
    as_of: undefined,
    hours: project.state.files.findLast(({ use }) => use === "hours")?.id,
  };
}

export function mainAnalysis(project) {
  const [analysis] = BY_KIND[project.state.kind];
  const asked = defaults(project, analysis);
  if (analysis === "report" && project.dataFiles().some(({ id }) => id === project.shownFile))
    asked.files = [project.shownFile];
  return { action: OFFERS[analysis].action, asked };
}

function fileChoices(project, asked) {
  const files = project.dataFiles();
  const named = files.map(({ id, name, added }) => [id, `${name} (${when(added)})`]);
  const one = (label, place) =>
    field(
      label,
      select(named, asked.files[place], (id) => (asked.files[place] = id)),
    );
  if (asked.analysis === "compare") return h("div.fields.grid", one("Earlier wave", 0), one("Later wave", 1));
  if (files.length < 2) return null;
  const onchange = () => (asked.files = named.filter((_, place) => boxes[place].control.checked).map(([id]) => id));
  const boxes = named.map(([id, words]) => tick(words, { checked: asked.files.includes(id), onchange }));
  const hint = `A ${project.state.kind === "log" ? "record" : "response"} that is in several counts once.`;
  return h("fieldset", h("legend", "Files"), boxes, h("p.hint", hint));
}

function columnChoice(asked, columns, [key, label, none, listKey, listLabel]) {
  const list = h("fieldset.whole");
  const showList = () => {
    const column = columns.find(({ name }) => name === asked[key]);
    const labels = listKey && column ? levelsOf(column).map((level) => level.label) : [];
    const onchange = () => (asked[listKey] = labels.filter((_, place) => boxes[place].control.checked));
    const boxes = labels.map((words) => tick(words, { checked: !!asked[listKey]?.includes(words), onchange }));
    fill(list, labels.length > 0 && [h("legend", `${listLabel} (tick none to have it worked out)`), boxes]);
  };
  const choose = (name) => {
    asked[key] = name || undefined;
    if (listKey) delete asked[listKey];
    showList();
  };
  showList();
  return [
    field(
      label,
      select([["", none], ...columns.map((column) => [column.name, short(caption(column))])], asked[key], choose),
    ),
    list,
  ];
}

async function withOptions(project, analysis) {
  const asked = defaults(project, analysis);
  const offer = OFFERS[analysis];
  const { columns } = offer.columns ? await project.ask("GET", "/columns") : {};
  const suitable = offer.suits ? columns.filter(offer.suits) : columns;
  const input = (key, properties) =>
    h("input", { ...properties, oninput: ({ target }) => (asked[key] = target.value || undefined) });
  const choice = (key, choices) => select(choices, asked[key], (value) => (asked[key] = value || undefined));
  const hours = project.state.files.filter(({ use }) => use === "hours").map(({ id, name }) => [id, name]);
  const periods = [
    ["", "Choose for me"],
    ["week", "Weeks"],
    ["month", "Months"],
    ["quarter", "Quarters"],
    ["year", "Years"],
  ];
  const fields = h(
    "div.fields.grid",
    analysis === "monitor" && [
      field(
        "Hours worked",
        choice("hours", [["", "None: use counts"], ...hours]),
        !hours.length && "For rates, add an hours file under Data.",
      ),
      field("Count by", choice("period", periods)),
    ],
    offer.columns?.map((option) => columnChoice(asked, suitable, option)),
    analysis === "monitor" && field("As it stood on", input("as_of", { type: "date" })),
    analysis === "train" && [
      field(
        "Strategies to try (trials)",
        input("trials", { type: "number", min: 1, max: 1000, placeholder: "Choose for me" }),
        "Fewer is quicker.",
      ),
      field(
        "Random seed",
        input("seed", { type: "number", min: 0, placeholder: "0" }),
        "The same number gives the same model.",
      ),
    ],
  );
  const submit = () => {
    if (!asked.files.length) throw new Error("Tick at least one file.");
    if (new Set(asked.files).size < asked.files.length) throw new Error("Choose two different waves.");
    return project.start(asked);
  };
  dialog({
    title: `${ANALYSES[analysis]}: options`,
    size: "wide",
    body: [fileChoices(project, asked), fields],
    action: offer.action,
    submit,
  });
}

// Of three files or more, the last two may be one wave exported twice, so the user names the pair.
const needsPair = (project, analysis) => analysis === "compare" && project.dataFiles().length > 2;

export function offerButtons(project, analysis, kind) {
  if (needsPair(project, analysis))
    return h(
      "p.actions",
      button(kind, "Choose two waves", () => withOptions(project, analysis)),
    );
  const hasOptions = analysis !== "rules" || project.dataFiles().length > 1;
  return h(
    "p.actions",
    button(kind, OFFERS[analysis].action, () => project.start(defaults(project, analysis))),
    hasOptions &&
      button("plain", "Options", () => withOptions(project, analysis), {
        ariaLabel: `Options for ${ANALYSES[analysis].toLowerCase()}`,
      }),
  );
}

function offerCard(project, analysis, place) {
  const files = project.dataFiles();
  const lacksWave = analysis === "compare" && files.length < 2;
  const used = defaults(project, analysis).files.map((id) => files.find((file) => file.id === id).name);
  return h(
    "li.panel.offer",
    h("h3", ANALYSES[analysis]),
    h("p.hint", OFFERS[analysis].about),
    files.length > 1 &&
      !needsPair(project, analysis) &&
      h("p.hint", `From ${used.length > 2 ? `all ${used.length} files` : used.join(" and ")}.`),
    lacksWave
      ? h("p.actions", h("a.button", { href: project.href("data") }, "Add the next wave"))
      : offerButtons(project, analysis, place ? "" : "primary"),
  );
}

function jobRow(project, job) {
  const title = ANALYSES[job.analysis];
  return h(
    "tr",
    h("th", { scope: "row" }, h("a", { href: project.href(`results/${job.id}`), "data-key": job.id }, title)),
    h("td", short(Object.values(job.files).join(", "), 80)),
    h("td", when(job.created)),
    h("td", stateBadge(job)),
    h(
      "td.end",
      isUnfinished(job)
        ? cancelButton(project, job)
        : button("plain", "Delete", () => deleteResult(project, job), {
            ariaLabel: `Delete the ${title.toLowerCase()} of ${when(job.created)}`,
          }),
    ),
  );
}

export function resultsStep(project) {
  const [offers, list] = [h("ul.cards"), h("div.panel.flush")];
  function update() {
    const { kind, jobs, files } = project.state;
    refill(offers, [kind, files.map(({ id }) => id)], () =>
      BY_KIND[kind].map((analysis, place) => offerCard(project, analysis, place)),
    );
    refill(
      list,
      jobs.map(({ id, state }) => [id, state]),
      () =>
        jobs.length
          ? table(
              "Results",
              ["Result", "From", "Started", "State", unseen("Actions")],
              jobs.map((job) => jobRow(project, job)),
              "stacking",
            )
          : empty("Nothing has been run yet", h("p", "Results are kept here. A job carries on if you close this tab.")),
    );
  }
  return { root: h("div.stack", stepTitle("Run an analysis"), offers, h("h2", "Results so far"), list), update };
}
