//! Words as SMT-LIB terms, so that an instruction's meaning becomes a query.

use std::collections::HashMap;
use std::fmt::{self, Write};

use rvkit::isa::semantics::{Binary, Compare, Domain, Unary, Width};

/// A query under construction. Equal terms get one name.
pub struct Smt {
    encoding: Encoding,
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
    pub fn new(encoding: Encoding) -> Smt {
        let mut script = "(define-sort Word () (_ BitVec 32))\n".to_owned();
        if encoding == Encoding::Algebraic {
            script += &format!("(declare-fun quotient (Word Word) Word){DIVISION_FACTS}");
        }
        Smt { encoding, script, names: HashMap::new() }
    }

    /// An unknown word.
    pub fn variable(&mut self, name: &str) -> Node {
        let _ = writeln!(self.script, "(declare-const {name} {WORD})");
        self.define(WORD, name.to_owned())
    }

    /// The definitions so far, and the assertion that `word` is not zero.
    pub fn asserting(&self, word: Node) -> String {
        format!("{}(assert (distinct {word} #x00000000))\n", self.script)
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
        self.define(WORD, format!("#x{:08x}", value as u32))
    }

    fn unary(&mut self, op: Unary, a: Node) -> Node {
        let bits = |high: u32, low: u32| format!("((_ extract {high} {low}) {a})");
        let extend = |by, width: Width| {
            format!("((_ {by} {}) {})", 32 - width.bits(), bits(width.bits() - 1, 0))
        };
        let zeros_before = |bit: fn(u32) -> u32| {
            (0..32).rev().fold("#x00000020".to_owned(), |later, count| {
                format!("(ite (= {} #b1) #x{count:08x} {later})", bits(bit(count), bit(count)))
            })
        };
        let each_bit = (0..32).map(|bit| format!("((_ zero_extend 31) {})", bits(bit, bit)));
        let body = match op {
            Unary::ZeroExtend(width) => extend("zero_extend", width),
            Unary::SignExtend(width) => extend("sign_extend", width),
            Unary::LeadingZeros => zeros_before(|count| 31 - count),
            Unary::TrailingZeros => zeros_before(|count| count),
            Unary::CountOnes => format!("(bvadd {})", each_bit.collect::<Vec<_>>().join(" ")),
            Unary::ReverseBytes => {
                format!("(concat {})", [0, 8, 16, 24].map(|low| bits(low + 7, low)).join(" "))
            }
        };
        self.define(WORD, body)
    }

    fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        let plain = |name| format!("({name} {a} {b})");
        let shift = |name| format!("({name} {a} (bvand {b} #x0000001f))");
        let high = |by| format!("((_ extract 63 32) (bvmul ((_ {by} 32) {a}) ((_ {by} 32) {b})))");
        let is_algebraic = self.encoding == Encoding::Algebraic;
        let body = match op {
            Binary::ShiftLeft if is_algebraic => {
                format!("(bvmul {a} (bvshl #x00000001 (bvand {b} #x0000001f)))")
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
        self.define(WORD, body)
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
        self.define("Bool", format!("({name} {a} {b})"))
    }

    fn select(&mut self, test: Node, then: Node, otherwise: Node) -> Node {
        self.define(WORD, format!("(ite {test} {then} {otherwise})"))
    }
}
