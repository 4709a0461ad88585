// Text reaches the page only as text nodes, so a codebook or a file can never inject markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export const tableRow = (cells, tag = "td") => element("tr", ...cells.map((c) => element(tag, c)));

// A copy of a <template>, as `root`, with each of its data-slot elements by name.
export function fromTemplate(id) {
  const root = byId(id).content.firstElementChild.cloneNode(true);
  const slots = [...root.querySelectorAll("[data-slot]")].map((slot) => [slot.dataset.slot, slot]);
  return { root, ...Object.fromEntries(slots) };
}

export function downloadCsv(name, rows) {
  // The apostrophe stops a spreadsheet from running text as a formula.
  const inert = (text) => (/^[=+\-@\t\r]/.test(text) && isNaN(text) ? `'${text}` : text);
  const cell = (value) => `"${inert(String(value ?? "")).replaceAll('"', '""')}"`;
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(element("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
