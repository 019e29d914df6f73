// Joins the controls to one state, and asks Python again whenever the state changes.

import { $, chip, element } from "./dom.js";
import { Editor } from "./editor.js";
import { download, readProgram } from "./files.js";
import { DEFAULTS, drafts, keepDraft, leave, linked, linkTo, reloaded, remember } from "./links.js";
import { Python } from "./python.js";
import { showAnswer, showClasses, showDrawing, showError, showReport, showTrace, showWeights } from "./results.js";

const PROGRAM_FIELDS = ["word", "steps", "attention"];
const LANGUAGE_FIELDS = ["pattern", "notation", "letters", "dialect", "longest"];
const VIEWS = ["trace", "drawing", "language"];
const PATTERNS = [
  ["(ab)*", "python"], ["(aa)*", "python"], ["(a|b)*abb", "python"], ["(b|ab*a)*", "python"],
  ["G(a -> F b)", "ltl"], ["forall x. (Q_b(x) -> exists y. (y < x and Q_a(y)))", "logic"],
];
const ACTIVITIES = {
  start: "Starting Python…", check: "Checking…", run: "Running…", run_weights: "Compiling and running…",
  draw: "Drawing…", model_file: "Writing the model…", classify: "Classifying…", synthesize: "Writing a program…",
};
const RESULTS = [
  "#problems", "#program-answer", "#weights-answer", "#values", "#trace-error", "#checker", "#model dl",
  "#model .error", "#frame", "#drawing .error",
];
const FIRST_EXAMPLE = "dyck1";
const PAUSE = 250; // milliseconds without typing, before the slower work starts
const STEP = 100; // positions

const python = new Python(showActivity);
const editor = new Editor(python, programChanged, () => $("#word").value);
let view = DEFAULTS.view;
let examples = [];
let editorWanted = false;
let stopped = false;
let resumable = false; // from Stop until the program runs again, whatever else is asked meanwhile
let version = 0; // of the program and the word
let pausing = false;
let undrawn = null; // a version that has run, and is drawn once its view is open

function state() {
  const fields = [...PROGRAM_FIELDS, ...LANGUAGE_FIELDS].map((name) => [name, $(`#${name}`).value]);
  return { program: editor.text, view, ...Object.fromEntries(fields) };
}

function pick(...names) {
  const whole = state();
  return Object.fromEntries(names.map((name) => [name, whole[name]]));
}

const modelQuestion = () => pick("program", ...PROGRAM_FIELDS);

function showActivity() {
  const busy = !python.failure && (python.activity !== null || pausing);
  const doing = stopped ? "Stopped" : busy ? (ACTIVITIES[python.activity] ?? "Working…") : "";
  $("#status").textContent = python.failure ? "Python did not start" : doing;
  $("#activity").classList.toggle("busy", busy && !stopped);
  $("#stop").hidden = stopped || !busy || python.activity === "start";
  $("#resume").hidden = !resumable;
  if (python.failure) {
    $("#notice").textContent = `Python did not start: ${python.failure}. Check the connection, and reload the page.`;
  }
}

/** Nothing that was worked out from an earlier program or word may be shown as current. */
function outdate() {
  version += 1;
  pausing = stopped = resumable = false;
  // A program that is made from a pattern would otherwise replace what was typed while it was being made.
  python.withdraw("check", "run", "run_weights", "draw", "model_file", "synthesize");
  for (const selector of RESULTS) $(selector).classList.add("stale");
  $("#download").disabled = $("#save-page").disabled = true;
  return version;
}

async function refresh() {
  const mine = outdate();
  remember(state());
  const checked = await python.ask("check", pick("program"));
  if (!checked || mine !== version) return;
  showCheck(checked);
  if (!checked.report) {
    const wrong = checked.error || checked.problems.some(({ severity }) => severity === "error");
    // A line that is half typed has an error, so the last trace stays in sight, faded.
    if (!wrong) showTrace(null);
    return showNothing(wrong ? "The program has an error." : "The program defines no sequence yet.", checked.error);
  }
  const first = Math.trunc(Math.min(Number($("#first").value), 1e9)) || 0;
  const trace = await python.ask("run", { ...pick("program", "word", "steps"), first });
  if (!trace || mine !== version) return;
  showRun(trace);

  pausing = true;
  showActivity();
  await new Promise((resolve) => setTimeout(resolve, PAUSE));
  if (mine !== version) return;
  pausing = false;
  const weights = await python.ask("run_weights", { ...modelQuestion(), first });
  if (!weights || mine !== version) return;
  showModel(weights, trace);
  undrawn = trace.error ? null : version;
  redraw();
}

