//! Gathers sections into those of the executable, and gives everything its address.

use object::elf;
use rustc_hash::FxHashMap;

use super::live::Live;
use super::{LinkOptions, Located, Program, provided};
use crate::diagnostic::Diagnostic;
use crate::items::SectionKind;
use crate::layout::{self, Rules, Shape};
use crate::object::{Attributes, Binding, Definition, Object, Section, family};
use crate::value::Value;
use crate::{dwarf, limits};

pub(super) const PAGE: u32 = 0x1000;

/// The order of an executable's sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Rank {
    Text,
    WritableText,
    ReadOnly,
    Data,
    PreinitArray,
    InitArray,
    FiniArray,
    SmallData,
    ThreadData,
    ThreadZeroed,
    SmallZeroed,
    Zeroed,
    NotLoaded,
}

const STANDARD: [(Rank, &str); 11] = [
    (Rank::Text, ".text"),
    (Rank::ReadOnly, ".rodata"),
    (Rank::Data, ".data"),
    (Rank::PreinitArray, ".preinit_array"),
    (Rank::InitArray, ".init_array"),
    (Rank::FiniArray, ".fini_array"),
    (Rank::SmallData, ".sdata"),
    (Rank::ThreadData, ".tdata"),
    (Rank::ThreadZeroed, ".tbss"),
    (Rank::SmallZeroed, ".sbss"),
    (Rank::Zeroed, ".bss"),
];

/// A section of the executable.
pub(super) struct Output {
    pub name: String,
    pub rank: Rank,
    pub attributes: Attributes,
    pub alignment: u32,
    /// The address that the source asks for.
    fixed: Option<u32>,
    pub address: u32,
    pub size: u32,
    /// The indices of each piece's object and section.
    pub pieces: Vec<(usize, usize)>,
}

impl Output {
    fn new(rank: Rank, name: &str, attributes: Attributes, fixed: Option<u32>) -> Output {
        let kept = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_TLS;
        let attributes = Attributes { flags: attributes.flags & kept, entry_size: 0, ..attributes };
        let (name, pieces) = (name.to_owned(), Vec::new());
        let alignment = if rank == Rank::NotLoaded { 1 } else { 4 };
        Output { name, rank, attributes, alignment, fixed, address: 0, size: 0, pieces }
    }

    pub fn end(&self) -> u32 {
        self.address + self.size
    }
}

/// Where everything is.
pub(super) struct Layout {
    pub outputs: Vec<Output>,
    /// By object and section; `None` for one that is dropped.
    pub shapes: Vec<Vec<Option<Shape>>>,
    /// By object and symbol.
    pub values: Vec<Vec<Value>>,
    pub gp: Option<Value>,
}

pub(super) fn lay_out(
    program: &mut Program,
    live: &Live,
    gp: Option<Located>,
    options: &LinkOptions,
) -> Result<Layout, Vec<Diagnostic>> {
    let mut rules = Rules { relax: options.relax, gp: gp.map(|_| Value::default()), round: 0 };
    let outputs = STANDARD
        .iter()
        .map(|&(rank, name)| Output::new(rank, name, Attributes::of_name(name), None));
    let mut layout =
        Layout { outputs: outputs.collect(), shapes: Vec::new(), values: Vec::new(), gp: None };
    layout.gather(&program.objects, rules, options, |object, index, _| live[object][index])?;
    layout.settle(program, &mut rules, gp, options, true)?;

    // Debug information describes the final code, so it comes second.
    let version = dwarf::unit_version(&program.objects);
    for (object, shapes) in program.objects.iter_mut().zip(&layout.shapes) {
        dwarf::add(object, shapes, version)?;
    }
    let is_kept = |section: &Section| {
        section.name.starts_with(".debug_") || section.attributes.kind == elf::SHT_NOTE
    };
    layout.gather(&program.objects, rules, options, |_, _, section| {
        !section.attributes.is_loaded() && is_kept(section)
    })?;
    layout.settle(program, &mut rules, gp, options, false)?;
    layout.gp = rules.gp;
    Ok(layout)
}

