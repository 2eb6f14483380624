//! Gives everything its address.

use std::ops::Range;

use object::elf;
use rvkit_isa::Arch;
use rvkit_source::Diagnostic;

use super::live::Live;
use super::outputs::{self, Output, Rank};
use super::{LinkOptions, Located, Piece, Program, provided, sections};
use crate::layout::{self, Rules, Shape};
use crate::object::{Binding, Definition, Object, Section};
use crate::value::Value;
use crate::{dwarf, limits};

pub(super) const PAGE: u32 = 0x1000;

/// One object's expression may use another's, so they take a few passes to agree.
const EXPRESSION_PASSES: usize = 8;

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
    let outputs = outputs::standard();
    let mut layout = Layout { outputs, shapes: Vec::new(), values: Vec::new(), gp: None };
    layout
        .gather(&program.objects, rules, options, |piece, _| live[piece.object][piece.section])?;
    layout.settle(program, &mut rules, gp, options, true)?;

    // Debug information describes the final code, so it comes second.
    let version = dwarf::unit_version(&program.objects);
    for (object, shapes) in program.objects.iter_mut().zip(&layout.shapes) {
        dwarf::add(object, shapes, version)?;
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
        rules: Rules,
        options: &LinkOptions,
        keep: impl Fn(Piece, &Section) -> bool,
    ) -> Result<(), Vec<Diagnostic>> {
        self.shapes.resize(objects.len(), Vec::new());
        self.values.resize(objects.len(), Vec::new());
        for (number, object) in objects.iter().enumerate() {
            self.shapes[number].resize(object.sections.len(), None);
            self.values[number].resize(object.symbols.len(), Value::default());
        }
        let mut pieces = Vec::new();
        for (piece, section) in sections(objects).filter(|&(piece, section)| keep(piece, section)) {
            let shape = Shape::new(&objects[piece.object], section, rules)?;
            self.shapes[piece.object][piece.section] = Some(shape);
            pieces.push(piece);
        }
        outputs::gather(&mut self.outputs, objects, &pieces, options);
        Ok(())
    }

    /// Lengthens what is too short until everything reaches, in the loaded sections or in the
    /// others.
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
            for piece in outputs.flat_map(|output| &output.pieces) {
                let (object, values) = (&program.objects[piece.object], &self.values[piece.object]);
                if let Some(shape) = &mut self.shapes[piece.object][piece.section] {
                    has_grown |= shape.grow(object, piece.of(&program.objects), values, *rules)?;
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
            for piece in &output.pieces {
                if let Some(shape) = &mut self.shapes[piece.object][piece.section] {
                    end = end.next_multiple_of(piece.of(objects).alignment.into());
                    shape.origin = Value::number(end as i64);
                    end += u64::from(shape.size);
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
        let range = |(section, shape): (&Section, &Option<Shape>)| {
            let shape = shape.as_ref().filter(|it| section.attributes.is_code() && it.size > 0)?;
            let start = shape.origin.offset as u32;
            Some(start..start.saturating_add(shape.size))
        };
        let of_object = |(object, shapes): (&Object, &Vec<Option<Shape>>)| {
            object.sections.iter().zip(shapes).filter_map(range).collect()
        };
        objects.iter().zip(&self.shapes).map(of_object).collect()
    }

    /// What the objects name, with what the code that is kept needs.
    pub fn arch(&self, objects: &[Object]) -> Arch {
        let of_object = |(object, shapes): (&Object, &Vec<Option<Shape>>)| {
            let sections = object.sections.iter().zip(shapes);
            object.arch_with(sections.filter(|(_, shape)| shape.is_some()).map(|(it, _)| it))
        };
        objects.iter().zip(&self.shapes).map(of_object).reduce(Arch::union).unwrap_or_default()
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

pub(super) fn too_large() -> Vec<Diagnostic> {
    let message = "the program is larger than the limit: \
                   256 MiB of code and data, within 4 GiB of addresses";
    vec![Diagnostic::error(None, message)]
}
