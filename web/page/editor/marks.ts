// The editor's margin and the lines that stand out: breakpoints, where the run is, and a problem's causes.

import { type EditorState, type Extension, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, lineNumbers } from "@codemirror/view";
import { h } from "../dom";
import type { Mark } from "../protocol";

export interface LineMark {
  line: number;
  mark: Mark;
}

class Marker extends GutterMarker {
  constructor(readonly mark: Mark) {
    super();
  }

  override eq(other: Marker): boolean {
    return this.mark === other.mark;
  }

  override toDOM(): Node {
    return h("span", { className: `mark-${this.mark}`, title: this.mark });
  }
}

export const setMarks = StateEffect.define<LineMark[]>();

/** They follow their lines through edits. */
const marks = StateField.define<LineMark[]>({
  create: () => [],
  update(before, { changes, effects, newDoc, startState }) {
    for (const effect of effects) {
      if (effect.is(setMarks)) return effect.value.filter(({ line }) => line >= 1 && line <= newDoc.lines);
    }
    if (changes.empty) return before;
    return before.map(({ line, mark }) => {
      const { from, text } = startState.doc.line(line);
      return { mark, line: newDoc.lineAt(changes.mapPos(from + text.search(/\S|$/), 1)).number };
    });
  },
});

export function isBreakpoint({ mark }: LineMark): boolean {
  return mark === "breakpoint" || mark === "disabled";
}

export function breakpointLines(state: EditorState): number[] {
  return [
    ...new Set(
      state
        .field(marks)
        .filter(isBreakpoint)
        .map(({ line }) => line),
    ),
  ];
}

export function margin(toggle: (line: number) => void): Extension {
  const start = (state: EditorState, line: number) => state.doc.line(line).from;
  const click = (view: EditorView, { from }: { from: number }) => {
    toggle(view.state.doc.lineAt(from).number);
    return true;
  };
  const column = (isWanted: (mark: LineMark) => boolean) =>
    gutter({
      class: "margin",
      renderEmptyElements: true,
      markers: ({ state }) =>
        RangeSet.of(
          state
            .field(marks)
            .filter(isWanted)
            .map(({ line, mark }) => new Marker(mark).range(start(state, line))),
          true,
        ),
      domEventHandlers: { click },
    });
  const lines = EditorView.decorations.compute([marks], (state) => {
    const shown = state.field(marks).filter((mark) => !isBreakpoint(mark));
    return Decoration.set(
      shown.map(({ line, mark }) => Decoration.line({ class: `line-${mark}` }).range(start(state, line))),
      true,
    );
  });
  return [
    marks,
    column(isBreakpoint),
    lineNumbers({ domEventHandlers: { click } }),
    column((mark) => !isBreakpoint(mark)),
    lines,
  ];
}
