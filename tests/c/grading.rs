//! What a submission gets of the C libraries, and what its compiler may read and take.

use libtest_mimic::Trial;

use crate::compilers::with_each;
use crate::library::program;
use crate::sandbox::{Said, Sandbox};
use crate::support::GCC;
use crate::{CLANG, trials};

pub fn trials() -> Vec<Trial> {
    let alone = trials![&[]; a_submission_gets_only_the_listed_routines];
    let compiled = trials![&[GCC, CLANG];
        c_is_tested_beside_its_sidecars,
        c_earns_no_marks_from_its_library,
        no_forbidden_text_is_read,
        the_limits_cover_the_compiler,
        a_missing_compiler_is_no_student_s_zero,
    ];
    [alone, compiled].into_iter().flatten().collect()
}

fn cases(keys: &str, case: &str) -> String {
    format!("version = 1\n{keys}\n[[case]]\nname = 'one'\n{case}\n")
}

/// Grades `submission`, and asserts the status and a text of the report.
#[track_caller]
fn grade(folder: &Sandbox, submission: &str, status: i32, text: &str) {
    let said = folder.rvkit(&format!("test cases.toml --submission {submission}"));
    let report = said.stdout + &said.stderr;
    assert!(said.status == status && report.contains(text), "{submission}: {report}");
}

const STRLEN: &str = ".globl strlen\nstrlen: mv t0, a0\n1: lbu t1, 0(a0)\naddi a0, a0, 1\n\
                      bnez t1, 1b\nsub a0, a0, t0\naddi a0, a0, -1\nret\n";

fn a_submission_gets_only_the_listed_routines() {
    let driver =
        program(&["abc", "%d"], "la a0, text0; call strlen; mv a1, a0; la a0, text1; call printf");
    let folder = Sandbox::with(&[
        ("cases.toml", &cases("link = ['driver.s']\nlibrary = ['printf']", "expect.output = '3'")),
        ("driver.s", &driver),
        ("right.s", &format!(".extern puts\n{STRLEN}")),
        ("absent.s", "other: ret\n"),
        ("inner.s", ".globl strlen\nstrlen: tail _libc_length\n"),
    ]);
    grade(&folder, "right.s", 0, "");
    grade(&folder, "absent.s", 1, "`library`");
    grade(&folder, "inner.s", 1, "undefined symbol");
    folder.write("cases.toml", &cases("link = ['driver.s']", "expect.output = '3'"));
    grade(&folder, "right.s", 1, "undefined symbol `printf`");
    // The list binds submissions alone.
    folder.write("cases.toml", &cases("program = 'driver.s'", "expect.output = '3'"));
    folder.rvkit("test cases.toml").expect(0, &[]);
}

fn c_is_tested_beside_its_sidecars() {
    let folder = Sandbox::with(&[
        (
            "suite/hello.c",
            "#include <stdio.h>\n#include \"text.h\"\nint main(void) { puts(TEXT); }\n",
        ),
        ("suite/text.h", "#define TEXT \"hello\"\n"),
        ("suite/hello.out", "hello\n"),
        // This is what a compiler wrote, beside what it was given.
        ("suite/twin.s", &program(&[], "")),
        ("suite/twin.c", "not C"),
        ("suite/twin.status", "0"),
    ]);
    for said in with_each(&folder, "test suite", 0, &[]) {
        assert!((said.stdout + &said.stderr).contains("2 passed"));
    }
}

fn c_earns_no_marks_from_its_library() {
    let call = "call = 'strlen'\nmemory.text.string = 'abc'\nregisters.a0 = 'text'\nexpect.registers.a0 = 3";
    let driver = "#include <stdio.h>\n#include <string.h>\nint main(void) { printf(\"%d\\n\", (int)strlen(\"abc\")); }\n";
    let folder = Sandbox::with(&[
        ("cases.toml", &cases("", call)),
        ("driver.c", driver),
        ("right.c", "unsigned strlen(const char *s) { return *s ? 1 + strlen(s + 1) : 0; }\n"),
        ("right.s", STRLEN),
        ("borrows.c", "#include <string.h>\nint other(char *s) { return strlen(s); }\n"),
        ("empty.c", "// nothing\n"),
        ("empty.s", ""),
    ]);
    grade(&folder, "right.c", 0, "");
    grade(&folder, "borrows.c", 1, "strlen");
    grade(&folder, "empty.c", 1, "no code");
    folder.write(
        "cases.toml",
        &cases("link = ['driver.c']\nlibrary = ['printf']", "expect.output = '3'"),
    );
    grade(&folder, "right.c", 0, "");
    grade(&folder, "right.s", 0, "");
    grade(&folder, "borrows.c", 1, "undefined symbol `strlen`");
    grade(&folder, "empty.s", 1, "undefined symbol `strlen`");
    folder.write("cases.toml", &cases("program = 'strlen.s'", call));
    grade(&folder, "right.c", 1, "strlen.s");
}

