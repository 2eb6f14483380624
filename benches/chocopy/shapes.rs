//! Generated programs of the shapes on which a compiler's time tends to grow faster than its input.

/// A shape's name, a size at which it is small, and the program of a given size.
pub type Shape = (&'static str, usize, fn(usize) -> String);

pub const SHAPES: &[Shape] = &[
    ("functions", 300, |n| mixed(n, 1)),
    ("long function", 150, |n| mixed(1, n)),
    ("call chain", 1000, call_chain),
    ("doubling chain", 1000, doubling_chain),
    ("call cycle", 1000, call_cycle),
    ("fan out", 1000, fan_out),
    ("fan in", 1000, fan_in),
    ("nested loops", 15, |n| nested(n, "while")),
    ("nested ifs", 15, |n| nested(n, "if")),
    ("nested functions", 15, nested_functions),
    ("loops in a row", 300, loops_in_a_row),
    ("elif chain", 1000, elif_chain),
    ("many variables", 500, many_variables),
    ("many globals", 500, many_globals),
    ("many classes", 300, many_classes),
    ("many attributes", 500, many_attributes),
    ("many objects", 500, many_objects),
    ("long list", 2000, long_list),
    ("many arguments", 200, many_arguments),
    ("live integers", 500, |n| live_values(n, "if")),
    ("live in arms", 500, |n| live_values(n, "elif")),
    ("live objects", 300, live_objects),
];

/// Declarations that every shape ends with. The optimizer cannot know `x`.
const INPUT: &str = "x: int = 0\nx = len(input())\n";

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn function(number: usize, body: &str) -> String {
    format!("def f{number}(x: int) -> int:\n    {body}\n")
}

/// Functions that have four lines, and six more for each stanza.
fn mixed(functions: usize, stanzas: usize) -> String {
    let stanza = |n: usize| {
        format!(
            "    if items[(x + {n}) % len(items)] > x:\n        x = x * 3 + {n}\n    \
             while x > {}:\n        x = x // 2 - 1\n    \
             items[{n} % len(items)] = x\n    print(text[x % len(text)] + text)\n",
            n + 100
        )
    };
    let function = |f: usize| {
        let body = repeat(stanzas, |n| stanza(f + n));
        format!("def f{f}(x: int, items: [int], text: str) -> int:\n{body}    return x\n\n")
    };
    let call = |f| format!("x = f{f}(x, items, text) + f{}(x, items, text)\n", f / 2);
    let globals =
        "x: int = 0\nitems: [int] = None\ntext: str = \"\"\ntext = input()\nitems = [1, 2]\n";
    repeat(functions, function) + globals + &repeat(functions, call)
}

fn chain(count: usize, body: impl Fn(usize) -> String) -> String {
    let links = repeat(count, |n| function(n, &body(n + 1)));
    links + &function(count, "return x") + INPUT + "print(f0(x))\n"
}

fn call_chain(count: usize) -> String {
    chain(count, |next| format!("return f{next}(x) + 1"))
}

fn doubling_chain(count: usize) -> String {
    chain(count, |next| format!("return f{next}(f{next}(x + 1))"))
}

fn call_cycle(count: usize) -> String {
    chain(count, |next| format!("return f{}(x - 1) * 3 if x > 0 else {next}", next % count))
}

fn fan_out(count: usize) -> String {
    let leaves = repeat(count, |n| function(n, &format!("return x * x + {n} if x > 3 else x")));
    leaves + INPUT + &repeat(count, |n| format!("x = f{n}(x)\n")) + "print(x)\n"
}

fn fan_in(count: usize) -> String {
    let leaf = function(0, "return x // 3 if x > 9 else x + 5");
    leaf + INPUT + &repeat(count, |n| format!("x = f0(x + {n})\n")) + "print(x)\n"
}

/// Twenty nests, since the language limits the depth of one.
fn nested(depth: usize, keyword: &str) -> String {
    let level = |n: usize| {
        let margin = " ".repeat(n);
        format!("{margin}{keyword} x % {} > 1:\n{margin} x = x - {n} * (x // 7)\n", n + 3)
    };
    INPUT.to_owned() + &repeat(20, |_| repeat(depth, level)) + "print(x)\n"
}

fn nested_functions(depth: usize) -> String {
    let nest = |number: usize| {
        let head = |n: usize| format!("{}def f{number}_{n}(x{n}: int) -> int:\n", " ".repeat(n));
        let call = |n: usize| format!("{} return f{number}_{}(x{n} + x0)\n", " ".repeat(n), n + 1);
        let innermost = format!("{} return x0 * x{depth}\n", " ".repeat(depth));
        repeat(depth + 1, head) + &innermost + &repeat(depth, |n| call(depth - 1 - n))
    };
    repeat(20, nest) + INPUT + &repeat(20, |n| format!("print(f{n}_0(x))\n"))
}

fn loops_in_a_row(count: usize) -> String {
    let fill = |n| format!("i = 0\nwhile i < x:\n    a[i] = a[i] + i % x + {n}\n    i = i + 1\n");
    format!("a: [int] = None\ni: int = 0\n{INPUT}a = [1, 2, x]\n") + &repeat(count, fill)
}

fn elif_chain(count: usize) -> String {
    let arm = |n: usize| format!("elif x == {}:\n    print(x + {n})\n", 3 * n * n + 1);
    format!("{INPUT}if x == 0:\n    pass\n") + &repeat(count, arm)
}

/// Each variable is changed in a loop, under a condition.
fn variable_updates(count: usize) -> String {
    let update = |n| format!("        if x > {n}:\n            v{n} = v{} + x\n", (n + 1) % count);
    format!("    while x > 0:\n{}        x = x - 1\n    return v0\n", repeat(count, update))
}

fn many_variables(count: usize) -> String {
    let locals = repeat(count, |n| format!("    v{n}: int = {n}\n"));
    format!("def f(x: int) -> int:\n{locals}{}{INPUT}print(f(x))\n", variable_updates(count))
}

fn many_globals(count: usize) -> String {
    let globals = repeat(count, |n| format!("v{n}: int = {n}\n"));
    let named = repeat(count, |n| format!("    global v{n}\n"));
    let updates = variable_updates(count);
    format!("{globals}def f(x: int) -> int:\n{named}{updates}{INPUT}print(f(x) + f(x + 1))\n")
}

/// A tree of classes that all override one method.
fn many_classes(count: usize) -> String {
    let class = |n: usize| {
        let parent = if n == 0 { "object".into() } else { format!("C{}", (n - 1) / 2) };
        format!(
            "class C{n}({parent}):\n    a{n}: int = {n}\n    \
             def get(self: \"C{n}\", x: int) -> int:\n        return self.a{n} + x\n"
        )
    };
    let calls = repeat(count, |n| format!("c = C{n}() if x > {n} else c\nx = c.get(x)\n"));
    repeat(count, class) + "c: C0 = None\n" + INPUT + &calls + "print(x)\n"
}

fn many_attributes(count: usize) -> String {
    let attributes = repeat(count, |n| format!("    a{n}: int = {n}\n"));
    let updates = repeat(count, |n| format!("c.a{n} = c.a{} + x\n", n / 2));
    format!("class C(object):\n{attributes}c: C = None\n{INPUT}c = C()\n{updates}print(c)\n")
}

fn many_objects(count: usize) -> String {
    let class = "class C(object):\n    a: int = 0\n    next: \"C\" = None\n";
    let link = repeat(count, |n| format!("d = C()\nd.a = x + {n}\nd.next = c\nc = d\n"));
    format!("{class}c: C = None\nd: C = None\n{INPUT}{link}print(c)\n")
}

fn long_list(count: usize) -> String {
    format!("{INPUT}print([{}[x]][x][0])\n", repeat(count, |n| format!("[x * {n}], ")))
}

fn many_arguments(count: usize) -> String {
    let parameters = repeat(count, |n| format!("a{n}: int, "));
    let body = repeat(count, |n| format!("    if a{n} > x:\n        print(a{n})\n"));
    let arguments = repeat(count, |n| format!("x * {n} if x > {n} else x // 3, "));
    let calls = format!("f({arguments}x)\n").repeat(2);
    format!("def f({parameters}x: int):\n{body}{INPUT}{calls}")
}

/// Products that are computed at the start, and needed again each in a branch of its own.
fn live_values(count: usize, keyword: &str) -> String {
    let product = |n: usize| format!("print(x * {})\n", 2 * n + 3);
    let branch = |n: usize| format!("{keyword} x % {} == 1:\n    {}", n + 2, product(n));
    format!(
        "{INPUT}{}if x == 0:\n    pass\n{}print(x)\n",
        repeat(count, product),
        repeat(count, branch)
    )
}

/// Each list is a root at every allocation.
fn live_objects(count: usize) -> String {
    let locals = repeat(count, |n| format!("    v{n}: [int] = None\n"));
    let lists = repeat(count, |n| format!("    v{n} = [x, {n}]\n"));
    let append = |n| format!("        if x > {n}:\n            v{n} = v{} + v{n}\n", n / 2);
    let body = format!("    while len(v0) < x:\n{}", repeat(count, append));
    format!("def f(x: int):\n{locals}{lists}{body}{INPUT}f(x)\n")
}
