// A place to drop a file, with a real file input in it.

import { facts, send } from "./api.js";
import { button, fill, h, once } from "./dom.js";
import { EVERY_SHEET, quoted, size } from "./words.js";

export const formats = () => `Excel, CSV, SPSS, Stata, Parquet or JSON, up to ${size(facts.max_file_bytes)}.`;

export function dropzone({ label, title, hint, path, query = {}, working, done, kind = "", canNameSheet = false }) {
  const status = h("div.status", { role: "status" });
  const error = h("p.bad", { role: "alert" });

  async function upload(files, sheet) {
    const [file] = files;
    error.textContent = "";
    if (files.length > 1) throw new Error("Bring one file at a time. You can add the others afterwards.");
    if (file.size > facts.max_file_bytes) {
      throw new Error(
        `${file.name} is over ${size(facts.max_file_bytes)}, which is the limit. Keep only the rows and columns that you need.`,
      );
    }
    const [words, bar] = [h("span", `Sending ${file.name}…`), h("progress", { ariaLabel: "Upload" })];
    fill(status, words, bar);
    const onProgress = (share) => {
      bar.value = share;
      if (share < 1) return;
      bar.removeAttribute("value");
      words.textContent = working;
    };
    try {
      await done(await send(path, file, sheet ? { ...query, sheet } : query, onProgress), file);
      fill(status);
    } catch (thrown) {
      if (thrown.sheets && query.use !== "hours") return askWhich(file, thrown.sheets);
      fill(status);
      throw thrown;
    }
  }

  // A project has one choice of sheet for all its files, so only its first file can name one.
  function askWhich(file, sheets) {
    const read = (words, sheet) => button("", words, () => take([file], sheet));
    const otherwise = canNameSheet ? "choose one" : "save the one that you want as a file of its own";
    const question = `${file.name} has the same columns on the sheets ${quoted(sheets)}. If they are sites or crews, read them all. If they are waves or copies, ${otherwise}.`;
    const choices = [read("Read them all", EVERY_SHEET), canNameSheet && sheets.map((one) => read(`Only “${one}”`, one))];
    fill(status, h("div.note", h("p", question), h("div.actions", choices)));
    status.querySelector("button").focus();
  }

  const take = (files, sheet) =>
    files.length &&
    once(
      zone,
      () => upload(files, sheet),
      ({ message }) => (error.textContent = message),
    );
  const onchange = () => {
    take([...input.files]);
    input.value = ""; // So that the same file, once mended, can be chosen again.
  };
  const input = h("input.unseen", { type: "file", accept: facts.endings.join(), onchange });
  const zone = h(
    `div.drop.${kind}`,
    title && h("p.title", title),
    h(
      "p.choose",
      h(`label.button.${kind === "large" ? "primary" : ""}`, input, label),
      h("span.hint", "or drop it here"),
    ),
    h("p.hint", hint),
    status,
    error,
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    take([...dataTransfer.files]);
  };
  return zone;
}
