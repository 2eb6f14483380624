//! The present state in the forms that a screen or a command shows: registers, stack slots,
//! variables, and what the next instruction will do.

use rvkit_isa::semantics::{Concrete, Effect, Inputs, System, effect};
use rvkit_isa::{Reg, calls};

use super::Debugger;
use super::value::{Value, extend};
use crate::frames::Frame;
use crate::info::{Language, Storage, Variable};
use crate::program::instruction;
use crate::text;
use crate::track::Block;

/// An address this near to `sp` or to a block is shown by its distance.
const NEAR: u32 = 10_000;
/// A variable is judged unwritten by this much of it.
const MAX_INSPECTED_BYTES: u32 = 1 << 16;

/// A word of a stack frame.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Where it is.
    pub address: u32,
    /// What it holds, unless nothing has written it.
    pub value: Option<u32>,
    /// The variable that lives there, or the register that was stored there.
    pub label: String,
}

/// A variable with its value as text.
#[derive(Clone, Debug)]
pub struct VariableView {
    /// As the source spells it.
    pub name: String,
    /// `None` if it is optimized out.
    pub value: Option<String>,
    /// Whether it is a parameter.
    pub parameter: bool,
    /// Whether it is declared outside any function.
    pub global: bool,
}

impl Debugger {
    /// What `reg` held before the last motion or edit, if that was something else.
    pub fn changed_from(&self, reg: Reg) -> Option<u32> {
        Some(self.earlier[reg.index()]).filter(|&earlier| earlier != self.machine().cpu().reg(reg))
    }

    /// A word as what it points at (a symbol, the stack, a heap block), or else as a number.
    pub fn show_word(&self, word: u32) -> String {
        let (sp, stack) = (self.machine().cpu().reg(Reg::SP), self.machine().system().stack());
        if let Some(label) = self.program.info.symbols.label(word) {
            label
        } else if stack.contains(&word) && word.abs_diff(sp) < NEAR {
            format!("sp{:+}", word.wrapping_sub(sp) as i32)
        } else if let Some(block) = self.tracker().heap().near(word) {
            point_into(block, word)
        } else if self.machine().memory().perms_at(word).is_some() {
            format!("{word:#x}")
        } else {
            text::number(word)
        }
    }

    /// A register as [`show_word`](Self::show_word) has it, but a pointer that has left its heap
    /// block is still shown by that block.
    pub fn show_register(&self, reg: Reg) -> String {
        let word = self.machine().cpu().reg(reg);
        match self
            .tracker()
            .block_of(reg)
            .filter(|block| word.abs_diff(block.start) < block.size.saturating_add(NEAR))
        {
            Some(block) => {
                point_into(block, word) + if block.freed.is_some() { " freed" } else { "" }
            }
            None => self.show_word(word),
        }
    }

