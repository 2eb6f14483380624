//! The timing model, held to sequences that are worked out in their comments.

use libtest_mimic::{Failed, Trial};
use rvkit::run;

use crate::run_assembly;

/// Only data hazards stall this machine.
const IDEAL: &str = "predictor=perfect,icache=perfect,dcache=perfect";

struct Case {
    name: &'static str,
    settings: &'static str,
    code: &'static str,
    stalls: &'static [(&'static str, u64)],
}

const LOOP: &str = "li t0, 10\n1: addi t0, t0, -1\nbnez t0, 1b";

const CASES: &[Case] = &[
    Case {
        name: "forwarding hides arithmetic",
        settings: "",
        code: "li t0, 1\nadd t1, t0, t0\nadd t2, t1, t0",
        stalls: &[],
    },
    Case {
        name: "a load's user waits",
        settings: "",
        code: "lw t0, 0(sp)\naddi t1, t0, 1",
        stalls: &[("load-use", 1)],
    },
    Case {
        name: "a filled slot",
        settings: "",
        code: "lw t0, 0(sp)\nnop\naddi t1, t0, 1",
        stalls: &[],
    },
    Case {
        name: "a load of zero",
        settings: "",
        code: "lw zero, 0(sp)\nadd t1, zero, zero",
        stalls: &[],
    },
    // The load executes in cycle 0, so its value is there in 4; the addition wanted cycle 2.
    Case {
        name: "a slow load",
        settings: "load=4",
        code: "lw t0, 0(sp)\nnop\naddi t1, t0, 1",
        stalls: &[("load-use", 2)],
    },
    // The products start in cycles 0 and 1, and the second is there in 4; the sum wanted cycle 2.
    Case {
        name: "the multiplier is pipelined",
        settings: "",
        code: "mul t0, sp, sp\nmul t1, sp, sp\nadd t2, t0, t1",
        stalls: &[("multiply", 2)],
    },
    // The second division starts in cycle 20 and not 1, and its user in 40 and not 21.
    Case {
        name: "the divider is not",
        settings: "",
        code: "div t0, sp, sp\ndiv t1, sp, sp\nadd t2, t0, t1",
        stalls: &[("divide", 38)],
    },
    // Two bubbles after each producer.
    Case {
        name: "no forwarding",
        settings: "forwarding=off",
        code: "lw t0, 0(sp)\naddi t1, t0, 1\nadd t2, t1, t1",
        stalls: &[("load-use", 2), ("write-back", 2)],
    },
    // Nine of the ten branches are taken.
    Case {
        name: "not taken",
        settings: "predictor=not-taken",
        code: LOOP,
        stalls: &[("mispredict", 18)],
    },
    // Only the exit is a surprise.
    Case {
        name: "backward taken",
        settings: "predictor=backward-taken",
        code: LOOP,
        stalls: &[("mispredict", 2)],
    },
    // The first round and the exit.
    Case {
        name: "bimodal",
        settings: "predictor=bimodal,mispredict=3",
        code: LOOP,
        stalls: &[("mispredict", 6)],
    },
    // With two counters the index is the last outcome: each must learn once, and then the exit.
    Case {
        name: "gshare",
        settings: "predictor=gshare,entries=2",
        code: LOOP,
        stalls: &[("mispredict", 6)],
    },
    // Both returns are foreseen, though they lead to different places.
    Case {
        name: "the return stack",
        settings: "predictor=bimodal",
        code: "jal 1f\njal 1f\nj 2f\n1: ret\n2:",
        stalls: &[],
    },
    // 0 and 64 evict each other from a direct-mapped cache of 64 bytes; 4 hits.
    Case {
        name: "conflict misses",
        settings: "dcache=64/1/16,miss=10",
        code: "andi sp, sp, -256\nlw t0, 0(sp)\nlw t1, 4(sp)\nsw t2, 64(sp)\nlw t3, 0(sp)",
        stalls: &[("dcache-miss", 30)],
    },
    Case {
        name: "two ways mend them",
        settings: "dcache=64/2/16,miss=10",
        code: "andi sp, sp, -256\nlw t0, 0(sp)\nlw t1, 4(sp)\nsw t2, 64(sp)\nlw t3, 0(sp)",
        stalls: &[("dcache-miss", 20)],
    },
    // Six instructions with the exit lie in two lines, and the loop then hits.
    Case {
        name: "cold code",
        settings: "icache=64/1/16,miss=7",
        code: LOOP,
        stalls: &[("icache-miss", 14)],
    },
    // Ten elements on four lanes take three cycles.
    Case {
        name: "lanes",
        settings: "",
        code: "vsetivli zero, 10, e32, m4, ta, ma\nvadd.vv v4, v8, v12",
        stalls: &[("vector", 2)],
    },
];

pub fn trials() -> impl Iterator<Item = Trial> {
    CASES.iter().map(|case| Trial::test(format!("timing::{}", case.name), || check(case)))
}

fn check(case: &Case) -> Result<(), Failed> {
    let options = run::Options {
        timing: Some(format!("{IDEAL},{}", case.settings).parse()?),
        ..Default::default()
    };
    let source =
        format!(".globl _start\n.balign 64\n_start:\n{}\nli a0, 0\nli a7, 93\necall\n", case.code);
    let stats = run_assembly(&source, &options)?.stats;
    let timing = stats.timing.ok_or("no timing")?;
    let stalls: Vec<_> = timing.stalls.into_iter().filter(|&(_, cycles)| cycles > 0).collect();
    assert_eq!(stalls, case.stalls);
    let waited: u64 = stalls.iter().map(|(_, cycles)| cycles).sum();
    assert_eq!(timing.cycles, stats.instructions + waited + 4);
    Ok(())
}
