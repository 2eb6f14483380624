// Loads the module, and joins the parts of the page.

import { CircleQuestionMark, Settings2, Share2, SunMoon } from "lucide";
import { installControls } from "./controls";
import { Debugger } from "./debugger";
import { showHelp } from "./dialogs";
import { button, byId, fill } from "./dom";
import { Files, firstProject } from "./files";
import { menuButton } from "./menu";
import { Refusal, onThisThread } from "./module";
import { report } from "./notice";
import { Remote } from "./remote";
import { Store, ifAllowed } from "./store";
import { Workspace } from "./workspace";

const THEME = "rvkit/theme";

function setTheme(theme: string): void {
  document.documentElement.style.colorScheme = theme;
}

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (document.documentElement.style.colorScheme || system) === "dark" ? "light" : "dark";
  // The system's own choice is followed from then on.
  const theme = wanted === system ? "" : wanted;
  setTheme(theme);
  ifAllowed(() => localStorage.setItem(THEME, theme));
}

async function compile(): Promise<WebAssembly.Module> {
  try {
    // Not every host gives the media type that compiling while loading needs.
    return await WebAssembly.compile(await (await fetch("rvkit.wasm")).arrayBuffer());
  } catch (error) {
    const needs = "It must come from a web server, and needs Chrome 123, Firefox 125, Safari 17.5 or later";
    throw new Refusal(`rvkit could not be loaded. ${needs}. (${String(error)})`);
  }
}

addEventListener("error", (event) => report(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => report(event.reason));
setTheme(ifAllowed(() => localStorage.getItem(THEME)) ?? "");

const module = await compile();
const [builder, machine] = [new Remote(module), new Remote(module)];
const call = await onThisThread(module);
const catalog = call("catalog", null);
const store = new Store(call);
const projects = menuButton("Project", () => files.projectMenu());

const workspace: Workspace = new Workspace(call, builder, store, firstProject(store, catalog), {
  opened: () => debug.clear(),
  changed: () => {
    (projects.firstChild as HTMLElement).textContent = workspace.project.name;
    debug.session.close("Press Run, or Step to go a line at a time.");
  },
  toggleBreakpoint: (file, line) => debug.toggleBreakpoint(file, line),
  addFile: () => void files.newFile(),
});
const files: Files = new Files(call, builder, store, catalog, workspace);
const debug: Debugger = new Debugger(machine, catalog, workspace);
const keys = installControls(debug, workspace, files);

fill(
  byId("menus"),
  projects,
  menuButton("File", () => files.fileMenu()),
  menuButton("Examples", () => files.exampleMenu()),
);
fill(
  byId("tools"),
  button("Share", () => void files.share(), Share2),
  button("Settings", () => void files.editSettings(), Settings2),
  button("Help", () => showHelp(catalog, keys), CircleQuestionMark),
  Object.assign(button("Light or dark", switchTheme, SunMoon), { title: "Light or dark" }),
);
workspace.open(workspace.kept);
performance.mark("ready");
files.followLink();
