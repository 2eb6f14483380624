//! What a program's `ecall`s show of its dialect: which register holds their numbers, and what
//! those are.

use rvkit_isa::Dialect::{self, *};
use rvkit_isa::{Class, Reg, calls};
use rvkit_source::Span;

use super::cursor::{Cursor, is_name_byte, lower_case};
use super::evidence::{Constants, Evidence, add_sign};
use super::literal::parse_number;
use super::mnemonic::{self, Form, Pseudo};

const WITH_A7: &[Dialect] = &[Gnu, Rars, Ripes, Riscemu];
pub(super) const WITH_A0: &[Dialect] = &[Venus, Venus164];
/// How many instructions back from an `ecall` its registers are looked for.
pub(super) const WINDOW: usize = 64;

/// A program's `ecall`s.
#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

/// What the straight-line code before an `ecall` loads.
#[derive(Default)]
struct Call {
    a7: Option<Load>,
    /// Only a constant counts.
    a0: Option<Load>,
}

struct Load {
    span: Span,
    /// A number or a name. Empty if the value is computed.
    value: Vec<u8>,
}

impl Load {
    fn number(&self, constants: &Constants) -> Option<u32> {
        let number = parse_number(&self.value).or_else(|| *constants.get(&self.value)?);
        number.map(|number| number as u32)
    }
}

/// An instruction's text, read no further than the evidence needs.
struct Step<'t> {
    span: Span,
    /// Whether it is a known instruction that leads to the next one.
    runs_on: bool,
    destination: Option<Reg>,
    /// The number or the name that it loads, if that is all that it does.
    constant: Option<&'t [u8]>,
    reads_a7: bool,
}

impl<'t> Step<'t> {
    fn read(mut cursor: Cursor<'t>) -> Step<'t> {
        let start = cursor.at;
        let word = cursor.word();
        let (runs_on, writes_first) = match mnemonic::find(word) {
            Some(Form::Single(inst, _)) => {
                (!matches!(inst.op.class(), Class::Jump | Class::System), inst.op.writes_rd())
            }
            Some(Form::Pseudo(Pseudo::Li | Pseudo::La(_) | Pseudo::Move)) => (true, true),
            _ => (false, false),
        };
        let span = Span::new(cursor.file, start..cursor.at + { cursor }.skip_statement().len());
        let destination = if writes_first { cursor.register() } else { None };
        let mut sources = { cursor }.skip_statement().split(|&byte| !is_name_byte(byte));
        let reads_a7 = sources.any(|word| Reg::parse(word) == Some(Reg::A7));
        let is_constant = match lower_case(word, &mut [0; 24]) {
            b"li" => true,
            b"addi" | b"ori" | b"add" => {
                cursor.register() == Some(Reg::ZERO) && { cursor }.register().is_none()
            }
            _ => false,
        };
        cursor.skip_separator();
        let constant = is_constant.then(|| cursor.skip_statement());
        Step { span, runs_on, destination, constant, reads_a7 }
    }

    fn load(&self) -> Load {
        Load { span: self.span, value: self.constant.unwrap_or_default().to_vec() }
    }
}

impl Calls {
    /// Adds an `ecall`, given the instructions before it, latest first.
    pub fn add<'t>(&mut self, earlier: impl Iterator<Item = Cursor<'t>>) {
        let (mut call, mut a7_is_read, mut a0_is_written) = (Call::default(), false, false);
        for step in earlier.map(Step::read).take_while(|step| step.runs_on) {
            match step.destination {
                Some(Reg::A7) if !a7_is_read && call.a7.is_none() => call.a7 = Some(step.load()),
                Some(Reg::A0) if !a0_is_written => {
                    (call.a0, a0_is_written) = (step.constant.map(|_| step.load()), true);
                }
                _ => {}
            }
            a7_is_read |= step.reads_a7;
        }
        self.0.push(call);
    }

