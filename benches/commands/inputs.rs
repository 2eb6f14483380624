//! Programs and scripts of any size. The programs run briefly.

/// How many routines each size of input has. One is about 15 lines long.
pub const SIZES: [usize; 3] = [0, 30, 300];

pub fn chocopy(routines: usize) -> String {
    if routines == 0 {
        return "print(1)\n".into();
    }
    let routine = |n: usize| {
        format!(
            "class Account{n}(object):\n    balance: int = {n}\n\n    \
             def settle(self: \"Account{n}\", amounts: [int]) -> int:\n        amount: int = 0\n        \
             for amount in amounts:\n            if amount % {} == 0:  # a fee\n                \
             self.balance = self.balance - amount // 3\n            elif amount > self.balance:\n                \
             self.balance = self.balance + amount * {n}\n            else:\n                \
             amounts[0] = amounts[0] + 1\n        return self.balance\n\n",
            n % 7 + 2
        )
    };
    let call = |n| format!("total = (total + Account{n}().settle(amounts)) % 9973\n");
    let globals = "total: int = 0\namounts: [int] = None\namounts = [3, 14, 15, 92, 65, 35]\n";
    let parts = (0..routines).map(routine).chain([globals.into()]).chain((0..routines).map(call));
    parts.chain(["print(total)\n".into()]).collect()
}

pub fn smpl(routines: usize) -> String {
    let routine = |n: usize| {
        format!(
            "function step{n}(seed);\nvar i, best;\n{{\n    let i <- 0;\n    let best <- {n};\n    \
             while i < 40 do\n        let cells[i] <- cells[i] + seed * i / {}; // mix\n        \
             if cells[i] > best then\n            let best <- cells[i] - best / 2\n        fi;\n        \
             let i <- i + 1\n    od;\n    return best / 1000\n}};\n\n",
            n % 5 + 3
        )
    };
    let call = |n| format!("    let total <- call step{n}(total + 1);\n");
    let (routines, calls): (String, String) = (0..routines).map(|n| (routine(n), call(n))).unzip();
    format!(
        "main\narray[40] cells;\nvar total;\n\n{routines}{{\n    let total <- 1;\n{calls}    \
         call OutputNum(total)\n}}.\n"
    )
}

pub fn assembly(routines: usize) -> String {
    let routine = |n: usize| {
        format!(
            "scan{n}:\n    la   t0, table{n}\n    li   t1, 4\n1:  lw   t2, 0(t0)  # the next entry\n    \
             xor  a0, a0, t2\n    slli t2, a0, 3\n    add  a0, a0, t2\n    addi t0, t0, 4\n    \
             addi t1, t1, -1\n    bnez t1, 1b\n    ret\n    .data\ntable{n}: .word {n}, 1, 2, 3\n    .text\n"
        )
    };
    let (routines, calls): (String, String) =
        (0..routines).map(|n| (routine(n), format!("    call scan{n}\n"))).unzip();
    format!(
        "    .globl _start\n_start:\n    li   a0, 0\n{calls}    li   a0, 0\n    li   a7, 93\n    ecall\n{routines}"
    )
}

/// For RARS, which needs the dialect inferred: floats, a macro, and calls to the C library.
pub fn teaching(routines: usize) -> String {
    let routine = |n: usize| {
        format!(
            "mean{n}:\n    la   t0, samples{n}\n    fld  ft0, 0(t0)\n    fld  ft1, 8(t0)\n    \
             fadd.d ft0, ft0, ft1\n    li   t1, 2\n    fcvt.d.w ft1, t1\n    fdiv.d fa0, ft0, ft1\n    \
             show(3)\n    la   a0, format\n    li   a1, {n}\n    tail printf\n    \
             .data\nsamples{n}: .double {n}.25, 0.1\n    .text\n"
        )
    };
    let (routines, calls): (String, String) =
        (0..routines).map(|n| (routine(n), format!("    jal  mean{n}\n"))).unzip();
    format!(
        ".macro show(%call)\n    li   a7, %call\n    ecall\n.end_macro\n    .data\n\
         format: .asciz \" is mean %d\\n\"\n    .text\n{calls}    show(10)\n{routines}"
    )
}

pub fn c(routines: usize) -> String {
    let routine = |n: usize| {
        format!(
            "int fold{n}(int seed)\n{{\n    int cells[8];\n    for (int i = 0; i < 8; i++)\n        \
             cells[i] = seed * i % {};\n    for (int i = 1; i < 8; i++)\n        \
             if (cells[i] > cells[i - 1])\n            seed += cells[i];\n    return seed;\n}}\n\n",
            n + 3
        )
    };
    let (routines, calls): (String, String) =
        (0..routines).map(|n| (routine(n), format!("    total = fold{n}(total);\n"))).unzip();
    format!(
        "#include <stdio.h>\n\n{routines}int main(void)\n{{\n    int total = 1;\n{calls}    \
         printf(\"%d\\n\", total);\n}}\n"
    )
}

/// Reads each of `size` keys, and paints 64 pixels for it.
pub fn painter(size: usize) -> String {
    format!(
        "    li   s0, 0xffff0000\n    li   s1, 0x10010000\n    li   s2, {size}\nnext:\n    \
         beqz s2, done\nwait:\n    lw   t0, 0(s0)\n    beqz t0, wait\n    lw   t0, 4(s0)\n    \
         li   t1, 64\npaint:\n    sw   t0, 0(s1)\n    addi s1, s1, 4\n    addi t1, t1, -1\n    \
         bnez t1, paint\n    addi s2, s2, -1\n    j    next\ndone:\n    li   a7, 10\n    ecall\n"
    )
}

pub fn keys(size: usize) -> String {
    "version 1\n".to_owned() + &"+1ms type k\n".repeat(size)
}

/// Builds a list of ten objects for each unit of `size`, at three lines an object.
pub fn linked_list(size: usize) -> String {
    format!(
        "class Node(object):\n    next: \"Node\" = None\n\n\
         def push(rest: Node) -> Node:\n    node: Node = None\n    node = Node()\n    \
         node.next = rest\n    return node\n\ndef done():\n    pass\n\n\
         head: Node = None\ni: int = 0\nwhile i <= {}:\n    head = push(head)\n    i = i + 1\ndone()\n",
        10 * size
    )
}

/// A case file for `maximum.s`, which every member of the class hands in.
pub const CASES: &str = "version = 2\n[[case]]\nname = 'three'\ncall = 'maximum'\n\
    memory.array.words = [3, 9, 4]\nregisters = { a0 = 'array', a1 = 3 }\nexpect.registers.a0 = 9\n";
pub const MAXIMUM: &str = include_str!("../../examples/grading/submissions/correct.s");
