// A file's predictions. The table and its download are both the service's readable table.

import { downloadCsv, element, fromTemplate, tableRow } from "./elements.js";
import { count, notice } from "./words.js";

const MOST_TABLE_ROWS = 200;
// The problem and the model's warnings, which are shown above the table.
const CLOSING_COLUMNS = 2;
// A heading's question, and what the column says of it. A quoted answer may hold a dash too.
const HEADING = /^(.*) – (chance of “.*|[^“]*)$/s;

const isUnscored = (card, prediction) => prediction[card.outcomes[0].target] === null;
const rowsOf = (amount) => `${count(amount)} ${amount === 1 ? "row" : "rows"}`;

export function fileResult(card, reply, name) {
  const { predictions, rows, ids, notes, readable } = reply;
  const view = fromTemplate("file-result");
  const unscored = predictions.filter((prediction) => isUnscored(card, prediction)).length;
  const scored = `Scored ${count(rows.length - unscored)} of ${rowsOf(rows.length)} of ${name}.`;
  view.summary.append(element("strong", scored), ` ${notes.join(" ")}`);
  const weak = card.outcomes.filter(({ target }) => !reply.targets[target].beats_baseline);
  if (reply.simulated) view.warnings.append(notice("From a model of simulated data."));
  if (weak.length) view.warnings.append(notice(`Not shown to beat the baseline, so do not act on: ${weak.map((o) => `“${o.wording}”`).join(", ")}.`));
  for (const { label_warning } of card.outcomes) if (label_warning) view.warnings.append(notice(label_warning));
  showProblems(view, reply, unscored);
  showTable(view, card, reply);

  const stem = `${reply.model}-v${reply.version}${reply.simulated ? "-simulated" : ""}-predictions`;
  const identity = (place) => (ids ? [rows[place], ids[place]] : [rows[place]]);
  view.download.onclick = () => downloadCsv(`${stem}.csv`, [readable.headings, ...readable.rows]);
  view.raw.onclick = () =>
    downloadCsv(`${stem}-unrounded.csv`, [
      [...(ids ? ["row", "id"] : ["row"]), ...Object.keys(predictions[0])],
      ...predictions.map((prediction, place) => [...identity(place), ...Object.values(prediction)]),
    ]);
  return [view.root];
}

// Like "2–4, 9".
function ranges(rows) {
  const runs = [];
  for (const row of rows) {
    if (runs.at(-1)?.[1] === row - 1) runs.at(-1)[1] = row;
    else runs.push([row, row]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}

// Every such row, wherever it is in the file, by its cause.
function showProblems(view, { predictions, rows }, unscored) {
  const byCause = new Map();
  predictions.forEach(({ problem }, place) => {
    if (problem) (byCause.get(problem) ?? byCause.set(problem, []).get(problem)).push(rows[place]);
  });
  const doubtful = predictions.filter(({ problem }) => problem).length - unscored;
  const counts = [unscored && `${rowsOf(unscored)} not scored`, doubtful && `${rowsOf(doubtful)} scored but not to be acted on`];
  view.problems.hidden = !byCause.size;
  view.count.textContent = `To check: ${counts.filter(Boolean).join(", and ")}`;
  for (const [cause, found] of byCause) {
    view.causes.append(element("li", element("strong", `${found.length > 1 ? "Rows" : "Row"} ${ranges(found)}. `), `${cause}.`));
  }
}

// A question is written once, over all its columns.
function headRows(headings, leading) {
  const [top, below] = [element("tr"), element("tr")];
  headings.forEach((heading, place) => {
    if (place < leading) return top.append(Object.assign(element("th", heading), { rowSpan: 2, scope: "col" }));
    const [, question, part] = heading.match(HEADING);
    if (place > leading && top.lastChild.textContent === question) top.lastChild.colSpan += 1;
    else top.append(Object.assign(element("th", question), { scope: "colgroup" }));
    below.append(Object.assign(element("th", part), { scope: "col" }));
  });
  return [top, below];
}

function showTable(view, card, { predictions, ids, readable }) {
  const leading = ids ? 2 : 1;
  const headings = readable.headings.slice(0, -CLOSING_COLUMNS);
  view.head.append(...headRows(headings, leading));
  readable.rows.slice(0, MOST_TABLE_ROWS).forEach((cells, place) => {
    const prediction = predictions[place];
    const unscored = isUnscored(card, prediction);
    const row = tableRow(unscored ? [...cells.slice(0, leading), "Not scored"] : cells.slice(0, headings.length));
    if (unscored) row.lastChild.colSpan = headings.length - leading;
    if (prediction.problem) row.className = unscored ? "unscored" : "doubtful";
    if (prediction.problem && !unscored) row.firstChild.append(" (do not act)");
    view.body.append(row);
  });
  view.cut.hidden = predictions.length <= MOST_TABLE_ROWS;
  view.cut.textContent = `The first ${MOST_TABLE_ROWS} of ${count(predictions.length)} rows. The download has them all.`;
}
