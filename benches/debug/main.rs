//! What history and the checks cost, beside the plain interpreter in the same run.
//!
//! `cargo bench --bench debug [-- FILE...]` also times the given programs.

#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::time::Instant;

use rvkit::build::{self, Build, Executable};
use rvkit::debug::Program;
use rvkit::debug::debugger::{Debugger, Direction, Input, Launch, Motion};
use rvkit::sim::system::{self, Streams, System};
use rvkit::sim::{Engine, Image, Limits, Machine, timing};

/// It rewrites 16 MiB of heap for ever.
const REWRITE: &str = "benches/debug/rewrite.s";
const OWN_PROGRAMS: [&str; 4] = [
    REWRITE,
    "benches/debug/fibonacci.s",
    "benches/chocopy/programs/trees.py",
    "benches/chocopy/programs/distance.py",
];

const TIMED_STEPS: u64 = 100_000_000;
const ROUNDS: usize = 3;
const FAR_STEP: u64 = 1_000_000_000;
/// A step back should take no longer than interpreting this many instructions.
const YARDSTICK_STEPS: u64 = 20_000_000;

fn main() {
    let given = support::arguments().map(PathBuf::from);
    let [off, on] = [None, Some(Default::default())].map(|timing| {
        println!("the pipeline is {}", if timing.is_some() { "on" } else { "off" });
        far_step_back(&image(REWRITE.as_ref()), timing)
    });
    println!("the worst step back takes {:.2} times as long with the pipeline on", on / off);
    println!("\n{:<20} {:>12} {:>12} {:>6}", "MIPS", "interpreter", "debugger", "ratio");
    let mut ratios = Vec::new();
    for path in OWN_PROGRAMS.map(PathBuf::from).into_iter().chain(given) {
        let image = image(&path);
        let best =
            |run: fn(&Image) -> f64| (0..ROUNDS).map(|_| run(&image)).fold(0.0, f64::max) / 1e6;
        let (plain, debugged) = (best(interpreter_speed), best(debugger_speed));
        ratios.push(debugged / plain);
        println!(
            "{:<20} {plain:>12.0} {debugged:>12.0} {:>6.2}",
            support::stem(&path),
            debugged / plain
        );
    }
    println!("{:<46} {:>6.2}", "geometric mean", support::geometric_mean(&ratios));
}

fn image(path: &Path) -> Image {
    let options = build::Options::default();
    let mut build = Build::new(&options);
    let Ok(Executable::RiscV(elf)) = build.executable(&[path.to_owned()]) else {
        panic!("{}", build.messages(false))
    };
    Image::parse(elf).unwrap()
}

fn debugger(image: &Image, timing: Option<timing::Config>) -> Debugger {
    Debugger::new(
        Program::new(image.clone(), rvkit::run::Disk),
        Launch { input: Input::Bytes(Vec::new()), timing, ..Launch::default() },
    )
    .unwrap()
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// In instructions a second.
fn interpreter_speed(image: &Image) -> f64 {
    let system = System::new(system::Options::default(), Streams::null());
    let mut machine = Machine::new(image, system).unwrap().with_engine(Engine::Interpret);
    let time = seconds(|| drop(machine.run(&Limits::steps(TIMED_STEPS))));
    machine.cpu().retired as f64 / time
}

/// The speed of `continue`, in instructions a second.
fn debugger_speed(image: &Image) -> f64 {
    struct Until(bool);
    impl rvkit::debug::debugger::MotionListener for Until {
        fn interrupts(&mut self) -> bool {
            self.0
        }

        fn progress(&mut self, debugger: &Debugger) {
            self.0 = debugger.step() >= TIMED_STEPS;
        }
    }
    let mut debugger = debugger(image, None);
    let start = debugger.step();
    let time = seconds(|| debugger.go(Direction::Forward, Motion::Continue, &mut Until(false)));
    assert_eq!(debugger.report(), None);
    (debugger.step() - start) as f64 / time
}

/// Gives the seconds that the worst step back takes.
fn far_step_back(image: &Image, timing: Option<timing::Config>) -> f64 {
    let yardstick =
        YARDSTICK_STEPS as f64 / (0..ROUNDS).map(|_| interpreter_speed(image)).fold(0.0, f64::max);
    println!("interpreting {YARDSTICK_STEPS} instructions: {:.1} ms", 1e3 * yardstick);
    let mut debugger = debugger(image, timing);
    let mut worst_of_all = 0.0_f64;
    for motion in [Motion::Instruction, Motion::Line] {
        // The cost depends on the distance from a checkpoint, so this tries many, each on new
        // ground.
        let times: Vec<f64> = (0..16)
            .map(|_| {
                debugger.go_to_step(debugger.furthest_step().max(FAR_STEP) + 2_250_001, &mut ());
                seconds(|| debugger.go(Direction::Backward, motion.clone(), &mut ()))
            })
            .collect();
        let (mean, worst) = (
            times.iter().sum::<f64>() / times.len() as f64,
            times.iter().copied().fold(0.0, f64::max),
        );
        worst_of_all = worst_of_all.max(worst);
        println!(
            "back one {motion:?} from step {FAR_STEP}: mean {:.1} ms, worst {:.1} ms, {:.2} of that",
            1e3 * mean,
            1e3 * worst,
            worst / yardstick
        );
    }
    println!("checkpoints and journal: {} MiB", debugger.history_bytes() >> 20);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        println!("the whole process at its peak: {}", peak.trim());
    }
    worst_of_all
}
