// Scales: several questions averaged into one score.

import { badge, button, clearNotices, dialog, field, fill, h, notify, tick } from "./dom.js";
import { caption, scaleEntry } from "./targets.js";
import { ANSWERED, counted, short } from "./words.js";

const MOST_LISTED = 60;

export const canBeScored = ({ role, type }) =>
  ANSWERED.includes(role) && ["binary", "ordinal", "numeric"].includes(type);

// `scale` has no name if it is new.
export function editScale(book, scale) {
  const [{ columns, scales }, begun] = [book.table, book.begin()];
  const [items, reverse] = [new Set(scale.items), new Set(scale.reverse)];
  const candidates = columns.filter(canBeScored).sort((a, b) => items.has(b.name) - items.has(a.name));
  const name = h("input", { value: scale.name ?? "", required: true, maxLength: 100 });
  const search = h("input", { type: "search", oninput: () => render() });
  const list = h("ul.rows");
  const toggle =
    (set, key) =>
    ({ target }) => (target.checked ? set.add(key) : set.delete(key), render());
  const row = (column) =>
    h(
      "li",
      tick(caption(column), { checked: items.has(column.name), onchange: toggle(items, column.name) }),
      items.has(column.name) &&
        tick("Reversed", {
          checked: reverse.has(column.name),
          onchange: toggle(reverse, column.name),
          ariaLabel: `Reverse ${column.name}`,
          "data-key": `reverse ${column.name}`,
        }),
    );
  function render() {
    const found = candidates.filter((column) => caption(column).toLowerCase().includes(search.value.toLowerCase()));
    const shown = found.filter((column, place) => place < MOST_LISTED || items.has(column.name));
    fill(
      list,
      shown.map(row),
      found.length > shown.length && h("li.hint", `Search to find the other ${found.length - shown.length}.`),
    );
  }
  async function submit() {
    const wanted = name.value.trim();
    if (items.size < 2) throw new Error("Tick at least two questions.");
    if (wanted !== scale.name && scales.some((other) => other.name === wanted))
      throw new Error("Another scale has that name.");
    const changes = { items: [...items], reverse: [...reverse].filter((item) => items.has(item)) };
    const renamed = scale.name && wanted !== scale.name;
    const entry = scaleEntry({ ...scale, name: wanted }, renamed ? { ...changes, wording: null } : changes);
    await book.save({ scales: [...(renamed ? [[scale.name, null]] : []), entry], confirm: [wanted] }, begun);
  }
  render();
  const hint = h(
    "p.hint",
    "A scale is the mean of its questions. Tick “Reversed” for one that is worded the other way round.",
  );
  dialog({
    title: scale.name ? "Edit the scale" : "New scale",
    size: "wide",
    body: [field("Scale name", name), field("Find a question", search), hint, list],
    action: "Save scale",
    submit,
  });
}

async function remove(book, scale) {
  await book.save({ scales: [[scale.name, null]] });
  const undo = button("plain", "Undo", () => book.save({ scales: [scaleEntry(scale)] }).then(clearNotices));
  notify(["The scale was removed. Its questions stay. ", undo]);
}

export function scalesPanel(book) {
  const { scales } = book.table;
  const row = (scale) =>
    h(
      "li",
      h(
        "span",
        h("strong", short(scale.wording ?? scale.name, 80)),
        " ",
        scale.doubt && badge("Proposed", "caution"),
        h(
          "span.hint.line",
          counted(scale.items.length, "question"),
          scale.reverse.length > 0 && `, ${scale.reverse.length} reversed`,
          scale.doubt && ". Do they measure one thing?",
        ),
      ),
      h(
        "span.actions",
        scale.doubt &&
          button("", "Yes", () => book.save({ confirm: [scale.name] }), {
            ariaLabel: `Yes, ${scale.name} measures one thing`,
          }),
        button("plain", "Edit", () => editScale(book, scale), { ariaLabel: `Edit the scale ${scale.name}` }),
        button("plain", "Remove", () => remove(book, scale), { ariaLabel: `Remove the scale ${scale.name}` }),
      ),
    );
  return [
    h(
      "div.heading",
      h("h3", scales.length ? `Scales (${scales.length})` : "Scales"),
      button("plain", "New scale", () => editScale(book, { items: [], reverse: [] })),
    ),
    scales.length
      ? h("ul.rows.scales", scales.map(row))
      : h("p.hint", "Average several questions that measure one thing, such as safety climate, into one score."),
  ];
}
