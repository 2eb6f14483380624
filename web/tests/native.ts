// The native rvkit, to compare the page with. `RVKIT` names another than the debug build.

import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, test } from "./page";

const RVKIT = process.env.RVKIT ?? join(ROOT, "target/debug/rvkit");

export interface Run {
  stdout: Buffer;
  stderr: Buffer;
  /** Unless the program was refused. */
  stats?: { outcome: string; status: number; instructions: number };
}

export function runNatively(words: string[], cwd: string, input: Buffer = Buffer.alloc(0)): Run {
  const file = test.info().outputPath("stats.json");
  rmSync(file, { force: true });
  const { stdout, stderr, error } = spawnSync(RVKIT, ["run", "--stats", file, ...words], {
    cwd,
    input,
    maxBuffer: 1 << 26,
  });
  if (error && !error.message.includes("EPIPE")) throw error;
  try {
    return { stdout, stderr, stats: JSON.parse(readFileSync(file, "utf8")) as Run["stats"] };
  } catch {
    return { stdout, stderr };
  }
}
