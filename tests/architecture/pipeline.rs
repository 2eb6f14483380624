//! The pipeline's diagram, held to the examples of Patterson and Hennessy's chapter 4.

use libtest_mimic::{Failed, Trial};
use rvkit::run::{self, DiagramFormat};

use crate::run_assembly;

const LOAD_AND_USE: &str = "lw t0, 0(sp)\nand t1, t0, s1\nor t2, t0, s2";

/// A name, the settings, the code, and the start of its diagram.
const EXAMPLES: &[(&str, &str, &str, &str)] = &[
    (
        "a load and its use",
        "textbook",
        LOAD_AND_USE,
        "\
cycle           1    2    3    4    5    6    7    8
lw t0, 0(sp)    IF   ID   EX   MEM  WB>
and t1, t0, s1       IF   ID   --   >EX  MEM  WB
or t2, t0, s2             IF   --   ID   EX   MEM  WB

cycle 4: and waits 1 cycle: lw is still loading t0 (a load-use hazard)
cycle 5: and takes t0 from lw, forwarded from MEM/WB to EX
",
    ),
    (
        "without forwarding",
        "textbook,forwarding=off",
        LOAD_AND_USE,
        "\
cycle           1    2    3    4    5    6    7    8    9
lw t0, 0(sp)    IF   ID   EX   MEM  WB
and t1, t0, s1       IF   ID   --   --   EX   MEM  WB
or t2, t0, s2             IF   --   --   ID   EX   MEM  WB

cycle 4: and waits 2 cycles: with no forwarding, lw must write t0 back first
",
    ),
    (
        "both forwarding paths",
        "textbook",
        "sub t0, s1, s2\nand t1, t0, s1\nor t2, s2, t0",
        "\
cycle           1    2    3    4    5    6    7
sub t0, s1, s2  IF   ID   EX   MEM> WB>
and t1, t0, s1       IF   ID   >EX  MEM  WB
or t2, s2, t0             IF   ID   >EX  MEM  WB

cycle 4: and takes t0 from sub, forwarded from EX/MEM to EX
cycle 5: or takes t0 from sub, forwarded from MEM/WB to EX
",
    ),
    (
        "a taken branch",
        "textbook",
        "beq s1, s1, on\nand t1, t0, s1\nor t2, t0, s2\nnop\non: lw t0, 0(sp)\nnop",
        "\
cycle               1    2    3    4    5    6    7    8    9
beq s1, s1, on      IF   ID   EX   MEM  WB
and t1, t0, s1           IF   ID   xx
or t2, t0, s2                 IF   xx
lw t0, 0(sp)                       IF   ID   EX   MEM  WB
addi zero, zero, 0                      IF   ID   EX   MEM  WB

cycle 3: beq is taken, so what was fetched behind it is flushed: 2 cycles lost
",
    ),
];

pub fn trials() -> impl Iterator<Item = Trial> {
    let examples = EXAMPLES.iter().map(|&(name, settings, code, expected)| {
        Trial::test(format!("pipeline::{name}"), move || {
            let diagram = draw(code, settings, DiagramFormat::Text, 0..3)?.pipeline;
            assert!(diagram.starts_with(expected), "{diagram}");
            Ok(())
        })
    });
    examples.chain([
        Trial::test("pipeline::ends with the totals", ends_in_the_last_cycle),
        Trial::test("pipeline::a range as a page", draws_a_range_as_a_page),
    ])
}

fn draw(
    code: &str,
    settings: &str,
    format: DiagramFormat,
    steps: std::ops::Range<u64>,
) -> Result<crate::Ran, Failed> {
    let (timing, pipeline) = (Some(settings.parse()?), Some(format));
    let options = run::Options { timing, pipeline, steps: Some(steps), ..Default::default() };
    run_assembly(&format!(".globl _start\n_start:\n{code}\nli a0, 0\nli a7, 93\necall\n"), &options)
}

const BUSY: &str = "li s0, 3\ntop: lw t0, 0(sp)\nmul t1, t0, s0\ndiv t2, t1, s0\nsw t2, -64(sp)\n\
    addi s0, s0, -1\nbnez s0, top";

/// The diagram and the totals come from one model, whatever its settings.
fn ends_in_the_last_cycle() -> Result<(), Failed> {
    for settings in
        ["", "textbook,mispredict=1", "forwarding=off,l2=1K/2/64", "mispredict=5,load=4"]
    {
        let ran = draw(BUSY, settings, DiagramFormat::Text, 0..500)?;
        let heading =
            ran.pipeline.lines().rfind(|line| line.starts_with("cycle  ")).ok_or("no table")?;
        let cycles = ran.stats.timing.ok_or("no timing")?.cycles;
        assert!(heading.ends_with(&format!(" {cycles}")), "{settings}\n{}", ran.pipeline);
    }
    Ok(())
}

fn draws_a_range_as_a_page() -> Result<(), Failed> {
    let ran = draw(BUSY, "textbook", DiagramFormat::Html, 8..10)?;
    assert_eq!(ran.pipeline.matches("<g class=\"row\">").count(), 2);
    assert!(ran.pipeline.contains("lw is still loading t0"), "{}", ran.pipeline);
    assert!(ran.report.contains("the diagram has steps 8..10 of 22"), "{}", ran.report);
    Ok(())
}
