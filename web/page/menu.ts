// Menus, which open beneath an element and can be worked with the arrow keys.

import { ChevronDown } from "lucide";
import { button, h, icon } from "./dom";

export interface Item {
  label: string;
  /** A shortcut, or a few words more. */
  hint?: string;
  isCurrent?: boolean;
  run: () => unknown;
}

const MARGIN = 8;

/** A line is drawn between two groups. */
export function openMenu(anchor: Element, ...groups: Item[][]): void {
  const menu = h("div", { className: "menu", role: "menu", popover: "auto" });
  const opener = document.activeElement as HTMLElement;
  const close = () => {
    menu.hidePopover();
    opener.focus();
  };
  for (const group of groups.filter((group) => group.length > 0)) {
    if (menu.childElementCount > 0) menu.append(h("hr"));
    for (const { label, hint, isCurrent, run } of group) {
      const onclick = () => {
        close();
        void run();
      };
      const properties = { role: "menuitem", tabIndex: -1, ariaCurrent: isCurrent ? "true" : null, onclick };
      menu.append(h("button", properties, h("span", {}, label), hint && h("small", {}, hint)));
    }
  }
  const items = [...menu.querySelectorAll("button")];
  menu.onkeydown = (event) => {
    const at = items.indexOf(event.target as HTMLButtonElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) items.at(to % items.length)?.focus();
    else if (event.key === "Tab" || event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  menu.ontoggle = (event) => {
    if (event.newState === "closed") menu.remove();
  };
  document.body.append(menu);
  menu.showPopover();
  const { left, bottom } = anchor.getBoundingClientRect();
  menu.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - menu.offsetWidth - MARGIN))}px`;
  menu.style.top = `${Math.max(MARGIN, Math.min(bottom + 4, innerHeight - menu.offsetHeight - MARGIN))}px`;
  items[0]?.focus();
}

export function menuButton(label: string, groups: () => Item[][]): HTMLButtonElement {
  const opener = button(label, () => openMenu(opener, ...groups()));
  opener.ariaHasPopup = "menu";
  opener.append(icon(ChevronDown));
  return opener;
}
