
"use strict";
// Reads the data that contents.py and packing.py wrote, and draws attention. A start token is at position -1.

const data = JSON.parse(document.getElementById("data").textContent);
const LABELLED = 40; // the longest word whose patterns have a label for each token
const OVERVIEW = 240; // pixels

const columns = new Map();
function column(index) {
  if (!columns.has(index)) columns.set(index, data.columns[index].split(" "));
  return columns.get(index);
}

function valueAt(index, position, start = false) {
  const cells = column(index);
  return cells[cells.length === 1 ? 0 : position + start];
}

const tokenAt = (position) => (position < 0 ? "start" : valueAt(0, position));
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// The index of `query` among the rows that the page holds, or of the nearest row before it.
function heldIndex(pattern, query) {
  let [low, high] = [0, pattern.queries.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (pattern.queries[middle] <= query) low = middle;
    else high = middle - 1;
  }
  return low;
}

const heldPosition = (pattern, position) => pattern.queries[heldIndex(pattern, position + pattern.start)] - pattern.start;

function edgesOf(where, pattern) {
  if (Array.isArray(where)) return where;
  if (typeof where === "object") {
    const whole = edgesOf(JSON.parse(pattern.rows[where.of])[0], pattern);
    return [where.from, ...whole.filter((edge) => where.from < edge && edge < where.to), where.to];
  }
  const bytes = atob(where);
  const edges = [];
  for (let key = 0; key <= 8 * bytes.length; key++) {
    const bit = (bytes.charCodeAt(key >> 3) >> (7 - (key & 7))) & 1;
    if (bit !== edges.length % 2) edges.push(key);
  }
  return edges;
}

// Runs of positions, `from` up to but not including `to`, that have one weight. A program's attention has no weights.
function runsAt(pattern, position) {
  const [where, weights] = JSON.parse(pattern.rows[pattern.kinds[heldIndex(pattern, position + pattern.start)]]);
  const edges = edgesOf(where, pattern);
  const top = weights.reduce((a, b) => Math.max(a, b), 0);
  const runs = [];
  for (let index = 0; index < edges.length; index += 2) {
    const [from, to] = [edges[index] - pattern.start, edges[index + 1] - pattern.start];
    if (weights.length < 2) runs.push({ from, to, weight: weights[0], strength: 1 });
    else {
      for (let key = from; key < to; key++) {
        const weight = weights[runs.length];
        runs.push({ from: key, to: key + 1, weight, strength: weight / top });
      }
    }
  }
  return runs;
}

const runAt = (runs, position) => runs.find((run) => run.from <= position && position < run.to);

function describeRuns(runs) {
  const count = runs.reduce((sum, run) => sum + run.to - run.from, 0);
  if (!count) return "no position";
  const even = runs.every((run) => run.weight === runs[0].weight);
  const name = (position) => (position < 0 ? "start" : position);
  const listed = (even ? runs : [...runs].sort((a, b) => b.weight - a.weight)).slice(0, 12).map((run) => {
    const last = run.to - 1;
    const place = last === run.from ? name(last) : `${name(run.from)}${last === run.from + 1 ? ", " : "–"}${last}`;
    return even ? place : `${place} (${run.weight})`;
  });
  const places = listed.join(", ") + (runs.length > listed.length ? ", …" : "");
  if (count === 1) return runs[0].from < 0 ? "the start token" : `position ${places}`;
  const share = even && runs[0].weight !== undefined ? `, each with weight ${runs[0].weight}` : "";
  return `${count} positions${share}: ${places}`;
}

function geometry(pattern) {
  const size = data.length + pattern.start;
  if (data.length > LABELLED) return { size, margin: 16, side: OVERVIEW };
  const widest = Math.max(...column(0).map((token) => token.length), pattern.start ? 5 : 1);
  const step = Math.max(11, Math.min(22, Math.floor(190 / size)));
  return { size, margin: 8 + 7 * Math.min(widest, 6), side: step * size, step };
}

// Several keys may share a pixel, which then shows the strongest: a lone key must not vanish in a long word.
function paintRow(context, pattern, runs, left, top, pixels, height) {
  const scale = pixels / (data.length + pattern.start);
  const strengths = new Float32Array(pixels);
  for (const run of runs) {
    const from = Math.floor((run.from + pattern.start) * scale + 1e-9);
    const to = Math.max(from + 1, Math.floor((run.to + pattern.start) * scale + 1e-9));
    for (let x = from; x < to; x++) strengths[x] = Math.max(strengths[x], run.strength);
  }
  for (let x = 0, from = 0; x < pixels; x++) {
    if (strengths[x + 1] === strengths[x]) continue;
    context.globalAlpha = strengths[x];
    context.fillRect(left + from, top, x + 1 - from, height);
    from = x + 1;
  }
  context.globalAlpha = 1;
}

function paintPattern(canvas, pattern) {
  const { size, margin, side, step } = geometry(pattern);
  canvas.width = canvas.height = (margin + side) * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = `rgb(${colour("tone0")} / 0.08)`;
  context.fillRect(margin, margin, side, side);
  context.fillStyle = `rgb(${colour("tone0")})`;
  const bands = Math.min(size, side);
  for (let band = 0; band < bands; band++) {
    const runs = runsAt(pattern, Math.floor((band * size) / bands) - pattern.start);
    const [top, bottom] = [band, band + 1].map((edge) => Math.floor((edge * side) / bands));
    paintRow(context, pattern, runs, margin, margin + top, side, bottom - top);
  }
  context.fillStyle = colour("quiet");
  context.font = `${step && step < 13 ? 10 : 11}px ${colour("mono")}`;
  context.textBaseline = "middle";
  const write = (text, x, y, align, turned) => {
    context.save();
    context.translate(x, y);
    if (turned) context.rotate(-Math.PI / 2);
    context.textAlign = align;
    context.fillText(text, 0, 0);
    context.restore();
  };
  if (!step) {
    write("0", margin, 8, "left");
    write(data.length - 1, margin + side, 8, "right");
    write(data.length - 1, 8, margin + side, "left", true);
    return;
  }
  for (let index = 0; index < size; index++) {
    const letters = [...tokenAt(index - pattern.start)];
    const label = letters.length > 6 ? `${letters.slice(0, 5).join("")}…` : letters.join("");
    const middle = margin + (index + 0.5) * step;
    write(label, margin - 4, middle, "right");
    if (letters.length > 1) write(label, middle, margin - 4, "left", true);
    else write(label, middle, margin - 8, "center");
    context.clearRect(margin + (index + 1) * step - 1, margin, 1, side);
    context.clearRect(margin, margin + (index + 1) * step - 1, side, 1);
  }
}

// The query and the key under the pointer.
function positionsUnder(event, pattern) {
  const { size, margin, side } = geometry(pattern);
  const along = (pixel) => Math.min(size - 1, Math.max(0, Math.floor(((pixel - margin) / side) * size))) - pattern.start;
  return [along(event.offsetY), along(event.offsetX)];
}
