//! Times rvkit beside QEMU, native code and Spike, as whole processes.
//!
//! `cargo bench --bench sim -- [PART]...`, where a part is `kernels`, `floats`, `large`, `start`,
//! `spike`, `interrupts`, `cliffs`, `devices`, a folder or an ELF file. A folder holds `NAME.elf`
//! files, each perhaps with a host build `NAME.native`. An ELF file is run under each option that
//! watches. With no part, all that have a name run.
//!
//! It needs qemu-user, gcc for RISC-V and for the host, GNU time, Spike and qemu-system-riscv32.

mod cliffs;
mod devices;
mod large;
#[path = "../support/mod.rs"]
mod support;
mod watching;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rvkit::sim::Image;
use support::{Result, arguments, files_in, geometric_mean, race, stem, succeed};

const RVKIT: &str = env!("CARGO_BIN_EXE_rvkit");
const QEMU: &str = "qemu-riscv32";
const GCC: [&str; 4] = ["riscv64-unknown-elf-gcc", "-O2", "-fno-math-errno", "-ffreestanding"];

/// A set of kernels, and the flags that it is built with at each width.
struct Kernels {
    folder: &'static str,
    builds: [[&'static str; 2]; 2],
    /// Spike's ISA string for the first build.
    spike: &'static str,
}

const RV64GC: [&str; 2] = ["-march=rv64gc", "-mabi=lp64d"];
const INTEGER: Kernels = Kernels {
    folder: concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sim/programs"),
    builds: [["-march=rv32im", "-mabi=ilp32"], RV64GC],
    spike: "--isa=rv32im_zicclsm",
};
const FLOAT: Kernels = Kernels {
    folder: concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sim/floats"),
    builds: [["-march=rv32gc", "-mabi=ilp32d"], RV64GC],
    spike: "--isa=rv32gc_zicclsm",
};

fn main() -> Result<()> {
    let mut parts: Vec<_> = arguments().collect();
    if parts.is_empty() {
        parts = ["kernels", "floats", "large", "start", "spike", "interrupts", "cliffs", "devices"]
            .map(String::from)
            .into();
    }
    for part in parts {
        println!("\n{part}");
        let scratch = tempfile::tempdir()?;
        let bench = Bench { scratch: scratch.path() };
        match part.as_str() {
            "kernels" => bench.kernels(&INTEGER)?,
            "floats" => bench.kernels(&FLOAT)?,
            "large" => bench.large()?,
            "start" => bench.start()?,
            "spike" => {
                bench.interpreter(&INTEGER)?;
                bench.interpreter(&FLOAT)?;
                bench.trace()?;
            }
            "interrupts" => bench.interrupts()?,
            "cliffs" => bench.cliffs()?,
            "devices" => bench.devices()?,
            elf if elf.ends_with(".elf") => bench.watching(Path::new(elf))?,
            folder => bench.folder(Path::new(folder))?,
        }
    }
    Ok(())
}

struct Bench<'a> {
    scratch: &'a Path,
}

/// The command with these words.
macro_rules! command {
    ($first:expr $(, $word:expr)*) => {{
        let first: &[&str] = &$first;
        let mut command = Command::new(first[0]);
        command.args(&first[1..]) $(.arg($word))*;
        command
    }};
}
use command;

impl Bench<'_> {
    fn kernels(&self, kernels: &Kernels) -> Result<()> {
        for [march, mabi] in kernels.builds {
            println!("{march}");
            for source in files_in(Path::new(kernels.folder), "c")? {
                let [elf, native] = ["elf", "native"].map(|kind| self.beside(&source, kind));
                succeed(&mut command!(
                    GCC,
                    march,
                    mabi,
                    "-nostdlib",
                    "-static",
                    &source,
                    "-lgcc",
                    "-o",
                    &elf
                ))?;
                succeed(&mut command!(["gcc", "-O2", "-fno-math-errno"], &source, "-o", &native))?;
            }
            self.folder(self.scratch)?;
        }
        Ok(())
    }

    fn folder(&self, folder: &Path) -> Result<()> {
        println!(
            "{:16} {:>9} {:>9} {:>9} {:>9} {:>9}",
            "", "rvkit", "QEMU", "native", "x QEMU", "/ native"
        );
        let (mut speedups, mut slowdowns) = (Vec::new(), Vec::new());
        for elf in files_in(folder, "elf")? {
            let qemu = format!("qemu-riscv{}", Image::parse(fs::read(&elf)?)?.arch().xlen.bits());
            let [ours, qemu] =
                race(3, [command!([RVKIT, "run"], &elf), command!([&qemu[..]], &elf)])?;
            speedups.push(qemu / ours);
            let native = elf.with_extension("native");
            let native =
                if native.exists() { race(3, [Command::new(native)])?[0] } else { f64::NAN };
            slowdowns.extend(Some(ours / native).filter(|ratio| ratio.is_finite()));
            let (name, speedup, slowdown) = (stem(&elf), qemu / ours, ours / native);
            println!(
                "{name:16} {ours:7.3} s {qemu:7.3} s {native:7.3} s {speedup:9.2} {slowdown:9.2}"
            );
        }
        println!(
            "{:46} {:9.2} {:9.2}",
            "geometric mean",
            geometric_mean(&speedups),
            geometric_mean(&slowdowns)
        );
        Ok(())
    }

