//! C and C++ files, and assembly for the C preprocessor, through each installed compiler.

use libtest_mimic::Trial;

use crate::sandbox::{Said, Sandbox};
use crate::support::GCC;
use crate::{CLANG, trials};

const LINUX_GXX: &str = "riscv64-linux-gnu-g++";

pub fn trials() -> Vec<Trial> {
    let embedded = trials![&[GCC, CLANG];
        c_links_with_c_and_assembly,
        the_options_reach_the_compiler,
        messages_point_at_the_source,
        cxx_has_classes_and_new,
        the_debugger_and_the_checks_see_c,
        sysy_s_routines_keep_their_order_with_printf,
        assembly_is_preprocessed_only_if_it_must_be,
        with_no_compiler_the_message_says_what_to_install,
    ];
    let linux = trials![&[GCC, LINUX_GXX]; the_cxx_library_comes_from_the_toolchain_for_linux];
    [embedded, linux].into_iter().flatten().collect()
}

/// Runs `words` once with each compiler, which must give `status` and say each of `texts`.
pub fn with_each(folder: &Sandbox, words: &str, status: i32, texts: &[&str]) -> [Said; 2] {
    [GCC, CLANG].map(|compiler| {
        let said = Said::by(folder.command(words).env("RVKIT_CC", compiler), "20 22\n");
        assert_eq!(said.status, status, "{compiler}, {words}: {said:?}");
        said.expect(status, texts)
    })
}

fn prints(folder: &Sandbox, words: &str, expected: &str) {
    for said in with_each(folder, words, 0, &[]) {
        assert_eq!((&*said.stdout, &*said.stderr), (expected, ""), "{words}");
    }
}

fn c_links_with_c_and_assembly() {
    let main = r#"#include <math.h>
        #include <stdio.h>
        #include "both.h"
        int main(int argc, char **argv) {
            int a, b;
            scanf("%d %d", &a, &b);
            printf("%d %.3f %lld %s", sum(a, b), sqrt(half(a)), (1ll << 40) / b, argv[1]);
        }"#;
    let folder = Sandbox::with(&[
        ("-main.c", main),
        ("include/both.h", "int sum(int, int);\r\ndouble half(int);"),
        ("half.c", "\u{feff}double half(int n) {\r\n\treturn n / 2.0;\r\n}"),
        ("sum.s", ".globl sum\nsum: add a0, a0, a1\nret\n"),
    ]);
    let expected = "42 3.162 49977801262 word";
    for march in ["", "--march rv32i", "--march rv32imac", "--march rv32imf", "--march rv64gc_zba"]
    {
        prints(
            &folder,
            &format!("run {march} -I include ./-main.c half.c sum.s -- word"),
            expected,
        );
    }
    with_each(&folder, "build -c --march rv32im half.c", 0, &[]);
    prints(&folder, "run -I include ./-main.c half.o sum.s -- word", expected);
    with_each(&folder, "build -I include ./-main.c half.c sum.s -o include/both.h", 1, &["both.h"]);
}

fn the_options_reach_the_compiler() {
    let source = "#include <stdio.h>\nint main(void) {\nprintf(\"%d\", __riscv_xlen);\n\
        #ifdef __OPTIMIZE__\nprintf(\" fast\");\n#endif\n\
        #ifdef __OPTIMIZE_SIZE__\nprintf(\" small\");\n#endif\n\
        #ifdef __riscv_compressed\nprintf(\" compressed\");\n#endif\n}\n";
    let folder = Sandbox::with(&[("a.c", source)]);
    prints(&folder, "run a.c", "32 fast");
    prints(&folder, "run -O0 --march rv64gc a.c", "64 compressed");
    prints(&folder, "run -Os --target bare a.c", "32 fast small");
    for said in with_each(&folder, "build --emit asm a.c", 0, &[]) {
        assert!(said.stdout.contains("main:") && !said.stdout.contains(".debug_info"));
    }
}

fn messages_point_at_the_source() {
    let folder = Sandbox::with(&[
        ("wrong.c", "int main(void) {\n\treturn missing;\n}\n"),
        ("lint.c", "int main(void) {\n  int unused;\n}\n"),
        ("unlinked.c", "void absent(void);\nint main(void) {\n  absent();\n}\n"),
    ]);
    with_each(&folder, "run wrong.c", 125, &["wrong.c:2:9", "return missing;", "^^^^^^^"]);
    with_each(&folder, "run unlinked.c", 125, &["undefined symbol `absent`", "unlinked.c"]);
    prints(&folder, "run lint.c", "");
    for said in with_each(&folder, "check --format json lint.c", 1, &[]) {
        assert!(said.stdout.contains("\"line\":2") && said.stdout.contains("unused"), "{said:?}");
    }
}

