// Bundles the page into dist/, with the WebAssembly module that is the argument.

import { copyFile, readFile, readdir, rm, writeFile } from "node:fs/promises";
import process from "node:process";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["main.ts", "worker.ts", "style.css", "index.html", "icon.svg"].map((name) => `page/${name}`),
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  metafile: true,
});
await copyFile(String(process.argv[2]), "dist/rvkit.wasm");

// The bundled packages' licences ask to be passed on.
const folders = Object.keys(metafile.inputs).flatMap(
  (path) => /^node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
let licences = "";
for (const folder of new Set(folders)) {
  for (const name of (await readdir(folder)).filter((name) => /^licen[cs]e/i.test(name))) {
    licences += `${folder.replace("node_modules/", "")}\n\n${await readFile(`${folder}/${name}`, "utf8")}\n\n`;
  }
}
await writeFile("dist/licences.txt", licences);
