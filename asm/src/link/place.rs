//! Gives everything its address.

use std::ops::Range;

use object::elf;
use rvkit_isa::Arch;
use rvkit_source::Diagnostic;

use super::live::Live;
use super::outputs::{self, Output, Rank};
use super::{InputSection, LinkOptions, Program, SymbolRef, provided, sections};
use crate::layout::{self, Placement, Relaxation};
use crate::object::{Binding, Definition, Object, Section};
use crate::value::Value;
use crate::{dwarf, limits};

pub(super) const PAGE: u32 = 0x1000;

/// A global symbol's expression may use one from another object, so expressions are evaluated this
/// many times over.
const EXPRESSION_PASSES: usize = 8;

/// Where everything is.
pub(super) struct Layout {
    pub outputs: Vec<Output>,
    /// By object and section; `None` for one that is dropped.
    pub placements: Vec<Vec<Option<Placement>>>,
    /// By object and symbol.
    pub values: Vec<Vec<Value>>,
    pub gp: Option<Value>,
}

pub(super) fn lay_out(
    program: &mut Program,
    live: &Live,
    gp: Option<SymbolRef>,
    options: &LinkOptions,
) -> Result<Layout, Vec<Diagnostic>> {
    let mut rules = Relaxation { relax: options.relax, gp: gp.map(|_| Value::default()), round: 0 };
    let outputs = outputs::standard();
    let mut layout = Layout { outputs, placements: Vec::new(), values: Vec::new(), gp: None };
    layout
        .gather(&program.objects, rules, options, |input, _| live[input.object][input.section])?;
    layout.settle(program, &mut rules, gp, options, true)?;

    // Debug information describes the final code, so it comes second.
    let version = dwarf::unit_version(&program.objects);
    for (object, placements) in program.objects.iter_mut().zip(&layout.placements) {
        dwarf::add(object, placements, version)?;
    }
    let is_kept = |section: &Section| {
        section.name.starts_with(".debug_") || section.attributes.kind == elf::SHT_NOTE
    };
    layout.gather(&program.objects, rules, options, |_, section| {
        !section.attributes.is_loaded() && is_kept(section)
    })?;
    layout.settle(program, &mut rules, gp, options, false)?;
    layout.gp = rules.gp;
    Ok(layout)
}

impl Layout {
    /// Adds the sections that `keep` chooses to their outputs.
    fn gather(
        &mut self,
        objects: &[Object],
        rules: Relaxation,
        options: &LinkOptions,
        keep: impl Fn(InputSection, &Section) -> bool,
    ) -> Result<(), Vec<Diagnostic>> {
        self.placements.resize(objects.len(), Vec::new());
        self.values.resize(objects.len(), Vec::new());
        for (number, object) in objects.iter().enumerate() {
            self.placements[number].resize(object.sections.len(), None);
            self.values[number].resize(object.symbols.len(), Value::default());
        }
        let mut inputs = Vec::new();
        for (input, section) in sections(objects).filter(|&(input, section)| keep(input, section)) {
            let placement = Placement::new(&objects[input.object], section, rules)?;
            self.placements[input.object][input.section] = Some(placement);
            inputs.push(input);
        }
        outputs::gather(&mut self.outputs, objects, &inputs, options);
        Ok(())
    }

    /// Lengthens what is too short until everything reaches, in the loaded sections or in the
    /// others.
    fn settle(
        &mut self,
        program: &Program,
        rules: &mut Relaxation,
        gp: Option<SymbolRef>,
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
            for input in outputs.flat_map(|output| &output.inputs) {
                let (object, values) = (&program.objects[input.object], &self.values[input.object]);
                if let Some(placement) = &mut self.placements[input.object][input.section] {
                    has_grown |=
                        placement.grow(object, input.of(&program.objects), values, *rules)?;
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
        let mut data = map.data.filter(|_| options.base.is_none() && options.data.is_none());
        let mut next = u64::from(options.base.unwrap_or(map.text));
        let (mut previous, mut content) = (Rank::Text, 0);
        for output in &mut self.outputs {
            // Each kind of access has pages of its own.
            let is_at_data = options.data.map(u64::from) == Some(next);
            if output.rank != previous && output.rank <= Rank::Data && !is_at_data {
                next = next.next_multiple_of(PAGE.into());
            }
            if previous == Rank::Text && output.rank != Rank::Text {
                next = options.data.map_or(next, u64::from);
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
            for input in &output.inputs {
                if let Some(placement) = &mut self.placements[input.object][input.section] {
                    end = end.next_multiple_of(input.of(objects).alignment.into());
                    placement.origin = Value::number(end as i64);
                    end += u64::from(placement.size);
                }
            }
            content += if output.attributes.is_zeroed() { 0 } else { end - start };
            if content > limits::CONTENT_BYTES || end > (u32::MAX - PAGE).into() {
                return Err(too_large());
            }
            (output.address, output.size) = (start as u32, (end - start) as u32);
            next = if floats { end } else { next };
        }
        Ok(())
    }

    /// The addresses of each object's code.
    pub fn code(&self, objects: &[Object]) -> Vec<Vec<Range<u32>>> {
        let range = |(section, placement): (&Section, &Option<Placement>)| {
            let placement =
                placement.as_ref().filter(|it| section.attributes.is_code() && it.size > 0)?;
            let start = placement.origin.offset as u32;
            Some(start..start.saturating_add(placement.size))
        };
        let of_object = |(object, placements): (&Object, &Vec<Option<Placement>>)| {
            object.sections.iter().zip(placements).filter_map(range).collect()
        };
        objects.iter().zip(&self.placements).map(of_object).collect()
    }

    /// What the objects name, with what the code that is kept needs.
    pub fn arch(&self, objects: &[Object]) -> Arch {
        let of_object = |(object, placements): (&Object, &Vec<Option<Placement>>)| {
            let sections = object.sections.iter().zip(placements);
            object
                .arch_with(sections.filter(|(_, placement)| placement.is_some()).map(|(it, _)| it))
        };
        objects.iter().zip(&self.placements).map(of_object).reduce(Arch::union).unwrap_or_default()
    }

    pub fn value(&self, at: SymbolRef) -> Value {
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
        for ((object, placements), values) in
            objects.iter().zip(&self.placements).zip(&mut self.values)
        {
            layout::evaluate_labels(object, placements, values, |section| {
                section.attributes.is_loaded() == is_loaded
            });
        }
        let (last, linker) = (objects.len() - 1, &objects[objects.len() - 1]);

        let exports_expression = |object: &Object| {
            object.computed.iter().any(|computed| object[computed.symbol].binding != Binding::Local)
        };
        let passes = if objects.iter().any(exports_expression) { EXPRESSION_PASSES } else { 1 };
        let mut outcome = Ok(());
        for _ in 0..passes {
            self.values[last] = provided::values(linker, &self.outputs, self.entry(program));
            outcome = Ok(());
            for (number, object) in objects.iter().enumerate() {
                for (id, symbol) in object.symbols() {
                    if let Definition::Imported { object, symbol } = symbol.definition {
                        let value = self.value(SymbolRef { object: object as usize, symbol });
                        self.values[number][id.index()] = value;
                    }
                }
                outcome = outcome.and(layout::evaluate_computed(object, &mut self.values[number]));
            }
        }
        outcome
    }
}

pub(super) fn too_large() -> Vec<Diagnostic> {
    let message = "the program is larger than the limit: \
                   256 MiB of code and data, within 4 GiB of addresses";
    vec![Diagnostic::error(None, message)]
}
