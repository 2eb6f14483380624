//! Finds the sections that the program can reach, and the undefined names that they use.

use object::elf;
use rvkit_isa::Reg;
use rvkit_source::{Diagnostic, nearest};

use super::{Program, SymbolRef, provided, sections};
use crate::limits;
use crate::object::{Binding, Definition, Fixup, Kind, Object, Section, is_plain_section, known};

/// Whether the executable keeps each section of each object. It is false for all that are not
/// loaded, which are chosen later.
pub(super) type Live = Vec<Vec<bool>>;

pub(super) fn find(program: &Program) -> Result<Live, Vec<Diagnostic>> {
    let objects = &program.objects;
    let mut search = Search {
        objects,
        sections: objects.iter().map(|object| vec![false; object.sections.len()]).collect(),
        symbols: objects.iter().map(|object| vec![false; object.symbols.len()]).collect(),
        pending: Vec::new(),
        undefined: Vec::new(),
    };
    let first_code =
        sections(objects).find(|(_, section)| section.attributes.is_code() && section.len() > 0);
    let text_start = first_code.filter(|_| program.entry.is_none());
    let roots = sections(objects).filter(|(_, section)| is_root(section)).chain(text_start);
    let roots =
        roots.map(|(input, section)| SymbolRef { object: input.object, symbol: section.start });
    for root in roots.chain(program.entry).chain(program.start) {
        search.reach(root, None);
    }
    while let Some((object, section)) = search.pending.pop() {
        for fixup in &section.fixups {
            search.reach(SymbolRef { object, symbol: fixup.symbol }, Some((section, fixup)));
        }
    }
    if !search.undefined.is_empty() {
        search.undefined.sort_by_key(|(user, _, fixup)| (user.object, fixup.source.span));
        let uses = search.undefined.iter().take(limits::DIAGNOSTICS);
        return Err(uses
            .map(|&(user, section, fixup)| undefined(objects, user, section, fixup))
            .collect());
    }
    Ok(search.sections)
}

/// Whether a section stays though nothing refers to it. C code finds some through `__start_NAME`.
fn is_root(section: &Section) -> bool {
    !section.is_superseded
        && (section.attributes.is_function_array()
            || section.attributes.has(elf::SHF_GNU_RETAIN)
            || is_plain_section(&section.name)
            || provided::has_bounds(&section.name))
}

type Use<'a> = (&'a Section, &'a Fixup);

struct Search<'a> {
    objects: &'a [Object],
    sections: Vec<Vec<bool>>,
    symbols: Vec<Vec<bool>>,
    pending: Vec<(usize, &'a Section)>,
    undefined: Vec<(SymbolRef, &'a Section, &'a Fixup)>,
}

impl<'a> Search<'a> {
    fn reach(&mut self, first: SymbolRef, by: Option<Use<'a>>) {
        let mut others = Vec::new();
        let mut next = Some(first);
        while let Some(at) = next.take().or_else(|| others.pop()) {
            let object = &self.objects[at.object];
            let is_seen = &mut self.symbols[at.object][at.symbol.index()];
            if std::mem::replace(is_seen, true) {
                continue;
            }
            match object[at.symbol].definition {
                Definition::Undefined if object[at.symbol].binding != Binding::Weak => {
                    *is_seen = false;
                    self.undefined.extend(by.map(|(section, fixup)| (at, section, fixup)));
                }
                Definition::Label { section: index, .. } => {
                    let section = &object.sections[index as usize];
                    let is_live = &mut self.sections[at.object][index as usize];
                    if section.attributes.is_loaded() && !std::mem::replace(is_live, true) {
                        self.pending.push((at.object, section));
                    }
                }
                Definition::Computed(index) => {
                    let computed = &object.computed[index as usize];
                    others.extend(
                        [computed.left, computed.right]
                            .map(|term| SymbolRef { symbol: term.symbol, ..at }),
                    );
                }
                Definition::Imported { object, symbol } => {
                    next = Some(SymbolRef { object: object as usize, symbol })
                }
                _ => {}
            }
        }
    }
}

fn undefined(objects: &[Object], at: SymbolRef, section: &Section, fixup: &Fixup) -> Diagnostic {
    let home = &objects[at.object];
    let name = home.show(at.symbol);
    let message = format!("undefined symbol `{name}`");
    let is_own = home.sections.iter().any(|own| std::ptr::eq(own, section));
    let error = match is_own {
        true => home.error(section, fixup, message),
        false => Diagnostic::error(None, format!("{}: {message}", home.name)),
    };
    if let Some(number) = name.strip_suffix('f').filter(|number| number.parse::<u64>().is_ok()) {
        return error.note(format!("`{name}` is the next label `{number}:`, and none follows"));
    }
    if Reg::parse(name.trim_start_matches('$').to_lowercase()).is_some() {
        let error = error.note("a number or a label belongs here, not a register");
        return match fixup.kind {
            Kind::Pair | Kind::FixedPair => {
                error.help(format!("the address in a register is written `0({name})`"))
            }
            _ => error,
        };
    }
    let definitions = || {
        (0..).zip(objects).flat_map(|(index, object)| {
            let defined = object.symbols.iter().filter(|symbol| symbol.is_defined());
            defined.map(move |symbol| (index, object, symbol))
        })
    };
    let namesake =
        definitions().find(|(_, object, symbol)| object.name_of(symbol) == name.as_bytes());
    if let Some((_, object, symbol)) = namesake {
        let error = error
            .help(format!("{} keeps `{name}` to itself; add `.globl {name}` there", object.name));
        return match known(symbol.span) {
            Some(span) => error.related(span, "defined here"),
            None => error,
        };
    }
    /// Bounds the time that a hundred errors in a huge program take.
    const SPELLINGS: usize = 10_000;
    let visible = definitions()
        .filter(|&(index, _, symbol)| index == at.object || symbol.binding != Binding::Local)
        .filter_map(|(_, object, symbol)| str::from_utf8(object.name_of(symbol)).ok());
    match nearest(&name, visible.take(SPELLINGS)) {
        Some(other) => error.help(format!("did you mean `{other}`?")),
        None => error,
    }
}
