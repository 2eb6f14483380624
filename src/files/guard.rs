//! Keeps an output option from destroying a file that it was not meant for.
//!
//! In `rvkit run --trace main.s lib.s` the trace's name was forgotten, so `main.s` is taken for it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::{WriteError, extension, is_elf};

/// Enough of a file's start to tell what wrote it.
const HEAD_BYTES: u64 = 1024;

/// What a command is about to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// An executable or an object.
    Elf,
    /// Machine code with no header, such as a DLX object.
    Image,
    Assembly,
    /// What `--bless` saves.
    Expectation,
    /// A trace, statistics or a report, of which every one begins in the same way.
    Record {
        opening: &'static str,
    },
    /// Any other text.
    Listing,
}

/// What a file's name says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Assembly,
    Source,
    CaseFile,
    Sidecar,
    Binary,
}

const KINDS: [(Kind, &str, &[&str]); 5] = [
    (Kind::Assembly, "assembly source", &["s", "asm", "inc"]),
    (
        Kind::Source,
        "a source file",
        &["py", "choc", "smpl", "c", "cc", "cpp", "cxx", "h", "hpp", "sy", "mx", "v", "sv"],
    ),
    (Kind::CaseFile, "a case file", &["toml"]),
    (Kind::Sidecar, "a test's input or expectation", &["in", "out", "status", "flags", "result"]),
    (Kind::Binary, "machine code", &["o", "a", "elf", "dlx"]),
];

/// Refuses an `output` that is one of `inputs` under any name, or that is a source, an expectation
/// or a case file which `product` would replace with something of another kind.
pub fn refuse_overwrite(
    output: &Path,
    product: Product,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<(), WriteError> {
    if crate::host::is_stream(output) || !output.is_file() {
        return Ok(());
    }
    let refuse = |why: String| Err(WriteError::at(output)(io::Error::other(why)));
    let is_output = |input: &Path| same_file::is_same_file(input, output).unwrap_or(false);
    if inputs.into_iter().any(|input| is_output(input.as_ref())) {
        return refuse("it is one of the inputs".into());
    }
    // A link is written through, so its target's name counts too.
    let real = fs::canonicalize(output).map_err(WriteError::at(output))?;
    for path in [output, &real] {
        if let Some((kind, what)) = kind_of(path)
            && !may_replace(product, kind, path).map_err(WriteError::at(output))?
        {
            return refuse(format!(
                "it is {what}, and would be lost. Name another file, or remove this one first"
            ));
        }
    }
    Ok(())
}

/// Whether `path` is named as a file that lies beside a test program.
pub fn is_sidecar(path: &Path) -> bool {
    matches!(kind_of(path), Some((Kind::Sidecar, _)))
}

/// Whether `path` is named as source in a language above assembly.
pub fn is_source(path: &Path) -> bool {
    matches!(kind_of(path), Some((Kind::Source, _)))
}

fn kind_of(path: &Path) -> Option<(Kind, &'static str)> {
    let extension = extension(path);
    let row = KINDS.iter().find(|(.., extensions)| extensions.contains(&&*extension));
    row.map(|&(kind, what, _)| (kind, what))
}

fn may_replace(product: Product, kind: Kind, path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(match (kind, product) {
        (Kind::Assembly, Product::Assembly)
        | (Kind::Sidecar, Product::Expectation)
        | (Kind::Binary, Product::Elf | Product::Image) => true,
        // `.out` is also a usual name for what a command writes, such as `a.out`.
        (Kind::Sidecar, _) if is_elf(&head) => true,
        (Kind::Sidecar, Product::Assembly | Product::Listing) => !has_program(path),
        (Kind::Sidecar, _) if head.is_empty() => !has_program(path),
        (Kind::Sidecar, Product::Image) => head.contains(&0),
        (_, Product::Record { opening }) if head.starts_with(opening.as_bytes()) => true,
        _ => head.is_empty(),
    })
}

/// Whether there is a program that `sidecar` would belong to.
fn has_program(sidecar: &Path) -> bool {
    let programs = KINDS.iter().filter(|(kind, ..)| *kind != Kind::Sidecar);
    let extensions = programs.flat_map(|(.., extensions)| *extensions);
    let mut spellings = extensions.flat_map(|it| [it.to_string(), it.to_uppercase()]);
    extension(sidecar) == "result"
        || sidecar.with_extension("").is_file()
        || spellings.any(|it| sidecar.with_extension(it).is_file())
}
