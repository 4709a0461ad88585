// A project's frame: its title and its four steps. Each step is { root, update }.

import { ask } from "./api.js";
import { columnsStep } from "./columns.js";
import { dataStep } from "./data.js";
import { badge, button, dialog, field, fill, h, refill } from "./dom.js";
import { modelsStep } from "./models.js";
import { isUnfinished, resultStep } from "./result.js";
import { resultsStep } from "./results.js";
import { KINDS, counted } from "./words.js";

const STEPS = [
  ["data", "Data", dataStep],
  ["columns", "Columns", columnsStep],
  ["results", "Results", resultsStep],
  ["models", "Models", modelsStep],
];

function rename(project) {
  const title = h("input", { value: project.state.title, required: true, maxLength: 150 });
  const submit = () => project.ask("PATCH", "", { title: title.value }).then(project.refresh);
  dialog({ title: "Rename the project", body: field("Project name", title), action: "Rename", submit });
}

function remove(project) {
  const { title, files, jobs, name } = project.state;
  dialog({
    title: `Delete “${title}”?`,
    body: [
      h(
        "p",
        `This deletes its ${counted(files.length, "file")}, its codebook, its ${counted(jobs.length, "result")} and every other copy that the workbench made of its rows. Jobs under way are cancelled. It cannot be undone.`,
      ),
      h(
        "p",
        `Any models that it trained are kept, under the name ${name}, and so are its runs in MLflow with their report pages. They hold totals and scores, but nobody's own answers, and a model in use goes on working.`,
      ),
    ],
    action: "Delete project",
    kind: "danger",
    submit: () => project.ask("DELETE", "").then(() => (location.hash = "#/")),
  });
}

export async function projectScreen(id) {
  const path = `/projects/${encodeURIComponent(id)}`;
  const [heading, nav, body] = [h("div"), h("nav.steps", { ariaLabel: "Steps" }), h("div")];
  let step = null;
  let [asked, heard] = [0, 0];

  const project = {
    path,
    state: await ask("GET", path),
    href: (place) => `#${path}/${place}`,
    ask: (method, place, content) => ask(method, path + place, content),
    dataFiles: () => project.state.files.filter(({ use }) => use === "data"),
    // Edits take turns, and whatever reads the codebook waits for them.
    saving: Promise.resolve(),
    async refresh() {
      const mine = ++asked;
      const state = await ask("GET", path);
      if (mine < heard) return;
      [heard, project.state] = [mine, state];
      render();
    },
    async start(analysis) {
      const from = location.hash;
      await project.saving;
      const job = await project.ask("POST", "/jobs", analysis);
      await project.refresh();
      if (location.hash === from) location.hash = project.href(`results/${job.id}`);
    },
  };

  function render() {
    const { title, kind, simulated } = project.state;
    refill(heading, [title, kind], () => [
      h(
        "div.heading",
        h("div.named", h("h1", title), badge(KINDS[kind])),
        h(
          "div.actions",
          button("plain", "Rename", () => rename(project)),
          button("plain", "Delete project", () => remove(project)),
        ),
      ),
      simulated && h("p.caution", h("strong", "Simulated data. "), "No real person or site is described here."),
    ]);
    step?.update();
  }

  function go(place, job) {
    const [current, words, open] = STEPS.find(([key]) => key === place) ?? STEPS[1];
    const tab = ([key, name], at) =>
      h(
        "li",
        h(
          "a",
          { href: project.href(key), "aria-current": key === current ? "step" : null },
          h("span.count", { ariaHidden: "true" }, `${at + 1}`),
          name,
        ),
      );
    fill(nav, h("ol", STEPS.map(tab)));
    document.title = `${words} · ${project.state.title} · toeboard`;
    step = job ? resultStep(project, job) : open(project);
    body.replaceChildren(step.root);
    render();
  }

  return {
    id,
    root: h("div", heading, nav, body),
    go,
    refresh: project.refresh,
    isWorking: () => project.state.jobs.some(isUnfinished),
  };
}
