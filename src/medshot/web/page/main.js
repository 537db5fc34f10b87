// Connect keys and buttons to the marking and to the server.

import { byId, draggedRange, drawCurve, drawLabels, drawPassage } from "./drawing.js";
import { Marking } from "./marking.js";

const token = new URLSearchParams(location.search).get("token");
const decisions = JSON.parse(sessionStorage.decisions ?? "[]"); // This tab's, for undo.
let view, marking, busy = false;

async function ask(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("Not saved: the server does not answer. Run the same command again, and open the address that it prints");
  });
  if (response.ok) return response;
  const { detail, version } = await response.json();
  throw Object.assign(new Error(detail[0].toUpperCase() + detail.slice(1)), { version });
}

// One request at a time, so that a double key press cannot accept a passage unseen.
async function working(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    byId("message").textContent = "";
    await action();
  } catch (error) {
    byId("message").textContent = `${error.message}.`;
  } finally {
    document.body.ariaBusy = busy = false;
    sessionStorage.decisions = JSON.stringify(decisions);
    if (view) draw();
  }
}

// Corrections that are not yet accepted outlive a reload, as offsets with no text.
const draftKey = () => `draft ${view.key} ${view.version}`;

function show(next) {
  view = next;
  marking = new Marking(view.words ?? [], view.spans ?? []);
  if (sessionStorage[draftKey()]) Object.assign(marking, JSON.parse(sessionStorage[draftKey()]));
  sessionStorage.position = view.version ? view.position : -1;
  byId("passage").focus({ preventScroll: true });
}

function draw() {
  const { passage, labels, accepted, decided, version } = view;
  const position = view.position ?? decided;
  byId("saved").textContent = `${accepted} accepted, ${decided - accepted} skipped`;
  const state = version ? `, ${view.skipped_before ? "skipped" : "accepted"} earlier` : "";
  byId("origin").textContent = passage ? `Passage ${position + 1}${state} · from ${passage.note}` : "";
  byId("before").textContent = passage?.before ?? "";
  byId("after").textContent = passage?.after ?? "";
  drawPassage(passage?.text ?? "Every passage has been reviewed.", marking, labels);
  drawLabels(labels, (name) => edit(() => marking.label(name)));
  drawCurve(view.curve);
  const possible = {
    accept: passage, skip: passage, remove: marking.touched.length, back: position, forward: version,
    undo: marking.history.length || decisions.length,
  };
  for (const [id, is] of Object.entries(possible)) byId(id).disabled = !is;
}

function edit(change) {
  if (busy || !view?.passage) return;
  change();
  const { spans, history } = marking;
  if (history.length) sessionStorage[draftKey()] = JSON.stringify({ spans, history });
  else sessionStorage.removeItem(draftKey());
  draw();
  byId("passage").focus({ preventScroll: true });
}

const go = (position) => working(async () => show(await (await ask(`passage?position=${position}`)).json()));

const decide = (spans) => working(async () => {
  const { passage, suggested, version } = view;
  try {
    const next = await (await ask("decisions", { passage, spans, suggested, version })).json();
    sessionStorage.removeItem(draftKey());
    decisions.push(next.decision);
    show(next);
  } catch (error) {
    if (error.version === undefined) throw error;
    view.version = error.version;
    throw new Error(`${error.message}. Decide again to put yours in its place, or press F to keep that one`);
  }
});

function undo() {
  if (marking.history.length) return edit(() => marking.undo());
  return working(async () => {
    try {
      show(await (await ask("undo", { decision: decisions.at(-1) })).json());
      decisions.pop();
    } catch (error) {
      if (error.version !== undefined) decisions.pop();
      throw error;
    }
  });
}

const buttons = {
  accept: () => decide(marking.spans),
  skip: () => decide(null),
  remove: () => edit(() => marking.remove()),
  back: () => go((view.position ?? view.decided) - 1),
  forward: () => go(view.position + 1),
  undo,
};
for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;

const BUTTON_KEYS = { enter: "accept", s: "skip", delete: "remove", backspace: "remove", b: "back", f: "forward", u: "undo" };
const EDIT_KEYS = {
  arrowleft: (extend) => marking.move(-1, extend),
  arrowright: (extend) => marking.move(1, extend),
  arrowup: () => marking.jump(-1),
  arrowdown: () => marking.jump(1),
  escape: () => marking.deselect(),
  r: () => marking.redraw(),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
  if (!view || event.altKey || (command && key !== "z")) return;
  if (event.target.matches("input")) return key === "escape" && byId("passage").focus();
  if (event.target.matches("button") && key === "enter") return;
  const label = /^\d$/.test(key) && view.labels[(Number(key) + 9) % 10];
  const button = command ? "undo" : BUTTON_KEYS[key];
  if (button) event.repeat || byId(button).click();
  else if (key in EDIT_KEYS) edit(() => EDIT_KEYS[key](event.shiftKey));
  else if (label) edit(() => marking.label(label.name));
  else if (key === "l") byId("name").focus();
  else return;
  event.preventDefault();
});

let pressed = null;
addEventListener("mousedown", (event) => { pressed = byId("work").firstElementChild.contains(event.target) && !event.target.closest("button") && event.target; });
addEventListener("mouseup", () => {
  if (!pressed) return;
  const [start, end] = draggedRange() ?? [], mark = pressed.closest("mark");
  getSelection().removeAllRanges();
  edit(() => {
    if (start < end) {
      marking.select(start, end);
      if (marking.touched.length === 1) marking.redraw();
    } else if (mark) marking.select(Number(mark.dataset.start), Number(mark.dataset.end));
    else if (start === undefined) marking.deselect();
    else marking.select(start - 1, end + 1);
  });
});

byId("naming").onsubmit = async (event) => {
  event.preventDefault();
  const typed = byId("name").value.trim().replace(/\s+/g, " ");
  const fold = (name) => name.toLowerCase().replaceAll("_", " ");
  const known = () => view.labels.find(({ name }) => fold(name) === fold(typed));
  if (!typed) return;
  if (!known()) await working(async () => Object.assign(view, await (await ask("labels", { name: typed })).json()));
  if (!known()) return;
  byId("name").value = "";
  edit(() => marking.label(known().name));
};

for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = () => working(async () => {
    const href = URL.createObjectURL(await (await ask(button.dataset.export)).blob());
    Object.assign(document.createElement("a"), { href, download: button.dataset.export }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

go(sessionStorage.position ?? -1);
