import { User, expect, test } from "./page";

test("work survives a reload that comes at once, with its breakpoints", async ({ user, page }) => {
  await user.write("# mine\nnop");
  await page.keyboard.press("F9");
  await page.reload();
  await expect(user.editor).toContainText("# mine");
  await expect(page.locator(".mark-breakpoint")).toHaveCount(1);
});

test("two tabs see each other's changes", async ({ user, context, site }) => {
  const other = await new User(await context.newPage()).visit(site);
  await other.addFile("other.s", "# second");
  await user.write("# first");
  await user.press("other.s");
  await expect(user.editor).toHaveText("# second");
  await other.press("sum.s");
  await expect(other.editor).toHaveText("# first");
});

test("a file that two tabs change at once is kept in both forms", async ({ user, page }) => {
  await page.evaluate(() => {
    // A tab is not told of what it writes itself, so this stands for a write that it has yet to hear of.
    const key = localStorage.getItem("rvkit/last") ?? "";
    localStorage.setItem(key, localStorage.getItem(key)?.replace("Adds up", "Theirs") ?? "");
  });
  await user.write("# mine");
  await user.press("sum-2.s");
  await expect(user.editor).toContainText("# Theirs");
  await user.press("sum.s");
  await expect(user.editor).toHaveText("# mine");
});

test("a link carries its program, and leaves the reader's own work alone", async ({
  user,
  page,
  browser,
  site,
}) => {
  await user.write("li a0, 7 # shared\nli a7, 1\necall");
  await user.press("Share");
  const link = await page.getByLabel("Link").inputValue();

  const reader = await new User(await browser.newPage()).visit(site);
  await reader.write("# the reader's own");
  await reader.page.goto("about:blank");
  await reader.visit(link);
  await reader.press("Run");
  await expect(reader.output).toHaveText("7");
  await reader.choose("Project", "Sum of an array");
  await expect(reader.editor).toHaveText("# the reader's own");

  await reader.page.goto(link.slice(0, -20));
  await expect(reader.page.locator("#notice")).toContainText("cut short");
  await expect(reader.editor).toHaveText("# the reader's own");
  await reader.page.close();
});

test("a record of a later format is left as it is", async ({ user, page }) => {
  const later = '{"version":99}';
  const key = await page.evaluate((later) => {
    const key = localStorage.getItem("rvkit/last") ?? "";
    localStorage.setItem(key, later);
    return key;
  }, later);
  await user.write("# mine");
  await page.reload();
  await expect(user.editor).toHaveText("# mine");
  expect(await page.evaluate((key) => localStorage.getItem(key), key)).toBe(later);
});

test("a full storage is reported", async ({ user, page }) => {
  await page.evaluate(() => {
    for (let size = 1 << 23, number = 0; size > 0;) {
      try {
        localStorage.setItem(String(number++), "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await user.addFile("more.s", "nop");
  await expect(page.locator("#saved")).toContainText("Not saved");
});
