// Step 1: the project's files, how they are read, and its codebook as a file.

import { facts, link } from "./api.js";
import { badge, button, complain, dialog, field, h, notify, once, refill, select, table, unseen } from "./dom.js";
import { dropzone, formats } from "./dropzone.js";
import { EVERY_SHEET, counted, number, quoted, size, when } from "./words.js";

const USES = { hours: "Hours worked", predict: "To predict" };

export const stepTitle = (words) => h("h2", { tabIndex: -1, "data-start": "" }, words);

export function readDifferently(project, changes) {
  const { version, kind, sheet, encoding } = project.state;
  return project.ask("PUT", "/reading", { version, kind, sheet, encoding, ...changes }).finally(project.refresh);
}

export function draftAfresh(project) {
  dialog({
    title: "Start the columns again?",
    body: h(
      "p",
      "The codebook is drafted afresh from the first file, and your edits to it are lost. Results keep their own copies.",
    ),
    action: "Start again",
    kind: "danger",
    submit: () => readDifferently(project, { afresh: true }),
  });
}

export function replaceFile(project, file) {
  const done = async () => {
    await project.refresh();
    zone.closest("dialog")?.close();
    notify(`${file.name} was replaced. Your columns are as you left them.`);
  };
  const zone = dropzone({
    label: "Choose the new file",
    hint: formats(),
    path: `${project.path}/files`,
    query: { replaces: file.id },
    working: "Checking it…",
    done,
  });
  const note = h(
    "p",
    "Bring the mended export. The old file is deleted once the new one has been read; your columns and results stay.",
  );
  dialog({ title: `Replace ${file.name}`, body: [note, zone] });
}

function removeFile(project, file) {
  dialog({
    title: `Remove ${file.name}?`,
    body: h(
      "p",
      "The workbench's copy is deleted. Results made from it stay until you delete them, but cannot be repeated.",
    ),
    action: "Remove file",
    kind: "danger",
    submit: () => project.ask("DELETE", `/files/${file.id}`).then(project.refresh),
  });
}

// To the column screen, showing this file's bad rows.
export const problemsLink = (project, { id }, content, kind = "") =>
  h(
    `a.${kind}`,
    { href: project.href("columns"), onclick: () => Object.assign(project, { shownFile: id, wantsProblems: true }) },
    content,
  );

const isUnchecked = (project, { use, check }) => use === "data" && check?.version !== project.state.version;

function verdict(project, file, hasFailed) {
  const { use, check } = file;
  if (use !== "data") return badge(USES[use]);
  const toColumns = (content) => problemsLink(project, file, content);
  if (isUnchecked(project, file)) return hasFailed ? toColumns("Could not be checked") : h("span.loading", "Checking…");
  if (check.refused) return toColumns(badge("Needs mending", "bad"));
  return check.set_aside
    ? toColumns(badge(`${counted(check.set_aside, "row")} set aside`, "caution"))
    : badge("Passed", "good");
}

function fileRow(project, file, hasFailed) {
  const isOnly = file.use === "data" && project.dataFiles().length === 1;
  return h(
    "tr",
    h("th", { scope: "row" }, file.name),
    h("td", file.check ? number(file.check.rows) : "–"),
    h("td", size(file.size)),
    h("td", when(file.added)),
    h("td", verdict(project, file, hasFailed)),
    h(
      "td.end",
      button("plain", "Replace", () => replaceFile(project, file), { ariaLabel: `Replace ${file.name}` }),
      !isOnly && button("plain", "Remove", () => removeFile(project, file), { ariaLabel: `Remove ${file.name}` }),
    ),
  );
}

function kindChoice(project, onDone) {
  const choices = [
    ["survey", "Survey (a row per person)"],
    ["log", "Log (a row per event)"],
  ];
  const control = select(choices, project.state.kind, (kind) =>
    once(control, () => readDifferently(project, { kind })).then(onDone),
  );
  return field("Kind of data", control);
}

// The check of the file whose sheets the Sheet box lists.
export function workbookCheck(project) {
  const workbooks = project.dataFiles().filter(({ check }) => check?.sheets.length > 1);
  const { sheets = [], sheets_read = [] } =
    (workbooks.find(({ id }) => id === project.shownFile) ?? workbooks.at(-1))?.check ?? {};
  return { sheets, sheets_read };
}

function sheetChoice(project, redraw) {
  const [{ sheet }, { sheets, sheets_read }] = [project.state, workbookCheck(project)];
  if (!sheet && !sheets.length) return null;
  const isEvery = sheet === EVERY_SHEET;
  const choices = [
    ...(sheet ? [] : [["", sheets_read.length ? `${sheets_read[0]} (chosen for you)` : "Choose for me"]]),
    [EVERY_SHEET, isEvery && sheets_read.length ? `All alike: ${sheets_read.join(", ")}` : "All with the same columns"],
    ...[...new Set([...sheets, !isEvery && sheet].filter(Boolean))].map((one) => [one, one]),
  ];
  const choose = (chosen) => {
    dialog({
      title: chosen === EVERY_SHEET ? "Read all the sheets with the same columns?" : `Read the sheet ${quoted([chosen])}?`,
      body: h("p", "If any of the columns now in use is not there, they are drafted afresh and your edits are lost."),
      action: "Read",
      submit: () => readDifferently(project, { sheet: chosen }),
    });
    redraw();
  };
  return field("Sheet", select(choices, sheet, choose));
}

