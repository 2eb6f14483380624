//! What assembly assignments need: finding what was handed in, and the keys of a case file.

use std::io::Write;

use libtest_mimic::{Failed, Trial};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::sandbox::{Said, Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        packaging_costs_no_points,
        a_zip_file_writes_nothing_outside,
        a_program_may_be_several_files,
        instructions_and_calls_can_be_forbidden,
        memory_behind_a_pointer_and_a_binary_file_are_compared,
        floats_are_compared_within_a_tolerance,
        a_submission_is_rv32_unless_the_suite_says_otherwise,
        a_case_defines_symbols,
        a_case_looks_at_lamps,
        a_mistake_in_one_file_costs_only_its_cases,
        a_hole_in_a_file_counts_as_output,
        a_case_types_keys_and_looks_at_devices,
        the_nth_call_can_be_made_to_fail,
        a_failure_opens_in_the_debugger,
    ]
}

fn write_zip(folder: &Sandbox, name: &str, files: &[(&str, &str)]) -> Result<(), Failed> {
    folder.write(name, "");
    let mut zip = ZipWriter::new(std::fs::File::create(folder.path(name))?);
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for (name, text) in files {
        zip.start_file(*name, options)?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish().map(drop)?)
}

/// A case file with `head` and one case, beside the program `p.s`.
fn with_case(head: &str, case: &str, program: &str) -> Sandbox {
    let cases = format!("version = 2\nprogram = 'p.s'\n{head}\n[[case]]\nname = 'c'\n{case}\n");
    Sandbox::with(&[("c.toml", &cases), ("p.s", program)])
}

fn packaging_costs_no_points() -> Result<(), Failed> {
    let right = &printing("a");
    let folder = with_case("", "expect.output = 'a'", "");
    for name in ["deep/lab/1/p.s", "upper/P.S", "txt/p.s.txt", "one.s.txt", "bare.txt"] {
        folder.write(&format!("in/{name}"), right);
    }
    let zipped =
        [("lab/p.s", ".include \"more.s\""), ("lab/more.s", right), ("__MACOSX/lab/p.s", "")];
    write_zip(&folder, "in/zipped.zip", &zipped)?;
    write_zip(&folder, "in/wrapped/upload.ZIP", &[("P.s.TXT", right)])?;
    folder.rvkit("test c.toml --submissions in").expect(0, &["7 passed"]);

    for name in ["two/new/p.s", "two/old/p.s", "none/q.s", "none/notes.pdf", "torn.zip"] {
        folder.write(&format!("in/{name}"), right);
    }
    let complaints =
        ["more than one `p.s`: new/p.s, old/p.s", "no `p.s` among notes.pdf, q.s", "cannot unpack"];
    folder.rvkit("test c.toml --submissions in").expect(1, &complaints);
    Ok(())
}

fn a_zip_file_writes_nothing_outside() -> Result<(), Failed> {
    let folder = with_case("", "expect.status = 0", "");
    folder.write("scratch/kept", "");
    let absolute = folder.path("escaped").display().to_string();
    write_zip(&folder, "a.zip", &[("p.s", "nop"), ("../../escaped", ""), (&absolute, "")])?;
    let mut command = folder.command("test c.toml --submission a.zip");
    Said::by(command.env("TMPDIR", folder.path("scratch")), "").expect(0, &[]);
    assert_eq!(folder.path("scratch").read_dir()?.count(), 1);
    assert!(!folder.path("escaped").exists());
    Ok(())
}

fn a_program_may_be_several_files() -> Result<(), Failed> {
    let cases = "version = 2\nprogram = ['f.s', 'g.s']\n\
                 [[case]]\nname = 'c'\ncall = 'f'\nexpect.registers.a0 = 5\n";
    let folder = Sandbox::with(&[
        ("c.toml", cases),
        ("in/both/src/f.s", "f: j g"),
        ("in/both/src/g.s", ".globl g\ng: li a0, 5\nret"),
        ("in/one/f.s", "f: li a0, 5\nret"),
    ]);
    folder.rvkit("test c.toml --submissions in").expect(1, &["no `g.s` among f.s", "1 passed"]);
    Ok(())
}

