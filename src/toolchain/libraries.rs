//! Choosing among the builds of a toolchain's libraries, which lie in folders such as
//! `rv32im/ilp32`.

use std::fs;
use std::path::{Path, PathBuf};

use rvkit_isa::Arch;

use super::compiler::Compiler;
use crate::build::c::{Libraries, Machine, Unavailable};

const COMMON: &[&str] = &["libstdc++.a", "libc.a", "libm.a", "libgcc.a"];
/// newlib's start-up code and system calls.
const NEWLIB: &[&str] = &["crt0.o", "libgloss.a"];

/// Those of the libraries that `compiler` has.
pub(super) fn read(compiler: &Compiler, machine: Machine) -> Result<Libraries, Unavailable> {
    let is_newlib = compiler.has_header("newlib.h") && !compiler.has_header("picolibc.h");
    let folders: Vec<_> = compiler.library_folders.iter().map(|it| variant(it, machine)).collect();
    let mut files = Vec::new();
    for name in COMMON.iter().chain(NEWLIB.iter().filter(|_| is_newlib)) {
        let Some(path) = folders.iter().map(|it| it.join(name)).find(|it| it.is_file()) else {
            continue;
        };
        let bytes = fs::read(&path).map_err(|cause| {
            let message = format!("`{}` cannot be read: {cause}", path.display());
            Unavailable::new(message, "install the toolchain again")
        })?;
        files.push((path, bytes));
    }
    Ok(Libraries { files, is_self_sufficient: is_newlib })
}

/// The build that follows the machine's calling convention and uses the most of its extensions, or
/// failing that the fewest that it lacks. The toolchain's default build is in `folder` itself.
fn variant(folder: &Path, Machine { arch, abi, .. }: Machine) -> PathBuf {
    let count = |arch: Arch| arch.extensions().count();
    let variants = folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let (needs, _) = Arch::parse_leniently(entry.file_name().to_str()?).ok()?;
        let shared = count(needs.intersection(arch));
        Some((count(needs) - shared, usize::MAX - shared, entry.path().join(abi.name())))
    });
    let best = variants.filter(|(.., path)| path.is_dir()).min();
    best.map_or_else(|| folder.to_owned(), |(.., path)| path)
}
