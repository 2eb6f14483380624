//! The C and C++ compilers that are installed on this computer.

mod compiler;
mod libraries;
mod process;

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use rvkit_compiler::opt::Level;

use self::compiler::Compiler;
use crate::build::c::{
    File, Job, Language, Libraries, Linked, Machine, System, Toolchain, Translation, Unavailable,
};
use crate::files::as_operand;
use crate::host::{EMPTY_FILE, Limits};

/// A cross gcc or clang, found on the `PATH` when it is first needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Installed {
    /// Given for programs under test, whose authors are not trusted.
    pub limits: Option<Limits>,
}

/// For a user's own programs.
pub const INSTALLED: &Installed = &Installed { limits: None };

impl Toolchain for Installed {
    fn serves(&self, system: System) -> bool {
        Compiler::for_system(system).is_ok()
    }

    fn translate(&self, job: &Job<'_>) -> Result<Translation, Unavailable> {
        // Any compiler's preprocessor will do for assembly.
        let compiler =
            Compiler::for_system(job.machine.system).or_else(|error| match job.language {
                Language::Assembly => Compiler::for_system(System::Linux).map_err(|_| error),
                Language::C | Language::Cxx => Err(error),
            })?;
        let mut command = compiler.command();
        add_options(&mut command, job, compiler);
        let finished = process::run(&mut command, self.limits, b"")
            .map_err(|cause| compiler.failure(&cause))?;
        let Some(finished) = finished else { return Ok(refusal("it wrote more than rvkit takes")) };
        let mut names =
            finished.messages.lines().filter_map(included).map(Path::new).chain([job.path]);
        if self.limits.is_some() && !names.all(is_listed_exactly) {
            return Ok(refusal(
                "under test, a file's name must be printable UTF-8 with no backslash",
            ));
        }
        let (mut headers, mut messages) = (Vec::new(), Vec::new());
        for line in finished.messages.lines() {
            match included(line).map(Path::new) {
                Some(header) if compiler.is_own_header(header) => {}
                Some(header) => headers.push(header.to_owned()),
                None => messages.push(line.to_owned()),
            }
        }
        Ok(Translation {
            assembly: finished.has_succeeded.then_some(finished.output),
            headers,
            messages,
        })
    }

    fn libraries(&self, machine: Machine) -> Result<Libraries, Unavailable> {
        libraries::read(Compiler::for_system(machine.system)?, machine)
    }

    fn link(&self, files: &[File], has_cxx: bool) -> Result<Linked, Unavailable> {
        let compiler = Compiler::for_system(System::Linux)?;
        link_statically(compiler, files, has_cxx).map_err(|cause| compiler.failure(&cause))
    }
}

fn add_options(command: &mut Command, job: &Job<'_>, compiler: &Compiler) {
    let Machine { arch, abi, system } = job.machine;
    command.args([format!("-march={arch}"), format!("-mabi={abi}")]);
    command.args(match job.language {
        Language::C => ["-S", "-x", "c"],
        Language::Cxx => ["-S", "-x", "c++"],
        Language::Assembly => ["-E", "-x", "assembler-with-cpp"],
    });
    command.arg(match job.level {
        Level::None => "-O0",
        Level::Speed => "-O2",
        Level::Size => "-Os",
    });
    let is_embedded_cxx = job.language == Language::Cxx && system == System::Embedded;
    let optional = [
        (job.debug_info, "-g"),
        (job.lints, "-Wall"),
        (job.keeps_calls, "-fno-builtin"),
        // rvkit's linker keeps no tables for unwinding, and the rest need a C++ library.
        (is_embedded_cxx, "-fno-exceptions"),
        (is_embedded_cxx && !compiler.has_cxx_library(), "-fno-rtti"),
        (is_embedded_cxx, "-fno-threadsafe-statics"),
    ];
    command
        .args(optional.into_iter().filter_map(|(is_wanted, option)| is_wanted.then_some(option)));
    command.args(job.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
    for folder in job.include_dirs {
        command.arg("-I").arg(as_operand(folder));
    }
    // `-H` lists the headers that are read. A precompiled header could hide others, but is used
    // only if it comes first, so an empty file is included ahead of it.
    command.args(["-H", "-include", EMPTY_FILE, "-o", "-"]).arg(as_operand(job.path));
}

/// The header in a line of `-H`, such as `.. stdio.h`. There is a dot for each level of inclusion,
/// and perhaps none if the source has line markers.
fn included(line: &str) -> Option<&str> {
    let header = line.trim_start_matches('.').strip_prefix(' ')?;
    (line.starts_with('.') || !header.starts_with(' ')).then_some(header)
}

/// Whether `-H` shows the name as it is. If not, rvkit might judge one file for another.
fn is_listed_exactly(path: &Path) -> bool {
    let is_changed = |character: char| {
        character.is_control()
            || character == char::REPLACEMENT_CHARACTER
            || character == '\\' && !std::path::is_separator(character)
    };
    !path.to_string_lossy().contains(is_changed)
}

/// A failure that shows nothing of what the compiler wrote, as what it has read is not known.
fn refusal(why: &str) -> Translation {
    Translation { assembly: None, headers: Vec::new(), messages: vec![why.to_owned()] }
}

fn link_statically(compiler: &Compiler, files: &[File], has_cxx: bool) -> io::Result<Linked> {
    let folder = tempfile::tempdir()?;
    let mut command = compiler.command();
    command.current_dir(&folder).args(["-static", "-o", "program"]);
    for (number, (name, bytes)) in files.iter().enumerate() {
        let name = format!("{number}-{}", name.file_name().unwrap_or_default().display());
        fs::write(folder.path().join(&name), bytes)?;
        command.arg(name);
    }
    let output = command.args(has_cxx.then_some("-lstdc++")).arg("-lm").output()?;
    Ok(match output.status.success() {
        true => Ok(fs::read(folder.path().join("program"))?),
        false => Err(String::from_utf8_lossy(&output.stderr).lines().map(str::to_owned).collect()),
    })
}
