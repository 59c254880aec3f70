// The zoomable timeline. It draws what sketch.h describes, and only the part that is in view.

const LANE = 17;
const MOST_LANES = 10;
const HAZE = 7;
const RULER = 22;
const TALLEST_TIMELINE = 460;
const NARROWEST_VIEW_NS = 50;

// Spans of one op type, or whose names differ only in numbers, share a colour.
function colourOf(name) {
  let hash = 7;
  for (const letter of name.slice(name.lastIndexOf(":") + 1).replace(/\d+/g, "")) {
    hash = (hash * 31 + letter.codePointAt(0)) % 99991;
  }
  return `hsl(${(hash * 137.5) % 360} 55% 72%)`;
}

// Each span goes in the first lane that is free, so one that lies within another is below it.
function layOut(track, names, shift) {
  const lanes = [];
  let start = shift;
  for (let i = 0; i < track.spans.length; i += 3) {
    start += track.spans[i];
    let lane = lanes.find((spans, n) => n === MOST_LANES - 1 || spans.at(-1).end <= start);
    if (!lane) lanes.push((lane = []));
    lane.push({ start, end: start + track.spans[i + 1], ...names[track.spans[i + 2]] });
  }
  const haze = track.haze && { ...track.haze, start: track.haze.start + shift };
  const height = LANE * (lanes.length || 1) + (haze ? HAZE : 2);
  return { label: track.thread, lanes, haze, height };
}

// `parts` are {label, sketch}. Gives headings and tracks, with times from the earliest origin.
function rowsOf(parts) {
  const [second] = parts[0].sketch.origin;
  const origins = parts.map(({ sketch }) => (sketch.origin[0] - second) * 1e9 + sketch.origin[1]);
  const earliest = -largest(origins.map((origin) => -origin));
  const rows = [];
  parts.forEach(({ label, sketch }, i) => {
    const names = sketch.names.map((name) => ({ name, colour: colourOf(name) }));
    // A device's tracks come before the host's.
    const isDevice = (process) => Number(/hardware|hccl|communication|overlap/i.test(process));
    const processes = [...new Set(sketch.tracks.map((track) => track.process))];
    for (const process of processes.sort((a, b) => isDevice(b) - isDevice(a))) {
      const heading = parts.length > 1 ? `${label}: ${process}` : process;
      rows.push({ label: heading, isHeading: true, lanes: [], height: LANE + 3 });
      for (const track of sketch.tracks.filter((track) => track.process === process)) {
        rows.push(layOut(track, names, origins[i] - earliest));
      }
    }
  });
  let top = RULER;
  for (const row of rows) [row.top, top] = [top, top + row.height];
  return rows;
}

function endOf({ lanes, haze }) {
  const hazeEnd = haze ? haze.start + haze.width * haze.levels.length : 0;
  return largest([hazeEnd, ...lanes.map((spans) => largest(spans.map((span) => span.end)))]);
}

