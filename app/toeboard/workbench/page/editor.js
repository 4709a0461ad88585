// Everything about one column. Each step is tried by the workbench, and none is kept until Save.

import { button, dialog, field, fill, h, select, table, tick, unseen } from "./dom.js";
import { ends, hasEnds, levelsOf } from "./targets.js";
import { ANSWERED, ROLES, TYPES, counted, number, short } from "./words.js";

const MOST_ALIAS_CHOICES = 40;
const sameLevels = (column) =>
  JSON.stringify(
    levelsOf(column)
      .map(({ label }) => label)
      .sort(),
  );

export function editColumn(book, opened, reveal = false, firstStep = null) {
  const { name } = opened;
  const [{ columns }, begun] = [book.table, book.begin()];
  const steps = [];
  let column = opened;
  let trying = Promise.resolve();
  const wording = h("input", { value: opened.wording ?? "", placeholder: short(name), dir: "auto" });
  const [settings, answers] = [h("div.fields.grid"), h("div.stack")];
  const added = h("input", { onkeydown: (event) => event.key === "Enter" && event.preventDefault() });
  const twins = columns.filter(
    (other) =>
      other.name !== name &&
      other.levels.length > 2 &&
      other.type === opened.type &&
      sameLevels(other) === sameLevels(opened),
  );
  const share = tick(`Do the same to the answers of the ${counted(twins.length, "other column")} that share them`);

  // `make` is called in its turn, so that it sees the column as the earlier steps left it.
  function attempt(make) {
    trying = trying.then(async () => {
      const step = make?.();
      const more = step ? [{ columns: [name], ...step }] : [];
      try {
        column = await book.preview({ column: name, changes: [...steps, ...more], reveal });
        steps.push(...more);
        box.clear();
      } catch (error) {
        box.fail(error);
      }
      render();
    });
    return trying;
  }
  const set = (keys) => attempt(() => ({ keys }));

  function move(value, by) {
    attempt(() => {
      const order = levelsOf(column).map((level) => level.value);
      const from = order.indexOf(value);
      order.splice(Math.max(0, from + by), 0, ...order.splice(from, 1));
      return { order };
    });
  }

  function answerRow(answer, levels) {
    const { value, label, means } = answer;
    const isAnswered = ANSWERED.includes(column.role);
    const unlisted =
      column.type === "numeric" ? "A number" : column.open || !isAnswered ? "As written" : "Not allowed: row left out";
    const aliases = levels
      .map((level, place) => [`${place}`, `Same as “${short(level.label, 30)}”`, level])
      .filter(([, , level]) => level !== answer && (means !== "level" || levels.length <= MOST_ALIAS_CHOICES));
    const choices = [
      ...(means === "unlisted" ? [["unlisted", unlisted]] : []),
      ...(levels.length || means === "missing" ? [["level", "An answer"]] : []),
      ["missing", "Missing (no answer)"],
      ...aliases,
    ];
    const current = means === "alias" ? `${levels.findIndex((level) => level.value === answer.level)}` : means;
    const choose = (choice) =>
      attempt(() =>
        levels[choice]
          ? { answer: value, means: "alias", level: levels[choice].value }
          : { answer: value, means: choice },
      );
    const arrow = (by, sign, words) =>
      h("button.arrow", { type: "button", ariaLabel: `Move ${label} ${words}`, onclick: () => move(value, by) }, sign);
    return h(
      `tr.${means === "level" ? "" : "aside"}`,
      h("th", { scope: "row", dir: "auto" }, label, label !== `${value}` && h("span.hint", ` (${value})`)),
      h("td.n", number(answer.count)),
      h("td", select(choices, current, choose, { ariaLabel: `Meaning of ${label}` })),
      h("td.end", means === "level" && column.type === "ordinal" && [arrow(-1, "↑", "up"), arrow(1, "↓", "down")]),
    );
  }

  function answerTools() {
    const levels = levelsOf(column);
    const add = (means) =>
      added.value.trim() && attempt(() => ({ answer: added.value.trim(), means })).then(() => (added.value = ""));
    const show = button("plain", "Show them", () => ((reveal = true), attempt()));
    if (column.hidden) return h("p.hint", "Its answers are hidden, in case they identify people. ", show);
    const isOrdered = column.type === "ordinal";
    return [
      h(
        "div.heading",
        h("h3", isOrdered ? "Answers, lowest first" : "Answers"),
        isOrdered && button("plain", "Reverse the order", () => attempt(() => ({ reverse: true }))),
      ),
      column.answers.length > 0 &&
        table(
          "Answers",
          ["Answer", "Rows", "Meaning", unseen("Order")],
          column.answers.map((answer) => answerRow(answer, levels)),
          "answers",
        ),
      column.rare > 0 && h("p.hint", `${counted(column.rare, "row")} with rarer answers. `, !reveal && show),
      h(
        "div.fields",
        field("Another answer or code", added),
        levels.length > 0 && button("", "Add as an answer", () => add("level")),
        button("", "Add as missing", () => add("missing")),
      ),
      twins.length > 0 && share,
    ];
  }

  function render() {
    const { role, type } = column;
    const levels = levelsOf(column);
    const isAnswered = ANSWERED.includes(role);
    const levelChoice = (key, choices, none) => {
      const chosen = choices.findIndex(({ value, label }) => [value, label].includes(column[key]));
      return select(
        [["", none], ...choices.map(({ label }, place) => [`${place}`, short(label, 50)])],
        `${chosen}`,
        (place) => set({ [key]: choices[place]?.value ?? null }),
      );
    };
    const bound = (place) =>
      h("input", {
        type: "number",
        step: "any",
        value: column.range?.[place] ?? "",
        onchange: () =>
          bounds.every(({ value }) => value) === bounds.some(({ value }) => value) &&
          set({ range: bounds[0].value ? bounds.map(({ value }) => +value) : null }),
      });
    const bounds = [bound(0), bound(1)];
    const canBePrivate = role === "group" || column.private;
    const setPrivate = ({ target }) =>
      set(role === "group" ? { private: target.checked, trusted: !target.checked } : { private: target.checked });
    fill(
      settings,
      field(
        "Role",
        select(ROLES, role, (chosen) => set({ role: chosen })),
        ROLES.find(([key]) => key === role)[2],
      ),
      isAnswered &&
        field(
          "Type",
          select(TYPES, type, (chosen) => set({ type: chosen })),
          TYPES.find(([key]) => key === type)[2],
        ),
      isAnswered &&
        type === "binary" &&
        field(
          "Positive answer",
          levelChoice("positive", levels, `The second (${short(levels[1].label, 30)})`),
          "The one that shares and chances are about.",
        ),
      role === "target" &&
        type === "ordinal" &&
        field(
          "Make it yes or no, from",
          levelChoice("cut", levels.slice(1), "Keep every step"),
          "This answer and those above it count as yes.",
        ),
      role === "target" &&
        hasEnds(column) &&
        field(
          "Which end is better",
          select(ends(book, column), column.better, (better) => set({ better: better || null })),
        ),
      isAnswered && type === "numeric" && [field("Lowest allowed", bounds[0]), field("Highest allowed", bounds[1])],
      role === "time" &&
        field(
          "Dates are written",
          select(
            [
              ["", "Work it out for me"],
              ["day-first", "Day first"],
              ["month-first", "Month first"],
            ],
            column.dates,
            (dates) => set({ dates: dates || null }),
          ),
        ),
      isAnswered &&
        type === "nominal" &&
        !column.private &&
        tick("Accept new answers, and pool the rare ones", {
          checked: column.open,
          onchange: ({ target }) => set({ open: target.checked }),
        }),
      canBePrivate &&
        tick("Private: pages show numbers in place of its answers", { checked: column.private, onchange: setPrivate }),
    );
    fill(answers, answerTools());
  }

  async function submit() {
    await trying;
    const worded = wording.value.trim() || null;
    const isShared = share.control.checked;
    const spread = (step) =>
      isShared && (!step.keys || step.keys.type)
        ? { ...step, columns: [name, ...twins.map((twin) => twin.name)] }
        : step;
    const changes = [
      ...steps.map(spread),
      ...(worded === opened.wording ? [] : [{ columns: [name], keys: { wording: worded } }]),
    ];
    await book.save({ changes, confirm: [name] }, begun);
  }

  const body = [field("Question wording", wording, "Reports show this in place of the header."), settings, answers];
  render();
  const box = dialog({ title: short(name, 160), size: "wide", body, action: "Save", submit, isChanged: () => steps.length > 0 });
  if (reveal || firstStep) attempt(() => firstStep);
}
