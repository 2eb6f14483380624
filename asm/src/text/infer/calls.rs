//! What a program's `ecall`s show of its dialect: which register holds their numbers, and which
//! tools serve those.

use rvkit_isa::calls::{Linux, Rars, Venus};
use rvkit_isa::{Dialect, Reg};
use rvkit_source::Span;

use super::evidence::{Constants, Dialects, Evidence, Hint, add_sign};
use super::statement::{self, Flow, Statement};
use crate::text::cursor::Cursor;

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
    fn by(statement: &Statement) -> Load {
        Load { span: statement.span, value: statement.constant.unwrap_or_default().to_vec() }
    }

    fn number(&self, constants: &Constants) -> Option<u32> {
        statement::value(&self.value, constants)
    }
}

impl Calls {
    /// Adds an `ecall`, given the instructions before it, latest first.
    pub fn add<'t>(&mut self, earlier: impl Iterator<Item = Cursor<'t>>) {
        let (mut call, mut a7_is_read, mut a0_is_written) = (Call::default(), false, false);
        let runs_on = |it: &Statement| matches!(it.flow, Flow::Next | Flow::Branch);
        for it in earlier.map(Statement::read).take_while(runs_on) {
            match it.destination {
                Some(Reg::A7) if !a7_is_read && call.a7.is_none() => call.a7 = Some(Load::by(&it)),
                Some(Reg::A0) if !a0_is_written => {
                    (call.a0, a0_is_written) = (it.constant.map(|_| Load::by(&it)), true);
                }
                _ => {}
            }
            a7_is_read |= it.sources.contains(Reg::A7);
        }
        self.0.push(call);
    }

    /// Turns the calls into signs, now that all constants are known. `texts` are the whole program.
    pub fn add_signs(&self, texts: &[Cursor], evidence: &mut Evidence) {
        // A machine-mode handler gets every `ecall`, so the numbers are the program's own.
        if statement::mention(texts, &["mtvec"]) && names_csr(texts, &[b"mtvec"]) {
            evidence.hints.insert(Hint::Gnu);
            return;
        }
        if self.0.is_empty() {
            return;
        }
        let in_venus =
            |call: &Call| Venus::from_number(call.a0.as_ref()?.number(&evidence.constants)?);
        let exits_as_in_venus = self.0.iter().any(|call| {
            call.a7.is_none() && matches!(in_venus(call), Some(Venus::Exit | Venus::ExitWithStatus))
        });
        let mentions_a7 = statement::mention(texts, &["a7", "x17"]);
        let is_a7_read = || statement::all(texts).any(|it| it.sources.contains(Reg::A7));
        // A Venus program may load an eighth argument just before a call.
        let is_a7_an_argument = mentions_a7
            && exits_as_in_venus
            && self.0.iter().all(|call| in_venus(call).is_some())
            && is_a7_read();
        if self.0.iter().any(|call| call.a7.is_some()) && !is_a7_an_argument {
            // Courses also give `utvec` by its number.
            let has_handler =
                statement::mention(texts, &["csr"]) && names_csr(texts, &[b"utvec", b"5"]);
            for load in self.0.iter().filter_map(|call| call.a7.as_ref()) {
                add_a7_sign(load, has_handler, evidence);
            }
            return;
        }

        // A number that no instruction reads is for a call, however far away that is.
        let allows = |register| with_number_in(register).iter().any(|it| evidence.allows(it));
        let is_load = |it: &Statement| it.destination == Some(Reg::A7) && it.constant.is_some();
        if mentions_a7
            && !exits_as_in_venus
            && !evidence.hints.contains(&Hint::Venus)
            && allows(Reg::A7)
            && let Some(load) = statement::all(texts).find(is_load)
            && !is_a7_read()
        {
            let what = "puts a call's number in `a7`";
            return add_sign(&mut evidence.signs, with_number_in(Reg::A7), load.span, what);
        }

        // A compiler may load `a7` far from its `ecall`, and then `a0` is only an argument.
        let is_not_for_venus = !allows(Reg::A0) || evidence.hints.contains(&Hint::Gnu);
        if mentions_a7 && is_not_for_venus && !exits_as_in_venus {
            return;
        }
        for load in self.0.iter().filter_map(|call| call.a0.as_ref()) {
            let dialects = serving(Reg::A0, load.number(&evidence.constants));
            add_sign(&mut evidence.signs, dialects, load.span, "puts a call's number in `a0`");
        }
    }
}

/// Whether an instruction names a CSR in one of these `spellings`.
fn names_csr(texts: &[Cursor], spellings: &[&[u8]]) -> bool {
    statement::all(texts).filter(|it| it.word.starts_with(b"csr")).any(|it| {
        // The operand that follows the CSR may be a number too.
        let before_value = if matches!(it.word, b"csrwi" | b"csrsi" | b"csrci") { 1 } else { 2 };
        statement::words(it.operands).take(before_value).any(|word| spellings.contains(&word))
    })
}

pub(super) fn with_number_in(register: Reg) -> Dialects {
    Dialects::that(|dialect| dialect.call_register() == register)
}

/// The dialects in which a program would ask for call `number` in `register`. A number that is
/// unknown, here or to every tool, shows only the register.
fn serving(register: Reg, number: Option<u32>) -> Dialects {
    let candidates = with_number_in(register);
    let Some(number) = number else { return candidates };
    let has =
        |dialect: Dialect| candidates.contains(dialect) && dialect.calls().name(number).is_some();
    // Linux has a call for every small number, but courses have no use for most of those.
    let is_taught = candidates.iter().any(|dialect| dialect.is_teaching() && has(dialect));
    let is_obscure = is_taught && Linux::from_number(number).is_none();
    let found = Dialects::that(|dialect| has(dialect) && (dialect.is_teaching() || !is_obscure));
    if found.overlaps(candidates) { found } else { candidates }
}

fn add_a7_sign(load: &Load, has_handler: bool, evidence: &mut Evidence) {
    let number = load.number(&evidence.constants);
    let predefines =
        |it: Dialect| it.syntax().predefined.iter().any(|it| it.0.as_bytes() == load.value);
    let (dialects, what) = match number {
        // RARS hands the calls that it does not serve to the program's own trap handler.
        _ if has_handler => {
            (Dialects::of(&[Dialect::Rars]), "is for a user-mode handler".to_owned())
        }
        Some(number) => (serving(Reg::A7, Some(number)), format!("asks for call {number} in `a7`")),
        None if Dialect::ALL.iter().copied().any(predefines) => {
            (Dialects::that(predefines), "uses a predefined name".to_owned())
        }
        None => (with_number_in(Reg::A7), "puts a call's number in `a7`".to_owned()),
    };
    add_sign(&mut evidence.signs, dialects, load.span, what);
    if number == Some(Linux::OpenAt as u32) {
        evidence.hints.insert(Hint::Gnu);
    }
    let (in_rars, in_ripes) = match number.and_then(Rars::from_number) {
        Some(Rars::PrintFloat) => {
            evidence.prints_float = true;
            return;
        }
        Some(Rars::Midi) => ("plays a note", "gives the cycle count"),
        Some(Rars::PrintHex) => ("prints eight digits", "prints as few as four digits"),
        Some(Rars::PrintBinary) => ("prints only the digits", "prints `0b` first"),
        Some(Rars::Open) => ("opens with 0, 1 or 9", "opens with flags such as 0x100"),
        _ => return,
    };
    evidence.differ(load.span, in_rars, in_ripes);
}
