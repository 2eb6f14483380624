//! The debugger's state as lines of text, for its commands.

use rvkit_isa::Reg;
use rvkit_isa::float::{Flags, Rounding};
use rvkit_sim::Trap;

use super::{Debugger, Point, Stop, Trigger, VariableKind, VariableView, Watched};
use crate::frames::Frame;
use crate::info::Storage;
use crate::text::{self, count};
use crate::track::Origin;

/// A value in a list is cut after about this many bytes.
const SHORT_VALUE: usize = 100;
/// The most lines that a listing has.
pub(super) const MAX_LINES: usize = 1000;

impl Debugger {
    /// Why the run has stopped, in a sentence; empty after a plain step.
    pub fn reason(&self) -> String {
        let (stop, pc) = (self.stop_reason(), self.machine().cpu().pc);
        match self.tracker().traps().next().filter(|&(_, handler)| handler == pc) {
            Some(trap) => format!("{stop} {}", self.describe_trap(trap)).trim_start().to_owned(),
            None => stop,
        }
    }

    fn describe_trap(&self, (trap, handler): (&Trap, u32)) -> String {
        format!("Trap at {}: {}.", self.program.mention(trap.pc, handler), trap.cause)
    }

    /// Why each running handler was entered, innermost first.
    pub(super) fn describe_traps(&self) -> String {
        let lines: Vec<_> = self.tracker().traps().map(|trap| self.describe_trap(trap)).collect();
        if lines.is_empty() { "No handler is running.".to_owned() } else { lines.join("\n") }
    }

    fn stop_reason(&self) -> String {
        match &self.stop {
            Stop::Arrived | Stop::Problem(_) => String::new(),
            Stop::Start => "At the start of the run.".to_owned(),
            Stop::Returned => format!(
                "Returned, with a0 = {}.",
                self.show_word(self.machine().cpu().value(Reg::A0))
            ),
            Stop::Point(number, before) => {
                let point = self.points().iter().find(|point| point.number == *number);
                match point.and_then(|point| Some((&point.subject, self.watched_value(point)?))) {
                    Some((subject, now)) => {
                        let change = before
                            .as_ref()
                            .filter(|before| **before != now)
                            .map(|before| format!(" (from {before})"));
                        format!(
                            "Watchpoint {number}: {subject} = {now}{}.",
                            change.unwrap_or_default()
                        )
                    }
                    None => format!(
                        "Breakpoint {number}.{}",
                        point.and_then(|it| self.condition_failure(it)).unwrap_or_default()
                    ),
                }
            }
            Stop::Exited(status, _) => format!(
                "The program exited with status {status}, after {}.",
                count(self.step(), "instruction")
            ),
            Stop::Ebreak => "Stopped at an `ebreak`.".to_owned(),
            Stop::Blocked => "The program is waiting for input.".to_owned(),
            Stop::CaseEnded => "The function has returned to the test case.".to_owned(),
            Stop::Interrupted | Stop::Paused => "Interrupted.".to_owned(),
            Stop::Asleep => "The program waits for an interrupt that cannot come.".to_owned(),
            Stop::OutputEnded => "The program has written more output than can be kept.".to_owned(),
        }
    }

    fn condition_failure(&self, point: &Point) -> Option<String> {
        let error = self.scope(&self.frame()).holds(&point.condition.as_ref()?.expression).err()?;
        Some(format!(" Its condition failed: {error}."))
    }

    pub(super) fn watched_value(&self, point: &Point) -> Option<String> {
        let mut value = point.value.clone()?;
        value.storage = match *point.trigger.watched()? {
            Watched::Register(reg) => Storage::Register(reg, self.machine().cpu().value(reg)),
            ref watched => Storage::Memory(watched.memory(self.tracker())?.start),
        };
        Some(self.values().show(&value, SHORT_VALUE))
    }

