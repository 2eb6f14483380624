//! The values of C and C++ variables, held to gdb's over compilers, formats, levels and machines.
//!
//! gdb runs the same file on rvkit's stub, which gives it only registers and memory. Where it finds
//! a value optimized out, rvkit must agree, or show what the value is at `-O0`.

use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Level;
use rvkit::debug::debugger::Stop;

use crate::scripts::answer;
use crate::{gdb, support};

const CLANG: &str = "clang";
const RV32: &str = "-march=rv32im -mabi=ilp32";
const RV32_FLOATS: &str = "-march=rv32imafdc -mabi=ilp32d";
const RV64: &str = "-march=rv64imafdc -mabi=lp64d";

const BUILDS: &[(&str, &str, &str)] = &[
    (support::GCC, RV32, "-O0 -gdwarf-4"),
    (support::GCC, RV32, "-O0 -gdwarf-5 -gz"),
    (support::GCC, RV32, "-O2 -gdwarf-4 -gz=zlib-gnu"),
    (support::GCC, RV32_FLOATS, "-O2 -gdwarf-5"),
    (support::GCC, RV64, "-O0 -gdwarf-5 -gz"),
    (support::GCC, RV64, "-O2 -gdwarf-5"),
    (CLANG, RV32, "-O0 -gdwarf-4"),
    (CLANG, RV32, "-O0 -gdwarf-5 -gz"),
    (CLANG, RV32_FLOATS, "-O2 -gdwarf-5"),
    (CLANG, RV64, "-O2 -gdwarf-4"),
];

pub fn trials() -> Vec<Trial> {
    let trial = |source: &'static str, &(compiler, machine, flags): &'static (&str, &str, &str)| {
        let name = format!("values::{source} {compiler} {machine} {flags}");
        support::trial(name, &[compiler, support::GCC, gdb::GDB], move || {
            agrees_with_gdb(&format!("tests/debug/c/{source}"), compiler, machine, flags)
        })
    };
    let sources = ["values.c", "values.cpp"].into_iter();
    sources.flat_map(|source| BUILDS.iter().map(move |build| trial(source, build))).collect()
}

/// An expression at one stop, and what rvkit shows for it.
struct Shown {
    stop: usize,
    expression: String,
    /// What the source says that it is.
    stated: Option<String>,
    value: String,
}

fn agrees_with_gdb(source: &str, compiler: &str, machine: &str, flags: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let (elf, plain) = (folder.path().join("tested"), folder.path().join("plain"));
    build(source, compiler, machine, flags, &elf)?;
    build(source, support::GCC, machine, "-O0 -g", &plain)?;
    let (shown, unoptimized) = (show_all(&elf)?, show_all(&plain)?);
    assert!(shown.len() == unoptimized.len() && shown.len() > 20);

    let mut differences = Vec::new();
    for ((ours, theirs), plain) in shown.iter().zip(ask_gdb(&elf, &shown)?).zip(unoptimized) {
        let Shown { expression, stated, value, .. } = ours;
        let lacks = |text: &str| text.contains("optimized out") || text.contains("no `");
        let is_right = match stated {
            Some(stated) => value == stated || value.contains("length is") && flags.contains("-O2"),
            None if theirs.is_empty() || lacks(&theirs) && tokens(value) != tokens(&theirs) => {
                lacks(value) || *value == plain.value
            }
            None => tokens(value) == tokens(&theirs),
        };
        if !is_right {
            differences.push(format!("{expression}: `{value}`, and in gdb `{theirs}`"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

fn build(
    source: &str,
    compiler: &str,
    machine: &str,
    flags: &str,
    elf: &Path,
) -> Result<(), Failed> {
    let mut link = Command::new(support::GCC);
    link.args(machine.split(' ')).args(flags.split(' ')).args(["-nostdlib", "-o"]).arg(elf);
    for (file, extension) in [(source, "o"), ("tests/debug/c/stop.c", "stop.o")] {
        let mut compile = Command::new(compiler);
        if compiler == CLANG {
            compile.arg(format!("--target=riscv{}", if machine == RV64 { 64 } else { 32 }));
        }
        compile.args(machine.split(' ')).args(flags.split(' '));
        compile.args(["-w", "-fno-exceptions", "-fno-rtti", "-mno-relax", "-c", file, "-o"]);
        support::stdout(compile.arg(elf.with_extension(extension)))?;
        link.arg(elf.with_extension(extension));
    }
    support::stdout(&mut link).map(drop)
}

fn show_all(elf: &Path) -> Result<Vec<Shown>, Failed> {
    let (mut debugger, mut shown) = (crate::debugger(elf, Level::None)?, Vec::new());
    answer(&mut debugger, "break stop")?;
    for stop in 0.. {
        let reason = answer(&mut debugger, "continue")?;
        if !matches!(debugger.stop(), Stop::Point(..)) {
            assert_eq!(*debugger.stop(), Stop::Exited(0, None), "{reason}");
            break;
        }
        let line = answer(&mut debugger, "up")?;
        for item in line.split_once("//? ").ok_or(line.as_str())?.1.split("; ") {
            let (expression, stated) =
                item.split_once(" = ").map_or((item, None), |it| (it.0, Some(it.1)));
            let value = match answer(&mut debugger, &format!("print {expression}")) {
                Ok(text) => text[expression.len() + " = ".len()..].to_owned(),
                Err(reason) => reason,
            };
            shown.push(Shown {
                stop,
                expression: expression.into(),
                stated: stated.map(Into::into),
                value,
            });
        }
    }
    Ok(shown)
}

/// What gdb prints for each expression; nothing where it fails.
fn ask_gdb(elf: &Path, shown: &[Shown]) -> Result<Vec<String>, Failed> {
    let settings = ["set print static-members off", "set print repeats 0", "break stop"];
    let mut commands = Vec::from(settings.map(String::from));
    for group in shown.chunk_by(|a, b| a.stop == b.stop) {
        commands.extend(["continue".to_owned(), "up".to_owned()]);
        for Shown { expression, .. } in group {
            commands.extend([
                r"echo \n@@".into(),
                format!("output {expression}"),
                r"echo \n".into(),
            ]);
        }
    }
    commands.push("kill".to_owned());
    let (transcript, _) = gdb::drive(elf, &commands)?;
    let answers: Vec<String> =
        transcript.lines().filter_map(|it| Some(it.strip_prefix("@@")?.into())).collect();
    assert_eq!(answers.len(), shown.len(), "{transcript}");
    Ok(answers)
}

/// The names and numbers of a value, without the differences in how they are spelled.
fn tokens(value: &str) -> Vec<String> {
    let words =
        value.split([' ', ',', '{', '}']).filter(|it| !it.is_empty() && !it.starts_with('\''));
    let plain = |word: &str| match word {
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        _ => word.strip_suffix(".0").unwrap_or(word).to_owned(),
    };
    words.map(plain).collect()
}
