//! Completion and help in assembly.

use rvkit_debug::info::Language;
use rvkit_debug::panes::Role;
use rvkit_debug::panes::syntax::{self, State};
use rvkit_isa::csr::Csr;
use rvkit_isa::{Reg, RegSet};

use super::{Assistant, Entry, Site, directives, instructions, system_calls};

pub struct Assembly;

/// The words of a line.
#[derive(Default)]
struct Statement {
    labels: Vec<String>,
    /// In lower case.
    mnemonic: Option<String>,
    operands: Vec<String>,
}

impl Statement {
    fn of(line: &str) -> Statement {
        let mut statement = Statement::default();
        for span in syntax::colour(line, Language::Assembly, &mut State::default()) {
            match span.role {
                Role::Strong => statement.labels.push(span.text),
                Role::Keyword => statement.mnemonic = Some(span.text.to_lowercase()),
                Role::Comment => {}
                _ if span.text == "," || span.text.trim().is_empty() => {}
                _ => statement.operands.push(span.text),
            }
        }
        statement
    }

    /// The operands after those with which `li` or `addi` from zero starts to set `register`.
    fn constant_for(&self, register: Reg) -> Option<&[String]> {
        let is = |index: usize, reg| self.operands.get(index).and_then(Reg::parse) == Some(reg);
        match self.mnemonic.as_deref()? {
            "li" if is(0, register) => Some(&self.operands[1..]),
            "addi" if is(0, register) && is(1, Reg::ZERO) => Some(&self.operands[2..]),
            _ => None,
        }
    }
}

impl Assistant for Assembly {
    fn entries(&self, site: &Site) -> Vec<Entry> {
        let statement = Statement::of(site.before());
        let Some(mnemonic) = &statement.mnemonic else {
            let macros = definitions(site.text).filter(|it| it.detail == "macro");
            return instructions::entries().chain(directives::entries()).chain(macros).collect();
        };
        // In Venus `a0` holds the call's number, and much else.
        let register = site.dialect.call_register();
        if register != Reg::A0
            && is_call_number(site)
            && !site.word().starts_with(char::is_alphabetic)
        {
            return system_calls::entries(site.dialect).collect();
        }
        let mut entries = Vec::from_iter(definitions(site.text).filter(|it| it.detail != "macro"));
        if !mnemonic.starts_with('.') {
            entries.extend(Reg::all().map(register_entry));
        }
        if mnemonic.trim_start_matches("c.").starts_with('f') {
            entries.extend(Reg::floats().map(register_entry));
        }
        if mnemonic.starts_with("csr") {
            let about = "A control and status register.";
            entries.extend(
                Csr::named().map(|(name, Csr(it))| Entry::new(name, format!("{it:#x}"), about)),
            );
        }
        entries
    }

    fn explain(&self, site: &Site) -> Option<Entry> {
        let word = site.word();
        if word.eq_ignore_ascii_case("ecall") {
            return Some(system_calls::explain_ecall(site.dialect, call_number(site)));
        }
        let call =
            || system_calls::entry(site.dialect, number(word).filter(|_| is_call_number(site))?);
        let register = || Reg::parse(word).or(Reg::parse_float(word)).map(register_entry);
        let listed = || self.entries(site).into_iter().find(|it| it.word == word);
        match Statement::of(site.before()).mnemonic {
            None => instructions::entry(&word.to_lowercase()).or_else(listed),
            Some(_) => register().or_else(call).or_else(listed),
        }
    }
}

/// Whether the word is a number that is put in the register that chooses a call, for an `ecall`.
fn is_call_number(site: &Site) -> bool {
    let register = site.dialect.call_register();
    let later = site.text[site.word.end..].lines().skip(1).map(Statement::of);
    let mut later = later.filter(|it| it.mnemonic.is_some());
    Statement::of(site.before()).constant_for(register).is_some_and(<[_]>::is_empty)
        && (register != Reg::A0
            || later.next().is_some_and(|it| it.mnemonic.as_deref() == Some("ecall")))
}

/// The number that the lines above an `ecall` give it.
fn call_number(site: &Site) -> Option<u32> {
    const REACH: usize = 16;
    let register = site.dialect.call_register();
    let mut earlier = site.text[..site.word.start].rsplit('\n').take(REACH).map(Statement::of);
    let setter = earlier.find(|it| it.operands.first().and_then(Reg::parse) == Some(register))?;
    match setter.constant_for(register)? {
        [value] => number(value),
        _ => None,
    }
}

fn number(word: &str) -> Option<u32> {
    word.strip_prefix("0x").map_or_else(|| word.parse(), |it| u32::from_str_radix(it, 16)).ok()
}

/// The labels, constants and macros of `text`.
fn definitions(text: &str) -> impl Iterator<Item = Entry> {
    let likely = (1..).zip(text.lines()).filter(|(_, line)| line.contains([':', '.']));
    likely.flat_map(|(number, line)| {
        let Statement { labels, mnemonic, operands } = Statement::of(line);
        let kind = match mnemonic.as_deref() {
            Some(".equ" | ".eqv" | ".set") => Some("constant"),
            Some(".macro") => Some("macro"),
            _ => None,
        };
        let names =
            labels.into_iter().map(|it| (it, "label")).chain(operands.into_iter().zip(kind));
        names.map(move |(name, kind)| {
            Entry::new(name, kind, format!("Line {number}: {}", line.trim()))
        })
    })
}

fn register_entry(reg: Reg) -> Entry {
    let is_in = |set: RegSet| set.contains(reg);
    let about = match reg {
        Reg::ZERO => "Always 0. What is written to it is thrown away.",
        Reg::RA => "The return address. Every call overwrites it.",
        Reg::SP => "The stack pointer. A function must give it back as it found it.",
        Reg::GP => "The global pointer.",
        Reg::TP => "The thread pointer.",
        _ if is_in(RegSet::ARGUMENTS | RegSet::FLOAT_ARGUMENTS) => {
            "An argument of a call. The first two also hold its result, and a call may change any."
        }
        _ if is_in(RegSet::CALLEE_SAVED | RegSet::FLOAT_CALLEE_SAVED) => {
            "A saved register. A function that uses it must give it back as it found it."
        }
        _ => "A temporary. A call may change it.",
    };
    let file = if reg.is_float() { 'f' } else { 'x' };
    Entry::new(reg.name(), format!("{file}{}", reg.number()), about)
}
