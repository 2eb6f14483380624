//! The passes, one in each file. Each has a `run` for the table in the parent module.

pub mod arguments;
pub mod branches;
pub mod carry;
pub mod dead_code;
pub mod divide;
pub mod globals;
pub mod hoist;
pub mod inline;
pub mod loads;
pub mod lower;
pub mod pack;
pub mod promote;
pub mod prune;
pub mod ranges;
pub mod recursion;
pub mod rotate;
pub mod rows;
pub mod simplify;
pub mod sink;
pub mod statics;
pub mod stores;
pub mod strength;
pub mod tables;
pub mod unroll;
pub mod vectorize;
pub mod version;
