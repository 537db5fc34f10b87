// Put the passage, the labels and the curve on the page. Text is only ever set as text.

// Tints of Okabe and Ito's and of Paul Tol's colours. Every span shows its label's name as well.
const COLOURS = ["#b5dcf7", "#fbd699", "#b0e5d2", "#efc9df", "#f7f0a0", "#d3ccf0",
  "#f6bfa3", "#cdeef5", "#d9e3ad", "#dcdcdc"];
const RECENT = 10;

export const byId = (id) => document.getElementById(id);

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function coloured(made, number) {
  made.style.setProperty("--colour", COLOURS[number % COLOURS.length]);
  return made;
}

export function drawPassage(text, marking, labels) {
  const characters = Array.from(text);
  const [from, to] = marking.selectedSpan ? [0, 0] : marking.range ?? [0, 0];
  const stretch = (start, end) => {
    const cuts = [start, ...[from, to].map((at) => Math.max(start, Math.min(end, at))), end];
    const [left, inside, right] = [0, 1, 2].map((i) => characters.slice(cuts[i], cuts[i + 1]).join(""));
    return [left, inside && element("span", "chosen", inside), right];
  };
  const parts = [];
  let done = 0;
  for (const span of marking.spans) {
    const [start, end, label] = span;
    const mark = element("mark", span === marking.selectedSpan ? "chosen" : "", ...stretch(start, end));
    Object.assign(mark.dataset, { start, end, label });
    parts.push(...stretch(done, start), coloured(mark, labels.findIndex(({ name }) => name === label)));
    done = end;
  }
  byId("passage").replaceChildren(...parts, ...stretch(done, characters.length));
  const selected = marking.range ? characters.slice(...marking.range).join("") : "";
  byId("spoken").textContent = `${selected} ${marking.selectedSpan?.[2] ?? ""}`;
}

// Where the browser's own selection lies in the passage, in code points.
export function draggedRange() {
  const selection = getSelection(), passage = byId("passage");
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(passage)) return null;
  const dragged = selection.getRangeAt(0);
  return ["start", "end"].map((edge) => {
    const before = document.createRange();
    before.selectNodeContents(passage);
    before.setEnd(dragged[`${edge}Container`], dragged[`${edge}Offset`]);
    return Array.from(before.toString()).length;
  });
}

export function drawLabels(labels, pick) {
  byId("labels").replaceChildren(...labels.map(({ name, mentions }, number) => {
    const digit = element("kbd", "", number < 10 ? String((number + 1) % 10) : "");
    const button = element("button", "", digit, element("span", "", name), element("span", "", String(mentions)));
    button.onclick = () => pick(name);
    return coloured(button, number);
  }));
  byId("names").replaceChildren(...labels.map(({ name }) => new Option(name)));
}

export function drawCurve(passages) {
  const shape = (name, attributes, text = "") => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = text;
    return made;
  };
  const f1 = (some) => {
    const [right, all] = some.reduce(([a, b], [c, d]) => [a + c, b + d], [0, 0]);
    return all ? 200 * right / all : 100;
  };
  const last = Math.max(passages.length, RECENT);
  const x = (index) => 28 + 246 * index / (last - 1), y = (score) => 100 - 0.92 * score;
  const recent = passages.map((_, i) => f1(passages.slice(Math.max(0, i + 1 - RECENT), i + 1)));
  byId("curve").replaceChildren(
    ...[0, 50, 100].flatMap((score) => [
      shape("line", { x1: 26, x2: 278, y1: y(score), y2: y(score) }),
      shape("text", { x: 20, y: y(score) + 3, "text-anchor": "end" }, score),
    ]),
    shape("text", { x: 26, y: 116 }, "Passage 1"),
    shape("text", { x: 278, y: 116, "text-anchor": "end" }, last),
    ...passages.map((passage, i) => shape("circle", { cx: x(i), cy: y(f1([passage])), r: 2.4 })),
    shape("polyline", { points: recent.map((score, i) => `${x(i)},${y(score)}`).join(" ") }),
  );
  byId("recent").textContent = recent.length ? `F1 ${Math.round(recent.at(-1))}` : "";
}
