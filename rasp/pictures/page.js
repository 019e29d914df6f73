
// Builds the tables and the flow, and follows the pointer. Users' text enters the page only as text nodes.

const WINDOW = data.length <= 64 ? data.length : 20; // positions in a table at once
const MOST_ROWS = 200; // in a table, until all are asked for
const MOST_FIGURES = 48; // in a section, until all are asked for
const MOST_EDGES = 1500;
const MOST_ATTENTIONS = 12; // described at once
const byId = (id) => document.getElementById(id);
const sourceLines = document.querySelectorAll("#source li");
const view = { first: 0, stage: data.stages.length - 2, focus: null, held: false };
const tables = {};
const [figures, boxes, edges] = [[], [], []];
let lit = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(label, action) {
  return Object.assign(element("button", "", label), { onclick: action });
}

// ---- Tables. A row is {name, column, lines, patterns}; a focus is {table, row, position}, {pattern, ...} or {box}.

function residualRows() {
  return data.residual.dimensions.map((dimension) => {
    const writers = dimension.boxes.filter((box) => data.boxes[box].stage <= view.stage);
    const own = dimension.columns[view.stage];
    return {
      ...dimension,
      column: own,
      boxes: writers,
      patterns: writers.map((box) => data.boxes[box].pattern).filter((pattern) => pattern !== undefined),
      changed: view.stage ? own !== dimension.columns[view.stage - 1] : data.columns[own] !== "0",
    };
  });
}

function drawTable(id, rows, start) {
  const table = (tables[id] = { rows, start, all: tables[id]?.all, cells: new Map(), heading: new Map() });
  const positions = Array.from({ length: WINDOW }, (_, index) => view.first + index);
  if (start && !view.first) positions.unshift(-1);
  const numbers = positions.map((position) => element("th", "", position < 0 ? "" : position));
  const lines = [element("tr", "positions", element("th"), ...numbers)];
  if (id === "residual") {
    for (const position of positions) table.heading.set(position, element("td", "", tokenAt(position)));
    lines.push(element("tr", "tokens", element("th", "", "tokens"), ...table.heading.values()));
  }
  rows.forEach((row, index) => {
    if (!table.all && index >= MOST_ROWS / 2 && index < rows.length - MOST_ROWS / 2) {
      if (index > MOST_ROWS / 2) return;
      const more = button(`${rows.length - MOST_ROWS} more rows`, () => ((table.all = true), drawTables()));
      return lines.push(element("tr", "", element("th", "", more)));
    }
    const texts = positions.map((position) => valueAt(row.column, position, start));
    const largest = Math.max(...texts.map(Math.abs));
    const cells = texts.map((text, at) => {
      // A cell shows a rounded number, and the inspector shows all its digits.
      const brief = id === "residual" && Math.abs(text) < 100 ? Number(Number(text).toPrecision(3)) : text;
      const cell = element("td", text === "0" ? "zero" : "", brief);
      cell.subject = { table: id, row: index, position: positions[at] };
      if (id === "residual" && largest) {
        cell.style.background = `rgb(var(--tone${text < 0 ? 1 : 0}) / ${(0.16 * Math.abs(text)) / largest})`;
      }
      return [positions[at], cell];
    });
    table.cells.set(index, new Map(cells));
    const name = row.name + (row.weights ? " (weights)" : "");
    const kind = id === "trace" && !index ? "tokens" : row.output || row.changed ? "strong" : "";
    const heading = Object.assign(element("th", "", name), { title: name, scope: "row" });
    lines.push(element("tr", kind, heading, ...cells.map(([, cell]) => cell)));
  });
  if (id === "trace") table.heading = table.cells.get(0);
  byId(id).replaceChildren(...lines);
}

function drawTables() {
  drawTable("trace", data.trace, false);
  if (data.residual) drawTable("residual", residualRows(), data.residual.start);
  [...byId("stages").children].forEach((choice, stage) => choice.setAttribute("aria-pressed", stage === view.stage));
  if (view.focus) show(view.focus);
}

function moveWindow(first) {
  view.first = Math.max(0, Math.min(data.length - WINDOW, Math.round(first) || 0));
  byId("slider").value = view.first;
  if (document.activeElement !== byId("first")) byId("first").value = view.first;
  drawTables();
}

function reveal(position) {
  if (position < view.first || position >= view.first + WINDOW) moveWindow(position - WINDOW / 2);
}

// ---- The flow and the patterns

