// Each program under tests/cases, or under the folder `RVKIT_CASES`, gives in the page's worker the
// output, the status and the count of instructions that it gives natively.

import { cpSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Frame, Project, Start } from "../page/protocol";
import { runNatively } from "./native";
import { ROOT, expect, test } from "./page";

const CASES = process.env.RVKIT_CASES ?? join(ROOT, "tests/cases");

function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

function sidecar(program: string, extension: string): Buffer {
  const path = program.replace(/\.\w+$/, extension);
  return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
}

/** This runs in the page. It gives the last frame and the output, or `null` if the program is refused. */
async function runInWorker(start: Start): Promise<[Frame, string] | null> {
  const scope = window as unknown as { worker?: Worker };
  if (!scope.worker) {
    scope.worker = new Worker("worker.js", { type: "module" });
    scope.worker.postMessage(await WebAssembly.compile(await (await fetch("rvkit.wasm")).arrayBuffer()));
  }
  const { worker } = scope;
  const call = <T>(...message: unknown[]) =>
    new Promise<T | undefined>((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<{ reply?: T; crash?: string }>) =>
        data.crash ? reject(new Error(data.crash)) : resolve(data.reply);
      worker.postMessage(message);
    });
  let frame = await call<Frame>("start", start);
  while (frame?.activity === "running")
    frame = await call<Frame>("act", { action: "advance", widths: start.widths });
  return frame ? [frame, (await call<string>("output", null)) ?? ""] : null;
}

const programs = filesUnder(CASES).filter((path) => /\.(s|S|asm|py|choc|smpl)$/.test(path));

for (const folder of new Set(programs.map(dirname))) {
  test(`${relative(dirname(CASES), folder)} runs as it does natively`, async ({ user }) => {
    test.slow();
    // A program may write files beside itself.
    const copy = test.info().outputPath("folder");
    cpSync(folder, copy, { recursive: true });
    const files = filesUnder(folder).map((path) => ({
      name: relative(folder, path),
      bytes: readFileSync(path),
    }));

    for (const program of programs.filter((path) => dirname(path) === folder)) {
      // Of a case's flags, the page has settings for its arguments and for the files that it links.
      const [options = "", words = ""] = String(sidecar(program, ".flags"))
        .trim()
        .split(/(?:^| )-- /);
      const linked = options.split(" ").filter((word) => files.some(({ name }) => name === word));
      const parts = [...words.matchAll(/'([^']*)'|\S+/g)].map(([whole, quoted]) => quoted ?? whole);
      const [file, input] = [basename(program), sidecar(program, ".in")];
      const native = runNatively(["--max-memory", "256M", file, ...linked, "--", ...parts], copy, input);

      const project: Project = {
        name: file,
        files: [...files, { name: "input", bytes: input }].map(({ name, bytes }) => ({
          name,
          content: { bytes: bytes.toString("base64") },
          breakpoints: [],
        })),
        settings: { stdin: "input", link: linked.join(" "), arguments: words },
      };
      const start: Start = {
        selection: { project, file },
        purpose: "run",
        widths: { instructions: 50, others: 70 },
      };
      const result = await user.page.evaluate(runInWorker, start);
      expect.soft(result !== null, `whether ${file} builds`).toBe(native.stats !== undefined);
      if (!result || !native.stats) continue;

      // The console has the program's errors after its output. Natively, rvkit's reports are among them.
      const [frame, output] = [result[0], Buffer.from(result[1], "base64")];
      expect.soft(output.subarray(0, native.stdout.length), file).toEqual(native.stdout);
      expect.soft(String(native.stderr), file).toContain(String(output.subarray(native.stdout.length)));
      const { outcome, status, instructions } = native.stats;
      if (outcome === "exited") {
        expect.soft(frame.status.text, file).toMatch(`status ${status}, after ${instructions} instruction`);
      } else
        expect
          .soft([frame.status.text, frame.furthestStep], file)
          .toEqual(["Stopped at a problem.", instructions]);
    }
  });
}
