//! Matches each use of a global name to its definition.

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::{Dialect, boot};
use rvkit_source::Diagnostic;

use super::{Input, Program, SymbolRef, abi, entry, externs, provided};
use crate::elf::Archive;
use crate::items::SectionKind;
use crate::limits;
use crate::object::{Binding, Definition, Object, Symbol, known};

type Globals<'a> = FxHashMap<&'a [u8], SymbolRef>;

pub(super) fn resolve(inputs: Vec<Input>, dialect: Dialect) -> Result<Program, Vec<Diagnostic>> {
    let (mut objects, mut archives) = (Vec::new(), Vec::new());
    for input in inputs {
        match input {
            Input::Object(object) => objects.push(*object),
            Input::Archive(archive) => archives.push(archive),
        }
    }
    take_members(&mut objects, &mut archives)?;
    let abi = abi::common(&objects).map_err(|error| vec![*error])?;
    supersede_repeated_groups(&mut objects);
    let entry =
        entry::find(&objects, dialect).map(|(_, object, symbol)| SymbolRef { object, symbol });

    let mut globals = choose_definitions(&objects)?;
    let mut linker =
        Object::new("the linker", objects.first().map(Object::xlen).unwrap_or_default());
    let sections =
        objects.iter().flat_map(|object| &object.sections).map(|section| section.name.as_str());
    let bounded = sections.filter(|name| provided::has_bounds(name)).collect();
    let mut imports = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        for (id, symbol) in object.symbols().filter(|(_, symbol)| is_shared(symbol)) {
            let name = object.name_of(symbol);
            if !globals.contains_key(name) && provided::is_provided(name, &bounded) {
                let symbol = linker.add_symbol(name, Definition::Absolute(0));
                linker[symbol].binding = Binding::Global;
                globals.insert(name, SymbolRef { object: objects.len(), symbol });
            }
            let user = SymbolRef { object: index, symbol: id };
            imports.extend(
                globals.get(name).filter(|&&found| found != user).map(|&found| (user, found)),
            );
        }
    }
    let start = globals.get(&b"__rvkit_start"[..]).copied();
    let teaching_code_table = globals.get(boot::TEACHING_CODE_TABLE.as_bytes()).copied();
    let global_pointer = globals.get(provided::GLOBAL_POINTER.as_bytes()).copied();
    objects.push(linker);

    for (user, found) in imports {
        import(&mut objects, user, found);
    }
    externs::place(&mut objects, dialect);
    objects.iter_mut().try_for_each(allocate_commons)?;
    Ok(Program { objects, abi, entry, start, global_pointer, teaching_code_table })
}

fn is_shared(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local || !symbol.is_defined() && !symbol.is_temporary
}

/// Adds the members that define what is still undefined, whatever the order of the archives.
fn take_members(
    objects: &mut Vec<Object>,
    archives: &mut [Archive],
) -> Result<(), Vec<Diagnostic>> {
    if archives.is_empty() {
        return Ok(());
    }
    let names = |object: &Object| object.defined_symbols().map(str::to_owned).collect::<Vec<_>>();
    let mut defined: FxHashSet<String> = objects.iter().flat_map(names).collect();
    let mut next = 0;
    while let Some(object) = objects.get(next) {
        let mut members = Vec::new();
        for name in object.undefined_symbols() {
            if !defined.contains(name)
                && let Some(member) = archives.iter_mut().find_map(|archive| archive.take(name))
            {
                let member = member?;
                defined.extend(names(&member));
                members.push(member);
            }
        }
        objects.extend(members);
        next += 1;
    }
    Ok(())
}

/// Makes each later copy of a COMDAT group give way to the first.
fn supersede_repeated_groups(objects: &mut [Object]) {
    let mut owners = FxHashMap::default();
    for (number, object) in objects.iter_mut().enumerate() {
        for section in &mut object.sections {
            if let Some(group) = &section.group {
                section.is_superseded = *owners.entry(group.clone()).or_insert(number) != number;
            }
        }
        for symbol in object.symbols.iter_mut().filter(|symbol| symbol.binding == Binding::Global) {
            if let Definition::Label { section, .. } = symbol.definition
                && object.sections[section as usize].is_superseded
            {
                symbol.binding = Binding::Weak;
            }
        }
    }
}

/// For each global name, its strongest definition, or the first of the strongest.
fn choose_definitions(objects: &[Object]) -> Result<Globals<'_>, Vec<Diagnostic>> {
    #[derive(PartialEq, PartialOrd)]
    enum Strength {
        Weak,
        Common,
        Full,
    }
    let strength = |symbol: &Symbol| match (symbol.definition, symbol.binding) {
        (Definition::Common { .. }, _) => Strength::Common,
        (_, Binding::Weak) => Strength::Weak,
        _ => Strength::Full,
    };
    let (mut globals, mut errors) = (Globals::default(), Vec::new());
    for (index, object) in objects.iter().enumerate() {
        for (id, symbol) in object
            .symbols()
            .filter(|(_, symbol)| symbol.binding != Binding::Local && symbol.is_defined())
        {
            let this = SymbolRef { object: index, symbol: id };
            let best = globals.entry(object.name_of(symbol)).or_insert(this);
            let rival = strength(&objects[best.object][best.symbol]);
            if strength(symbol) > rival {
                *best = this;
            } else if *best != this
                && strength(symbol) == Strength::Full
                && errors.len() < limits::DIAGNOSTICS
            {
                errors.push(duplicate(objects, *best, this));
            }
        }
    }
    if errors.is_empty() { Ok(globals) } else { Err(errors) }
}

fn duplicate(objects: &[Object], first: SymbolRef, second: SymbolRef) -> Diagnostic {
    let (first_file, second_file) = (&objects[first.object], &objects[second.object]);
    let name = second_file.show(second.symbol);
    let message =
        format!("`{name}` is defined in both {} and {}", first_file.name, second_file.name);
    let error = Diagnostic::error(known(second_file[second.symbol].span), message)
        .label("defined again here");
    match known(first_file[first.symbol].span) {
        Some(span) => error.related(span, "first defined here"),
        None => error,
    }
    .help("rename one, or leave out its `.globl` so that it stays within its file")
}

fn import(objects: &mut [Object], user: SymbolRef, found: SymbolRef) {
    let Symbol { definition, size, .. } = objects[user.object][user.symbol];
    let chosen = &mut objects[found.object][found.symbol];
    if let (Definition::Common { alignment }, Definition::Common { alignment: most }) =
        (definition, &mut chosen.definition)
    {
        *most = alignment.max(*most);
        chosen.size = size.max(chosen.size);
    }
    objects[user.object][user.symbol].definition =
        Definition::Imported { object: found.object as u32, symbol: found.symbol };
}

fn allocate_commons(object: &mut Object) -> Result<(), Vec<Diagnostic>> {
    for index in 0..object.symbols.len() {
        let Symbol { definition: Definition::Common { alignment }, size, span, .. } =
            object.symbols[index]
        else {
            continue;
        };
        if u64::from(size) > limits::ZEROED_BYTES || alignment > 1 << limits::ALIGNMENT_LOG2 {
            let message =
                format!("{}: a common symbol is larger than the limit of 1 GiB", object.name);
            return Err(vec![Diagnostic::error(known(span), message)]);
        }
        let section = object.add_section(".bss.common", SectionKind::Zeroed.into());
        object.sections[section].zeros = size;
        object.sections[section].alignment = alignment.next_power_of_two();
        object.symbols[index].definition = Definition::Label { section: section as u32, offset: 0 };
    }
    Ok(())
}
