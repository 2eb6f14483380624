//! The views and the formatters, on both languages.

use rvkit_source::{FileId, SourceMap};

use super::Viewable;
use super::layout::CallStyle;
use crate::{chocopy, smpl};

fn source(text: &str) -> (SourceMap, FileId) {
    let mut sources = SourceMap::new();
    let file = sources.add("t", text);
    (sources, file)
}

fn is_smpl(text: &str) -> bool {
    text.contains("}.")
}

fn tree(text: &str) -> (Box<dyn Viewable>, SourceMap) {
    let (sources, file) = source(text);
    if is_smpl(text) {
        (Box::new(smpl::analyze(&sources, file).unwrap().0), sources)
    } else {
        (Box::new(chocopy::analyze(&sources, file).unwrap()), sources)
    }
}

fn formatted(text: &str, style: CallStyle) -> String {
    let (sources, file) = source(text);
    let format = if is_smpl(text) { smpl::format } else { chocopy::format };
    String::from_utf8(format(&sources, file, style).unwrap()).unwrap()
}

#[track_caller]
fn check_format(text: &str, style: CallStyle, expected: &str) {
    assert_eq!(formatted(text, style), expected);
    assert_eq!(formatted(expected, style), expected);
}

#[test]
fn an_outline_has_ranges_and_types() {
    let (python, sources) = tree("x: [int] = None\nprint(-x[0])\n");
    let expected = "\
  Variable x : [int] @ 1:1-1:15
    Literal None : <None> @ 1:12-1:15
  Block @ 2:1-2:12
    Call print : <None> @ 2:1-2:12
      Unary - : int @ 2:7-2:11
        Index : int @ 2:8-2:11
          Name x : [int] @ 2:8-2:8
          Literal 0 : int @ 2:10-2:10
";
    assert!(python.outline().text(&sources).ends_with(expected));

    let (smpl, sources) = tree("main array[2] a;\n{ let a[1] <- 1 + 2 - 3 }.");
    let expected = "\
Program @ 1:1-2:26
  Variable a : int[2] @ 1:15-1:15
  Block @ 2:3-2:23
    Let @ 2:3-2:23
      Element a : int @ 2:7-2:10
        Number 1 : int @ 2:9-2:9
      Arithmetic + - : int @ 2:15-2:23
        Number 1 : int @ 2:15-2:15
        Number 2 : int @ 2:19-2:19
        Number 3 : int @ 2:23-2:23
";
    assert_eq!(smpl.outline().text(&sources), expected);
}

#[test]
fn recursion_goes_through_overrides_constructors_and_nested_functions() {
    let text = "
class A(object):
    def go(self: A):
        pass
class B(A):
    def __init__(self: B):
        step(self)
    def go(self: B):
        B()
def step(a: A):
    a.go()
def outer():
    def inner():
        inner()
        outer()
    inner()
def shadow():
    def shadow():
        pass
    shadow()
";
    let report = tree(text).0.call_graph().recursion();
    let mut lines: Vec<Vec<_>> = report.lines().map(|line| line.split(", ").collect()).collect();
    lines.sort_by_key(Vec::len);
    assert_eq!(
        lines[..2],
        [vec!["outer.inner - recursive"], vec!["outer", "outer.inner - mutually recursive"]]
    );
    assert_eq!(lines[2..], [["B.__init__", "B.go", "step - mutually recursive"]]);

    let text = "main procedure a; { call b; call c }; procedure b; { call a };
        procedure c; { call c }; { call a }.";
    assert_eq!(tree(text).0.call_graph().recursion(), "c - recursive\na, b - mutually recursive\n");
}

#[test]
fn names_follow_their_languages_conventions() {
    let messages =
        |text| Vec::from_iter(tree(text).0.naming_lints().into_iter().map(|it| it.message));
    let python = "LIMIT: int = 1\nclass my_list(object):\n    def __init__(self: my_list):\n        \
                  pass\ndef doIt(N: int):\n    pass\n";
    assert_eq!(
        messages(python),
        [
            "class `my_list` is not in CapWords",
            "function `doIt` is not in snake_case",
            "variable `N` is not in snake_case"
        ]
    );
    assert_eq!(
        messages("main var okName, Bad; { return }."),
        ["variable `Bad` is not in camelCase"]
    );
}

#[test]
fn chocopy_has_one_layout() {
    let text = "\n\n#top  \nx:[int]=None\n# about f\ndef f( a:int,b:\"str\" )->int :#why\n\n\
                \t#first\n\tif not(a<-1):\n\t\treturn - a-f(f(x [0],\"#  \"),b)\n\t\t# inner\n\
                \t# outer\n\n\n\n\treturn(1)\nprint([ -1 ,( 2 ) ][0])\n  # end";
    let expected = "#top\nx: [int] = None\n\n\n# about f\ndef f(a: int, b: \"str\") -> int:  #why
    #first
    if not (a < -1):
        return -a - f(f(x[0], \"#  \"), b)
        # inner
    # outer

    return (1)


print([-1, (2)][0])
# end
";
    check_format(text, CallStyle::Tight, expected);
    check_format("foo(bar(k),1)", CallStyle::Spaced, "foo (bar (k), 1)\n");
    check_format("", CallStyle::Tight, "");
}

#[test]
fn smpl_has_one_layout() {
    let text = "//top\nmain var a,b;array [2] [3]c;\n#f\nvoid function f ( x );{}; {\n\n\
                if a<(b)then//why\ncall f(c [1][a],\n//odd\n2);\n\n\n//last\n\nelse return fi}.#end";
    let expected = "//top
main
var a, b;
array[2][3] c;

#f
void function f(x);
{
};

{
    if a < (b) then  //why
        call f(c[1][a],
            //odd
            2);

        //last
    else
        return
    fi
}.  #end
";
    check_format(text, CallStyle::Tight, expected);
    let spaced = "main\n\n{\n    call foo (call bar (k), 1)\n}.\n";
    check_format("main{call foo(call bar(k),1)}.", CallStyle::Spaced, spaced);
}