function drawFlow() {
  const stages = data.stages.map((title) => element("div", "stage", element("h3", "", title)));
  data.boxes.forEach((box, index) => {
    const parts = [element("b", "", box.title), element("span", "quiet", box.detail), element("code", "", box.serves ?? "")];
    boxes.push(element("div", box.pattern === undefined ? "box" : "box attends", ...parts));
    boxes[index].subject = { box: index };
    stages[box.stage].append(boxes[index]);
  });
  const holder = element("div");
  holder.innerHTML = "<svg><path/></svg>";
  const [drawing, path] = [holder.firstChild, holder.firstChild.firstChild];
  byId("flow").append(drawing, ...stages);
  const places = boxes.map((box) => ({
    left: box.offsetLeft,
    right: box.offsetLeft + box.offsetWidth,
    y: box.offsetTop + box.offsetHeight / 2,
  }));
  const links = data.boxes.flatMap((box, to) => box.sources.map((from) => [from, to]));
  for (const [from, to] of links.length > MOST_EDGES ? [] : links) {
    const [a, b] = [places[from], places[to]];
    const curve =
      data.boxes[from].stage === data.boxes[to].stage
        ? `M${a.right} ${a.y}C${a.right + 14} ${a.y} ${b.right + 14} ${b.y} ${b.right} ${b.y}`
        : `M${a.right} ${a.y}C${a.right + 22} ${a.y} ${b.left - 22} ${b.y} ${b.left} ${b.y}`;
    const line = drawing.appendChild(path.cloneNode());
    line.setAttribute("d", curve);
    edges.push({ to, line });
  }
}

function drawPatterns() {
  const painter = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) if (isIntersecting) paintPattern(target, data.patterns[target.pattern]);
    },
    { rootMargin: "1500px" },
  );
  data.patterns.forEach((pattern, index) => {
    const { size, margin, side } = geometry(pattern);
    const canvas = Object.assign(element("canvas"), { pattern: index, width: 1, height: 1 });
    canvas.style.width = canvas.style.height = `${margin + side}px`;
    const caption = element("figcaption", "", element("b", "", pattern.title), element("code", "", pattern.detail));
    const held = pattern.queries.length < size ? `the page holds ${pattern.queries.length} of its ${size} rows` : "";
    caption.append([pattern.note, held].filter(Boolean).join("; "));
    figures.push(element("figure", "", caption, canvas));
    const home = pattern.column === undefined ? "heads" : "own";
    const shown = byId(home).childElementCount;
    if (shown === MOST_FIGURES) {
      const unfold = () => [...byId(home).children].forEach((child) => (child.hidden = child.matches("button")));
      byId(home).append(button("Show the rest", unfold));
    }
    figures[index].hidden = shown >= MOST_FIGURES;
    byId(home).append(figures[index]);
    byId(`${home}-section`).hidden = false;
    painter.observe(canvas);
  });
}

// ---- What is pointed at

function light(target, className) {
  target?.classList.add(className);
  if (target) lit.push([target, className]);
}

function showLines(lines) {
  if (!lines.length) return "";
  for (const line of lines) light(sourceLines[line], "made");
  const [pane, first] = [byId("source"), sourceLines[lines[0]]];
  const top = first.offsetTop - pane.scrollTop;
  if (top < 0 || top + first.offsetHeight > pane.clientHeight) pane.scrollTop = first.offsetTop - pane.clientHeight / 4;
  const number = (line) => [...sourceLines[line].parentNode.children].indexOf(sourceLines[line]) + 1;
  const numbers = lines.slice(0, 8).map(number).join(", ") + (lines.length > 8 ? ", …" : "");
  return element("p", "", `Made by ${lines.length > 1 ? "lines" : "line"} ${numbers}.`);
}

function showAttention(index, position, tone) {
  const pattern = data.patterns[index];
  const own = pattern.column !== undefined;
  const result = own ? ` gives ${valueAt(pattern.column, position)}` : "";
  const block = element("div", "attended", element("p", "", element("code", "", own ? pattern.detail : pattern.title), result));
  block.style.setProperty("--tone", `var(--tone${tone % 4})`);
  light(figures[index], "made");
  const held = heldPosition(pattern, position);
  if (held !== position) {
    block.append(element("p", "quiet", `The word is too long for the page to hold this row. It holds that of ${held}.`));
    return block;
  }
  const runs = runsAt(pattern, position);
  block.append(element("p", "", `${pattern.verb} ${describeRuns(runs)}`));
  const marked = [...Object.values(tables).map((table) => table.heading), ...pattern.reads.map((row) => tables.trace.cells.get(row))];
  for (const [key, cell] of marked.flatMap((cells) => [...(cells ?? [])])) {
    const run = runAt(runs, key);
    if (!run) continue;
    cell.style.setProperty("--tone", `var(--tone${tone % 4})`);
    cell.style.setProperty("--strength", 0.08 + 0.37 * run.strength);
    light(cell, "marked");
  }
  if (WINDOW < data.length) {
    const strip = block.appendChild(Object.assign(element("canvas"), { width: 480, height: 1 }));
    const context = strip.getContext("2d");
    context.fillStyle = `rgb(${colour(`tone${tone % 4}`)})`;
    paintRow(context, pattern, runs, 0, 0, strip.width, 1);
    strip.onclick = (event) => moveWindow((event.offsetX / strip.clientWidth) * data.length - WINDOW / 2);
  }
  return block;
}

function lightBoxes(chosen) {
  for (const box of chosen) light(boxes[box], "made");
  for (const { to, line } of edges) if (chosen.includes(to)) light(line, "made");
}

const boxesWhere = (test) => data.boxes.flatMap((box, index) => (test(box) ? [index] : []));
const boxName = (box) => `${data.stages[box.stage]}, ${box.title}`;

