//! What passes learn about a module before they change it.

pub mod alias;
pub mod calls;
pub mod constants;
pub mod effects;
pub mod endless;
pub mod heap;
pub mod induction;
pub mod ranges;
