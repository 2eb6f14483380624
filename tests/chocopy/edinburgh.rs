//! `choco-opt` and `riscv-interpreter`, as the course's tests call them.

use std::process::{Command, Output};

use libtest_mimic::{Failed, Trial};

use crate::support;

const GREETER: &str = "print(\"Hi \" + input())\nprint([1][1])\n";

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test(
            "edinburgh::assembly_runs_on_the_interpreter",
            assembly_runs_on_the_interpreter,
        ),
        Trial::test(
            "edinburgh::warnings_are_in_the_courses_words",
            warnings_are_in_the_courses_words,
        ),
        Trial::test("edinburgh::assembly_passes_the_checks", assembly_passes_the_checks),
        Trial::test(
            "edinburgh::division_is_right_on_the_interpreter",
            division_is_right_on_the_interpreter,
        ),
        Trial::test("edinburgh::the_return_code_is_a_whole_word", the_return_code_is_a_whole_word),
        Trial::test("edinburgh::each_stage_prints", each_stage_prints),
        Trial::test("edinburgh::errors_fail_with_a_place", errors_fail_with_a_place),
        Trial::test("edinburgh::only_a_loop_links_the_collector", only_a_loop_links_the_collector),
    ]
}

fn choco_opt(args: &str, source: &str) -> Result<Output, Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_choco-opt"));
    support::output(command.args(args.split_whitespace()), source.as_bytes())
}

fn printed(args: &str, source: &str) -> Result<String, Failed> {
    let output = choco_opt(args, source)?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn interpret(assembly: &str, input: &str) -> Result<Output, Failed> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, assembly)?;
    let mut interpreter = Command::new(env!("CARGO_BIN_EXE_riscv-interpreter"));
    support::output(interpreter.arg(file.path()), input.as_bytes())
}

/// The interpreter's `div` rounds down and RISC-V's does not, and one listing must serve both.
fn division_is_right_on_the_interpreter() -> Result<(), Failed> {
    let source = "n: int = 0\nx: int = 0\ny: int = 0\nn = len(input())\n\
                  for x in [7 * n, -7 * n, -6 * n]:\n  print(x // 3)\n  print(x % 3)\n  \
                  print(x // -3)\n  for y in [2 * n, -2 * n]:\n    print(x // y)\n    print(x % y)\n";
    let expected = "2 1 -3 3 1 -4 -1 -3 2 2 -4 1 3 -1 -2 0 2 -3 0 3 0 ".replace(' ', "\n");
    let output = interpret(&printed("-p all -t riscv", source)?, "a\n")?;
    assert_eq!(
        String::from_utf8(output.stdout)?,
        expected + "\nReturn code: 0\nInterpreter Errors: \n"
    );
    Ok(())
}

fn the_return_code_is_a_whole_word() -> Result<(), Failed> {
    let output = interpret("li a0, -7\nli a1, 2\ndiv a0, a0, a1\nli a7, 93\necall", "")?;
    assert_eq!(output.stdout, b"\nReturn code: -4\nInterpreter Errors: \n");
    Ok(())
}

fn assembly_runs_on_the_interpreter() -> Result<(), Failed> {
    let assembly = printed("-p all -t riscv", GREETER)?;
    for absent in [".loc", ".cfi", ".debug", "_print_bool"] {
        assert!(!assembly.contains(absent), "{absent} is in\n{assembly}");
    }
    let output = interpret(&assembly, "Ada\n")?;
    let expected =
        "Hi Ada\nIndexError: list index out of range\nReturn code: 1\nInterpreter Errors: \n";
    assert_eq!(
        (String::from_utf8(output.stdout)?.as_str(), output.status.code()),
        (expected, Some(0))
    );
    Ok(())
}

fn assembly_passes_the_checks() -> Result<(), Failed> {
    let collected =
        "s: str = \"a\"\nwhile len(s) < 99:\n  s = s + input() + s\nprint(s == input())";
    for source in ["print(\"Hi \" + input())\nprint([len(input())] + [2] is None)", collected] {
        let file = tempfile::Builder::new().suffix(".s").tempfile()?;
        std::fs::write(&file, printed("-p all -t riscv", source)?)?;
        let ran = support::output(support::rvkit(["run", "--check"]).arg(file.path()), b"Ada\n")?;
        assert_eq!((String::from_utf8(ran.stderr)?.as_str(), ran.status.code()), ("", Some(0)));
    }
    Ok(())
}

fn warnings_are_in_the_courses_words() -> Result<(), Failed> {
    let source = "x: int = 0\nx = 1\nx = 2\nx + 1\n";
    let expected = "[Warning] Dead code found: The following store operation is unused: x.\n\
                    [Warning] Dead code found: The following expression is unused: x + 1.\n";
    assert_eq!(printed("-p warn", source)?, expected);
    assert!(!printed("-p all", source)?.contains("Warning"));
    Ok(())
}

fn each_stage_prints() -> Result<(), Failed> {
    let stages = ["", "-p type", "-p ir", "-p fold", "-p all"].map(|args| printed(args, GREETER));
    let stages = stages.into_iter().collect::<Result<Vec<_>, _>>()?;
    assert!(stages.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(printed("-p all --print-between-passes", GREETER)?, stages.concat());
    Ok(())
}

fn errors_fail_with_a_place() -> Result<(), Failed> {
    let output = choco_opt("-p warn", "pass\nprint(1 + True)\n")?;
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8(output.stderr)?.contains(":2:7"));
    assert_eq!(choco_opt("-p no-such-pass", "")?.status.code(), Some(2));
    Ok(())
}

fn only_a_loop_links_the_collector() -> Result<(), Failed> {
    let recursive =
        "def f(s: str) -> str:\n  return s if s == \"\" else f(input()) + s\nprint(f(\"a\"))";
    let looping = "while input() != \"\":\n  pass";
    for (source, collects) in [(GREETER, false), (recursive, true), (looping, true)] {
        assert_eq!(printed("-p all", source)?.contains("_collect:"), collects, "{source}");
    }
    Ok(())
}
