// Calls to the service. Every failure becomes an Error that a reader can act on.

import { byId } from "./elements.js";

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

export async function call(path, signal, body) {
  const token = byId("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers, signal }).catch(() => {
    throw new Error("The service did not answer. Check that it is still running, then try again.");
  });
  // A proxy's error page is no JSON, and nor is half a reply.
  const reply = await response.json().catch(() => null);
  signal.throwIfAborted();
  if (response.ok && reply) return reply;
  const problems = reply?.problems?.map((problem) => problem.message).join(" ");
  const message = problems || reply?.error || `The service's reply could not be read (status ${response.status}). Try again.`;
  throw Object.assign(new Error(message), { status: response.status, fits: reply?.fits });
}

// Read here first: `fetch` reports a file that has changed on disk as a failure of the network.
export async function contentOf(input) {
  const [file] = input.files;
  if (!input.accept.split(",").some((ending) => file.name.toLowerCase().endsWith(ending))) {
    throw new Error(`${file.name} is not a kind of file that can be read. In the survey tool or spreadsheet, export the answers as CSV or Excel, with a row per person.`);
  }
  if (file.size > input.dataset.mostBytes) {
    throw new Error(`${file.name} is over ${input.dataset.mostBytes / 2 ** 20} MB. Split it into smaller files.`);
  }
  return file.arrayBuffer().catch(() => {
    input.value = "";
    throw new Error(`${file.name} has changed or moved since you chose it. Choose the file again.`);
  });
}