    /// The words of a frame from its highest address down; none for an inlined call.
    pub fn slots<'a>(
        &'a self,
        frame: &'a Frame,
    ) -> impl ExactSizeIterator<Item = Slot> + DoubleEndedIterator {
        let (top, sp) = (frame.address.unwrap_or(0), frame.registers[Reg::SP.index()].unwrap_or(0));
        let is_a_stack = frame.inlined.is_none()
            && self.machine().memory().region_at(sp).is_some_and(|it| it.end >= top.into());
        let words = if is_a_stack { top.saturating_sub(sp) / 4 } else { 0 };
        let scope = self.scope(frame);
        let homes: Vec<(u32, u32, &str)> = (scope.locals())
            .filter_map(|variable| {
                let value = scope.read(variable)?;
                let Storage::Memory(address) = value.storage else { return None };
                Some((address, self.values().size(&value), variable.name.as_str()))
            })
            .collect();
        (0..words).rev().map(move |index| {
            let address = sp + 4 * index;
            let home = homes.iter().find(|&&(start, size, _)| {
                address.wrapping_add(3).wrapping_sub(start) < size.saturating_add(3)
            });
            let label = match home {
                Some(&(start, _, name)) if start >= address => name.to_owned(),
                Some(&(start, _, name)) => format!("{name}+{}", address - start),
                None => self.stored_at(address).unwrap_or_default(),
            };
            let value = self
                .machine()
                .memory()
                .read_u32(address)
                .ok()
                .filter(|_| !self.tracker().is_fresh(address));
            Slot { address, value, label }
        })
    }

    fn stored_at(&self, address: u32) -> Option<String> {
        let pc = self.tracker().slot_writer(address)?;
        let source = instruction(self.machine().memory(), pc)?.rs2;
        let is_preserved = source == Reg::RA || rvkit_isa::RegSet::CALLEE_SAVED.contains(source);
        Some(if is_preserved {
            format!("saved {source}")
        } else {
            format!("{source}, {}", self.program.mention(pc, pc))
        })
    }

    /// The variables of `frame`, each value in about `limit` bytes of text.
    pub fn locals(&self, frame: &Frame, limit: usize) -> Vec<VariableView> {
        self.scope(frame).locals().map(|variable| self.view(frame, variable, limit)).collect()
    }

    /// The globals of the program's own source, each value in about `limit` bytes of text. In
    /// assembly, those are its data labels.
    pub fn globals(&self, limit: usize) -> impl Iterator<Item = VariableView> {
        let frame = self.frame();
        let is_assembly = self.program.info.language(frame.pc) == Some(Language::Assembly);
        let labels = is_assembly.then(|| self.data_labels(limit));
        let variables = self.own_globals().map(move |it| self.view(&frame, it, limit));
        variables.map(|it| VariableView { global: true, ..it }).chain(labels.into_iter().flatten())
    }

    pub(super) fn own_globals(&self) -> impl Iterator<Item = &Variable> {
        self.program
            .info
            .globals()
            .iter()
            .filter(|it| it.file.is_none_or(|file| self.program.has_source(file)))
    }

    fn view(&self, frame: &Frame, variable: &Variable, limit: usize) -> VariableView {
        let value = self.scope(frame).read(variable).map(|it| self.show_variable(&it, limit));
        VariableView {
            name: variable.name.clone(),
            value,
            parameter: variable.parameter,
            global: false,
        }
    }

    /// A typed value, unless it lies in memory that nothing has written.
    pub(super) fn show_variable(&self, value: &Value, limit: usize) -> String {
        let size = self.values().size(value).min(MAX_INSPECTED_BYTES);
        match value.storage {
            Storage::Memory(address) if self.tracker().is_all_fresh(address, size) => {
                "<not set>".to_owned()
            }
            _ => self.values().show(value, limit),
        }
    }

    pub(super) fn data_labels(&self, limit: usize) -> impl Iterator<Item = VariableView> {
        let symbols = self.program.info.symbols.all();
        let limits = symbols.iter().skip(1).map(|next| next.address).chain([u32::MAX]);
        let data = symbols.iter().zip(limits).filter(|(it, _)| {
            it.kind == crate::info::SymbolKind::Data && !it.name.starts_with("__")
        });
        data.filter(|&(symbol, next)| next > symbol.address).map(move |(symbol, next)| {
            let value =
                self.show_bytes(symbol.address, symbol.end.min(next) - symbol.address, limit);
            VariableView {
                name: symbol.name.clone(),
                value: Some(value),
                parameter: false,
                global: true,
            }
        })
    }

    /// Memory of no known type: as a string if it looks like one, or else as words.
    pub(super) fn show_bytes(&self, start: u32, size: u32, limit: usize) -> String {
        let shown = size.min(2 * limit as u32);
        let bytes = self.machine().memory().read_vec(start, shown).unwrap_or_default();
        let more = if shown < size { "..." } else { "" };
        let (text, padding) =
            bytes.split_at(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
        let is_text = str::from_utf8(text)
            .is_ok_and(|it| it.chars().all(|c| !c.is_control() || c.is_ascii_whitespace()));
        let is_one_word = text.len() < 3 && size.is_multiple_of(4) && start.is_multiple_of(4);
        if is_text && !text.is_empty() && !is_one_word && padding.iter().all(|&byte| byte == 0) {
            return text::quoted(text) + if padding.is_empty() { more } else { "" };
        }
        let (words, rest) = if start.is_multiple_of(4) || size.is_multiple_of(4) {
            bytes.as_chunks()
        } else {
            (&[][..], &bytes[..])
        };
        let words = (start..=u32::MAX).step_by(4).zip(words).map(|(address, &word)| {
            if self.tracker().is_fresh(address) {
                "·".to_owned()
            } else {
                self.show_word(u32::from_le_bytes(word))
            }
        });
        let items: Vec<String> =
            words.chain(rest.iter().map(|byte| format!("{byte:#04x}"))).collect();
        if items.len() == 1 { items.concat() } else { format!("[{}{more}]", items.join(" ")) }
    }

    /// What the next instruction will do, as `a0 ← 16`.
    pub fn next_effect(&self) -> String {
        let (cpu, memory) = (self.machine().cpu(), self.machine().memory());
        let Some(inst) = self.next_instruction() else { return String::new() };
        let inputs = Inputs {
            rs1: cpu.reg(inst.rs1),
            rs2: cpu.reg(inst.rs2),
            imm: inst.imm as u32,
            pc: cpu.pc,
        };
        let address = |address: u32| match self.show_word(address) {
            shown if shown == text::number(address) => format!("{address:#x}"),
            shown => shown,
        };
        match effect(&mut Concrete, inst.op, inputs) {
            _ if !inst.op.is_assembled() => String::new(),
            Effect::Write(_) if inst.rd == Reg::ZERO => "nothing".to_owned(),
            Effect::Write(value) => format!("{} ← {}", inst.rd, self.show_word(value)),
            Effect::Load { address: from, width, fill } => {
                let signed = fill == rvkit_isa::semantics::Fill::Sign;
                let mut bytes = [0; 4];
                if memory.read(from, &mut bytes[..width.bytes() as usize]).is_err() {
                    return format!("cannot load from {from:#x}");
                }
                let value =
                    extend(u32::from_le_bytes(bytes).into(), 8 * width.bytes(), signed) as u32;
                format!("{} ← [{}] = {}", inst.rd, address(from), self.show_word(value))
            }
            Effect::Store { address: to, width, value } => {
                format!(
                    "[{}] ← {}",
                    address(to),
                    self.show_word(value & u32::MAX >> (32 - 8 * width.bytes()))
                )
            }
            Effect::Branch { taken: false, .. } => "not taken".to_owned(),
            Effect::Branch { target, .. } => {
                format!("taken, to {}", self.program.mention(target, cpu.pc))
            }
            Effect::Jump { target, .. } => format!("pc ← {}", self.program.mention(target, cpu.pc)),
            Effect::System(system @ (System::Call | System::TeachingCall)) => {
                let dialect = if system == System::Call {
                    rvkit_isa::Dialect::Gnu
                } else {
                    self.program.image.dialect()
                };
                let number = cpu.reg(dialect.call_register());
                calls::name(dialect, number)
                    .map_or_else(|| format!("unknown call {}", number as i32), str::to_owned)
            }
            _ => String::new(),
        }
    }
}

fn point_into(block: &Block, address: u32) -> String {
    match address.wrapping_sub(block.start) as i32 {
        0 => format!("#{}", block.number),
        offset => format!("#{}{offset:+}", block.number),
    }
}
