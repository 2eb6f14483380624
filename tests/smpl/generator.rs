//! Writes random Smpl programs, to compare the engines with each other.
//!
//! Every program is valid and ends soon: loops count up to small bounds, routines call only earlier
//! ones or themselves with less fuel, and the work of each body is budgeted. A few indices and
//! divisors are left unguarded, so that some programs end in a run-time error. Each statement and
//! each `if`, `else`, `fi`, `while` and `od` has a line of its own, for a reducer to drop.

use fastrand::Rng;

/// Roughly the most statements that one call of a routine runs.
const ROUTINE_BUDGET: u32 = 600;
const MAIN_BUDGET: u32 = 6000;
const MAX_BLOCK_DEPTH: usize = 4;

/// The program for `seed`, and an input that it may not exhaust.
pub fn generate(seed: u64) -> (String, String) {
    let mut writer = Writer { rng: Rng::with_seed(seed), ..Writer::default() };
    writer.line("main");
    writer.declare("g");
    for index in 0..writer.rng.usize(0..6) {
        writer.routine(index);
    }
    writer.main();
    let input = (0..200).map(|_| format!("{}\n", writer.interesting_number())).collect();
    (writer.text, input)
}

#[derive(Clone)]
struct Routine {
    name: String,
    parameter_count: usize,
    returns_value: bool,
    /// Its first parameter is fuel for calling itself.
    recursive: bool,
    cost: u32,
}

#[derive(Clone, Default)]
struct Scope {
    scalars: Vec<String>,
    arrays: Vec<(String, Vec<i32>)>,
}

#[derive(Default)]
struct Writer {
    rng: Rng,
    text: String,
    depth: usize,
    scope: Scope,
    routines: Vec<Routine>,
    /// The counters of the enclosing loops, each with a bound that it stays under.
    counters: Vec<(String, i32)>,
    /// Whether a `return` here takes a value; `None` where there is to be none.
    returns_value: Option<bool>,
    /// How often the statement being written runs in one run of the body.
    repeats: u32,
    budget: u32,
}

