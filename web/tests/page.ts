// The built page, served from this computer, and what a user does to it.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { type Page, type Worker, test as base, expect } from "@playwright/test";

export const ROOT = join(import.meta.dirname, "../..");
export const DIST = join(ROOT, "web/dist");

/** The page must work from a folder of a site, and on a host that knows no WebAssembly. */
const FOLDER = "/course/rvkit/";
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export class User {
  readonly status;
  readonly output;
  readonly editor;

  constructor(readonly page: Page) {
    this.status = page.locator("#status");
    this.output = page.locator("#output");
    this.editor = page.locator(".cm-content");
  }

  async visit(address: string): Promise<this> {
    await this.page.goto(address);
    await expect(this.status).toContainText("Press Run");
    return this;
  }

  press(name: string): Promise<void> {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async choose(menu: string, item: string): Promise<void> {
    await this.press(menu);
    await this.page.getByRole("menuitem", { name: item }).first().click();
  }

  async write(text: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async addFile(name: string, text: string): Promise<void> {
    await this.press("New file");
    await this.page.getByLabel("Name").fill(name);
    await this.press("OK");
    await expect(this.editor).toHaveAttribute("aria-label", name);
    await this.write(text);
  }

  async command(line: string): Promise<void> {
    await this.page.getByLabel("Command").fill(line);
    await this.page.keyboard.press("Enter");
  }

  /** The builder's and the machine's, once both have started. */
  async workers(): Promise<Worker[]> {
    await expect.poll(() => this.page.workers().length).toBe(2);
    return this.page.workers();
  }

  pane(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  async download(start: () => Promise<void>): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), start()]);
    return readFile(await download.path());
  }
}

export const test = base.extend<{ user: User }, { site: string }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = createServer(({ url = "" }, response) => {
        const name = url.slice(FOLDER.length) || "index.html";
        readFile(join(DIST, name)).then(
          (bytes) =>
            response.setHeader("Content-Type", TYPES[extname(name)] ?? "application/octet-stream").end(bytes),
          () => response.writeHead(404).end(),
        );
      });
      await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
      await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}${FOLDER}`);
      server.close();
    },
    { scope: "worker" },
  ],

  /** In every test, the page asks nothing of another site and throws nothing. */
  user: async ({ page, context, site }, use) => {
    const faults: string[] = [];
    context.on("request", (request) => {
      if (!request.url().startsWith(site) && !request.url().startsWith("blob:")) faults.push(request.url());
    });
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (message) => {
      if (message.type() === "error") faults.push(message.text());
    });
    await use(await new User(page).visit(site));
    expect(faults).toEqual([]);
  },
});

export { expect };
