//! `rvkit run` against QEMU and Spike, and under a host that is short of address space.

#[path = "../support/random_program.rs"]
mod random_program;
#[path = "../support/mod.rs"]
mod support;
mod vectors;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::Failed;
use support::{GCC, QEMU, output, rvkit, stdout, trial};

const KERNELS: &str = "benches/sim/programs";

fn main() -> ExitCode {
    let entries = fs::read_dir(KERNELS).expect("tests run in the project's root").flatten();
    let sources =
        entries.map(|entry| entry.path()).filter(|path| path.extension() == Some("c".as_ref()));
    let mut trials: Vec<_> = sources
        .map(|source| {
            let name = format!("c::{}", source.file_stem().unwrap_or_default().display());
            trial(name, &[GCC, QEMU], move || agrees_with_qemu(&source))
        })
        .collect();
    trials.extend([
        trial("runs_with_little_address_space", &[GCC, "sh"], runs_with_little_address_space),
        trial("refusals_name_the_flags", &[GCC], refusals_name_the_flags),
        trial("a_timeout_ends_a_wait_on_a_pipe", &[], a_timeout_ends_a_wait_on_a_pipe),
        trial("vectors_agree_with_qemu", &[QEMU], vectors::agree_with_qemu),
        // No distribution packages Spike, so CI may lack it.
        libtest_mimic::Trial::test("the_trace_is_spikes", the_trace_is_spikes)
            .with_ignored_flag(which::which("spike").is_err()),
    ]);
    support::main(trials)
}

fn compile(source: &Path, flags: &str, folder: &Path) -> Result<PathBuf, Failed> {
    let elf = folder.join("program");
    let mut gcc = Command::new(GCC);
    gcc.args(["-O2", "-ffreestanding", "-nostdlib", "-static", "-DPERCENT=1"])
        .args(flags.split(' '));
    stdout(gcc.arg(source).args(["-lgcc", "-o"]).arg(&elf))?;
    Ok(elf)
}

/// Both engines give QEMU's output and status, and the same count and registers as each other.
fn agrees_with_qemu(source: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    // With `-N` the text is writable, and shares a page with the data.
    for flags in
        ["-march=rv32im -mabi=ilp32", "-march=rv32im -mabi=ilp32 -Os -msave-restore -Wl,-N"]
    {
        let elf = compile(source, flags, folder.path())?;
        let expected = output(Command::new(QEMU).arg(&elf), b"")?;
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

fn refusals_name_the_flags() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("square.c");
    fs::write(&source, "void _start(void) { volatile float x = 2; x *= x; }")?;
    for (flags, status, cause) in [
        ("-march=rv64im -mabi=lp64", 125, "RV64"),
        ("-march=rv32imac -mabi=ilp32", 125, "compressed"),
        ("-march=rv32imf -mabi=ilp32f", 132, "floating-point"),
    ] {
        let found = output(rvkit(["run"]).arg(compile(&source, flags, folder.path())?), b"")?;
        let said = String::from_utf8(found.stderr)?;
        assert_eq!(found.status.code(), Some(status), "{said}");
        assert!(said.contains(cause) && said.contains("-march=rv32im -mabi=ilp32"), "{said}");
    }
    Ok(())
}

/// Spike's lines for user mode are ours, but for the calls, which trap there and so are not logged.
fn the_trace_is_spikes() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [source, elf, ours, theirs] =
        ["a.s", "a.elf", "ours", "theirs"].map(|name| folder.path().join(name));
    for seed in 0..4 {
        fs::write(&source, random_program::generate(seed))?;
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
