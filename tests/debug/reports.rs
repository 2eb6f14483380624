//! What `rvkit run` says about faults, run-time errors, and under `--check`.
//!
//! A program in `checks/` or `faults/` marks the line to be reported with `# HERE: words`, and the
//! line to be blamed with `# CAUSE: words`. `# ALSO: words` marks another line that is named. One
//! with no mark must pass in silence.

use std::ffi::OsStr;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Level;
use rvkit::debug::debugger::{Direction, Motion};
use rvkit::debug::track::Tracker;
use rvkit::isa::Reg;
use rvkit::sim::system::{Streams, System};
use rvkit::sim::{Limits, Machine, Outcome};

use crate::{c_trial, compile_c, debugger, files, support};

const FOUND_PROBLEM: i32 = 123;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (folder, flags) in [("checks", &["--check"][..]), ("faults", &[])] {
        for path in files(folder, "s") {
            let name = format!("{folder}::{}", path.file_stem().unwrap().display());
            trials.push(Trial::test(name, move || follows_its_marks(&path, flags)));
        }
    }
    for level in ["-O0", "-O2", "-Os"] {
        trials.push(Trial::test(format!("errors::chocopy{level}"), move || {
            names_a_run_time_error(level)
        }));
        trials.push(Trial::test(format!("checks::fine_compiled{level}"), move || {
            our_compiler_passes(level)
        }));
    }
    for flags in ["-O0 -g", "-O2 -g", "-O3", "-Os -msave-restore"] {
        trials.push(c_trial(format!("checks::fine_c{flags}"), move || {
            assert_eq!(run(&compile_c("correct", flags)?, &["--check"])?, (0, String::new()));
            Ok(())
        }));
    }
    for machine in [("rv32imafdc", "ilp32d"), ("rv64imac", "lp64")] {
        trials.push(c_trial(format!("checks::c_on_{}", machine.0), move || {
            let check =
                |name, flags| run(&crate::compile_c_for(machine, name, flags)?, &["--check"]);
            assert_eq!(check("correct", "-O2 -g")?, (0, String::new()));
            assert_eq!(check("mistakes", "-O2 -g -DMISTAKE=1")?.0, FOUND_PROBLEM);
            let (_, report) = check("shapes", "-O2 -g")?;
            assert_eq!(functions_in(&report)[..3], ["area", "total", "main"]);
            Ok(())
        }));
    }
    trials.extend((1..=6).map(|number| {
        c_trial(format!("checks::c_mistake_{number}"), move || finds_c_mistake(number))
    }));
    trials.push(c_trial("faults::c_backtrace".to_owned(), names_inlined_calls));
    trials
        .push(Trial::test("checks::the_fast_path_changes_nothing", the_fast_path_changes_nothing));
    trials.push(Trial::test("checks::a_missing_exit_is_suggested", suggests_a_missing_exit));
    trials.push(Trial::test("limits::name_the_users_line", a_limit_names_the_users_line));
    trials.push(Trial::test("faults::after_a_long_run", after_a_long_run));
    trials.push(Trial::test("faults::damaged_debug_information", survives_damage));
    trials
}

fn run(path: &Path, flags: &[&str]) -> Result<(i32, String), Failed> {
    let output =
        support::output(support::rvkit([OsStr::new("run"), path.as_ref()]).args(flags), b"6\n")?;
    Ok((output.status.code().ok_or("rvkit was killed")?, String::from_utf8(output.stderr)?))
}

