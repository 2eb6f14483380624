// Written from the Rust types by `RVKIT_BLESS=1 cargo test -p rvkit-web`.

export type Act = { action: Action, widths: Widths, };

export type Action = "advance" | "stop" | "runOn" | "inspect" | { "goTo": number } | { "command": string } | { "breakpoint": string } | { "input": string | null } | { "key": string } | { "view": ViewChange } | "redraw";

export type Activity = "running" | "waiting" | "stopped" | "ended";

export type Body = { title: string, tools: Array<Tool>, rows: Array<Row>,
/**
 * The one of those to bring into sight.
 */
anchor: number | null,
/**
 * What shows the rows before those, and after.
 */
earlier: Choice | null, later: Choice | null, notes: Array<Row>, };

export type Bytes = string;

export type Catalog = {
/**
 * The first is what a newcomer sees.
 */
examples: Array<Example>, fields: Array<Field>, maxFileBytes: number,
/**
 * Each mark of the panes, with its meaning.
 */
legend: Array<[Span, string]>,
/**
 * Each command's name, how it is typed, and what it does.
 */
commands: Array<[string, string, string]>, };

export type Checked = {
/**
 * That of assembly with no errors.
 */
dialect: string | null, messages: Array<Message>, };

export type Choice = { label: string, effect: Effect, };

export type Completions = {
/**
 * The start of the word that they replace.
 */
from: number, options: Array<Entry>, };

export type Content = { "text": string } | { "bytes": Bytes };

export type Cursor = { file: string, text: string, offset: number,
/**
 * What the last check without errors found.
 */
dialect: string | null, };

export type Effect = { "act": Action } | { "prompt": string } | { "set": [string, string] } | "debug" | "close";

export type Entry = { word: string,
/**
 * What follows it, such as its operands.
 */
detail: string, about: string, };

export type Example = { about: string, project: Project, };

export type Export = { selection: Selection, product: Product, };

export type Field = { key: string, group: string, label: string,
/**
 * What it is when it is left empty.
 */
default: string, help: string, suggestions: Array<string>, };

export type File = {
/**
 * Its path from the project's folder, with `/` between the parts.
 */
name: string, content: Content,
/**
 * The lines that have one, from 1.
 */
breakpoints: Array<number>, };

export type Frame = { activity: Activity,
/**
 * The milliseconds until the next slice is due.
 */
wait: number,
/**
 * How the run stands, in a sentence.
 */
status: Span,
/**
 * What to do about that.
 */
offers: Array<Choice>,
/**
 * The instructions that have run, and the ends of the time line.
 */
step: number, firstStep: number, furthestStep: number,
/**
 * What a command has answered, and what it wants of the page.
 */
answer: string | null, effect: Effect | null,
/**
 * The console's text and the display's pixels, if they have changed.
 */
output: string | null, pixels: Pixels | null,
/**
 * Whether the console has left out the start of the output.
 */
isOutputCut: boolean,
/**
 * Whether each key is for the program as soon as it is pressed.
 */
takesKeys: boolean,
/**
 * The files that the program has written.
 */
written: Array<string>,
/**
 * The project's files that the program is made of. Only they have marks.
 */
files: Array<string>, marks: Array<Marked>,
/**
 * While the program runs, only the panes that keep up with it.
 */
panes: Array<PaneView>,
/**
 * What is known only while it stands still.
 */
standstill: Standstill | null, };

export type Help = { from: number, to: number, entry: Entry, };

export type Mark = "present" | "wrong" | "caller" | "cause" | "breakpoint" | "disabled";

export type Marked = { file: string, line: number, mark: Mark, };

export type Message = { severity: Severity, text: string, explanations: Array<string>, place: Place | null,
/**
 * Each is a place, and what to put there.
 */
fixes: Array<[Place, string]>, };

export type Naming = { wanted: string, taken: Array<string>, };

export type PaneView = { name: string, label: string,
/**
 * Its place among the others.
 */
rank: number,
/**
 * Unless it is hidden.
 */
body: Body | null, };

export type Piece = { spans: Array<Span>,
/**
 * The number by which to ask for its choices, if it has any.
 */
cell: number | null, };

export type Pixels = { width: number, height: number,
/**
 * Red, green, blue and opacity, row by row.
 */
bytes: Bytes, };

export type Place = { file: string, line: number,
/**
 * These count from the start of the line.
 */
from: number, to: number, };

export type Problem = { title: string,
/**
 * The message, then the notes and the causes.
 */
paragraphs: Array<Span>, offers: Array<Choice>, };

export type Product = "elf" | "textImage" | "dataImage";

export type Project = { name: string, files: Array<File>, settings: { [key in string]: string }, };

export type Purpose = "run" | "debug";

export type Row = { pieces: Array<Piece>, isEmphasized: boolean, };

export type Saved = { record: string,
/**
 * The project with the other tab's changes, if there were any.
 */
merged: Project | null,
/**
 * The files that are too large to be kept.
 */
omitted: Array<string>, };

export type Saving = { project: Project,
/**
 * The record that this tab last read or wrote.
 */
base: string | null,
/**
 * The record that is stored now, which another tab may have written.
 */
stored: string | null, };

export type Selection = { project: Project, file: string, };

export type Severity = "error" | "warning" | "info";

export type Span = { text: string, role: string, };

export type Standstill = {
/**
 * The next instruction, with its effect.
 */
next: Array<Span>, problem: Problem | null, };

export type Start = { selection: Selection, purpose: Purpose, widths: Widths, };

export type Token = { from: number, to: number, role: string, };

export type Tool = { "button": Choice } | { "select": [string, Array<Choice>, number] };

export type Upload = { name: string, bytes: Bytes, };

export type ViewChange = { "show": [string, boolean] } | { "scroll": [string, number] } | { "radix": string } | { "memoryUnit": string } | { "memory": string } | { "cache": number } | { "splitsFloats": boolean } | { "showsAll": boolean };

export type Visible = { file: string, text: string, firstLine: number, };

export type Widths = { instructions: number, others: number, };

export interface Calls {
  catalog: [null, Catalog];
  colour: [Visible, Array<Token>];
  complete: [Cursor, Completions];
  help: [Cursor, Help | null];
  name: [Naming, string];
  upload: [Upload, File];
  load: [string, Project];
  save: [Saving, Saved];
  link: [Project, string];
  unlink: [string, Project];
  check: [Selection, Checked];
  format: [File, string];
  export: [Export, File];
  start: [Start, Frame];
  act: [Act, Frame];
  choices: [number, Array<Choice>];
  output: [null, Bytes];
  written: [string, Bytes];
}
