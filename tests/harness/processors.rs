//! What a processor's tests need: images, commit logs, signatures and random programs.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::Sandbox;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        an_image_holds_the_program_alone,
        an_image_is_built_for_a_board,
        a_log_is_held_to_each_field,
        a_log_may_end_as_a_test_bench_ends,
        a_log_with_no_commits_in_sight_is_refused,
        a_random_program_keeps_to_its_architecture,
        a_flat_board_starts_as_a_bare_core_does,
        stats_give_the_instruction_mix,
    ]
}

fn an_image_holds_the_program_alone() -> Result<(), Failed> {
    let folder =
        Sandbox::with(&[("a.s", ".data\nx: .word 7\n.byte 1\n.text\nli t0 5\nlui t1, %hi(x)\n")]);
    let image =
        |flags: &str| folder.rvkit(&format!("build a.s --emit {flags}")).expect(0, &[]).stdout;
    assert_eq!(image("hex --data-address 0x2000"), "00500293\n00002337\n");
    assert_eq!(
        image("logisim --text-address 0 --data-address 0"),
        "v2.0 raw\n00500293\n00000337\n"
    );
    assert_eq!(
        image("hex --section data --text-address 0 --data-address 0"),
        "00000007\n00000001\n"
    );
    assert_eq!(image("bin --section data"), "\x07\0\0\0\x01");
    let records =
        ":020000040001F9\n:04FFFC0007000000FA\n:020000040002F8\n:0100000001FE\n:00000001FF\n";
    assert_eq!(image("ihex --section data --data-address 0x1fffc"), records);
    Ok(())
}

fn an_image_is_built_for_a_board() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("a.s", "csrwi tohost 5\n"),
        ("b.s", ".equ tohost, 0x780\ncsrwi tohost, 5"),
    ]);
    let image = |words: &str| folder.rvkit(&format!("build {words}")).expect(0, &[]).stdout;
    assert_eq!(image("a.s --board flat --emit hex"), "51e2d073\n");
    assert_eq!(image("b.s --board flat --emit hex"), "7802d073\n");
    assert!(image("a.s --board virt --emit ihex").starts_with(":0200000480007A\n:04000000"));
    folder.rvkit("run a.s --board flat").expect(0, &[]);
    folder.rvkit("build a.s --board round").expect(1, &["no board"]);
    Ok(())
}

const STORES: &str =
    ".globl _start\n_start: li t0, 5\nsh t0, -2(sp)\nlh a0, -2(sp)\nli a7, 93\necall\n";

fn a_log_is_held_to_each_field() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", STORES)]);
    folder.rvkit("run a.s --trace right.log").expect(5, &[]);
    let right = folder.read("right.log");
    let lines: Vec<&str> = right.split_inclusive('\n').collect();
    let rows = [
        (
            format!("\u{feff}{}$finish\n", right.replace('\n', "\r\n").replace(": 0 ", ": 3 ")),
            0,
            "agree",
        ),
        (lines[..4].concat(), 0, "agree"),
        (right.replace("x5  0x00000005", "x5  0x00000006"), 1, "writes 0x00000006 to t0"),
        (right.replace("x10 0x00000005", "x10 0xxxxxxxxx"), 1, "`lh a0, -2(sp)` at a.s:4"),
        (right.replace(" 0x0005", " 0x00000005"), 1, "stores 0x00000005"),
        (right.replace("(0x00500293)", "(0x00500313)"), 1, "fetches 0x00500313"),
        ([lines[0], lines[2]].concat(), 1, "the one before is `addi t0, zero, 5`"),
        (lines[..2].concat(), 1, "has ended"),
        (right.repeat(2), 1, "exited with status 5"),
        ("nothing\n".into(), 1, "the log has no line"),
    ];
    for (log, status, message) in rows {
        folder.write("core.log", &log);
        folder.rvkit("crosscheck a.s --against-trace core.log").expect(status, &[message]);
    }
    Ok(())
}

fn a_log_may_end_as_a_test_bench_ends() -> Result<(), Failed> {
    let first = "core 0: 0x0 (0x00500293) x5 0x5\n";
    let rows = [("", "core 0: 0x4 (0xxxxxxxxx)\n"), ("end: j end", "core 0: 0x4 (0x6f)\n")];
    for (ending, line) in rows {
        let program = format!("li t0, 5\n{ending}");
        let folder = Sandbox::with(&[("a.s", &program), ("core.log", &[first, line].concat())]);
        folder.rvkit("crosscheck a.s --text-address 0 --against-trace core.log").expect(0, &[]);
    }
    Ok(())
}

fn a_log_with_no_commits_in_sight_is_refused() -> Result<(), Failed> {
    let chatter = format!("{:1023}\n", "waiting").repeat(65 << 10);
    let folder = Sandbox::with(&[("a.s", "li t0, 5"), ("core.log", &chatter)]);
    folder
        .rvkit("crosscheck a.s --text-address 0 --against-trace core.log")
        .expect(1, &["no line of the 64 MiB up to line 65537 is a commit"]);
    Ok(())
}

fn a_random_program_keeps_to_its_architecture() -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    for march in ["rv32i", "rv32imc_zicond", "rv64i", "rv64gcb"] {
        folder.rvkit(&format!("generate --march {march} --seed 5 --count 2 -o t")).expect(0, &[]);
        let printed = folder.rvkit(&format!("generate --march {march} --seed 6")).stdout;
        assert_eq!(printed, folder.read("t/6.s"));
        // Where the host puts the stack and the arguments makes no difference.
        let signature = |words: &str| {
            folder.rvkit(&format!("run --march {march} --signature s.txt {words}")).expect(0, &[]);
            folder.read("s.txt")
        };
        let first = signature("t/5.s");
        assert!(first.lines().count() > 50 && first.lines().all(|line| line.len() == 8));
        assert_eq!(first, signature("t/5.s --engine interpret -- an argument"));
        assert_ne!(first, signature("t/6.s"));
    }
    Ok(())
}

fn a_flat_board_starts_as_a_bare_core_does() -> Result<(), Failed> {
    let log =
        "core 0: 0x0 (0xfff10113) x2 0xffffffff\ncore 0: 0x4 (0x02202423) mem 0x28 0xffffffff\n";
    let folder = Sandbox::with(&[("a.s", "addi sp sp -1\nsw sp 40(x0)\n"), ("core.log", log)]);
    let command = "crosscheck a.s --text-address 0 --against-trace core.log";
    folder.rvkit(command).expect(1, &["writes 0xffffffff to sp"]);
    folder.rvkit(&format!("{command} --board flat")).expect(0, &["over 2 instructions"]);
    // Nothing runs after the last instruction.
    for dialect in ["rars", "venus", "ripes"] {
        folder.write("b.s", "addi a0, x0, -1\n");
        let words = format!("run b.s --board flat --dialect {dialect} --trace b.log");
        folder.rvkit(&words).expect(0, &[]);
        assert_eq!(folder.read("b.log").lines().count(), 1, "{dialect}");
    }
    Ok(())
}

fn stats_give_the_instruction_mix() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", STORES)]);
    folder.rvkit("run a.s --stats s.json").expect(5, &[]);
    let stats: serde_json::Value = serde_json::from_str(&folder.read("s.json"))?;
    let kinds = ["integer", "load", "store", "system", "branch"];
    assert_eq!(kinds.map(|kind| stats["mix"][kind].as_u64()), [2, 1, 1, 1, 0].map(Some));
    Ok(())
}
