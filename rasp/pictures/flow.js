
// The parts of a model in columns, with a line from each to those that it reads.

const MOST_EDGES = 1500;
const [boxes, edges] = [[], []];
const boxName = (box) => `${data.stages[box.stage]}, ${box.title}`;
const boxesWhere = (test) => data.boxes.flatMap((box, index) => (test(box) ? [index] : []));

function drawFlow() {
  const stages = data.stages.map((title) => element("div", "stage", element("h3", "", title)));
  data.boxes.forEach((box, index) => {
    const parts = [element("b", "", box.title), element("span", "quiet", box.detail), element("code", "", box.serves ?? "")];
    boxes.push(element("div", box.pattern === undefined ? "box" : "box attends", ...parts));
    Object.assign(boxes[index], { subject: { box: index }, tabIndex: index ? -1 : 0 }).setAttribute("role", "button");
    stages[box.stage].append(boxes[index]);
  });
  const holder = element("div");
  holder.innerHTML = "<svg aria-hidden=true><path/></svg>";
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

function movedBox({ box }, down, right) {
  const stages = data.stages.map((_, stage) => boxesWhere((other) => other.stage === stage)).filter((found) => found.length);
  const from = stages.findIndex((stage) => stage.includes(box));
  const to = stages[clamp(from + right, 0, stages.length - 1)];
  return { box: to[clamp(stages[from].indexOf(box) + down, 0, to.length - 1)] };
}
