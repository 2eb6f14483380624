//! The debugger's commands. A script in `scripts/` starts with `# ARGUMENTS` for `rvkit debug`,
//! and its transcript is a snapshot.

use std::path::Path;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Level;
use rvkit::debug::debugger::{Debugger, Direction, Motion, Reply, Stop};

use crate::{at_level, c_trial, compile_c, debugger, files, program, support};

const SHAPES: &str = "tests/debug/programs/shapes.py";

pub fn trials() -> Vec<Trial> {
    let transcript = |path: std::path::PathBuf| {
        let name = path.file_stem().unwrap().display().to_string();
        Trial::test(format!("scripts::{name}"), move || matches_transcript(&name, &path))
    };
    let mut trials: Vec<Trial> = files("scripts", "txt").into_iter().map(transcript).collect();
    for path in [SHAPES, "examples/squares.s", "tests/debug/programs/matrix.smpl"] {
        trials.push(Trial::test(format!("motion::retraces {path}"), move || {
            retraces_its_steps(path)
        }));
    }
    trials.extend([
        Trial::test("motion::optimized_values_are_right", optimized_values_are_right),
        Trial::test("motion::no_side_effect_repeats", no_side_effect_repeats),
        Trial::test("commands::reload_follows_a_moved_line", reload_follows_a_moved_line),
        Trial::test("commands::outer_variables", shows_outer_variables),
        Trial::test("collector::points_follow_objects", points_follow_moving_objects),
        Trial::test("collector::frames_stay_right", frames_stay_right_when_objects_move),
        Trial::test("commands::a_mistake_is_named", a_mistake_is_named),
        Trial::test("commands::deep_expressions", evaluates_each_operand_once),
        c_trial("commands::wide_c_values".to_owned(), shows_wide_c_values),
        c_trial("commands::c_values".to_owned(), shows_c_values),
    ]);
    trials
}

fn matches_transcript(name: &str, path: &Path) -> Result<(), Failed> {
    let script = std::fs::read_to_string(path)?;
    let arguments =
        script.lines().next().and_then(|line| line.strip_prefix("# ")).ok_or("no arguments")?;
    let output = support::output(
        support::rvkit(["debug", "--script", "-"]).args(arguments.split(' ')),
        script.as_bytes(),
    )?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let transcript = String::from_utf8(output.stdout)?;
    // A compiled program's steps, addresses and instructions change with the compiler.
    let is_compiled = !arguments.contains(".s ") && !arguments.ends_with(".s");
    let lines = transcript.lines().filter(|line| !(is_compiled && line.starts_with("=> ")));
    let steady = lines.map(|line| {
        line.split_once(", step ").filter(|_| is_compiled).map_or(line, |(start, _)| start)
    });
    insta::assert_snapshot!(name, steady.collect::<Vec<_>>().join("\n"), arguments);
    Ok(())
}

pub fn answer(debugger: &mut Debugger, command: &str) -> Result<String, String> {
    match debugger.execute(command, &mut ())? {
        Reply::Text(text) | Reply::Moved(text) => Ok(text),
        other => Err(format!("{other:?}")),
    }
}

/// Stepping back visits the states that stepping forwards did, and finds them as they were.
fn retraces_its_steps(path: &str) -> Result<(), Failed> {
    for motion in [Motion::Line, Motion::LineOver, Motion::Instruction, Motion::InstructionOver] {
        let mut debugger = debugger(path, Level::None)?;
        answer(&mut debugger, "checks off")?;
        let state = |debugger: &mut Debugger| {
            let views = ["bt", "info frame", "info heap", "info registers", "info globals"]
                .map(|it| answer(debugger, it));
            (debugger.step(), debugger.output().to_vec(), views)
        };
        let mut states = Vec::new();
        let depth = debugger.tracker().calls().depth();
        while matches!(debugger.stop(), Stop::Start | Stop::Arrived)
            && debugger.tracker().calls().depth() >= depth
            && states.len() < 80
        {
            states.push(state(&mut debugger));
            debugger.go(Direction::Forward, motion.clone(), &mut ());
        }
        assert!(states.len() > 3);
        debugger.go_to_step(states.pop().unwrap().0, &mut ());
        for earlier in states.iter().rev() {
            debugger.go(Direction::Backward, motion.clone(), &mut ());
            assert_eq!(&state(&mut debugger), earlier, "{motion:?}");
        }
    }
    Ok(())
}

