//! Whenever a generated program prints, each variable that the debugger shows in an optimized
//! build must have the value that it has without optimization.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::kernels::generate;
use crate::support::{output, rvkit, seeds};

const QUICK_SEEDS: Range<u64> = 0..4;
const STOPS: usize = 12;
/// Both levels stop in the same calls, and see the same frame above them.
const LOOK: &str = "continue\nup\ninfo locals\ninfo globals\n";

pub fn trials() -> Vec<Trial> {
    let trial = |seed| Trial::test(format!("variables::seed_{seed}"), move || compare(seed));
    seeds(QUICK_SEEDS).map(trial).collect()
}

fn compare(seed: u64) -> Result<(), Failed> {
    let text = generate(seed);
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("test.py");
    fs::write(&program, &text)?;
    fs::write(program.with_extension("in"), "xx\n")?;
    let run = output(rvkit(["run", "-O0", "--max-steps", "100000"]).arg(&program), b"xx\n")?;
    // An endless loop would hold the debugger up.
    if run.status.code() == Some(124) {
        return Ok(());
    }

    let plain = stops(&program, "-O0")?;
    // If an error is sure to come first, an optimized build has no routine to stop in.
    if plain.is_empty() {
        return Ok(());
    }
    for level in ["-O2", "-Os"] {
        let optimized = stops(&program, level)?;
        assert_eq!(optimized.len(), plain.len(), "{text}\nthe number of stops at {level}");
        for (number, (expected, found)) in plain.iter().zip(optimized).enumerate() {
            if let Some((name, value)) =
                found.iter().find(|&(name, value)| expected.get(name).is_some_and(|it| it != value))
            {
                let right = &expected[name];
                return Err(format!(
                    "{text}\n{level}, print {number}: {name} is {right}, not {value}"
                )
                .into());
            }
        }
    }
    Ok(())
}

/// The integer variables at each of the first stops.
fn stops(program: &Path, level: &str) -> Result<Vec<HashMap<String, i32>>, Failed> {
    let mut debug = rvkit(["debug", level, "--script", "-", "--stdin"]);
    debug.arg(program.with_extension("in")).arg(program);
    let script = format!("break _print_int\n{}", LOOK.repeat(STOPS));
    let transcript = String::from_utf8(output(&mut debug, script.as_bytes())?.stdout)?;
    assert!(transcript.contains("(rvkit) continue"), "the debugger did not start");
    let variable = |line: &str| {
        let (name, value) = line.split_once(" = ").filter(|(name, _)| !name.contains(' '))?;
        Some((name.to_owned(), value.parse().ok()?))
    };
    let at_print = transcript
        .split("(rvkit) continue")
        .skip(1)
        .take_while(|stop| stop.contains("Breakpoint 1."));
    Ok(at_print.map(|stop| stop.lines().filter_map(variable).collect()).collect())
}
