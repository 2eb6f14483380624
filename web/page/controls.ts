// The one table of what runs and steps. The toolbar, the shortcuts and their help are all made from it.

import {
  ArrowUpFromDot,
  Bug,
  FastForward,
  type IconNode,
  Play,
  RedoDot,
  Rewind,
  Square,
  StepBack,
  StepForward,
} from "lucide";
import type { Debugger } from "./debugger";
import { button, byId, fill, h } from "./dom";
import type { Files } from "./files";
import { menuButton } from "./menu";
import { tell } from "./notice";
import type { Workspace } from "./workspace";

interface Control {
  label: string;
  help: string;
  key?: string;
  /** With an icon it is a button, and otherwise it is in the menu. */
  icon?: IconNode;
  run: () => unknown;
}

/** Keys that the editor sees to. */
const EDITOR_KEYS: [string, string][] = [
  ["Ctrl+Space", "Complete a word; Tab takes the first"],
  ["Ctrl+F", "Find and replace"],
  ["Esc, Tab", "Leave the editor"],
  ["Arrows, Enter", "In a pane: choose a value, and act on it"],
];

/** Fills the toolbar, and gives every key with what it does. */
export function installControls(debug: Debugger, workspace: Workspace, files: Files): [string, string][] {
  const command = (line: string) => () => debug.command(line);
  const here = () => `${workspace.file.name}:${workspace.editor.line}`;
  // After a run has ended there is no line to run, so Step begins again.
  const step = () =>
    (debug.session.frame?.activity ?? "ended") === "ended" ? debug.start("debug") : debug.command("step");
  const askCondition = async () => {
    if (!debug.session.frame) await debug.start("debug");
    debug.prompts.ask(`break ${here()} if `);
  };
  const save = () => workspace.flush() && tell("Your work is saved as you type. File has a download of it.");

  // prettier-ignore
  const groups: Record<"starting" | "stepping" | "moving" | "marking" | "editing", Control[]> = {
    starting: [
      { label: "Run", help: "Run the program from its start", key: "Ctrl+Enter", icon: Play, run: () => debug.start("run") },
      { label: "Debug", help: "Stop at the first line, with the checks on", key: "Ctrl+Shift+Enter", icon: Bug, run: () => debug.start("debug") },
      { label: "Stop", help: "Stop the run where it is", key: "Ctrl+.", icon: Square, run: () => debug.session.stop() },
    ],
    stepping: [
      { label: "Run back", help: "Run backwards to a breakpoint", key: "Shift+F8", icon: Rewind, run: command("reverse-continue") },
      { label: "Back", help: "Go back a line", key: "Shift+F7", icon: StepBack, run: command("reverse-step") },
      { label: "Step", help: "Run a line, into calls", key: "F7", icon: StepForward, run: step },
      { label: "Over", help: "Run a line, over calls", key: "F10", icon: RedoDot, run: command("next") },
      { label: "Out", help: "Run until the function returns", key: "Ctrl+F10", icon: ArrowUpFromDot, run: command("finish") },
      { label: "Continue", help: "Run on to a breakpoint or a problem", key: "F8", icon: FastForward, run: command("continue") },
    ],
    moving: [
      { label: "Step an instruction", help: "Run one instruction", key: "F2", run: command("stepi") },
      { label: "Back an instruction", help: "Go back one instruction", key: "Shift+F2", run: command("reverse-stepi") },
      { label: "Back over calls", help: "Go back a line, over calls", key: "Shift+F10", run: command("reverse-next") },
      { label: "Back to the call", help: "Go back to where the function was called", run: command("reverse-finish") },
      { label: "Run to the cursor", help: "Run to the cursor's line", key: "F4", run: () => debug.command(`until ${here()}`) },
      { label: "Run back to the cursor", help: "Run back to the cursor's line", key: "Shift+F4", run: () => debug.command(`reverse-until ${here()}`) },
      { label: "Go to the start", help: "Go back to the start of the run", run: command("start") },
    ],
    marking: [
      { label: "Set or remove a breakpoint", help: "Set or remove a breakpoint at the cursor", key: "F9", run: () => workspace.toggleBreakpoint(workspace.editor.line) },
      { label: "Break on a condition…", help: "Set a breakpoint with a condition", key: "Shift+F9", run: askCondition },
    ],
    editing: [
      { label: "Explain", help: "Explain the word at the cursor", key: "F1", run: () => tell(workspace.editor.explain()) },
      { label: "Format", help: "Format the file", key: "Alt+Shift+F", run: () => files.format() },
      { label: "Save", help: "Save now", key: "Ctrl+S", run: save },
    ],
  };

  const buttons = (id: "starting" | "stepping") =>
    h(
      "div",
      { id },
      ...groups[id].map(({ label, help, key = "", icon, run }) =>
        Object.assign(
          button(label, () => void run(), icon),
          { title: `${help} (${key})`, name: label },
        ),
      ),
    );
  const items = (controls: Control[]) => controls.map(({ label, key, run }) => ({ label, hint: key, run }));
  fill(
    byId("controls"),
    buttons("starting"),
    buttons("stepping"),
    menuButton("More", () => [groups.moving, groups.marking].map(items)),
  );

  const all = Object.values(groups).flat();
  const press = (event: KeyboardEvent) => {
    const control = all.find(({ key }) => key === spell(event));
    if (!control || document.querySelector("dialog")) return;
    event.preventDefault();
    event.stopPropagation();
    void control.run();
  };
  addEventListener("keydown", press, { capture: true });
  return [...all.flatMap(({ key, help }): [string, string][] => (key ? [[key, help]] : [])), ...EDITOR_KEYS];
}

/** A Mac's command key counts as Ctrl, and its option key changes the letter. */
function spell({ ctrlKey, metaKey, altKey, shiftKey, key, code }: KeyboardEvent): string {
  const name = altKey ? code.replace("Key", "") : key.replace(/^.$/, (letter) => letter.toUpperCase());
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${name}`;
}
