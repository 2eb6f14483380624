//! Views of a program for people, and the lints and layout that both languages share.
//!
//! A language describes its checked tree through [`Viewable`]; each view is then written once.

mod calls;
mod chocopy;
mod dot;
mod flow;
mod html;
pub mod layout;
mod naming;
mod outline;
mod remarks;
mod smpl;
#[cfg(test)]
mod tests;

use rvkit_source::Diagnostic;

pub use calls::CallGraph;
pub use flow::flow_graph;
pub use html::PassPage;
pub use outline::Outline;
pub(crate) use outline::token_listing;
pub use remarks::remark_listing;

/// A checked syntax tree.
pub trait Viewable {
    /// Every node, with its source range and type.
    fn outline(&self) -> Outline;

    /// Which functions may call which.
    fn call_graph(&self) -> CallGraph;

    /// A warning for each declared name that departs from the language's conventions.
    fn naming_lints(&self) -> Vec<Diagnostic>;
}
