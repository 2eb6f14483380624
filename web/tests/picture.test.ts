import { join } from "node:path";
import { ROOT, expect, test } from "./page";

test("the manual's picture can be taken", async ({ user, page }) => {
  await user.choose("Examples", "Two bugs");
  await user.press("Continue");
  await expect(page.locator("#problem")).toBeVisible();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: process.env.RVKIT_BLESS && join(ROOT, "docs/browser.png") });
});
