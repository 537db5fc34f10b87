// The spans of one passage, and the words that are selected. Offsets are code points.

export class Marking {
  constructor(words, spans) {
    this.words = words;
    this.spans = spans;
    this.history = [];
    this.anchor = this.focus = null;
  }

  get range() {
    if (this.anchor === null) return null;
    const [first, last] = [this.anchor, this.focus].sort((a, b) => a - b);
    return [this.words[first][0], this.words[last][1]];
  }

  // The spans that the selection touches.
  get touched() {
    const range = this.range;
    return range ? this.spans.filter(([start, end]) => start < range[1] && range[0] < end) : [];
  }

  get selectedSpan() {
    return this.touched.find(([start, end]) => start === this.range[0] && end === this.range[1]);
  }

  // Select the words that these characters touch.
  select(start, end) {
    const first = this.words.findIndex((word) => word[1] > start);
    const last = this.words.findLastIndex((word) => word[0] < end);
    [this.anchor, this.focus] = first >= 0 && first <= last ? [first, last] : [null, null];
  }

  deselect() {
    this.anchor = this.focus = null;
  }

  move(step, extend) {
    const edge = extend ? this.focus : (step > 0 ? Math.max : Math.min)(this.anchor, this.focus);
    const from = this.focus === null ? (step > 0 ? -1 : this.words.length) : edge;
    this.focus = Math.max(0, Math.min(this.words.length - 1, from + step));
    if (!extend || this.anchor === null) this.anchor = this.focus;
  }

  jump(step) {
    const start = this.range?.[0] ?? (step > 0 ? -1 : Infinity);
    const span = step > 0
      ? this.spans.find((span) => span[0] > start) ?? this.spans[0]
      : this.spans.findLast((span) => span[0] < start) ?? this.spans.at(-1);
    if (span) this.select(span[0], span[1]);
  }

  // The selection becomes a span, in place of any that it touches.
  label(name) {
    if (this.range) this.#replaceTouched([[...this.range, name]]);
  }

  redraw() {
    if (this.touched.length && !this.selectedSpan) this.label(this.touched[0][2]);
  }

  remove() {
    if (this.touched.length) this.#replaceTouched([]);
  }

  undo() {
    this.spans = this.history.pop();
    this.deselect();
  }

  #replaceTouched(added) {
    const touched = this.touched;
    this.history.push(this.spans);
    this.spans = [...this.spans.filter((span) => !touched.includes(span)), ...added]
      .sort((a, b) => a[0] - b[0]);
  }
}
