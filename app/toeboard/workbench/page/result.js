// One job: its progress while it runs, and then its page, its files and its command.

import { link } from "./api.js";
import { problemsLink, stepTitle } from "./data.js";
import { badge, button, dialog, empty, h, notify, refill } from "./dom.js";
import { predictFile, predictions } from "./predictions.js";
import { ANALYSES, forPrediction, past, plain, short, when } from "./words.js";

const STATES = {
  queued: ["Waiting", ""],
  running: ["Running", "busy"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", ""],
  interrupted: ["Interrupted", "caution"],
};
const DOWNLOADS = [
  ["predictions.xlsx", "Download predictions"],
  ["predictions.csv", "Download predictions"],
  ["report.html", "Download page"],
  ["tables.xlsx", "Excel workbook"],
  ["publication.docx", "Word"],
  ["result.json", "JSON"],
  ["miscoded.csv", "Doubtful codes"],
];

export const isUnfinished = ({ state }) => state === "queued" || state === "running";
export const stateBadge = (job) =>
  isUnfinished(job)
    ? [h("span.connected", badge(...STATES[job.state])), h("span.disconnected", badge("No contact", "caution"))]
    : badge(...STATES[job.state]);

export const cancelButton = (project, { id }) =>
  button("", "Cancel", () => project.ask("POST", `/jobs/${id}/cancel`).then(project.refresh), {
    "data-key": `cancel ${id}`,
  });

export function deleteResult(project, job) {
  const submit = async () => {
    await project.ask("DELETE", `/jobs/${job.id}`);
    location.hash = project.href("results");
    await project.refresh();
  };
  const body = h(
    "p",
    "Its page and its files are deleted.",
    job.analysis === "predict" && " So is the file that you brought to predict, unless another result uses it.",
    job.summary.training && " The model that it trained is kept.",
  );
  dialog({ title: "Delete this result?", body, action: "Delete result", kind: "danger", submit });
}

// The frame runs no script. It is as tall as its page, so that there is one scroll bar.
function framed(src, title) {
  const frame = h("iframe.report", { src, title, sandbox: "allow-same-origin" });
  frame.onload = () => {
    const page = frame.contentDocument?.documentElement;
    if (page) new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 2}px`)).observe(page);
  };
  return frame;
}

const worded = (job, message) => (job.analysis === "predict" ? forPrediction : plain)(message);

// A caution about rows that were set aside leads to them.
function cautionNote(project, job, caution) {
  if (!/[1-9][\d,]* set aside/.test(caution)) return h("p.caution", worded(job, caution));
  const read = project.dataFiles().filter(({ id }) => id in job.files);
  const faulty = read.filter(({ check }) => check?.version !== project.state.version || check.set_aside);
  const words = ({ name }) => (read.length > 1 ? `See and mend them in ${short(name, 40)}` : "See and mend them");
  const links = faulty.map((file) => problemsLink(project, file, words(file), "button"));
  return h("p.verdict.caution", h("span", plain(caution)), h("span.actions", links));
}

function finished(project, job) {
  const path = `${project.path}/jobs/${job.id}`;
  const { cautions, training } = job.summary;
  const hasPage = job.downloads.includes("report.html");
  const downloads = DOWNLOADS.filter(([name]) => job.downloads.includes(name));
  return [
    training &&
      h(
        `p.verdict.${training.champion ? "good" : "caution"}`,
        h(
          "span",
          h("strong", `Version ${training.version} was ${training.champion ? "put in use" : "not put in use"}. `),
          past(training.reason),
        ),
        h("a.button", { href: project.href("models") }, "See the models"),
      ),
    cautions.map((caution) => cautionNote(project, job, caution)),
    h(
      "p.actions",
      hasPage && h("a.button.primary", { href: link(`${path}/page`), target: "_blank" }, "Open in a new tab"),
      downloads.map(([name, words]) =>
        h(`a.button.${hasPage ? "" : "primary"}`, { href: link(`${path}/files/${name}`), download: "" }, words),
      ),
    ),
    hasPage && framed(link(`${path}/page`), ANALYSES[job.analysis]),
    job.summary.predictions && predictions(job.summary.predictions),
    commandPanel(job),
  ];
}

function unfinished(project, job, canRepeat) {
  const [place, words] =
    job.analysis === "predict" ? ["models", "Back to the models"] : ["columns", "Check the columns"];
  const asksForFile = job.analysis === "predict" && !canRepeat;
  const said = {
    failed: worded(job, job.error ?? "It failed."),
    cancelled: "You cancelled this job.",
    interrupted: "The workbench stopped before this job was done.",
  };
  return [
    h(`p.${job.state === "failed" ? "bad" : "caution"}`, { role: "alert" }, said[job.state]),
    h(
      "p.actions",
      canRepeat && button("primary", "Run again", () => project.start(job.asked)),
      asksForFile && button("primary", "Choose another file", () => predictFile(project, job.asked)),
      h(`a.button.${canRepeat || asksForFile ? "" : "primary"}`, { href: project.href(place) }, words),
    ),
    commandPanel(job),
  ];
}

function commandPanel({ command }) {
  const copy = () => navigator.clipboard.writeText(command).then(() => notify("The command was copied."));
  return h(
    "div.command",
    h("span.hint", "To repeat it in a terminal"),
    h("pre", h("code", command)),
    button("plain", "Copy", copy),
  );
}

export function resultStep(project, id) {
  const [about, body] = [h("div.stack"), h("div.stack")];
  const title = stepTitle("Result");
  const [stage, clock, bar] = [
    h("strong", { role: "status" }),
    h("span.hint"),
    h("progress", { ariaLabel: "Progress" }),
  ];
  const [state, tools] = [h("span"), h("div.actions")];

  function update() {
    const job = project.state.jobs.find((each) => each.id === id);
    if (!job) return refill(body, null, () => empty("There is no such result", h("p", "It may have been deleted.")));
    const gone = Object.keys(job.files).filter((file) => !project.state.files.some((each) => each.id === file));
    const isOld = job.analysis !== "predict" && job.codebook !== project.state.version;
    title.textContent = ANALYSES[job.analysis];
    refill(state, job.state, () => stateBadge(job));
    refill(
      tools,
      isUnfinished(job),
      () => !isUnfinished(job) && button("plain", "Delete result", () => deleteResult(project, job)),
    );
    refill(about, [gone, isOld], () =>
      h(
        "p.hint",
        `From ${Object.values(job.files).join(", ")}${job.asked.version ? `, by version ${job.asked.version}` : ""}. Started ${when(job.created)}.`,
        isOld && h("strong", " The columns have been edited since."),
        gone.length > 0 &&
          h("strong", " A file that it read has since been replaced or removed, so its command no longer works."),
      ),
    );
    const canRepeat = !gone.length && (!job.refused || isOld);
    refill(body, isUnfinished(job) || job.state === "done" ? isUnfinished(job) : [job.state, canRepeat], () => {
      if (job.state === "done") return finished(project, job);
      if (!isUnfinished(job)) return unfinished(project, job, canRepeat);
      const note = h("p.hint", "You can leave this screen or close the tab. The job carries on.");
      const heading = h("div.heading", h("div.named", stage, clock), cancelButton(project, job));
      return [
        h("div.panel.stack.connected", heading, bar, note),
        h("p.caution.disconnected", "If the workbench was stopped, so was this job. Start it, and run the job again."),
      ];
    });
    const words = job.state === "queued" ? "Waiting for other jobs to finish" : job.stage;
    if (stage.textContent !== words) stage.textContent = words;
    clock.textContent = `${Math.max(0, Math.round((Date.now() - new Date(job.created)) / 1000))} s`;
    if (job.share) bar.value = job.share;
  }

  const back = h("p", h("a", { href: project.href("results") }, "← All results"));
  return { root: h("div.stack", back, h("div.heading", h("div.named", title, state), tools), about, body), update };
}
