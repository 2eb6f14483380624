//! Diagnostics and limits. What programs compute is tested from the command line, in `tests/smpl`.

use rvkit_source::SourceMap;

use super::*;

/// Each diagnostic as `line:column message`.
fn diagnostics(text: &str) -> Vec<String> {
    let mut sources = SourceMap::new();
    let file = sources.add("t.smpl", text);
    let found = analyze(&sources, file).map_or_else(|errors| errors, |(_, warnings)| warnings);
    let line = |it: &Diagnostic| format!("{} {}", sources.position(it.span.unwrap()), it.message);
    found.iter().map(line).collect()
}

#[test]
fn each_syntax_error_is_reported_once() {
    let text = "main
var a b;
function f(x; { return -x };
{
  let a = 1;
  a <- 2;
  if a then let a <- 2147483648 fi
  while a < 1 do let my_name <- (1 od
}";
    let expected = [
        "2:7 expected `;`, found `b`",
        "3:13 expected `)`, found `;`",
        "3:24 expected a value, found `-`",
        "5:9 expected `<-`, found `=`",
        "6:3 expected a statement, found `a`",
        "7:8 expected `==`, `!=`, `<`, `<=`, `>` or `>=`, found the keyword `then`",
        "7:22 a number is at most 2147483647",
        "8:22 a name holds only ASCII letters and digits",
        "8:36 expected `)`, found the keyword `od`",
        "9:2 expected `.`, found the end of the file",
    ];
    assert_eq!(diagnostics(text), expected);
}

#[test]
fn habits_of_other_languages_get_advice() {
    for (statement, advice) in [
        ("let a <- a % 2", "no remainder"),
        ("let a <- -1", "no unary minus"),
        ("let a <- f(1)", "starts with `call`"),
        ("if a = 1 then return fi", "compare with `==`"),
        ("if (a < 1) then return fi", "no parentheses"),
        ("if a < 1 && a > 0 then return fi", "no Boolean operators"),
        ("while a < 1 do return; end", "with `od`"),
        ("/* why */ return", "a comment runs"),
        ("call OutputNum(\"a\")", "no strings"),
    ] {
        let mut sources = SourceMap::new();
        let file = sources.add("t.smpl", format!("main var a; {{ {statement} }}."));
        let first = parse(&sources, file).errors[0].render(&sources, false);
        assert!(first.contains(advice), "{first}");
    }
}

#[test]
fn each_misuse_of_a_name_is_reported() {
    let text = "main
var a, a; array[2][0] z; array[9999][9999] big;
procedure p(x); var x; { return 1 };
function p; { };
{ let b <- a[1] + big[1]; call p; call q; let a <- call p(1) }.";
    let expected = [
        "2:8 `a` is declared twice",
        "2:23 `z` has a size of 0",
        "2:44 `big` is too large",
        "3:21 `x` is declared twice",
        "3:33 `p` cannot return a value",
        "4:10 `p` is declared twice",
        "5:7 there is no variable `b`",
        "5:12 `a` is not an array",
        "5:19 `big` takes 2 indices, but is given 1",
        "5:27 `p` takes 1 argument, but is given 0",
        "5:40 there is no routine `q`",
        "5:52 `p` returns no value",
    ];
    assert_eq!(diagnostics(text), expected);
}

#[test]
fn only_reads_that_may_come_first_are_warned_of() {
    let text = "main
var both, one, looped, early, called, never;
procedure set(p); var l; { let called <- p + both + never + l + l };
{
  if 1 < 2 then let both <- 1; let one <- 1 else let both <- 2 fi;
  if 1 < 2 then let early <- 1 else return fi;
  while 1 < 0 do let looped <- 1 od;
  call set(both + early);
  call OutputNum(one + looped + called + never)
}.";
    let warned = [("3:53", "never"), ("3:61", "l"), ("9:18", "one"), ("9:24", "looped")];
    let expected =
        warned.map(|(place, name)| format!("{place} `{name}` may be used uninitialized"));
    assert_eq!(diagnostics(text), expected);
}

#[test]
fn deep_nesting_is_refused_and_long_sums_are_not() {
    for opener in ["(", "a[", "call f("] {
        let found = diagnostics(&format!("main {{ return {}", opener.repeat(100_000)));
        assert!(matches!(&found[..], [only] if only.contains("nested")), "{found:?}");
    }
    assert_eq!(diagnostics(&format!("main {{ {}", "if 1 < 2 then ".repeat(100_000))).len(), 1);
    assert!(diagnostics(&format!("main {{ return 0{} }}.", " + 1".repeat(100_000))).is_empty());
}