/// Wherever -O2 shows a variable at all, it shows a value that the variable has at -O0.
fn optimized_values_are_right() -> Result<(), Failed> {
    let seen = |level| -> Result<std::collections::BTreeSet<String>, Failed> {
        let mut debugger = {
            let options =
                rvkit::build::Options { disable: vec!["inline".to_owned()], ..at_level(level) };
            Debugger::new(program("tests/debug/programs/digits.py", &options)?, Default::default())?
        };
        let mut seen = std::collections::BTreeSet::new();
        while debugger.machine().exit_status().is_none() {
            for frame in
                debugger.frames().filter(|frame| debugger.program().place(frame.pc).is_some())
            {
                let variables =
                    debugger.locals(&frame, 100).into_iter().chain(debugger.globals(100));
                seen.extend(
                    variables.filter_map(|it| Some(format!("{} = {}", it.name, it.value?))),
                );
            }
            debugger.go(Direction::Forward, Motion::Instruction, &mut ());
        }
        Ok(seen)
    };
    let (plain, optimized) = (seen(Level::None)?, seen(Level::Speed)?);
    assert!(optimized.len() > 5, "{optimized:?}");
    assert_eq!(optimized.difference(&plain).collect::<Vec<_>>(), Vec::<&String>::new());
    Ok(())
}

fn no_side_effect_repeats() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let program = std::path::absolute("tests/debug/programs/append.s")?;
    let mut command = support::rvkit(["debug", "--script", "-"]);
    let output =
        support::output(command.arg(program).current_dir(&folder), b"c\nrc\nc\ngoto 3\nc\n")?;
    assert_eq!(String::from_utf8(output.stdout)?.matches("exited with status 0").count(), 3);
    assert_eq!(std::fs::read_to_string(folder.path().join("log"))?, "once");
    Ok(())
}

fn reload_follows_a_moved_line() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a b é.py");
    std::fs::write(&path, "\u{feff}x: int = 1\r\nx = x + 1\rprint(x)")?;
    let mut debugger = debugger(&path, Level::None)?;
    answer(&mut debugger, "break 3 if x > 0")?;
    std::fs::write(&path, "x: int = 1\nx = x + 1\nx = x * 5\nprint(x)\n")?;
    assert_eq!(debugger.reload(program(&path, &at_level(Level::None))?)?, [""; 0]);
    assert!(answer(&mut debugger, "continue")?.contains("4 | print(x)"));
    assert_eq!(answer(&mut debugger, "print x")?, "x = 10");
    Ok(())
}

/// A name has the value that the language gives it, or none, and never a global's in its place.
fn shows_outer_variables() -> Result<(), Failed> {
    let expected = [
        ("bump", [("n", "5"), ("unused", "1"), ("::n", "100")]),
        ("peek", [("n", "100"), ("unused", "1"), ("depth", "1")]),
        ("leaf", [("n", "100"), ("unused", "1"), ("own", "0")]),
        ("last", [("unused", "0"), ("depth", "0"), ("n", "5")]),
    ];
    for level in [Level::None, Level::Speed] {
        for (function, values) in expected {
            let mut debugger = debugger("tests/debug/programs/nested.py", level)?;
            let is_compiled = answer(&mut debugger, &format!("break {function}")).is_ok();
            assert!(is_compiled || level != Level::None);
            answer(&mut debugger, "continue")?;
            for (name, value) in values.iter().filter(|_| is_compiled) {
                match answer(&mut debugger, &format!("print {name}")) {
                    Err(_) if level != Level::None => {}
                    shown => assert_eq!(shown, Ok(format!("{name} = {value}")), "{function}"),
                }
            }
        }
    }
    Ok(())
}

/// A debugger on a program whose objects all move at every allocation.
fn under_gc_stress(level: Level) -> Result<Debugger, Failed> {
    let options = rvkit::build::Options {
        gc_stress: true,
        disable: vec!["inline".to_owned()],
        ..at_level(level)
    };
    Ok(Debugger::new(program("tests/debug/programs/moving.py", &options)?, Default::default())?)
}

fn points_follow_moving_objects() -> Result<(), Failed> {
    let mut debugger = under_gc_stress(Level::None)?;
    for (command, wanted) in [
        ("until 23", "print(work())"),
        ("watch kept.value", "Watchpoint 1"),
        ("watch kept", "Watchpoint 2"),
        ("continue", "kept.value = 2 (from 1)"),
        ("info heap", "#2 at"),
        ("info heap", "from line 21: Cell(value=2, next=None)  ← kept"),
        ("continue", "Watchpoint 2: kept = None"),
        ("reverse-continue", "26 | kept = None"),
        ("reverse-continue", "24 | kept.value = 2"),
        ("who kept.value", "22 | kept.value = 1"),
    ] {
        let reply = answer(&mut debugger, command)?;
        assert!(reply.contains(wanted), "`{command}` gave {reply}");
    }
    Ok(())
}

