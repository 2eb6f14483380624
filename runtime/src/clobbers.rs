//! The routines that keep more registers than the calling convention asks.

use rvkit_isa::{Reg, RegSet};

/// The registers that a call of `routine` may change, `ra` and the result included, if those
/// are fewer than all the caller-saved ones.
pub fn clobbers(routine: &str) -> Option<RegSet> {
    use Reg as R;
    let changed: &[Reg] = match routine {
        "_malloc" => &[R::T0, R::T1],
        "_print_bool" | "_print_str" => &[R::A1, R::A2, R::A7],
        "_print_int" => &[R::A1, R::A2, R::A7, R::T0],
        "_str_eq" => &[R::A1, R::T0, R::T1, R::T2],
        "_list_append" | "_list_append_int" => &[R::A2, R::A3, R::A4, R::T0, R::T1, R::T2, R::T3],
        "_list_concat" => &[R::A2, R::A3, R::A4, R::A5, R::T0, R::T1, R::T2, R::T3],
        "_smpl_output" => &[R::A1, R::A2, R::A7, R::T0, R::T1, R::T2],
        "_smpl_new_line" => &[R::A1, R::A2, R::A7],
        "_list_extend" | "_list_extend_int" => {
            &[R::A2, R::A3, R::A4, R::A5, R::T0, R::T1, R::T2, R::T3]
        }
        "_list_repeat" | "_list_repeat_int" => {
            &[R::A2, R::A3, R::A4, R::A5, R::A6, R::T0, R::T1, R::T2, R::T3]
        }
        "_str_concat" => {
            &[R::A2, R::A3, R::A4, R::A5, R::A6, R::T0, R::T1, R::T2, R::T3, R::T4, R::T5]
        }
        _ => return None,
    };
    Some(changed.iter().copied().chain([R::RA, R::A0]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ChocoPy, Course, Heap, Library, source_for};

    /// The register that a line of assembly sets, if any.
    fn destination(line: &str) -> Option<Reg> {
        let code = line.rsplit(':').next()?;
        let mut words = code.split([' ', ',']).filter(|word| !word.is_empty());
        let mnemonic = words.next()?;
        let only_reads = mnemonic.starts_with('b') || matches!(mnemonic, "sw" | "sb");
        Reg::parse(words.next()?).filter(|&register| !only_reads && register != Reg::ZERO)
    }

    #[test]
    fn no_routine_sets_a_register_that_it_is_said_to_keep() {
        let routines = "_print_bool _print_str _print_int _str_eq _str_concat \
                        _list_concat _list_append _list_extend _list_repeat";
        for for_size in [false, true] {
            let choices = ChocoPy { course: Course::Berkeley, heap: Heap::Bounded, for_size };
            for routine in routines.split_whitespace() {
                let text = source_for(Library::ChocoPy(choices), [routine]);
                // The allocator restores what it borrows, and the errors do not return.
                let is_exempt =
                    |piece: &&str| ["_malloc:", "_abort"].iter().any(|it| piece.contains(it));
                let lines =
                    text.split(".section").filter(|piece| !is_exempt(piece)).flat_map(str::lines);
                for register in lines.filter_map(destination) {
                    assert!(
                        clobbers(routine).unwrap().contains(register),
                        "{routine} sets {register}"
                    );
                }
            }
        }
    }
}
