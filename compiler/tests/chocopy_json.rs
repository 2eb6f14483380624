//! ChocoPy's trees in Berkeley's JSON. The locations and messages that are expected here were read
//! off runs of the course's reference compiler on these programs.

use rvkit_compiler::chocopy::json;
use rvkit_source::SourceMap;
use serde_json::{Value, json};

fn typed(text: &str, given: &[json::Location]) -> Value {
    let mut sources = SourceMap::new();
    let file = sources.add("test.py", text);
    serde_json::from_str(&json::typed(&sources, file, given).tree).unwrap()
}

/// Each error of `text`, after its location.
fn errors(text: &str) -> Vec<String> {
    let tree = typed(text, &[]);
    let listed = tree["errors"]["errors"].as_array().unwrap().iter();
    listed.map(|it| format!("{} {}", it["location"], it["message"].as_str().unwrap())).collect()
}

#[test]
fn what_holds_a_block_ends_at_a_newline_or_a_dedent() {
    let cases = [
        ("x = 1  # c\n", "", [1, 1, 1, 11]),
        ("# c\n", "", [0, 0, 0, 0]),
        ("if True:\n  if True:\n    pass\n", "/statements/0", [1, 1, 4, 2]),
        ("if True:\n  if True:\n    pass\n", "/statements/0/thenBody/0", [2, 3, 4, 1]),
        ("if a:\n  if a:\n    pass\n  \n  x\n", "/statements/0/thenBody/0", [2, 3, 5, 2]),
        ("def f():\n  pass  # c\n", "/declarations/0", [1, 1, 2, 12]),
        ("def f()  :\n  if x:\n    pass\nx\n", "/declarations/0", [1, 1, 4, 0]),
        ("def f()  :\n  pass\n", "/declarations/0/returnType", [1, 10, 1, 10]),
        ("class A(object):\n  def f(s:\"A\"):\n    pass\n", "/declarations/0", [1, 1, 4, 1]),
        ("(a).b(c)\n", "/statements/0/expr/method", [1, 1, 1, 5]),
    ];
    for (text, node, location) in cases {
        assert_eq!(typed(text, &[]).pointer(node).unwrap()["location"], json!(location), "{text}");
    }
}

#[test]
fn a_type_error_is_on_the_course_s_node_and_may_cause_more() {
    let text = "x: int = 0\nx = [q]\nx = \"a\" + True\nwhile 1:\n    pass\n";
    let expected = [
        "[2,6,2,6] Not a variable: q",
        "[2,1,2,7] Expected type `int`; got type `[object]`",
        "[3,5,3,14] Cannot apply operator `+` on types `str` and `bool`",
        "[3,1,3,14] Expected type `int`; got type `object`",
        "[4,1,6,1] Condition expression cannot be of type `int`",
    ];
    assert_eq!(errors(text), expected);
    let name = &typed(text, &[])["statements"][0]["value"]["elements"][0];
    assert_eq!(name["errorMsg"], "Not a variable: q");
    assert_eq!(name["inferredType"]["className"], "object");
}

#[test]
fn a_wrong_declaration_leaves_the_types_unchecked() {
    let text = "def f()->int:\n    1+True\nx:int=True\n";
    let only = "[1,5,1,5] All paths in this function/method must have a return statement: f";
    assert_eq!(errors(text), [only]);
    assert!(!typed(text, &[]).to_string().contains("inferredType"));
}

#[test]
fn a_syntax_error_leaves_the_other_lines_in_the_tree() {
    let tree = typed("1\n1 = 2\n3\n", &[]);
    assert_eq!(tree["statements"].as_array().unwrap().len(), 2);
    let error = &tree["errors"]["errors"][0];
    assert_eq!((&error["location"], &error["syntax"]), (&json!([2, 3, 2, 3]), &json!(true)));
}

#[test]
fn an_imported_tree_comes_out_as_it_went_in() {
    let operators = "print(-(1+2)*(3 if (True if 1<2 else False) else 4)-(5-6)+--7)\n\
                     print((1<2)==(not (True or False)) and (\"a\\\"\\n\"+\"b\")[0]==\"\")\n";
    let everything = "class A( object ):\n\tx:[ [int] ]=None\n\tdef f(s:\"A\")->\"A\":\n\
                      \t\tn:int=0\n\t\tdef g():\n\t\t\tnonlocal n\n\t\t\treturn\n\t\treturn s\n\n\
                      class B(A):\n  pass\ni:int=0\ndef h():\n  global i\n  pass\n\
                      for i in [1,2]: # c\n  if i>1:\n    pass\n  elif i<0:\n    i=i=q\n  else:\n\
                      \x20   while False:\n      (A()).f().x[0][1]=2\n";
    for text in [operators, everything, include_str!("../../examples/calculator.py")] {
        let tree = typed(text, &[]);
        let imported = json::import(tree.to_string().as_bytes()).unwrap();
        assert_eq!(typed(&imported.text, &imported.locations), tree, "{}", imported.text);
    }
}

#[test]
fn a_faulty_tree_is_refused_with_its_cause() {
    let program = |statement: Value| {
        json!({"kind": "Program", "declarations": [], "statements": [statement]}).to_string()
    };
    let name = json!({"kind": "Identifier", "location": [3, 4, 3, 4], "name": "a\nprint(1)"});
    let cases = [
        ("{".into(), "is not JSON"),
        ("[]".into(), "no `Program`"),
        ("[".repeat(100_000), "nests more than 2500 deep"),
        (program(json!({"kind": "WhileStmt"})), "without a valid `condition`"),
        (program(json!({"kind": "ExprStmt", "expr": name})), "at 3:4 without a valid `name`"),
        (typed("1 +\n", &[]).to_string(), "records a syntax error on line 1"),
    ];
    for (text, cause) in cases {
        let fault = json::import(text.as_bytes()).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}
