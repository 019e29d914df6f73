
// Attention patterns as grids: a row for each query and a column for each key.

const LABELLED = 40; // the longest word whose grids have a label for each token
const OVERVIEW = 240; // pixels to a side of any other grid
const DOT = 3; // the radius of a mark that stands alone, in pixels
const MOST_FIGURES = 48; // in a section, until all are asked for
const SHADES = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const figures = [];
const gridCursor = element("div", "cursor");

function geometry(pattern) {
  const size = data.length + pattern.start;
  if (data.length > LABELLED) return { size, margin: 16, side: OVERVIEW, whole: 16 + OVERVIEW + DOT };
  const widest = Math.max(...column(0).map((token) => token.length), pattern.start ? 5 : 1);
  const [step, margin] = [clamp(Math.floor(190 / size), 11, 22), 8 + 7 * Math.min(widest, 6)];
  return { size, margin, side: step * size, step, whole: margin + step * size };
}

// The shade of each point from 0 to 1, row after row.
function shadesOf({ picture }) {
  if (picture.unpacked) return picture.unpacked;
  const shades = (picture.unpacked = new Float32Array(picture.points ** 2));
  let at = 0;
  for (const [, letter, count] of picture.shades.matchAll(/(\D)(\d*)/g)) {
    shades.fill(SHADES.indexOf(letter) / (SHADES.length - 1), at, (at += Number(count || 1)));
  }
  return shades;
}

function paintMarks(context, pattern) {
  const { margin, side } = geometry(pattern);
  const [{ points, lonely }, shades] = [pattern.picture, shadesOf(pattern)];
  const edge = (point) => margin + Math.floor((point * side) / points);
  context.fillStyle = `rgb(${colour("tone0")} / 0.08)`;
  context.fillRect(margin, margin, side, side);
  context.fillStyle = `rgb(${colour("tone0")})`;
  for (let y = 0; y < points; y++) {
    for (let x = 0, from = 0; x < points; x++) {
      const shade = shades[y * points + x];
      if (x + 1 < points && shades[y * points + x + 1] === shade) continue;
      context.globalAlpha = shade;
      context.fillRect(edge(from), edge(y), edge(x + 1) - edge(from), edge(y + 1) - edge(y));
      from = x + 1;
    }
  }
  context.globalAlpha = 1;
  for (const [y, x] of lonely) {
    context.beginPath();
    context.arc((edge(x) + edge(x + 1)) / 2, (edge(y) + edge(y + 1)) / 2, DOT, 0, 2 * Math.PI);
    context.fill();
  }
}

