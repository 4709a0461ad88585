// The table of columns: searched, filtered and paged, with doubts and bad rows first.

import { columnRow } from "./column_row.js";
import { button, complain, dialog, empty, field, fill, h, labelled, menu, refill, table, unseen } from "./dom.js";
import { canBeScored, editScale } from "./scales.js";
import { caption } from "./targets.js";
import { ANSWERED, ROLES, TYPES, counted, number } from "./words.js";

const PAGE = 60;
const LAST = 1e6;

export function columnTable(book) {
  const selected = new Set();
  // Fixed when the columns first load, so that a row stays put while it is edited.
  let order = null;
  let page = 0;
  const faultsOf = ({ name }) => book.table.check?.faults.filter(({ column }) => column === name) ?? [];
  const FILTERS = {
    all: ["All columns", () => true],
    doubts: ["To check", (column) => column.doubt],
    problems: ["With problems", (column) => faultsOf(column).length],
    used: ["In use", ({ role }) => role !== "ignore"],
    ignored: ["Ignored", ({ role }) => role === "ignore"],
  };
  let filter = "all";
  const restart = () => ((page = 0), render());
  const search = h("input", { type: "search", placeholder: "Name, question or answer", oninput: restart });
  const [filters, bulk, list] = [h("div.filters", { role: "group", ariaLabel: "Show" }), h("div.bulk"), h("div")];
  const selectAll = h("span");
  const headings = [selectAll, "Column", "Role", "Type", "Answers", unseen("Edit")];
  const grid = table("Columns", headings, [], "columns.stacking");
  // By what each shows. A row that has not changed is left alone, as the user may be in it.
  let rows = new Map();

  function missingCode(names) {
    const code = h("input", { required: true });
    const submit = () => book.save({ changes: [{ columns: names, answer: code.value, means: "missing" }] });
    dialog({
      title: `A missing code for ${counted(names.length, "column")}`,
      body: field("Missing code", code, "An answer that means no answer, such as -99 or N/A."),
      action: "Add",
      submit,
    });
  }

  function bulkTools() {
    const chosen = book.table.columns.filter(({ name }) => selected.has(name));
    const names = chosen.map(({ name }) => name);
    const setter = (key, choices) =>
      menu(`Set ${key}…`, choices, (value) => book.change(names, { keys: { [key]: value } }), {
        ariaLabel: `Set the ${key} of the selected columns`,
      });
    return (
      names.length > 0 && [
        h("strong", `${number(names.length)} selected`),
        setter(
          "role",
          ROLES.filter(([role]) => role === "ignore" || ANSWERED.includes(role)),
        ),
        setter("type", TYPES),
        button("", "Add a missing code", () => missingCode(names)),
        chosen.every(({ type }) => type === "ordinal") &&
          button("", "Reverse the order", () => book.change(names, { reverse: true })),
        names.length > 1 &&
          chosen.every(canBeScored) &&
          button("", "Make a scale", () => editScale(book, { items: names, reverse: [] })),
        chosen.some(({ doubt }) => doubt) &&
          button("", "These look right", () => book.save({ confirm: names }).catch(complain)),
        button("plain", "Clear selection", () => (selected.clear(), render())),
      ]
    );
  }

  function pager(count) {
    const turn = (by) => () => {
      page = Math.max(0, Math.min(page + by, Math.ceil(count / PAGE) - 1));
      render();
      root.scrollIntoView();
    };
    const range = `${number(page * PAGE + 1)} to ${number(Math.min(count, (page + 1) * PAGE))} of ${counted(count, "column")}`;
    const pages = count > PAGE && [
      h("button", { onclick: turn(-1), disabled: !page }, "Previous"),
      h("button", { onclick: turn(1), disabled: (page + 1) * PAGE >= count }, "Next"),
    ];
    return h("div.pager", h("span.hint", { role: "status" }, range), pages);
  }

  function render() {
    const { columns, file } = book.table;
    if (order?.file !== file) {
      const rank = (column) => (faultsOf(column).length ? -1 : (column.doubt?.rank ?? LAST));
      order = { file, ranks: new Map(columns.map((column) => [column.name, rank(column)])) };
    }
    const words = search.value.trim().toLowerCase();
    const matches = (column) =>
      [caption(column), ...column.answers.map(({ label }) => label)].some((text) => text.toLowerCase().includes(words));
    const found = columns.filter(FILTERS[filter][1]).filter(matches);
    found.sort((a, b) => (order.ranks.get(a.name) ?? LAST) - (order.ranks.get(b.name) ?? LAST));
    page = Math.min(page, Math.max(0, Math.ceil(found.length / PAGE) - 1));

    const choose =
      (chosen) =>
      ({ target }) => {
        for (const { name } of chosen) target.checked ? selected.add(name) : selected.delete(name);
        render();
      };
    const box = (label, chosen) =>
      h("input", {
        type: "checkbox",
        ariaLabel: label,
        checked: chosen.every(({ name }) => selected.has(name)),
        onchange: choose(chosen),
      });
    const row = (column) => {
      const key = JSON.stringify([book.resets, column, faultsOf(column), selected.has(column.name)]);
      return [
        key,
        rows.get(key) ??
          labelled(columnRow(book, column, faultsOf(column), box(`Select ${column.name}`, [column])), headings),
      ];
    };
    rows = new Map(found.slice(page * PAGE, (page + 1) * PAGE).map(row));
    fill(grid.tBodies[0], [...rows.values()]);
    fill(selectAll, box(`Select all ${found.length} that match`, found));
    grid.classList.toggle("stale", book.table.check?.version !== book.table.version);
    const filterButton = ([key, [label, test]]) =>
      h(
        "button",
        { "data-key": key, ariaPressed: `${key === filter}`, onclick: () => ((filter = key), restart()) },
        `${label} `,
        h("span.count", number(columns.filter(test).length)),
      );
    fill(filters, Object.entries(FILTERS).map(filterButton));
    refill(
      bulk,
      [book.resets, book.table.version, [...selected], columns.filter(({ doubt }) => doubt).length],
      bulkTools,
    );
    fill(
      list,
      found.length
        ? [grid, pager(found.length)]
        : empty("No column matches", h("p", "Try other words, or show all columns.")),
    );
  }

  function showProblems() {
    [filter, search.value] = ["problems", ""];
    restart();
    root.scrollIntoView();
    filters.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
  }

  const root = h(
    "section.panel.flush",
    { ariaLabel: "Columns and their answers" },
    h("div.toolbar", field("Search columns", search), filters),
    bulk,
    list,
  );
  return { root, render, showProblems };
}
