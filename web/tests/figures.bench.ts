// The page's figures. `RVKIT_ELF` names a program to time beside the interpreter of `RVKIT`.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { runNatively } from "./native";
import { DIST, ROOT, User, expect, test } from "./page";

const REPEATS = 5;

function median(times: number[]): string {
  return `${times.toSorted((a, b) => a - b)[times.length >> 1]?.toFixed(0) ?? ""} ms`;
}

test("size", () => {
  const bytes = readdirSync(DIST).reduce(
    (sum, name) => sum + gzipSync(readFileSync(join(DIST, name))).length,
    0,
  );
  console.log(`${(bytes / 1e6).toFixed(2)} MB with gzip`);
});

test("loading, with nothing cached", async ({ browser, site }) => {
  const times = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const { page } = await new User(await browser.newPage()).visit(site);
    times.push(await page.evaluate(() => performance.getEntriesByName("ready")[0]?.startTime ?? NaN));
    await page.close();
  }
  console.log(`ready in ${median(times)}`);
});

for (const [file, lines] of Object.entries({
  "a.s": (n: number) => `part${n}: addi a0, a0, ${n}\nlw t0, 4(sp)\nla t1, part${n}\nbnez t0, part${n}\n`,
  "a.py": (n: number) =>
    `def part${n}(x: int) -> int:\n    if x > ${n}:\n        return x * 2\n    return x + ${n}\n`,
})) {
  test(`from a key to its error, in 1,000 lines of ${file}`, async ({ user, page }) => {
    await user.addFile(file, Array.from({ length: 250 }, (_, n) => lines(n)).join(""));
    const times = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      await page.waitForTimeout(500);
      const shown = await page.evaluateHandle(() => ({
        delay: new Promise<number>((resolve) => {
          const messages = document.getElementById("messages") as HTMLElement;
          onkeydown = ({ timeStamp }) => {
            new MutationObserver(() => {
              if (messages.querySelector(".error")) resolve(performance.now() - timeStamp);
            }).observe(messages, { childList: true });
          };
        }),
      }));
      await page.keyboard.press("?");
      times.push(await shown.evaluate(({ delay }) => delay));
      await page.keyboard.press("Backspace");
      await expect(page.locator("#messages .error")).toHaveCount(0);
    }
    console.log(`shown in ${median(times)}`);
  });
}

test("a program's speed", async ({ user, page }) => {
  const elf = process.env.RVKIT_ELF;
  test.skip(!elf);
  await page.locator("#picker").setInputFiles(String(elf));
  await expect(page.locator("#binary")).toBeVisible();
  const [inPage, natively]: [number[], number[]] = [[], []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const run = () =>
      new Promise<number>((resolve) => {
        const started = performance.now();
        document.querySelector<HTMLElement>("[name=Run]")?.click();
        new MutationObserver(() => {
          if (document.body.dataset.activity === "ended") resolve(performance.now() - started);
        }).observe(document.body, { attributes: true });
      });
    inPage.push(await page.evaluate(run));
    const started = performance.now();
    const { stats } = runNatively(["--engine", "interpret", String(elf)], ROOT);
    natively.push(performance.now() - started);
    await expect(user.status).toContainText(`after ${stats?.instructions ?? ""} instructions`);
  }
  const ratio = Math.min(...natively) / Math.min(...inPage);
  console.log(
    `${median(inPage)} in the page, ${median(natively)} natively; at best ${ratio.toFixed(2)} of the speed`,
  );
});