function showCheck({ problems = [], report, decoder, alphabet }) {
  editor.showProblems(problems);
  $("#reports").hidden = !report;
  if (!report) return;
  showReport("#checker", report);
  $("#checker").classList.remove("stale");
  $("#budget").hidden = !decoder;
  const gap = alphabet.some(([token]) => [...token].length > 1) ? " " : "";
  const append = (token) => {
    const word = $("#word").value;
    $("#word").value = (gap && word.trim() ? word.trimEnd() + gap : word) + token;
    refresh();
  };
  // The same tokens keep their buttons, and so the keyboard's focus.
  if ($("#alphabet").dataset.tokens === JSON.stringify(alphabet)) return;
  $("#alphabet").dataset.tokens = JSON.stringify(alphabet);
  $("#alphabet").replaceChildren(...alphabet.map(([token, label]) => chip(label, () => append(token))));
}

function showNothing(note, error = "") {
  showAnswer("#program-answer", { note });
  showAnswer("#weights-answer", {});
  showDrawing({ error: note });
  showError("#trace-error", error);
}

function showRun(trace) {
  const empty = !$("#word").value;
  showTrace(trace.error ? null : trace);
  if (trace.error) return showNothing(empty ? "Type a word." : trace.error.split("\n")[0], empty ? "" : trace.error);
  showError("#trace-error");
  showAnswer("#program-answer", trace);
}

function showModel(weights, trace) {
  showReport("#model", weights.report);
  $("#model dl").classList.remove("stale");
  showError("#model .error", weights.error ?? weights.warnings.join("\n"));
  $("#download").disabled = !weights.report;
  if (weights.cells) showWeights(weights, trace);
  else showAnswer("#weights-answer", { note: weights.error ? `There is none: ${weights.error.split("\n")[0]}` : "" });
}

async function redraw() {
  if (view !== "drawing" || undrawn !== version) return;
  undrawn = null;
  const drawing = await python.ask("draw", modelQuestion());
  if (drawing) showDrawing(drawing);
}

async function classify() {
  remember(state());
  python.withdraw("classify", "synthesize");
  if (view !== "language") return;
  stopped = false;
  $("#classes").classList.add("stale");
  const blank = !$("#pattern").value.trim();
  const found = blank ? { warnings: [] } : await python.ask("classify", pick("pattern", "notation", "letters"));
  if (!found) return;
  showClasses(found);
  $("#language-error").textContent = found.error ?? found.warnings.join("\n");
}

async function synthesize() {
  stopped = false;
  const made = await python.ask("synthesize", pick(...LANGUAGE_FIELDS));
  if (!made) return;
  if (made.error) $("#language-error").textContent = made.error;
  else replaceProgram({ program: made.program, word: made.word, view: "trace" });
}

function showView(name) {
  view = VIEWS.includes(name) ? name : DEFAULTS.view;
  for (const each of VIEWS) {
    $(`#${each}`).hidden = each !== view;
    $(`#${each}-tab`).setAttribute("aria-selected", each === view);
    $(`#${each}-tab`).tabIndex = each === view ? 0 : -1;
  }
  arrange();
  classify();
  redraw();
}

/** The drawing shows the source itself, and takes the editor's room unless that is asked for. */
function arrange() {
  $("main").classList.toggle("wide", view === "drawing" && !editorWanted);
  $("#show-editor").setAttribute("aria-pressed", editorWanted);
}

/** Takes on part of a state. */
function open(changes) {
  for (const name of [...PROGRAM_FIELDS, ...LANGUAGE_FIELDS].filter((name) => name in changes)) {
    const field = $(`#${name}`);
    field.value = changes[name].replace(/^\ufeff/, "").replace(/[\r\n]+$/, "").replace(/[\r\n]+/g, " ");
    if (field.selectedIndex < 0) field.value = DEFAULTS[name];
  }
  $("#first").value = 0;
  $("#notice").textContent = "";
  if ("program" in changes) {
    editor.open(changes.program);
    showTrace(null);
    $("#budget").hidden = true;
  }
  listExamples();
  refresh();
  showView(changes.view ?? view);
}

function replaceProgram(changes) {
  leave(state(), { ...state(), ...changes });
  open(changes);
}

async function openFile(file) {
  stopped = false;
  let read = await readProgram(file);
  if (!read.error && /\.cr$/i.test(file.name)) read = await python.ask("convert", { name: file.name, ...read });
  if (read?.error) $("#notice").textContent = read.error;
  else if (read) replaceProgram({ program: read.program, view: "trace" });
}

function programChanged(typed, before) {
  if (!typed) return;
  keepDraft(state(), before);
  listExamples();
  refresh();
}

function listExamples() {
  const groups = [...new Set(examples.map(({ group }) => group))].map((label) => {
    const listed = examples.filter(({ group }) => group === label);
    return element("optgroup", { label }, ...listed.map(({ name, title }) => new Option(title, name)));
  });
  const edits = drafts().map((draft) => Object.assign(new Option(titleOf(draft.program), "draft"), { draft }));
  const own = edits.length ? [element("optgroup", { label: "Your last edits" }, ...edits)] : [];
  $("#examples").replaceChildren(element("option", { value: "", disabled: true }, "Examples…"), ...own, ...groups);
  $("#examples").value = examples.find(({ program }) => program === editor.text)?.name ?? "";
}

