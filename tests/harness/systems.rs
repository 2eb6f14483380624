//! Start states and calls, which must be the same in rvkit and, through the shim, on QEMU.

use std::fmt::Write;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox};
use crate::support::{self, QEMU};

const QEMU64: &str = "qemu-riscv64";
const LINUX_GCC: &str = "riscv64-linux-gnu-gcc";

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::trials![a_low_address_says_why_it_faults];
    let with_qemu: [(_, fn() -> _); 4] = [
        ("floats_are_spelled_alike", floats_are_spelled_alike),
        ("arguments_lie_where_each_tool_has_them", arguments_lie_where_each_tool_has_them),
        ("only_ripes_prints_64_bits", only_ripes_prints_64_bits),
        ("no_teaching_call_reaches_the_kernel", no_teaching_call_reaches_the_kernel),
    ];
    let trial = |(name, test)| support::trial(format!("systems::{name}"), &[QEMU, QEMU64], test);
    trials.extend(with_qemu.map(trial));
    trials.push(support::trial("systems::static_glibc_runs", &[LINUX_GCC], static_glibc_runs));
    trials
}

/// What `source` prints, which must be the same in rvkit and on QEMU.
#[track_caller]
fn on_both(source: &str, bits: u32, args: &str, input: &str) -> String {
    let folder = Sandbox::with(&[("a.s", source)]);
    folder.rvkit(&format!("build a.s --march rv{bits}im -o a")).expect(0, &[]);
    let mut qemu = Command::new(if bits == 64 { QEMU64 } else { QEMU });
    qemu.arg("a").args(args.split_whitespace()).current_dir(folder.path(""));
    let [ours, theirs] = [folder.command(&format!("run a -- {args}")), qemu]
        .map(|mut command| Said::by(&mut command, input).expect(0, &[]).stdout);
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs, "RV{bits}");
    }
    assert_eq!(ours, theirs);
    ours
}

fn floats_are_spelled_alike() -> Result<(), Failed> {
    let mut random = fastrand::Rng::with_seed(1);
    let corners = "4.9e-324 2.4e-324 1.4e-45 7e-46 1.7976931348623159e308 3.4028236e38 1e999999999 \
                   0e5 1e23 9007199254740993 16777217.0001 1.17549435e-38 0.001 9999999.5 +1.d";
    let mut numbers: Vec<String> = corners.split_whitespace().map(str::to_owned).collect();
    let mut ripes = "# rvkit: dialect ripes\n".to_owned();
    for _ in 0..60 {
        let whole = random.i64(..) >> random.u32(..64);
        let single = f32::from_bits(random.u32(..) & !(1 << random.u32(23..31)));
        numbers.extend([
            format!("{:e}", f64::from_bits(random.u64(..) & !(1 << 52))),
            format!("{single:e}"),
            format!("{whole}"),
            format!("{}", f64::from(random.u16(..)) / 64.0),
            format!("{:e}", 2f64.powi(random.i32(-160..130))),
        ]);
        for value in [single, whole as f32, f32::from(random.u16(..)) / 64.0] {
            let bits = value.to_bits();
            writeln!(ripes, "li a0, {bits:#x}\nli a7, 2\necall\nli a0, 10\nli a7, 11\necall")?;
        }
    }
    let pairs: String = numbers.iter().map(|number| format!("{number}\n{number}\n")).collect();
    let input = format!("{}\n{pairs}", numbers.len());
    for bits in [32, 64] {
        let rars = on_both(include_str!("../cases/system/rars_floats.s"), bits, "", &input);
        assert!(rars.starts_with("4.9E-324 0.0\n0.0 0.0\n1.4E-45 1.4E-45\n"), "{rars}");
        assert_eq!(on_both(&ripes, bits, "", "").lines().count(), 180);
    }
    Ok(())
}

/// The addresses are those of RARS 1.6, and of Venus's source.
fn arguments_lie_where_each_tool_has_them() -> Result<(), Failed> {
    let rars = "mv s0, a1\nli a7, 34\nmv a0, sp\necall\nlw a0, 0(sp)\necall\nlw a0, 4(s0)\necall\n\
                li a7, 4\necall";
    for bits in [32, 64] {
        let printed = on_both(&format!("# rvkit: dialect rars\n{rars}"), bits, "x yz", "");
        assert_eq!(printed, "0x7fffeff00x000000020x7ffffff8yz");
    }
    let venus = "lw s0, 4(a1)\nli a0, 34\necall\nmv a1, s0\nli a0, 34\necall\nli a0, 10\necall";
    assert_eq!(on_both(venus, 32, "bcd", ""), "0x7FFFFFDC0x7FFFFFEA");
    Ok(())
}

fn only_ripes_prints_64_bits() -> Result<(), Failed> {
    let calls = "li a0, 0x1fffffffe\nli a7, 1\necall\nli a7, 36\necall\nli a7, 34\necall";
    let printed = |dialect| on_both(&format!("# rvkit: dialect {dialect}\n{calls}"), 64, "", "");
    assert_eq!(printed("rars"), "-242949672940xfffffffe");
    assert_eq!(printed("ripes"), "858993459085899345900x1fffffffe");
    Ok(())
}

/// RARS's call 35 is Linux's `unlinkat`.
fn no_teaching_call_reaches_the_kernel() -> Result<(), Failed> {
    let start = "# rvkit: dialect rars\n.data\nname: .string \"a\"\n.text\n\
                 li a0, -100\nla a1, name\nli a2, 0\nli a7, 35\n";
    let far = "la t0, far\njr t0\n.text 0x500000\nfar: ecall\nli a7, 10\necall";
    let unaligned = ".option arch, +c\nc.nop\necall";
    for call in ["ecall", ".word 0x73", far, unaligned] {
        let folder = Sandbox::with(&[("a.s", &format!("{start}{call}"))]);
        folder.rvkit("build a.s -o a").expect(0, &[]);
        let said = Said::by(Command::new(QEMU).arg("a").current_dir(folder.path("")), "");
        assert_eq!(said.expect(0, &[]).stdout, format!("{:032b}", -100), "{call}");
        assert!(folder.path("a").exists());
    }
    Ok(())
}

fn a_low_address_says_why_it_faults() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", "sw t0, 16(zero)\nlw t0, 12(zero)\nli a0, 10\necall")]);
    folder.rvkit("run a.s").expect(139, &["a.s:2", "in Venus the program's own code lies there"]);
    folder.write("b.s", "li t0, 0x1000\nsw t0, 0(t0)\nli a7, 10\necall");
    folder.rvkit("run b.s").expect(139, &["no memory in RARS", "`--dialect ripes`"]);
    Ok(())
}

fn static_glibc_runs() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.c", include_str!("glibc.c"))]);
    let mut gcc = Command::new(LINUX_GCC);
    support::stdout(
        gcc.args(["-static", "-O2", "-w", "a.c", "-o", "a"]).current_dir(folder.path("")),
    )?;
    let run = |input| Said::by(&mut folder.command("run a -- note"), input);
    assert_eq!(run("15 22\n").expect(3, &[]).stdout, "2 note 42 2.50\nept 0 1\n1\n1\n0 0\n");
    run("0 0\n").expect(134, &[]);
    Ok(())
}