    /// Turns the calls into signs, now that all constants are known. `texts` are the whole program.
    pub fn add_signs(&self, constants: &Constants, texts: &[Cursor], evidence: &mut Evidence) {
        let in_venus =
            |call: &Call| calls::Venus::from_number(call.a0.as_ref()?.number(constants)?);
        let exits_as_in_venus = self.0.iter().any(|call| {
            call.a7.is_none()
                && matches!(in_venus(call), Some(calls::Venus::Exit | calls::Venus::ExitWithStatus))
        });
        let is_a7_read = || steps_with_a7(texts).any(|step| step.reads_a7);
        // A Venus program may load an eighth argument just before a call.
        let is_a7_an_argument =
            exits_as_in_venus && self.0.iter().all(|call| in_venus(call).is_some()) && is_a7_read();
        if self.0.iter().any(|call| call.a7.is_some()) && !is_a7_an_argument {
            for load in self.0.iter().filter_map(|call| call.a7.as_ref()) {
                add_a7_sign(load, load.number(constants), evidence);
            }
            return;
        }

        // A number that no instruction reads is for a call, however far away that is.
        let may_use_a7 = !self.0.is_empty()
            && !exits_as_in_venus
            && !evidence.hints.contains(&Venus)
            && evidence
                .signs
                .iter()
                .all(|sign| WITH_A7.iter().any(|it| sign.dialects.contains(it)));
        let is_load = |step: &Step| step.destination == Some(Reg::A7) && step.constant.is_some();
        if may_use_a7
            && let Some(step) = steps_with_a7(texts).find(is_load)
            && !is_a7_read()
        {
            return add_a7_sign(&step.load(), None, evidence);
        }

        evidence.mentions_a7 = !self.0.is_empty() && texts.iter().any(mentions_a7);
        for load in self.0.iter().filter_map(|call| call.a0.as_ref()) {
            let dialects = match load.number(constants) {
                Some(8) => &[Venus164][..],
                Some(5 | 13..=16 | 19 | 20 | 34 | 0x3cc) => &[Venus],
                _ => WITH_A0,
            };
            add_sign(&mut evidence.a0_calls, dialects, load.span, "puts a call's number in `a0`");
        }
    }
}

fn mentions_a7(text: &Cursor) -> bool {
    [&b"a7"[..], b"x17"].iter().any(|name| memchr::memmem::find(text.text, name).is_some())
}

/// The statements of those `texts` that may name `a7`.
fn steps_with_a7<'t>(texts: &[Cursor<'t>]) -> impl Iterator<Item = Step<'t>> {
    texts.iter().copied().filter(mentions_a7).flat_map(|mut cursor| {
        std::iter::from_fn(move || {
            (!cursor.is_done()).then(|| {
                let length = cursor.keyword().len();
                let step = Step::read(Cursor { at: cursor.at - length, ..cursor });
                cursor.skip_statement();
                cursor.next_statement();
                step
            })
        })
    })
}

fn add_a7_sign(load: &Load, number: Option<u32>, evidence: &mut Evidence) {
    let (dialects, what) = match number {
        None if load.value.starts_with(b"SCALL_") => {
            (&[Riscemu][..], "uses a `SCALL_` name".to_owned())
        }
        None => (WITH_A7, "puts a call's number in `a7`".to_owned()),
        Some(number) => (dialects_with_a7(number), format!("asks for call {number} in `a7`")),
    };
    add_sign(&mut evidence.signs, dialects, load.span, what);
    if number == Some(calls::Linux::OpenAt as u32) {
        evidence.hints.insert(Gnu);
    }
}

/// The dialects in which a program would use call `number`. Those of Linux that RARS also numbers
/// are calls that courses have no use for.
fn dialects_with_a7(number: u32) -> &'static [Dialect] {
    match number {
        17 | 56 | 57 | 62 | 63 | 64 | 93 => WITH_A7,
        1024 => &[Rars, Ripes, Riscemu],
        1025 => &[Riscemu],
        80 | 214 => &[Gnu, Ripes],
        1 | 2 | 4 | 10 | 11 | 30 | 31 | 34..=36 => &[Rars, Ripes],
        _ if calls::Rars::from_number(number).is_some() => &[Rars],
        _ if calls::name(Gnu, number).is_some() => &[Gnu],
        _ => WITH_A7,
    }
}
