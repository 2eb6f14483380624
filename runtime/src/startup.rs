//! The start-up and boot code, configured for a dialect and a host.

use std::fmt::Write;

use rvkit_isa::boot::{self, Arguments, Layout};
use rvkit_isa::dialect::PastTheEnd;
use rvkit_isa::{Dialect, Inst, Op, Target};

use crate::Request;

/// What a `main` that the start-up code calls needs of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Main {
    pub has_constructors: bool,
    pub has_thread_locals: bool,
}

/// The assembly that goes straight after the program's text. It is empty if none is needed.
pub(crate) fn source(request: &Request, main: Option<Main>) -> String {
    let Request { dialect, target, .. } = *request;
    let (teaching, bare) = (dialect.is_teaching(), target == Target::Bare);
    let boots = bare || teaching && request.portable;
    if !(teaching || boots || main.is_some()) {
        return String::new();
    }
    let layout = Layout::new(dialect, target);

    let mut text = String::new();
    let mut define = |constants: &[(&str, u32)]| {
        for (name, value) in constants {
            writeln!(text, ".equ {name}, {value}").expect("a String takes any text");
        }
    };
    define(&[
        ("ENDS_WITH_ZERO", (dialect.start().past_the_end == PastTheEnd::ExitWithZero).into()),
        ("ENDS_WITH_FAULT", (dialect.start().past_the_end == PastTheEnd::Fault).into()),
        ("RARS", matches!(dialect, Dialect::Rars | Dialect::Ripes).into()),
        ("VENUS", matches!(dialect, Dialect::Venus | Dialect::Venus164).into()),
        ("HAND_WRITTEN", request.library.is_none().into()),
        ("CALLS_MAIN", main.is_some().into()),
        ("CONSTRUCTORS", main.is_some_and(|main| main.has_constructors && !teaching).into()),
        ("THREAD_LOCALS", main.is_some_and(|main| main.has_thread_locals).into()),
        ("BOOTS", boots.into()),
        ("ARGUMENTS_ON_STACK", (!teaching).into()),
    ]);
    if boots {
        let skipped = match layout.arguments {
            Arguments::InRegisters { skipped } => Some(skipped as u32),
            Arguments::None | Arguments::OnStack => None,
        };
        define(&[
            ("VENUS164", (dialect == Dialect::Venus164).into()),
            ("TEACHING", teaching.into()),
            ("TEACHING_WORD", Inst::new(Op::TeachingEcall).encode()),
            ("BARE", bare.into()),
            ("BARE_BASE", Target::BARE_BASE),
            ("BOOT_MARK", boot::MARK),
            ("SCRATCH", boot::SCRATCH.start),
            ("SCRATCH_END", boot::SCRATCH.end),
            ("STACK_BOTTOM", layout.stack_top - boot::STACK_SIZE),
            ("STACK_TOP", layout.stack_top),
            ("FIRST_SP", layout.sp),
            ("FIRST_GP", layout.gp),
            ("ARGUMENTS_IN_REGISTERS", skipped.is_some().into()),
            ("SKIPPED_ARGUMENTS", skipped.unwrap_or(0)),
            ("ALWAYS_MAPPED", layout.always_mapped.start),
            ("ALWAYS_MAPPED_END", layout.always_mapped.end),
            ("LOWEST_HEAP", layout.lowest_heap),
            ("HEAP_ALIGNMENT", layout.heap_alignment),
        ]);
    }

    let files = [
        (true, include_str!("../guest/start.s")),
        (boots, include_str!("../guest/boot.s")),
        (bare, include_str!("../guest/bare.s")),
        (boots && teaching, include_str!("../guest/shim.s")),
    ];
    text.extend(files.into_iter().filter_map(|(needed, file)| needed.then_some(file)));
    text
}

#[test]
fn every_configuration_assembles() {
    for (&dialect, &target) in
        Dialect::ALL.iter().flat_map(|d| Target::ALL.iter().map(move |t| (d, t)))
    {
        let main = Some(Main { has_constructors: true, has_thread_locals: true });
        for (portable, main) in [(false, None), (false, main), (true, None), (true, main)] {
            let request = Request { dialect, target, portable, ..Request::default() };
            let assembled = rvkit_asm::assemble_str("startup", &source(&request, main));
            assert_eq!(assembled.err(), None, "{request:?}");
        }
    }
}
