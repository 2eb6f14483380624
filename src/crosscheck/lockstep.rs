//! Holds rvkit to a peer's log, before every instruction.

use std::fs::File;
use std::ops::ControlFlow;

use rvkit_debug::info::DebugInfo;
use rvkit_isa::{Address, Extension, Inst, Op, Reg, boot};
use rvkit_sim::{Limits, Machine, Observer, PAGE_SIZE, Perms, State};

use super::difference::Divergence;
use super::log::{Log, Snapshot};
use super::{Difference, Error, Peer, Setup, trace};

/// The first instruction at which the two differ.
pub(super) fn compare(setup: &Setup, log: &mut Log) -> Result<Option<Difference>, Error> {
    let machine = setup.machine(File::open(&setup.input)?, None)?;
    match setup.is_bare_metal {
        true => compare_commits(setup, machine, log),
        false => Ok(compare_states(setup, machine, log)?.map(|it| Difference::Step(it.into()))),
    }
}

/// With no kernel to leave out, Spike's log must be rvkit's own trace, traps and all.
fn compare_commits(
    setup: &Setup,
    mut machine: Machine,
    log: &mut Log,
) -> Result<Option<Difference>, Error> {
    if let Some((registers, mut commits)) = log.skip_to(setup.image.entry) {
        Reg::all().skip(1).for_each(|reg| machine.cpu_mut().set_value(reg, registers[reg.index()]));
        return trace::against_spike((&mut machine, setup.image), &mut commits);
    }
    Err(Error::PeerFailed(Peer::Spike, log.first_line().into()))
}

/// Compares the pc and the registers before each of the program's own instructions.
fn compare_states(
    setup: &Setup,
    mut machine: Machine,
    log: &mut Log,
) -> Result<Option<Divergence>, Error> {
    let peer = setup.options.peer;
    let entry = machine.cpu().pc;
    let Some(first) = log.find(|snapshot| snapshot.pc.is_none_or(|pc| pc == entry)) else {
        return Err(Error::PeerFailed(peer, log.first_line().into()));
    };
    let their_stack = Address::try_from(first.registers[Reg::SP.index()]);
    if let Some(sp) = their_stack.ok().filter(|_| entry == setup.image.entry) {
        move_stack(&mut machine, sp);
    }

    let mut comparer = StateComparer { peer, log, first: Some(first), last: None, found: None };
    machine.run_observed(&Limits::default(), &mut comparer);
    let StateComparer { last, found, .. } = comparer;
    Ok(found.map(|theirs| {
        let cpu = machine.cpu();
        let info = DebugInfo::parse(setup.image.bytes());
        let place = |pc| info.locate(pc);
        Divergence {
            peer,
            step: cpu.retired,
            cause: last.map(|Last { pc, inst, .. }| (place(pc), inst)),
            next: place(cpu.pc),
            ours: Snapshot { pc: Some(cpu.pc), registers: *cpu.registers() },
            xlen: cpu.xlen(),
            has_floats: setup.uses(Extension::F),
            theirs,
            status: None,
        }
    }))
}

/// With no boot code in the program, QEMU chooses where the stack is. rvkit follows it.
fn move_stack(machine: &mut Machine, sp: Address) {
    let old = machine.cpu().reg(Reg::SP);
    let arguments = machine.memory().read_vec(old, machine.system().stack().end - old);
    let (arguments, memory) = (arguments.unwrap_or_default(), machine.memory_mut());
    let bottom = sp.saturating_sub(boot::STACK_SIZE - PAGE_SIZE);
    if memory.map(bottom, sp - bottom + arguments.len() as u32, Perms::RW).is_ok()
        && memory.write(sp, &arguments).is_ok()
    {
        machine.cpu_mut().set_value(Reg::SP, sp.into());
    }
}

/// The last instruction before which the two agreed.
#[derive(Clone, Copy)]
struct Last {
    step: u64,
    pc: u32,
    inst: Inst,
}

struct StateComparer<'a> {
    peer: Peer,
    log: &'a mut Log,
    first: Option<Snapshot>,
    last: Option<Last>,
    /// The peer's state where it differs, which is `None` if it had ended.
    found: Option<Option<Snapshot>>,
}

impl Observer for StateComparer<'_> {
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        let cpu = state.cpu;
        // A call that had to wait is offered again.
        if self.last.is_some_and(|last| last.step == cpu.retired) {
            return ControlFlow::Continue(());
        }
        // QEMU logs the shim's signal handler, which rvkit has no need to run.
        // It serves calls, `ebreak`, and riscemu's divisions.
        let served = [Op::Ecall, Op::Ebreak, Op::Div, Op::Divu, Op::Rem, Op::Remu];
        let trapped = |last: Last| served.contains(&last.inst.op);
        let in_shim = self.peer == Peer::Qemu && self.last.is_some_and(trapped);
        let theirs = self
            .first
            .take()
            .or_else(|| self.log.find(|snapshot| !in_shim || snapshot.pc == Some(cpu.pc)));
        let compared = self.log.registers;
        if theirs.is_some_and(|snapshot| {
            snapshot.pc.is_none_or(|pc| pc == cpu.pc)
                && snapshot.registers[..compared] == cpu.registers()[..compared]
        }) {
            self.last = Some(Last { step: cpu.retired, pc: cpu.pc, inst });
            return ControlFlow::Continue(());
        }
        self.found = Some(theirs);
        ControlFlow::Break(())
    }
}