fn follows_its_marks(path: &Path, flags: &[&str]) -> Result<(), Failed> {
    let (source, (status, report)) = (std::fs::read_to_string(path)?, run(path, flags)?);
    let marked = |mark| {
        (1..)
            .zip(source.lines())
            .find_map(|(number, line)| Some((number, line.split_once(mark)?.1)))
    };
    let Some(here) = marked("# HERE: ") else {
        assert_eq!((status, report.as_str()), (0, ""));
        return Ok(());
    };
    assert!(
        if flags.is_empty() { status > 128 } else { status == FOUND_PROBLEM },
        "status {status}\n{report}"
    );
    let says = |line: &str, (number, words): (u32, &str)| {
        line.starts_with(&format!("{}:{number}:", path.display())) && line.contains(words)
    };
    assert!(says(report.lines().next().unwrap_or_default(), here), "{report}");
    let cause = marked("# CAUSE: ");
    for named in cause.into_iter().chain(marked("# ALSO: ")) {
        assert!(report.lines().any(|line| says(line, named)), "{report}");
    }

    // The debugger stops at the same line, and one more command leads to the cause.
    let mut debugger = debugger(path, Level::None)?;
    let line_of = |debugger: &rvkit::debug::debugger::Debugger, pc| {
        debugger.program().place(pc).map(|place| place.line)
    };
    debugger.go(Direction::Forward, Motion::Continue, &mut ());
    assert_eq!(line_of(&debugger, debugger.report().ok_or("no report")?.pc), Some(here.0));
    if let Some((number, _)) = cause {
        assert!(debugger.back_to_cause(&mut ()));
        assert_eq!(line_of(&debugger, debugger.machine().cpu().pc), Some(number));
    }
    Ok(())
}

fn names_a_run_time_error(level: &str) -> Result<(), Failed> {
    let (status, report) = run("tests/debug/programs/shapes.py".as_ref(), &[level])?;
    let first = report.lines().next().unwrap_or_default();
    assert_eq!(status, 3);
    assert!(
        first.starts_with("tests/debug/programs/shapes.py:17:")
            && first.ends_with("run-time error: Index out of bounds"),
        "{report}"
    );
    assert!(report.contains("total at") && report.contains("shapes.py:34:"), "{report}");
    Ok(())
}

fn our_compiler_passes(level: &str) -> Result<(), Failed> {
    for (path, flags) in [
        ("examples/calculator.py", &[][..]),
        ("examples/queens.smpl", &[]),
        ("tests/debug/programs/garbage.py", &["--gc-stress"]),
    ] {
        assert_eq!(
            run(path.as_ref(), &[&["--check", level], flags].concat())?,
            (0, String::new()),
            "{path}"
        );
    }
    Ok(())
}

fn finds_c_mistake(number: u32) -> Result<(), Failed> {
    let source = std::fs::read_to_string("tests/debug/c/mistakes.c")?;
    let bears_it = |line: &str| {
        line.rsplit_once("/*").is_some_and(|(_, numbers)| numbers.contains(&format!(" {number} ")))
    };
    let line = source.lines().position(bears_it).ok_or("no line bears the number")? + 1;
    let (status, report) =
        run(&compile_c("mistakes", &format!("-O2 -g -DMISTAKE={number}"))?, &["--check"])?;
    assert_eq!(status, FOUND_PROBLEM);
    assert!(report.starts_with(&format!("tests/debug/c/mistakes.c:{line}:")), "{report}");
    Ok(())
}

/// A tracker behind a reference is shown every step in full, and must reach the same state.
fn the_fast_path_changes_nothing() -> Result<(), Failed> {
    let others = ["shapes.py", "matrix.smpl", "dot.s"];
    let others = others.map(|name| Path::new("tests/debug/programs").join(name));
    for path in files("checks", "s").into_iter().chain(others) {
        let program = crate::program(&path, &crate::at_level(Level::Speed))?;
        let states = |run: fn(&mut Machine, &Limits, &mut Tracker) -> Outcome| {
            let system = System::new(Default::default(), Streams::null());
            let mut machine = Machine::new(&program.image, system).unwrap();
            let mut tracker = Tracker::new(&program, &machine, &Default::default());
            let state = |stretch: u64| {
                let outcome = run(&mut machine, &Limits::steps(7 * stretch), &mut tracker);
                let registers: Vec<_> = Reg::all()
                    .map(|reg| {
                        let writer =
                            tracker.calls().nearest_writer(reg).filter(|_| reg != Reg::ZERO);
                        (tracker.unset(reg), tracker.block_of(reg).copied(), writer)
                    })
                    .collect();
                let calls: Vec<u32> = tracker.calls().sites().collect();
                let tracked =
                    (registers, calls, tracker.heap().blocks(), tracker.problem().cloned());
                (outcome, machine.cpu().clone(), tracked)
            };
            (1..200).map(state).collect::<Vec<_>>()
        };
        let fast = states(|machine, limits, tracker| machine.run_observed(limits, tracker));
        let full =
            states(|machine, limits, mut tracker| machine.run_observed(limits, &mut tracker));
        assert!(fast == full, "{}", path.display());
    }
    Ok(())
}