impl Writer {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.depth), line.as_ref());
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> Option<T> {
        rng.choice(items).cloned()
    }

    /// Declares scalars, loop counters and arrays whose names start with `prefix`.
    fn declare(&mut self, prefix: &str) {
        let count = if self.chance(25) { self.rng.usize(8..16) } else { self.rng.usize(1..5) };
        let scalars: Vec<_> = (0..count).map(|index| format!("{prefix}{index}")).collect();
        let counters: Vec<_> = (0..MAX_BLOCK_DEPTH).map(|depth| format!("i{depth}")).collect();
        self.line(format!("var {}, {};", scalars.join(", "), counters.join(", ")));
        self.scope.scalars.extend(scalars);
        for index in 0..self.rng.usize(0..3) {
            let mut sizes: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.rng.i32(1..7)).collect();
            // Beyond the reach of a 16-bit offset.
            if sizes.len() == 1 && self.chance(8) {
                sizes[0] = 9000;
            }
            let name = format!("{prefix}a{index}");
            let shape: String = sizes.iter().map(|size| format!("[{size}]")).collect();
            self.line(format!("array{shape} {name};"));
            self.scope.arrays.push((name, sizes));
        }
    }

    fn routine(&mut self, index: usize) {
        let globals = self.scope.clone();
        let (name, returns_value, recursive) =
            (format!("f{index}"), self.chance(70), self.chance(30));
        let count = if self.chance(15) { self.rng.usize(5..12) } else { self.rng.usize(0..4) };
        let mut parameters: Vec<_> = (0..count).map(|index| format!("p{index}")).collect();
        self.scope.scalars.extend(parameters.clone());
        if recursive {
            parameters.insert(0, "fuel".to_owned());
        }
        let void = if self.rng.bool() { "procedure" } else { "void function" };
        let keyword = if returns_value { "function" } else { void };
        self.line(format!("{keyword} {name}({});", parameters.join(", ")));
        self.declare("l");
        let parameter_count = parameters.len();
        let mut routine = Routine { name, parameter_count, returns_value, recursive, cost: 0 };

        self.open_body(ROUTINE_BUDGET, Some(returns_value));
        self.statements(1..5);
        if recursive {
            self.recurse(&routine);
        }
        self.statements(0..3);
        if returns_value && self.chance(90) {
            let value = self.expression(2);
            self.line(format!("return {value};"));
        }
        self.depth = 0;
        self.line("};");
        let clearing = self.scope.arrays[globals.arrays.len()..].iter().map(|(_, it)| it[0] / 8);
        let cost = ROUTINE_BUDGET - self.budget + clearing.sum::<i32>().cast_unsigned();
        routine.cost = cost * if recursive { 4 } else { 1 };
        self.routines.push(routine);
        self.scope = globals;
    }

    fn recurse(&mut self, routine: &Routine) {
        let call = self.call(routine, "fuel - 1", 1);
        self.line("if fuel > 0 then");
        let statement = match (routine.returns_value, self.rng.u32(0..3)) {
            (false, _) => call,
            (true, 0) => format!("return {call}"),
            (true, 1) => format!("return {call} * {}", self.expression(0)),
            (true, _) => format!("let {} <- {call}", self.place(1)),
        };
        self.line(format!("    {statement};"));
        self.line("fi;");
    }

    fn main(&mut self) {
        self.open_body(MAIN_BUDGET, None);
        for name in self.scope.scalars.clone() {
            if self.chance(60) {
                self.line(format!("let {name} <- call InputNum();"));
            }
        }
        self.statements(4..14);
        for routine in self.routines.clone() {
            let call = self.call(&routine, "2", 1);
            let shown = format!("call OutputNum({call})");
            let statement = if routine.returns_value { shown } else { call };
            self.line(statement + ";");
        }
        for name in self.scope.scalars.clone() {
            self.line(format!("call OutputNum({name});"));
        }
        for (name, sizes) in self.scope.arrays.clone() {
            self.checksum(name, &sizes);
            self.line("call OutputNum(g0);");
        }
        self.depth = 0;
        self.line("}.");
    }

    /// Folds every element of an array into `g0`, so that a wrong store shows in the output.
    fn checksum(&mut self, element: String, sizes: &[i32]) {
        let [size, inner @ ..] = sizes else {
            return self.line(format!("let g0 <- g0 * 31 + {element};"));
        };
        let counter = format!("i{}", self.depth - 1);
        self.line(format!("let {counter} <- 0;"));
        self.line(format!("while {counter} < {size} do"));
        self.depth += 1;
        self.checksum(format!("{element}[{counter}]"), inner);
        self.line(format!("let {counter} <- {counter} + 1;"));
        self.depth -= 1;
        self.line("od;");
    }

    fn open_body(&mut self, budget: u32, returns_value: Option<bool>) {
        self.line("{");
        (self.depth, self.repeats, self.budget, self.returns_value) = (1, 1, budget, returns_value);
    }

    /// Takes `cost` from the budget for each repeat, if it is there.
    fn spend(&mut self, cost: u32) -> bool {
        let left = self.budget.checked_sub(cost.saturating_mul(self.repeats));
        self.budget = left.unwrap_or(self.budget);
        left.is_some()
    }

    fn statements(&mut self, count: std::ops::Range<usize>) {
        for _ in 0..self.rng.usize(count) {
            self.statement();
        }
    }

    fn block(&mut self) {
        self.depth += 1;
        self.statements(1..4);
        self.depth -= 1;
    }

    fn statement(&mut self) {
        let may_nest = self.spend(1) && self.depth <= MAX_BLOCK_DEPTH;
        let simple = match self.rng.u32(0..100) {
            0..16 if may_nest => return self.branch(),
            16..30 if may_nest && self.repeats < 100 => return self.counted_loop(),
            30..44 => format!("call OutputNum({})", self.expression(2)),
            44..46 => "call OutputNewLine".to_owned(),
            46..56 if let Some(call) = self.affordable_call(false, 2) => call,
            56..62 if self.depth > 1 && self.returns_value == Some(false) => "return".to_owned(),
            56..62 if self.depth > 1 && self.returns_value == Some(true) => {
                format!("return {}", self.expression(2))
            }
            _ => format!("let {} <- {}", self.place(2), self.expression(3)),
        };
        self.line(simple + ";");
    }

    fn branch(&mut self) {
        let relation = ["==", "!=", "<", "<=", ">", ">="][self.rng.usize(0..6)];
        let (left, right) = (self.expression(1), self.expression(1));
        self.line(format!("if {left} {relation} {right} then"));
        self.block();
        if self.chance(50) {
            self.line("else");
            self.block();
        }
        self.line("fi;");
    }

    fn counted_loop(&mut self) {
        let counter = format!("i{}", self.depth - 1);
        let bound = if self.chance(15) { self.rng.i32(8..40) } else { self.rng.i32(1..7) };
        let (start, test, step) = match self.rng.u32(0..6) {
            0 => (bound - 1, ">= 0".to_owned(), "- 1"),
            1 => (0, format!("!= {bound}"), "+ 1"),
            2 => (0, format!("<= {}", bound - 1), "+ 2"),
            3 => (0, format!("< {}", self.below(bound + 1)), "+ 1"),
            _ => (0, format!("< {bound}"), "+ 1"),
        };
        self.line(format!("let {counter} <- {start};"));
        self.line(format!("while {counter} {test} do"));
        self.counters.push((counter.clone(), bound));
        self.repeats *= bound.cast_unsigned();
        self.block();
        self.repeats /= bound.cast_unsigned();
        self.counters.pop();
        self.line(format!("    let {counter} <- {counter} {step};"));
        self.line("od;");
    }

    fn expression(&mut self, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        match self.rng.u32(0..100) {
            0..50 => {
                let operator = ["+", "+", "-", "-", "*"][self.rng.usize(0..5)];
                let text =
                    format!("{} {operator} {}", self.expression(inner), self.expression(inner));
                if self.chance(50) { format!("({text})") } else { text }
            }
            50..60 => format!("({} / {})", self.expression(inner), self.divisor()),
            60..76 => self.place(depth),
            76..88 if let Some(call) = self.affordable_call(true, inner) => call,
            88..90 if self.repeats == 1 && self.returns_value.is_none() => "call InputNum".into(),
            _ => self.leaf(),
        }
    }

    fn leaf(&mut self) -> String {
        match self.rng.u32(0..10) {
            0..3 => literal(self.interesting_number()),
            3..5 if let Some((counter, _)) = Self::pick(&mut self.rng, &self.counters) => counter,
            _ => self.scalar(),
        }
    }

    fn scalar(&mut self) -> String {
        Self::pick(&mut self.rng, &self.scope.scalars).expect("there is always a global")
    }

    fn divisor(&mut self) -> String {
        match self.rng.u32(0..100) {
            0..2 => self.scalar(),
            2..40 => format!("({} * 2 + 1)", self.leaf()),
            _ => literal(Some(self.interesting_number()).filter(|&it| it != 0).unwrap_or(-1)),
        }
    }

    fn place(&mut self, depth: u32) -> String {
        let array = Self::pick(&mut self.rng, &self.scope.arrays);
        match array.filter(|_| depth > 0 && self.chance(55)) {
            Some((name, sizes)) => {
                sizes.iter().fold(name, |text, &size| format!("{text}[{}]", self.index(size)))
            }
            None => self.scalar(),
        }
    }

    fn index(&mut self, size: i32) -> String {
        let counter = Self::pick(&mut self.rng, &self.counters);
        match (self.rng.u32(0..400), counter) {
            (0, _) => self.scalar(),
            (1..4, Some((counter, _))) => counter,
            (4..240, Some((counter, bound))) if bound <= size => {
                format!("{counter} + {}", self.rng.i32(0..=size - bound))
            }
            (..320, _) => self.below(size),
            _ => self.rng.i32(0..size).to_string(),
        }
    }

    /// An expression with no effects whose value is from 0 to `bound - 1`.
    fn below(&mut self, bound: i32) -> String {
        let any = self.scalar();
        format!("({any} - {any} / {bound} * {bound} + {bound}) / 2")
    }

    fn affordable_call(&mut self, needs_value: bool, depth: u32) -> Option<String> {
        let routine = Self::pick(&mut self.rng, &self.routines)?;
        let is_usable = (routine.returns_value || !needs_value) && self.spend(routine.cost);
        let fuel = if self.chance(50) { self.below(4) } else { self.rng.u32(0..4).to_string() };
        is_usable.then(|| self.call(&routine, &fuel, depth))
    }

    fn call(&mut self, routine: &Routine, fuel: &str, depth: u32) -> String {
        let argument = |index| match index {
            0 if routine.recursive => fuel.to_owned(),
            _ => self.expression(depth.min(1)),
        };
        let arguments: Vec<_> = (0..routine.parameter_count).map(argument).collect();
        format!("call {}({})", routine.name, arguments.join(", "))
    }

    /// Mostly small numbers, and otherwise those at the edges of immediates and words.
    fn interesting_number(&mut self) -> i32 {
        let power = 1i32 << [1, 2, 3, 11, 12, 15, 16, 30, 31][self.rng.usize(0..9)];
        match self.rng.u32(0..20) {
            0..12 => self.rng.i32(0..10),
            12..15 => self.rng.i32(-100..100),
            15..17 => power.wrapping_add(self.rng.i32(-1..=1)),
            17..19 => power.wrapping_neg().wrapping_add(self.rng.i32(-1..=1)),
            _ => self.rng.i32(..),
        }
    }
}

/// Smpl has no negative literals.
fn literal(number: i32) -> String {
    match number {
        0.. => number.to_string(),
        i32::MIN => format!("(0 - {} - 1)", i32::MAX),
        _ => format!("(0 - {})", -number),
    }
}
