//! Options and inputs that do not go together.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        an_assembly_dialect_does_not_reach_compiled_code,
        compiled_code_links_only_with_gnu_assembly,
        a_mistaken_value_is_refused,
        an_error_in_the_runtime_quotes_no_other_file,
    ]
}

const ALLOCATES: &str = "print(len([1, 2] + [len(input())]))\n";

fn an_assembly_dialect_does_not_reach_compiled_code() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.py", ALLOCATES), ("b.smpl", "main { call OutputNum(3) }.")]);
    for words in ["a.py --dialect rars", "a.py --dialect venus", "b.smpl --dialect venus"] {
        assert_eq!(folder.rvkit(&format!("run {words}")).expect(0, &[]).stdout.trim(), "3");
    }
    Ok(())
}

fn compiled_code_links_only_with_gnu_assembly() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.py", ALLOCATES), ("any.s", "f: ret\n")]);
    folder.write("rars.s", &printing("a"));
    assert_eq!(folder.rvkit("run a.py any.s").expect(0, &[]).stdout, "3\n");
    folder.rvkit("build rars.s -c").expect(0, &[]);
    for words in ["rars.s", "rars.o", "any.s --dialect rars"] {
        folder.rvkit(&format!("run a.py {words}")).expect(125, &["cannot be linked with rars"]);
    }
    Ok(())
}

fn an_error_in_the_runtime_quotes_no_other_file() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", ".globl _start, tohost\n_start:\ntohost: nop\n")]);
    folder.rvkit("build a.s -c").expect(0, &[]);
    let clash = |name| format!("`tohost` is defined in both {name} and <runtime>");
    folder.rvkit("build a.o --target bare").expect(1, &[&clash("a.o")]);
    let said = folder.rvkit("build a.s --target bare").expect(1, &[&clash("a.s"), "a.s:3:1"]);
    assert_eq!(said.stderr.matches("a.s:").count(), 1, "{}", said.stderr);
    Ok(())
}

fn a_mistaken_value_is_refused() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.py", ALLOCATES)]);
    folder.rvkit("run a.py --allow-dir missing").expect(125, &["`missing` is none"]);
    folder.rvkit("test . --jobs 513").expect(2, &["1..=512"]);
    Ok(())
}
