//! `rvkit run` against QEMU and Spike, and under a host that is short of address space.

mod operations;
#[path = "../support/mod.rs"]
mod support;
mod traps;
mod vectors;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Failed, Trial};
use rvkit::generate;
use rvkit::isa::{Arch, Xlen};
use support::{GCC, QEMU, output, rvkit, stdout, trial};

const KERNELS: &str = "benches/sim/programs";
const FLOAT_KERNELS: &str = "benches/sim/floats";
const QEMU_64: &str = "qemu-riscv64";

/// With `-N` the text is writable, and shares a page with the data.
const BUILDS: [(&str, &str); 4] = [
    ("-march=rv32im -mabi=ilp32", QEMU),
    ("-march=rv32im -mabi=ilp32 -Os -msave-restore -Wl,-N", QEMU),
    ("-march=rv32gc -mabi=ilp32d", QEMU),
    ("-march=rv64gc_zba_zbb_zbs -mabi=lp64d", QEMU_64),
];

fn main() -> ExitCode {
    let list = |folder| fs::read_dir(folder).expect("tests run in the project's root").flatten();
    let entries = list(KERNELS).chain(list(FLOAT_KERNELS));
    let sources =
        entries.map(|entry| entry.path()).filter(|path| path.extension() == Some("c".as_ref()));
    let mut trials: Vec<_> = sources
        .map(|source| {
            let name = format!("c::{}", source.file_stem().unwrap_or_default().display());
            trial(name, &[GCC, QEMU, QEMU_64], move || agrees_with_qemu(&source))
        })
        .collect();
    trials.extend([
        trial("runs_with_little_address_space", &[GCC, "sh"], runs_with_little_address_space),
        trial("refusals_name_the_cause", &[GCC], refusals_name_the_cause),
        trial("data_is_where_start_up_code_copies_it_from", &[GCC], data_is_loaded_into_flash),
        trial("operations_agree_with_qemu::rv32", &[QEMU], || {
            operations::agree_with_qemu(Xlen::Rv32, QEMU)
        }),
        trial("operations_agree_with_qemu::rv64", &[QEMU_64], || {
            operations::agree_with_qemu(Xlen::Rv64, QEMU_64)
        }),
        trial("a_timeout_ends_a_wait_on_a_pipe", &[], a_timeout_ends_a_wait_on_a_pipe),
        trial("vectors_agree_with_qemu", &[QEMU], vectors::agree_with_qemu),
    ]);
    // No distribution packages Spike, so CI may lack it.
    let with_spike = [
        Trial::test("the_trace_is_spikes", the_trace_is_spikes),
        Trial::test("traps_agree_with_spike", traps::agree_with_spike),
    ];
    trials.extend(with_spike.map(|it| it.with_ignored_flag(which::which("spike").is_err())));
    support::main(trials)
}

fn compile(source: &Path, flags: &str, folder: &Path) -> Result<PathBuf, Failed> {
    let elf = folder.join("program");
    let mut gcc = Command::new(GCC);
    gcc.args(["-O2", "-fno-math-errno", "-ffreestanding", "-nostdlib", "-static", "-DPERCENT=1"])
        .args(flags.split(' '));
    stdout(gcc.arg(source).args(["-lgcc", "-o"]).arg(&elf))?;
    Ok(elf)
}

/// Both engines give QEMU's output and status, and the same count and registers as each other.
fn agrees_with_qemu(source: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    // Without floating point, those kernels would need a library.
    let skipped = if source.starts_with(FLOAT_KERNELS) { 2 } else { 0 };
    for (flags, qemu) in BUILDS.into_iter().skip(skipped) {
        let elf = compile(source, flags, folder.path())?;
        let expected = output(Command::new(qemu).arg(&elf), b"")?;
        let stats = folder.path().join("stats.json");
        let mut reports = Vec::new();
        for engine in ["auto", "interpret"] {
            let found =
                output(rvkit(["run", "--engine", engine, "--stats"]).arg(&stats).arg(&elf), b"")?;
            assert!(
                found == expected,
                "{flags}, {engine}: {}",
                String::from_utf8_lossy(&found.stderr)
            );
            reports.push(fs::read_to_string(&stats)?);
        }
        assert_eq!(reports[0], reports[1], "{flags}");
    }
    Ok(())
}

fn runs_with_little_address_space() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let elf =
        compile(&Path::new(KERNELS).join("switch.c"), "-march=rv32im -mabi=ilp32", folder.path())?;
    let expected = stdout(rvkit(["run"]).arg(&elf))?;
    // The first has no room for guest memory, and the second none for the translator's table.
    for kibibytes in [200_000, 6_000_000] {
        let script = format!("ulimit -v {kibibytes} && exec \"$0\" run \"$1\"");
        let found = stdout(
            Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_rvkit")]).arg(&elf),
        )?;
        assert_eq!(found, expected);
    }
    Ok(())
}