    /// The reason for the stop, then the report or the place.
    pub(crate) fn describe_stop(&self) -> String {
        let mut lines = vec![self.reason()];
        match self.report() {
            Some(report) => {
                lines.push(report.display(&self.program).to_string().trim_end().to_owned())
            }
            None if matches!(self.stop, Stop::Exited(..)) => {}
            None => lines.push(self.describe_place(&self.frame())),
        }
        lines.extend(
            self.timing().map(|timing| format!("cycle {}: {}", timing.cycles(), timing.latest())),
        );
        lines.push(self.describe_displays());
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    /// A frame with its source line, and its instruction unless that is what the line says.
    pub(super) fn describe_place(&self, frame: &Frame) -> String {
        let mut text = format!("{}, step {}", self.describe_frame(frame), self.step());
        if let Some((number, line)) =
            frame.place.and_then(|place| Some((place.line, self.program.line(place)?)))
        {
            text += &format!("\n{number:5} | {line}");
        }
        let starts_line = frame.place.map(|it| it.line)
            != self.program.info.place(frame.pc.wrapping_sub(1)).map(|it| it.line);
        if self.selected == 0 && !(starts_line && self.program.place(frame.pc).is_some()) {
            text += &format!("\n{}", self.describe_instruction(frame.pc));
        }
        text
    }

    fn describe_frame(&self, frame: &Frame) -> String {
        let parameters = self
            .locals(frame, SHORT_VALUE / 4)
            .into_iter()
            .filter(|it| it.kind == VariableKind::Parameter);
        let parameters: Vec<String> =
            parameters.map(|it| format!("{}={}", it.name, it.text())).collect();
        let parameters = if parameters.is_empty() {
            String::new()
        } else {
            format!("({})", parameters.join(", "))
        };
        let place = frame.place.map_or_else(
            || format!("{:#x}", frame.pc),
            |it| self.program.info.display(it.whole_line()).to_string(),
        );
        format!("{}{parameters} at {place}", frame.name)
    }

    pub(super) fn describe_instruction(&self, pc: u32) -> String {
        let mark = if pc == self.machine().cpu().pc { "=>" } else { "  " };
        format!(
            "{mark} {}  {}",
            self.describe_address(pc),
            self.program.disassemble(self.machine().memory(), pc)
        )
    }

    pub(super) fn describe_address(&self, address: u32) -> String {
        let label = self.program.info.symbols.label(address).map(|label| format!(" <{label}>"));
        format!("{address:#010x}{}:", label.unwrap_or_default())
    }

    /// A breakpoint or watchpoint in a line.
    pub fn describe_point(&self, point: &Point) -> String {
        let what = match &point.trigger {
            Trigger::Arrive(addresses) => {
                let place = self
                    .program
                    .info
                    .place(addresses[0])
                    .map(|it| self.program.info.display(it.whole_line()).to_string());
                format!(
                    "Breakpoint {} at {}",
                    point.number,
                    place.unwrap_or_else(|| self.program.address(addresses[0]))
                )
            }
            Trigger::Trap => format!("Breakpoint {} on every trap", point.number),
            Trigger::Write(_) => {
                format!("Watchpoint {} on writes of {}", point.number, point.subject)
            }
            Trigger::Read(_) => {
                format!("Watchpoint {} on reads of {}", point.number, point.subject)
            }
            Trigger::Access(_) => {
                format!("Watchpoint {} on uses of {}", point.number, point.subject)
            }
        };
        let condition =
            point.condition.as_ref().map(|it| format!(" if {}", it.text)).unwrap_or_default();
        format!("{what}{condition}{}", if point.enabled { "" } else { " (disabled)" })
    }

    pub(super) fn backtrace(&self, most: usize) -> String {
        let mut lines: Vec<String> = self
            .frames()
            .take(most + 1)
            .enumerate()
            .map(|(index, frame)| format!("#{index:<2} {}", self.describe_frame(&frame)))
            .collect();
        if lines.len() > most {
            lines[most] =
                format!("... {} in all", count(self.tracker().calls().depth() as u64, "call"));
        }
        lines.join("\n")
    }

    pub(super) fn describe_registers(&self) -> String {
        let (pc, digits) = (self.machine().cpu().pc, 2 + 2 * self.values().xlen().bytes() as usize);
        let pc = format!("pc   {pc:#0digits$x}  {}", self.program.address(pc));
        let lines = Reg::all().map(|reg| self.describe_register(reg, digits));
        lines.chain([pc]).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn describe_floats(&self) -> String {
        let lines = Reg::floats().map(|reg| self.describe_register(reg, 2 + 16));
        lines.chain([format!("fcsr {}", self.float_status())]).collect::<Vec<_>>().join("\n")
    }

    /// The rounding mode and the exceptions that have accrued.
    pub fn float_status(&self) -> String {
        const FLAGS: [(Flags, &str); 5] = [
            (Flags::INVALID, "invalid"),
            (Flags::DIVIDE_BY_ZERO, "÷0"),
            (Flags::OVERFLOW, "overflow"),
            (Flags::UNDERFLOW, "underflow"),
            (Flags::INEXACT, "inexact"),
        ];
        let cpu = self.machine().cpu();
        let mode =
            Rounding::name(cpu.frm.into()).filter(|_| i32::from(cpu.frm) != Rounding::DYNAMIC);
        let raised = FLAGS.iter().filter(|it| cpu.fflags.contains(it.0)).map(|it| it.1);
        std::iter::once(mode.unwrap_or("no mode")).chain(raised).collect::<Vec<_>>().join(", ")
    }

    fn describe_register(&self, reg: Reg, digits: usize) -> String {
        let (word, xlen) = (self.machine().cpu().value(reg), self.values().xlen());
        let shown = self.show_register(reg);
        let number = if reg.is_float() { shown.clone() } else { xlen.signed(word).to_string() };
        let meaning = match self.tracker().unset(reg) {
            Some(Origin::Start) => "(never set)".to_owned(),
            Some(Origin::MayClobber | Origin::Clobber) => {
                format!("{number} (not kept across a call)")
            }
            Some(_) => "(uninitialised)".to_owned(),
            None if shown == text::register_number(word, xlen) => number,
            None => shown,
        };
        format!("{reg:<4} {word:#0digits$x}  {meaning}")
    }

    /// The vector length and type, then each vector register that is not all zero.
    pub fn vector_lines(&self) -> Vec<String> {
        let unit = &self.machine().cpu().vector;
        let shape = if unit.vtype().group().is_some() {
            unit.vtype().to_string()
        } else {
            "no type yet".to_owned()
        };
        let used = Reg::all().filter(|&reg| unit.register(reg).iter().any(|&lane| lane != 0));
        let registers = used.map(|reg| {
            let lanes: Vec<String> =
                unit.register(reg).iter().map(|&lane| text::number(lane)).collect();
            format!("v{:<2} [{}]", reg.number(), lanes.join(" "))
        });
        std::iter::once(format!("vl {}  {shape}", unit.vl())).chain(registers).collect()
    }

    pub(super) fn describe_stack_frame(&self) -> String {
        let (frame, sp) = (self.frame(), self.machine().cpu().reg(Reg::SP));
        let slots = self.slots(&frame);
        let heading =
            format!("{}, {}", self.describe_frame(&frame), count(self.frame_size(&frame), "byte"));
        let lines = slots.take(MAX_LINES).map(|slot| {
            let value = slot.value.map_or_else(|| "·".to_owned(), |word| self.show_word(word));
            format!("  sp{:<+5} {value:<14} {}", slot.address.wrapping_sub(sp) as i32, slot.label)
                .trim_end()
                .to_owned()
        });
        std::iter::once(heading).chain(lines).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn describe_heap(&self) -> String {
        if self.tracker().is_collecting() {
            return "The collector is running.".to_owned();
        }
        let (blocks, pc) = (self.heap_blocks(), self.frame().pc);
        let lines = blocks.iter().take(MAX_LINES).map(|view| {
            let (block, referrers) = (&view.block, view.referrer_list(" "));
            let referrers = if view.unreachable {
                "unreachable".to_owned()
            } else {
                format!("← {referrers}")
            };
            let (size, site) = (count(block.size, "byte"), self.program.mention(block.site, pc));
            format!(
                "{} at {:#x}, {size}, from {site}: {}  {referrers}",
                view.name(),
                block.start,
                self.block_contents(view, SHORT_VALUE)
            )
        });
        let bytes: u64 = blocks.iter().map(|view| u64::from(view.block.size)).sum();
        lines
            .chain([format!("{} in {}", count(bytes, "byte"), count(blocks.len() as u64, "block"))])
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// `list`: the source around an address.
    pub(super) fn list(&self, pc: u32) -> Result<String, String> {
        let place = self.program.place(pc).ok_or("there is no source here; try `disassemble`")?;
        let present = self.frame().place.filter(|it| it.file == place.file).map(|it| it.line);
        let lines = (1..)
            .zip(self.program.source(place.file))
            .skip(place.line.saturating_sub(6) as usize)
            .take(11);
        let lines = lines.map(|(number, line)| {
            format!("{number:5} {} {line}", if Some(number) == present { '>' } else { '|' })
                .trim_end()
                .to_owned()
        });
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }

    /// `disassemble`: the routine around an address.
    pub(super) fn disassemble(&self, pc: u32) -> String {
        let info = &self.program.info;
        let routine = info.symbols.routines().map(|(code, _)| code).find(|code| code.contains(&pc));
        let code = info
            .function(pc)
            .map(|it| it.ranges[0].clone())
            .or(routine)
            .unwrap_or(pc..pc.saturating_add(40));
        let start = pc.saturating_sub(2 * MAX_LINES as u32);
        info.decoder
            .addresses(self.machine().memory(), code)
            .skip_while(|&address| address < start)
            .take_while(|&address| {
                address <= pc || self.program.is_runtime(address) == self.program.is_runtime(pc)
            })
            .take(MAX_LINES)
            .map(|pc| self.describe_instruction(pc))
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(super) fn describe_locals(&self, parameters_only: bool) -> String {
        let mut locals = self.locals(&self.frame(), SHORT_VALUE);
        if parameters_only {
            locals.retain(|variable| variable.kind == VariableKind::Parameter);
        } else {
            locals.extend(self.outer_variables(&self.frame(), SHORT_VALUE));
        }
        describe_variables(&locals)
    }

    pub(super) fn describe_globals(&self) -> String {
        describe_variables(&self.globals(SHORT_VALUE).collect::<Vec<_>>())
    }
}

const OPTIMIZED_OUT: &str = "<optimized out>";

impl VariableView {
    /// The value, or that it is optimized out.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or(OPTIMIZED_OUT)
    }
}

fn describe_variables(variables: &[VariableView]) -> String {
    let lines: Vec<String> =
        variables.iter().map(|it| format!("{} = {}", it.name, it.text())).collect();
    if lines.is_empty() { "There are none.".to_owned() } else { lines.join("\n") }
}
