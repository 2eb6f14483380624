//! Takes a JSON tree as input, by writing it out as source text again.
//!
//! Each statement goes on the line that the tree names. The one parser then applies its limits, and
//! messages have a line to show. Any types in the tree are ignored, and worked out afresh.

use serde::Deserialize;
use serde_json::{Deserializer, Value};

use super::Location;
use crate::chocopy::ast::Precedence;
use crate::chocopy::token::TokenKind;

/// How deep the JSON may nest, so that reading it cannot overflow the stack.
const MAX_DEPTH: usize = 2500;
/// The last line on which a statement is put, so that a huge number in a location fills no memory.
const MAX_LINES: u32 = 1 << 20;
/// How tightly `.`, `[` and `(` bind.
const POSTFIX: u8 = Precedence::Negation as u8 + 1;
/// The fields that hold nodes, in the order in which any node writes them.
const FIELDS: &str = "name superClass params returnType var identifier type variable elementType \
    declarations statements targets condition iterable body thenBody elseBody thenExpr elseExpr \
    value expr elements operand left right list index object member function method args";

/// A program that came as a tree.
#[derive(Debug, Default)]
pub struct Imported {
    /// ChocoPy source with the same tree.
    pub text: String,
    /// The location that the tree gave each node, in the order in which nodes are written.
    pub locations: Vec<Location>,
}

/// What is wrong, as the end of a sentence that starts with the file's name.
type Result<T = ()> = std::result::Result<T, String>;

/// Reads a tree in Berkeley's schema.
pub fn import(json: &[u8]) -> Result<Imported> {
    if depth(json) > MAX_DEPTH {
        return Err(format!("nests more than {MAX_DEPTH} deep"));
    }
    let mut reader = Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    let tree = Value::deserialize(&mut reader).and_then(|tree| reader.end().map(|()| tree));
    let tree = tree.map_err(|error| format!("is not JSON: {error}"))?;
    let program = Node(&tree);
    if program.kind() != "Program" {
        return Err("is not a ChocoPy tree in Berkeley's schema: it is no `Program`".into());
    }
    let mut errors = tree["errors"]["errors"].as_array().into_iter().flatten();
    if let Some(error) = errors.find(|error| error["syntax"] == true) {
        let (line, message) = (Node(error).location().0[0], error["message"].as_str());
        return Err(format!("records a syntax error on line {line}: {:?}", message.unwrap_or("")));
    }
    let mut writer = Writer { text: String::new(), line: 1, depth: 0 };
    writer.items(program, &["declarations", "statements"])?;
    let mut locations = Vec::new();
    program.gather_locations(&mut locations);
    Ok(Imported { text: writer.text, locations })
}

/// How deep the brackets of `json` nest.
fn depth(json: &[u8]) -> usize {
    let (mut deepest, mut depth, mut is_in_string) = (0, 0usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[derive(Clone, Copy)]
struct Node<'a>(&'a Value);

impl<'a> Node<'a> {
    fn kind(self) -> &'a str {
        self.0["kind"].as_str().unwrap_or_default()
    }

    fn location(self) -> Location {
        Location(Deserialize::deserialize(&self.0["location"]).unwrap_or_default())
    }

    fn gather_locations(self, locations: &mut Vec<Location>) {
        locations.push(self.location());
        for value in FIELDS.split_whitespace().map(|field| &self.0[field]) {
            let children = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let nodes = children.iter().filter(|child| child.is_object());
            nodes.for_each(|child| Node(child).gather_locations(locations));
        }
    }

    fn fault(self, what: &str) -> String {
        let Location([line, column, ..]) = self.location();
        format!("has a node of kind {:?} at {line}:{column} {what}", self.kind())
    }

    fn field<T>(self, name: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        read(&self.0[name]).ok_or_else(|| self.fault(&format!("without a valid `{name}`")))
    }

    fn child(self, name: &str) -> Result<Node<'a>> {
        self.field(name, |value| value.is_object().then_some(Node(value)))
    }

    fn children(self, name: &str) -> Result<Vec<Node<'a>>> {
        self.field(name, |value| Some(value.as_array()?.iter().map(Node).collect()))
    }

    /// A field that holds a name. It must be an identifier, or it could add any text to the source.
    fn word(self, name: &str) -> Result<&'a str> {
        let is_word = |word: &&str| {
            word.starts_with(|first: char| !first.is_ascii_digit())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && TokenKind::of_word(word.as_bytes()) == TokenKind::Identifier
        };
        self.field(name, |value| value.as_str().filter(is_word))
    }

    /// The name in a field that holds an `Identifier`.
    fn name(self, field: &str) -> Result<&'a str> {
        self.child(field)?.word("name")
    }
}

