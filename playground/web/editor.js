// CodeMirror, with colours, errors, hovers and completions that all come from Python.

import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration, EditorView, highlightActiveLine, highlightSpecialChars, hoverTooltip, keymap, lineNumbers,
} from "@codemirror/view";
import { $, element, prose } from "./dom.js";

const setColours = StateEffect.define();
// Until Python answers, the old colours move along with the text.
const colours = StateField.define({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((effect) => effect.is(setColours))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

function offsetOf(doc, { line, character }) {
  const { from, to } = doc.line(Math.min(line + 1, doc.lines));
  return Math.min(from + character, to);
}

function placeOf(doc, offset) {
  const line = doc.lineAt(offset);
  return { program: doc.toString(), line: line.number - 1, character: offset - line.from };
}

export class Editor {
  #python;
  #view;

  /** `onChange` is told whether a change was typed, and the text before it. A hover shows values on `word()`. */
  constructor(python, onChange, word) {
    this.#python = python;
    const extensions = [
      colours, lineNumbers(), lintGutter(), highlightSpecialChars(), highlightActiveLine(), history(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Program", tabindex: "0" }),
      EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      hoverTooltip((view, offset) => this.#hover(view.state.doc, offset, word()), { hideOnChange: true }),
      // Nothing is selected at first, so Enter still ends a line.
      autocompletion({ override: [(context) => this.#completions(context)], icons: false, selectOnOpen: false }),
      EditorView.updateListener.of(({ docChanged, transactions, startState }) => {
        if (!docChanged) return;
        python.withdraw("hover", "complete"); // Either would first build the old text, however long that takes.
        this.colour();
        onChange(!transactions.some((transaction) => transaction.isUserEvent("open")), startState.doc.toString());
      }),
    ];
    this.#view = new EditorView({ parent: $("#editor"), extensions });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** Replaces the text, as one step that can be undone. */
  open(text) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text.replace(/^\ufeff/, "") };
    if (changes.insert === this.text) return;
    const annotations = isolateHistory.of("full");
    this.#view.dispatch({ changes, annotations, selection: { anchor: 0 }, scrollIntoView: true, userEvent: "open" });
  }

  async colour() {
    const { spans } = (await this.#python.ask("colour", { program: this.text })) ?? {};
    const marks = spans?.map(([from, to, kind]) => Decoration.mark({ class: kind }).range(from, to));
    if (marks) this.#view.dispatch({ effects: setColours.of(Decoration.set(marks)) });
  }

  /** Marks them in the text, and lists them under it. */
  showProblems(problems) {
    const view = this.#view;
    const { doc } = view.state;
    const diagnostics = problems.map(({ severity, range, message, hint }) => ({
      severity,
      from: offsetOf(doc, range.start),
      to: offsetOf(doc, range.end),
      message: hint ? `${message}\nhint: ${hint}` : message,
    }));
    view.dispatch(setDiagnostics(view.state, diagnostics));
    const items = problems.map(({ severity, range, message, hint }) => {
      const onclick = () => {
        view.dispatch({ selection: { anchor: offsetOf(view.state.doc, range.start) }, scrollIntoView: true });
        view.focus();
      };
      const place = element("b", {}, `${severity === "error" ? "Line" : "Warning, line"} ${range.start.line + 1}: `);
      const advice = hint ? element("small", {}, ...prose(`hint: ${hint}`)) : "";
      const button = element("button", { type: "button", onclick }, place, ...prose(message), advice);
      return element("li", { className: `is-${severity}` }, button);
    });
    $("#problems").replaceChildren(...items);
    $("#problems").classList.remove("stale");
  }

  async #hover(doc, offset, word) {
    const { hover } = (await this.#python.ask("hover", { ...placeOf(doc, offset), word })) ?? {};
    if (!hover) return null;
    const rest = [hover.facts, hover.values, hover.comment].filter(Boolean).map((part) => `\n${part}`);
    const dom = element("pre", { className: "hover" }, element("b", {}, hover.title), ...rest);
    return { pos: offsetOf(doc, hover.range.start), end: offsetOf(doc, hover.range.end), create: () => ({ dom }) };
  }

  async #completions(context) {
    if (!context.explicit && !context.matchBefore(/@\w*|[A-Za-z_]\w+/)) return null;
    const { doc } = context.state;
    const { offers } = (await this.#python.ask("complete", placeOf(doc, context.pos))) ?? {};
    if (!offers?.length) return null;
    const options = offers.map(({ label, detail }) => ({ label, detail }));
    return { from: offsetOf(doc, offers[0].range.start), options, validFor: /^\w*$/ };
  }
}
