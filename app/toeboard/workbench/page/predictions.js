// Predicting a file: asking for it, and showing its first rows.

import { dialog, field, h, select } from "./dom.js";
import { dropzone, formats } from "./dropzone.js";
import { counted, forPrediction, number, sentence } from "./words.js";

export function predictFile(project, { version }) {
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

// A problem takes the place of a row's predictions, or else goes beneath them.
function previewRows({ row, cells, problem }, width) {
  const heading = h("th", { scope: "row", rowSpan: problem && cells.length ? 2 : 1 }, `${row}`);
  const words = problem && [!cells.length && h("strong", "Not predicted. "), forPrediction(sentence(problem))];
  const note = problem && h("td.problem", { colSpan: width }, h("span", words));
  if (!cells.length) return h("tr", heading, note);
  const values = cells.map((text) => h("td", text));
  return [h("tr", heading, values), note && h("tr", note)];
}

export function predictions({ rows, scored, use, accuracies, questions, first }) {
  const parts = questions.flatMap(([, headings]) => headings);
  const over = ([question, { length }]) => h("th", { scope: "colgroup", colSpan: length }, h("span", question));
  const head = h(
    "thead",
    h("tr", h("th", { scope: "col", rowSpan: 2 }, "Row in your file"), questions.map(over)),
    h(
      "tr",
      parts.map((part) => h("th", { scope: "col" }, part)),
    ),
  );
  const body = first.map((row) => previewRows(row, parts.length));
  return [
    h(
      "p",
      h("strong", `${number(scored)} of ${counted(rows, "row")} predicted. `),
      rows > first.length && `The first ${first.length} are below, and the download has them all. `,
      use,
    ),
    h(
      "div.panel.flush.scroll",
      { tabIndex: 0, role: "region", ariaLabel: "Predictions" },
      h("table.predictions", { ariaLabel: "First predictions" }, head, h("tbody", body)),
    ),
    accuracies.map((accuracy) => h("p.hint", accuracy)),
  ];
}
