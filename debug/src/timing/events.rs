//! What happened to an instruction in the pipeline, each thing in a sentence.

use std::ops::Range;

use rvkit_isa::Reg;
use rvkit_sim::timing::{Config, Hazard, Record, Stage, Stall};

use crate::text::count;

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The instruction waited.
    Stall,
    /// What was fetched after it was thrown away.
    Flush,
    /// It took an operand from a later stage of the instruction at this step.
    Forward { from: u64 },
}

/// Something that a diagram marks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// What it is.
    pub kind: EventKind,
    /// When it happened.
    pub cycles: Range<u64>,
    /// What happened, and why.
    pub text: String,
}

/// The events of `record`, in order of time. `earlier` are the instructions before it.
pub(super) fn of(record: &Record, earlier: &[Record], config: &Config) -> Vec<Event> {
    let [_, decode, execute, memory, write_back] = record.entered;
    let stall = |cycles: Range<u64>, why: String| {
        let text = format!("waits {}: {why}", count(cycles.end - cycles.start, "cycle"));
        (!cycles.is_empty()).then_some(Event { kind: EventKind::Stall, cycles, text })
    };
    let producer = |reg: Reg| earlier.iter().rfind(|it| it.inst.writes() == Some(reg));

    let mut events = Vec::new();
    let fetch_wait = decode - u64::from(record.fetch_miss)..decode;
    events.extend(stall(fetch_wait, "its fetch misses in the instruction cache".into()));
    events.extend(record.hazard.and_then(|hazard| {
        let why = explain(hazard, hazard.operand.and_then(producer), config);
        stall(execute - u64::from(hazard.cycles)..execute, why)
    }));
    if config.forwarding {
        let operands = record.inst.reads().iter();
        events.extend(operands.filter_map(|reg| forwarding(reg, producer(reg)?, execute, config)));
    }
    events.extend(stall(execute + 1..memory, "it has more elements than there are lanes".into()));
    if record.penalty > 0 {
        let lost = count(record.penalty, "cycle");
        let text = match record.wrong_guess == Some(record.inst.next(record.pc)) {
            true => format!("is taken, so what was fetched behind it is flushed: {lost} lost"),
            false => format!(
                "does not go where it was predicted to, so that path is flushed: {lost} lost"
            ),
        };
        events.push(Event { kind: EventKind::Flush, cycles: execute..execute + 2, text });
    }
    events.extend(stall(memory + 1..write_back, "it misses in the data cache".into()));
    events
}

fn explain(hazard: Hazard, producer: Option<&Record>, config: &Config) -> String {
    let Some(reg) = hazard.operand else { return "the divider is busy".to_owned() };
    let who = producer.map_or("an earlier instruction", |it| it.inst.op.mnemonic());
    match hazard.cause {
        _ if !config.forwarding => format!("with no forwarding, {who} must write {reg} back first"),
        Stall::LoadUse => format!("{who} is still loading {reg} (a load-use hazard)"),
        _ => format!("{who} is still computing {reg}"),
    }
}

/// How `reg` reaches an instruction that executes in cycle `execute`, unless from the registers.
/// Those are written in the first half of a cycle and read in the second.
fn forwarding(reg: Reg, producer: &Record, execute: u64, config: &Config) -> Option<Event> {
    let latency = u64::from(config.latencies.of(producer.inst.op));
    let path = if execute == producer.cycle(Stage::Memory) {
        "EX/MEM"
    } else if execute <= producer.cycle(Stage::WriteBack) {
        "MEM/WB"
    } else if execute <= producer.cycle(Stage::WriteBack) + latency - 2 {
        "its unit"
    } else {
        return None;
    };
    let text =
        format!("takes {reg} from {}, forwarded from {path} to EX", producer.inst.op.mnemonic());
    Some(Event {
        kind: EventKind::Forward { from: producer.step },
        cycles: execute..execute + 1,
        text,
    })
}