struct Writer {
    text: String,
    /// The line that `text` ends on.
    line: u32,
    /// How many blocks are open.
    depth: usize,
}

impl Writer {
    fn items(&mut self, parent: Node, fields: &[&str]) -> Result {
        for field in fields {
            parent.children(field)?.into_iter().try_for_each(|item| self.item(item))?;
        }
        Ok(())
    }

    /// Ends a line with `:`, and writes the block of `fields`. The schema leaves `pass` out.
    fn block(&mut self, parent: Node, fields: &[&str]) -> Result {
        self.text += ":";
        self.end_line();
        self.depth += 1;
        self.items(parent, fields)?;
        if parent.children(fields[fields.len() - 1])?.is_empty() {
            self.start_line(0, "pass");
            self.end_line();
        }
        self.depth -= 1;
        Ok(())
    }

    fn start_line(&mut self, line: u32, text: &str) {
        while self.line < line && line <= MAX_LINES {
            self.end_line();
        }
        self.text.extend(std::iter::repeat_n("    ", self.depth).chain([text]));
    }

    fn end_line(&mut self) {
        self.text.push('\n');
        self.line += 1;
    }

    /// A declaration or a statement.
    fn item(&mut self, node: Node) -> Result {
        self.start_line(node.location().0[0], "");
        match node.kind() {
            "ClassDef" => {
                self.text += &format!("class {}({})", node.name("name")?, node.name("superClass")?);
                return self.block(node, &["declarations"]);
            }
            "FuncDef" => return self.function(node),
            "IfStmt" => return self.if_statement(node),
            "WhileStmt" => {
                self.operand("while ", node, "condition", 0)?;
                return self.block(node, &["body"]);
            }
            "ForStmt" => {
                self.operand(
                    &format!("for {} in ", node.name("identifier")?),
                    node,
                    "iterable",
                    0,
                )?;
                return self.block(node, &["body"]);
            }
            "VarDef" => {
                self.typed_var(node.child("var")?)?;
                self.operand(" = ", node, "value", 0)?;
            }
            "GlobalDecl" => self.text.extend(["global ", node.name("variable")?]),
            "NonLocalDecl" => self.text.extend(["nonlocal ", node.name("variable")?]),
            "ExprStmt" => self.operand("", node, "expr", 0)?,
            "ReturnStmt" if node.0["value"].is_null() => self.text += "return",
            "ReturnStmt" => self.operand("return ", node, "value", 0)?,
            "AssignStmt" => {
                self.list(node, "targets", " = ", |writer, target| writer.expr(target, 0))?;
                self.operand(" = ", node, "value", 0)?;
            }
            _ => return Err(node.fault("where a declaration or a statement belongs")),
        }
        self.end_line();
        Ok(())
    }

    fn function(&mut self, node: Node) -> Result {
        self.text += &format!("def {}(", node.name("name")?);
        self.list(node, "params", ", ", Writer::typed_var)?;
        self.text += ")";
        let returns = node.child("returnType")?;
        if returns.0["className"] != "<None>" {
            self.text += " -> ";
            self.annotation(returns)?;
        }
        self.block(node, &["declarations", "statements"])
    }

    fn if_statement(&mut self, mut node: Node) -> Result {
        loop {
            self.operand("if ", node, "condition", 0)?;
            self.block(node, &["thenBody"])?;
            match node.children("elseBody")?[..] {
                [] => return Ok(()),
                [next] if next.kind() == "IfStmt" => node = next,
                _ => break,
            }
            self.start_line(node.location().0[0], "el");
        }
        self.start_line(0, "else");
        self.block(node, &["elseBody"])
    }

    fn typed_var(&mut self, node: Node) -> Result {
        self.text.extend([node.name("identifier")?, ": "]);
        self.annotation(node.child("type")?)
    }

    fn annotation(&mut self, node: Node) -> Result {
        if node.kind() == "ListType" {
            self.text += "[";
            self.annotation(node.child("elementType")?)?;
            self.text += "]";
        } else {
            self.text += node.word("className")?;
        }
        Ok(())
    }

