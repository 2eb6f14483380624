// Shows a run: its status and time line, its problem, its console and its panes.

import { Download } from "lucide";
import { button, byId, download, fill, fromBase64, h, span } from "./dom";
import { openMenu } from "./menu";
import { tell } from "./notice";
import { Panes } from "./panes";
import { Prompts } from "./prompts";
import type { Action, Catalog, Choice, Effect, Frame, Problem, Purpose, Span } from "./protocol";
import type { Remote } from "./remote";
import { Session } from "./session";
import type { Workspace } from "./workspace";

export class Debugger {
  readonly session: Session;
  readonly prompts: Prompts;
  private readonly panes: Panes;
  private readonly timeline = byId("timeline") as HTMLInputElement;
  private isDragging = false;
  /** Whether the keyboard has been handed to this run. */
  private hasKeyboard = false;

  constructor(
    machine: Remote,
    { commands }: Catalog,
    private readonly workspace: Workspace,
  ) {
    this.session = new Session(machine, {
      widths: () => this.panes.widths(),
      show: (frame, action) => this.show(frame, action),
      close: (reason) => this.close(reason),
      refuse: (reason, action) => this.refuse(reason, action),
    });
    this.prompts = new Prompts(
      commands.map(([name]) => name),
      (action) => this.session.act(action),
    );
    this.panes = new Panes({
      perform: (effect) => this.perform(effect),
      open: (cell, element) => void this.openCell(cell, element),
      pressKey: (event) => this.prompts.pressKey(event),
    });
    this.timeline.oninput = () => this.session.goTo(this.timeline.valueAsNumber);
    this.timeline.onpointerdown = () => (this.isDragging = true);
    addEventListener("pointerup", () => (this.isDragging = false));
    addEventListener("resize", () => this.session.act("redraw"));
  }

  start(purpose: Purpose): Promise<void> {
    const started = this.session.start(this.workspace.selection, purpose);
    document.body.dataset.activity = "building";
    this.hasKeyboard = false;
    fill(byId("output"));
    this.answer(null);
    return started;
  }

  /** Leaves nothing of the last project's run. */
  clear(): void {
    this.panes.clear();
    fill(byId("output"));
    byId("welcome").hidden = false;
  }

  /** Carries out a command, in a run that is begun for it if there is none. */
  async command(command: string): Promise<void> {
    if (!this.session.frame) await this.start("debug");
    this.session.act({ command });
  }

  toggleBreakpoint(file: string, line: number): boolean {
    const isKnown = this.session.frame?.files.includes(file) ?? false;
    if (isKnown) this.session.act({ breakpoint: `${file}:${line}` });
    return isKnown;
  }

  private perform(effect: Effect): void {
    if (effect === "close") this.session.close("");
    else if (effect === "debug") void this.start("debug");
    else if ("act" in effect) this.session.act(effect.act);
    else if ("prompt" in effect) this.prompts.ask(effect.prompt);
    else {
      this.workspace.project.settings[effect.set[0]] = effect.set[1];
      this.workspace.changed();
      void this.start("debug");
    }
  }

  private async openCell(cell: number, element: Element): Promise<void> {
    if (!this.session.frame?.standstill) return;
    const choices = await this.session.machine.call("choices", cell);
    openMenu(
      element,
      choices.map(({ label, effect }) => ({ label, run: () => this.perform(effect) })),
    );
  }

  private buttons(choices: Choice[]): HTMLElement[] {
    return choices.map(({ label, effect }) => button(label, () => this.perform(effect)));
  }

