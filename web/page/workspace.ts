// The open project: its files in the editor, checked and saved as they change.

import { Plus } from "lucide";
import { button, byId, fill, h } from "./dom";
import { Editor } from "./editor";
import { Assistant } from "./editor/assist";
import { isBreakpoint } from "./editor/marks";
import { type Caller, Refusal } from "./module";
import { report } from "./notice";
import type { Checked, File, Frame, Marked, Message, Project, Selection } from "./protocol";
import type { Remote } from "./remote";
import type { Kept, Store } from "./store";

/** The pauses in typing after which the project is checked, and saved. */
const CHECK_MILLISECONDS = 20;
const SAVE_MILLISECONDS = 300;
/** A check that takes longer than this gives way to the next. */
const PATIENCE_MILLISECONDS = 1000;

export interface Listener {
  /** Another project has taken the place of the last. */
  opened(): void;
  /** The program is no longer the one that was built. */
  changed(): void;
  /** Says whether a debugger has taken charge of it. */
  toggleBreakpoint(file: string, line: number): boolean;
  addFile(): void;
}

export class Workspace {
  readonly editor: Editor;
  private readonly assistant: Assistant;
  private visible = "";
  private marks: Marked[] = [];
  private messages: Message[] = [];
  private checks = 0;
  private checkTimer?: number;
  private saveTimer?: number;
  private isSaved = true;

  constructor(
    call: Caller,
    private readonly builder: Remote,
    private readonly store: Store,
    public kept: Kept,
    private readonly listener: Listener,
  ) {
    this.assistant = new Assistant(call);
    this.editor = new Editor(byId("editor"), this.assistant, {
      edited: (text, breakpoints) => {
        Object.assign(this.file, { content: { text }, breakpoints });
        // The editor must not be changed while it tells of a change.
        queueMicrotask(() => this.changed());
      },
      toggleBreakpoint: (line) => this.toggleBreakpoint(line),
    });
    addEventListener("storage", ({ key, newValue }) => {
      if (key === this.kept.key && newValue !== null) this.save();
    });
    document.addEventListener("visibilitychange", () => this.flush());
    addEventListener("beforeunload", (event) => {
      if (!this.flush()) event.preventDefault();
    });
  }

  get project(): Project {
    return this.kept.project;
  }

  get file(): File {
    const { files } = this.project;
    return files.find(({ name }) => name === this.visible) ?? (files[0] as File);
  }

  get selection(): Selection {
    return { project: this.project, file: this.file.name };
  }

  open(kept: Kept): void {
    clearTimeout(this.saveTimer);
    [this.kept, this.visible, this.assistant.dialect] = [kept, "", null];
    this.editor.forgetFiles();
    this.listener.opened();
    this.changed();
    this.showMessages([]);
    this.save();
  }

  show(name: string): void {
    if (name === this.visible) return;
    this.visible = name;
    this.draw();
    this.editor.underline(this.messages);
    this.checkSoon();
  }

  /** To be called after any change to the project's files or settings. */
  changed(): void {
    this.marks = [];
    this.listener.changed();
    this.draw();
    this.checkSoon();
    this.saveSoon();
  }

  /** Saves what is unsaved, and says whether all is now kept. */
  flush(): boolean {
    if (!this.isSaved) this.save();
    return this.isSaved;
  }

  /** Shows where a run stands, or with `null` that there is none. */
  follow(frame: Frame | null, reveals: boolean): void {
    const marks = frame?.marks ?? [];
    if (!frame?.standstill && JSON.stringify(marks) === JSON.stringify(this.marks)) return;
    this.marks = marks;
    for (const file of this.project.files.filter(({ name }) => frame?.files.includes(name))) {
      const lines = marks.filter((it) => it.file === file.name && isBreakpoint(it)).map(({ line }) => line);
      const breakpoints = [...new Set(lines)];
      if (String(breakpoints) !== String(file.breakpoints)) this.saveSoon();
      file.breakpoints = breakpoints;
    }
    const present = reveals ? this.marks.find((it) => !isBreakpoint(it) && it.mark !== "cause") : undefined;
    if (present) this.show(present.file);
    this.draw();
    if (present) this.editor.reveal(present.line);
  }

