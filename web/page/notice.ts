// Telling the user something that belongs to no part of the page, such as a crash.

import { X } from "lucide";
import { button, byId, fill, h } from "./dom";
import { Refusal } from "./module";
import { Abandoned } from "./remote";

const BRIEF_MILLISECONDS = 5000;

let timer: number | undefined;

function show(className: string, ...content: HTMLElement[]): void {
  const notice = byId("notice");
  clearTimeout(timer);
  fill(
    notice,
    h("div", {}, ...content),
    button("Dismiss", () => (notice.hidden = true), X),
  );
  Object.assign(notice, { className, hidden: false });
}

export function tell(sentence: string): void {
  show("", h("p", {}, sentence));
  timer = setTimeout(() => (byId("notice").hidden = true), BRIEF_MILLISECONDS);
}

export function report(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof Refusal) show("failure", h("p", {}, message));
  else if (!(error instanceof Abandoned)) {
    const apology = "rvkit has failed, through no fault of yours. Your work is safe, and you can go on.";
    show("failure", h("p", {}, apology), h("pre", {}, message));
  }
}
