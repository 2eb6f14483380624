//! Words as SMT-LIB terms, so that an instruction's meaning becomes a query.

use std::collections::HashMap;
use std::fmt::{self, Write};

use rvkit::isa::Xlen;
use rvkit::isa::semantics::{Binary, Compare, Domain, Unary, Width};

/// A query under construction. Equal terms get one name.
pub struct Smt {
    encoding: Encoding,
    /// The width of a word, and that of the operations that are made now.
    word_bits: u32,
    bits: u32,
    script: String,
    names: HashMap<String, Node>,
}

/// How operations are spelled. z3 proves some rules at once in one, and never in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Each operation as SMT-LIB's own.
    Exact,
    /// A left shift as a product, and of a signed division only [`DIVISION_FACTS`]. This leaves
    /// polynomials, which z3 can normalise. Only a proof counts, since the quotient is left open.
    Algebraic,
}

/// What [`Encoding::Algebraic`] assumes, for the sort `Word` and a function `quotient`.
pub const DIVISION_FACTS: &str = "
(define-fun remainder ((a Word) (b Word)) Word (bvsub a (bvmul (quotient a b) b)))
(define-fun magnitude ((a Word)) Word (ite (bvslt a (bvsub a a)) (bvneg a) a))
(define-fun is-small ((a Word) (b Word)) Bool
  (or (= b (bvsub b b)) (bvult (magnitude (remainder a b)) (magnitude b))))
";

/// The name of a term.
#[derive(Clone, Copy)]
pub struct Node(usize);

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

const WORD: &str = "Word";

impl Smt {
    pub fn new(encoding: Encoding, bits: u32) -> Smt {
        let mut script = format!("(define-sort Word () (_ BitVec {bits}))\n");
        if encoding == Encoding::Algebraic {
            script += &format!("(declare-fun quotient (Word Word) Word){DIVISION_FACTS}");
        }
        Smt { encoding, word_bits: bits, bits, script, names: HashMap::new() }
    }

    /// An unknown word.
    pub fn variable(&mut self, name: &str) -> Node {
        let _ = writeln!(self.script, "(declare-const {name} {WORD})");
        self.define(WORD, name.to_owned())
    }

    /// The definitions so far, and the assertion that `word` is not zero.
    pub fn asserting(&self, word: Node) -> String {
        format!("{}(assert (distinct {word} {}))\n", self.script, self.literal(0))
    }

    fn literal(&self, value: u64) -> String {
        format!("#x{:01$x}", value & u64::MAX >> (64 - self.bits), self.bits as usize / 4)
    }

    /// As much of a word as an operation reads.
    fn operand(&self, word: Node) -> String {
        match self.bits < self.word_bits {
            true => format!("((_ extract {} 0) {word})", self.bits - 1),
            false => word.to_string(),
        }
    }

    fn result(&mut self, body: String) -> Node {
        match self.word_bits - self.bits {
            0 => self.define(WORD, body),
            missing => self.define(WORD, format!("((_ zero_extend {missing}) {body})")),
        }
    }

    fn define(&mut self, sort: &str, body: String) -> Node {
        let fresh = Node(self.names.len());
        *self.names.entry(body).or_insert_with_key(|body| {
            let _ = writeln!(self.script, "(define-fun {fresh} () {sort} {body})");
            fresh
        })
    }
}

impl Domain for Smt {
    type Word = Node;
    type Bool = Node;

    fn constant(&mut self, value: u64) -> Node {
        self.result(self.literal(value))
    }