function showValue({ table: id, row: index, position }) {
  const table = tables[id];
  const row = table.rows[index];
  light(table.cells.get(index)?.get(position), "chosen");
  for (const used of row.uses ?? []) light(table.cells.get(used)?.get(position), "used");
  lightBoxes(row.boxes ?? boxesWhere((box) => box.names.includes(row.name)));
  const value = valueAt(row.column, position, table.start);
  const notes = [];
  if (row.boxes) notes.push(`Written by ${row.boxes.map((box) => boxName(data.boxes[box])).join("; ") || "nothing so far"}.`);
  if (row.uses?.length) notes.push(`Reads ${row.uses.map((used) => table.rows[used].name).join(", ")} at this position.`);
  if (row.patterns.length > MOST_ATTENTIONS) notes.push(`The first ${MOST_ATTENTIONS} of ${row.patterns.length} attentions:`);
  return [
    element("h3", "", `${row.name} at ${position < 0 ? "the start token" : position} is ${value}`),
    showLines(row.lines),
    ...notes.map((note) => element("p", "", note)),
    ...row.patterns.slice(0, MOST_ATTENTIONS).map((pattern, tone) => showAttention(pattern, position, tone)),
  ];
}

function showPair({ pattern: index, position, key }) {
  const pattern = data.patterns[index];
  const query = heldPosition(pattern, position);
  const run = runAt(runsAt(pattern, query), key);
  const place = (at) => (at < 0 ? "the start token" : `${at} “${tokenAt(at)}”`);
  const weight = pattern.column === undefined ? `weight ${run?.weight ?? 0}` : run ? "used" : "not used";
  lightBoxes(boxesWhere((box) => box.pattern === index));
  for (const table of Object.values(tables)) light(table.heading.get(query), "chosen");
  return [
    element("h3", "", pattern.title),
    showLines(pattern.lines),
    element("p", "", `From ${place(query)} to ${place(key)}: ${weight}.`),
    showAttention(index, query, 0),
  ];
}

function showBox({ box: index }) {
  const box = data.boxes[index];
  lightBoxes([index]);
  light(figures[box.pattern], "made");
  const listed = (verb, dimensions = []) => {
    const names = dimensions.slice(0, 24).map((dimension) => element("li", "", data.residual.dimensions[dimension].name));
    const more = dimensions.length > names.length ? [element("li", "quiet", `${dimensions.length} in all`)] : [];
    return names.length ? element("div", "", verb, element("ul", "", ...names, ...more)) : "";
  };
  const heading = [element("h3", "", boxName(box)), element("p", "quiet", box.detail)];
  return [...heading, showLines(box.lines), listed("Reads", box.reads), listed("Writes", box.writes)];
}

function show(focus) {
  for (const [target, className] of lit) target.classList.remove(className);
  lit = [];
  view.focus = focus;
  const describe = "table" in focus ? showValue : "pattern" in focus ? showPair : showBox;
  const note = view.held ? element("p", "quiet", "Held. Escape lets go.") : "";
  byId("inspector").replaceChildren(...describe(focus), note);
}

function focusOf(event) {
  const { pattern } = event.target;
  if (typeof pattern !== "number") return event.target.closest("td, .box")?.subject;
  const [position, key] = positionsUnder(event, data.patterns[pattern]);
  return { pattern, position, key };
}

const isShown = (focus) => JSON.stringify(focus) === JSON.stringify(view.focus);

for (const type of ["mouseover", "mousemove"]) {
  document.querySelector("main").addEventListener(type, (event) => {
    const focus = focusOf(event);
    if (focus && !view.held && !isShown(focus)) show(focus);
  });
}

document.querySelector("main").addEventListener("click", (event) => {
  const focus = focusOf(event);
  if (!focus) return;
  view.held = !(view.held && isShown(focus));
  if ("pattern" in focus) reveal(focus.position);
  show(focus);
});

document.addEventListener("keydown", (event) => {
  const { focus } = view;
  if (!view.held || event.target.matches("input")) return;
  if (event.key === "Escape") {
    view.held = false;
    return show(focus);
  }
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || !("table" in focus)) return;
  event.preventDefault();
  const { rows, start } = tables[focus.table];
  const row = Math.max(0, Math.min(rows.length - 1, focus.row + step[0]));
  const position = Math.max(start ? -1 : 0, Math.min(data.length - 1, focus.position + step[1]));
  reveal(position);
  show({ table: focus.table, row, position });
  tables[focus.table].cells.get(row)?.get(position).scrollIntoView({ block: "nearest", inline: "nearest" });
});

for (const note of document.querySelectorAll(".overview")) note.hidden = data.length <= OVERVIEW;
byId("window").hidden = WINDOW === data.length;
for (const control of [byId("first"), byId("slider")]) {
  control.max = data.length - WINDOW;
  control.oninput = () => moveWindow(control.value);
}
if (data.residual) {
  byId("residual-section").hidden = false;
  data.stages.slice(0, -1).forEach((title, stage) => {
    byId("stages").append(button(stage ? `after ${title}` : title, () => ((view.stage = stage), drawTables())));
  });
}
drawTables();
drawFlow();
drawPatterns();
