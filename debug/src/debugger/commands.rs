//! The command line: gdb's words, in one table that also gives the help.

use rvkit_isa::Reg;

use super::Direction::{self, Backward, Forward};
use super::{Debugger, Motion, MotionListener, Point, Stop, Trigger};

/// What a command gives back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// An answer, in lines that are fit to print.
    Text(String),
    /// The run or the selected frame has moved, and this says where to.
    Moved(String),
    /// The user wants the program rebuilt.
    Reload,
    /// The user wants to leave.
    Quit,
}

/// A row of the command table.
pub struct Command {
    /// Its name, then its short forms.
    pub names: &'static [&'static str],
    /// What follows the name.
    pub arguments: &'static str,
    /// What it does.
    pub help: &'static str,
    run: fn(&mut Request) -> Answer,
}

const NO_TIMING: &str = "Cycles are counted only under --timing.";

type Answer = Result<Reply, String>;

/// A command being carried out.
struct Request<'a> {
    debugger: &'a mut Debugger,
    listener: &'a mut dyn MotionListener,
    /// What follows a `/` on the command's name.
    modifiers: &'a str,
    words: &'a str,
}

const fn command(
    names: &'static [&'static str],
    arguments: &'static str,
    help: &'static str,
    run: fn(&mut Request) -> Answer,
) -> Command {
    Command { names, arguments, help, run }
}