/// The output that a section goes to.
fn classify<'a>(section: &'a Section, options: &LinkOptions) -> (Rank, &'a str, Attributes) {
    let (attributes, family) = (section.attributes, family(&section.name));
    let is_small = matches!(family, ".sdata" | ".srodata" | ".sbss");
    // The teaching tools have one data segment, which programs write and address by number.
    let is_writable = attributes.has(elf::SHF_WRITE)
        || options.dialect.memory_map().data.is_some() && !attributes.is_code();
    let rank = match (attributes.kind, attributes.is_zeroed()) {
        _ if !attributes.is_loaded() => return (Rank::NotLoaded, &section.name, attributes),
        (_, true) if attributes.has(elf::SHF_TLS) => Rank::ThreadZeroed,
        (_, true) => {
            if is_small {
                Rank::SmallZeroed
            } else {
                Rank::Zeroed
            }
        }
        _ if attributes.is_code() && is_writable => {
            let attributes = Attributes::from(SectionKind::Text).with(elf::SHF_WRITE);
            return (Rank::WritableText, ".text.writable", attributes);
        }
        _ if attributes.is_code() => Rank::Text,
        _ if attributes.has(elf::SHF_TLS) => Rank::ThreadData,
        (elf::SHT_PREINIT_ARRAY, _) => Rank::PreinitArray,
        (elf::SHT_INIT_ARRAY, _) => Rank::InitArray,
        (elf::SHT_FINI_ARRAY, _) => Rank::FiniArray,
        _ if is_small => Rank::SmallData,
        _ if is_writable => Rank::Data,
        _ => Rank::ReadOnly,
    };
    let standard = STANDARD.iter().find(|&&(known, _)| known == rank).map_or("", |&(_, name)| name);
    let has_own_output = provided::has_bounds(&section.name) && !attributes.has(elf::SHF_TLS);
    (rank, if has_own_output { &section.name } else { standard }, Attributes::of_name(standard))
}

impl Layout {
    /// Adds the sections that `keep` chooses to their outputs.
    fn gather(
        &mut self,
        objects: &[Object],
        rules: Rules,
        options: &LinkOptions,
        keep: impl Fn(usize, usize, &Section) -> bool,
    ) -> Result<(), Vec<Diagnostic>> {
        let mut by_name: FxHashMap<(Rank, &str, Option<u32>), usize> = FxHashMap::default();
        self.shapes.resize(objects.len(), Vec::new());
        self.values.resize(objects.len(), Vec::new());
        for (number, object) in objects.iter().enumerate() {
            self.shapes[number].resize(object.sections.len(), None);
            self.values[number].resize(object.symbols.len(), Value::default());
            for (index, section) in object
                .sections
                .iter()
                .enumerate()
                .filter(|&(index, section)| keep(number, index, section))
            {
                self.shapes[number][index] = Some(Shape::new(object, section, rules)?);
                let (rank, name, attributes) = classify(section, options);
                let fixed = section.address.filter(|_| options.base.is_none());
                let standard = STANDARD
                    .iter()
                    .position(|&known| known == (rank, name))
                    .filter(|_| fixed.is_none() && rank != Rank::NotLoaded);
                let output = standard.unwrap_or_else(|| {
                    *by_name.entry((rank, name, fixed)).or_insert_with(|| {
                        self.outputs.push(Output::new(rank, name, attributes, fixed));
                        self.outputs.len() - 1
                    })
                });
                let output = &mut self.outputs[output];
                output.alignment = output.alignment.max(section.alignment);
                output.pieces.push((number, index));
            }
        }
        self.outputs.sort_by_key(|output| output.rank);
        // Thread-local offsets count from the start of the initialized part.
        let is_thread_local = |output: &&mut Output| output.attributes.has(elf::SHF_TLS);
        let strictest =
            self.outputs.iter_mut().filter(is_thread_local).map(|output| output.alignment).max();
        self.outputs
            .iter_mut()
            .filter(is_thread_local)
            .for_each(|output| output.alignment = strictest.unwrap_or(1));
        for output in self
            .outputs
            .iter_mut()
            .filter(|output| matches!(output.rank, Rank::InitArray | Rank::FiniArray))
        {
            output
                .pieces
                .sort_by_key(|&(object, index)| priority(&objects[object].sections[index].name));
        }
        Ok(())
    }

