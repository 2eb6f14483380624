// Making elements. Text goes in only as text.

import { type IconNode, createElement } from "lucide";
import type { Span } from "./protocol";

type Child = Node | string | false | null | undefined;

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child != null));
}

export function byId(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

export function icon(shape: IconNode): SVGElement {
  return createElement(shape, { class: "icon", "aria-hidden": "true" });
}

export function button(label: string, onclick: () => void, shape?: IconNode): HTMLButtonElement {
  return h(
    "button",
    { type: "button", ariaLabel: label, onclick },
    shape && icon(shape),
    h("span", {}, label),
  );
}

export function span({ text, role }: Span): HTMLElement {
  return h("span", { className: role }, text);
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

export function toBase64(file: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split("base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(reader.error?.message));
    reader.readAsDataURL(file);
  });
}

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
