// The two lines that are typed on: the program's input, and the debugger's commands.

import { byId } from "./dom";
import type { Action } from "./protocol";

/** What a terminal sends for the keys that are no letter. */
const CONTROL_KEYS: Record<string, string> = { Enter: "\n", Backspace: "\b", Escape: "\x1b" };

export class Prompts {
  /** Whether the program looks for each key as it is pressed. */
  takesKeys = false;
  private readonly input = byId("input") as HTMLInputElement;
  private readonly command = byId("command") as HTMLInputElement;
  private readonly history: string[] = [];
  private recalled = 0;

  constructor(
    private readonly names: string[],
    private readonly act: (action: Action) => void,
  ) {
    onSubmit("input-form", this.input, (line) => act({ input: line }));
    byId("end-input").onclick = () => act({ input: null });
    this.input.onkeydown = (event) => this.pressKey(event);
    // A screen's keyboard may give text and no key.
    this.input.oninput = () => {
      if (this.takesKeys) act({ key: take(this.input) });
    };
    onSubmit("command-form", this.command, (line) => this.execute(line));
    this.command.onkeydown = (event) => this.editCommand(event);
  }

  pressKey(event: KeyboardEvent): void {
    const key = CONTROL_KEYS[event.key] ?? (event.key.length === 1 ? event.key : null);
    if (!this.takesKeys || key === null || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.act({ key });
  }

  /** Starts a command for the user to finish. */
  ask(text: string): void {
    this.command.value = text;
    this.command.focus();
  }

  /** As in gdb, an empty line repeats the last command. */
  private execute(line: string): void {
    if (line.trim() && line !== this.history.at(-1)) this.history.push(line);
    this.recalled = this.history.length;
    const command = this.history.at(-1);
    if (command) this.act({ command });
  }

  private editCommand(event: KeyboardEvent): void {
    const { value } = this.command;
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const [name, other] = this.names.filter((name) => value && name.startsWith(value));
    if (move) {
      this.recalled = Math.max(0, Math.min(this.recalled + move, this.history.length));
      this.command.value = this.history[this.recalled] ?? "";
    } else if (event.key === "Tab" && name && !other) this.command.value = `${name} `;
    else return;
    event.preventDefault();
  }
}

function take(input: HTMLInputElement): string {
  const { value } = input;
  input.value = "";
  return value;
}

function onSubmit(form: string, input: HTMLInputElement, submit: (line: string) => void): void {
  byId(form).onsubmit = (event) => {
    event.preventDefault();
    submit(take(input));
  };
}
