// One column in the table: its role and type, its answers, and what is wrong with it.

import { badge, button, complain, h, menu, select } from "./dom.js";
import { editColumn } from "./editor.js";
import { levelsOf } from "./targets.js";
import { ANSWERED, ROLES, TYPES, counted, number, plain, rowsAt, sentence, short } from "./words.js";

const ANSWERS_SHOWN = 7;

function answersCell(book, column) {
  if (!column.in_file) return h("span.hint", "Not in this file");
  if (column.hidden) {
    const reveal = button("plain", "Show answers", () => editColumn(book, column, true), {
      ariaLabel: `Show the answers of ${column.name}`,
    });
    return [h("span.hint", `Hidden, in case they identify people. ${number(column.distinct)} different. `), reveal];
  }
  const missing = column.answers.filter(({ means, count }) => means === "missing" && count);
  const unanswered = missing.reduce((sum, { count }) => sum + count, column.blank === null ? column.empty : 0);
  const codes = missing.length ? ` (${short(missing.map(({ label }) => label).join(", "), 50)})` : "";
  const gaps = unanswered > 0 && h("span.hint.line", `No answer: ${number(unanswered)}${codes}`);
  if (column.spread) {
    const [low, median, high] = column.spread.map(number);
    return [`${low} to ${high}, median ${median}`, gaps];
  }
  if (["time", "weight"].includes(column.role)) return [counted(column.distinct, "different value"), gaps];
  const isClosed = ANSWERED.includes(column.role) && !column.open && column.levels.length > 0;
  const listed = column.answers.filter(({ means }) => means === "level" || (means === "unlisted" && !isClosed));
  if (column.type !== "ordinal" && column.type !== "binary") listed.sort((a, b) => b.count - a.count);
  const most = Math.max(1, ...listed.map(({ count }) => count));
  const shown = listed.slice(0, listed.length > ANSWERS_SHOWN ? ANSWERS_SHOWN - 2 : ANSWERS_SHOWN);
  const line = ({ label, count }) => {
    const item = h("li", { title: label }, h("span", label), h("span", number(count)));
    item.style.setProperty("--share", `${(100 * count) / most}%`);
    return item;
  };
  return [
    h("ol.tally", shown.map(line)),
    listed.length > shown.length && h("span.hint.line", `And ${listed.length - shown.length} more`),
    !isClosed && column.rare > 0 && h("span.hint.line", `Rarer answers: ${counted(column.rare, "row")}`),
    gaps,
  ];
}

function remedies(book, column, fault) {
  const change = (step) => book.change([column.name], step);
  const act = (label, step, about = column.name) =>
    button("", label, () => change(step), { "data-key": `${label} ${about}` });
  if (!column.in_file) {
    const spare = book.table.columns.filter(({ declared }) => !declared).map(({ name }) => [name, short(name)]);
    const rename = (header) => change({ keys: { headers: [...column.headers, header] } });
    return [
      spare.length > 0 &&
        menu("It is now headed…", spare, rename, {
          ariaLabel: `The header of ${column.name} in this file`,
        }),
      act("Ignore it", { keys: { role: "ignore" } }),
    ];
  }
  if (fault.stops_training && column.role !== "target") {
    return [
      act("It is a consequence", { keys: { role: "consequence" } }),
      act("Ignore it", { keys: { role: "ignore" } }),
      act("Keep it as a factor", { keys: { trusted: true } }),
    ];
  }
  if (fault.answer === null || column.role === "weight") return [];
  const { answer } = fault;
  const levels = levelsOf(column);
  const canList = levels.length > 0 && column.type !== "multi" && ANSWERED.includes(column.role);
  const choices = levels.map(({ label }, place) => [`${place}`, short(label, 40)]);
  const alias = (place) => change({ answer, means: "alias", level: levels[place].value });
  // Where an answer falls in an order is for the user to say.
  const accept = () =>
    column.type === "nominal"
      ? change({ answer, means: "level" })
      : editColumn(book, column, false, { answer, means: "level" });
  return [
    canList && menu("Same as…", choices, alias, { ariaLabel: `“${answer}” is the same as` }),
    canList && button("", "Accept as an answer", accept),
    act("Mark as missing", { answer, means: "missing" }, `${column.name} ${answer}`),
  ];
}

function faultNote(book, column, fault) {
  const rows = fault.count
    ? `${rowsAt(fault)} ${fault.rows.join(", ")}${fault.count > fault.rows.length ? ` and ${number(fault.count - fault.rows.length)} more` : ""}: `
    : "";
  const cause = fault.cause.replace("not in the codebook", "not one of its answers");
  const subject = fault.answer !== null ? `“${short(fault.answer)}” ` : fault.count ? "the answer " : "";
  const ways = remedies(book, column, fault).filter(Boolean);
  const advice = !ways.length || /Excel/.test(cause) ? ` ${plain(sentence(fault.remedy))}` : "";
  return h(
    "div.note.bad",
    h("p", h("strong", rows), subject ? `${subject}${cause}.` : sentence(cause), advice),
    h("div.actions", ways),
  );
}

export function columnRow(book, column, faults, box) {
  const { name, wording, role, type, doubt } = column;
  const choose = (key) => (value) => {
    const step = { keys: { [key]: value } };
    // Categories come in the order of the alphabet, which is seldom theirs.
    if (value !== "ordinal" || type !== "nominal") return book.change([name], step);
    book.forget();
    editColumn(book, column, false, step);
  };
  const setter = (key, choices, label) =>
    select(choices, column[key], choose(key), { ariaLabel: `${label} of ${name}` });
  const confirm = button("", "Looks right", () => book.save({ confirm: [name] }).catch(complain), {
    ariaLabel: `${name} looks right`,
  });
  return h(
    `tr.${role === "ignore" ? "ignored" : ""}`,
    h("td.box", box),
    h(
      "th",
      { scope: "row" },
      h("span.name", { dir: "auto" }, name),
      role === "target" && [" ", badge("Target", "busy")],
      !column.declared && [" ", badge("New")],
      wording && wording !== name && h("span.hint.line", { dir: "auto" }, wording),
      column.why && h("span.hint.line", `${role === "ignore" ? "Left out" : "Consequence"}: ${plain(column.why)}.`),
      doubt && h("div.note.caution", h("p", h("strong", "Check: "), plain(doubt.text)), confirm),
      faults.map((fault) => faultNote(book, column, fault)),
    ),
    h("td.choice", setter("role", ROLES, "Role")),
    h("td.choice", ANSWERED.includes(role) && type && setter("type", TYPES, "Type")),
    h("td", answersCell(book, column)),
    h(
      "td.end",
      button("", "Edit", () => editColumn(book, column), { ariaLabel: `Edit ${name}` }),
    ),
  );
}