  private show(frame: Frame, action?: Action): void {
    const { activity, standstill, effect } = frame;
    const onlyRedraws =
      action === "redraw" || (typeof action === "object" && ("view" in action || "breakpoint" in action));
    document.body.dataset.activity = activity;
    byId("welcome").hidden = true;
    byId("commands").hidden = false;
    this.showStatus(frame.status, frame.offers, standstill?.next ?? []);
    this.showProblem(standstill?.problem ?? null);
    this.showTime(frame);
    this.showConsole(frame);
    if (!onlyRedraws) this.answer(frame.answer);
    if (!action) this.panes.clear();
    this.panes.show(frame.panes, frame.pixels);
    this.workspace.follow(frame, !onlyRedraws);
    if (!onlyRedraws) this.offerKeyboard(frame);
    if (effect) this.perform(effect);
  }

  private close(reason: string): void {
    document.body.dataset.activity = "none";
    this.showStatus({ text: reason, role: "faint" }, [], []);
    this.showProblem(null);
    this.timeline.disabled = byId("input-form").hidden = byId("commands").hidden = true;
    fill(byId("step"));
    fill(byId("downloads"));
    this.panes.fade();
    this.workspace.follow(null, false);
  }

  private refuse(reason: string, action?: Action): void {
    if (!action) {
      this.session.close("The program could not be started.");
      // The list of errors says the same, if it is there.
      if (!document.querySelector("#messages .error"))
        fill(byId("output"), span({ text: reason, role: "problem" }));
    } else if (document.activeElement === byId("command")) this.answer(reason, "problem");
    else if (action !== "stop") tell(reason.charAt(0).toUpperCase() + reason.slice(1));
  }

  private answer(text: string | null, className = ""): void {
    Object.assign(byId("answer"), { textContent: text, className, hidden: !text });
  }

  private showStatus(status: Span, offers: Choice[], next: Span[]): void {
    // A screen reader would read out each change.
    if (byId("status").textContent !== status.text) fill(byId("status"), span(status));
    fill(byId("offers"), ...this.buttons(offers));
    fill(byId("next"), ...next.map(span));
  }

  private showProblem(problem: Problem | null): void {
    byId("problem").hidden = !problem;
    if (!problem) return;
    const heading = h("header", {}, h("h2", {}, problem.title), ...this.buttons(problem.offers));
    fill(byId("problem"), heading, ...problem.paragraphs.map((paragraph) => h("p", {}, span(paragraph))));
  }

  private showTime({ step, firstStep, furthestStep }: Frame): void {
    const of = step < furthestStep ? ` of ${furthestStep.toLocaleString("en")}` : "";
    fill(byId("step"), `step ${step.toLocaleString("en")}${of}`);
    Object.assign(this.timeline, { min: firstStep, max: furthestStep, disabled: false });
    if (!this.isDragging) this.timeline.valueAsNumber = step;
  }

  private showConsole({ output, isOutputCut, written, activity, takesKeys }: Frame): void {
    const { machine } = this.session;
    const save = (name: string, get: () => Promise<string>) =>
      button(name, () => void get().then((bytes) => download(name, fromBase64(bytes))), Download);
    if (output !== null) {
      fill(
        byId("output"),
        isOutputCut && h("span", { className: "faint" }, "(Earlier output is in output.txt.)\n"),
        output,
      );
      byId("output").scrollTop = byId("output").scrollHeight;
    }
    const files = written.map((name) => save(name, () => machine.call("written", name)));
    const all = isOutputCut && save("output.txt", () => machine.call("output", null));
    fill(byId("downloads"), ...(activity === "running" ? [] : [...files, all]));
    this.prompts.takesKeys = takesKeys;
    byId("input-form").hidden = activity !== "waiting" && !(takesKeys && activity !== "ended");
    (byId("input") as HTMLInputElement).placeholder = takesKeys
      ? "Each key goes to the program"
      : "Type a line, then Enter";
  }

  private offerKeyboard({ activity, takesKeys }: Frame): void {
    if (activity === "waiting") byId("input").focus();
    else if (activity === "running" && takesKeys && !this.hasKeyboard) {
      this.hasKeyboard = true;
      if (!this.panes.focusDisplay()) byId("input").focus();
    }
  }
}
