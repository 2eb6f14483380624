//! The checks' settings: waivers, submissions that try to evade them, and the bounds on memory.

use libtest_mimic::{Failed, Trial};
use rvkit::debug::track::{ProblemKind, Rule, Settings, Tracker};
use rvkit::sim::system::{Streams, System};
use rvkit::sim::{Limits, Machine};

const MAIN: &str = ".globl _start\n_start: call f\ncall g\nli a0, 0\nli a7, 93\necall\n";

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("settings::waivers", a_waiver_covers_one_rule_in_one_routine),
        Trial::test("settings::submissions", a_submission_cannot_hide_its_code),
        Trial::test("settings::memory", the_records_are_bounded),
        Trial::test("settings::host_stack", the_checks_run_on_a_small_thread),
    ]
}

fn first_problem(source: &str, settings: &Settings) -> Result<Option<ProblemKind>, Failed> {
    let file = tempfile::Builder::new().suffix(".s").tempfile()?;
    std::fs::write(&file, source)?;
    let program = crate::program(&file, &Default::default())?;
    let system = System::new(Default::default(), Streams::null());
    let mut machine = Machine::new(&program.image, system)?;
    let mut tracker = Tracker::new(&program, &machine, settings);
    let outcome = machine.run_observed(&Limits::steps(10_000_000), &mut tracker);
    Ok(tracker.verdict(&machine, &outcome).map(|problem| problem.kind))
}

fn broken_rule(source: &str, settings: &Settings) -> Result<Option<Rule>, Failed> {
    Ok(first_problem(source, settings)?.and_then(|kind| kind.rule()))
}

fn a_waiver_covers_one_rule_in_one_routine() -> Result<(), Failed> {
    let source = format!("{MAIN}f: li s0, 1\nret\ng: li s1, 1\nret\n");
    for (waivers, broken) in [
        ("saved-register", None),
        ("saved-register:f saved-register:g", None),
        ("saved-register:f", Some(Rule::SavedRegister)),
        ("saved-register:absent", Some(Rule::SavedRegister)),
        ("unset", Some(Rule::SavedRegister)),
    ] {
        let parsed = waivers.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let settings = Settings { waivers: parsed, ..Settings::default() };
        assert_eq!(broken_rule(&source, &settings)?, broken, "{waivers}");
    }
    Ok(())
}

fn a_submission_cannot_hide_its_code() -> Result<(), Failed> {
    let everything = 0..u32::MAX;
    let graded = Settings { by_hand: vec![everything], ..Settings::default() };
    for heading in [".file 1 \"a.c\"", ".ident \"GCC: 12\"", ".file 1 \"a.c\"\n.loc 1 1"] {
        for name in ["h", "malloc", "__rvkit_h"] {
            let body = format!("f: j {name}\n.globl {name}\n{name}: addi t0, t5, 1\ng: ret\n");
            let source = format!("{heading}\n{MAIN}{body}");
            assert_eq!(broken_rule(&source, &graded)?, Some(Rule::Unset), "{source}");
        }
    }
    // Even outside the grader, code without lines must keep the calling convention.
    let source = format!(".file 1 \"a.c\"\n{MAIN}f: li s0, 1\ng: ret\n");
    assert_eq!(broken_rule(&source, &Settings::default())?, Some(Rule::SavedRegister));
    Ok(())
}

fn the_records_are_bounded() -> Result<(), Failed> {
    let settings = Settings { max_bytes: Some(1 << 20), ..Settings::default() };
    let problem = first_problem("li a7, 9\nagain: li a0, 4\necall\nj again\n", &settings)?;
    assert!(matches!(problem, Some(ProblemKind::TooManyBlocks { .. })), "{problem:?}");
    Ok(())
}

fn the_checks_run_on_a_small_thread() -> Result<(), Failed> {
    // Each of these is declined by its first handler, and so has two frames.
    let source = format!(
        "li t0, 9\nagain: {}addi t0, t0, -1\nbnez t0, again\nli a7, 10\necall\n",
        "addi sp, sp, -4\nsw zero, (sp)\n".repeat(100)
    );
    let check = move || broken_rule(&source, &Settings::default());
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(check)?;
    assert_eq!(thread.join().expect("it does not panic")?, None);
    Ok(())
}
