//! Symbols, and the expressions over them that must wait for later definitions or for layout.

use rvkit_source::Diagnostic;

use super::{Builder, Refusal};
use crate::object::{Binding, Computed, Definition, SymbolId, known};
use crate::value::{Operator, Term};

impl Builder {
    /// The symbol called `name`, which is undefined if it is new.
    pub fn symbol(&mut self, name: &[u8]) -> SymbolId {
        self.names.intern(&mut self.object, name)
    }

    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.names.find(&self.object, name)
    }

    /// Gives a symbol's name to a new, undefined symbol. Earlier uses keep the old value.
    pub fn rebind(&mut self, old: SymbolId) -> SymbolId {
        let fresh = SymbolId(self.object.symbols.len() as u32);
        let copy = self.object[old].clone();

        self.object.symbols.push(copy);
        self.object[fresh].definition = Definition::Undefined;
        self.object[old].is_temporary = true;
        self.object[old].binding = Binding::Local;
        self.names.redirect(&self.object, old, fresh);
        fresh
    }

    /// The definition of a label at the next byte.
    pub fn position(&mut self) -> Definition {
        Definition::Label { section: self.current as u32, offset: self.section().len() }
    }

    /// The address of the next byte.
    pub fn here(&mut self) -> Term {
        let position = self.position();
        Term::at(self.object.add_symbol(b"", position))
    }

    pub fn set(&mut self, symbol: SymbolId, value: Term) {
        if value.as_number().is_some() {
            self.was_constant.resize(self.object.symbols.len(), false);
            self.was_constant[symbol.index()] = true;
        }
        self.object[symbol].definition = match (self.object[value.symbol].definition, value.addend)
        {
            _ if value.symbol == SymbolId::ZERO => Definition::Absolute(value.addend),
            (label @ Definition::Label { .. }, 0) => label,
            _ => self.defer(symbol, Operator::Add, value, Term::number(0)),
        };
    }

    pub fn set_size(&mut self, symbol: SymbolId, size: Term) {
        self.sizes.push((symbol, size));
    }

    /// `left operator right`: a number if that is known by now, and otherwise a new symbol.
    pub fn combine(
        &mut self,
        operator: Operator,
        left: Term,
        right: Term,
    ) -> Result<Term, Refusal> {
        if let Some(term) = self.simplify(operator, left, right)? {
            return Ok(term);
        }
        let symbol = self.object.add_symbol(b"", Definition::Undefined);
        self.object[symbol].definition = self.defer(symbol, operator, left, right);
        self.object[symbol].span = self.source.span;
        Ok(Term::at(symbol))
    }

    fn simplify(
        &self,
        operator: Operator,
        left: Term,
        right: Term,
    ) -> Result<Option<Term>, Refusal> {
        let addend = || operator.apply(left.addend, right.addend);
        Ok(match (operator, left.symbol, right.symbol) {
            (_, SymbolId::ZERO, SymbolId::ZERO) => Some(Term::number(addend()?)),
            (Operator::Add | Operator::Subtract, symbol, SymbolId::ZERO)
            | (Operator::Add, SymbolId::ZERO, symbol) => Some(Term { symbol, addend: addend()? }),
            (Operator::Subtract, end, start) => {
                let addend = addend()?;
                self.distance(end, start).map(|bytes| Term::number(addend.wrapping_add(bytes)))
            }
            _ => None,
        })
    }

    /// `end - start`, if layout cannot change it.
    fn distance(&self, end: SymbolId, start: SymbolId) -> Option<i64> {
        let (section, end, start) = self.offsets_in_one_section(end, start)?;
        let before = |offset| self.resizable[section].partition_point(|&at| at < offset);
        (before(end) == before(start)).then(|| i64::from(end) - i64::from(start))
    }

    fn offsets_in_one_section(&self, a: SymbolId, b: SymbolId) -> Option<(usize, u32, u32)> {
        match (self.object[a].definition, self.object[b].definition) {
            (
                Definition::Label { section, offset: a },
                Definition::Label { section: other, offset: b },
            ) if section == other => Some((section as usize, a, b)),
            _ => None,
        }
    }

    fn defer(
        &mut self,
        symbol: SymbolId,
        operator: Operator,
        left: Term,
        right: Term,
    ) -> Definition {
        self.object.computed.push(Computed { symbol, operator, left, right });
        Definition::Computed(self.object.computed.len() as u32 - 1)
    }

    /// Replaces the symbol of `term` by its value, if that is a constant.
    #[inline]
    pub fn fold(&self, term: Term) -> Term {
        if self.was_constant.get(term.symbol.index()) != Some(&true) {
            return term;
        }
        match self.object[term.symbol].definition {
            Definition::Absolute(value) => Term::number(value.wrapping_add(term.addend)),
            _ => term,
        }
    }

    pub(super) fn size_as_assembled(&self, size: Term) -> Option<i64> {
        let Definition::Computed(index) = self.object[size.symbol].definition else {
            return self.fold(size).as_number();
        };
        let Computed { operator, left, right, .. } = self.object.computed[index as usize];
        let (_, end, start) = self.offsets_in_one_section(left.symbol, right.symbol)?;
        let bytes = operator.apply(end.into(), start.into()).ok()?;
        Some(bytes.wrapping_add(size.addend).wrapping_add(left.addend).wrapping_sub(right.addend))
    }

    /// Folds the expressions that were only waiting for a later definition. The rest are sorted
    /// topologically, so that layout can evaluate them in one pass.
    pub(super) fn order_computed(&mut self) -> Result<(), Box<Diagnostic>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let pending = std::mem::take(&mut self.object.computed);
        let mut states = vec![State::New; self.object.symbols.len()];
        let mut stack: Vec<SymbolId> = pending.iter().rev().map(|entry| entry.symbol).collect();
        while let Some(&symbol) = stack.last() {
            let entry = match self.object[symbol].definition {
                Definition::Computed(index) if states[symbol.index()] != State::Done => {
                    pending[index as usize]
                }
                _ => {
                    states[symbol.index()] = State::Done;
                    stack.pop();
                    continue;
                }
            };
            let span = known(self.object[symbol].span);
            let uses = [entry.left.symbol, entry.right.symbol];
            if states[symbol.index()] == State::New {
                states[symbol.index()] = State::Open;
                if uses.iter().any(|used| states[used.index()] == State::Open) {
                    return Err(Diagnostic::error(span, "this value depends on itself").into());
                }
                stack.extend(uses);
                continue;
            }
            states[symbol.index()] = State::Done;
            let (left, right) = (self.fold(entry.left), self.fold(entry.right));
            match self.simplify(entry.operator, left, right) {
                Ok(Some(term)) => self.set(symbol, term),
                Ok(None) => {
                    self.object[symbol].definition =
                        self.defer(symbol, entry.operator, left, right);
                }
                Err(refusal) => return Err(Diagnostic::error(span, refusal).into()),
            }
        }
        Ok(())
    }
}
