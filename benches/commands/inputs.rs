//! Programs of any size, which run briefly and print one number.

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
