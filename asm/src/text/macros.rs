//! Macros, in GNU's style and in RARS's.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_source::{Diagnostic, Span};

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::Cursor;
use super::expansion::{argument, expand_gnu, rars_arguments, rewrite_words, unquoted};
use crate::limits;

#[derive(Clone, Default)]
pub(super) struct Macros {
    /// By name in lower case. RARS tells those of one name apart by their number of parameters.
    defined: FxHashMap<Vec<u8>, Vec<Rc<Macro>>>,
    /// What `.eqv` and `#define` have named.
    pub texts: FxHashMap<Vec<u8>, Vec<u8>>,
    /// The uses that are being expanded, outermost first.
    pub uses: Vec<Use>,
    /// How many uses there have been, which is `\@`.
    count: usize,
    /// Whether `.altmacro` is on.
    pub is_alternate: bool,
}

/// Where a macro is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Use {
    pub span: Span,
    pub line: u32,
}

impl Macros {
    pub fn is_empty(&self) -> bool {
        self.defined.is_empty() && self.texts.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.keys().filter_map(|name| str::from_utf8(name).ok())
    }
}

struct Macro {
    name: Vec<u8>,
    span: Span,
    parameters: Vec<Parameter>,
    body: Vec<u8>,
    /// The line on which the body starts.
    line: u32,
    /// The labels that each use renames. `None` for a GNU macro.
    private_labels: Option<FxHashSet<Vec<u8>>>,
}

struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    takes_rest: bool,
}

impl Assembler<'_, '_> {
    /// macro = name ["("] {parameter} [")"] body (".endm" | ".end_macro")
    pub fn define_macro(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let mut header = *cursor;
        let (body, closer) = self.block(cursor, start, &[b".macro"], &[b".endm", b".end_macro"])?;
        let name = self.name(&mut header)?.into_owned();
        let span = self.span(&header, header.since(start));
        let parameters = self.parameters(&mut header)?;
        let private_labels = closer.eq_ignore_ascii_case(b".end_macro").then(|| labels_in(body));
        let rivals = self.macros.defined.entry(name.to_ascii_lowercase()).or_default();
        let is_overload = |rival: &&Rc<Macro>| {
            private_labels.is_some()
                && (rival.parameters.len() != parameters.len() || rival.name != name)
        };
        if let Some(rival) = rivals.iter().find(|rival| !is_overload(rival)) {
            // RARS keeps the first, so that a file of macros may be included twice.
            let error = Diagnostic::error(span, "this macro is defined twice")
                .related(rival.span, "first defined here");
            return if private_labels.is_some() && rival.body == body.rest() {
                Ok(())
            } else {
                Err(error.into())
            };
        }
        rivals.push(Rc::new(Macro {
            name,
            span,
            parameters,
            body: body.rest().to_vec(),
            line: body.line,
            private_labels,
        }));
        Ok(())
    }

    /// parameter = ["%"] name [":req" | ":vararg"] ["=" default]
    fn parameters(&mut self, cursor: &mut Cursor) -> Parsed<Vec<Parameter>> {
        let mut parameters = Vec::new();
        cursor.skip_separator();
        let is_bracketed = cursor.eat(b'(');
        while cursor.has_operand() && !(is_bracketed && cursor.eat(b')')) {
            let start = cursor.at;
            cursor.at += usize::from(cursor.peek() == b'%');
            if cursor.word().is_empty() || parameters.len() == limits::MACRO_PARAMETERS {
                return Err(self.unexpected(cursor, "a parameter's name, of at most 256"));
            }
            let name = cursor.text[start..cursor.at].to_vec();
            let qualifier = if cursor.eat(b':') { cursor.word() } else { b"" };
            let default =
                if cursor.eat(b'=') { unquoted(argument(cursor)).to_vec() } else { Vec::new() };
            parameters.push(Parameter {
                name,
                default,
                is_required: qualifier == b"req",
                takes_rest: qualifier == b"vararg",
            });
        }
        Ok(parameters)
    }

    pub fn purge_macro(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let name = self.name(cursor)?.to_ascii_lowercase();
        self.macros.defined.remove(&name);
        Ok(())
    }

    /// Expands the statement if `word` names a macro, and says whether it does.
    pub fn use_macro(&mut self, cursor: &mut Cursor, word: &[u8], start: usize) -> Parsed<bool> {
        let found = match word.iter().any(u8::is_ascii_uppercase) {
            true => self.macros.defined.get(&word.to_ascii_lowercase()),
            false => self.macros.defined.get(word),
        };
        let Some(overloads) = found else { return Ok(false) };
        let (mut operands, mut end) = (*cursor, *cursor);
        operands.text = &cursor.text[..cursor.at + end.skip_statement().len()];
        let span = self.span(&end, end.since(start));
        let mut definition = Rc::clone(&overloads[0]);
        let text = if definition.private_labels.is_some() {
            let arguments = rars_arguments(operands);
            match overloads
                .iter()
                .find(|known| known.name == word && known.parameters.len() == arguments.len())
            {
                Some(chosen) => definition = Rc::clone(chosen),
                None if definition.name != word || super::mnemonic::find(word).is_some() => {
                    return Ok(false);
                }
                None => return Err(wrong_count(span, &definition, arguments.len())),
            }
            expand_rars(&definition, &arguments, self.macros.count)
        } else {
            let names = definition.parameters.iter().map(|parameter| &parameter.name[..]);
            let arguments: Vec<_> =
                names.zip(gnu_arguments(operands, &definition, span)?).collect();
            match self.macros.is_alternate {
                true => self.expand_alternate(cursor, &definition.body, &arguments)?,
                false => expand_gnu(&definition.body, &arguments, self.macros.count),
            }
        };
        *cursor = end;
        self.macros.count += 1;
        if self.macros.uses.is_empty() {
            self.out.object.macro_uses.push(span);
        }
        let body =
            Cursor { file: definition.span.file, line: definition.line, ..cursor.expansion(&text) };
        let open_conditions = self.conditions.len();
        let length = text.len().max(definition.body.len()) + definition.parameters.len();
        self.charge_expansion(cursor, start, length as u64 + limits::MACRO_USE_COST)?;
        self.repeated(cursor, start, |this| {
            this.macros.uses.push(Use { span, line: cursor.line });
            this.run(body);
            this.macros.uses.pop();
        });
        if self.flow == Flow::LeaveMacro {
            self.flow = Flow::Continue;
            self.conditions.truncate(open_conditions);
        }
        Ok(true)
    }

