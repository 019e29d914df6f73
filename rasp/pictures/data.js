
"use strict";
// Reads the data that contents.py and packing.py wrote. A start token is at position -1.
// Users' text enters the page only as text nodes and attribute values.

const data = JSON.parse(document.getElementById("data").textContent);

// A focus is what the inspector describes: {table, row, position}, {pattern, position, key} or {box}. An element
// that stands for one has it as its `subject`. `position` is the one that the reader last went to.
const view = { first: 0, position: 0, stage: data.stages.length - 2, focus: null, held: false };

const byId = (id) => document.getElementById(id);
const clamp = (number, least, most) => Math.max(least, Math.min(most, number));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(label, action) {
  return Object.assign(element("button", "", label), { onclick: action });
}

// A table or the flow is one stop for Tab, and the arrow keys move within it.
function makeTabStop(group, target) {
  group.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
}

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

// Ascending numbers, with each run of three or more as a range: "0–3, 7, 8".
function ranges(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.at(-1) === number - 1) runs.at(-1).push(number);
    else runs.push([number]);
  }
  return runs.map((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run.join(", "))).join(", ");
}
