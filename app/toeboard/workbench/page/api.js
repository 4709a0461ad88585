// Talks to the workbench. See access.py for the key.

import { fill, h } from "./dom.js";

if (location.hash.startsWith("#key=")) {
  localStorage.setItem("key", location.hash.slice("#key=".length));
  history.replaceState(null, "", "#/");
}

const key = () => localStorage.getItem("key") ?? "";
const SILENT = "The workbench did not answer. Check that it is still running in its terminal.";

// For what the browser fetches by itself: reports and downloads.
export const link = (path) => `/api${path}?key=${key()}`;

function showConnection(status) {
  const banner = document.getElementById("connection");
  const state = status === 0 ? "silent" : status === 401 ? "locked" : "";
  if (banner.dataset.state === state) return;
  banner.dataset.state = state;
  const token = h("input", {
    name: "token",
    type: "password",
    ariaLabel: "Token",
    placeholder: "Token",
    required: true,
  });
  const unlock = h(
    "form.actions",
    { action: "/" },
    "The workbench was restarted. Open the new address in its terminal, or paste its token.",
    token,
    h("button", "Unlock"),
  );
  fill(banner, state === "silent" && h("p", `${SILENT} What you saved is safe.`), state === "locked" && unlock);
}

function answer(status, text) {
  showConnection(status);
  let reply = null;
  try {
    reply = JSON.parse(text);
  } catch {
    // The status says enough.
  }
  if (status === 200 && reply) return reply;
  const message = reply?.error ?? (status ? `The workbench failed (status ${status}). Try again.` : SILENT);
  throw Object.assign(new Error(message), { status, sheets: reply?.sheets });
}

export async function ask(method, path, content) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const reply = await fetch(`/api${path}`, { method, body, headers: { "x-key": key() } })
    .then(async (response) => [response.status, await response.text()])
    .catch(() => [0, ""]);
  return answer(...reply);
}

// Only XMLHttpRequest tells how much has been sent.
export async function send(path, file, query, onProgress) {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name} could not be opened. Choose it again, as a file and not a folder.`);
    });
  const request = new XMLHttpRequest();
  request.open("POST", `/api${path}?${new URLSearchParams({ name: file.name, ...query })}`);
  request.setRequestHeader("x-key", key());
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  return answer(request.status, request.responseText);
}

// What the last listing said of limits and formats.
export const facts = {};

export async function listProjects() {
  return Object.assign(facts, await ask("GET", "/projects"));
}