/// Every command. Any start of a name that fits no other command will do for it.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(&["step", "s"], "[N]", "run a line, into calls", |it| it.go(Forward, Motion::Line)),
    command(&["next", "n"], "[N]", "run a line, over calls", |it| it.go(Forward, Motion::LineOver)),
    command(&["stepi", "si"], "[N]", "run an instruction", |it| it.go(Forward, Motion::Instruction)),
    command(&["nexti", "ni"], "[N]", "run an instruction or a whole call", |it| it.go(Forward, Motion::InstructionOver)),
    command(&["finish", "fin"], "", "run until the function returns", |it| it.finish(Forward)),
    command(&["until", "u", "advance"], "PLACE", "run to a place", |it| it.until(Forward)),
    command(&["continue", "c"], "[N]", "run on", |it| it.go(Forward, Motion::Continue)),
    command(&["reverse-step", "rs"], "[N]", "go back a line, into calls", |it| it.go(Backward, Motion::Line)),
    command(&["reverse-next", "rn"], "[N]", "go back a line, over calls", |it| it.go(Backward, Motion::LineOver)),
    command(&["reverse-stepi", "rsi"], "[N]", "go back an instruction", |it| it.go(Backward, Motion::Instruction)),
    command(&["reverse-nexti", "rni"], "[N]", "go back an instruction or a whole call", |it| it.go(Backward, Motion::InstructionOver)),
    command(&["reverse-finish", "rf"], "", "go back to the function's call", |it| it.finish(Backward)),
    command(&["reverse-until", "ru"], "PLACE", "go back to a place", |it| it.until(Backward)),
    command(&["reverse-continue", "rc"], "[N]", "run backwards", |it| it.go(Backward, Motion::Continue)),
    command(&["cycle"], "[N]", "run N cycles of the pipeline; -N goes back", |it| it.cycle()),
    command(&["goto"], "N", "go to step N, or to `start` or `end`", |it| it.goto()),
    command(&["run", "r"], "", "run from the start", |it| it.run()),
    command(&["start"], "", "go to the start", |it| it.go_to_step(it.debugger.first_step)),
    command(&["who"], "EXPR", "go back to what last wrote a register or memory", |it| it.who()),
    command(&["cause"], "", "go back to the cause of the problem", |it| it.cause()),
    command(&["break", "b"], "[PLACE] [if EXPR]", "stop at LINE, FILE:LINE, a name or *ADDRESS", |it| it.add_breakpoint(false)),
    command(&["tbreak"], "[PLACE] [if EXPR]", "stop there once", |it| it.add_breakpoint(true)),
    command(&["catch"], "", "stop at every trap", |it| it.catch()),
    command(&["watch"], "EXPR [if EXPR]", "stop when a register or memory is written", |it| it.watch(Trigger::Write)),
    command(&["rwatch"], "EXPR [if EXPR]", "stop when it is read", |it| it.watch(Trigger::Read)),
    command(&["awatch"], "EXPR [if EXPR]", "stop when it is read or written", |it| it.watch(Trigger::Access)),
    command(&["condition"], "N [EXPR]", "set or remove a point's condition", |it| it.condition()),
    command(&["delete", "d"], "[N...]", "remove points, or all of them", |it| it.delete()),
    command(&["clear"], "[PLACE]", "remove the breakpoints there", |it| it.clear()),
    command(&["disable"], "[N...]", "switch points off", |it| it.enable(false)),
    command(&["enable"], "[N...]", "switch points on", |it| it.enable(true)),
    command(&["print", "p"], "[/F] EXPR", "show a value; F is x, d, u, t, c, a or f", |it| it.print()),
    command(&["x"], "[/NFU] EXPR", "show memory; F may also be s or i, and U is b, h, w or g", |it| it.examine()),
    command(&["display"], "[/F] [EXPR]", "show a value at every stop", |it| it.display()),
    command(&["undisplay"], "[N...]", "stop showing values, or all of them", |it| it.undisplay()),
    command(&["set"], "EXPR = EXPR", "change a register, memory or a variable", |it| it.set()),
    command(&["backtrace", "bt", "where"], "[N]", "list the calls under way", |it| Ok(Reply::Text(it.debugger.backtrace(it.count(50)?)))),
    command(&["frame", "f"], "[N]", "select a frame", |it| it.select(|selected, n| Some(n.unwrap_or(selected)))),
    command(&["up"], "[N]", "select the caller's frame", |it| it.select(|selected, n| selected.checked_add(n.unwrap_or(1)))),
    command(&["down"], "[N]", "select the callee's frame", |it| it.select(|selected, n| selected.checked_sub(n.unwrap_or(1)))),
    command(&["info", "i"], "TOPIC", "registers, floats, locals, args, globals, frame, heap, breakpoints, vectors, timing, traps, board or pipeline", |it| it.info()),
    command(&["list", "l"], "[PLACE]", "show source", |it| it.debugger.list(it.place()?).map(Reply::Text)),
    command(&["disassemble"], "[PLACE]", "show a routine's instructions", |it| Ok(Reply::Text(it.debugger.disassemble(it.place()?)))),
    command(&["input"], "[TEXT]", "give the program a line of input", |it| it.input(Some(it.words))),
    command(&["eof"], "", "end the program's input", |it| it.input(None)),
    command(&["checks"], "on|off", "whether problems stop the run", |it| it.checks()),
    command(&["reload"], "", "rebuild and restart, keeping the points", |_| Ok(Reply::Reload)),
    command(&["help", "h"], "[COMMAND]", "list the commands", |it| it.help()),
    command(&["quit", "q"], "", "leave", |_| Ok(Reply::Quit)),
];

impl Command {
    /// How it is typed.
    pub fn usage(&self) -> String {
        format!("{} {}", self.names.join(", "), self.arguments)
    }

    /// How it is typed, and what it does.
    pub fn summary(&self) -> String {
        format!("{:<30} {}", self.usage(), self.help)
    }
}

impl Debugger {
    /// Carries out one line of the command language.
    pub fn execute(
        &mut self,
        line: &str,
        listener: &mut dyn MotionListener,
    ) -> Result<Reply, String> {
        let line = line.trim();
        let (name, rest) =
            line.split_at(line.find(|c: char| c.is_whitespace() || c == '/').unwrap_or(line.len()));
        let command =
            choose("command", name, COMMANDS.iter().map(|command| (command.names, command)))?;
        let modified =
            rest.trim_start().strip_prefix('/').filter(|_| command.arguments.starts_with("[/"));
        let (modifiers, words) = modified
            .map_or(("", rest), |rest| rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
        let words = words.trim();
        let needs_words = !command.arguments.is_empty()
            && !command
                .arguments
                .split(' ')
                .all(|part| part.starts_with('[') || part.ends_with(']'));
        if words.is_empty() && needs_words || !words.is_empty() && command.arguments.is_empty() {
            return Err(format!("usage: {} {}", command.names[0], command.arguments)
                .trim_end()
                .to_owned());
        }
        (command.run)(&mut Request { debugger: self, listener, modifiers, words })
    }
}

/// The item with the name `word`, or the only one whose name starts with it.
fn choose<'a, T>(
    what: &str,
    word: &str,
    items: impl Iterator<Item = (&'a [&'a str], T)> + Clone,
) -> Result<T, String> {
    if let Some((_, item)) = items.clone().find(|(names, _)| names.contains(&word)) {
        return Ok(item);
    }
    let mut fitting: Vec<_> =
        items.clone().filter(|(names, _)| !word.is_empty() && names[0].starts_with(word)).collect();
    match fitting.len() {
        0 => Err(format!(
            "there is no {what} `{word}`{}",
            crate::text::suggestion(word, items.map(|(names, _)| names[0]))
        )),
        1 => Ok(fitting.remove(0).1),
        _ => Err(format!(
            "`{word}` could be {}",
            fitting.iter().map(|(names, _)| names[0]).collect::<Vec<_>>().join(", ")
        )),
    }
}

