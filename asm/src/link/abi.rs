//! Whether objects can call each other: they need one width and one calling convention.

use rvkit_isa::Abi;
use rvkit_source::Diagnostic;

use crate::object::Object;

/// The calling convention of all `objects`, unless none of them names one.
pub(super) fn common(objects: &[Object]) -> Result<Option<Abi>, Box<Diagnostic>> {
    if let Some([a, b]) = objects.array_windows().find(|[a, b]| a.xlen() != b.xlen()) {
        let message =
            format!("{} is {} code, and {} is {} code", a.name, a.xlen(), b.name, b.xlen());
        let help = "build every file for one width, and use that width's libraries";
        return Err(Diagnostic::error(None, message).help(help).into());
    }
    let has_code = |object: &&Object| {
        object.sections.iter().any(|section| section.attributes.is_code() && section.len() > 0)
    };
    let mut named =
        objects.iter().filter(has_code).filter_map(|object| Some((&object.name, object.abi?)));
    let Some((first, abi)) = named.next() else { return Ok(None) };
    let Some((second, other)) = named.find(|&(_, other)| other != abi) else {
        return Ok(Some(abi));
    };
    let message = format!("{first} follows the {abi} calling convention, and {second} {other}");
    Err(Diagnostic::error(None, message)
        .note(format!("{abi} {}; {other} {}", abi.summary(), other.summary()))
        .help(format!(
            "build every file with one: `-mabi={abi}` for gcc and clang, `--mabi {abi}` for rvkit"
        ))
        .into())
}
