// Choosing what the report explains and the model predicts.

import { button, complain, field, h, menu, select } from "./dom.js";
import { ANSWERED, short } from "./words.js";

export const caption = ({ name, wording }) => (wording && wording !== name ? `${name}: ${wording}` : name);
export const levelsOf = ({ answers }) => answers.filter(({ means }) => means === "level");

// What "higher" and "lower" mean for this column or scale, in its own words.
export function ends(book, entry) {
  const levels = entry.answers ? levelsOf(entry) : [];
  let [low, high] = ["Lower", "Higher"];
  if (entry.cut != null) {
    const cut = levels.find(({ value }) => value === entry.cut)?.label ?? entry.cut;
    [low, high] = [`Below “${cut}”`, `“${cut}” or above`];
    if (entry.positive === "no") [low, high] = [high, low];
  } else if (entry.type === "binary") {
    const positive = levels.find(({ value, label }) => [value, label].includes(entry.positive)) ?? levels[1];
    [low, high] = [levels.find((level) => level !== positive), positive].map(({ label }) => `“${short(label, 30)}”`);
  } else if (entry.type === "ordinal") {
    [low, high] = [`Lower (“${short(levels[0].label, 30)}”)`, `Higher (“${short(levels.at(-1).label, 30)}”)`];
  }
  const words = { lower: `${low} is better`, higher: `${high} is better` };
  return [["", unset(book, entry, words)], ...Object.entries(words)];
}

// What happens while nobody has said which end is better.
function unset({ project, table }, { name, better }, words) {
  if (better || project.state.kind === "log" || table.check?.version !== table.version) return "Better end: automatic";
  const assumed = table.check.assumed_better[name];
  return assumed ? `Assumed: ${words[assumed]}` : "Not known: which end is better?";
}

export const hasEnds = ({ type }) => type !== "nominal" && type !== "multi";
export const scaleEntry = ({ name, doubt, ...entry }, changes) => [name, { ...entry, ...changes }];

export function targetsPanel(book) {
  const { columns, scales } = book.table;
  const set = (entry, keys) =>
    entry.items
      ? book.save({ scales: [scaleEntry(entry, keys)] }).catch(complain)
      : book.change([entry.name], { keys });
  const entries = [
    ...columns.filter(
      ({ role, type, private: hidden }) => type && type !== "text" && !hidden && ANSWERED.includes(role),
    ),
    ...scales,
  ];
  const [chosen, others] = [true, false].map((is) => entries.filter(({ role }) => (role === "target") === is));
  const row = (entry) =>
    h(
      "li",
      h("strong", short(caption(entry), 110)),
      h(
        "span.actions",
        hasEnds(entry) &&
          select(ends(book, entry), entry.better, (better) => set(entry, { better: better || null }), {
            ariaLabel: `Which end is better for ${entry.name}`,
          }),
        button("plain", "Remove", () => set(entry, { role: "feature", better: null }), {
          ariaLabel: `Remove the target ${entry.name}`,
        }),
      ),
    );
  const choices = others.map((entry) => [entry.name, short(caption(entry), 110)]);
  const add = (name) =>
    set(
      others.find((entry) => entry.name === name),
      { role: "target" },
    );
  const advice =
    book.project.state.kind === "log"
      ? "The monitor needs none. To train a model, choose what it should predict, such as severity."
      : "The outcome that you want to change, such as injuries. The report ranks what goes with it.";
  return [
    h("h3", "What do you want to explain?"),
    chosen.length ? h("ul.rows", chosen.map(row)) : h("p.hint", advice),
    field(chosen.length ? "Add a target" : "Choose a target", menu("Choose a column…", choices, add)),
  ];
}
