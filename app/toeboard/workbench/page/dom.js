// Text reaches the page only as text nodes, so a file or a codebook can never inject markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === "");

// h("p.hint", { title: "…" }, "text"). Keys with a hyphen are attributes, and the rest properties.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  made.append(...present(children));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.includes("-")) made.setAttribute(key, value);
    else made[key] = value;
  }
  return made;
}

const identity = (control) => control.dataset.key ?? control.ariaLabel ?? control.textContent;

// If it has no successor, the focus goes to what is `nearby`, rather than to the top of the page.
function refocus(container, gone, nearby) {
  const alike = [...container.querySelectorAll(gone.localName)];
  const found = alike.find((control) => identity(control) === identity(gone));
  (found ?? nearby?.querySelector?.("select, button, a"))?.focus({ preventScroll: true });
}

// Replaces what a container holds. The keyboard stays on the same control, and a child that is
// kept is not touched, since that would close its open list.
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  const at = focused && [...container.childNodes].findIndex((child) => child.contains(focused));
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  for (const child of [...container.childNodes]) if (!wanted.includes(child)) child.remove();
  wanted.forEach(
    (child, place) =>
      child === container.childNodes[place] || container.insertBefore(child, container.childNodes[place]),
  );
  if (focused && focused !== document.activeElement) refocus(container, focused, wanted[at]);
}

// Like `fill`, but only when what it shows has changed, so that polling disturbs nothing.
export function refill(container, facts, build) {
  const signature = JSON.stringify(facts);
  if (container.signature !== signature) fill(container, build());
  container.signature = signature;
}

let serial = 0;

export function field(label, control, hint) {
  control.id = `field-${++serial}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  if (!control.ariaLabel) control.dataset.key ??= label;
  const note = hint && h("span.hint", { id: `${control.id}-hint` }, hint);
  return h("div.field", h("label", { htmlFor: control.id }, label), control, note);
}

export const tick = (label, properties) =>
  h("label.tick", h("input", { type: "checkbox", "data-key": label, ...properties }), h("span", label));

// `choices` are [value, words] pairs. Arrow keys only browse: Enter, or leaving, makes the choice.
export function select(choices, value, onChoose, properties = {}) {
  const control = h(
    "select",
    properties,
    choices.map(([key, words]) => h("option", { value: key }, words)),
  );
  control.value = value ?? "";
  if (control.selectedIndex < 0) control.selectedIndex = 0;
  if (!onChoose) return control;
  let chosen = control.value;
  let browsing = false;
  const commit = () => control.value !== chosen && onChoose((chosen = control.value));
  // A key that steps through a closed list changes it at once. One that opens the list does not.
  control.onkeydown = control.onkeypress = ({ key }) => {
    if (key === "Enter") return void commit();
    browsing = true;
    setTimeout(() => (browsing = false));
  };
  // A busy browser runs that timer late.
  control.addEventListener("focusout", () => (browsing = false));
  control.onchange = () => browsing || commit();
  // A control that is being replaced also loses the focus.
  control.onblur = () => queueMicrotask(() => control.isConnected && commit());
  return control;
}

// A list that does something, rather than holds a value. Leaving it without Enter does nothing.
export function menu(prompt, choices, onChoose, properties = {}) {
  const control = select([["", prompt], ...choices], "", (value) => value && onChoose(value), {
    "aria-description": "Press Enter to choose.",
    ...properties,
  });
  control.addEventListener("focusout", () => (control.value = ""));
  control.onblur = null;
  return control;
}

export function notify(message, tone = "good") {
  const close = h("button.plain", { ariaLabel: "Dismiss", onclick: () => notice.remove() }, "✕");
  const notice = h(`p.${tone}`, { role: tone === "bad" ? "alert" : "status" }, h("span", message), close);
  document.getElementById("notices").replaceChildren(notice);
  if (tone === "good") setTimeout(() => notice.remove(), 6000);
}

export const clearNotices = () => document.getElementById("notices").replaceChildren();
export const complain = (error) => notify(error.message, "bad");

// Runs `work` unless the control is already at it, so that a double click acts once.
export async function once(control, work, onError = complain) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onError(error);
  } finally {
    control.ariaBusy = null;
  }
}

export function button(kind, label, work, properties = {}) {
  // The second click of a double click may land on a new control in the same place.
  const onclick = ({ detail }) => detail < 2 && once(control, work);
  const control = h(`button.${kind}`, { type: "button", onclick, ...properties }, label);
  return control;
}

// It closes once `submit` succeeds, and shows the cause if that fails.
export function dialog({ title, body, action, submit, kind = "primary", size = "", isChanged = () => false }) {
  const error = h("p.bad", { role: "alert" });
  const go = h(`button.${kind}`, action);
  const fail = ({ message }) => {
    error.textContent = message;
    error.scrollIntoView({ block: "nearest" });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    error.textContent = "";
    once(go, async () => (await submit(), box.close()), fail);
  };
  const cancel = h("button", { type: "button", autofocus: kind === "danger", onclick: () => box.close() }, "Cancel");
  let [isTyped, isWarned] = [false, false];
  const oncancel = (event) => {
    // A file input's own "cancel" comes this way too.
    if (event.target !== box || !submit || isWarned || !(isTyped || isChanged())) return;
    event.preventDefault();
    isWarned = true;
    fail({ message: "Your changes are not saved. Press Esc again to discard them." });
  };
  const form = h(
    "form",
    { onsubmit, oninput: () => ([isTyped, isWarned] = [true, false]) },
    h("h2", title),
    h("div.body.stack", body),
    h("footer", error, h("div.actions", cancel, submit && go)),
  );
  const opener = document.activeElement;
  const onclose = () => {
    box.remove();
    if (!opener.isConnected) refocus(document, opener);
  };
  const box = h(`dialog.${size}`, { ariaLabel: title, onclose, oncancel }, form);
  document.body.append(box);
  box.showModal();
  return { fail, clear: () => (error.textContent = "") };
}

export const badge = (words, tone = "") => h(`span.badge.${tone}`, words);
export const loading = (words) => h("p.loading", { role: "status" }, words);
export const empty = (title, ...more) => h("div.empty", h("h3", title), more);

export const failure = (error, retry, ...more) =>
  h("div.stack", h("p.bad", { role: "alert" }, error.message), h("p.actions", button("", "Try again", retry), more));

// On a narrow screen each row becomes a card, and each cell shows its own heading.
export function labelled(row, headings) {
  [...row.cells].forEach(
    (cell, place) => (cell.dataset.label = typeof headings[place] === "string" ? headings[place] : ""),
  );
  return row;
}

export function table(label, headings, rows, kind = "") {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  return h(
    `table.${kind}`,
    { ariaLabel: label },
    head,
    h(
      "tbody",
      rows.map((row) => labelled(row, headings)),
    ),
  );
}

export const unseen = (words) => h("span.unseen", words);
