// Programs that misbehave, and a module that does.

import { expect, test } from "./page";

for (const [what, source] of Object.entries({
  "an endless loop": "top: j top",
  "a long sleep": "li a0, 1000000\nli a7, 32\necall",
  "a slow flood of output":
    "top: li a0, 65\nli a7, 11\necall\nli t0, 300\nwait: addi t0, t0, -1\nbnez t0, wait\nj top",
})) {
  test(`${what} can be stopped, and looked into`, async ({ user, page }) => {
    await user.write(source);
    await user.press("Run");
    await expect(user.status).toHaveText("Running…");
    await user.press("Stop");
    await expect(user.status).toHaveText("Stopped.");
    await user.press("Back");
    await expect(page.locator(".line-present")).toBeVisible();
  });
}

test("a search backwards through a long run is made in slices", async ({ user, page }) => {
  await user.write("li s0, 1\nli t0, 40000000\ntop: addi t0, t0, -1\nbnez t0, top\nli a7, 10\necall");
  await user.press("Run");
  await user.press("Inspect");
  await expect(page.locator("#commands")).toBeVisible();
  await user.command("who s0");
  await expect(page.locator(".line-present")).toHaveText("li s0, 1");
});

test("a flood of output ends, and all of it can be had", async ({ user }) => {
  await user.write(
    `.data\ntext: .string "${"flood ".repeat(100)}\\n"\n.text\ntop: la a0, text\nli a7, 4\necall\nj top`,
  );
  await user.press("Run");
  await expect(user.status).toContainText("more output than can be kept");
  expect((await user.download(() => user.press("output.txt"))).length).toBeGreaterThan(31 << 20);
});

test("a full heap is the program's error", async ({ user }) => {
  await user.addFile("a.py", "items: [int] = None\nitems = [1]\nwhile True:\n    items = items + items\n");
  await user.press("Run");
  await expect(user.output).toContainText("Out of memory");
});

test("a build that takes too long is stopped too", async ({ user, page }) => {
  for (const worker of await user.workers()) {
    await worker.evaluate(() => {
      TextEncoder.prototype.encode = () => {
        for (;;);
      };
    });
  }
  await user.press("Run");
  await user.press("Stop");
  await expect(user.status).toHaveText("Stopped.");
  await user.press("Run");
  await expect(user.output).toHaveText("The sum is 31");
  // The first check never ends, and a later one takes its place.
  await expect(async () => {
    await user.write("nonsense");
    await expect(page.locator("#messages")).toContainText("nonsense", { timeout: 5000 });
  }).toPass();
});

test("a panic is reported, and loses no work", async ({ user, page }) => {
  await user.write("li a0, 7\nli a7, 1\necall");
  // Rust panics at a time that is no number.
  for (const worker of await user.workers()) await worker.evaluate(() => void (performance.now = () => NaN));
  await user.press("Run");
  await expect(page.locator("#notice")).toContainText(/Your work is safe.*panicked/);
  await user.press("Run");
  await expect(user.output).toHaveText("7");
});

test("output, names and source stay text", async ({ user, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await user.addFile(
    `${markup}.s`,
    `.data\ntext: .string "${markup}"\n.text\nla a0, text\nli a7, 4\necall\nlw a0, 0(zero)`,
  );
  await user.press("Run");
  await expect(user.output).toHaveText(markup);
  await expect(user.pane("Variables")).toContainText("<img");
  await expect(page.locator("#problem")).toBeVisible();
  await expect(page.locator("main img")).toHaveCount(0);
});
