// The dialogs: a question, the settings, a link, and the help.

import { button, h, span } from "./dom";
import type { Catalog, Field, Project } from "./protocol";

/** Resolves to whether it was accepted. With no `verb` there is nothing to accept. */
function open(title: string, verb: string | null, ...content: HTMLElement[]): Promise<boolean> {
  const cancel = button(verb ? "Cancel" : "Close", () => dialog.close());
  const accept = verb && h("button", { className: "primary", value: "yes" }, verb);
  const body = h("div", { className: "body" }, ...content);
  const form = h("form", { method: "dialog" }, h("h2", {}, title), body, h("footer", {}, cancel, accept));
  const dialog = h("dialog", { ariaLabel: title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export function confirmDeletion(what: string): Promise<boolean> {
  return open(`Delete ${what}?`, "Delete", h("p", {}, "This cannot be undone."));
}

export async function askName(title: string, value: string, hint = ""): Promise<string | null> {
  const input = h("input", { value, required: true, ariaLabel: "Name", spellcheck: false });
  const answered = open(title, "OK", input, h("p", { className: "faint" }, hint));
  input.select();
  return (await answered) ? input.value : null;
}

export async function askSettings(
  fields: Field[],
  settings: Project["settings"],
): Promise<Project["settings"] | null> {
  const changed = new Map(Object.entries(settings));
  const row = ({ key, label, help, suggestions, default: placeholder }: Field) => {
    const input = h("input", {
      value: settings[key] ?? "",
      placeholder,
      spellcheck: false,
      ariaLabel: label,
    });
    input.oninput = () => (input.value ? changed.set(key, input.value) : changed.delete(key));
    input.setAttribute("list", `suggest-${key}`);
    const list = h(
      "datalist",
      { id: `suggest-${key}` },
      ...suggestions.map((value) => h("option", { value })),
    );
    return h("label", {}, h("b", {}, label), input, list, h("small", {}, help));
  };
  const groups = [...new Set(fields.map((field) => field.group))].map((name) =>
    h("fieldset", {}, h("legend", {}, name), ...fields.filter((field) => field.group === name).map(row)),
  );
  const isAccepted = await open(
    "Settings of this project",
    "Save",
    h("div", { className: "columns" }, ...groups),
  );
  return isAccepted ? Object.fromEntries(changed) : null;
}

export async function showLink(link: string): Promise<void> {
  const input = h("input", { value: link, readOnly: true, ariaLabel: "Link", onfocus: () => input.select() });
  const about =
    "The link holds this project as it is now. Whoever opens it gets a copy, beside their own work.";
  // A page that is not served securely has no clipboard, and the link is then copied by hand.
  const verb = isSecureContext ? "Copy link" : null;
  if (await open("Share", verb, h("p", {}, about), input)) await navigator.clipboard.writeText(link);
}

export function showHelp({ legend, commands }: Catalog, keys: [string, string][]): void {
  const table = (title: string, rows: [HTMLElement, string][]) =>
    h(
      "section",
      {},
      h("h3", {}, title),
      h("dl", {}, ...rows.flatMap(([term, text]) => [h("dt", {}, term), h("dd", {}, text)])),
    );
  const left = [
    table(
      "Keys",
      keys.map(([key, text]) => [h("kbd", {}, key), text]),
    ),
    table(
      "Marks in the panes",
      legend.map(([mark, text]) => [h("code", {}, span(mark)), text]),
    ),
  ];
  const right = table(
    "The debugger's commands",
    commands.map(([, usage, text]) => [h("code", {}, usage), text]),
  );
  void open("Help", null, h("div", { className: "columns", tabIndex: 0 }, h("div", {}, ...left), right));
}
