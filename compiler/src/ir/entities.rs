//! Typed indices into the tables of a function or a module.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An instruction of a function, and the value that it gives.
    Value "v";
    /// A basic block of a function.
    Block "b";
    /// A piece of a function's stack frame.
    Slot "s";
    /// A source variable of a function, for the debugger.
    VariableId "var";
    /// A call that has been inlined into a function.
    InlineId "inlined";
    /// A natural loop in [`Loops`](super::Loops).
    Loop "loop";
    /// A function of the module.
    FuncId "function";
    /// A routine of the runtime library.
    RoutineId "routine";
    /// A one-word variable of the module.
    GlobalId "global";
    /// A statically allocated object.
    DataId "data";
    /// An alias class: accesses of different classes never overlap.
    ClassId "class";
    /// A source type, for the debugger.
    DebugTypeId "type";
}
