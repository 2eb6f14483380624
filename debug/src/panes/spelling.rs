//! Which registers a program uses, and what its source calls them.

use rvkit_isa::{Extension, Op, Reg, RegSet};

use super::View;
use super::syntax::{self, State};
use crate::Program;
use crate::info::Language;

pub(super) struct RegisterUse {
    /// Those that the user's code names, or that its system calls may set.
    pub used: RegSet,
    /// Whether the source says `x5` more often than `t0`.
    pub is_numbered: bool,
    /// Whether it computes in double precision.
    pub has_doubles: bool,
}

impl RegisterUse {
    pub fn of(program: &Program) -> Self {
        let own = program.info.lines.ranges().filter(|(_, it)| program.has_source(it.file));
        let mut code: Vec<_> = own.map(|(code, _)| code).collect();
        if code.is_empty() {
            code.extend_from_slice(program.info.symbols.code());
        }
        let (mut used, mut has_doubles) = (RegSet::EMPTY.with(Reg::SP), false);
        for (_, inst) in code.into_iter().flat_map(|code| program.instructions(code)) {
            used |= inst.reads() | inst.writes().into_iter().collect();
            has_doubles |= inst.op.extension() == Extension::D;
            if inst.op == Op::Ecall {
                used = used.with(Reg::A0);
            }
        }

        let mut balance = 0;
        let files = program
            .source_files()
            .filter(|&it| program.info.file(it).language == Language::Assembly);
        for line in files.flat_map(|file| program.source(file)) {
            for span in syntax::colour(line, Language::Assembly, &mut State::default()) {
                match parse(&span.text).filter(|&reg| reg != Reg::ZERO) {
                    Some(reg) if span.text == number(reg) => balance += 1,
                    Some(_) => balance -= 1,
                    None => {}
                }
            }
        }
        Self { used, is_numbered: balance > 0, has_doubles }
    }
}

pub(super) fn parse(name: &str) -> Option<Reg> {
    Reg::parse(name).or_else(|| Reg::parse_float(name))
}

/// `x5` or `f5`.
pub(super) fn number(reg: Reg) -> String {
    format!("{}{}", if reg.is_float() { 'f' } else { 'x' }, reg.number())
}

impl View<'_> {
    /// `text`, with its registers called what the source calls them.
    pub(super) fn respell(&self, text: &str) -> String {
        if !self.register_use().is_numbered {
            return text.to_owned();
        }
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        let respelled = text.split_inclusive(is_separator).map(|piece| {
            let word = piece.trim_end_matches(is_separator);
            parse(word).map_or_else(|| piece.to_owned(), |reg| number(reg) + &piece[word.len()..])
        });
        respelled.collect()
    }

    pub(super) fn disassemble(&self, pc: u32) -> String {
        self.respell(&self.debugger.program().disassemble(self.debugger.machine().memory(), pc))
    }
}
