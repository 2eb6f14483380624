//! The report of a run-time error gives the values that caused it, at every level.

use libtest_mimic::{Failed, Trial};

use crate::support::{output, rvkit};

/// Its values are known only when it runs, with an empty line as its input.
const PRELUDE: &str = "\
class Node(object):
    next: \"Node\" = None
    items: [int] = None
class Leaf(Node):
    pass
node: Node = None
things: [object] = None
one: int = 0
one = len(input())
node = Leaf() if one == 1 else None
node.items = [1, 2, 3] if one == 1 else [4]
things = [None, [\"a\"], 5, node]
";

/// A statement, what the program prints, and what the report says.
const CASES: &[(&str, &str, &str)] = &[
    (
        "print(node.items[one + 4])",
        OUT_OF_BOUNDS,
        "index is 5, and the length of `node.items` is 3",
    ),
    ("node.items[-one] = 0", OUT_OF_BOUNDS, "index is -1, and the length of `node.items` is 3"),
    ("print(input()[0])", OUT_OF_BOUNDS, "index is 0, and the length of `input()` is 0"),
    ("print([7][one])", OUT_OF_BOUNDS, "index is 1, and the length of `[7]` is 1"),
    ("print(\"ab\"[2])", OUT_OF_BOUNDS, "index is 2, and the length of `\"ab\"` is 2"),
    (
        "while one < 9:\n  node.items[one] = one\n  one = one + 1",
        OUT_OF_BOUNDS,
        "index is 3, and the length of `node.items` is 3",
    ),
    ("print(node.next.items[0])", ON_NONE, "`node.next` is None"),
    ("print(len(node.items + Node().items))", ON_NONE, "`Node().items` is None"),
    ("for one in Node().items:\n  pass", ON_NONE, "`Node().items` is None"),
    ("print(len(Node().items))", INVALID, "`Node().items` is None"),
    ("print(node.items)", INVALID, "a str, but `node.items` is of type [int]"),
    ("print(None)", INVALID, "but its argument is None"),
    ("print(node)", INVALID, "but `node` is of type Leaf"),
    ("print(node.next)", INVALID, "but `node.next` is None"),
    ("print(things[one])", INVALID, "but `things[one]` is of type [str]"),
    ("print(things[one - 1])", INVALID, "but `things[one - 1]` is None"),
    ("print(len(things[one + 1]))", INVALID, "a list, but `things[one + 1]` is of type int"),
    ("print(len(one == 1))", INVALID, "but `one == 1` is of type bool"),
];
const OUT_OF_BOUNDS: &str = "Index out of bounds\n";
const ON_NONE: &str = "Operation on None\n";
const INVALID: &str = "Invalid argument\n";

pub fn trials() -> Vec<Trial> {
    // Code that `-Os` shares among checks has the values, but not the operands' names.
    let levels: [&[&str]; 3] =
        [&["-O0"], &["-O2"], &["-Os", "--disable", "outline", "--disable", "merge-tails"]];
    let trial = |flags: &'static [&str]| {
        Trial::test(format!("errors give their values at {}", flags[0]), move || check(flags))
    };
    levels.map(trial).into()
}

fn check(flags: &[&str]) -> Result<(), Failed> {
    let file = tempfile::Builder::new().suffix(".py").tempfile()?;
    for (statement, printed, said) in CASES {
        std::fs::write(&file, format!("{PRELUDE}{statement}\n"))?;
        let ran = output(rvkit(["run"]).args(flags).arg(file.path()), b"\n")?;
        let report = String::from_utf8(ran.stderr)?;
        assert_eq!(String::from_utf8(ran.stdout)?, *printed, "{statement}");
        assert!(report.contains(&format!("{said}\n")), "{statement}\n{report}");
    }
    Ok(())
}