    fn large(&self) -> Result<()> {
        for rounds in [50, 100, 500, 5_000, 50_000] {
            let elf = self.build("large", &large::program(rounds))?;
            let runs = if rounds > 5_000 { 1 } else { 3 };
            let [ours, qemu] =
                race(runs, [command!([RVKIT, "run"], &elf), command!([QEMU], &elf)])?;
            println!(
                "a megabyte {rounds:6} times: {ours:6.3} s, QEMU {qemu:6.3} s: {:.2} times as fast",
                qemu / ours
            );
        }
        Ok(())
    }

    fn start(&self) -> Result<()> {
        let elf = self.build("empty", ".globl _start\n_start: li a0, 0\nli a7, 93\necall\n")?;
        let [ours, qemu] = race(200, [command!([RVKIT, "run"], &elf), command!([QEMU], &elf)])?;
        let peak = command!(["time", "-f", "%M", RVKIT, "run"], &elf).output()?.stderr;
        let mebibytes = String::from_utf8(peak)?.trim().parse::<f64>()? / 1024.0;
        let (share, ours, qemu) = (ours / qemu, 1e3 * ours, 1e3 * qemu);
        println!(
            "an empty program: {ours:.2} ms, QEMU {qemu:.2} ms: {share:.2} of its time, in {mebibytes:.1} MiB"
        );
        Ok(())
    }

    /// The interpreter on a fifth of each kernel's work.
    fn interpreter(&self, kernels: &Kernels) -> Result<()> {
        let mut speedups = Vec::new();
        // Spike's proxy is slow to serve a call, which would flatter rvkit.
        for source in
            files_in(Path::new(kernels.folder), "c")?.iter().filter(|path| stem(path) != "writes")
        {
            let elf = self.build_bare(source, kernels, 20)?;
            let interpret = command!([RVKIT, "run", "--engine", "interpret"], &elf);
            let [ours, spike] = race(2, [interpret, command!(["spike", kernels.spike], &elf)])?;
            speedups.push(spike / ours);
            println!(
                "{:16} {ours:6.3} s, Spike {spike:6.3} s: {:.2} times as fast",
                stem(source),
                spike / ours
            );
        }
        println!(
            "the interpreter is {:.2} times as fast, by geometric mean",
            geometric_mean(&speedups)
        );
        Ok(())
    }

    /// `--trace` on a little of one kernel.
    fn trace(&self) -> Result<()> {
        let elf = self.build_bare(&Path::new(INTEGER.folder).join("switch.c"), &INTEGER, 1)?;
        let (mut ours, mut spike) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..3 {
            // New files each time, or the race would also time emptying the last ones.
            let logs = tempfile::tempdir()?;
            let [trace, log] = ["trace", "log"].map(|name| logs.path().join(name));
            let traced = command!([RVKIT, "run", "--trace"], &trace, &elf);
            let logged = command!(
                ["spike", INTEGER.spike],
                "--log-commits",
                format!("--log={}", log.display()),
                &elf
            );
            let times = race(1, [traced, logged])?;
            (ours, spike) = (ours.min(times[0]), spike.min(times[1]));
        }
        println!("--trace: {ours:.3} s, Spike {spike:.3} s: {:.1} times as fast", spike / ours);
        Ok(())
    }

    fn build(&self, name: &str, assembly: &str) -> Result<PathBuf> {
        let [source, elf] = ["s", "elf"].map(|kind| self.beside(Path::new(name), kind));
        fs::write(&source, assembly)?;
        succeed(&mut command!([RVKIT, "build"], &source, "-o", &elf))?;
        Ok(elf)
    }

    fn build_bare(&self, source: &Path, kernels: &Kernels, percent: u32) -> Result<PathBuf> {
        let [march, mabi] = kernels.builds[0];
        let [object, elf] = ["o", "elf"].map(|kind| self.beside(source, kind));
        succeed(&mut command!(
            GCC,
            march,
            mabi,
            format!("-DPERCENT={percent}"),
            "-c",
            source,
            "-o",
            &object
        ))?;
        let libgcc = String::from_utf8(succeed(&mut command!(
            GCC,
            march,
            mabi,
            "-print-libgcc-file-name"
        ))?)?;
        succeed(&mut command!(
            [RVKIT, "build", "--target", "bare"],
            &object,
            libgcc.trim(),
            "-o",
            &elf
        ))?;
        Ok(elf)
    }

    /// A scratch file named after `source`.
    fn beside(&self, source: &Path, extension: &str) -> PathBuf {
        self.scratch.join(stem(source)).with_extension(extension)
    }
}
