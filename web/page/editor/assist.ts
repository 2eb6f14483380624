// Colours, completion and help, all of which the module works out.

import { type CompletionContext, autocompletion } from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  type EditorView,
  type Tooltip,
  ViewPlugin,
  type ViewUpdate,
  hoverTooltip,
} from "@codemirror/view";
import { h } from "../dom";
import type { Caller } from "../module";
import type { Cursor, Entry, Help } from "../protocol";

export class Assistant {
  /** What the last check without errors found. */
  dialect: string | null = null;

  constructor(private readonly call: Caller) {}

  extension(file: string): Extension {
    const colour = (view: EditorView) => this.colour(file, view);
    const colours = ViewPlugin.define(
      (view) => ({
        decorations: colour(view),
        update(update: ViewUpdate) {
          if (update.docChanged || update.viewportChanged) this.decorations = colour(update.view);
        },
      }),
      { decorations: (plugin) => plugin.decorations },
    );
    const override = [(context: CompletionContext) => this.complete(file, context)];
    return [
      colours,
      // With none selected at first, Enter still ends the line.
      autocompletion({ override, selectOnOpen: false, interactionDelay: 0, icons: false }),
      hoverTooltip((view, offset) => tooltip(this.help(file, view.state, offset))),
    ];
  }

  help(file: string, state: EditorState, offset: number): Help | null {
    return this.call("help", this.cursor(file, state, offset));
  }

  private cursor(file: string, state: EditorState, offset: number): Cursor {
    return { file, text: state.doc.toString(), offset, dialect: this.dialect };
  }

  private colour(file: string, { state, viewport }: EditorView): DecorationSet {
    const firstLine = state.doc.lineAt(viewport.from).number;
    const tokens = this.call("colour", { file, text: state.sliceDoc(0, viewport.to), firstLine });
    return Decoration.set(
      tokens.map(({ from, to, role }) => Decoration.mark({ class: role }).range(from, to)),
    );
  }

  private complete(file: string, { state, pos, explicit }: CompletionContext) {
    const { from, options } = this.call("complete", this.cursor(file, state, pos));
    if (from === pos && !explicit) return null;
    const completions = options.map(({ word, detail, about }) => ({
      label: word,
      detail,
      info: about || undefined,
    }));
    return { from, options: completions, validFor: /^[\w.$]+$/ };
  }
}

function tooltip(help: Help | null): Tooltip | null {
  return help && { pos: help.from, end: help.to, above: true, create: () => ({ dom: card(help.entry) }) };
}

function card({ word, detail, about }: Entry): HTMLElement {
  return h("div", { className: "help" }, h("code", {}, h("b", {}, word), ` ${detail}`), h("p", {}, about));
}
