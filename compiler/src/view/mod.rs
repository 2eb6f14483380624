//! Trees, graphs and pages that show a program.
pub mod layout;
