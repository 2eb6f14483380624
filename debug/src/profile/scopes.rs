//! Which function an instruction was written in, when calls may have been inlined.

use rustc_hash::FxHashMap;

use crate::info::DebugInfo;

/// A function, and the calls that were inlined into it on the way to some instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Scope(u32);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    names: Vec<Vec<&'a str>>,
    known: FxHashMap<Vec<&'a str>, Scope>,
}

impl<'a> Scopes<'a> {
    pub(super) fn at(&mut self, info: &'a DebugInfo, pc: u32) -> Scope {
        let inlined = info.function(pc).into_iter().flat_map(|function| function.inlined_at(pc));
        let outermost = info.function_name(pc).unwrap_or("(no symbol)");
        let names = [outermost].into_iter().chain(inlined.map(|(_, call)| call.name.as_str()));
        *self.known.entry(names.collect()).or_insert_with_key(|names| {
            self.names.push(names.clone());
            Scope(self.names.len() as u32 - 1)
        })
    }

    /// The functions from the outermost in. There is at least one.
    pub(super) fn names(&self, scope: Scope) -> &[&'a str] {
        &self.names[scope.0 as usize]
    }
}
