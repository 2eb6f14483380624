// The debugger's panes as cards, and the buttons that show and hide them.

import { button, byId, fill, fromBase64, h, span } from "./dom";
import type { Body, Effect, PaneView, Pixels, Row, Tool, ViewChange, Widths } from "./protocol";

/** The pixels beside a pane's rows: its padding, its border and a scroll bar. */
const FRINGE = 40;
/** The share of the program's card that the instructions get. */
const INSTRUCTIONS_SHARE = 0.48;

export interface Listener {
  perform(effect: Effect): void;
  /** The user wants to know what can be done to a value. */
  open(cell: number, element: Element): void;
  pressKey(event: KeyboardEvent): void;
}

export class Panes {
  private readonly cards = new Map<string, Card>();
  private readonly canvas = h("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: "The display. It takes the keys.",
  });

  constructor(private readonly listener: Listener) {
    this.canvas.onkeydown = (event) => listener.pressKey(event);
  }

  widths(): Widths {
    const probe = h("code", { className: "probe" }, "0".repeat(100));
    document.body.append(probe);
    const columns = (pixels: number) =>
      Math.max(0, Math.floor(((pixels - FRINGE) * 100) / probe.offsetWidth));
    const instructions = columns(byId("sources").offsetWidth * INSTRUCTIONS_SHARE);
    const others = columns(byId("machine").offsetWidth);
    probe.remove();
    return { instructions, others };
  }

  /** Those that are not among `views` are left as they are, and marked as out of date. */
  show(views: PaneView[], pixels: Pixels | null): void {
    this.fade();
    for (const view of views) this.card(view).show(view.body);
    if (!pixels) return;
    const { width, height, bytes } = pixels;
    const image = new ImageData(new Uint8ClampedArray(fromBase64(bytes).buffer), width, height);
    Object.assign(this.canvas, { width, height }).getContext("2d")?.putImageData(image, 0, 0);
  }

  /** Removes them all, as they are about another run. */
  clear(): void {
    this.cards.clear();
    for (const id of ["chooser", "panes", "beside"]) fill(byId(id));
  }

  fade(): void {
    for (const { element, toggle } of this.cards.values()) {
      element.classList.add("stale");
      toggle.classList.add("stale");
    }
  }

  /** Gives the keyboard to the display, and says whether there is one. */
  focusDisplay(): boolean {
    this.canvas.focus();
    return document.activeElement === this.canvas;
  }

  private card({ name, label, rank }: PaneView): Card {
    let card = this.cards.get(name);
    if (card) return card;
    this.cards.set(name, (card = new Card(name, label, rank, this.listener)));
    if (name === "Display") card.element.append(this.canvas);
    if (name === "Memory") card.element.append(this.addressForm());
    if (name === "Board") card.element.onkeydown = (event) => this.listener.pressKey(event);
    const ordered = [...this.cards.values()].sort((a, b) => a.rank - b.rank);
    fill(byId("chooser"), ...ordered.map(({ toggle }) => toggle));
    for (const { element } of ordered)
      byId(element.dataset.pane === "Source" ? "beside" : "panes").append(element);
    return card;
  }

  private addressForm(): HTMLElement {
    const input = h("input", {
      id: "address",
      placeholder: "a label, a register or an address",
      autocomplete: "off",
    });
    const onsubmit = (event: Event) => {
      event.preventDefault();
      this.listener.perform(change({ memory: input.value }));
    };
    return h("form", { className: "prompt", onsubmit }, h("label", { htmlFor: "address" }, "Go to"), input);
  }
}

function change(view: ViewChange): Effect {
  return { act: { view } };
}

class Card {
  readonly element: HTMLElement;
  readonly toggle: HTMLButtonElement;
  private readonly title = h("h2");
  private readonly tools = h("div", { className: "tools" });
  private readonly rows = h("div", { className: "rows", tabIndex: 0, role: "group" });
  private readonly notes = h("div", { className: "notes" });
  private shownTools = "";
  /** Which of the cells the keyboard is on. */
  private cursor = 0;

