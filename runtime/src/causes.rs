//! What each of the error routines reports.

use rvkit_isa::note::ErrorCause;

/// Why compiled code enters `routine`, if a report can then give values.
pub fn cause(routine: &str) -> Option<ErrorCause> {
    Some(match routine {
        "_list_index_oob" => ErrorCause::Index,
        "_error_none" | "_error_iterate_none" | "_error_len_none" | "_list_index_none" => {
            ErrorCause::None
        }
        "_error_print" => ErrorCause::Print,
        "_error_len" => ErrorCause::Len,
        _ => return None,
    })
}
