
// Follows the pointer and the keys, and starts the page.

// How far each key moves, down and to the right.
const STEPS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-Math.max(10, Math.ceil(data.length / 20)), 0],
  PageDown: [Math.max(10, Math.ceil(data.length / 20)), 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};
const CORNERS = { Home: [-Infinity, -Infinity], End: [Infinity, Infinity] }; // with Control
const MOST_LISTED = 8; // positions at which the weights differ

const isShown = (focus) => JSON.stringify(focus) === JSON.stringify(view.focus);
const isGrid = (target) => typeof target.pattern === "number";
const focusUnder = (event) => (isGrid(event.target) ? pairUnder(event) : event.target.closest("td, .box")?.subject);

// Keeps the inspector on a focus, gives it the keys, and scrolls it into sight.
function hold(focus) {
  view.held = true;
  let target;
  if ("table" in focus) target = revealValue(focus);
  else if ("box" in focus) makeTabStop(byId("flow"), (target = boxes[focus.box]));
  else {
    goTo(focus.position);
    target = figures[focus.pattern].canvas;
  }
  show(focus);
  target.focus({ preventScroll: true });
  (isGrid(target) ? gridCursor : target).scrollIntoView({ block: "nearest", inline: "nearest" });
}

function letGo(focus) {
  view.held = false;
  show(focus);
}

// A held value or pair comes along, but the keys stay with the control that asked.
function jumpTo(wanted) {
  const position = clamp(Math.round(wanted) || 0, 0, data.length - 1);
  goTo(position, position);
  if (!view.focus) return;
  if (!view.held || "box" in view.focus) show(view.focus);
  else show("table" in view.focus ? { ...view.focus, position } : pairAtEntry(view.focus.pattern));
}

function onKey(event) {
  const { target, key } = event;
  if (key === "Escape" && view.held) return (target.closest("aside") ? hold : letGo)(view.focus);
  const own = isGrid(target) ? pairAtEntry(target.pattern) : target.subject;
  // Any other element that has the keys, such as a field or a pane that scrolls, keeps them.
  const focus = view.held && (own || target.matches("body, button")) ? view.focus : own;
  if (!focus || event.altKey || event.metaKey) return;
  const step = (event.ctrlKey ? CORNERS : STEPS)[key];
  if (step) hold(("table" in focus ? movedValue : "box" in focus ? movedBox : movedPair)(focus, ...step));
  else if (!own || (key !== "Enter" && key !== " ")) return;
  // Tab would hold other things on its way to the inspector, whose text may be long enough to scroll.
  else if (view.held) byId("inspector").focus({ preventScroll: true });
  else hold(focus);
  event.preventDefault();
}

// Whatever Tab reaches is held. A click also moves the keys, but then the click decides.
function onFocus({ target }) {
  if (!target.matches(":focus-visible")) return;
  if (isGrid(target)) {
    if (!view.held || view.focus.pattern !== target.pattern) hold(pairAtEntry(target.pattern));
  } else if (target.subject && !(view.held && isShown(target.subject))) hold(target.subject);
}

function onPoint(event) {
  const focus = !view.held && focusUnder(event);
  if (focus && !isShown(focus)) show(focus);
}

function onClick(event) {
  const focus = focusUnder(event);
  if (focus) (view.held && isShown(focus) ? letGo : hold)(focus);
}

const comparedName = ({ against }) => element("code", "", data.trace[against].name);

function differenceNotice(row) {
  const { differs } = row;
  const where = ` at ${differs.length} of ${data.length} positions: `;
  const notice = element("p", "notice wrong", "The weights differ from the program on ", comparedName(row), where);
  const visit = (position) => hold({ table: "trace", row: data.trace.indexOf(row), position });
  for (const position of differs.slice(0, MOST_LISTED)) notice.append(button(position, () => visit(position)), " ");
  if (differs.length <= MOST_LISTED) return notice;
  const next = button("Next", () => {
    visit(differs.find((position) => position > view.position) ?? differs[0]);
    next.focus({ preventScroll: true });
  });
  notice.append("… ", next);
  return notice;
}

function reportDifferences() {
  const say = (...parts) => byId("differences").append(element("p", "quiet", ...parts));
  byId("differences").append(...data.trace.filter((row) => row.differs?.length).map(differenceNotice));
  for (const row of data.trace.filter((row) => row.faults === data.length)) {
    say("The weights are not compared on ", comparedName(row), ": the program has a fault at every position.");
  }
  const agreeing = data.trace.filter((row) => row.differs?.length === 0 && row.faults < data.length);
  if (agreeing.length) {
    const names = [...new Set(agreeing.map((row) => row.against))].flatMap((against) => [" and ", comparedName({ against })]);
    const gap = agreeing[0].gap ? `, up to the model's rounding: the widest gap is ${agreeing[0].gap}` : "";
    const where = agreeing.some((row) => row.faults) ? "wherever the program has no fault" : "at every position of this word";
    say("The weights agree with the program on ", ...names.slice(1), ` ${where}${gap}.`);
  }
  const output = data.trace.find((row) => row.weights);
  if (output && !output.differs && data.trace.some((row) => row.output && !row.weights)) {
    say(`The weights are not compared: the program's ${output.name} is not on this page.`);
  }
}

document.addEventListener("keydown", onKey);
for (const [type, listener] of Object.entries({ mouseover: onPoint, mousemove: onPoint, click: onClick, focusin: onFocus })) {
  document.querySelector("main").addEventListener(type, listener);
}
byId("window").hidden = WINDOW === data.length;
for (const control of [byId("first"), byId("slider")]) {
  control.max = data.length - 1;
  control.oninput = () => jumpTo(control.value);
}
if (data.residual) {
  byId("residual-section").hidden = false;
  data.stages.slice(0, -1).forEach((title, stage) => {
    const choose = () => {
      view.stage = stage;
      goTo(view.position, view.first);
      if (view.focus) show(view.focus);
    };
    byId("stages").append(button(stage ? `after ${title}` : title, choose));
  });
}
reportDifferences();
goTo(0, 0);
drawFlow();
drawGrids();
