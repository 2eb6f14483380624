//! Interrupts, drawing and polling.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Result, files_in, geometric_mean, race, stem, succeed};
use crate::{Bench, GCC, INTEGER, RVKIT, command};

const KERNEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sim/kernel.s");

/// 10,000 instructions, in ticks of the timer.
const PERIOD: u32 = 1000;

/// With `-icount`, QEMU's time follows its instructions too: 8 ns each, to rvkit's 10.
const QEMU: [&str; 9] = [
    "qemu-system-riscv32",
    "-machine",
    "virt",
    "-nographic",
    "-bios",
    "none",
    "-icount",
    "shift=3",
    "-kernel",
];

const STEPS: u64 = 500_000_000;

impl Bench<'_> {
    pub fn interrupts(&self) -> Result<()> {
        println!(
            "{:16} {:>9} {:>9} {:>9} {:>9} {:>9}",
            "", "quiet", "timer", "QEMU", "kept", "x QEMU"
        );
        let (mut shares, mut speedups) = (Vec::new(), Vec::new());
        for source in
            files_in(Path::new(INTEGER.folder), "c")?.iter().filter(|path| stem(path) != "writes")
        {
            let (quiet, timed) =
                (self.build_for_virt(source, 0)?, self.build_for_virt(source, PERIOD)?);
            let run = |elf| command!([RVKIT, "run"], elf);
            let [quiet, ours, qemu] = race(2, [run(&quiet), run(&timed), command!(QEMU, &timed)])?;
            let (name, share, speedup) = (stem(source), quiet / ours, qemu / ours);
            println!("{name:16} {quiet:7.3} s {ours:7.3} s {qemu:7.3} s {share:9.2} {speedup:9.2}");
            shares.push(share);
            speedups.push(speedup);
        }
        println!(
            "{:46} {:9.2} {:9.2}",
            "geometric mean",
            geometric_mean(&shares),
            geometric_mean(&speedups)
        );
        Ok(())
    }

    /// The same loop on plain memory, on a display's frame, and on the keyboard's register.
    pub fn devices(&self) -> Result<()> {
        for (name, address, access, options) in [
            ("storing", "0x10010000", "sw t2, 0(t0)", &[][..]),
            ("drawing", "0x10010000", "sw t2, 0(t0)", &["--display", "512x256"]),
            ("polling", "0xffff0000", "lw t1, 0(t0)", &[]),
        ] {
            let turns = STEPS / 3;
            let text = format!(
                "# rvkit: dialect rars\nli t0, {address}\nli t2, {turns}\nagain: {access}\naddi t2, t2, -1\nbnez t2, again\n"
            );
            let mut run = command!([RVKIT, "run"], self.build(name, &text)?);
            run.args(options);
            let [seconds] = race(3, [run])?;
            println!("{name}: {:.0} million instructions a second", STEPS as f64 / seconds / 1e6);
        }
        Ok(())
    }

    fn build_for_virt(&self, source: &Path, period: u32) -> Result<PathBuf> {
        let elf = self.beside(source, &format!("{period}.virt"));
        let mut gcc = command!(
            GCC,
            KERNEL,
            source,
            "-lgcc",
            "-o",
            &elf,
            format!("-Wa,--defsym,PERIOD={period}")
        );
        // QEMU starts at the first address, and `main` must not be put there.
        gcc.args([
            "-march=rv32im",
            "-misa-spec=2.2",
            "-mabi=ilp32",
            "-nostdlib",
            "-static",
            "-fno-reorder-functions",
        ]);
        succeed(gcc.arg("-Wl,-Ttext=0x80000000,-e,reset"))?;
        Ok(elf)
    }
}
