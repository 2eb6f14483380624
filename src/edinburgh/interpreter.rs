//! `riscv-interpreter`: runs assembly as riscemu does, and reports in that command's words.

use std::path::{Path, PathBuf};

use rvkit_isa::Reg;
use rvkit_sim::{Image, Outcome};

use crate::build::{self, Build, Dialect, Executable};
use crate::run::{self, Environment};

/// Runs riscemu assembly on this process's streams, and gives what `riscv-interpreter` prints
/// after.
pub fn interpret(path: PathBuf) -> String {
    let (status, errors) = build_and_run(path).unwrap_or_else(|errors| (1, errors));
    format!("\nReturn code: {status}\nInterpreter Errors: {}\n", errors.trim_end())
}

/// The return code, which riscemu does not cut to a byte, and the report of any error.
fn build_and_run(path: PathBuf) -> Result<(i32, String), String> {
    // Under lit the file is a temporary one, whose name does not say that it is assembly.
    let text = rvkit_source::read_limited(&path)
        .map_err(|error| format!("`{}` cannot be read: {error}", path.display()))?;
    let is_named_assembly = path.extension().is_some_and(|it| it == "s");
    let named = if is_named_assembly { path } else { path.with_added_extension("s") };
    let read = |wanted: &Path| match wanted == named {
        true => Ok(text.clone()),
        false => rvkit_source::read_limited(wanted),
    };
    let dialect = Some(Dialect::Assembly(rvkit_isa::Dialect::Riscemu));
    let options = build::Options { dialect, ..Default::default() };
    let mut build = Build::new(&options).reading_with(&read);
    let executable =
        build.executable(std::slice::from_ref(&named)).map_err(|_| build.messages(false))?;
    let Executable::RiscV(elf) = executable else { return Err("this is not RISC-V".to_owned()) };
    run_elf(elf).map_err(|error| error.to_string())
}

fn run_elf(elf: Vec<u8>) -> Result<(i32, String), run::Error> {
    let options = run::Options::default();
    let mut loaded = run::Loaded::new(Image::parse(elf)?, &options, Environment::default())?;
    let finished = loaded.run(&options)?;
    let code = match finished.outcome {
        Outcome::Exited(_) => loaded.machine.cpu().reg(Reg::A0) as i32,
        _ => finished.stats.status.into(),
    };
    Ok((code, finished.report))
}
