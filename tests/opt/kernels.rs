//! A seeded generator of small ChocoPy programs that sit on the edge of what the optimizer may
//! assume: indices that are nearly in bounds, counters near overflow, references that may alias
//! or be `None`. Many end in a run-time error, which must be the same one at the same point.

use fastrand::Rng;

/// A program has this many sets of arguments, and its input's length picks one.
pub const RUNS: usize = 6;

const COUNTERS: [&str; 3] = ["i", "j", "k"];

const PRELUDE: &str = "\
class Cell(object):
    x: int = 0
    y: int = 1
    items: [int] = None
    next: \"Cell\" = None
    def step(self: \"Cell\", d: int) -> int:
        self.x = self.x + d
        return self.y
class Other(Cell):
    def step(self: \"Other\", d: int) -> int:
        self.y = d
        return g
g: int = 0
h: int = 3
run: int = 0
shared: [int] = None
first: Cell = None
rows: [[int]] = None
def total(p: Cell) -> int:
    return 0 if p is None else p.x + 3 * total(p.next)
";

/// The program for `seed`.
pub fn generate(seed: u64) -> String {
    let mut writer =
        Writer { random: Rng::with_seed(seed), text: PRELUDE.into(), loops: 0, callee: None };
    writer.list_builder();
    writer.function("helper", 2);
    writer.callee = Some("helper");
    writer.function("kernel", 4);
    writer.main();
    writer.text
}

struct Writer {
    random: Rng,
    text: String,
    /// How many loops are open. Each has the counter at that index.
    loops: usize,
    callee: Option<&'static str>,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn line(&mut self, indent: usize, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(indent), text.as_ref());
    }

    fn function(&mut self, name: &str, statements: usize) {
        self.line(
            0,
            format!(
                "def {name}(a: [int], b: [int], p: Cell, q: Cell, s: str, n: int, m: int) -> int:"
            ),
        );
        for declaration in [
            "global g",
            "global h",
            "global shared",
            "i: int = 0",
            "j: int = 0",
            "k: int = 0",
            "t: int = 1",
            "c: str = \"\"",
        ] {
            self.line(1, declaration);
        }
        if self.random.u8(..4) == 0 {
            let combined = self.pick(&["", "n + ", "m * ", "a[0] - ", "1 + g + "]);
            let arguments = self.pick(&["a, b, p, q", "b, a, q, p"]);
            self.line(1, "if n > 2 and n < 9:");
            self.line(2, format!("return {combined}{name}({arguments}, s, n - 1, m + t)"));
        }
        self.block(1, statements);
        let result = self.pick(&["t", "t + i + j", "n - m + t", "t + len(c)"]);
        self.line(1, format!("return {result}"));
    }

    /// A function that builds a linked list by recursion, in one of several orders.
    fn list_builder(&mut self) {
        self.text += "def chain(p: Cell, n: int) -> Cell:\n    global first\n    q: Cell = None\n";
        self.text += "    if n <= 0 or n > 9:\n        return p\n    q = Cell()\n";
        let recursion = "q.next = chain(p, n - 1)";
        let others = [
            "q.x = n",
            "q.x = q.x + p.x",
            "q.next = p",
            "p.x = p.x + 1",
            "first = q",
            "p.y = total(first)",
            "p = q",
            "if n == 2:\n        q.x = 7",
            "if n == 4:\n        return chain(q, n - 2)",
        ];
        let count = self.random.usize(..4);
        let mut lines: Vec<_> = (0..count).map(|_| self.pick(&others)).collect();
        lines.insert(self.random.usize(count.saturating_sub(1)..=count), recursion);
        lines.into_iter().chain(["return q"]).for_each(|line| self.line(1, line));
    }

    fn main(&mut self) {
        self.line(0, "run = len(input()) - 1");
        self.line(0, "shared = [3, 0, 4, 1, 5, 2, 6, 1]");
        self.line(0, "first = Cell()");
        self.line(0, "first.items = shared");
        let last_row = self.pick(&["shared", "shared", "[1, 2]", "None"]);
        self.line(0, format!("rows = [shared, [5, 4, 3, 2, 1, 0, run], shared, {last_row}]"));
        let short = "[2, -1, 0, 7, 1]";
        let lists = ["shared", "shared", "shared + [run]", short, short, "[run]", "[]", "None"];
        let cells = ["first", "first", "first", "Other()", "Cell()", "None"];
        let texts = ["\"\"", "\"1\"", "\"20a31\"", "\"3210987\""];
        let numbers = [
            "0",
            "1",
            "2",
            "3",
            "4",
            "5",
            "7",
            "8",
            "-1",
            "-6",
            "46349",
            "2147483647",
            "2147483645",
            "-2147483647 - 1",
            "1073741825",
        ];
        let kinds: [&[&str]; 7] = [&lists, &lists, &cells, &cells, &texts, &numbers, &numbers];
        // Narrow choices let facts pass from the caller to the callee.
        let arguments = kinds.map(|kind| {
            let kind = &kind[..self.random.usize(2..=kind.len())];
            let choices: Vec<_> =
                (1..RUNS).map(|run| format!("{} if run == {run} else ", self.pick(kind))).collect();
            format!("({}{})", choices.concat(), kind[0])
        });
        let call = format!("print(kernel({}))", arguments.join(", "));
        for _ in 0..self.random.u8(1..3) {
            self.line(0, &call);
        }
        self.line(0, "print(g + h * 7 + first.x * 5 + first.y * 3)");
        self.line(0, "for run in shared:");
        self.line(1, "print(run)");
    }

    fn block(&mut self, indent: usize, statements: usize) {
        for _ in 0..self.random.usize(1..=statements) {
            self.statement(indent);
        }
    }

    fn statement(&mut self, indent: usize) {
        let can_loop = self.loops < COUNTERS.len() && indent < 5;
        let text = match self.random.u8(..if indent == 1 { 26 } else { 20 }) {
            0..=2 if indent < 5 => return self.conditional(indent),
            3 if indent < 4 => return self.chain(indent),
            4..=5 | 21.. if can_loop => return self.counted_loop(indent),
            6 | 20 if can_loop => return self.other_loop(indent),
            18..=19 if can_loop => return self.idiom(indent),
            7..=9 => format!("{} = {}", self.element(), self.expression(2)),
            10 => format!("print({})", self.expression(2)),
            11 if indent > 2 => format!("return {}", self.expression(1)),
            12 => self
                .pick(&[
                    "a = b",
                    "p = q",
                    "b = a + [t]",
                    "q = Cell()",
                    "p.items = a",
                    "b = [t, n]",
                    "c = s[i]",
                    "t = t + total(chain(p, n))",
                ])
                .into(),
            13..=15 => format!("t = t + {}", self.expression(2)),
            _ => format!(
                "{} = {}",
                self.pick(&["t", "t", "g", "h", "p.x", "q.x", "p.y", "m"]),
                self.expression(2)
            ),
        };
        self.line(indent, text);
    }

    fn conditional(&mut self, indent: usize) {
        let condition = self.condition();
        self.line(indent, format!("if {condition}:"));
        self.block(indent + 1, 2);
        if self.random.bool() {
            self.line(indent, "else:");
            self.block(indent + 1, 2);
        }
    }

    fn chain(&mut self, indent: usize) {
        let (is_text, is_uniform, step) =
            (self.random.bool(), self.random.bool(), self.random.usize(..3));
        let subject = if is_text { self.pick(&["c", "s[i]"]) } else { self.variable() };
        for case in 0..self.random.usize(3..11) {
            let number = if self.random.u8(..12) == 0 { self.random.usize(..10) } else { case };
            let constant = if is_text { format!("\"{number}\"") } else { number.to_string() };
            self.line(
                indent,
                format!("{} {subject} == {constant}:", if case == 0 { "if" } else { "elif" }),
            );
            match is_uniform {
                true => self.line(
                    indent + 1,
                    format!("t = {}", if step == 0 { case * case } else { case * step }),
                ),
                false => self.statement(indent + 1),
            }
        }
    }

    fn counted_loop(&mut self, indent: usize) {
        let counter = COUNTERS[self.loops];
        let outer = COUNTERS[self.loops.saturating_sub(1)];
        let (after, before) = (format!("{outer} + 1"), format!("{outer} - 1"));
        let low = self.pick(&["0", "0", "0", "0", "1", "-1", "m", "n - 2", &after, &before]);
        let high = self.pick(&[
            "len(a)",
            "len(a)",
            "len(a) - 1",
            "len(b)",
            "len(s)",
            "n",
            "n + 1",
            "3",
            "8",
            &after,
        ]);
        let step = self.pick(&["1", "1", "1", "1", "2", "3"]);
        let (start, test, change) = match self.random.u8(..3) {
            0 => (
                format!("{high}{}", self.pick(&[" - 1", " - 1", ""])),
                format!("{} {low}", self.pick(&[">=", ">=", ">", "!="])),
                '-',
            ),
            _ => (
                low.to_owned(),
                format!("{} {high}", self.pick(&["<", "<", "<", "<", "<=", "!="])),
                '+',
            ),
        };
        self.loops += 1;
        let more = if self.random.u8(..5) == 0 {
            format!(" and {}", self.comparison())
        } else {
            String::new()
        };
        self.line(indent, format!("{counter} = {start}"));
        self.line(indent, format!("while {counter} {test}{more}:"));
        self.block(indent + 1, 3);
        self.line(indent + 1, format!("{counter} = {counter} {change} {step}"));
        self.loops -= 1;
    }

    fn other_loop(&mut self, indent: usize) {
        let counter = COUNTERS[self.loops];
        self.loops += 1;
        if self.random.u8(..3) > 0 {
            let head = self.pick(&["for c in s:", "for m in a:", "for t in b:"]);
            self.line(indent, head);
            self.block(indent + 1, 3);
        } else {
            let [end, test, up, down] =
                [["len(a)", "len(a) - 1"], ["<", "<="], [" + 1", " + 2"], ["", " - 1"]]
                    .map(|it| self.pick(&it));
            for text in ["n = 0", &format!("m = {end}"), &format!("while n {test} m:")] {
                self.line(indent, text);
            }
            self.line(indent + 1, format!("{counter} = (n + m) // 2"));
            self.line(indent + 1, format!("if a[{counter}] < t:"));
            self.line(indent + 2, format!("n = {counter}{up}"));
            self.line(indent + 1, "else:");
            self.line(indent + 2, format!("m = {counter}{down}"));
        }
        self.loops -= 1;
    }

    /// A loop that one pass is made for, or nearly so.
    fn idiom(&mut self, indent: usize) {
        let i = COUNTERS[self.loops];
        let list = self.pick(&["a", "b", "shared", "p.items"]);
        let measured = self.pick(&[list, list, "a"]);
        let append = format!(
            "{list} = {list} + [{}]",
            self.pick(&["0", "t", "g", "p.x", i, "a[0]", "len(b)", "b[i]"])
        );
        let (up, down) = (format!("{i} = {i} + 1"), format!("{i} = {i} - 1"));
        let (test, body): (String, &[&str]) = match self.random.u8(..8) {
            0 => (format!("len({measured}) < n + 5"), &[&append]),
            1 => (format!("{i} {} n", self.pick(&["<", "<="])), &[&append, &up]),
            2 => (format!("{i} > -9"), &[&down, &append]),
            3 => ("m != 0".into(), &["t = n % m", "n = m", "m = t"]),
            4 => ("n > 0 and m > 1".into(), &["t = t * m + n % m", "n = n // m"]),
            5 => (format!("{i} < 11"), &["t = t * m % n", "m = m * m % n", &up]),
            6 => (format!("{i} * {i} <= n"), &[&format!("t = t + n % ({i} + m)"), &up]),
            _ => (format!("{i} < 13"), &[&format!("t = (t * 31 + {i}) % n // m"), &up]),
        };
        self.line(indent, format!("while {test}:"));
        body.iter().for_each(|line| self.line(indent + 1, line));
        self.line(indent, format!("t = t + len({list}) + {i}"));
    }

    fn variable(&mut self) -> &'static str {
        if self.loops > 0 && self.random.u8(..4) > 0 {
            COUNTERS[self.random.usize(..self.loops)]
        } else {
            self.pick(&["n", "m", "t", "i", "j", "g", "h"])
        }
    }

    fn element(&mut self) -> String {
        let list = self.pick(&["a", "a", "a", "a", "b", "b", "shared", "first.items", "rows[j]"]);
        let (x, y) = (self.variable(), self.variable());
        let index = match self.random.u8(..16) {
            0 => format!("{x} + 1"),
            1 => format!("{x} - 1"),
            2 => format!("len({list}) - 1 - {x}"),
            3 => format!("({x} + {y}) // 2"),
            4 => format!("2 * {x} + 1"),
            5 => format!("{x} - {y}"),
            6 => "0".into(),
            7..=9 => format!("{x} % len({list})"),
            _ if self.loops == 0 => format!("{x} % 3"),
            _ => COUNTERS[self.loops - 1].into(),
        };
        format!("{list}[{index}]")
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.random.u8(if depth == 0 { 0..10 } else { 3..22 }) {
            0..=1 => self
                .pick(&["0", "1", "2", "3", "4", "10", "-1", "-4", "65537", "2147483647"])
                .into(),
            2..=6 => self.variable().into(),
            7..=8 => self.element(),
            9 => self.pick(&["p.x", "p.y", "q.x", "len(a)", "len(b)", "len(s)"]).into(),
            10..=14 => format!(
                "({} {} {})",
                self.expression(depth - 1),
                self.pick(&["+", "-", "*"]),
                self.expression(depth - 1)
            ),
            15..=18 => {
                let divisor = self.pick(&[
                    "2", "4", "3", "7", "10", "-2", "-3", "1", "n", "m", "(i + 1)", "len(a)",
                ]);
                format!("({} {} {divisor})", self.expression(depth - 1), self.pick(&["//", "%"]))
            }
            19 => format!(
                "({} if {} else {})",
                self.expression(depth - 1),
                self.comparison(),
                self.expression(0)
            ),
            _ => match self.callee.filter(|_| self.random.bool()) {
                Some(callee) => format!(
                    "{callee}(a, b, q, p, s, {}, {})",
                    self.expression(0),
                    self.expression(0)
                ),
                None => format!("p.step({})", self.expression(0)),
            },
        }
    }

    fn comparison(&mut self) -> String {
        let variable = self.variable();
        match self.random.u8(..10) {
            0 => self
                .pick(&[
                    "p is None",
                    "not (b is None)",
                    "a is b",
                    "p is q",
                    "c == \"1\"",
                    "s[i] != c",
                ])
                .into(),
            1..=4 => {
                let limit = self.pick(&[
                    "< len(a)",
                    ">= 0",
                    "> 0",
                    "+ 1 < len(a)",
                    "<= n",
                    "!= m",
                    "- 1 < j",
                    "== 0",
                    "% 2 == 1",
                ]);
                format!("{variable} {limit}")
            }
            _ => format!(
                "{} {} {}",
                self.expression(1),
                self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                self.expression(0)
            ),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u8(..4) {
            0 => format!("{} and {}", self.comparison(), self.comparison()),
            1 => format!("{} or not {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }
}
