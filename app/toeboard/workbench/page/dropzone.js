// A place to drop a file, with a real file input in it.

import { facts, send } from "./api.js";
import { fill, h, once } from "./dom.js";
import { size } from "./words.js";

export const formats = () => `Excel, CSV, SPSS, Stata, Parquet or JSON, up to ${size(facts.max_file_bytes)}.`;

export function dropzone({ label, title, hint, path, query = {}, working, done, kind = "" }) {
  const status = h("div.status", { role: "status" });
  const error = h("p.bad", { role: "alert" });

  async function upload(files) {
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
      await done(await send(path, file, query, onProgress), file);
    } finally {
      fill(status);
    }
  }

  const take = (files) =>
    files.length &&
    once(
      zone,
      () => upload(files),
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