fn instructions_and_calls_can_be_forbidden() -> Result<(), Failed> {
    let head = "link = ['given.s']\nforbid = { instructions = ['mul', 'neg'], calls = ['square'] }";
    let case = "call = 'f'\nregisters.a0 = 2\nexpect.registers.a0 = 4";
    let rows = [
        ("add a0, a0, a0", 0, "1 passed"),
        ("j indirect", 0, "1 passed"),
        ("add a0, a0, a0\nret\nMUL a0, a0, a0", 1, "p.s:3: the instruction `mul` is forbidden"),
        ("neg t0, a0\nsub a0, a0, t0", 1, "the pseudo-instruction `neg` is forbidden"),
        ("\n# rvkit: dialect gnu\n.word 0x02a50533", 1, "this runs `mul`, which is forbidden"),
        ("la t0, square\njr t0", 1, "this calls `square`, which is forbidden"),
    ];
    let given = ".globl square, indirect\nindirect: j square\nsquare: mul a0, a0, a0\nret\n";
    for (body, status, message) in rows {
        let folder = with_case(head, case, &format!("f: {body}\nret\n"));
        folder.write("given.s", given);
        folder.rvkit("test c.toml --submission p.s").expect(status, &[message]);
    }
    let plain = |body| with_case("forbid.pseudo = true", case, body).rvkit("test c.toml");
    plain("f: slli a0, a0, 1\njalr zero, 0(ra)").expect(0, &[]);
    plain("f: lw a0, x\njalr zero, 0(ra)\n.data\nx: .word 4").expect(1, &["`lw` is forbidden"]);
    let misspelt = with_case("forbid.instructions = ['mull']", case, "");
    misspelt.rvkit("test c.toml").expect(1, &["an instruction that does not exist"]);
    Ok(())
}

fn memory_behind_a_pointer_and_a_binary_file_are_compared() -> Result<(), Failed> {
    let program = ".data\nname: .asciz \"m.bin\"\nm: .word 1, 0xa0d\np: .word m\n.text\n\
        f: la a0, name\nli a1, 1\nli a7, 1024\necall\nla a1, m\nli a2, 8\nli a7, 64\necall\nla a0, m\nret\n";
    let test = |expectation: &str| {
        let folder = with_case("", &format!("call = 'f'\n[case.expect]\n{expectation}"), program);
        folder.write("right.bin", "\x01\0\0\0\r\n\0\0");
        folder.write("short.bin", "\x01\0\0\0");
        folder.rvkit("test c.toml")
    };
    test("memory = { '*a0'.words = [1, 0xa0d], '*p+4'.words = [0xa0d] }").expect(0, &[]);
    test("memory.'*a0'.words = [1, 2]").expect(1, &["*a0[1] is 2573, not 2"]);
    test("memory.'*a2'.words = [1]").expect(1, &["the memory at `*a2` cannot be read"]);
    test("files.'m.bin'.same_as = 'right.bin'").expect(0, &[]);
    test("files.'m.bin'.same_as = 'short.bin'").expect(1, &["`m.bin` has 8 bytes, not 4"]);
    test("files.'m.bin'.words = [1, 10]").expect(1, &["m.bin[1] is 2573, not 10"]);
    Ok(())
}

fn floats_are_compared_within_a_tolerance() -> Result<(), Failed> {
    let program = "f: fdiv.s fa0, fa0, fa1\nfsw fa0, 0(a0)\nfadd.d fa2, fa2, fa2\nret\n";
    let case = "call = 'f'\ncheck = true\nmemory.x.floats = [0]\n\
        registers = { a0 = 'x', fa0.float = 1, fa1.float = 3, fa2.double = 0.25 }\n\
        expect.registers = { fa0.float = 0.333, fa2.double = 0.5 }\nexpect.memory.x.floats = [0.333]\n";
    let complaints = ["fa0 is 0.33333334, not 0.333", "x[0] is 0.33333334, not 0.333"];
    with_case("", case, program).rvkit("test c.toml").expect(1, &complaints);
    let tolerant = format!("{case}expect.tolerance = 0.001");
    with_case("", &tolerant, program).rvkit("test c.toml").expect(0, &[]);
    let printed = "expect = { output = 'x = 0.333', tolerance = 0.001 }";
    with_case("", printed, &printing("x = 0.33333")).rvkit("test c.toml").expect(0, &[]);
    Ok(())
}