/// The pipes stay open, and nobody reads or writes their other ends.
fn a_timeout_ends_a_wait_on_a_pipe() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let calls = |call| format!("_start: la a1, _start; li a2, 8; {call}; ecall; j _start");
    let programs = [
        ("reads.s", calls("li a0, 0; li a7, 63")),
        ("writes.s", calls("li a0, 1; li a7, 64")),
        ("complains.s", calls("li a0, 2; li a7, 64")),
        ("writes.smpl", "main { while 0 < 1 do call OutputNum(7) od }.".to_owned()),
    ];
    let mut children = Vec::new();
    for (name, text) in programs {
        let source = folder.path().join(name);
        fs::write(&source, text)?;
        let target = if name.ends_with(".smpl") { "dlx" } else { "linux" };
        let mut command = rvkit(["run", "--timeout", "0.3", "--target", target]);
        command.arg(source).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        children.push((name, command.spawn()?));
    }
    for (name, mut child) in children {
        let _open_input = child.stdin.take();
        assert_eq!(child.wait()?.code(), Some(124), "{name}");
    }
    Ok(())
}

fn refusals_name_the_cause() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("program.c");
    for (flags, code, status, cause) in [
        ("-march=rv64i -mabi=lp64 -mcmodel=medany -Ttext=0x200000000", "nop", 125, "low 4 GiB"),
        ("-march=rv32i_zve32x -mabi=ilp32", "vsetvli a0, a0, e8, m1, ta, ma", 132, "only e32"),
        ("-march=rv32if -mabi=ilp32", "fsrmi 5; fadd.s fa0, fa0, fa0", 132, "`frm`"),
        ("-march=rv32ia -mabi=ilp32", "addi a0, sp, 2; amoor.w a0, a0, (a0)", 135, "multiple of 4"),
        ("-march=rv32i -mabi=ilp32", ".word 0x00053503", 132, "RV64"),
    ] {
        fs::write(&source, format!("void _start(void) {{ __asm__(\"{code}\"); }}"))?;
        let found = output(rvkit(["run"]).arg(compile(&source, flags, folder.path())?), b"")?;
        let said = String::from_utf8(found.stderr)?;
        assert!(found.status.code() == Some(status) && said.contains(cause), "{code}: {said}");
    }
    Ok(())
}

/// picolibc's own link puts the data's first values in flash, and its start-up code copies them.
fn data_is_loaded_into_flash() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [source, elf] = ["program.c", "program"].map(|name| folder.path().join(name));
    let exit =
        r#"void _exit(int s) { __asm__("mv a0, %0; li a7, 93; ecall" :: "r"(s)); for (;;); }"#;
    fs::write(
        &source,
        format!("{exit} volatile int status = 7; int main(void) {{ return status; }}"),
    )?;
    let flags = "-march=rv32im -mabi=ilp32 --specs=picolibc.specs --crt0=hosted -Wl,--defsym=__ram_size=0x1000";
    stdout(Command::new(GCC).args(flags.split(' ')).arg(&source).arg("-o").arg(&elf))?;
    assert_eq!(output(rvkit(["run"]).arg(&elf), b"")?.status.code(), Some(7));
    Ok(())
}

/// Spike's lines for user mode are ours, but for the calls, which trap there and so are not logged.
fn the_trace_is_spikes() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [source, elf, ours, theirs] =
        ["a.s", "a.elf", "ours", "theirs"].map(|name| folder.path().join(name));
    for seed in 0..4 {
        let options =
            generate::Options { arch: Arch::RV32IM, is_hosted: true, ..Default::default() };
        fs::write(&source, generate::generate(seed, options))?;
        stdout(rvkit(["build", "--target", "bare"]).arg(&source).arg("-o").arg(&elf))?;
        output(rvkit(["run", "--trace"]).arg(&ours).arg(&elf), b"")?;
        let log = format!("--log={}", theirs.display());
        output(
            Command::new("spike").args(["--isa=rv32im_zicclsm", "--log-commits", &log]).arg(&elf),
            b"",
        )?;
        let (ours, theirs) = (fs::read_to_string(&ours)?, fs::read_to_string(&theirs)?);
        let theirs: Vec<_> =
            theirs.lines().filter(|line| line.starts_with("core   0: 0 ")).collect();
        let ours: Vec<_> = ours.lines().filter(|line| !line.contains("(0x00000073)")).collect();
        assert!(theirs.len() > 50 && ours.len() >= theirs.len(), "seed {seed}");
        // The two come through the boot stub by different ways.
        assert_eq!(ours[ours.len() - theirs.len()..], theirs, "seed {seed}");
    }
    Ok(())
}