    /// Under `.altmacro`, `%expression` passes a value, a parameter needs no backslash, and
    /// `LOCAL` lists names that each use makes its own.
    fn expand_alternate(
        &mut self,
        cursor: &Cursor,
        body: &[u8],
        arguments: &[(&[u8], &[u8])],
    ) -> Parsed<Vec<u8>> {
        let mut values = Vec::new();
        for &(name, text) in arguments {
            let value = match text {
                [b'%', expression @ ..] => {
                    self.constant(&mut cursor.expansion(expression))?.to_string().into_bytes()
                }
                [b'<', quoted @ .., b'>'] => quoted.to_vec(),
                _ => text.to_vec(),
            };
            values.push((name, value));
        }
        let mut marked = Vec::new();
        for line in body.split(|&byte| byte == b'\n') {
            let mut words = cursor.expansion(line);
            if words.keyword().eq_ignore_ascii_case(b"local") {
                while words.has_operand()
                    && values.len() < limits::MACRO_PARAMETERS
                    && let name @ [_, ..] = words.word()
                {
                    values.push((
                        name,
                        format!(".L{}_{}", values.len(), self.macros.count).into_bytes(),
                    ));
                }
            } else {
                marked.extend(rewrite_words(line, |word, out| {
                    let is_bare =
                        out.last() != Some(&b'\\') && values.iter().any(|value| value.0 == word);
                    out.extend(is_bare.then_some(b'\\'));
                    out.extend_from_slice(word);
                }));
            }
            marked.push(b'\n');
        }
        let values: Vec<_> = values.iter().map(|(name, value)| (*name, value.as_slice())).collect();
        Ok(expand_gnu(&marked, &values, self.macros.count))
    }
}

fn wrong_count(span: Span, definition: &Macro, given: usize) -> Box<Diagnostic> {
    let (name, wanted) = (definition.name.escape_ascii(), definition.parameters.len());
    let plural = if wanted == 1 { "" } else { "s" };
    let error = Diagnostic::error(
        span,
        format!("`{name}` takes {wanted} argument{plural}, but is given {given}"),
    );
    error.related(definition.span, "defined here").into()
}

fn labels_in(mut body: Cursor) -> FxHashSet<Vec<u8>> {
    let mut labels = FxHashSet::default();
    while !body.is_done() {
        body.skip_space();
        let word = body.word();
        if word.first().is_some_and(|first| !first.is_ascii_digit()) && body.eat(b':') {
            labels.insert(word.to_vec());
        } else {
            body.skip_statement();
            body.next_statement();
        }
    }
    labels
}

/// Each parameter's value: by position, by `name=value`, or its default.
fn gnu_arguments<'a>(
    mut cursor: Cursor<'a>,
    definition: &'a Macro,
    span: Span,
) -> Parsed<Vec<&'a [u8]>> {
    let parameters = &definition.parameters;
    let mut values = vec![&b""[..]; parameters.len()];
    let mut position = 0;
    while !cursor.at_end() {
        let mut ahead = cursor;
        let word = ahead.word();
        let named = parameters.iter().position(|parameter| parameter.name == word);
        let index = match named.filter(|_| ahead.eat(b'=') && ahead.peek() != b'=') {
            Some(index) => {
                cursor = ahead;
                index
            }
            None => {
                position += 1;
                position - 1
            }
        };
        let takes_rest = parameters.get(index).is_some_and(|parameter| parameter.takes_rest);
        let before = cursor.at;
        let value =
            if takes_rest { cursor.skip_statement() } else { unquoted(argument(&mut cursor)) };
        if let Some(slot) = values.get_mut(index) {
            *slot = value;
        }
        if !cursor.eat(b',') && cursor.at == before {
            break;
        }
    }
    if position > parameters.len() {
        return Err(wrong_count(span, definition, position));
    }
    for (value, parameter) in
        values.iter_mut().zip(parameters).filter(|(value, _)| value.is_empty())
    {
        if parameter.is_required {
            let error = Diagnostic::error(
                span,
                format!("the argument `{}` is missing", parameter.name.escape_ascii()),
            );
            return Err(error.related(definition.span, "defined here").into());
        }
        *value = &parameter.default;
    }
    Ok(values)
}

fn expand_rars(definition: &Macro, arguments: &[&[u8]], count: usize) -> Vec<u8> {
    rewrite_words(&definition.body, |word, out| {
        let position = definition.parameters.iter().position(|parameter| parameter.name == word);
        out.extend_from_slice(position.map_or(word, |index| arguments[index]));
        if definition.private_labels.as_ref().is_some_and(|labels| labels.contains(word)) {
            out.extend(format!("_M{count}").bytes());
        }
    })
}