  toggleBreakpoint(line: number): void {
    const { file } = this;
    if (this.listener.toggleBreakpoint(file.name, line)) return;
    const others = file.breakpoints.filter((it) => it !== line);
    file.breakpoints = others.length < file.breakpoints.length ? others : [...others, line];
    this.draw();
    this.saveSoon();
  }

  private draw(): void {
    const { name, content, breakpoints } = this.file;
    document.title = `${this.project.name} · rvkit`;
    this.drawTabs();
    byId("editor").hidden = !("text" in content);
    byId("binary").hidden = "text" in content;
    byId("binary").textContent =
      `${name} is not text that can be edited here. If it is a program, press Run or Debug.`;
    if (!("text" in content)) return;
    const marks = this.marks.filter(({ file }) => file === name);
    const isKnown = (line: number) => marks.some((it) => it.line === line && isBreakpoint(it));
    const others = breakpoints
      .filter((line) => !isKnown(line))
      .map((line) => ({ line, mark: "breakpoint" as const }));
    this.editor.show(name, content.text, [...marks, ...others]);
  }

  private drawTabs(): void {
    const tabs = byId("files");
    const hadFocus = tabs.contains(document.activeElement);
    const tab = ({ name }: File) =>
      Object.assign(
        button(name, () => this.show(name)),
        { ariaCurrent: String(name === this.file.name) },
      );
    fill(
      tabs,
      ...this.project.files.map(tab),
      button("New file", () => this.listener.addFile(), Plus),
    );
    if (hadFocus) tabs.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  }

  private checkSoon(): void {
    const number = ++this.checks;
    const since = performance.now();
    const check = () => {
      if (this.builder.isBusy && performance.now() - since > PATIENCE_MILLISECONDS) this.builder.restart();
      if (this.builder.isBusy) this.checkTimer = setTimeout(check, CHECK_MILLISECONDS);
      else void this.check(number);
    };
    clearTimeout(this.checkTimer);
    this.checkTimer = setTimeout(check, CHECK_MILLISECONDS);
  }

  private async check(number: number): Promise<void> {
    const { dialect, messages } = await this.builder.call("check", this.selection).catch(failedCheck);
    if (number !== this.checks) return;
    this.assistant.dialect = dialect ?? this.assistant.dialect;
    this.showMessages(messages);
  }

  private showMessages(messages: Message[]): void {
    const item = ({ severity, text, explanations, place }: Message) => {
      const onclick = () => {
        if (!place) return;
        this.show(place.file);
        this.editor.select(place);
      };
      const where = place && h("code", {}, `${place.file}:${place.line}`);
      const what = h("span", {}, text, h("small", {}, explanations.join("; ")));
      return h("li", {}, h("button", { onclick }, h("b", { className: severity }, severity), where, what));
    };
    this.messages = messages;
    fill(byId("messages"), ...messages.map(item));
    byId("messages").hidden = messages.length === 0;
    this.editor.underline(messages);
  }

  private saveSoon(): void {
    this.isSaved = false;
    clearTimeout(this.saveTimer);
    this.saveTimer = setTimeout(() => this.save(), SAVE_MILLISECONDS);
  }

  private save(): void {
    const say = (textContent: string, className: string) =>
      Object.assign(byId("saved"), { textContent, className });
    const program = () =>
      JSON.stringify(this.project, (key, value: unknown) => (key === "breakpoints" ? 0 : value));
    const before = program();
    try {
      const { merged, omitted } = this.store.save(this.kept);
      if (omitted.length > 0) say(`Saved, but for ${omitted.join(", ")}: too large`, "changed");
      else say("Saved in this browser", "faint");
      if (merged && program() !== before) this.changed();
      else if (merged) this.draw();
      this.isSaved = true;
    } catch {
      this.isSaved = false;
      say("Not saved: the browser's storage is full or turned off. Download your files.", "problem");
    }
  }
}

function failedCheck(error: unknown): Checked {
  if (!(error instanceof Refusal)) report(error);
  const texts = error instanceof Refusal ? [error.message] : [];
  const messages = texts.map((text): Message => ({
    severity: "error",
    text,
    explanations: [],
    place: null,
    fixes: [],
  }));
  return { dialect: null, messages };
}
