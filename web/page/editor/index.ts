// The editor, which shows one file at a time and keeps each file's history.

import { acceptCompletion, moveCompletionSelection, selectedCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { bracketMatching, indentUnit } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, countColumn } from "@codemirror/state";
import {
  EditorView,
  drawSelection,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  placeholder,
} from "@codemirror/view";
import type { Message, Place } from "../protocol";
import type { Assistant } from "./assist";
import { type LineMark, breakpointLines, margin, setMarks } from "./marks";

const INDENT = 4;
const TAB_SIZE = 8;

/** Marks a change that the project has already. */
const fromProject = Annotation.define<true>();

export interface Listener {
  edited(text: string, breakpoints: number[]): void;
  toggleBreakpoint(line: number): void;
}

export class Editor {
  private readonly view: EditorView;
  private readonly states = new Map<string, EditorState>();
  private file: string | null = null;

  constructor(
    parent: HTMLElement,
    private readonly assistant: Assistant,
    private readonly listener: Listener,
  ) {
    this.view = new EditorView({ parent });
  }

  get line(): number {
    const { doc, selection } = this.view.state;
    return doc.lineAt(selection.main.head).number;
  }

  forgetFiles(): void {
    this.states.clear();
    this.file = null;
  }

  show(file: string, text: string, marks: LineMark[]): void {
    if (file !== this.file) {
      if (this.file !== null) this.states.set(this.file, this.view.state);
      this.view.setState(this.states.get(file) ?? this.newState(file, text));
      this.view.dispatch({ scrollIntoView: true });
      this.file = file;
    }
    this.view.dispatch({ changes: this.changeTo(text), annotations: fromProject.of(true) });
    this.view.dispatch({ effects: setMarks.of(marks) });
  }

  /** Changes the text as if the user had. */
  replace(text: string): void {
    this.view.dispatch({ changes: this.changeTo(text), userEvent: "format" });
  }

  underline(messages: Message[]): void {
    const diagnostics = messages.flatMap(({ severity, text, explanations, place, fixes }): Diagnostic[] => {
      if (place?.file !== this.file) return [];
      const actions = fixes
        .filter(([at]) => at.file === this.file)
        .map(([at, insert]) => ({
          name: insert ? `Use ${insert}` : "Remove it",
          apply: () => this.view.dispatch({ changes: { ...this.range(at), insert } }),
        }));
      return [{ ...this.range(place), severity, message: [text, ...explanations].join("\n"), actions }];
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  reveal(line: number): void {
    const { from } = this.range({ line, from: 0, to: 0 });
    this.view.dispatch({ effects: EditorView.scrollIntoView(from, { yMargin: 60 }) });
  }

  select(place: Place): void {
    const { from, to } = this.range(place);
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.focus();
  }

  focus(): void {
    this.view.focus();
  }

  /** What the word at the cursor is, in a sentence. */
  explain(): string {
    const { state } = this.view;
    const entry = this.assistant.help(this.file ?? "", state, state.selection.main.head)?.entry;
    return entry
      ? `${entry.word} ${entry.detail}\n${entry.about}`
      : "There is nothing to explain at the cursor.";
  }

  private range({ line, from, to }: Omit<Place, "file">): { from: number; to: number } {
    const { doc } = this.view.state;
    const { from: start, length } = doc.line(Math.min(line, doc.lines));
    return { from: start + Math.min(from, length), to: start + Math.min(to, length) };
  }

  /** Line by line where it can be, so that the cursor and the breakpoints stay on their lines. */
  private changeTo(text: string): { from: number; to: number; insert: string }[] {
    const { doc } = this.view.state;
    if (text === doc.toString()) return [];
    const lines = text.split("\n");
    const shared = Math.min(lines.length, doc.lines);
    return lines.slice(0, shared).flatMap((line, index) => {
      const { from, to, text: old } = doc.line(index + 1);
      if (index + 1 === shared) return { from, to: doc.length, insert: lines.slice(index).join("\n") };
      return line === old ? [] : { from, to, insert: line };
    });
  }

  private newState(file: string, doc: string): EditorState {
    const extensions = [
      margin((line) => this.listener.toggleBreakpoint(line)),
      this.assistant.extension(file),
      history(),
      search({ top: true }),
      bracketMatching(),
      drawSelection(),
      highlightActiveLine(),
      highlightSpecialChars(),
      placeholder("Write your program here."),
      indentUnit.of(" ".repeat(INDENT)),
      EditorState.tabSize.of(TAB_SIZE),
      EditorView.contentAttributes.of({ "aria-label": file }),
      keymap.of([
        { key: "Tab", run: tab, shift: indentLess },
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      EditorView.updateListener.of(({ transactions, state }) => {
        if (transactions.some((it) => it.docChanged && !it.annotation(fromProject))) {
          this.listener.edited(state.doc.toString(), breakpointLines(state));
        }
      }),
    ];
    return EditorState.create({ doc, extensions });
  }
}

/** Takes a completion, indents what is selected, or goes on to the next column. */
function tab(view: EditorView): boolean {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  // After a word that is complete already, Tab still leads on to its operands.
  const { doc } = view.state;
  if (acceptCompletion(view) && !view.state.doc.eq(doc)) return true;
  const { head, empty } = view.state.selection.main;
  if (!empty) return indentMore(view);
  const line = view.state.doc.lineAt(head);
  const column = countColumn(line.text, TAB_SIZE, head - line.from);
  view.dispatch(view.state.replaceSelection(" ".repeat(INDENT - (column % INDENT))), { userEvent: "input" });
  return true;
}
