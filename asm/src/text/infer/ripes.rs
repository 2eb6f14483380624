//! Tells Ripes's programs from RARS's. Ripes has few calls that RARS lacks, so most of its programs
//! fit both, and only the rest of the text can speak for it.

use rvkit_isa::{Class, Dialect, Reg, RegSet};

use super::data_address::reads_ripes_data;
use super::evidence::Evidence;
use super::flow::Graph;
use super::statement::{self, Flow, Statement};
use crate::text::cursor::Cursor;
use crate::text::literal::parse_number;
use crate::text::mnemonic::{self, Form};

/// Programs for these tools are written by hand, so a longer one shows nothing more.
const STATEMENTS_READ: usize = 20_000;

const DIRECTIVES_OF_BOTH: &[&[u8]] = &[
    b".text", b".data", b".globl", b".global", b".byte", b".half", b".word", b".dword", b".string",
    b".asciz", b".align",
];

/// RARS skips these, so a program that has them does not work there.
const DIRECTIVES_OF_RIPES: &[&[u8]] =
    &[b".zero", b".short", b".long", b".2byte", b".4byte", b".equ", b".bss"];

/// The dialect that the text speaks for, if it is not RARS. Adds the lines on which the two differ
/// to `evidence`, or removes them if only one of the two would take the text.
pub(super) fn instead_of_rars(texts: &[Cursor], evidence: &mut Evidence) -> Option<Dialect> {
    if reads_ripes_data(texts, RegSet::EMPTY) {
        return Some(Dialect::Ripes);
    }
    let (mut has_own_directive, mut has_own_operands) = (false, false);
    for it in statement::all(texts).take(STATEMENTS_READ) {
        if is_refused(&it) {
            evidence.differences.clear();
            return None;
        }
        has_own_directive |= DIRECTIVES_OF_RIPES.contains(&it.word);
        has_own_operands |= has_own_address(&it);
        if it.flow == Flow::Directive && has_other_escape(it.operands) {
            evidence.differ(it.span, "reads this string's escapes", "reads only `\\n`");
        }
    }
    let has_calls = evidence.first_ecall.is_some();
    // GNU as has those directives too, so they show Ripes only beside calls that are not Linux's.
    let needs_own_directive = has_own_directive && !evidence.allows(Dialect::Gnu);
    // Ripes takes the text, so no instruction sets the `fa0` that RARS would print.
    if needs_own_directive || has_own_operands && has_calls || evidence.prints_float {
        evidence.differences.clear();
        return Some(Dialect::Ripes);
    }
    let gp = RegSet::EMPTY.with(Reg::GP);
    if statement::mention(texts, &["gp", "x3"]) && reads_ripes_data(texts, gp) {
        return Some(Dialect::Ripes);
    }
    let may_keep_t1 =
        statement::mention(texts, &["call ", "call\t"]) && statement::mention(texts, &["t1", "x6"]);
    let call = (has_calls && may_keep_t1).then(|| Graph::new(texts).call_with_live_t1())??;
    evidence.differ(call, "overwrites `t1` in a `call`", "leaves `t1` alone in a `call`");
    Some(Dialect::Ripes)
}

/// Whether Ripes would refuse a statement that RARS takes.
fn is_refused(it: &Statement) -> bool {
    let is_string = it.operands.trim_ascii_start().starts_with(b"\"");
    let has_character = !is_string && it.operands.contains(&b'\'');
    let is_known = match it.word {
        [] => true,
        [b'.', ..] => {
            DIRECTIVES_OF_BOTH.contains(&it.word) || DIRECTIVES_OF_RIPES.contains(&it.word)
        }
        // Floating point, CSRs, and RARS's own `b`.
        [b'f', ..] | [b'c', b's', b'r', ..] | b"b" => false,
        word => mnemonic::find(word).is_some(),
    };
    has_character || !is_known
}

/// Whether this is `lw t0 4 sp` or `sw t0, 4(sp), t1`.
fn has_own_address(it: &Statement) -> bool {
    let class = match mnemonic::find(it.word) {
        Some(Form::Single(inst, _)) => inst.op.class(),
        _ => return false,
    };
    let words: Vec<_> = statement::words(it.operands).take(5).collect();
    match (class, &words[..]) {
        (Class::Load | Class::Store, [_, offset, base]) => {
            !it.operands.contains(&b'(')
                && parse_number(offset).is_some_and(|offset| offset <= 2048)
                && Reg::parse(base).is_some()
        }
        (Class::Store, [_, _, base, scratch]) => {
            Reg::parse(base).and(Reg::parse(scratch)).is_some()
        }
        _ => false,
    }
}

fn has_other_escape(operands: &[u8]) -> bool {
    operands.windows(2).any(|pair| pair[0] == b'\\' && !matches!(pair[1], b'n' | b'"'))
}