    fn unary(&mut self, op: Unary, a: Node) -> Node {
        let (a, size) = (self.operand(a), self.bits);
        let bits = |high: u32, low: u32| format!("((_ extract {high} {low}) {a})");
        let extend = |by, width: Width| {
            format!(
                "((_ {by} {}) {})",
                size.saturating_sub(width.bits()),
                bits(width.bits().min(size) - 1, 0)
            )
        };
        let zeros_before = |bit: &dyn Fn(u32) -> u32| {
            (0..size).rev().fold(self.literal(size.into()), |later, count| {
                format!(
                    "(ite (= {} #b1) {} {later})",
                    bits(bit(count), bit(count)),
                    self.literal(count.into())
                )
            })
        };
        let each_bit =
            (0..size).map(|bit| format!("((_ zero_extend {}) {})", size - 1, bits(bit, bit)));
        let body = match op {
            Unary::ZeroExtend(width) => extend("zero_extend", width),
            Unary::SignExtend(width) => extend("sign_extend", width),
            Unary::LeadingZeros => zeros_before(&|count| size - 1 - count),
            Unary::TrailingZeros => zeros_before(&|count| count),
            Unary::CountOnes => format!("(bvadd {})", each_bit.collect::<Vec<_>>().join(" ")),
            Unary::ReverseBytes => {
                format!(
                    "(concat {})",
                    Vec::from_iter((0..size).step_by(8).map(|low| bits(low + 7, low))).join(" ")
                )
            }
        };
        self.result(body)
    }

    fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        let (a, b, size) = (self.operand(a), self.operand(b), self.bits);
        let amount = format!("(bvand {b} {})", self.literal(u64::from(size) - 1));
        let plain = |name| format!("({name} {a} {b})");
        let shift = |name| format!("({name} {a} {amount})");
        let high = |by| {
            format!(
                "((_ extract {} {size}) (bvmul ((_ {by} {size}) {a}) ((_ {by} {size}) {b})))",
                2 * size - 1
            )
        };
        let is_algebraic = self.encoding == Encoding::Algebraic;
        let body = match op {
            Binary::ShiftLeft if is_algebraic => {
                format!("(bvmul {a} (bvshl {} {amount}))", self.literal(1))
            }
            Binary::DivSigned if is_algebraic => plain("quotient"),
            Binary::RemSigned if is_algebraic => {
                let _ = writeln!(self.script, "(assert (is-small {a} {b}))");
                plain("remainder")
            }
            Binary::Add => plain("bvadd"),
            Binary::Sub => plain("bvsub"),
            Binary::And => plain("bvand"),
            Binary::Or => plain("bvor"),
            Binary::Xor => plain("bvxor"),
            Binary::ShiftLeft => shift("bvshl"),
            Binary::ShiftRight => shift("bvlshr"),
            Binary::ShiftRightSigned => shift("bvashr"),
            Binary::RotateRight => format!("(ext_rotate_right {a} {b})"),
            Binary::Mul => plain("bvmul"),
            Binary::MulHighSigned => high("sign_extend"),
            Binary::MulHighUnsigned => high("zero_extend"),
            Binary::DivSigned => plain("bvsdiv"),
            Binary::RemSigned => plain("bvsrem"),
            Binary::DivUnsigned => plain("bvudiv"),
            Binary::RemUnsigned => plain("bvurem"),
        };
        self.result(body)
    }

    fn compare(&mut self, op: Compare, a: Node, b: Node) -> Node {
        let name = match op {
            Compare::Eq => "=",
            Compare::Ne => "distinct",
            Compare::Lt => "bvslt",
            Compare::Ge => "bvsge",
            Compare::LtUnsigned => "bvult",
            Compare::GeUnsigned => "bvuge",
        };
        self.define("Bool", format!("({name} {} {})", self.operand(a), self.operand(b)))
    }

    fn select(&mut self, test: Node, then: Node, otherwise: Node) -> Node {
        self.define(WORD, format!("(ite {test} {then} {otherwise})"))
    }

    fn xlen(&self) -> Xlen {
        if self.bits == 64 { Xlen::Rv64 } else { Xlen::Rv32 }
    }

    fn as_rv32(&mut self, compute: impl FnOnce(&mut Self) -> Node) -> Node {
        let outer = std::mem::replace(&mut self.bits, 32);
        let result = compute(self);
        self.bits = outer;
        self.unary(Unary::SignExtend(Width::Word), result)
    }
}