    fn list(
        &mut self,
        parent: Node,
        field: &str,
        separator: &str,
        each: impl Fn(&mut Writer, Node) -> Result,
    ) -> Result {
        parent.children(field)?.into_iter().enumerate().try_for_each(|(index, item)| {
            self.text += if index == 0 { "" } else { separator };
            each(self, item)
        })
    }

    fn bracketed(&mut self, [open, close]: [&str; 2], parent: Node, field: &str) -> Result {
        self.text += open;
        self.list(parent, field, ", ", |writer, item| writer.expr(item, 0))?;
        self.text += close;
        Ok(())
    }

    /// Writes `before`, and then the expression in a field.
    fn operand(&mut self, before: &str, parent: Node, field: &str, loosest: u8) -> Result {
        self.text += before;
        self.expr(parent.child(field)?, loosest)
    }

    /// Writes an expression, in parentheses if it binds looser than `loosest`.
    fn expr(&mut self, node: Node, loosest: u8) -> Result {
        let own = precedence(node)?;
        self.text += if own < loosest { "(" } else { "" };
        let operator = node.0["operator"].as_str().unwrap_or_default();
        match node.kind() {
            "IfExpr" => {
                self.operand("", node, "thenExpr", own + 1)?;
                self.operand(" if ", node, "condition", own)?;
                self.operand(" else ", node, "elseExpr", own)?;
            }
            "BinaryExpr" => {
                let groups = own != Precedence::Comparison as u8;
                self.operand("", node, "left", if groups { own } else { own + 1 })?;
                self.operand(&format!(" {operator} "), node, "right", own + 1)?;
            }
            "UnaryExpr" => {
                self.operand(if operator == "-" { "-" } else { "not " }, node, "operand", own)?;
            }
            "IndexExpr" => {
                self.operand("", node, "list", POSTFIX)?;
                self.operand("[", node, "index", 0)?;
                self.text += "]";
            }
            "MemberExpr" => {
                self.operand("", node, "object", POSTFIX)?;
                self.text.extend([".", node.name("member")?]);
            }
            "CallExpr" => {
                self.text += node.name("function")?;
                self.bracketed(["(", ")"], node, "args")?;
            }
            "MethodCallExpr" => {
                self.operand("", node, "method", POSTFIX)?;
                self.bracketed(["(", ")"], node, "args")?;
            }
            "ListExpr" => self.bracketed(["[", "]"], node, "elements")?,
            _ => self.text += &leaf(node)?,
        }
        self.text += if own < loosest { ")" } else { "" };
        Ok(())
    }
}

fn precedence(node: Node) -> Result<u8> {
    let of_operator = |operator: &Value| match (node.kind(), operator.as_str()?) {
        ("UnaryExpr", "-") => Some(Precedence::Negation),
        ("UnaryExpr", "not") => Some(Precedence::Not),
        ("BinaryExpr", symbol) => {
            let punctuation = TokenKind::of_punctuation(symbol.as_bytes()).map(|(kind, _)| kind);
            match punctuation.unwrap_or(TokenKind::of_word(symbol.as_bytes())) {
                TokenKind::Operator(op) if op.symbol() == symbol => Some(op.precedence()),
                _ => None,
            }
        }
        _ => None,
    };
    Ok(match node.kind() {
        "IfExpr" => Precedence::Conditional as u8,
        "UnaryExpr" | "BinaryExpr" => node.field("operator", of_operator)? as u8,
        _ => POSTFIX,
    })
}

/// The text of a name or a literal.
fn leaf(node: Node) -> Result<String> {
    let is_allowed = |text: &&str| text.bytes().all(|it| matches!(it, b' '..=b'~' | b'\n' | b'\t'));
    Ok(match node.kind() {
        "Identifier" => node.word("name")?.into(),
        "NoneLiteral" => "None".into(),
        "BooleanLiteral" => {
            if node.field("value", Value::as_bool)? { "True" } else { "False" }.into()
        }
        "IntegerLiteral" => node.field("value", Value::as_u64)?.to_string(),
        // For these characters, JSON has the same escapes as ChocoPy.
        "StringLiteral" => {
            Value::from(node.field("value", |value| value.as_str().filter(is_allowed))?).to_string()
        }
        _ => return Err(node.fault("where an expression belongs")),
    })
}
