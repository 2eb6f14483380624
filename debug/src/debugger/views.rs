//! The present state in the forms that a screen or a command shows: registers, stack slots and
//! variables.

use rvkit_isa::{Reg, RegSet};

use super::Debugger;
use crate::eval::{Binding, Value};
use crate::frames::Frame;
use crate::info::{Language, Storage, Type, Variable};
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
    pub value: Option<u64>,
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
    /// Whose it is.
    pub kind: VariableKind,
}

/// Whose a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// The frame's own parameter.
    Parameter,
    /// The frame's own local.
    Local,
    /// An enclosing function's.
    Outer,
    /// The program's.
    Global,
    /// The user's: an expression given to `display`.
    Display,
}

impl Debugger {
    /// Whether the last motion or edit changed `reg`.
    pub fn has_changed(&self, reg: Reg) -> bool {
        self.earlier[reg.index()] != self.machine().cpu().value(reg)
    }

    /// A word as what it points at (a symbol, the stack, a heap block), or else as a number.
    pub fn show_word(&self, word: u64) -> String {
        let xlen = self.machine().cpu().xlen();
        let as_address = xlen.address(word).and_then(|address| self.show_address(address));
        as_address.unwrap_or_else(|| text::register_number(word, xlen))
    }

    /// An address by what lies there, if anything does.
    fn show_address(&self, address: u32) -> Option<String> {
        /// Some machines have memory from address 0, but a small number is seldom meant as one.
        const SMALL: u32 = 1 << 16;
        let (sp, stack) = (self.machine().cpu().reg(Reg::SP), self.machine().system().stack());
        if let Some(label) = self.program.info.symbols.label(address) {
            Some(label)
        } else if stack.contains(&address) && address.abs_diff(sp) < NEAR {
            Some(format!("sp{:+}", address.wrapping_sub(sp) as i32))
        } else if let Some(block) = self.tracker().heap().near(address) {
            Some(point_into(block, address))
        } else {
            let is_memory = address >= SMALL && self.machine().memory().perms_at(address).is_some();
            is_memory.then(|| format!("{address:#x}"))
        }
    }

    /// A register as [`show_word`](Self::show_word) has it, but a pointer that has left its heap
    /// block is still shown by that block.
    pub fn show_register(&self, reg: Reg) -> String {
        let value = self.machine().cpu().value(reg);
        let is_near =
            |it: &&Block| value.abs_diff(it.start.into()) < u64::from(it.size.saturating_add(NEAR));
        match self.tracker().block_of(reg).filter(is_near) {
            _ if reg.is_float() => text::float_register(value),
            Some(block) => {
                point_into(block, value as u32) + if block.freed.is_some() { " freed" } else { "" }
            }
            None => self.show_word(value),
        }
    }

    /// The bytes of stack that a frame takes; none for an inlined call.
    pub fn frame_size(&self, frame: &Frame) -> u32 {
        let (top, sp) = (frame.address.unwrap_or(0), frame.sp().unwrap_or(0));
        let is_a_stack = frame.inlined.is_none()
            && self.machine().memory().region_at(sp).is_some_and(|it| it.end >= u64::from(top));
        if is_a_stack { top.saturating_sub(sp) } else { 0 }
    }

