
// The trace and the residual stream, a window of positions at a time. A row is {name, column, lines, patterns}.

const WINDOW = data.length <= 64 ? data.length : 20; // positions in a table at once
const MOST_ROWS = 200; // in a table, until all are asked for
const LONGEST_CELL = 60; // characters; the inspector shows the rest
const tables = {};

// For each row of the trace, the positions at which the weights and the program differ, and the other's row.
const disputes = new Map();
data.trace.forEach(({ against, differs }, row) => {
  if (!differs?.length) return;
  disputes.set(row, { other: against, positions: new Set(differs) });
  disputes.set(against, { other: row, positions: new Set(differs) });
});
const differsAt = (id, row, position) => id === "trace" && disputes.get(row)?.positions.has(position);

function residualRows() {
  return data.residual.dimensions.map((dimension) => {
    const writers = dimension.boxes.filter((box) => data.boxes[box].stage <= view.stage);
    const own = dimension.columns[view.stage];
    return {
      ...dimension,
      column: own,
      exact: own,
      boxes: writers,
      patterns: writers.map((box) => data.boxes[box].pattern).filter((pattern) => pattern !== undefined),
      changed: view.stage ? own !== dimension.columns[view.stage - 1] : data.columns[own] !== "0",
    };
  });
}

// As few digits as tell the numbers apart, short of those that are only the noise of their type.
function rounded(texts) {
  const at = (digits) =>
    texts.map((text) => {
      if (!text.includes(".")) return text;
      const whole = Math.trunc(Math.abs(text)).toFixed().length;
      return String(Number(Number(text).toPrecision(Math.max(digits, whole + 1))));
    });
  const distinct = new Set(at(data.residual.digits - 1)).size;
  let digits = 3;
  while (new Set(at(digits)).size < distinct) digits++;
  return at(digits);
}

function nameCell(name, dimension) {
  const label = element("span", "", name);
  if (dimension !== undefined) label.dataset.dimension = dimension;
  return Object.assign(element("th", "", label), { scope: "row" });
}

function placed(cell, position) {
  if (position + 1 === data.prompt) cell.classList.add("ends-prompt");
  return cell;
}

function headRows(table, positions) {
  const numbers = positions.map((position) => placed(position < 0 ? element("td") : element("th", "", position), position));
  table.numbers = new Map(positions.map((position, at) => [position, numbers[at]]));
  const rows = [element("tr", "positions", element("td"), ...numbers)];
  if (data.prompt === null) return rows;
  const given = positions.filter((position) => position < data.prompt).length;
  const spans = Object.entries({ prompt: given, generated: positions.length - given }).filter(([, count]) => count);
  const names = spans.map(([name, colSpan]) => Object.assign(element("th", name, name), { colSpan }));
  return [element("tr", "phases", element("td"), ...names), ...rows];
}

function valueCells(id, index, positions) {
  const { rows, start } = tables[id];
  const differs = positions.map((position) => differsAt(id, index, position));
  const values = positions.map((position, at) => valueAt(rows[index][differs[at] ? "exact" : "column"], position, start));
  const largest = Math.max(...values.map(Math.abs));
  return (id === "residual" ? rounded(values) : values).map((text, at) => {
    const brief = text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL / 2)}…${text.slice(-LONGEST_CELL / 2)}` : text;
    const cell = placed(element("td", differs[at] ? "differs" : text === "0" ? "zero" : "", brief), positions[at]);
    if (id === "residual" && largest) {
      cell.style.background = `rgb(var(--tone${text < 0 ? 1 : 0}) / ${(0.16 * Math.abs(text)) / largest})`;
    }
    return Object.assign(cell, { tabIndex: -1, subject: { table: id, row: index, position: positions[at] } });
  });
}

function drawTable(id, rows, start) {
  // `row` is where Tab enters, and `all` says whether a long table has been unfolded.
  const table = (tables[id] = Object.assign(tables[id] ?? { row: 0, all: false }, { rows, start, cells: new Map() }));
  const positions = Array.from({ length: WINDOW }, (_, index) => view.first + index);
  if (start && !view.first) positions.unshift(-1);
  const lines = headRows(table, positions);
  if (id === "residual") {
    table.heading = new Map(positions.map((position) => [position, placed(element("td", "", tokenAt(position)), position)]));
    lines.push(element("tr", "tokens", nameCell("tokens"), ...table.heading.values()));
  }
  rows.forEach((row, index) => {
    if (!table.all && index >= MOST_ROWS / 2 && index < rows.length - MOST_ROWS / 2) {
      if (index > MOST_ROWS / 2) return;
      const more = button(`${rows.length - MOST_ROWS} more rows`, () => hold({ table: id, row: index, position: view.first }));
      return lines.push(element("tr", "", element("th", "", more)));
    }
    const cells = valueCells(id, index, positions);
    table.cells.set(index, new Map(positions.map((position, at) => [position, cells[at]])));
    const kind = id === "trace" && !index ? "tokens" : row.output || row.changed ? "strong" : "";
    const name = nameCell(row.name + (row.weights ? " (weights)" : ""), id === "residual" ? index : undefined);
    lines.push(element("tr", kind, name, ...cells));
  });
  if (id === "trace") table.heading = table.cells.get(0);
  byId(id).replaceChildren(...lines);
}

function drawTables() {
  drawTable("trace", data.trace, false);
  if (data.residual) drawTable("residual", residualRows(), data.residual.start);
  [...byId("stages").children].forEach((choice, stage) => choice.setAttribute("aria-pressed", stage === view.stage));
}

// Brings a position into both tables and into sight. If the window must move, it starts at `first`.
function goTo(position, first) {
  view.position = position;
  if (first !== undefined || Math.max(0, position) < view.first || position >= view.first + WINDOW) {
    view.first = clamp(first ?? position - (WINDOW >> 1), 0, data.length - WINDOW);
    drawTables();
  }
  byId("slider").value = position;
  if (document.activeElement !== byId("first")) byId("first").value = Math.max(0, position);
  for (const [id, table] of Object.entries(tables)) {
    const shown = table.numbers.has(position) ? position : 0;
    byId(id).querySelector(".current")?.classList.remove("current");
    table.numbers.get(shown).classList.add("current");
    makeTabStop(byId(id), table.cells.get(table.row).get(shown));
    // The names stay put and cover what scrolls under them, so they do not count as room.
    const pane = byId(id).parentNode;
    const [names, cell] = [byId(id).rows[0].cells[0], table.numbers.get(shown)].map((part) => part.getBoundingClientRect());
    const beyond = Math.max(0, Math.ceil(cell.right - pane.getBoundingClientRect().right));
    pane.scrollLeft += Math.min(beyond, Math.floor(cell.left - names.right));
  }
}

function revealValue({ table: id, row, position }) {
  const table = tables[id];
  table.row = row;
  if (!table.cells.has(row)) {
    table.all = true;
    drawTables();
  }
  goTo(position);
  return table.cells.get(row).get(position);
}

function movedValue({ table, row, position }, down, right) {
  const { rows, start } = tables[table];
  return { table, row: clamp(row + down, 0, rows.length - 1), position: clamp(position + right, start ? -1 : 0, data.length - 1) };
}