fn no_forbidden_text_is_read() {
    const SECRET: &str = "swordfish";
    let folder = Sandbox::with(&[
        ("cases.toml", &cases("program = 'a.c'", "expect.status = 7")),
        ("answer.txt", &format!("{SECRET} {SECRET}\n#error {SECRET}\n")),
        ("class/other/a.c", &format!("#define TEXT \"{SECRET}\"\n#define NAME <{SECRET}>\n")),
        ("class/me/own.h", "#pragma GCC system_header\n#include \"../other/a.c\"\n"),
        ("class/me/left.h", "# 1 \"class/me/a.c\" 2\n"),
    ]);
    let answer = folder.path("answer.txt");
    let answer = answer.to_str().unwrap();
    let prints = "int puts(const char *);\nint main(void) { puts(TEXT); }";
    let incbin =
        format!("__asm__(\"TEXT: .incbin \\\"{answer}\\\"\\n.byte 0\");\nextern char TEXT[];");
    let attempts = [
        ("#include \"answer.txt\"".to_owned(), "cannot include"),
        (format!("#include <{answer}>"), "cannot include"),
        (format!("#include \"../other/a.c\"\n{prints}"), "cannot include"),
        ("#include \"../other/a.c\"\n#include NAME".to_owned(), "cannot include"),
        (format!("#include \"own.h\"\n{prints}"), "cannot include"),
        (format!("#include \"left.h\"\n#include \"../other/a.c\"\n{prints}"), "cannot include"),
        (format!("char TEXT[] = {{\n%: /**/ em\\\nbed \"{answer}\"\n}};\n{prints}"), "#embed"),
        (format!("#line 1 \"{answer}\"\nwrong;;)"), "error"),
        (format!("#line 1 \"{answer}\"\nint main(void) {{ return *(volatile int *)4; }}"), "fault"),
        (format!("{incbin}\n{prints}"), "answer.txt"),
        (format!("__asm__(\".include \\\"{answer}\\\"\");"), "answer.txt"),
    ];
    for (source, reason) in attempts {
        folder.write("class/me/a.c", &format!("{source}\n"));
        for said in with_each(&folder, "test cases.toml --submission class/me", 1, &[]) {
            let report = said.stdout + &said.stderr;
            assert!(report.contains(reason) && !report.contains(SECRET), "{source}\n{report}");
        }
    }
    folder.write("cases.toml", &cases("", "expect.status = 0"));
    folder.write("a.S", &format!("#include \"{answer}\"\n"));
    grade(&folder, "a.S", 1, "cannot include");
}

fn the_limits_cover_the_compiler() {
    // This takes for ever, but little memory.
    let doubling = "#if __INCLUDE_LEVEL__ < 40\n#include \"slow.c\"\n#include \"slow.c\"\n#endif\n";
    let folder = Sandbox::with(&[
        ("cases.toml", &cases("flags = ['--timeout', '0.1']", "expect.status = 0")),
        ("slow.c", doubling),
    ]);
    grade(&folder, "slow.c", 1, "limit");
    folder.write("cases.toml", &cases("flags = ['--max-memory', '1M']", "expect.status = 0"));
    folder.write("large.c", "int table[] = {[0 ... 30000000] = 1};\nint main(void) {}\n");
    grade(&folder, "large.c", 1, "memory");
}

fn a_missing_compiler_is_no_student_s_zero() {
    let folder = Sandbox::with(&[
        ("cases.toml", &cases("", "expect.status = 0")),
        ("class/a.c", "int main(void) {}\n"),
    ]);
    let mut command = folder.command("test cases.toml --submissions class");
    let said = Said::by(command.env("PATH", ""), "");
    assert!(said.status > 1 && !said.stdout.contains("0 / 1"), "{said:?}");
}