function paintLabels(context, pattern) {
  const { size, margin, side, step } = geometry(pattern);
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

function paintGrid(canvas) {
  const pattern = data.patterns[canvas.pattern];
  const { size, margin, side, whole } = geometry(pattern);
  canvas.width = canvas.height = whole * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  paintMarks(context, pattern);
  paintLabels(context, pattern);
  if (data.prompt === null) return;
  const at = margin + Math.round(((data.prompt + pattern.start) * side) / size) - 0.5;
  context.strokeStyle = colour("ink");
  context.setLineDash([4, 2]);
  context.stroke(new Path2D(`M${at} ${margin}v${side}M${margin} ${at}h${side}`));
}

// One row across the whole word. Keys that share a pixel show the strongest, so a lone key does not vanish.
function strip(runs, tone) {
  const canvas = Object.assign(element("canvas"), { width: Math.min(data.length, 160), height: 1, ariaHidden: true });
  const strengths = new Float32Array(canvas.width);
  const pixel = (position) => Math.floor((Math.max(0, position) * canvas.width) / data.length);
  for (const { from, to, strength } of runs) {
    for (let x = pixel(from); x <= pixel(to - 1); x++) strengths[x] = Math.max(strengths[x], strength);
  }
  const context = canvas.getContext("2d");
  strengths.forEach((strength, x) => {
    context.fillStyle = `rgb(${colour(`tone${tone}`)} / ${strength})`;
    context.fillRect(x, 0, 1, 1);
  });
  return canvas;
}

function figureOf(pattern, index) {
  const { size, whole } = geometry(pattern);
  const canvas = Object.assign(element("canvas"), { pattern: index, width: 1, height: 1, tabIndex: 0 });
  // This role makes a screen reader pass the arrow keys on.
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", `Attention grid of ${pattern.title}: ${pattern.detail}`);
  const caption = element("figcaption", "", element("b", "", pattern.title), element("code", "", pattern.detail));
  const notes = [
    pattern.note,
    pattern.picture.seen < size && `drawn from ${pattern.picture.seen} of its ${size} rows`,
    pattern.queries.length < pattern.picture.seen && `the page holds ${pattern.queries.length} of its ${size} rows`,
  ];
  caption.append(notes.filter(Boolean).join("; "));
  const figure = element("figure", "", caption, element("div", "grid", canvas));
  figure.style.setProperty("--side", `${whole}px`);
  return Object.assign(figure, { canvas });
}

function unfoldFigures(home) {
  for (const child of home.children) child.hidden = child.matches("button");
  home.children[MOST_FIGURES + 1].canvas.focus();
}

function drawGrids() {
  const paintNear = (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && paintGrid(target));
  const painter = new IntersectionObserver(paintNear, { rootMargin: "1500px" });
  data.patterns.forEach((pattern, index) => {
    const home = byId(pattern.column === undefined ? "heads" : "own");
    if (home.childElementCount === MOST_FIGURES) home.append(button("Show the rest", () => unfoldFigures(home)));
    figures.push(Object.assign(figureOf(pattern, index), { hidden: home.childElementCount > MOST_FIGURES }));
    home.append(figures[index]);
    home.parentNode.hidden = false;
    painter.observe(figures[index].canvas);
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = () => {
    for (const { canvas } of figures) if (canvas.width > 1) paintGrid(canvas);
  };
  for (const note of document.querySelectorAll(".overview")) note.hidden = data.length <= OVERVIEW;
}

// In shares of the grid, which a narrow screen shrinks.
function placeCursor({ pattern: index, position, key }) {
  const pattern = data.patterns[index];
  const { size, margin, side, whole } = geometry(pattern);
  const middle = (at) => `${(100 * (margin + ((at + pattern.start + 0.5) * side) / size)) / whole}%`;
  Object.assign(gridCursor.style, { left: middle(key), top: middle(position), width: `${(100 * side) / size / whole}%` });
  if (gridCursor.previousSibling !== figures[index].canvas) figures[index].canvas.after(gridCursor);
}

// The pair under the pointer. Where a marked point stands for many, it is the pair that made the mark.
function pairUnder({ target, offsetX, offsetY }) {
  const pattern = data.patterns[target.pattern];
  const { size, margin, side, whole } = geometry(pattern);
  const { points, lonely } = pattern.picture;
  const along = (pixel) => clamp(Math.floor((((pixel * whole) / target.clientWidth - margin) / side) * points), 0, points - 1);
  const under = [along(offsetY), along(offsetX)];
  const isNear = (dot) => Math.hypot(dot[0] - under[0], dot[1] - under[1]) * (side / points) <= DOT + 1;
  const shadeAt = ([y, x]) => shadesOf(pattern)[y * points + x];
  const [y, x] = (!shadeAt(under) && lonely.find(isNear)) || under;
  const first = (point) => Math.ceil((point * size) / points) - pattern.start;
  const least = shadeAt([y, x]) - 1 / SHADES.length;
  for (let position = first(y); least > 0 && position < first(y + 1); position++) {
    if (heldPosition(pattern, position) !== position) continue;
    const run = runsAt(pattern, position).find((run) => run.to > first(x) && run.from < first(x + 1) && run.strength > least);
    if (run) return { pattern: target.pattern, position, key: Math.max(run.from, first(x)) };
  }
  return { pattern: target.pattern, position: heldPosition(pattern, first(y)), key: first(x) };
}

// Where Tab enters a grid: at the reader's position, and the key that it attends to most.
function pairAtEntry(index) {
  const pattern = data.patterns[index];
  const position = heldPosition(pattern, Math.max(0, view.position));
  return { pattern: index, position, key: runsAt(pattern, position).find((run) => run.strength === 1)?.from ?? position };
}

// Up and down go by the rows that the page holds.
function movedPair({ pattern: index, position, key }, down, right) {
  const pattern = data.patterns[index];
  const row = clamp(heldIndex(pattern, position + pattern.start) + down, 0, pattern.queries.length - 1);
  const [query, least] = [pattern.queries[row] - pattern.start, pattern.start ? -1 : 0];
  return { pattern: index, position: query, key: clamp(key + right, least, data.length - 1) };
}
