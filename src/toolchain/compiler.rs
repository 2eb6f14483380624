//! Finding a compiler, and learning where its headers and libraries are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, io};

use super::process;
use crate::build::c::{System, Unavailable};
use crate::host::EMPTY_FILE;

/// Names the compiler, in place of a search.
const CHOICE: &str = "RVKIT_CC";

const EMBEDDED: &[&str] = &[
    "riscv64-unknown-elf-gcc",
    "riscv32-unknown-elf-gcc",
    "riscv-none-elf-gcc",
    "riscv64-elf-gcc",
    "riscv32-elf-gcc",
    "clang",
];
const LINUX: &[&str] = &["riscv64-linux-gnu-gcc", "riscv64-unknown-linux-gnu-gcc"];

const WHAT_TO_INSTALL: &str = "install gcc for RISC-V with a C library. On Debian and Ubuntu: \
    `sudo apt install gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf`. Elsewhere, put \
    xPack's `riscv-none-elf-gcc` on the PATH, or name a gcc or a clang in RVKIT_CC";

/// Each keeps the compiler from quoting source, which it would read from any file that `#line`
/// names, and from acting on the text of an `asm` statement, which may have `.incbin`.
const GCC_OPTIONS: &[&str] = &["-fno-diagnostics-show-caret", "-ftabstop=1"];
const CLANG_OPTIONS: &[&str] = &[
    "--target=riscv64-unknown-elf",
    "-fno-caret-diagnostics",
    "-Xclang",
    "-no-integrated-as",
    "-fno-addrsig",
    "-fno-crash-diagnostics",
    "-nostdlibinc",
];

/// The probe puts this in an `asm` statement. A compiler that assembled such statements itself
/// would drop it, so finding it in the output shows that this one passes them through.
const UNASSEMBLED: &str = ".if 0";

pub(super) struct Compiler {
    path: PathBuf,
    is_clang: bool,
    /// The folder with picolibc's `include` and `lib`, if the compiler has no C library of its own.
    pub picolibc: Option<PathBuf>,
    /// Real paths.
    header_folders: Vec<PathBuf>,
    pub library_folders: Vec<PathBuf>,
}

impl Compiler {
    pub fn for_system(system: System) -> Result<&'static Compiler, Unavailable> {
        static FOUND: [OnceLock<Result<Compiler, Unavailable>>; 2] = [const { OnceLock::new() }; 2];
        FOUND[system as usize].get_or_init(|| Compiler::find(system)).as_ref().map_err(Clone::clone)
    }

    fn find(system: System) -> Result<Compiler, Unavailable> {
        let names: Vec<PathBuf> = match (env::var_os(CHOICE).filter(|it| !it.is_empty()), system) {
            (Some(name), _) => {
                let name = PathBuf::from(name);
                let is_for_linux = is_named(&name, "linux");
                (is_for_linux == (system == System::Linux)).then_some(name).into_iter().collect()
            }
            (None, System::Embedded) => EMBEDDED.iter().map(PathBuf::from).collect(),
            (None, System::Linux) => LINUX.iter().map(PathBuf::from).collect(),
        };
        let mut cause = "no C compiler for RISC-V was found".to_owned();
        for path in names.iter().filter_map(|name| which::which(name).ok()) {
            match Compiler::examine(&path) {
                Ok(compiler) => return Ok(compiler),
                Err(error) => cause = format!("`{}` cannot be used: {error}", path.display()),
            }
        }
        Err(Unavailable::new(cause, WHAT_TO_INSTALL))
    }

    fn examine(path: &Path) -> io::Result<Compiler> {
        let mut compiler = Compiler {
            path: path.to_owned(),
            is_clang: is_named(path, "clang"),
            picolibc: None,
            header_folders: Vec::new(),
            library_folders: Vec::new(),
        };
        // C++ searches all the folders that C does, and more. Not every gcc has it.
        let report = compiler.probe("c++").or_else(|_| compiler.probe("c"))?;
        let search_list = report.lines().skip_while(|line| !line.starts_with("#include <...>"));
        let folders = search_list.skip(1).map_while(|line| line.strip_prefix(' '));
        compiler.header_folders = folders.flat_map(|it| Path::new(it).canonicalize()).collect();
        let library_path = report.lines().find_map(|line| line.strip_prefix("LIBRARY_PATH="));
        compiler.library_folders = library_path.into_iter().flat_map(env::split_paths).collect();
        if !compiler.has_header("stdio.h") {
            compiler.add_packaged_libraries();
        }
        Ok(compiler)
    }

    /// What the compiler says of itself while it compiles a line.
    fn probe(&self, language: &str) -> io::Result<String> {
        let source = format!("#ifdef __riscv\n__asm__(\"{UNASSEMBLED}\\n.endif\");\n#endif\n");
        let mut command = self.command();
        command.args(["-v", "-S", "-o", "-", "-x", language, "-"]);
        let finished = process::run(&mut command, None, source.as_bytes())?;
        let finished = finished
            .filter(|finished| String::from_utf8_lossy(&finished.output).contains(UNASSEMBLED));
        finished
            .map(|finished| finished.messages)
            .ok_or_else(|| io::Error::other("it does not compile for RISC-V"))
    }

    /// Takes picolibc, and for clang the cross gcc's libgcc, from where their packages put them.
    fn add_packaged_libraries(&mut self) {
        let own = self.path.ancestors().nth(2);
        let prefixes = own.into_iter().chain(["/usr/local", "/usr"].map(Path::new));
        let folders = |name: &'static str| prefixes.clone().map(move |prefix| prefix.join(name));
        let picolibc = folders("lib/picolibc/riscv64-unknown-elf").find(|it| it.is_dir());
        if self.is_clang {
            let versions = folders("lib/gcc/riscv64-unknown-elf").flat_map(|it| it.read_dir());
            self.library_folders.extend(versions.flatten().flatten().map(|entry| entry.path()));
        }
        self.header_folders
            .extend(picolibc.iter().flat_map(|it| it.join("include").canonicalize()));
        self.library_folders.extend(picolibc.iter().map(|it| it.join("lib")));
        self.picolibc = picolibc;
    }

    /// A command with the options that every run takes.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env("LC_ALL", "C").args(if self.is_clang { CLANG_OPTIONS } else { GCC_OPTIONS });
        command.args(["-fdiagnostics-color=never", "-fno-pie", "-ftls-model=local-exec"]);
        if let Some(picolibc) = &self.picolibc {
            command.arg("-isystem").arg(picolibc.join("include"));
        }
        command
    }

    /// Whether `header` belongs to the toolchain, and so holds nobody's secrets.
    pub fn is_own_header(&self, header: &Path) -> bool {
        let is_own = |real: PathBuf| self.header_folders.iter().any(|it| real.starts_with(it));
        header == Path::new(EMPTY_FILE) || header.canonicalize().is_ok_and(is_own)
    }

    pub fn has_cxx_library(&self) -> bool {
        self.has_header("typeinfo")
    }

    pub fn has_header(&self, name: &str) -> bool {
        self.header_folders.iter().any(|folder| folder.join(name).is_file())
    }

    pub fn failure(&self, cause: &io::Error) -> Unavailable {
        Unavailable::new(format!("cannot run `{}`: {cause}", self.path.display()), WHAT_TO_INSTALL)
    }
}

fn is_named(path: &Path, part: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(part))
}
