//! The start-up and boot code, configured for a dialect and a host.

use std::fmt::Write;

use rvkit_isa::boot::{self, Arguments, Layout};
use rvkit_isa::calls::CallTable;
use rvkit_isa::dialect::PastTheEnd;
use rvkit_isa::{Target, Xlen};

use crate::Request;

/// What a `main` that the start-up code calls needs of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Main {
    pub has_constructors: bool,
    pub has_thread_locals: bool,
}

/// The assembly that goes straight after the program's text. It is empty if none is needed.
pub(crate) fn source(request: &Request, main: Option<Main>, xlen: Xlen) -> String {
    let Request { dialect, target, .. } = *request;
    let (teaching, bare) = (dialect.is_teaching(), target == Target::Bare);
    let boots = bare || teaching && request.portable;
    if !(teaching || boots || main.is_some()) {
        return String::new();
    }
    let layout = Layout::new(dialect, target);

    let mut text = width_macros(xlen);
    let mut define = |constants: &[(&str, u32)]| {
        for (name, value) in constants {
            writeln!(text, ".equ {name}, {value}").expect("a String takes any text");
        }
    };
    define(&[
        ("ENDS_WITH_ZERO", (dialect.start().past_the_end == PastTheEnd::ExitWithZero).into()),
        ("ENDS_WITH_FAULT", (dialect.start().past_the_end == PastTheEnd::Fault).into()),
        ("HAND_WRITTEN", request.library.is_none().into()),
        ("CALLS_MAIN", main.is_some().into()),
        ("CONSTRUCTORS", main.is_some_and(|main| main.has_constructors && !teaching).into()),
        ("THREAD_LOCALS", main.is_some_and(|main| main.has_thread_locals).into()),
        ("BOOTS", boots.into()),
        ("ARGUMENTS_ON_STACK", (!teaching).into()),
    ]);
    if boots {
        let (in_registers, skipped, strings_end, pushes_count) = match layout.arguments {
            Arguments::InRegisters { skipped, strings_end, pushes_count } => {
                (true, skipped as u32, strings_end, pushes_count)
            }
            Arguments::None | Arguments::OnStack => Default::default(),
        };
        let has_calls = |table| u32::from(dialect.calls() == table);
        define(&[
            ("RARS", has_calls(CallTable::Rars)),
            ("RIPES", has_calls(CallTable::Ripes)),
            ("VENUS", has_calls(CallTable::Venus)),
            ("VENUS164", has_calls(CallTable::Venus164)),
            ("RISCEMU", has_calls(CallTable::Riscemu)),
            ("TEACHING", teaching.into()),
            ("TEACHING_CODE_RUNS", boot::TEACHING_CODE_RUNS as u32),
            ("TRAPPING_ECALL", boot::TRAPPING_ECALL),
            ("IGNORES_EBREAK", dialect.quirks().ignores_ebreak.into()),
            ("DIVISION_ROUNDS_DOWN", dialect.quirks().division_rounds_down.into()),
            ("BARE", bare.into()),
            ("BARE_BASE", Target::BARE_BASE),
            ("BOOT_MARK", boot::MARK),
            ("SCRATCH", boot::SCRATCH.start),
            ("SCRATCH_END", boot::SCRATCH.end),
            ("STACK_BOTTOM", layout.stack_top - boot::STACK_SIZE),
            ("STACK_TOP", layout.stack_top),
            ("FIRST_SP", layout.sp),
            ("FIRST_GP", layout.gp),
            ("ARGUMENTS_IN_REGISTERS", in_registers.into()),
            ("SKIPPED_ARGUMENTS", skipped),
            ("STRINGS_END", strings_end),
            ("PUSHES_COUNT", pushes_count.into()),
            ("LOW_MEMORY_END", layout.low_memory_end),
            ("ALWAYS_MAPPED", layout.always_mapped.start),
            ("ALWAYS_MAPPED_END", layout.always_mapped.end),
            ("LOWEST_HEAP", layout.lowest_heap),
            ("HEAP_ALIGNMENT", layout.heap_alignment),
        ]);
    }

    let prints_floats = matches!(dialect.calls(), CallTable::Rars | CallTable::Ripes);
    let files = [
        (true, include_str!("../guest/start.s")),
        (boots, include_str!("../guest/boot.s")),
        (bare, include_str!("../guest/bare.s")),
        (boots && teaching, include_str!("../guest/shim/start.s")),
        (boots && teaching, include_str!("../guest/shim/services.s")),
        (boots && teaching, include_str!("../guest/shim/text.s")),
        (boots && prints_floats, include_str!("../guest/shim/floats.s")),
    ];
    text.extend(files.into_iter().filter_map(|(needed, file)| needed.then_some(file)));
    text
}

/// The text that lets what follows it serve either width.
pub(crate) fn width_macros(xlen: Xlen) -> String {
    format!(".equ XLEN, {}\n{}", xlen.bits(), include_str!("../guest/width.s"))
}

#[test]
fn every_configuration_assembles() {
    use rvkit_isa::Dialect;

    for (&dialect, &target) in
        Dialect::ALL.iter().flat_map(|d| Target::ALL.iter().map(move |t| (d, t)))
    {
        let main = Some(Main { has_constructors: true, has_thread_locals: true });
        for (portable, main) in [(false, None), (false, main), (true, None), (true, main)] {
            let request = Request { dialect, target, portable, ..Request::default() };
            for xlen in [Xlen::Rv32, Xlen::Rv64] {
                let text = source(&request, main, xlen);
                let assembled = rvkit_asm::assemble_str_at("startup", &text, xlen);
                assert_eq!(assembled.err(), None, "{request:?}");
            }
        }
    }
}