    /// Lengthens what is too short until everything reaches, in the loaded sections or in the others.
    fn settle(
        &mut self,
        program: &Program,
        rules: &mut Rules,
        gp: Option<Located>,
        options: &LinkOptions,
        is_loaded: bool,
    ) -> Result<(), Vec<Diagnostic>> {
        loop {
            self.assign_addresses(&program.objects, options)?;
            self.evaluate(program, is_loaded)?;
            rules.gp = gp.map(|gp| self.value(gp));
            let mut has_grown = false;
            let outputs =
                self.outputs.iter().filter(|output| output.attributes.is_loaded() == is_loaded);
            for &(number, index) in outputs.flat_map(|output| &output.pieces) {
                let object = &program.objects[number];
                if let Some(shape) = &mut self.shapes[number][index] {
                    has_grown |= shape.grow(
                        object,
                        &object.sections[index],
                        &self.values[number],
                        *rules,
                    )?;
                }
            }
            if !has_grown {
                return Ok(());
            }
            *rules = rules.next()?;
        }
    }

    fn assign_addresses(
        &mut self,
        objects: &[Object],
        options: &LinkOptions,
    ) -> Result<(), Vec<Diagnostic>> {
        let map = options.dialect.memory_map();
        let mut data = map.data.filter(|_| options.base.is_none());
        let mut next = u64::from(options.base.unwrap_or(map.text));
        let (mut previous, mut content) = (Rank::Text, 0);
        for output in &mut self.outputs {
            // Each kind of access has pages of its own.
            if output.rank != previous && output.rank <= Rank::Data {
                next = next.next_multiple_of(PAGE.into());
            }
            if output.rank == Rank::Data {
                next = data.take().map_or(next, u64::from);
            }
            previous = output.rank;
            let floats = output.fixed.is_none() && output.rank != Rank::NotLoaded;
            let start = if floats {
                next.next_multiple_of(output.alignment.into())
            } else {
                output.fixed.unwrap_or(0).into()
            };
            let mut end = start;
            for &(number, index) in &output.pieces {
                if let Some(shape) = &mut self.shapes[number][index] {
                    end = end.next_multiple_of(objects[number].sections[index].alignment.into());
                    shape.origin = Value::number(end as i64);
                    end += u64::from(shape.size);
                }
            }
            content += if output.attributes.is_zeroed() { 0 } else { end - start };
            if content > limits::CONTENT_BYTES || end > (u32::MAX - PAGE).into() {
                let message = "the program is larger than the limit: 256 MiB of code and data, within 4 GiB of addresses";
                return Err(vec![Diagnostic::error(None, message)]);
            }
            (output.address, output.size) = (start as u32, (end - start) as u32);
            next = if floats { end } else { next };
        }
        Ok(())
    }

    pub fn value(&self, at: Located) -> Value {
        self.values[at.object][at.symbol.index()]
    }

    /// The address of the program's own first instruction.
    pub fn entry(&self, program: &Program) -> u32 {
        program
            .entry
            .map_or(provided::start(Rank::Text, &self.outputs), |at| self.value(at).offset as u32)
    }

    fn evaluate(&mut self, program: &Program, is_loaded: bool) -> Result<(), Vec<Diagnostic>> {
        let objects = &program.objects;
        for ((object, shapes), values) in objects.iter().zip(&self.shapes).zip(&mut self.values) {
            layout::evaluate_labels(object, shapes, values, |section| {
                section.attributes.is_loaded() == is_loaded
            });
        }
        let (last, linker) = (objects.len() - 1, &objects[objects.len() - 1]);
        // One object's expression may use another's, so they take a few passes to agree.
        let exports_expression = |object: &Object| {
            object.computed.iter().any(|computed| object[computed.symbol].binding != Binding::Local)
        };
        let passes = if objects.iter().any(exports_expression) { 8 } else { 1 };
        let mut outcome = Ok(());
        for _ in 0..passes {
            self.values[last] = provided::values(linker, &self.outputs, self.entry(program));
            outcome = Ok(());
            for (number, object) in objects.iter().enumerate() {
                for (id, symbol) in object.symbols() {
                    if let Definition::Imported { object, symbol } = symbol.definition {
                        let value = self.value(Located { object: object as usize, symbol });
                        self.values[number][id.index()] = value;
                    }
                }
                outcome = outcome.and(layout::evaluate_computed(object, &mut self.values[number]));
            }
        }
        outcome
    }
}

/// The number in `.init_array.00101`. Constructors without one run last.
fn priority(name: &str) -> u32 {
    name.rsplit('.').next().and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX)
}
