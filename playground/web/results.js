// Shows Python's answers. Everything in them is text.

import { $, element, prose } from "./dom.js";

const count = (number) => number.toLocaleString("en");

export function showReport(selector, fields = []) {
  $(`${selector} dl`).replaceChildren(...fields.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
}

export function showError(selector, text = "") {
  $(selector).textContent = text;
  $(selector).classList.remove("stale");
}

export function showAnswer(selector, { verdict = null, text = "", note = "", tone = "" }) {
  const output = $(`${selector} output`);
  const word = verdict ? "accept" : "reject";
  output.textContent = verdict === null ? text : word;
  output.className = verdict !== null ? word : text.length > 24 ? "long" : "";
  $(`${selector} p`).replaceChildren(...prose(note));
  $(`${selector} p`).className = tone;
  $(selector).classList.remove("stale");
}

/** `cells` are pairs of a text and a value. Numbers are shaded by their share of the row's largest. */
function row(name, className, cells, { first, prompt_length }) {
  const largest = Math.max(...cells.map(([, value]) => (typeof value === "number" ? Math.abs(value) : 0))) || 1;
  const made = cells.map(([text, value], index) => {
    const cell = element("td", {}, text);
    if (typeof value === "boolean") cell.className = String(value);
    if (typeof value === "number") {
      cell.className = value < 0 ? "negative" : "number";
      cell.style.setProperty("--share", Math.abs(value) / largest);
    }
    cell.classList.toggle("generated", first + index === prompt_length);
    return cell;
  });
  return element("tr", { className }, element("th", { scope: "row", title: name }, name), ...made);
}

/** With no trace, it clears the table. */
export function showTrace(trace) {
  const shown = trace?.rows[0].cells.length;
  $("#pager").hidden = shown === trace?.length;
  $("#values").replaceChildren();
  $("#trace-note").textContent = "";
  $("#values").classList.remove("stale");
  if (!trace) return;
  const { first, rows, output, length, prompt_length, rows_left_out } = trace;
  $("#values").dataset.length = length;
  const positions = rows[0].cells.map((_, index) => element("th", { scope: "col" }, String(first + index)));
  const kind = (name, index) => (index === 0 ? "tokens" : name === output ? "output" : "");
  $("#values").append(
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "i"), ...positions)),
    element("tbody", {}, ...rows.map(({ name, cells }, index) => row(name, kind(name, index), cells, trace))),
  );
  $("#trace-note").textContent = [
    shown < length && `Positions ${count(first)} to ${count(first + shown - 1)} of ${count(length)}.`,
    prompt_length < length && `From position ${count(prompt_length)}, the program wrote the tokens itself.`,
    rows_left_out && `${count(rows_left_out)} more sequences are not shown.`,
  ].filter(Boolean).join(" ");
}

/** Adds the weights' answer to the trace that is shown. */
export function showWeights(weights, trace) {
  const { cells, differs_at: at } = weights;
  const made = row("the weights", "weights", cells, trace);
  const [differs, decoder] = [at !== null, trace.prompt_length < trace.length];
  if (differs) made.querySelectorAll("td")[at - trace.first]?.classList.add("differs");
  $("#values tbody").append(made);
  const same = decoder ? "✓ the same as the program at every step" : "✓ the same as the program at every position";
  const note = differs ? `It differs from the program at position ${count(at)}. That is a bug: please report the link.` : same;
  showAnswer("#weights-answer", { ...weights, note, tone: differs ? "differs" : "agrees" });
}

export function showClasses({ heading = "", rows = [] }) {
  $("#classes p").textContent = heading;
  const made = rows.map(([title, answer, meaning, witness]) => element(
    "tr", {},
    element("th", { scope: "row" }, title),
    element("td", { className: answer }, answer),
    element("td", {}, ...prose(meaning), witness && element("small", {}, `witness: ${witness}`)),
  ));
  $("#classes table").replaceChildren(...made);
  $("#classes").classList.remove("stale");
}

/** The page may run its own script, but in a frame that can reach neither this page nor its storage. */
export function showDrawing({ page, error = "" }) {
  // A new frame each time, since changing one adds to the browser's history.
  const frame = page ? element("iframe", { title: "The drawing", sandbox: "allow-scripts", srcdoc: page }) : "";
  $("#frame").replaceChildren(frame);
  $("#frame").classList.remove("stale");
  showError("#drawing .error", error);
  $("#save-page").disabled = !page;
}
