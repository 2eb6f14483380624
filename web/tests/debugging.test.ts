import { expect, test } from "./page";

test("a run is stepped both ways, dragged through time, and stopped in the margin", async ({
  user,
  page,
}) => {
  const present = page.locator(".line-present");
  await page.locator(".cm-lineNumbers").getByText("12", { exact: true }).click();
  await user.press("Run");
  await expect(present).toContainText("add     s0, s0, t2");
  await user.press("Step");
  await expect(user.pane("Registers")).toContainText(/» s0\s+3/);
  await user.press("Back");
  await expect(user.pane("Registers")).toContainText(/s0\s+0/);
  await page.locator(".mark-breakpoint").click();
  await expect(page.locator(".mark-breakpoint")).toHaveCount(0);
  await user.press("Continue");
  await expect(user.output).toHaveText("The sum is 31");
  await page.getByLabel("Time line").fill("11");
  await expect(page.locator("#step")).toHaveText("step 11 of 53");
  await expect(user.pane("Registers")).toContainText(/s0\s+4/);
  await expect(user.output).toBeEmpty();
});

test("a problem is shown with its cause, the heap and the stack", async ({ user, page }) => {
  await user.choose("Examples", "Two bugs");
  await user.press("Run");
  await user.press("Something went wrong on the way: show me");
  await expect(page.locator("#problem")).toContainText("past the end of block #1");
  await expect(page.locator(".line-wrong")).toContainText("sw");
  await expect(user.pane("Heap")).toContainText("16 bytes in 1 block");
  await expect(user.pane("Stack")).toContainText("main");
  await user.press("Go back to line 11");
  await expect(page.locator(".line-present")).toContainText("add  t0, t0, s0");
});

test("values are followed, watched and changed, in any base", async ({ user, page }) => {
  const act = async (register: string, choice: string) => {
    await user.pane("Registers").getByRole("button", { name: register }).click();
    await page.getByRole("menuitem", { name: choice }).click();
  };
  await user.press("Debug");
  await user.command("until 12");
  await act("t0", "Show the memory");
  await expect(user.pane("Memory")).toContainText("0x00000003 0x00000001");
  await act("s0", "Change it");
  await expect(page.getByLabel("Command")).toHaveValue("set $s0 = ");
  await page.keyboard.type("100\n");
  await user.pane("Registers").getByLabel("Base").selectOption("hexadecimal");
  await expect(user.pane("Registers")).toContainText(/s0\s+0x00000064/);
  await act("t1", "Go back to what wrote it");
  await expect(page.locator(".line-present")).toContainText("li      t1, 8");
  await user.command("print nonsense");
  await expect(page.locator("#answer")).toContainText("nonsense");
  await user.press("Continue");
  await expect(user.output).toHaveText("The sum is 131");
});

test("a compiled program has its instructions beside it, its variables and its input", async ({
  user,
  page,
}) => {
  await user.addFile("a.py", 'name: str = ""\nname = input()\nprint(len(name))\n');
  await user.press("Debug");
  await expect(user.pane("Instructions")).toContainText(/name = input\(\).*0x[0-9a-f]{8}/);
  await user.press("Over");
  await page.getByLabel("Input", { exact: true }).fill("Ada");
  await page.keyboard.press("Enter");
  await expect(user.pane("Variables")).toContainText(/name = .Ada/);
});

test("the pipeline steps by cycle, and a cache shows its sets", async ({ user }) => {
  await user.choose("Examples", "Pipeline hazards");
  await user.press("Debug");
  for (let cycle = 0; cycle < 4; cycle++) await user.press("Cycle ›");
  await expect(user.pane("Pipeline")).toContainText("cycle 4");
  await expect(user.pane("Pipeline").locator(".notes")).toContainText("t0");
  await user.choose("Examples", "Cache strides");
  await user.press("Run");
  await expect(user.pane("Caches")).toContainText("2 sets × 2 ways × 16 bytes");
});

test("a program draws on the display, and takes keys as they are pressed", async ({ user, page }) => {
  await user.write(`
        li   s0, 0xffff0000
wait:   lw   t0, 0(s0)
        beqz t0, wait
        lw   t1, 4(s0)
        li   t2, 0x10010000
        sw   t1, 0(t2)
        j    wait`);
  await user.press("Settings");
  await page.getByLabel("Bitmap display").fill("4x4");
  await user.press("Save");
  await user.press("Run");
  const canvas = page.locator("canvas");
  await expect(canvas).toBeFocused();
  await page.keyboard.press("w");
  const blue = () =>
    canvas.evaluate((it: HTMLCanvasElement) => it.getContext("2d")?.getImageData(0, 0, 1, 1).data[2]);
  await expect.poll(blue).toBe("w".charCodeAt(0));
});

test("a file that the program writes can be downloaded", async ({ user }) => {
  await user.write(`.data\nname: .string "out.txt"\n.text
    la a0, name\nli a1, 1\nli a7, 1024\necall\nla a1, name\nli a2, 3\nli a7, 64\necall\nli a7, 10\necall`);
  await user.press("Run");
  expect(String(await user.download(() => user.press("out.txt")))).toBe("out");
});
