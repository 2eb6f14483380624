// What the menus do to projects and their files.

import { askName, askSettings, confirmDeletion, showLink } from "./dialogs";
import { byId, download, fromBase64, toBase64 } from "./dom";
import type { Item } from "./menu";
import { type Caller, Refusal } from "./module";
import type { Catalog, File, Product, Project } from "./protocol";
import type { Remote } from "./remote";
import type { Kept, Store } from "./store";
import type { Workspace } from "./workspace";

const LINK = "#project=";
const NAME_HINT = "End it in .s for assembly, .py for ChocoPy or .smpl for Smpl.";

export class Files {
  constructor(
    private readonly call: Caller,
    private readonly builder: Remote,
    private readonly store: Store,
    private readonly catalog: Catalog,
    private readonly workspace: Workspace,
  ) {
    const picker = byId("picker") as HTMLInputElement;
    picker.onchange = () => {
      const chosen = [...(picker.files ?? [])];
      picker.value = "";
      void this.upload(chosen);
    };
    addEventListener("dragover", (event) => event.preventDefault());
    // This comes before the editor, which would put the file's text at the pointer.
    const drop = (event: DragEvent) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      event.stopPropagation();
      void this.upload([...event.dataTransfer.files]);
    };
    addEventListener("drop", drop, { capture: true });
    addEventListener("hashchange", () => this.followLink());
  }

  projectMenu(): Item[][] {
    this.workspace.flush();
    const projects = this.store.all().map(({ key, project }) => ({
      label: project.name,
      hint: project.files[0]?.name,
      isCurrent: key === this.workspace.kept.key,
      run: () => this.open(this.store.all().find((kept) => kept.key === key) ?? this.store.adopt(project)),
    }));
    const changes = [
      { label: "New project…", run: () => this.newProject() },
      { label: "Rename project…", run: () => this.renameProject() },
      { label: "Delete project…", run: () => this.deleteProject() },
    ];
    return [projects, changes];
  }

  fileMenu(): Item[][] {
    const { file } = this.workspace;
    return [
      [
        { label: "New file…", run: () => this.newFile() },
        { label: "Open files…", hint: "source, data or an ELF", run: () => byId("picker").click() },
      ],
      [
        { label: `Download ${file.name}`, run: () => downloadFile(file) },
        { label: `Rename ${file.name}…`, run: () => this.renameFile(file) },
        { label: `Delete ${file.name}…`, run: () => this.deleteFile(file) },
        { label: "Format", hint: "Alt+Shift+F", run: () => this.format() },
      ],
      [
        { label: "Download the ELF", run: () => this.export("elf") },
        { label: "Download a hex image of the code", run: () => this.export("textImage") },
        { label: "Download a hex image of the data", run: () => this.export("dataImage") },
      ],
    ];
  }

  exampleMenu(): Item[][] {
    return [
      this.catalog.examples.map(({ about, project }) => ({
        label: project.name,
        hint: about,
        run: () => this.adopt(project),
      })),
    ];
  }

  /** Opens the project in the page's address, if there is one, beside those that are kept. */
  followLink(): void {
    const { hash, pathname, search } = location;
    if (!hash.startsWith(LINK)) return;
    history.replaceState(null, "", pathname + search);
    this.adopt(this.call("unlink", hash.slice(LINK.length)));
  }

  share(): Promise<void> {
    return showLink(new URL(LINK + this.call("link", this.workspace.project), location.href).href);
  }

  async editSettings(): Promise<void> {
    const settings = await askSettings(this.catalog.fields, this.workspace.project.settings);
    if (!settings) return;
    this.workspace.project.settings = settings;
    this.workspace.changed();
  }

  async format(): Promise<void> {
    const { file } = this.workspace;
    const { content } = file;
    const text = await this.builder.call("format", file);
    // What has been typed meanwhile must not be lost.
    if ("text" in content && this.workspace.file.content === content) this.workspace.editor.replace(text);
  }

  async newFile(): Promise<void> {
    const wanted = await askName("New file", this.name("new.s"), NAME_HINT);
    if (wanted !== null) this.add(emptyFile(this.name(wanted)));
    this.workspace.editor.focus();
  }

  private name(wanted: string, except?: File): string {
    const taken = this.workspace.project.files.filter((file) => file !== except).map(({ name }) => name);
    return this.call("name", { wanted, taken });
  }

  private add(file: File): void {
    this.workspace.project.files.push(file);
    this.workspace.changed();
    this.workspace.show(file.name);
  }

  private async upload(chosen: globalThis.File[]): Promise<void> {
    for (const file of chosen) {
      if (file.size > this.catalog.maxFileBytes) throw new Refusal(`${file.name} is too large to open here.`);
      const bytes = await toBase64(file);
      this.add(this.call("upload", { name: this.name(file.name), bytes }));
    }
  }

  private async renameFile({ name }: File): Promise<void> {
    const wanted = await askName("Rename file", name, NAME_HINT);
    const file = this.workspace.project.files.find((it) => it.name === name);
    if (wanted === null || !file) return;
    file.name = this.name(wanted, file);
    this.workspace.show(file.name);
    this.workspace.changed();
  }

  private async deleteFile({ name }: File): Promise<void> {
    if (!(await confirmDeletion(name))) return;
    const others = this.workspace.project.files.filter((it) => it.name !== name);
    this.workspace.project.files = others.length > 0 ? others : [emptyFile("main.s")];
    this.workspace.changed();
  }

  private async export(product: Product): Promise<void> {
    downloadFile(await this.builder.call("export", { selection: this.workspace.selection, product }));
  }

  private adopt(project: Project): void {
    this.workspace.flush();
    this.open(this.store.adopt(project));
  }

  private open(kept: Kept): void {
    if (
      this.workspace.flush() ||
      confirm("This project could not be saved. Leave it, and lose its changes?")
    ) {
      this.workspace.open(kept);
    }
  }

  private async newProject(): Promise<void> {
    const name = await askName("New project", "My project");
    if (name !== null) this.adopt({ name, files: [emptyFile("main.s")], settings: {} });
    this.workspace.editor.focus();
  }

  private async renameProject(): Promise<void> {
    const name = await askName("Rename project", this.workspace.project.name);
    this.workspace.project.name = name ?? this.workspace.project.name;
    this.workspace.changed();
  }

  private async deleteProject(): Promise<void> {
    if (!(await confirmDeletion(`${this.workspace.project.name} and its files`))) return;
    this.store.remove(this.workspace.kept);
    this.workspace.open(firstProject(this.store, this.catalog));
  }
}

/** The last project, or for a newcomer the first example. */
export function firstProject(store: Store, { examples }: Catalog): Kept {
  return store.last() ?? store.adopt(examples[0]?.project as Project);
}

function emptyFile(name: string): File {
  return { name, content: { text: "" }, breakpoints: [] };
}

function downloadFile({ name, content }: File): void {
  download(name, "text" in content ? content.text : fromBase64(content.bytes));
}
