//! What DWARF says of a function or a variable, which may be spread over several entries.
//!
//! An inlined copy refers to an abstract entry for its name and type, and a definition refers to
//! the declaration in its class.

use std::rc::Rc;

use gimli::constants as dw;
use rustc_hash::FxHashMap;

use super::lines::UnitFiles;
use super::{Entry, FileId, Location, Unit, flag, offset_of, reference, text};

/// What one entry says, or a chain of them together.
#[derive(Clone, Default)]
pub(super) struct Declaration {
    /// With its classes and namespaces, as in `S::shared`.
    pub name: Option<String>,
    pub linkage_name: Option<String>,
    pub ty: Option<usize>,
    pub file: Option<FileId>,
    pub location: Option<Rc<Location>>,
    pub parameter: bool,
    pub artificial: bool,
    /// Whether it only announces something that is defined elsewhere.
    pub is_announcement: bool,
    /// The entry that this one completes.
    pub origin: Option<usize>,
    /// The entries of the variables directly inside it.
    pub variables: Vec<usize>,
}

/// Every function, block and variable, by its offset in `.debug_info`.
#[derive(Default)]
pub(super) struct Declarations(FxHashMap<usize, Declaration>);

/// Whether `entry` is a variable, a parameter or a static member.
pub(super) fn is_variable(entry: &Entry) -> bool {
    matches!(entry.tag(), dw::DW_TAG_variable | dw::DW_TAG_formal_parameter)
        || entry.tag() == dw::DW_TAG_member && flag(entry, dw::DW_AT_declaration)
}

/// Whether the names inside `entry` are qualified by its own.
pub(super) fn is_namespace(entry: &Entry) -> bool {
    matches!(
        entry.tag(),
        dw::DW_TAG_namespace
            | dw::DW_TAG_structure_type
            | dw::DW_TAG_class_type
            | dw::DW_TAG_union_type
    )
}

impl Declarations {
    pub fn read(&mut self, unit: Unit, files: &UnitFiles) -> gimli::Result<()> {
        // The entries around the present one, each with the prefix of the names inside it.
        let mut parents: Vec<(usize, Rc<str>)> = Vec::new();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            parents.truncate(entry.depth().max(0) as usize);
            let (parent, prefix) = parents.last().cloned().unwrap_or_default();
            let offset = offset_of(unit, entry);
            let name = || text(unit, entry, dw::DW_AT_name).map(|name| format!("{prefix}{name}"));
            let is_code = matches!(
                entry.tag(),
                dw::DW_TAG_subprogram | dw::DW_TAG_inlined_subroutine | dw::DW_TAG_lexical_block
            );
            if is_code || is_variable(entry) {
                self.0.insert(offset, Declaration { name: name(), ..own(unit, entry, files)? });
            }
            if is_variable(entry)
                && let Some(parent) = self.0.get_mut(&parent)
            {
                parent.variables.push(offset);
            }
            let inner = match is_namespace(entry).then(name) {
                Some(Some(name)) if name.len() < MAX_PREFIX_BYTES => format!("{name}::").into(),
                Some(_) => prefix,
                None => Rc::default(),
            };
            parents.push((offset, inner));
        }
        Ok(())
    }

    /// The entry at `offset`, with what it leaves unsaid taken from those that it completes.
    pub fn complete(&self, offset: usize) -> Declaration {
        /// An inlined copy, its abstract entry, and that one's declaration; more is a cycle.
        const MAX_ORIGINS: usize = 4;
        let chain = std::iter::successors(self.0.get(&offset), |it| self.0.get(&it.origin?));
        let merged = chain.take(MAX_ORIGINS).cloned().reduce(|own, origin| Declaration {
            name: origin.name.or(own.name),
            linkage_name: own.linkage_name.or(origin.linkage_name),
            ty: own.ty.or(origin.ty),
            file: own.file.or(origin.file),
            location: own.location.or(origin.location),
            artificial: own.artificial || origin.artificial,
            ..own
        });
        merged.unwrap_or_default()
    }

    /// The variables of the abstract entry behind the code at `offset` that it does not repeat:
    /// static ones, and those that were optimized out.
    pub fn inherited_variables(&self, offset: usize) -> Vec<usize> {
        let Some(own) = self.0.get(&offset) else { return Vec::new() };
        let is_repeated =
            |it: usize| own.variables.iter().any(|own| self.0[own].origin == Some(it));
        let origin = own.origin.and_then(|origin| self.0.get(&origin));
        origin.iter().flat_map(|it| &it.variables).copied().filter(|&it| !is_repeated(it)).collect()
    }
}

/// Namespaces that nest deeper than this stop qualifying names, which bounds their memory.
const MAX_PREFIX_BYTES: usize = 4096;

fn own<'a>(unit: Unit<'a>, entry: &Entry<'a>, files: &UnitFiles) -> gimli::Result<Declaration> {
    let origin = reference(unit, entry, dw::DW_AT_abstract_origin);
    Ok(Declaration {
        linkage_name: text(unit, entry, dw::DW_AT_linkage_name),
        ty: reference(unit, entry, dw::DW_AT_type),
        file: super::lines::file_of(entry, dw::DW_AT_decl_file, files),
        location: Location::of_variable(unit, entry)?.map(Rc::new),
        parameter: entry.tag() == dw::DW_TAG_formal_parameter,
        artificial: flag(entry, dw::DW_AT_artificial),
        is_announcement: flag(entry, dw::DW_AT_declaration),
        origin: origin.or_else(|| reference(unit, entry, dw::DW_AT_specification)),
        ..Declaration::default()
    })
}