/// A caller's reference may wait in a register that its callee has saved, where it is updated.
fn frames_stay_right_when_objects_move() -> Result<(), Failed> {
    for level in [Level::None, Level::Speed] {
        let (mut debugger, mut seen) = (under_gc_stress(level)?, 0);
        answer(&mut debugger, "break 11")?;
        while answer(&mut debugger, "continue")?.starts_with("Breakpoint") {
            answer(&mut debugger, "up")?;
            if let Ok(shown) = answer(&mut debugger, "print mine") {
                assert_eq!(shown, "mine = Cell(value=3, next=None)");
                seen += 1;
            }
        }
        assert!(seen > 0 && *debugger.stop() == Stop::Exited(0, None), "{:?}", debugger.stop());
    }
    Ok(())
}

fn a_mistake_is_named() -> Result<(), Failed> {
    let mut debugger = debugger(SHAPES, Level::None)?;
    for (command, error) in [
        ("contineu", "there is no command `contineu`; did you mean `continue`?"),
        ("di", "`di` could be disable, display, disassemble"),
        ("print", "usage: print [/F] EXPR"),
        ("print numbres", "there is no `numbres` here; did you mean `numbers`?"),
        ("print p.x", "this is None"),
        ("print 1 // 0", "division by zero"),
        ("break 999", "tests/debug/programs/shapes.py has no code at or after line 999"),
        ("break other.py:3", "the program has no file `other.py`"),
        ("break total if q > 1", "there is no `q` here"),
        ("break *4", "there is no instruction at `*4`"),
        ("clear total", "there is no breakpoint there"),
        ("info registers x5 a9", "`info registers` lists no `a9`"),
        ("delete 7", "there is no point 7"),
        ("x/4w 0", "address 0x00000000 cannot be accessed"),
        ("set zero = 1", "zero is always 0"),
        ("step many", "`many` is not a count"),
        ("up", "there is no such frame"),
        ("who t6", "nothing has written `t6`"),
    ] {
        assert_eq!(answer(&mut debugger, command), Err(error.to_owned()));
    }
    Ok(())
}

/// An operator that evaluated its operand twice would take 2^91 steps here.
fn evaluates_each_operand_once() -> Result<(), Failed> {
    let mut debugger = debugger(SHAPES, Level::None)?;
    for (operator, value) in [("!", "0"), ("not ", "0"), ("-", "-1"), ("~", "-2")] {
        let shown = answer(&mut debugger, &format!("print/d {}1", operator.repeat(91)))?;
        assert!(shown.ends_with(&format!(" = {value}")), "{shown}");
    }
    Ok(())
}

fn shows_c_values() -> Result<(), Failed> {
    let mut debugger = debugger(compile_c("shapes", "-O0 -g")?, Level::None)?;
    answer(&mut debugger, "until 25")?;
    for (expression, value) in [
        ("head.at", "{x = 1, y = 2}"),
        ("head.colour", "GREEN"),
        ("tail->name[1]", "97 'a'"),
        ("head.next->next", "NULL"),
        ("grid", "{{1, 2, 3}, {4, 5, 6}}"),
        ("half", "0.5"),
    ] {
        assert_eq!(
            answer(&mut debugger, &format!("print {expression}"))?,
            format!("{expression} = {value}")
        );
    }
    Ok(())
}

fn shows_wide_c_values() -> Result<(), Failed> {
    let mut debugger = debugger(compile_c("wide", "-O0 -g")?, Level::None)?;
    assert_eq!(answer(&mut debugger, "print big")?, "big = <not set>");
    answer(&mut debugger, "next 2")?;
    assert_eq!(answer(&mut debugger, "print/x big")?, "big = 0x0000010000000000");
    assert_eq!(answer(&mut debugger, "print bytes")?, r#"bytes = "\0a\xc0""#);
    assert_eq!(answer(&mut debugger, "print big + 1")?, "big + 1 = 1099511627777");
    assert_eq!(answer(&mut debugger, "set big = -1")?, "big = -1");
    Ok(())
}