/** The start of its last line, which is usually the output. */
const titleOf = (program) => program.trim().split("\n").at(-1).slice(0, 40);

function openExample({ draft, value }) {
  const { program, word } = draft ?? examples.find(({ name }) => name === value);
  replaceProgram({ program, word, view: view === "language" ? "trace" : view });
}

function openAddress(kept) {
  const { state: link, damaged } = linked();
  const example = examples.find(({ name }) => name === FIRST_EXAMPLE);
  const { program, word } = drafts()[0] ?? example ?? DEFAULTS;
  open(kept ?? link ?? { ...DEFAULTS, program, word });
  if (damaged && !kept) {
    $("#notice").textContent = link ? "This link has no word, so it may have been cut short." : "This link holds no program.";
  }
}

async function share() {
  const link = linkTo(state());
  if (!link) return void ($("#notice").textContent = "The program and the word are too long for a link.");
  try {
    await navigator.clipboard.writeText(link);
    $("#share").textContent = "Copied ✓";
    setTimeout(() => ($("#share").textContent = "Copy link"), 1500);
  } catch {
    $("#notice").textContent = "The browser does not allow copying. The link is in the address bar.";
  }
}

async function downloadModel() {
  stopped = false;
  const file = await python.ask("model_file", modelQuestion());
  if (!file) return;
  if (file.error) showError("#model .error", file.error);
  else download(file.name, Uint8Array.from(atob(file.base64), (byte) => byte.charCodeAt(0)), "application/octet-stream");
}

function stop() {
  version += 1;
  [pausing, stopped, resumable] = [false, true, true];
  python.stop();
  for (const selector of ["#program-answer", "#weights-answer"]) {
    if ($(selector).classList.contains("stale")) showAnswer(selector, { note: "Stopped." });
  }
}

function moveTo(first) {
  $("#first").value = first;
  $("#scroller").scrollLeft = 0;
  refresh();
}

function listen() {
  for (const name of PROGRAM_FIELDS) $(`#${name}`).oninput = refresh;
  $("#word").addEventListener("input", () => drafts().some(({ program }) => program === editor.text) && keepDraft(state()));
  for (const name of LANGUAGE_FIELDS) $(`#${name}`).oninput = classify;
  VIEWS.forEach((name, index) => {
    $(`#${name}-tab`).onclick = () => showView(name);
    $(`#${name}-tab`).onkeydown = ({ key }) => {
      const step = { ArrowLeft: VIEWS.length - 1, ArrowRight: 1 }[key];
      if (!step) return;
      showView(VIEWS[(index + step) % VIEWS.length]);
      $(`#${view}-tab`).focus();
    };
  });
  const shownFirst = () => Number($("#values thead th + th")?.textContent ?? 0);
  $("#first").oninput = refresh;
  $("#earlier").onclick = () => moveTo(Math.max(0, shownFirst() - STEP));
  $("#later").onclick = () => moveTo(shownFirst() + STEP);
  $("#end").onclick = () => moveTo(Math.max(0, $("#values").dataset.length - STEP));
  $("#examples").onchange = () => openExample($("#examples").selectedOptions[0]);
  $("#open-primer").onclick = () => replaceProgram({ program: $("#primer").textContent, word: "abaabba", view: "trace" });
  $("#open").onclick = () => $("#file").click();
  $("#file").onchange = ({ target }) => {
    if (target.files.length) openFile(target.files[0]);
    target.value = ""; // so that the same file can be opened again
  };
  $("#save").onclick = () => download("program.rasp", editor.text, "application/octet-stream");
  $("#share").onclick = share;
  $("#stop").onclick = stop;
  $("#resume").onclick = () => {
    editor.colour();
    open({});
  };
  $("#download").onclick = downloadModel;
  $("#save-page").onclick = () => download("drawing.html", $("#frame iframe").srcdoc, "text/html");
  $("#show-editor").onclick = () => {
    editorWanted = !editorWanted;
    arrange();
  };
  $("#synthesize").onclick = synthesize;
  $("#patterns").append(...PATTERNS.map(([pattern, notation]) => chip(pattern, () => open({ pattern, notation, letters: "" }))));
  addEventListener("hashchange", () => openAddress(null));
}

$("#unstarted").remove();
// Without its examples the page still works, and a broken server shows when Python fails to start.
examples = await fetch(new URL("examples.json", import.meta.url)).then((response) => response.json()).catch(() => []);
$("#help").open = !location.hash && !drafts().length && matchMedia("(min-width: 821px)").matches;
listen();
openAddress(reloaded());