// The kind, the sheet and the encoding. They are redrawn whether or not a change was made.
export function readingChoices(project, redraw) {
  const { encoding, simulated } = project.state;
  const [first] = project.dataFiles();
  const choice = (label, values, value, choose) => {
    const control = select([["", "Choose for me"], ...values.map((one) => [one, one])], value, (picked) =>
      once(control, () => choose(picked || null)).then(redraw),
    );
    return field(label, control);
  };
  return [
    kindChoice(project, redraw),
    sheetChoice(project, redraw),
    !simulated &&
      /\.(csv|tsv|txt)$/i.test(first.name) &&
      choice("Text encoding", facts.encodings, encoding, (chosen) => readDifferently(project, { encoding: chosen })),
  ];
}

function codebookPanel(project) {
  const onchange = () => {
    const [file] = input.files;
    input.value = "";
    const version = project.state.version;
    const submit = () =>
      project
        .ask("PUT", `/codebook?version=${version}`, file)
        .then(project.refresh)
        .then(() => notify("The codebook was replaced."));
    if (file)
      dialog({
        title: `Use ${file.name}?`,
        body: h("p", "It replaces this project's codebook, with any edits that you made."),
        action: "Use this codebook",
        submit,
      });
  };
  const input = h("input.unseen", { type: "file", accept: ".toml", onchange });
  return h(
    "section.panel.stack",
    h("h3", "Codebook"),
    h(
      "p.hint",
      "What you set under Columns is saved in this ordinary codebook. Edit it by hand or use it on the command line, and the workbench follows.",
    ),
    h("p", h("code", project.state.codebook)),
    h(
      "p.actions",
      h("a.button", { href: link(`${project.path}/codebook`), download: "" }, "Download codebook"),
      h("label.button", input, "Use another codebook"),
      !project.state.simulated && button("plain", "Start again", () => draftAfresh(project)),
    ),
  );
}

function additions(project) {
  const done = (_, file) => project.refresh().then(() => notify(`${file.name} was added.`), complain);
  const warning = project.state.simulated ? " Whatever you add to a demo is labelled as simulated too." : "";
  const zone = (more) =>
    dropzone({ path: `${project.path}/files`, working: "Checking it…", done, ...more, hint: more.hint + warning });
  if (project.state.kind === "survey") {
    return zone({
      title: "The next wave",
      label: "Add a wave",
      hint: `It is read with the same columns. Then compare the waves, or pool them. ${formats()}`,
    });
  }
  return [
    zone({
      title: "The next month",
      label: "Add an export",
      hint: `Only the new records, or the whole log again: each record counts once. ${formats()}`,
    }),
    zone({
      title: "Hours worked (optional)",
      label: "Add an hours file",
      query: { use: "hours" },
      hint: "For rates in place of counts. A row per site and month, such as Site, Month, Hours.",
    }),
  ];
}

export function dataStep(project) {
  const [files, adding, reading] = [h("div.panel.flush"), h("div.pair"), h("div.fields")];
  const redraw = () => {
    reading.signature = null;
    update();
  };
  // After an edit, each file is checked again in turn.
  const failed = new Set();
  const attempt = ({ id }) => `${id} ${project.state.version}`;
  let checking = false;
  async function checkNext() {
    const file = project.state.files.find((each) => isUnchecked(project, each) && !failed.has(attempt(each)));
    if (!file || checking) return;
    checking = true;
    await project
      .ask("POST", `/check?file=${file.id}`)
      .then(project.refresh)
      .catch(() => failed.add(attempt(file)));
    checking = false;
    if (root.isConnected) update();
  }
  function update() {
    const { state } = project;
    checkNext();
    const headings = ["File", "Rows", "Size", "Added", "Checks", unseen("Actions")];
    refill(files, [state.files, state.version, failed.size], () =>
      table(
        "Files",
        headings,
        state.files.map((file) => fileRow(project, file, failed.has(attempt(file)))),
        "stacking",
      ),
    );
    refill(adding, state.kind, () => additions(project));
    refill(reading, [state.kind, state.sheet, state.encoding, workbookCheck(project)], () =>
      readingChoices(project, redraw),
    );
  }
  const root = h(
    "div.stack",
    h("div.heading", stepTitle("Files"), h("a.button.primary", { href: project.href("columns") }, "Check the columns")),
    files,
    adding,
    h("div.pair", h("section.panel.stack", h("h3", "How the files are read"), reading), codebookPanel(project)),
  );
  return { root, update };
}