fn a_submission_is_rv32_unless_the_suite_says_otherwise() -> Result<(), Failed> {
    let program = "f: ld t0, 0(a0)\nadd a0, t0, a1\nret\n";
    let case = "call = 'f'\nmemory.x.dwords = ['0x8000_0000_0000_0000']\n\
                registers = { a0 = 'x', a1 = -1 }\nexpect.registers.a0 = 0x7fff_ffff_ffff_ffff";
    let folder = with_case("", case, program);
    folder.rvkit("test c.toml --submission p.s").expect(1, &["does not build"]);
    folder.rvkit("test c.toml --submission p.s --march rv64i").expect(0, &[]);
    folder.write("p.s", "# rvkit: dialect gnu\nf: .word 0x02a50533\nret");
    folder.rvkit("test c.toml --submission p.s --march rv64i").expect(1, &["`mul"]);
    Ok(())
}

fn a_case_types_keys_and_looks_at_devices() -> Result<(), Failed> {
    // The key's code becomes the second pixel, and the segments of both digits.
    let program = "li t0, 0xffff0000\nwait: lw t1, 0(t0)\nbeqz t1, wait\nlw t1, 4(t0)\n\
        sb t1, 16(t0)\nsb t1, 17(t0)\nli t0, 0x10010000\nsw t1, 4(t0)\n";
    let flags = "flags = ['--dialect', 'rars', '--display', '2x1']";
    let case =
        |key| format!("keys = '1ms type {key}'\nexpect = {{ screen = 's.png', digits = '44' }}");
    let folder = with_case(flags, &case('f'), program);
    folder.write("keys", "1ms type f");
    folder
        .rvkit("run p.s --dialect rars --display 2x1 --keys keys --screenshot s.png")
        .expect(0, &[]);
    folder.rvkit("test c.toml").expect(0, &["1 passed"]);
    folder.write("c.toml", &folder.read("c.toml").replace("type f", "type m"));
    folder
        .rvkit("test c.toml")
        .expect(1, &[r#"the digits show "55", not "44""#, "first at x 1, y 0"]);
    assert_eq!(folder.path("s.failures").read_dir()?.count(), 2);
    Ok(())
}

fn a_case_looks_at_lamps() -> Result<(), Failed> {
    let board = "version = 1\n[device]\n\
        lamps = [{ address = 0xffff_c000, count = 4 }, { address = 0xffff_c004, count = 2 }]";
    let test = |rows: &str| {
        let case = format!("expect.lamps = \"{rows}\"");
        let program = "li t0, 0xffffc000\nli t1, 3\nsb t1, 0(t0)\nli t1, 2\nsb t1, 4(t0)\n";
        let folder = with_case("flags = ['--board', 'b.board']", &case, program);
        folder.write("b.board", board);
        folder.rvkit("test c.toml")
    };
    test(r"0011\n10\n").expect(0, &["1 passed"]);
    test(r"1100\n10").expect(1, &[r#"the lamps show "0011\n10", not "1100\n10""#]);
    Ok(())
}

/// The example is a project of several files, with a case for each way in which a call can fail.
fn a_mistake_in_one_file_costs_only_its_cases() -> Result<(), Failed> {
    let (example, folder) = (std::path::absolute("examples/classify")?, Sandbox::with(&[]));
    let mistakes = [
        ("right", "", "", "", "16 / 16"),
        ("typo", "dot.s", "mul", "mull", "10 / 16"),
        ("unchecked", "read_matrix.s", "beqz a0, no_memory", "", "15 / 16"),
        ("leaky", "classify.s", "call free", "", "13 / 16"),
    ];
    for (student, file, right, wrong, _) in mistakes {
        for entry in example.join("solution").read_dir()? {
            let name = entry?.file_name().display().to_string();
            let text = std::fs::read_to_string(example.join("solution").join(&name))?;
            let text = if name == file { text.replacen(right, wrong, 1) } else { text };
            folder.write(&format!("in/{student}/src/{name}"), &text);
        }
    }
    let mut command = folder.command("test --submissions in");
    let table = Said::by(command.arg(example.join("cases.toml")), "").expect(1, &[]).stderr;
    for (student, .., mark) in mistakes {
        assert!(table.lines().any(|it| it.starts_with(student) && it.contains(mark)), "{table}");
    }
    Ok(())
}

fn a_hole_in_a_file_counts_as_output() -> Result<(), Failed> {
    // `openat`, `lseek` and `write`.
    let program = ".data\nname: .asciz \"f\"\n.text\nli a0, -100\nla a1, name\nli a2, 0x41\n\
        li a7, 56\necall\nmv s0, a0\nli a1, 20000\nli a2, 0\nli a7, 62\necall\n\
        mv a0, s0\nla a1, name\nli a2, 1\nli a7, 64\necall\nli a0, 0\nli a7, 93\necall\n";
    let flags = "flags = ['--dialect', 'gnu', '--march', 'rv64i']";
    let folder = with_case(flags, "expect.status = 0", program);
    folder.rvkit("test c.toml --max-output 30K").expect(0, &[]);
    folder.rvkit("test c.toml --max-output 10K").expect(1, &["output limit"]);
    Ok(())
}

fn a_case_defines_symbols() -> Result<(), Failed> {
    let case = |n| format!("call = 'f'\ndefine.N = {n}\nexpect.registers.a0 = {n}\n");
    let cases = format!("{}[[case]]\nname = 'd'\n{}", case(2), case(3));
    let folder = with_case("", &cases, "f: li a0, 0\n.rept N\naddi a0, a0, 1\n.endr\nret\n");
    folder.rvkit("test c.toml -j1").expect(0, &["2 passed"]);
    folder.rvkit("check p.s --define N=0x10").expect(0, &[]);
    Ok(())
}

fn the_nth_call_can_be_made_to_fail() -> Result<(), Failed> {
    // Venus's calls, with the result of each shifted into a bit of the status.
    let call = |arguments: &str| {
        format!("{arguments}\necall\nslti a0, a0, 1\nslli s0, s0, 1\nor s0, s0, a0\n")
    };
    let (malloc, open) =
        (call("li a0, 0x3cc\nli a6, 1\nli a1, 8"), call("li a0, 13\nla a1, name\nli a2, 1"));
    let program = format!(
        ".data\nname: .asciiz \"m\"\n.text\n{malloc}{malloc}{open}{open}mv a1, s0\nli a0, 17\necall\n"
    );
    for (failing, status) in
        [("", 0), ("allocation = 2", 0b0100), ("allocation = 1, open = 1", 0b1010)]
    {
        let case = format!("fail = {{ {failing} }}\nexpect.status = {status}");
        with_case("", &case, &program).rvkit("test c.toml --dialect venus").expect(0, &[]);
    }
    Ok(())
}

fn a_failure_opens_in_the_debugger() -> Result<(), Failed> {
    let case = "call = 'f'\nmemory.x.words = [7, 8]\nregisters.a0 = 'x'\nexpect.registers.a0 = 7";
    let folder = with_case("", case, "");
    write_zip(&folder, "a b.zip", &[("lab/p.s", "nop\nf: lw a0, 4(a0)\nret\n")])?;
    let said = folder.rvkit("test c.toml --submission 'a b.zip' --max-steps 99 --march rv32i");
    let (_, rest) = said.stderr.split_once("to debug: rvkit ").ok_or(said.stderr.clone())?;
    let command = rest.lines().next().unwrap_or_default();
    folder.write("script", "list\ncontinue\nprint a0\n");
    let transcript = folder.rvkit(&format!("{command} --script script")).expect(0, &[]).stdout;
    for text in ["lw a0, 4(a0)", "returned to the test case", "= 8"] {
        assert!(transcript.contains(text), "no {text:?} in {transcript}");
    }
    Ok(())
}
