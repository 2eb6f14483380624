//! Programs that do what a translator finds hard, beside QEMU and beside the interpreter.

use std::fs;
use std::path::Path;

use crate::support::{Result, files_in, race, rvkit, stem};
use crate::{Bench, QEMU};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/sim/cliffs");

impl Bench<'_> {
    pub fn cliffs(&self) -> Result<()> {
        println!("{:16} {:>9} {:>9} {:>11}", "", "rvkit", "x QEMU", "x interpret");
        for source in files_in(Path::new(FOLDER), "s")? {
            let elf = self.build("cliff", &fs::read_to_string(&source)?)?;
            let run = |engine| rvkit(["run", "--engine", engine, elf.to_str().unwrap_or_default()]);
            let mut qemu = std::process::Command::new(QEMU);
            qemu.args(["-cpu", "rv32,v=true,vlen=128,vext_spec=v1.0"]).arg(&elf);
            let [ours, interpreted, qemu] = race(2, [run("auto"), run("interpret"), qemu])?;
            println!(
                "{:16} {ours:7.3} s {:9.2} {:11.2}",
                stem(&source),
                qemu / ours,
                interpreted / ours
            );
        }
        Ok(())
    }
}
