// Drives the machine's worker: sends it what the user does, and asks for a run's slices one by one.

import { Refusal } from "./module";
import { report } from "./notice";
import type { Action, Frame, Purpose, Selection, Widths } from "./protocol";
import { Abandoned, type Remote } from "./remote";

/** A worker that has not answered this long after Stop is ended. */
const GRACE_MILLISECONDS = 1000;

export interface Screen {
  widths(): Widths;
  /** `action` is what led to it, unless that was a start. */
  show(frame: Frame, action?: Action): void;
  /** There is no longer a run, for this reason. */
  close(reason: string): void;
  refuse(reason: string, action?: Action): void;
}

export class Session {
  /** The last frame, for as long as there is a run. */
  frame: Frame | null = null;
  /** Counts the runs, so that a late answer about an earlier one is dropped. */
  private run = 0;
  /** Whether a run is being built or shown. The worker keeps a closed one, for its breakpoints. */
  private isOpen = false;
  private timer?: number;
  /** Where the time line has been dragged to while the machine was busy. */
  private wantedStep: number | null = null;

  constructor(
    readonly machine: Remote,
    private readonly screen: Screen,
  ) {}

  start(selection: Selection, purpose: Purpose): Promise<void> {
    // Nothing can be asked of a worker that is stuck in an endless build.
    if (this.machine.isBusy && !this.frame) this.machine.restart();
    this.close("Building…");
    this.isOpen = true;
    return this.receive(this.machine.call("start", { selection, purpose, widths: this.screen.widths() }));
  }

  act(action: Action): void {
    if (!this.frame) return;
    clearTimeout(this.timer);
    void this.receive(this.machine.call("act", { action, widths: this.screen.widths() }), action);
  }

  goTo(step: number): void {
    if (this.machine.isBusy) this.wantedStep = step;
    else this.act({ goTo: step });
  }

  stop(): void {
    if (!this.isOpen) return;
    const { run } = this;
    const force = setTimeout(() => {
      if (run !== this.run) return;
      this.machine.restart();
      this.close("Stopped.");
    }, GRACE_MILLISECONDS);
    const stopped = this.machine.call("act", { action: "stop", widths: this.screen.widths() });
    void this.receive(stopped, "stop").then(() => clearTimeout(force));
  }

  close(reason: string): void {
    this.run++;
    this.isOpen = false;
    this.frame = this.wantedStep = null;
    clearTimeout(this.timer);
    this.screen.close(reason);
  }

  private async receive(reply: Promise<Frame>, action?: Action): Promise<void> {
    const { run } = this;
    try {
      const frame = await reply;
      if (run !== this.run) return;
      this.frame = frame;
      // The next slice runs while this one is drawn.
      this.carryOn();
      this.screen.show(frame, action);
    } catch (error) {
      if (run !== this.run || error instanceof Abandoned) return;
      if (error instanceof Refusal) {
        this.carryOn();
        this.screen.refuse(error.message, action);
      } else {
        this.close("The run has been lost.");
        report(error);
      }
    }
  }

  private carryOn(): void {
    const { frame, wantedStep } = this;
    clearTimeout(this.timer);
    if (this.machine.isBusy) return;
    this.wantedStep = null;
    if (wantedStep !== null) this.act({ goTo: wantedStep });
    else if (frame?.activity !== "running") return;
    else if (frame.wait < 1) this.act("advance");
    else this.timer = setTimeout(() => this.act("advance"), frame.wait);
  }
}