  constructor(
    name: string,
    label: string,
    readonly rank: number,
    private readonly listener: Listener,
  ) {
    const header = h("header", {}, this.title, this.tools);
    this.element = h("section", { className: "card pane", ariaLabel: label }, header, this.rows, this.notes);
    this.element.dataset.pane = name;
    this.toggle = button(label, () =>
      listener.perform(change({ show: [name, this.element.hidden === true] })),
    );
    this.rows.onkeydown = (event) => this.press(event);
  }

  show(body: Body | null): void {
    for (const element of [this.element, this.toggle]) element.classList.remove("stale");
    const appears = this.element.hidden && document.activeElement === this.toggle;
    this.element.hidden = !body;
    this.toggle.ariaPressed = String(!!body);
    if (!body) return;
    const { title, tools, anchor, earlier, later, notes } = body;
    this.title.textContent = this.title.title = title;
    this.showTools(tools);
    const rows = body.rows.map((row) => this.row(row));
    const [before, after] = [earlier, later].map((it) => it && this.tool({ button: it }));
    const hadFocus = this.rows.contains(document.activeElement);
    fill(this.rows, before, ...rows, after);
    fill(this.notes, ...notes.map((row) => this.row(row)));
    if (hadFocus) this.rows.focus({ preventScroll: true });
    this.cells()[this.cursor]?.classList.add("cursor");
    this.reveal(rows[anchor ?? -1]);
    if (appears) this.element.scrollIntoView({ block: "nearest" });
  }

  /** Scrolls the pane, and not the page. */
  private reveal(row?: HTMLElement): void {
    if (!row) return;
    const { scrollTop, clientHeight } = this.rows;
    const isInSight =
      row.offsetTop >= scrollTop && row.offsetTop + row.offsetHeight <= scrollTop + clientHeight;
    if (!isInSight) this.rows.scrollTop = row.offsetTop - clientHeight / 3;
  }

  private showTools(tools: Tool[]): void {
    const wanted = JSON.stringify(tools);
    if (wanted === this.shownTools) return;
    this.shownTools = wanted;
    const focused = [...this.tools.children].findIndex((tool) => tool === document.activeElement);
    const elements = tools.map((tool) => this.tool(tool));
    fill(this.tools, ...elements);
    elements[focused]?.focus();
  }

  private tool(tool: Tool): HTMLElement {
    if ("button" in tool) return button(tool.button.label, () => this.listener.perform(tool.button.effect));
    const [title, choices, chosen] = tool.select;
    const options = choices.map(({ label }, index) => h("option", { selected: index === chosen }, label));
    const select = h("select", { title, ariaLabel: title }, ...options);
    select.onchange = () => {
      const choice = choices[select.selectedIndex];
      if (choice) this.listener.perform(choice.effect);
    };
    return select;
  }

  private row({ pieces, isEmphasized }: Row): HTMLElement {
    const elements = pieces.map(({ spans, cell }) => {
      const piece = h("span", {}, ...spans.map(span));
      const onclick = () => this.listener.open(cell as number, piece);
      return cell === null ? piece : Object.assign(piece, { className: "cell", role: "button", onclick });
    });
    return h("div", { className: isEmphasized ? "row emphasized" : "row" }, ...elements);
  }

  private cells(): HTMLElement[] {
    return [...this.rows.querySelectorAll<HTMLElement>(".cell")];
  }

  private press(event: KeyboardEvent): void {
    const cells = this.cells();
    const cell = cells[this.cursor] ?? cells[0];
    if (!cell || event.target !== this.rows) return;
    const across = cell.parentElement?.querySelectorAll(".cell").length ?? 1;
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (event.key === "Enter") cell.click();
    else if (move === undefined) return;
    else {
      this.cursor = Math.max(0, Math.min(cells.indexOf(cell) + move, cells.length - 1));
      cell.classList.remove("cursor");
      cells[this.cursor]?.classList.add("cursor");
      cells[this.cursor]?.scrollIntoView({ block: "nearest" });
    }
    event.preventDefault();
  }
}
