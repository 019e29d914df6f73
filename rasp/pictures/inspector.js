
// Describes a focus, and lights what has to do with it elsewhere on the page.

const MOST_ATTENTIONS = 12; // described at once
const sourceLines = document.querySelectorAll("#source li");
let lit = [];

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
    const across = block.appendChild(strip(runs, tone % 4));
    across.onclick = (event) => jumpTo(Math.floor((event.offsetX / across.clientWidth) * data.length));
  }
  return block;
}

function lightBoxes(chosen) {
  for (const box of chosen) light(boxes[box], "made");
  for (const { to, line } of edges) if (chosen.includes(to)) light(line, "made");
}

function showValue({ table: id, row: index, position }) {
  const table = tables[id];
  const row = table.rows[index];
  light(table.cells.get(index)?.get(position), "chosen");
  for (const used of row.uses ?? []) light(table.cells.get(used)?.get(position), "used");
  lightBoxes(row.boxes ?? boxesWhere((box) => box.names.includes(row.name)));
  const value = valueAt(row.exact, position, table.start);
  const notes = [];
  if (differsAt(id, index, position)) {
    const other = valueAt(data.trace[disputes.get(index).other].exact, position);
    notes.push(row.weights ? `That differs from the program, which gives ${other}.` : `The weights differ: they give ${other}.`);
  }
  if (data.prompt !== null && position >= data.prompt) notes.push(`Step ${position - data.prompt + 1} generated this position.`);
  if (id === "residual") notes.push(`Dimension ${index}.`);
  if (row.boxes) notes.push(`Written by ${row.boxes.map((box) => boxName(data.boxes[box])).join("; ") || "nothing so far"}.`);
  if (row.uses?.length) notes.push(`Reads ${row.uses.map((used) => table.rows[used].name).join(", ")} at this position.`);
  if (row.patterns.length > MOST_ATTENTIONS) notes.push(`The first ${MOST_ATTENTIONS} of ${row.patterns.length} attentions:`);
  return [
    element("h3", "", `${row.name}${row.weights ? " (weights)" : ""} at ${position < 0 ? "the start token" : position} is ${value}`),
    showLines(row.lines),
    ...notes.map((note) => element("p", "", note)),
    ...row.patterns.slice(0, MOST_ATTENTIONS).map((pattern, tone) => showAttention(pattern, position, tone)),
  ];
}

function showPair(focus) {
  const { pattern: index, position: query, key } = focus;
  const pattern = data.patterns[index];
  placeCursor(focus);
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

// Dimensions by number, each with its label unless the model has none.
function dimensionList(title, dimensions, sources = []) {
  const all = data.residual.dimensions;
  const labelled = dimensions.filter((number) => all[number].name !== `x${number}`);
  const numbers = `${dimensions.length > 1 ? "dimensions" : "dimension"} ${ranges(dimensions)}`;
  const names = new Set(sources.map((source) => (data.boxes[source].stage ? boxName(data.boxes[source]) : "the embedding")));
  const origin = names.size ? `, from ${[...names].join("; ")}` : "";
  const items = labelled.map((number) => element("li", "", `${number}: ${all[number].name}`));
  const summary = element("p", "", element("b", "", title), `: ${dimensions.length ? numbers : "nothing"}${origin}`);
  return element("div", "dimensions", summary, items.length ? element("ul", "", ...items) : "");
}

function showBox({ box: index }) {
  const box = data.boxes[index];
  lightBoxes([index]);
  light(figures[box.pattern], "made");
  return [
    element("h3", "", boxName(box)),
    element("p", "quiet", box.detail),
    showLines(box.lines),
    box.idle ? element("p", "", "Nothing leads from this part to a readout, so it is joined to no other.") : "",
    ...(box.inputs ?? []).map(({ name, dimensions, sources }) => dimensionList(name, dimensions, sources)),
    box.writes?.length ? dimensionList("Writes", box.writes) : "",
  ];
}

function show(focus) {
  for (const [target, className] of lit) target.classList.remove(className);
  lit = [];
  view.focus = focus;
  if (!("pattern" in focus)) gridCursor.remove();
  const describe = "table" in focus ? showValue : "pattern" in focus ? showPair : showBox;
  const note = view.held ? element("p", "quiet", "Held. Escape lets go. Enter brings the keys here, and Escape takes them back.") : "";
  byId("inspector").replaceChildren(...describe(focus), note);
  byId("inspector").scrollTop = 0;
}