fn suggests_a_missing_exit() -> Result<(), Failed> {
    let report = |name: &str| run(&Path::new("tests/debug/checks").join(name), &["--check"]);
    let hint = "main may have run on into twice, for want of an exit call or a `ret` after line 3";
    assert!(report("runs_on.s")?.1.contains(hint));
    assert!(!report("ra_not_saved.s")?.1.contains("run on"));
    Ok(())
}

fn a_limit_names_the_users_line() -> Result<(), Failed> {
    const PATH: &str = "tests/debug/programs/forever.py";
    let limits = (5000..5400).step_by(57).map(|steps| format!("--max-steps={steps}"));
    let mut reports = String::new();
    for limit in limits.chain(["--timeout=0.05".to_owned()]) {
        let (status, report) = run(PATH.as_ref(), &[&limit])?;
        assert!(status == 124 && report.starts_with(PATH), "{limit}: {report}");
        reports += &report;
    }
    assert!(reports.contains("\nbacktrace:\n    _"), "none ended in the runtime:\n{reports}");
    Ok(())
}

fn functions_in(report: &str) -> Vec<&str> {
    let backtrace = report.split_once("backtrace:\n").unwrap_or_default().1;
    backtrace.lines().filter_map(|line| line.split_whitespace().next()).collect()
}

fn names_inlined_calls() -> Result<(), Failed> {
    let (_, report) = run(&compile_c("shapes", "-O2 -g")?, &[])?;
    assert!(report.contains("shapes.c:10:") && report.contains("a null pointer"), "{report}");
    assert_eq!(functions_in(&report)[..3], ["area", "total", "main"]);
    Ok(())
}

/// The calls were made too long ago to replay, so only call-frame information knows them.
fn after_a_long_run() -> Result<(), Failed> {
    let (status, report) = run("tests/debug/programs/late_fault.s".as_ref(), &[])?;
    assert_eq!(
        (status, functions_in(&report)),
        (139, vec!["inner", "outer", "_start"]),
        "{report}"
    );
    Ok(())
}

fn survives_damage() -> Result<(), Failed> {
    let whole = crate::program("tests/debug/programs/shapes.py", &crate::at_level(Level::None))?;
    let first_unloaded =
        whole.image.segments().iter().map(|segment| segment.contents.end).max().unwrap_or(0);
    let (mut rng, mut noticed) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..150 {
        let mut elf = whole.image.bytes().to_vec();
        for _ in 0..4 {
            let index = rng.usize(first_unloaded..elf.len());
            elf[index] = rng.u8(..);
        }
        let Ok(image) = rvkit::sim::Image::parse(elf) else { continue };
        let program = rvkit::debug::Program::new(image, rvkit::run::Disk);
        noticed += usize::from(program.info.damage().is_some());
        let mut debugger = rvkit::debug::debugger::Debugger::new(program, Default::default())?;
        for command in [
            "step 3",
            "continue",
            "bt",
            "info locals",
            "info globals",
            "info heap",
            "info frame",
            "list",
            "reverse-next",
        ] {
            debugger.execute(command, &mut ()).ok();
        }
    }
    assert!(noticed > 0);
    Ok(())
}
