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
        "_str_concat" => &[R::A1, R::A2, R::A3, R::A4, R::A5, R::A6, R::T0, R::T1, R::T2, R::T3],
        "_smpl_output" => &[R::A1, R::A2, R::A7, R::T0, R::T1, R::T2],
        "_smpl_new_line" => &[R::A1, R::A2, R::A7],
        _ => return None,
    };
    Some(changed.iter().copied().chain([R::RA, R::A0]).collect())
}
