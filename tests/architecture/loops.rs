//! Seeded programs of array loops, in both languages.
//!
//! They lean towards what a vectorizer must notice: arrays that alias, overlap or are missing,
//! indices that run out of bounds, stores on one path only, and loops that fall or leave early.

use std::fmt::Write;

use fastrand::Rng;
use rvkit::compiler::pipeline::Language;

const FUNCTIONS: usize = 6;
const ARRAYS: [&str; 3] = ["a", "b", "c"];
const LENGTH: i32 = 64;

pub fn generate(language: Language, seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), is_smpl: language == Language::Smpl };
    let bodies: Vec<String> = (0..FUNCTIONS).map(|_| writer.body()).collect();
    if writer.is_smpl { writer.smpl(&bodies) } else { writer.chocopy(&bodies) }
}

struct Writer {
    rng: Rng,
    is_smpl: bool,
}

/// What a statement is about: the counter `i`, or a fixed element in straight-line code.
type Lane = Option<i32>;

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn element(&mut self, lane: Lane) -> String {
        let (array, offset) = (self.pick(&ARRAYS), self.pick(&[0, 0, 0, 0, 0, 0, 1, -1, 2, 5]));
        match (lane, self.rng.u8(..12)) {
            (_, 0) => format!("{array}[k]"),
            (Some(lane), _) => format!("{array}[{}]", 1 + lane + offset),
            (None, 1) => format!("{array}[i + k]"),
            (None, _) if offset < 0 => format!("{array}[i - {}]", -offset),
            (None, _) => format!("{array}[i + {offset}]"),
        }
    }

    fn expression(&mut self, lane: Lane, depth: u32) -> String {
        match self.rng.u8(if depth == 0 { 0..8 } else { 0..18 }) {
            0..4 => self.element(lane),
            4 => lane.map_or("i".into(), |lane| lane.to_string()),
            5 => self.pick(&["k", "n", "x"]).into(),
            6..8 => self.pick(&[0, 1, 2, 3, 15, 16, 100, 40_000]).to_string(),
            8..15 => {
                let (left, right) =
                    (self.expression(lane, depth - 1), self.expression(lane, depth - 1));
                format!("({left} {} {right})", self.pick(&["+", "+", "-", "*"]))
            }
            _ => {
                let op = if self.is_smpl { "/" } else { self.pick(&["//", "%"]) };
                let divisor = self.pick(&["2", "3", "8", "(0 - 5)", "(k + 1)", "(k - 9)"]);
                format!("({} {op} {divisor})", self.expression(lane, depth - 1))
            }
        }
    }

    fn condition(&mut self) -> String {
        let (left, right) = (self.expression(None, 1), self.expression(None, 0));
        format!("{left} {} {right}", self.pick(&["<", "<=", ">", ">=", "==", "!="]))
    }

    fn assign(&self, place: &str, value: &str) -> String {
        if self.is_smpl {
            format!("let {place} <- {value};\n")
        } else {
            format!("{place} = {value}\n")
        }
    }

    fn branch(&self, condition: &str, then: &str, otherwise: Option<&str>) -> String {
        let (opening, alternative, end) =
            if self.is_smpl { (" then", "else", "fi;\n") } else { (":", "else:", "") };
        let otherwise =
            otherwise.map_or(String::new(), |it| format!("{alternative}\n{}", indent(it)));
        format!("if {condition}{opening}\n{}{otherwise}{end}", indent(then))
    }

    fn statement(&mut self, depth: u32) -> String {
        let value = self.expression(None, 2);
        match self.rng.u8(if depth == 0 { 0..12 } else { 0..20 }) {
            0..6 => {
                let place = self.element(None);
                self.assign(&place, &value)
            }
            6..9 => {
                let op = self.pick(&["+", "-"]);
                self.assign("s", &format!("s {op} {value}"))
            }
            9 => {
                let variable = self.pick(&["x", "x", "s"]);
                self.assign(variable, &value)
            }
            10..12 => {
                let op = self.pick(&["<", "<=", ">", ">="]);
                self.branch(&format!("{value} {op} m"), &self.assign("m", &value), None)
            }
            12..15 => {
                let (place, condition, other) =
                    (self.element(None), self.condition(), self.expression(None, 1));
                self.branch(
                    &condition,
                    &self.assign(&place, &value),
                    Some(&self.assign(&place, &other)),
                )
            }
            15 => {
                let condition = self.pick(&["i == k + 20", "i > 30", "k == 3", "a[i] == 7"]);
                self.branch(
                    condition,
                    if self.is_smpl { "return s;\n" } else { "return s\n" },
                    None,
                )
            }
            _ => {
                let (condition, then) = (self.condition(), self.statement(depth - 1));
                let otherwise = self.rng.bool().then(|| self.statement(depth - 1));
                self.branch(&condition, &then, otherwise.as_deref())
            }
        }
    }

    fn body(&mut self) -> String {
        if self.rng.u8(..5) == 0 {
            return self.straight_line();
        }
        let (start, test, step) = self.pick(&[
            ("1", "i < n", "i + 1"),
            ("1", "i < n", "i + 1"),
            ("k + 1", "i <= n", "i + 1"),
            ("1", "i != n + 1", "i + 1"),
            ("n", "i > 0", "i - 1"),
            ("n", "i >= k + 1", "i - 1"),
            ("1", "i < n", "i + 2"),
        ]);
        let count = self.pick(&[1, 1, 1, 2, 2, 3]);
        let round: String = (0..count).map(|_| self.statement(2)).collect();
        let round = indent(&(round + &self.assign("i", step)));
        let (opening, end) = if self.is_smpl { (" do", "od;\n") } else { (":", "") };
        format!("{}while {test}{opening}\n{round}{end}", self.assign("i", start))
    }

    /// The same statement for each of some neighbouring elements.
    fn straight_line(&mut self) -> String {
        let mut lanes: Vec<i32> = (0..self.rng.i32(3..11)).collect();
        if self.rng.u8(..3) == 0 {
            self.rng.shuffle(&mut lanes);
        }
        let shape = self.rng.fork();
        let statement = |lane| {
            let mut same = Writer { rng: shape.clone(), is_smpl: self.is_smpl };
            let (place, value) = (same.element(Some(lane)), same.expression(Some(lane), 2));
            same.assign(&place, &value)
        };
        lanes.into_iter().map(statement).collect()
    }

    /// A count of rounds and a small number. Late in a program, the count may be too large.
    fn arguments(&mut self, call: usize) -> String {
        let is_risky = call > 3 * FUNCTIONS && self.rng.u8(..4) == 0;
        let rounds = if is_risky { LENGTH + 3 } else { self.pick(&[0, 3, 5, 6, 17, 33, 40, 54]) };
        format!("{rounds}, {}", self.rng.u8(..9))
    }

    fn chocopy(&mut self, bodies: &[String]) -> String {
        let mut text = String::new();
        for (index, body) in bodies.iter().enumerate() {
            let locals = "i: int = 0\ns: int = 3\nm: int = 9\nx: int = 1\n";
            let body = indent(&format!("{locals}{body}return s + 3 * m + 5 * x + 7 * i\n"));
            let _ = writeln!(
                text,
                "def f{index}(a: [int], b: [int], c: [int], n: int, k: int) -> int:\n{body}"
            );
        }
        let _ = write!(
            text,
            "def fresh(seed: int) -> [int]:\n    items: [int] = None\n    items = []\n    \
             while len(items) < {LENGTH}:\n        seed = (seed * 75 + 74) % 65537\n        \
             items = items + [seed % 41 - 20]\n    return items\n\n\
             def show(result: int):\n    item: int = 0\n    for item in p + q + r:\n        \
             result = result * 31 + item\n    print(result)\n\n\
             p: [int] = None\nq: [int] = None\nr: [int] = None\n\
             p = fresh(1)\nq = fresh(2)\nr = fresh(3)\n"
        );
        for call in 0..4 * FUNCTIONS {
            let mut arrays = self.pick(&["p, q, r", "r, p, q", "p, p, q", "q, r, q", "r, r, r"]);
            if call == 4 * FUNCTIONS - 1 {
                arrays =
                    self.pick(&["p, None, q", "None, p, q", "p, q, [1, 2, 3, 4, 5, 6, 7, 8, 9]"]);
            }
            let _ =
                writeln!(text, "show(f{}({arrays}, {}))", call % FUNCTIONS, self.arguments(call));
        }
        text
    }

    fn smpl(&mut self, bodies: &[String]) -> String {
        let mut text = format!("main\narray[{LENGTH}] a, b, c;\nvar j;\n");
        for (index, body) in bodies.iter().enumerate() {
            let locals = "let i <- 0; let s <- 3; let m <- 9; let x <- 1;\n";
            let body = indent(&format!("{locals}{body}return s + 3 * m + 5 * x + 7 * i\n"));
            let _ = writeln!(text, "function f{index}(n, k);\nvar i, s, m, x;\n{{\n{body}}};");
        }
        let _ = write!(
            text,
            "procedure show(result);\nvar i;\n{{\n    let i <- 0;\n    while i < {LENGTH} do\n        \
             let result <- ((result * 31 + a[i]) * 31 + b[i]) * 31 + c[i]; let i <- i + 1\n    od;\n    \
             call OutputNum(result); call OutputNewLine()\n}};\n{{\n    let j <- 0;\n    \
             while j < {LENGTH} do\n        let a[j] <- j * j / 7 - 3 * j; let b[j] <- 20 - j;\n        \
             let c[j] <- j * 13 - j * 13 / 29 * 29; let j <- j + 1\n    od;\n"
        );
        for call in 0..4 * FUNCTIONS {
            let _ = writeln!(
                text,
                "    call show(call f{}({}));",
                call % FUNCTIONS,
                self.arguments(call)
            );
        }
        text + "}.\n"
    }
}

fn indent(lines: &str) -> String {
    lines.lines().map(|line| format!("    {line}\n")).collect()
}