fn cxx_has_classes_and_new() {
    let source = r#"#include <stdio.h>
        struct Shape { virtual int sides() const = 0; virtual ~Shape() { puts("gone"); } };
        template <int N> struct Polygon : Shape { int sides() const override { return N; } };
        Polygon<4> global;
        int main() {
            static Polygon<5> local;
            Shape *shape = new Polygon<3>;
            int *numbers = new int[2]{shape->sides(), global.sides()};
            printf("%d %d %d\n", numbers[0], numbers[1], local.sides());
            delete[] numbers;
            delete shape;
        }"#;
    let folder = Sandbox::with(&[("a.cpp", source)]);
    for options in ["-O0 --check", "", "-O0 --march rv64gc"] {
        prints(&folder, &format!("run {options} a.cpp"), "3 4 5\ngone\ngone\ngone\n");
    }
    folder.write("b.cpp", "#include <iostream>\n");
    with_each(&folder, "run b.cpp", 125, &["iostream", "g++-riscv64-linux-gnu"]);
}

fn the_cxx_library_comes_from_the_toolchain_for_linux() {
    let source = "#include <iostream>\n#include <vector>\nint main() {\n\
        try { std::vector<int>().at(1); } catch (std::exception &) { std::cout << \"caught\"; }\n}\n";
    let said = Sandbox::with(&[("a.cpp", source)]).rvkit("run -O0 a.cpp").expect(0, &[]);
    assert_eq!((&*said.stdout, &*said.stderr), ("caught", ""));
}

fn the_debugger_and_the_checks_see_c() {
    let source = "#include <stdlib.h>\nint main(void) {\n  int count = 41;\n  \
                  int *cells = malloc(8);\n  cells[2] = count;\n}\n";
    let folder = Sandbox::with(&[("a.c", source), ("script", "break 5\ncontinue\nprint count\n")]);
    for said in with_each(&folder, "debug a.c --script script", 0, &[]) {
        assert!(said.stdout.contains("count = 41"), "{said:?}");
    }
    let said = folder.rvkit("run -O0 --check a.c");
    assert!(said.status != 0 && said.stderr.contains("a.c:5"), "{said:?}");
}

fn sysy_s_routines_keep_their_order_with_printf() {
    let source = "#include <stdio.h>\nint getint(void);\nvoid putint(int), putfloat(float);\n\
        int main(void) { printf(\"a\"); putint(getint() + getint()); printf(\"b\"); putfloat(2); }\n";
    prints(&Sandbox::with(&[("a.c", source)]), "run a.c", "a42b0x1p+1");
}

fn assembly_is_preprocessed_only_if_it_must_be() {
    let header = "#define EXIT 93\n.macro leave status # \"the end\"\nli a0, \\status\nli a7, EXIT\necall\n.endm\n";
    let source = "#include \"calls.h\"\n#define TWICE(x) \\\n (2*(x))\n\n\n\n\n\n\n\n\n\n\
                  .globl _start\n_start:\n# a comment's apostrophe\nleave TWICE(21)\n";
    let folder = Sandbox::with(&[
        ("calls.h", header),
        ("a.S", source),
        (
            "plain.S",
            "# if this were preprocessed, it would be an error\nli a0, 5\nli a7, 93\necall\n",
        ),
        ("wrong.S", &source.replace("leave TWICE(21)", "addi a0, TWICE(21)")),
    ]);
    with_each(&folder, "run a.S", 42, &[]);
    with_each(&folder, "run wrong.S", 125, &["wrong.S:16:"]);
    Said::by(folder.command("run plain.S").env("PATH", ""), "").expect(5, &[]);
    Said::by(folder.command("run a.S").env("PATH", ""), "")
        .expect(125, &["preprocessor", "install"]);
}

fn with_no_compiler_the_message_says_what_to_install() {
    let folder = Sandbox::with(&[("a.c", "int main(void) {}\n")]);
    Said::by(folder.command("run a.c").env("PATH", ""), "")
        .expect(125, &["gcc-riscv64-unknown-elf"]);
    Said::by(folder.command("run a.c").env("RVKIT_CC", "true"), "").expect(125, &["for RISC-V"]);
}