    /// The slots of a frame from its highest address down, each as wide as a register.
    pub fn slots<'a>(
        &'a self,
        frame: &'a Frame,
    ) -> impl ExactSizeIterator<Item = Slot> + DoubleEndedIterator {
        let (sp, width) = (frame.sp().unwrap_or(0), self.machine().cpu().xlen().bytes());
        let words = self.frame_size(frame) / width;
        let scope = self.scope(frame);
        let homes: Vec<(u32, u32, &str)> = (scope.locals())
            .filter_map(|variable| {
                let value = scope.read(variable)?;
                let Storage::Memory(address) = value.storage else { return None };
                Some((address, self.values().size(&value), variable.name.as_str()))
            })
            .collect();
        (0..words).rev().map(move |index| {
            let address = sp + width * index;
            let overlapping = homes.iter().filter(|&&(start, size, _)| {
                (address + (width - 1)).wrapping_sub(start) < size.saturating_add(width - 1)
            });
            let names = overlapping.map(|&(start, _, name)| match address.saturating_sub(start) {
                0 => name.to_owned(),
                offset => format!("{name}+{offset}"),
            });
            let label = Some(names.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
            let label = label.or_else(|| self.stored_at(address)).unwrap_or_default();
            let is_written = !self.tracker().is_all_fresh(address, width);
            let value =
                self.machine().memory().read_uint(address, width).ok().filter(|_| is_written);
            Slot { address, value, label }
        })
    }

    fn stored_at(&self, address: u32) -> Option<String> {
        let pc = self.tracker().slot_writer(address)?;
        let source = self.program.instruction(self.machine().memory(), pc)?.rs2;
        let is_preserved =
            (RegSet::CALLEE_SAVED | RegSet::FLOAT_CALLEE_SAVED).with(Reg::RA).contains(source);
        Some(if is_preserved {
            format!("saved {source}")
        } else {
            format!("{source}, {}", self.program.mention(pc, pc))
        })
    }

    /// The variables of `frame`, each value in about `limit` bytes of text.
    pub fn locals(&self, frame: &Frame, limit: usize) -> Vec<VariableView> {
        let scope = self.scope(frame);
        let view = |variable: &Variable| {
            let kind =
                if variable.parameter { VariableKind::Parameter } else { VariableKind::Local };
            self.view(Binding { variable, value: scope.read(variable) }, kind, limit)
        };
        scope.locals().map(view).collect()
    }

    /// The variables of enclosing functions that `frame` can name.
    pub fn outer_variables(&self, frame: &Frame, limit: usize) -> Vec<VariableView> {
        let outer = self.scope(frame).outer_variables().into_iter();
        outer.map(|binding| self.view(binding, VariableKind::Outer, limit)).collect()
    }

    /// The displays, then every variable of the selected frame from the innermost scope out. A
    /// global that another name hides is called `::name`.
    pub fn visible_variables(&self, limit: usize) -> impl Iterator<Item = VariableView> {
        let frame = self.frame();
        let displays = self.displayed(limit).map(|(display, value)| VariableView {
            name: display.text.clone(),
            value: Some(value),
            kind: VariableKind::Display,
        });
        let nearer = [self.locals(&frame, limit), self.outer_variables(&frame, limit)].concat();
        let names: Vec<String> = nearer.iter().map(|it| it.name.clone()).collect();
        let globals = self.globals(limit).map(move |global| match names.contains(&global.name) {
            true => VariableView { name: format!("::{}", global.name), ..global },
            false => global,
        });
        displays.chain(nearer).chain(globals)
    }

    /// The globals of the program's own source, each value in about `limit` bytes of text. In
    /// assembly, those are its data labels.
    pub fn globals(&self, limit: usize) -> impl Iterator<Item = VariableView> {
        let frame = self.frame();
        let is_assembly = self.program.info.language(frame.pc) == Some(Language::Assembly);
        let labels = is_assembly.then(|| self.data_labels(limit));
        let variables = self.own_globals().map(move |variable| {
            let value = self.scope(&frame).read(variable);
            self.view(Binding { variable, value }, VariableKind::Global, limit)
        });
        variables.chain(labels.into_iter().flatten())
    }

    pub(super) fn own_globals(&self) -> impl Iterator<Item = &Variable> {
        self.program
            .info
            .globals()
            .iter()
            .filter(|it| it.file.is_none_or(|file| self.program.has_source(file)))
    }

    fn view(&self, binding: Binding, kind: VariableKind, limit: usize) -> VariableView {
        let value = binding.value.map(|value| self.show_variable(&value, limit));
        VariableView { name: binding.variable.name.clone(), value, kind }
    }

    /// A typed value, unless it lies in memory that nothing has written.
    pub(super) fn show_variable(&self, value: &Value, limit: usize) -> String {
        let size = self.values().size(value).min(MAX_INSPECTED_BYTES);
        match value.storage {
            _ if self.tracker().is_collecting() && self.may_move(value) => {
                "<being collected>".to_owned()
            }
            Storage::Memory(address) if self.tracker().is_all_fresh(address, size) => {
                "<not set>".to_owned()
            }
            _ => self.values().show(value, limit),
        }
    }

    /// Whether a value is a reference, or lies in an object.
    fn may_move(&self, value: &Value) -> bool {
        matches!(self.values().type_of(value), Type::Pointer(_))
            || matches!(value.storage, Storage::Memory(it) if self.machine().system().heap().contains(&it))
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
                kind: VariableKind::Global,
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
                self.show_word(i32::from_le_bytes(word) as u64)
            }
        });
        let items: Vec<String> =
            words.chain(rest.iter().map(|byte| format!("{byte:#04x}"))).collect();
        if items.len() == 1 { items.concat() } else { format!("[{}{more}]", items.join(" ")) }
    }
}

fn point_into(block: &Block, address: u32) -> String {
    match address.wrapping_sub(block.start) as i32 {
        0 => format!("#{}", block.number),
        offset => format!("#{}{offset:+}", block.number),
    }
}
