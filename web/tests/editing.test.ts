import { expect, test } from "./page";

test("a newcomer presses Run and sees the output", async ({ user }) => {
  await expect(user.page.locator("#welcome")).toContainText("Press Run");
  await user.press("Run");
  await expect(user.output).toHaveText("The sum is 31");
  await expect(user.status).toHaveText("Exited with status 0, after 53 instructions.");
  await expect(user.pane("Registers")).toContainText(/s0\s+31/);
  await user.press("Step");
  await expect(user.page.locator(".line-present")).toContainText("main:");
});

test("errors appear as one types, and one with a fix is mended by a click", async ({ user, page }) => {
  await user.write("nop\nli $t0, 1\n");
  await expect(page.locator("#messages")).toContainText("sum.s:2");
  await page.locator(".cm-lintRange-error").hover();
  await page.locator(".cm-diagnosticAction").click();
  await expect(user.editor).toContainText("li t0, 1");
  await expect(page.locator("#messages")).toBeHidden();
});

for (const [file, good, keyword, bad, message] of [
  ["a.py", "if True:\n    print(6 * 7)\n", "if", "print(1 + True)", "bool"],
  ["a.smpl", "main { call OutputNum(42) }.", "call", "main { let x <- 1 }.", "x"],
  ["venus.s", "li a0, 1\nli a1, 42\necall\nli a0, 10\necall", "li", "addi a0, a0, 5000", "5000"],
] as const) {
  test(`${file} is coloured, checked and run`, async ({ user, page }) => {
    await user.addFile(file, bad);
    await expect(page.locator("#messages")).toContainText(message);
    await user.write(good);
    await expect(user.editor.locator(".keyword").first()).toHaveText(keyword);
    await user.press("Run");
    await expect(user.output).toHaveText("42");
  });
}

test("words are completed and explained, and a file is formatted", async ({ user, page }) => {
  await user.write("li a7,1\necall\n");
  await page.keyboard.type("mulhs");
  await expect(page.getByRole("option")).toContainText(["mulhsu"]);
  await page.keyboard.press("ArrowDown");
  await expect(page.locator(".cm-completionInfo")).toContainText("high half");
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(" a0,a1,a2");
  await user.editor.getByText("ecall").hover();
  await expect(page.locator(".help")).toContainText("Prints a0 as a signed number");
  await page.keyboard.press("Alt+Shift+F");
  await expect(user.editor).toContainText(/mulhsu +a0, a1, a2/);
});

test("a program is made of several files, and runs from any of them", async ({ user, page }) => {
  await user.write('main: call answer\nli a7, 1\necall\nli a7, 10\necall\n.include "lib/part.s"');
  await user.addFile("lib/part.s", "answer: li a0, 42\nret");
  await user.press("Run");
  await expect(user.output).toHaveText("42");
  await user.press("Debug");
  await expect(page.locator(".line-present")).toContainText("call answer");
  await user.press("Step");
  await expect(page.locator(".line-present")).toContainText("li a0, 42");
});

test("files are opened and downloaded, and so are an ELF and a hex image", async ({ user, page }) => {
  const open = (name: string, buffer: Buffer) =>
    page.locator("#picker").setInputFiles({ name, mimeType: "", buffer });
  const elf = await user.download(() => user.choose("File", "Download the ELF"));
  await open("crlf.s", Buffer.from("\ufeffnop\r\nret"));
  await expect(user.editor).toHaveAttribute("aria-label", "crlf.s");
  expect(String(await user.download(() => user.choose("File", "Download crlf.s")))).toBe("nop\nret");
  expect(String(await user.download(() => user.choose("File", "hex image of the code")))).toBe(
    "00000013\n00008067\n",
  );
  await open("program", elf);
  await expect(page.locator("#binary")).toBeVisible();
  await user.press("Run");
  await expect(user.output).toHaveText("The sum is 31");
});

test("a setting that makes no sense is named", async ({ user, page }) => {
  await user.press("Settings");
  await page.getByLabel("Bitmap display").fill("big");
  await user.press("Save");
  await expect(page.locator("#messages")).toContainText("“Bitmap display”: expected a size");
});

test("all can be done from the keyboard", async ({ user, page }) => {
  const tabTo = async (selector: string) => {
    for (let presses = 0; presses < 60 && !(await page.locator(`${selector}:focus`).count()); presses++) {
      await page.keyboard.press("Escape");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("[aria-label=Examples]");
  for (const key of ["Enter", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(user.editor).toHaveAttribute("aria-label", "factorial.s");
  await tabTo(".cm-content");
  for (let line = 1; line < 8; line++) await page.keyboard.press("ArrowDown");
  for (const key of ["F9", "Control+Enter"]) await page.keyboard.press(key);
  await expect(page.getByLabel("Input", { exact: true })).toBeFocused();
  await page.keyboard.type("5\n");
  await expect(page.locator(".line-present")).toContainText("call    factorial");
  await tabTo("[data-pane=Registers] .rows");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("menuitem").first()).toBeFocused();
  for (const key of ["Escape", "F8"]) await page.keyboard.press(key);
  await expect(user.output).toContainText("120");
});
