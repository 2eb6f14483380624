//! DLX's files and limits, `check --recursion` and `fmt`, from the command line.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{output, rvkit};

const HELLO: &str = "main { call OutputNum(6 * 7); call OutputNewLine }.";

pub fn trials() -> Vec<Trial> {
    type Test = fn(&Path) -> Result<(), Failed>;
    let tests: [(&str, Test); 7] = [
        ("an_object_is_written_and_run", object_round_trip),
        ("only_the_given_registers_are_used", register_limit),
        ("branches_reach_across_a_long_function", far_branches),
        ("limits_and_errors_name_their_place", limits_and_errors),
        ("what_needs_risc_v_is_refused", refusals),
        ("recursion_is_listed", recursion),
        ("fmt_rewrites_only_sound_files", formatting),
    ];
    let trial = |(name, test): (&str, Test)| {
        Trial::test(format!("commands::{name}"), move || test(tempfile::tempdir()?.path()))
    };
    tests.map(trial).into()
}

/// The status, standard output and standard error of a command in `folder`.
pub fn run(folder: &Path, words: &str) -> Result<(i32, String, String), Failed> {
    let ran = output(rvkit(words.split(' ')).current_dir(folder), b"6")?;
    let status = ran.status.code().ok_or("killed by a signal")?;
    Ok((status, String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?))
}

fn object_round_trip(folder: &Path) -> Result<(), Failed> {
    fs::write(folder.join("a.smpl"), HELLO)?;
    assert_eq!(run(folder, "build a.smpl --target dlx")?.0, 0);
    let words = [0x4020_002a_u32, 0xcc01_0000, 0xd400_0000, 0xc400_0000];
    assert_eq!(fs::read(folder.join("a.dlx"))?, words.map(u32::to_be_bytes).concat());
    assert_eq!(run(folder, "run a.dlx --stats s.json")?, (0, "42  \n".into(), String::new()));
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("s.json"))?)?;
    assert_eq!((&stats["instructions"], &stats["registers"][1]), (&4.into(), &42.into()));
    assert!(run(folder, "disasm a.dlx")?.1.contains("\n    1  cc010000  WRD  R1\n"));
    let listing = run(folder, "build a.smpl --target dlx --emit asm")?.1;
    assert!(listing.starts_with("main:\n    0          ADDI R1, R0, 42\n"), "{listing}");
    Ok(())
}

fn register_limit(folder: &Path) -> Result<(), Failed> {
    fs::write(folder.join("a.smpl"), include_str!("../cases/smpl/evaluation_order.smpl"))?;
    let listing = run(folder, "build a.smpl -O0 --target dlx --registers 5 --emit asm")?.1;
    let registers = listing.split([' ', ',', '\n']).filter_map(|it| it.strip_prefix('R'));
    let numbers = registers.filter_map(|number| number.parse::<u8>().ok());
    assert_eq!(numbers.filter(|&number| number < 27).max(), Some(5));
    Ok(())
}

fn far_branches(folder: &Path) -> Result<(), Failed> {
    let body = "let x <- x + 1;".repeat(11_500);
    let text =
        format!("main var x; {{ let x <- 0; while x < 20000 do {body} od; call OutputNum(x) }}.");
    fs::write(folder.join("a.smpl"), text)?;
    assert_eq!(run(folder, "run a.smpl -O0 --target dlx")?, (0, "23000  ".into(), String::new()));
    Ok(())
}

fn limits_and_errors(folder: &Path) -> Result<(), Failed> {
    fs::write(folder.join("spin.smpl"), "main {\nwhile 0 < 1 do call OutputNewLine od }.")?;
    fs::write(folder.join("oob.smpl"), "main array[6] a; {\nlet a[call InputNum] <- 1 }.")?;
    for way in ["--target dlx", "--engine ast"] {
        for limit in ["--max-steps 100", "--timeout 0.01"] {
            let (status, _, report) = run(folder, &format!("run spin.smpl {way} {limit}"))?;
            assert!(status == 124 && report.contains("spin.smpl:2:"), "{status}: {report}");
        }
        let (status, _, report) = run(folder, &format!("run oob.smpl {way}"))?;
        assert!(status == 3 && report.starts_with("Index out of bounds\n  --> oob.smpl:2:7"));
    }
    Ok(())
}

fn refusals(folder: &Path) -> Result<(), Failed> {
    fs::write(folder.join("a.py"), "print(1)")?;
    fs::write(folder.join("a.smpl"), HELLO)?;
    fs::write(folder.join("short.dlx"), [0; 5])?;
    for (command, cause) in [
        ("run a.py --target dlx", "ChocoPy runs only on RISC-V"),
        ("run a.py --engine ast", "takes one Smpl file"),
        ("run a.smpl --registers 5", "needs `--target dlx`"),
        ("run a.smpl --target dlx --timing", "needs a RISC-V program"),
        ("run short.dlx", "multiple of 4"),
    ] {
        let (status, _, report) = run(folder, command)?;
        assert!(status == 125 && report.contains(cause), "{command}: {status}: {report}");
    }
    Ok(())
}

fn recursion(folder: &Path) -> Result<(), Failed> {
    fs::write(
        folder.join("a.py"),
        "def Loop(n: int):\n    if n > 0:\n        Loop(n - 1)\nLoop(3)\n",
    )?;
    assert_eq!(run(folder, "check --recursion a.py")?, (0, "Loop - recursive\n".into(), "".into()));
    let (status, _, report) = run(folder, "check --naming a.py")?;
    assert!(status == 1 && report.contains("rename it to `loop`"), "{report}");
    Ok(())
}

fn formatting(folder: &Path) -> Result<(), Failed> {
    let (messy, broken) = ("\u{feff}foo( bar(k),1 )#why\r\n", "print( 1\r\n");
    fs::write(folder.join("a.py"), messy)?;
    fs::write(folder.join("broken.py"), broken)?;
    let (status, difference, _) = run(folder, "fmt --check a.py")?;
    assert!(status == 1 && difference.contains("+foo(bar(k), 1)  #why"), "{difference}");
    assert_eq!(fs::read_to_string(folder.join("a.py"))?, messy);

    let (status, _, report) = run(folder, "fmt broken.py a.py --call-style spaced")?;
    assert!(status == 1 && report.contains("broken.py:1:"), "{report}");
    assert_eq!(fs::read_to_string(folder.join("broken.py"))?, broken);
    assert_eq!(fs::read_to_string(folder.join("a.py"))?, "foo (bar (k), 1)  #why\n");
    assert_eq!(run(folder, "fmt --check a.py --call-style spaced")?.0, 0);
    Ok(())
}
