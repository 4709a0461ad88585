// Shows the screen that the address names, and keeps it up to date.

import { facts, listProjects } from "./api.js";
import { clearNotices, failure, fill, h, loading } from "./dom.js";
import { homeScreen } from "./home.js";
import { projectScreen } from "./project.js";

const main = document.getElementById("screen");
let screen = null;
let turn = 0;
let timer = null;

async function show() {
  const mine = ++turn;
  const [, , id, ...place] = location.hash.split("/");
  clearTimeout(timer);
  clearNotices();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  try {
    if (!id || screen?.id !== id) {
      screen = null;
      fill(main, loading("Loading…"));
      if (!id || !facts.endings) await listProjects();
      const opened = id ? await projectScreen(id) : homeScreen();
      if (mine !== turn) return;
      screen = opened;
      fill(main, screen.root);
    }
    screen.go(...place);
    scrollTo(0, 0);
    if (mine > 1) [...main.querySelectorAll("[data-start]")].pop()?.focus({ preventScroll: true });
    poll(mine);
  } catch (error) {
    if (mine === turn)
      fill(
        main,
        h("h1", "This could not be opened"),
        failure(error, show, h("a", { href: "#/" }, "Go to all projects")),
      );
  }
}

function poll(mine) {
  const next = async () => {
    // The banner says when the workbench is silent. A project that is gone needs another screen.
    const error = document.hidden
      ? null
      : await screen.refresh().then(
          () => null,
          (thrown) => thrown,
        );
    if (mine !== turn) return;
    if (error?.status !== 404) return poll(mine);
    screen = null;
    show();
  };
  timer = setTimeout(next, screen.isWorking() ? 400 : 2000);
}

addEventListener("hashchange", show);
// A file dropped beside its place would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
show();
