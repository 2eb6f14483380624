//! Statements.

use std::ops::RangeInclusive;

use super::{Generator, Type, Variable};

/// The most turns of a loop.
const TURNS: u32 = 12;

impl Generator {
    pub(super) fn statements(&mut self, count: RangeInclusive<usize>, nesting: u32) {
        for _ in 0..self.rng.usize(count) {
            self.statement(nesting);
        }
    }

    fn block(&mut self, header: String, nesting: u32) {
        self.line(header + ":");
        self.indent += 1;
        self.statements(1..=3, nesting - 1);
        if self.body.returns.is_some() && self.chance(12) {
            self.return_statement();
        }
        self.indent -= 1;
    }

    pub(super) fn return_statement(&mut self) {
        let value = match self.body.returns.clone().flatten() {
            Some(ty) => format!(" {}", self.expression(&ty, 2)),
            None => self.pick(&["", " None"]).into(),
        };
        self.line(format!("return{value}"));
    }

    fn statement(&mut self, nesting: u32) {
        if !self.afford(1) {
            return self.line("pass");
        }
        let may_loop = nesting > 0 && self.body.budget > 4 * TURNS * self.body.repeats;
        match self.rng.u32(..27) {
            0..3 if nesting > 0 => self.if_statement(nesting),
            3 if nesting > 0 => self.comparison_chain(nesting),
            4..8 if may_loop => self.while_loop(nesting),
            8..10 if may_loop => self.for_loop(nesting),
            10..13 => {
                let call = self.call(None, 2).unwrap_or("pass".into());
                self.line(call);
            }
            13..17 => {
                let ty = self.pick(&[Type::Int, Type::Int, Type::Bool, Type::Str, Type::Object]);
                let value = self.expression(&ty, 3);
                self.line(format!("print({value})"));
            }
            18..20 => self.append(),
            20..22 => self.update_element(),
            22 => self.link(),
            17 if self.is_reckless() => {
                let failing =
                    ["print(None)", "print([1])", "len(1)", "len(None)", "print(object())"];
                let line = self.pick(&failing);
                self.line(line);
            }
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) {
        let variable = self.variable(|variable| variable.is_assignable);
        let ty = variable.filter(|_| self.chance(70)).map_or_else(|| self.any_type(), |v| v.ty);
        let count = self.pick(&[1, 1, 1, 1, 1, 2, 3]);
        let targets = self.some(count..=count, |this| this.target(&ty));
        let targets: String = targets.into_iter().flatten().map(|target| target + " = ").collect();
        let depth = self.rng.u32(1..=3);
        let value = match ty {
            Type::Class(_) | Type::List(_) if self.is_reckless() => "None".into(),
            Type::List(_) if self.is_reckless() => "[]".into(),
            Type::Int if count == 1 && targets.starts_with('v') && self.rng.bool() => {
                let op = self.pick(&["+", "-", "* 3 +"]);
                format!("{} {op} {}", targets.trim_end_matches(" = "), self.expression(&ty, 1))
            }
            _ => self.expression(&ty, depth),
        };
        self.line(targets + &value);
    }

    /// Reads an element, allocates, and writes the element, whose address a collection has changed.
    fn update_element(&mut self) {
        let list = self.variable(|variable| matches!(variable.ty, Type::List(_)));
        let Some(Variable { name, ty: Type::List(element), .. }) = list else {
            return self.assignment();
        };
        let counter = self.body.indices.iter().find(|(_, sequence)| sequence.name == name);
        let index = counter.map_or(format!("len({name}) // 2"), |(counter, _)| counter.clone());
        let place = format!("{name}[{index}]");
        let (other, text) = (self.expression(&element, 1), self.expression(&Type::Str, 0));
        let value = match *element {
            Type::Int => format!("{place} + len({text} + \"ab\") + {other}"),
            Type::Str => format!("({place} + {other} + \"ab\")[0] + \"c\""),
            _ => format!("[{place}, {other}][len({text} + \"ab\") % 2]"),
        };
        self.line(format!("{place} = {value}"));
    }

    /// Adds a new object to the end of a chain, through an attribute that can hold its own class.
    fn link(&mut self) {
        let tail = self.variable(|found| found.is_assignable && matches!(found.ty, Type::Class(_)));
        let Some(Variable { name, ty: ty @ Type::Class(class), .. }) = tail else {
            return self.assignment();
        };
        let next = self.attributes(class).into_iter().find(|(_, held)| self.fits(&ty, held));
        let Some((next, _)) = next else { return self.assignment() };
        // The targets are assigned from left to right.
        let object = self.constant(&ty);
        self.line(format!("{name}.{next} = {name} = {object}"));
    }

    /// `x = x + ...` on a variable or an attribute, which may grow `x` in place.
    fn append(&mut self) {
        let Some((name, ty)) = self.sequence_place() else { return self.assignment() };
        let tail = match &ty {
            Type::List(element) => format!("[{}]", self.expression(element, 1)),
            _ if self.rng.bool() => self.expression(&ty, 1),
            _ => format!("{} + {}", self.constant(&ty), self.expression(&ty, 1)),
        };
        self.line(format!("if len({name}) < 60:"));
        self.line(format!("    {name} = {name} + {tail}"));
    }

    fn sequence_place(&mut self) -> Option<(String, Type)> {
        let is_sequence = |ty: &Type| matches!(ty, Type::Str | Type::List(_));
        if self.rng.bool()
            && let Some(Variable { name, ty: Type::Class(class), .. }) =
                self.variable(|variable| matches!(variable.ty, Type::Class(_)))
            && let Some((attribute, ty)) = self.rng.choice(self.attributes(class))
            && is_sequence(&ty)
        {
            return Some((format!("{name}.{attribute}"), ty));
        }
        let variable = self.variable(|found| found.is_assignable && is_sequence(&found.ty))?;
        Some((variable.name, variable.ty))
    }

    fn target(&mut self, ty: &Type) -> Option<String> {
        let place = match self.rng.u32(..5) {
            0 => self.element(ty, 1),
            1 => self.attribute_place(ty, 1),
            _ => None,
        };
        place.or_else(|| Some(self.variable(|found| found.is_assignable && found.ty == *ty)?.name))
    }

    fn if_statement(&mut self, nesting: u32) {
        let mut keyword = "if";
        while keyword == "if" || self.chance(25) {
            let condition = self.expression(&Type::Bool, 3);
            self.block(format!("{keyword} {condition}"), nesting);
            keyword = "elif";
        }
        if self.rng.bool() {
            self.block("else".into(), nesting);
        }
    }

    /// One value against a row of constants, which may become a table.
    fn comparison_chain(&mut self, nesting: u32) {
        let subject = self.variable(|variable| matches!(variable.ty, Type::Int | Type::Str));
        let Some(Variable { name, ty, .. }) = subject else { return self.if_statement(nesting) };
        let target = self.variable(|variable| variable.is_assignable && variable.ty == Type::Int);
        let returns = self.body.returns == Some(Some(Type::Int));
        let (step, is_regular) = (self.rng.u32(1..=2), self.rng.bool());
        for arm in 0..self.rng.u32(3..9) {
            let quote = if ty == Type::Str { "\"" } else { "" };
            let keyword = if arm == 0 { "if" } else { "elif" };
            self.line(format!("{keyword} {name} == {quote}{}{quote}:", arm * step));
            let result = if is_regular { arm + 1 } else { self.rng.u32(..100) };
            self.line(match &target {
                _ if returns => format!("    return {result}"),
                Some(target) => format!("    {} = {result}", target.name),
                None => format!("    print({result})"),
            });
        }
    }

    fn while_loop(&mut self, nesting: u32) {
        let Some(i) = self.body.free_counters.pop() else { return self.assignment() };
        let sequence = self.variable(|variable| matches!(variable.ty, Type::Str | Type::List(_)));
        let sequence = sequence.filter(|_| self.chance(55));
        let (limit, step) = (self.rng.u32(0..TURNS), self.rng.u32(1..=2));
        let (start, mut condition, direction) =
            match (sequence.as_ref().map(|s| &s.name), self.rng.u32(..5)) {
                (Some(s), 0) => (
                    format!("(len({s}) - 1) % {TURNS}"),
                    format!("{i} >= 0 and {i} < len({s})"),
                    '-',
                ),
                (Some(s), 1) => ("0".into(), format!("{i} < len({s}) % {TURNS}"), '+'),
                (Some(s), _) => {
                    ((step - 1).to_string(), format!("{i} < len({s}) and {i} < {TURNS}"), '+')
                }
                (None, 0) => (limit.to_string(), format!("{i} > 0"), '-'),
                (None, 1) => ("-3".into(), format!("{i} <= {}", limit / 2), '+'),
                (None, 2) => ("0".into(), format!("{i} != {}", limit * step), '+'),
                (None, 3) => {
                    ("0".into(), format!("{i} < {} % {TURNS}", self.expression(&Type::Int, 0)), '+')
                }
                (None, _) => ("0".into(), format!("{i} < {limit}"), '+'),
            };
        self.line(format!("{i} = {start}"));
        let (variables, indices) = (self.variables.len(), self.body.indices.len());
        self.variables.push(Variable {
            name: i.clone(),
            ty: Type::Int,
            is_global: false,
            is_assignable: false,
        });
        self.body.repeats *= TURNS;
        if self.chance(15) {
            condition += &format!(" and {}", self.expression(&Type::Bool, 2));
        }
        self.body.indices.extend(sequence.map(|sequence| (i.clone(), sequence)));
        self.block(format!("while {condition}"), nesting);
        self.line(format!("    {i} = {i} {direction} {step}"));
        self.body.repeats /= TURNS;
        self.body.indices.truncate(indices);
        self.variables.truncate(variables);
        if self.chance(20) {
            self.line(format!("print({i})"));
        }
        self.body.free_counters.push(i);
    }

    fn for_loop(&mut self, nesting: u32) {
        let ty = self.sequence_type();
        let element = if let Type::List(element) = &ty { element } else { &ty };
        let boxed = self.fits(element, &Type::Object).then_some(Type::Object);
        let holds = |found: &Type| found == element || Some(found) == boxed.as_ref();
        let Some(variable) = self.variable(|found| found.is_assignable && holds(&found.ty)) else {
            return self.while_loop(nesting);
        };
        let (long, short) = (self.expression(&ty, 0), self.constant(&ty));
        self.body.repeats *= TURNS;
        let sequence = format!("{long} if len({long}) <= {TURNS} else {short}");
        let sequence = if self.chance(25) { short } else { sequence };
        self.block(format!("for {} in {sequence}", variable.name), nesting);
        self.body.repeats /= TURNS;
    }

    /// Prints something of the value of `place`.
    pub(super) fn show(&mut self, place: &str, ty: &Type) {
        match ty {
            Type::List(element) => {
                self.line(format!("print(len({place}))"));
                self.show(&format!("{place}[len({place}) // 2]"), element);
            }
            &Type::Class(class) => {
                self.line(format!("print({place}.tag{class})"));
                for (name, ty) in self.attributes(class) {
                    match ty {
                        Type::Class(_) => self.line(format!("print({place}.{name} is None)")),
                        _ => self.show(&format!("{place}.{name}"), &ty),
                    }
                }
            }
            _ => self.line(format!("print({place})")),
        }
    }
}