class Timeline {
  // describe(name) gives further lines for a span's tip.
  constructor(parts, describe) {
    this.rows = rowsOf(parts);
    this.describe = describe;
    this.end = Math.max(largest(this.rows.map(endOf)), NARROWEST_VIEW_NS);
    this.height = this.rows.at(-1).top + this.rows.at(-1).height;
    [this.from, this.to] = [0, this.end];

    const shownHeight = Math.min(this.height, TALLEST_TIMELINE);
    this.canvas = html("canvas", {
      style: `height: ${shownHeight}px`,
      tabindex: 0,
      role: "img",
      "aria-label": "Timeline. Plus and minus zoom, and the arrow keys pan.",
      wheel: (event) => this.onWheel(event),
      pointerdown: (event) => this.canvas.setPointerCapture(event.pointerId),
      pointermove: (event) => this.onMove(event),
      pointerleave: () => (this.tip.hidden = true),
      dblclick: (event) => this.onDoubleClick(event),
      keydown: (event) => this.onKey(event),
    });
    this.scroller = html(
      "div",
      { class: "tracks", style: `height: ${shownHeight}px`, scroll: () => this.draw() },
      html("div", { style: `height: ${this.height}px` }, this.canvas),
    );
    this.tip = html("div", { class: "tip", hidden: "" });
    this.range = html("output", { class: "faint" });
    const controls = html(
      "div",
      { class: "tabs controls" },
      html("button", { click: () => this.zoom(0.5) }, "Zoom in"),
      html("button", { click: () => this.zoom(2) }, "Zoom out"),
      html("button", { click: () => this.show(0, this.end) }, "Show all"),
      this.range,
      html("span", { class: "faint hint" }, "Scroll to zoom, drag to pan, double-click a span"),
    );
    this.node = html("div", { class: "timeline" }, controls, this.scroller, this.tip);
    this.show(0, this.end);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get gutter() {
    return Math.min(170, this.canvas.clientWidth / 4);
  }

  get nsPerPixel() {
    return (this.to - this.from) / (this.canvas.clientWidth - this.gutter);
  }

  timeAt(x) {
    return this.from + (x - this.gutter) * this.nsPerPixel;
  }

  show(from, to) {
    const width = Math.min(Math.max(to - from, NARROWEST_VIEW_NS), this.end);
    this.from = Math.min(Math.max(from, 0), this.end - width);
    this.to = this.from + width;
    this.range.textContent = `${formatMicros(width / 1e3)} from ${formatMicros(this.from / 1e3)}`;
    this.draw();
  }

  showAround(from, to) {
    this.show(from - (to - from) / 20, to + (to - from) / 20);
  }

  zoom(factor, fixed = (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST_VIEW_NS / (this.to - this.from));
    this.show(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor);
  }

  pan(pixels) {
    this.show(this.from + pixels * this.nsPerPixel, this.to + pixels * this.nsPerPixel);
  }

  // Over the tracks' names, and when it cannot zoom out, the wheel scrolls as usual.
  onWheel(event) {
    const isWhole = this.to - this.from >= this.end;
    if (event.offsetX < this.gutter || (isWhole && event.deltaY > 0)) return;
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
    else this.zoom(2 ** (event.deltaY / 200), this.timeAt(event.offsetX));
  }

  onKey(event) {
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    const pixels = { ArrowLeft: -100, ArrowRight: 100 }[event.key];
    if (factor) this.zoom(factor);
    if (pixels) this.pan(pixels);
  }

  onMove(event) {
    const span = event.buttons ? null : this.spanAt(event);
    this.tip.hidden = !span;
    if (event.buttons) {
      this.scroller.scrollTop -= event.movementY;
      this.pan(-event.movementX);
    }
    if (!span) return;
    const lines = [formatMicros((span.end - span.start) / 1e3), ...this.describe(span.name)];
    this.tip.replaceChildren(html("b", {}, span.name), ...lines.map((t) => html("div", {}, t)));
    const left = Math.min(event.clientX + 12, innerWidth - this.tip.offsetWidth - 24);
    const top = Math.min(event.clientY + 16, innerHeight - this.tip.offsetHeight - 4);
    this.tip.style.translate = `${Math.max(left, 0)}px ${top}px`;
  }

  onDoubleClick(event) {
    const span = this.spanAt(event);
    if (span) this.showAround(span.start, span.end);
  }

  spanAt({ offsetX, offsetY }) {
    if (offsetX < this.gutter || offsetY < RULER) return null;
    const y = offsetY + this.scroller.scrollTop;
    const row = this.rows.findLast(({ top }) => top <= y);
    const spans = row.lanes[Math.floor((y - row.top) / LANE)] ?? [];
    const [from, to] = [this.timeAt(offsetX - 1), this.timeAt(offsetX + 1)];
    return spans.find((span) => span.start <= to && span.end >= from);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === 0) return;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    const style = getComputedStyle(this.canvas);
    const { gutter, nsPerPixel, from } = this;
    const frame = {
      pen,
      width,
      gutter,
      x: (time) => Math.min(Math.max(gutter + (time - from) / nsPerPixel, gutter), width),
      use: (colour) => (pen.fillStyle = style.getPropertyValue(`--${colour}`)),
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    for (const row of this.rows) {
      const y = row.top - this.scroller.scrollTop;
      if (y < height && y + row.height > RULER) this.drawRow(frame, row, y);
    }
    this.drawRuler(frame);
  }

  drawRow(frame, row, y) {
    const { pen, width, gutter, x, use } = frame;
    use("page");
    if (row.isHeading) pen.fillRect(0, y + 1, width, row.height - 3);
    use(row.isHeading ? "text" : "faint");
    write(pen, row.label, row.isHeading ? 4 : 12, y + 13, row.isHeading ? width : gutter - 18);
    row.lanes.forEach((spans, i) => this.drawLane(frame, spans, y + i * LANE));
    if (!row.haze) return;
    use("faint");
    const { start, width: step, levels } = row.haze;
    [...levels].forEach((level, i) => {
      const left = x(start + i * step);
      pen.globalAlpha = level > 0 ? 0.15 + level / 12 : 0;
      pen.fillRect(left, y + row.height - HAZE, x(start + (i + 1) * step) - left, HAZE - 2);
    });
    pen.globalAlpha = 1;
  }

  drawLane({ pen, x }, spans, y) {
    let painted = 0;
    for (const span of spans) {
      if (span.start > this.to) break;
      // Of the spans that end in one pixel, only the first is drawn.
      if (span.end < this.from || x(span.end) < painted) continue;
      const left = x(span.start);
      const width = Math.max(x(span.end) - left, 1);
      painted = left + width;
      pen.fillStyle = span.colour;
      pen.fillRect(left, y, width > 3 ? width - 0.7 : width, LANE - 1);
      pen.fillStyle = "#111722";
      if (width > 30) write(pen, span.name, left + 3, y + 12, width - 6, span.name.includes("/"));
    }
  }

  drawRuler({ pen, width, x, use }) {
    use("card");
    pen.fillRect(0, 0, width, RULER);
    const least = 130 * this.nsPerPixel;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
    const [unit, symbol] = this.to >= 1e9 ? [1e9, "s"] : this.to >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
    const digits = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
    use("faint");
    for (let i = Math.ceil(this.from / step); i * step < this.to; ++i) {
      pen.fillRect(x(i * step), 4, 1, RULER - 6);
      pen.fillText(`${((i * step) / unit).toFixed(digits)} ${symbol}`, x(i * step) + 4, 14);
    }
  }
}

// Shortens the text to fit.
function write(pen, text, x, y, room, keepsEnd = false) {
  const fitting = Math.floor((text.length * room) / pen.measureText(text).width);
  const kept = Math.max(fitting - 2, 1);
  const short = keepsEnd ? `…${text.slice(-kept)}` : `${text.slice(0, kept)}…`;
  pen.fillText(fitting >= text.length ? text : short, x, y, room);
}
