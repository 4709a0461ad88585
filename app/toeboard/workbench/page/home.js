// The first screen: bring a file, try a demo, or come back to a project.

import { ask, facts, listProjects } from "./api.js";
import { badge, button, empty, h, refill } from "./dom.js";
import { dropzone, formats } from "./dropzone.js";
import { KINDS, counted, when } from "./words.js";

function card({ id, title, kind, simulated, files, results, working, changed }) {
  return h(
    "li.panel.project",
    h("h3", h("a", { href: `#/projects/${id}/${results || working ? "results" : "columns"}` }, title)),
    h(
      "p.badges",
      badge(KINDS[kind]),
      simulated && badge("Simulated", "caution"),
      working > 0 && badge("Running", "busy"),
    ),
    h("p.hint", `${counted(files, "file")} · ${counted(results, "result")} · ${when(changed)}`),
  );
}

export function homeScreen() {
  const list = h("div");
  const open = ({ id }) => root.isConnected && (location.hash = `#/projects/${id}/columns`);
  const demo = (kind) => button("", `Try the demo ${kind}`, () => ask("POST", "/demos", { kind }).then(open));
  const root = h(
    "div",
    h(
      "section.hero",
      h(
        "div.stack",
        h("h1", { tabIndex: -1, "data-start": "" }, "From an export to a decision"),
        h(
          "p.lead",
          "Bring a safety survey or an incident log, just as it was exported. Check its columns, and read what to act on.",
        ),
        h("p.actions", demo("survey"), demo("log")),
        h("p.hint", "The demos are simulated: no real person or site is in them."),
      ),
      dropzone({
        kind: "large",
        canNameSheet: true,
        title: "Start a project",
        label: "Choose a file",
        hint: `${formats()} It stays on this computer.`,
        path: "/projects",
        working: "Reading the file and working out its columns…",
        done: open,
      }),
    ),
    h("section", h("h2", "Your projects"), list),
  );
  const render = () =>
    refill(list, [facts.projects, facts.problems], () => [
      facts.problems.map((problem) => h("p.bad", problem)),
      facts.projects.length
        ? h("ul.cards", facts.projects.map(card))
        : empty(
            "No projects yet",
            h(
              "p",
              "Each file that you bring starts one. It keeps your files, columns, results and models for next time.",
            ),
          ),
    ]);
  const go = () => {
    document.title = "toeboard workbench";
    render();
  };
  return { root, go, refresh: () => listProjects().then(render), isWorking: () => false };
}
