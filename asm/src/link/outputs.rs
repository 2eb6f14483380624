//! The sections of the executable, and which of the objects' sections each gathers.

use object::elf;
use rustc_hash::FxHashMap;

use super::{InputSection, LinkOptions, provided};
use crate::items::SectionKind;
use crate::object::{Attributes, Object, Section, family};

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
    pub fixed: Option<u32>,
    pub address: u32,
    pub size: u32,
    pub inputs: Vec<InputSection>,
}

impl Output {
    fn new(rank: Rank, name: &str, attributes: Attributes, fixed: Option<u32>) -> Output {
        let kept = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_TLS;
        let attributes = Attributes { flags: attributes.flags & kept, entry_size: 0, ..attributes };
        let (name, inputs) = (name.to_owned(), Vec::new());
        let alignment = if rank == Rank::NotLoaded { 1 } else { 4 };
        Output { name, rank, attributes, alignment, fixed, address: 0, size: 0, inputs }
    }

    pub fn end(&self) -> u32 {
        self.address + self.size
    }
}

/// One output of each rank that is loaded, though it may stay empty.
pub(super) fn standard() -> Vec<Output> {
    let empty = |(rank, name)| Output::new(rank, name, Attributes::of_name(name), None);
    STANDARD.map(empty).into()
}

/// Adds `inputs` to their outputs, and puts the outputs in order.
pub(super) fn gather(
    outputs: &mut Vec<Output>,
    objects: &[Object],
    inputs: &[InputSection],
    options: &LinkOptions,
) {
    let mut known: FxHashMap<_, _> = (0..)
        .zip(&*outputs)
        .map(|(index, output)| ((output.rank, output.name.clone(), output.fixed), index))
        .collect();
    for &input in inputs {
        let section = input.of(objects);
        let (rank, name, attributes) = classify(section, options);
        let fixed = section.address.filter(|_| options.base.is_none());
        let index = *known.entry((rank, name.to_owned(), fixed)).or_insert_with(|| {
            outputs.push(Output::new(rank, name, attributes, fixed));
            outputs.len() - 1
        });
        outputs[index].alignment = outputs[index].alignment.max(section.alignment);
        outputs[index].inputs.push(input);
    }
    outputs.sort_by_key(|output| output.rank);

    let is_thread_local = |output: &Output| output.attributes.has(elf::SHF_TLS);
    let thread_locals = outputs.iter().filter(|output| is_thread_local(output));
    let strictest = thread_locals.map(|output| output.alignment).fold(1, u32::max);
    for output in outputs {
        if is_thread_local(output) {
            // Thread-local offsets count from the start of the initialized part.
            output.alignment = strictest;
        } else if matches!(output.rank, Rank::InitArray | Rank::FiniArray) {
            output.inputs.sort_by_key(|input| priority(&input.of(objects).name));
        }
    }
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
        (_, true) if is_small => Rank::SmallZeroed,
        (_, true) => Rank::Zeroed,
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

/// The number in `.init_array.00101`. Constructors without one run last.
fn priority(name: &str) -> u32 {
    name.rsplit('.').next().and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX)
}
