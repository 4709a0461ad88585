// Step 2: loads the columns, saves each change, and has the gate check the result.

import { columnTable } from "./column_table.js";
import { draftAfresh, readingChoices, replaceFile, stepTitle, workbookCheck } from "./data.js";
import { button, complain, failure, field, fill, h, loading, notify, refill, select } from "./dom.js";
import { mainAnalysis } from "./results.js";
import { scalesPanel } from "./scales.js";
import { targetsPanel } from "./targets.js";
import { ROLES, counted, number, plain, quoted, rowsAt, sentence, short } from "./words.js";

function tellOfRedraft(changes) {
  const said = changes.slice(0, 4).map(([name, role, why]) => `“${short(name, 50)}”: now ${ROLES.find(([key]) => key === role)[1]}. ${sentence(why)}`);
  if (changes.length > said.length) said.push(`And ${changes.length - said.length} more.`);
  notify(["The target changes what some other columns are for.", ...said].join("\n"), "caution");
}

export function columnsStep(project) {
  const [verdict, targets, scales, tools, body] = [
    h("div.stack"),
    h("section.panel.stack"),
    h("section.panel.stack"),
    h("div.fields"),
    h("div.stack"),
  ];
  const status = h("span.hint", { role: "status" });
  const query = () => `?file=${project.shownFile ?? ""}`;
  let [pending, checking, checkError, loadedFor] = [0, false, null, null];

  // The workbench finishes an edit that it has been sent, but not those that wait behind it.
  const askFirst = (event) => pending > 1 && event.preventDefault();

  // What the panels of this step share.
  const book = {
    project,
    table: null,
    // Counts the times that the controls had to go back to what is saved.
    resets: 0,
    forget: () => ((book.resets += 1), render()),
    preview: (asked) => project.ask("POST", `/preview${query()}`, asked),
    // Counts the changes that came from elsewhere. A dialog opened before one may not undo it.
    outside: 0,
    begin: () => ({ outside: book.outside, version: book.table.version }),
    save(edit, begun) {
      pending += 1;
      addEventListener("beforeunload", askFirst);
      status.className = "hint loading";
      status.textContent = edit.changes?.some(({ keys }) => keys?.role === "target")
        ? "Looking at the other columns again…"
        : "Saving…";
      const version = () => (begun && begun.outside !== book.outside ? begun : book.table).version;
      const saved = project.saving.then(() =>
        project.ask("PATCH", `/columns${query()}`, { version: version(), ...edit }),
      );
      const shown = saved.then(
        (table) => {
          [pending, book.table] = [pending - 1, table];
          if (table.redrafted.length) tellOfRedraft(table.redrafted);
          settle("Saved");
        },
        async (error) => {
          [pending, book.resets] = [pending - 1, book.resets + 1];
          if (error.status === 409) await load();
          settle("Not saved");
          throw error;
        },
      );
      project.saving = shown.catch(() => {});
      return shown;
    },
    change: (columns, change) => book.save({ changes: [{ columns, ...change }] }).catch(complain),
  };
  const table = columnTable(book);

  function settle(words) {
    if (pending) return;
    removeEventListener("beforeunload", askFirst);
    [status.className, status.textContent, checkError] = ["hint", words, null];
    render();
  }

  async function load() {
    try {
      const before = book.table;
      const loaded = await project.ask("GET", `/columns${query()}`);
      // A save that has finished meanwhile, or is about to, brings a newer one.
      if (book.table === before && !pending) {
        book.outside += before && loaded.version !== before.version ? 1 : 0;
        book.table = loaded;
      }
      if (!table.root.isConnected) fill(body, verdict, h("div.pair", targets, scales), table.root);
      render();
    } catch (error) {
      if (table.root.isConnected && error.status !== 422) return ((checkError = error), render());
      const isBroken = error.status === 422;
      const where =
        isBroken && h("p", "Mend ", h("code", project.state.codebook), " and this screen will follow, or start again.");
      fill(body, failure(error, load, isBroken && button("", "Start again", () => draftAfresh(project))), where);
    }
  }

  async function check() {
    checking = true;
    await project
      .ask("POST", `/check${query()}`)
      .then(load)
      .then(project.refresh)
      .catch((error) => (checkError = error));
    checking = false;
    render();
  }

  function summary({ check: { rows, set_aside, refused, faults, notes, sheets_read }, file, unread_sheets }) {
    const shown = project.state.files.find(({ id }) => id === file);
    const general = faults.filter(({ column }) => column === null);
    const rowsOf = ({ rows: listed, count, sheet }) =>
      count ? `${rowsAt({ count, sheet })} ${listed.join(", ")}${count > listed.length ? "…" : ""}: ` : "";
    const stopsTraining = faults.some((fault) => fault.stops_training);
    const tone = refused ? "bad" : set_aside || stopsTraining ? "caution" : "good";
    const opening = refused
      ? "This file cannot be analysed until its problems are mended."
      : set_aside
        ? `${number(rows - set_aside)} of ${counted(rows, "row")} passed the checks. ${number(set_aside)} with a bad answer will be left out.`
        : `All ${counted(rows, "row")} passed the checks.`;
    const remedies =
      faults.length > 0 &&
      h(
        "span.actions",
        faults.length > general.length && button("", "Show the problems", table.showProblems),
        button("", "Replace the file", () => replaceFile(project, shown)),
      );
    const lines = general.map((fault) =>
      h("span.line", rowsOf(fault), plain(sentence(`${fault.cause}; ${fault.remedy}`))),
    );
    return [
      h(
        `p.verdict.${tone}`,
        h("span", h("strong", opening), stopsTraining && " One thing must be settled before training.", lines),
        remedies,
      ),
      unread_sheets &&
        h(
          "p.verdict.caution",
          h(
            "span",
            h("strong", "Check: "),
            `${quoted(sheets_read)} ${sheets_read.length > 1 ? "were" : "was"} read, and not ${quoted(unread_sheets.names)}. To change that, use Sheet.`,
          ),
          button("", "That is right", () => book.save({ confirm: [unread_sheets.key] })),
        ),
      notes.length > 0 &&
        h(
          "details",
          h("summary", `How the file was read (${counted(notes.length, "note")})`),
          h(
            "ul",
            notes.map((note) => h("li", plain(note))),
          ),
        ),
    ];
  }

  function render() {
    if (!root.isConnected || !table.root.isConnected || pending) return;
    const isStale = book.table.check?.version !== book.table.version;
    if (isStale && !checking && !checkError) check();
    const retry = () => ((checkError = null), load());
    refill(verdict, [isStale || book.table.check, book.table.unread_sheets, checkError?.message], () =>
      checkError
        ? failure(checkError, retry)
        : isStale
          ? h("p.verdict.waiting", loading("Checking every row…"))
          : summary(book.table),
    );
    const shown = [book.resets, book.table.version, book.table.scales];
    refill(targets, [shown, project.state.kind, isStale, book.table.check?.assumed_better], () => targetsPanel(book));
    refill(scales, shown, () => scalesPanel(book));
    table.render();
    if (project.wantsProblems && !isStale) {
      project.wantsProblems = false;
      if (book.table.check.faults.some(({ column }) => column !== null)) table.showProblems();
    }
  }

  function update() {
    const { kind, version, sheet, encoding } = project.state;
    const files = project.dataFiles();
    const redraw = () => ((tools.signature = null), update());
    const chooseFile = (id) => ((project.shownFile = id), update());
    refill(tools, [kind, sheet, workbookCheck(project), files.map(({ id }) => id)], () => [
      files.length > 1 &&
        field(
          "File shown",
          select(
            files.map(({ id, name }) => [id, name]),
            project.shownFile ?? files.at(-1).id,
            chooseFile,
          ),
        ),
      readingChoices(project, redraw).slice(0, 2),
      button("primary", mainAnalysis(project).action, () => project.start(mainAnalysis(project).asked)),
    ]);
    const reading = JSON.stringify([kind, sheet, encoding, project.shownFile, files.map(({ id }) => id)]);
    const isElsewhere = version !== loadedFor?.version && version !== book.table?.version;
    if (
      pending ||
      (reading === loadedFor?.reading && !isElsewhere && (table.root.isConnected || version === loadedFor.version))
    )
      return;
    [loadedFor, checkError] = [{ reading, version }, null];
    load();
  }

  fill(body, loading("Loading the columns…"));
  const root = h("div.stack", h("div.heading", h("div.named", stepTitle("Check the columns"), status), tools), body);
  return { root, update };
}