impl Request<'_> {
    fn moved(&self) -> Answer {
        Ok(Reply::Moved(self.debugger.describe_stop()))
    }

    fn count(&self, default: usize) -> Result<usize, String> {
        if self.words.is_empty() {
            Ok(default)
        } else {
            number::<u32>(self.words).map(|count| count as usize)
        }
    }

    fn place(&self) -> Result<u32, String> {
        Ok(self.debugger.resolve(self.words)?.0[0])
    }

    fn go(&mut self, direction: Direction, motion: Motion) -> Answer {
        self.debugger.repeat((direction, motion, self.count(1)?), self.listener);
        self.moved()
    }

    fn finish(&mut self, direction: Direction) -> Answer {
        if self.debugger.frames().nth(self.debugger.selected + 1).is_none() {
            return Err("this is the outermost function".to_owned());
        }
        self.go(direction, Motion::Out)
    }

    fn until(&mut self, direction: Direction) -> Answer {
        let (addresses, _) = self.debugger.resolve(self.words)?;
        self.debugger.go(direction, Motion::To(addresses), self.listener);
        self.moved()
    }

    fn cycle(&mut self) -> Answer {
        self.debugger.timing().ok_or(NO_TIMING)?;
        let backwards = self.words.strip_prefix('-');
        self.words = backwards.unwrap_or(self.words);
        let direction = if backwards.is_some() { Backward } else { Forward };
        for _ in 0..self.count(1)? {
            let before = self.debugger.cycle();
            self.debugger.go_a_cycle(direction, self.listener);
            let goes_on = matches!(self.debugger.stop, Stop::Arrived | Stop::Exited(..));
            if !goes_on || self.debugger.cycle() == before || self.listener.interrupts() {
                break;
            }
        }
        let mut lines = vec![format!("cycle {}", self.debugger.cycle().unwrap_or(0))];
        lines.extend(self.debugger.cycle_events());
        lines.extend(self.debugger.report().map(|_| self.debugger.describe_stop()));
        Ok(Reply::Moved(lines.join("\n")))
    }

    fn goto(&mut self) -> Answer {
        let step = match self.words {
            "start" => self.debugger.first_step,
            "end" => self.debugger.furthest_step(),
            other => number(other)?,
        };
        self.go_to_step(step)
    }

    fn go_to_step(&mut self, step: u64) -> Answer {
        self.debugger.go_to_step(step, self.listener);
        self.moved()
    }

    fn run(&mut self) -> Answer {
        self.debugger.go_to_step(self.debugger.first_step, self.listener);
        let pc = self.debugger.machine().cpu().pc;
        match self
            .debugger
            .points()
            .iter()
            .find(|it| it.enabled && it.condition.is_none() && it.addresses().contains(&pc))
        {
            Some(point) => self.debugger.stop = Stop::Point(point.number, None),
            None => self.debugger.go(Forward, Motion::Continue, self.listener),
        }
        self.moved()
    }

    fn who(&mut self) -> Answer {
        let (watched, _) = self.debugger.watched(self.words)?;
        if self.debugger.back_to_write(watched, self.listener) {
            self.moved()
        } else {
            Err(format!("nothing has written `{}`", self.words))
        }
    }

    fn cause(&mut self) -> Answer {
        if self.debugger.back_to_cause(self.listener) {
            self.moved()
        } else {
            Err("no earlier instruction is blamed here".to_owned())
        }
    }

    fn catch(&mut self) -> Answer {
        let point = self.debugger.add_point(Trigger::Trap, "traps").clone();
        Ok(Reply::Text(self.debugger.describe_point(&point)))
    }

    fn add_breakpoint(&mut self, temporary: bool) -> Answer {
        let point = self.debugger.add_breakpoint(self.words, temporary)?.clone();
        Ok(Reply::Text(self.debugger.describe_point(&point)))
    }

    fn watch(&mut self, trigger: fn(super::Watched) -> Trigger) -> Answer {
        let point = self.debugger.add_watchpoint(self.words, trigger)?.clone();
        Ok(Reply::Text(self.debugger.describe_point(&point)))
    }

    /// The points that `words` lists, or all of them.
    fn points(&self, words: &str) -> Result<Vec<u32>, String> {
        let all: Vec<u32> = self.debugger.points().iter().map(|point| point.number).collect();
        let known = |word| {
            number(word).and_then(|it| {
                if all.contains(&it) { Ok(it) } else { Err(format!("there is no point {it}")) }
            })
        };
        if words.is_empty() { Ok(all) } else { words.split_whitespace().map(known).collect() }
    }

    fn change_points(&mut self, numbers: &[u32], change: impl Fn(&mut Point)) -> Answer {
        self.debugger
            .points
            .all
            .iter_mut()
            .filter(|point| numbers.contains(&point.number))
            .for_each(change);
        Ok(Reply::Text(describe_points(self.debugger)))
    }

    fn condition(&mut self) -> Answer {
        let (number, text) = self.words.split_once(' ').unwrap_or((self.words, ""));
        let (numbers, condition) = (
            self.points(number)?,
            (!text.is_empty()).then(|| self.debugger.condition(text)).transpose()?,
        );
        let point = self.debugger.points().iter().find(|point| numbers.contains(&point.number));
        let pc = point
            .and_then(|point| point.addresses().first().copied())
            .unwrap_or(self.debugger.frame().pc);
        self.debugger.check_names(condition.as_ref(), pc)?;
        self.change_points(&numbers, |point| point.condition = condition.clone())
    }

    fn delete(&mut self) -> Answer {
        let numbers = self.points(self.words)?;
        self.debugger.remove_points(|point| numbers.contains(&point.number));
        Ok(Reply::Text(format!("Deleted {}.", crate::text::count(numbers.len() as u64, "point"))))
    }

    fn clear(&mut self) -> Answer {
        if !self.debugger.clear(self.words)? {
            return Err("there is no breakpoint there".to_owned());
        }
        Ok(Reply::Text(describe_points(self.debugger)))
    }

    fn enable(&mut self, enabled: bool) -> Answer {
        self.change_points(&self.points(self.words)?, |point| point.enabled = enabled)
    }

    fn print(&mut self) -> Answer {
        self.debugger.print(self.words, self.modifiers.chars().next()).map(Reply::Text)
    }

    fn examine(&mut self) -> Answer {
        self.debugger.examine(self.modifiers, self.words).map(Reply::Text)
    }

    fn display(&mut self) -> Answer {
        if !self.words.is_empty() {
            self.debugger.add_display(self.words, self.modifiers.chars().next())?;
        }
        Ok(Reply::Text(self.debugger.describe_displays()))
    }

    fn undisplay(&mut self) -> Answer {
        let numbers: Vec<u32> =
            self.words.split_whitespace().map(number).collect::<Result<_, _>>()?;
        let displays = &mut self.debugger.displays.all;
        if let Some(unknown) = numbers.iter().find(|&&n| displays.iter().all(|it| it.number != n)) {
            return Err(format!("there is no display {unknown}"));
        }
        displays.retain(|it| !numbers.is_empty() && !numbers.contains(&it.number));
        Ok(Reply::Text(self.debugger.describe_displays()))
    }

    fn set(&mut self) -> Answer {
        let words = self
            .words
            .strip_prefix("var ")
            .or(self.words.strip_prefix("variable "))
            .unwrap_or(self.words);
        let (target, source) = words
            .split_once('=')
            .map(|(left, right)| (left.trim(), right))
            .ok_or("usage: set EXPR = EXPR")?;
        self.debugger.assign(target, source)?;
        self.debugger.print(target, None).map(Reply::Text)
    }

    fn select(&mut self, choose: fn(usize, Option<usize>) -> Option<usize>) -> Answer {
        let amount = (!self.words.is_empty()).then(|| number(self.words)).transpose()?;
        self.debugger
            .select(choose(self.debugger.selected, amount).ok_or("this is the innermost frame")?)?;
        Ok(Reply::Moved(format!(
            "#{} {}",
            self.debugger.selected,
            self.debugger.describe_place(&self.debugger.frame())
        )))
    }

    fn info(&mut self) -> Answer {
        type Topic = (&'static [&'static str], fn(&Debugger) -> String);
        const TOPICS: &[Topic] = &[
            (&["registers"], Debugger::describe_registers),
            (&["floats"], Debugger::describe_floats),
            (&["locals"], |debugger| debugger.describe_locals(false)),
            (&["args"], |debugger| debugger.describe_locals(true)),
            (&["globals", "variables"], Debugger::describe_globals),
            (&["frame", "f"], Debugger::describe_stack_frame),
            (&["heap"], Debugger::describe_heap),
            (&["breakpoints", "watchpoints"], describe_points),
            (&["vectors"], |debugger| debugger.vector_lines().join("\n")),
            (&["timing"], |debugger| match debugger.timing() {
                Some(timing) => timing.report().to_string().trim_end().to_owned(),
                None => NO_TIMING.to_owned(),
            }),
            (&["board"], |it| [vec![it.board_title()], it.board_lines()].concat().join("\n")),
            (&["traps"], Debugger::describe_traps),
            (&["pipeline"], |it| it.describe_pipeline().unwrap_or_else(|| NO_TIMING.to_owned())),
        ];
        let (topic, only) = self.words.split_once(' ').unwrap_or((self.words, ""));
        let mut text = choose("topic", topic, TOPICS.iter().copied())?(self.debugger);
        if only.is_empty() {
            return Ok(Reply::Text(text));
        }
        if "registers".starts_with(topic) {
            text += &format!("\n{}", self.debugger.describe_floats());
        }
        let named = |name: &str| text.lines().find(|line| line.split(' ').next() == Some(name));
        let lines = only.split_whitespace().map(|name| {
            let bare = name.trim_start_matches('$');
            let line =
                named(bare).or_else(|| named(Reg::parse(bare).or(Reg::parse_float(bare))?.name()));
            line.ok_or_else(|| format!("`info {topic}` lists no `{name}`"))
        });
        Ok(Reply::Text(lines.collect::<Result<Vec<_>, _>>()?.join("\n")))
    }

    fn input(&mut self, line: Option<&str>) -> Answer {
        self.debugger.type_input(line)?;
        if self.debugger.stop != Stop::Blocked {
            return Ok(Reply::Text(String::new()));
        }
        self.debugger.resume(self.listener);
        self.moved()
    }

    fn checks(&mut self) -> Answer {
        self.debugger.launch.unchecked =
            choose("setting", self.words, [(&["on"][..], false), (&["off"], true)].into_iter())?;
        Ok(Reply::Text(format!(
            "The checks are {}.",
            if self.debugger.launch.unchecked { "off" } else { "on" }
        )))
    }

    fn help(&mut self) -> Answer {
        Ok(Reply::Text(match self.words {
            "" => COMMANDS.iter().map(Command::summary).collect::<Vec<_>>().join("\n"),
            name => {
                choose("command", name, COMMANDS.iter().map(|command| (command.names, command)))?
                    .summary()
            }
        }))
    }
}

fn describe_points(debugger: &Debugger) -> String {
    let lines: Vec<String> =
        debugger.points().iter().map(|point| debugger.describe_point(point)).collect();
    if lines.is_empty() {
        "There are no breakpoints or watchpoints.".to_owned()
    } else {
        lines.join("\n")
    }
}

fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.replace(['_', ','], "").parse().map_err(|_| format!("`{word}` is not a count"))
}
