// What outlives a reload. These are a worker's answers, so they go when the tab is closed.

const KEY = "toeboard.predict";

function load() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    return null;
  }
}

const saved = load() ?? {};
// `answers` holds, by model, a row as it is sent to the service.
export const session = { model: saved.model, mode: saved.mode ?? "one", answers: new Map(saved.answers) };

export function remember(changes) {
  Object.assign(session, changes);
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ ...session, answers: [...session.answers] }));
  } catch {
    // A browser that blocks storage still keeps them until the page is left.
  }
}
