//! Writes out a function whose registers have been allocated: its frame, its blocks, and the
//! sequences for what no single instruction can do.

use cranelift_entity::SecondaryMap;
use rvkit_isa::dlx::{self, Format, Op as Dlx, Reg};
use rvkit_source::{Diagnostic, Span};

use super::program::{Draft, SCRATCH};
use super::{Area, Context, Op, fits_field};
use crate::backend::{self, BlockId, Cfg, Exit, Function, Goal, Inst, Kind, RegSet, layout, wrap};
use crate::ir::{self, FuncId};

/// The instructions of a function, with their targets still to be resolved.
pub fn function(
    context: &Context,
    id: FuncId,
    mut code: Function<Op>,
    goal: Goal,
) -> Result<Vec<(Draft, Option<Span>)>, Diagnostic> {
    let source = &context.module[id];
    let frame = Frame::new(source, &code);
    let mut emitter = Emitter {
        frame,
        stack_start: (context.module.entry == Some(id)).then_some(context.globals.bottom),
        drafts: Vec::new(),
        span: source.span,
    };
    if emitter.stack_start.is_some() {
        for (offset, number) in context.globals.initial_words(context.module)? {
            emitter.number(Reg::new(1), number);
            emitter.inst(Dlx::Stw, Reg::new(1), Reg::GLOBALS, offset);
        }
    }
    place_frame(&mut code, goal);
    let order = layout::order(&mut code, goal);
    for (position, &block) in order.iter().enumerate() {
        emitter.push(Draft::Label(block));
        for inst in code[block].code() {
            emitter.span = inst.span.map(|site| site.span).or(emitter.span);
            emitter.lower(inst, &code[block].exit, order.get(position + 1).copied());
        }
    }
    Ok(emitter.drafts)
}

/// Opens the frame on the paths that need one, and closes it where those return.
fn place_frame(code: &mut Function<Op>, goal: Goal) {
    let frame = RegSet::from_bits(1 << Reg::STACK.index());
    let uses_frame = |inst: &Inst<Op>| match inst.kind {
        Kind::Op(Op::At(_, area, _)) | Kind::Constant(Op::At(_, area, _)) => area != Area::Globals,
        Kind::Op(Op::Call(_)) | Kind::Spill(_) | Kind::Reload(_) => true,
        _ => false,
    };
    let needs = code.blocks.iter().map(|block| block.insts.iter().any(uses_frame));
    let needs = needs.map(|needs| if needs { frame } else { RegSet::EMPTY }).collect();
    let mut regions = wrap::regions(code, &Cfg::new(code), needs, goal);
    let on_entry = wrap::open_edges(code, &mut regions);
    for ((block, region), on_entry) in code.blocks.iter_mut().zip(regions).zip(on_entry) {
        if region != on_entry {
            block.insts.insert(0, Inst::op(Op::OpenFrame, &[], &[]));
        }
        if !region.is_empty() && block.exit == Exit::Return {
            block.insert_before_end([Inst::op(Op::CloseFrame, &[], &[])]);
        }
    }
}

/// Offsets from the stack pointer.
struct Frame {
    spills: i32,
    slots: SecondaryMap<ir::Slot, i32>,
    size: i32,
}

impl Frame {
    /// The return address lies under the arguments.
    const ARGUMENTS: i32 = 4;

    fn new(source: &ir::Function, code: &Function<Op>) -> Frame {
        let (mut outgoing, mut used) = (0, Vec::new());
        for inst in code.insts() {
            if let Kind::Op(Op::At(_, area, offset)) | Kind::Constant(Op::At(_, area, offset)) =
                inst.kind
            {
                match area {
                    Area::Outgoing => outgoing = outgoing.max(offset + 4),
                    Area::Slot(slot) => used.push((source.slots[slot].size, slot)),
                    Area::Globals | Area::Incoming => {}
                }
            }
        }
        // Small slots go first, within reach of a short offset.
        used.sort_unstable();
        used.dedup();
        let spills = Frame::ARGUMENTS + outgoing;
        let mut frame =
            Frame { spills, slots: SecondaryMap::new(), size: spills + 4 * code.slots as i32 };
        for (size, slot) in used {
            frame.slots[slot] = frame.size;
            frame.size += size.next_multiple_of(4).cast_signed();
        }
        frame
    }

    fn locate(&self, area: Area) -> (Reg, i32) {
        match area {
            Area::Globals => (Reg::GLOBALS, 0),
            Area::Slot(slot) => (Reg::STACK, self.slots[slot]),
            Area::Incoming => (Reg::STACK, self.size + Frame::ARGUMENTS),
            Area::Outgoing => (Reg::STACK, Frame::ARGUMENTS),
        }
    }

    fn spill(&self, slot: backend::Slot) -> i32 {
        self.spills + 4 * slot.0 as i32
    }
}

struct Emitter {
    frame: Frame,
    /// In the entry function, which has no caller: where the stack starts, from R30.
    stack_start: Option<i32>,
    drafts: Vec<(Draft, Option<Span>)>,
    span: Option<Span>,
}

impl Emitter {
    fn lower(&mut self, inst: &Inst<Op>, exit: &Exit, next: Option<BlockId>) {
        let mut operands = inst.defs.iter().chain(&inst.uses).map(|reg| reg.number().into());
        let [a, b, c] = [(); 3].map(|()| operands.next().map_or(Reg::ZERO, Reg::new));
        let op = match inst.kind {
            Kind::Op(op) | Kind::Constant(op) => op,
            Kind::Entry | Kind::Variable(..) => return,
            Kind::Copy => Op::Plain(Dlx::AddI, 0),
            Kind::Swap => {
                let moves = [(SCRATCH, a), (a, b), (b, SCRATCH)];
                return moves.into_iter().for_each(|(to, from)| self.inst(Dlx::AddI, to, from, 0));
            }
            Kind::Spill(slot) => return self.inst(Dlx::Stw, a, Reg::STACK, self.frame.spill(slot)),
            Kind::Reload(slot) => {
                return self.inst(Dlx::Ldw, a, Reg::STACK, self.frame.spill(slot));
            }
            Kind::Jump => return self.jump(exit.targets()[0], next),
        };
        match op {
            Op::Plain(op, _) if op.format() == Format::F2 => self.inst(op, a, b, c.index() as i32),
            Op::Plain(op, constant) => self.inst(op, a, b, constant),
            Op::Number(number) => self.number(a, number),
            Op::At(op, area, offset) => {
                let (base, start) = self.frame.locate(area);
                self.inst(op, a, base, start.wrapping_add(offset));
            }
            Op::Call(callee) => self.push(Draft::Call(callee)),
            Op::Branch(mut op) => {
                let (mut taken, mut otherwise) = (exit.targets()[0], exit.targets()[1]);
                if Some(taken) == next {
                    (taken, otherwise) = (otherwise, taken);
                    op = op.negated().expect("a branch has an opposite");
                }
                self.push(Draft::Branch(op, a, taken));
                self.jump(otherwise, next);
            }
            Op::OpenFrame => self.open_frame(),
            Op::CloseFrame => self.close_frame(),
            Op::Return => {
                let link = if self.stack_start.is_some() { Reg::ZERO } else { Reg::LINK };
                self.inst(Dlx::Ret, Reg::ZERO, Reg::ZERO, link.index() as i32);
            }
        }
    }

    fn open_frame(&mut self) {
        let size = self.frame.size;
        if let Some(start) = self.stack_start {
            self.inst(Dlx::AddI, Reg::STACK, Reg::GLOBALS, start - size);
        } else if fits_field(size) {
            self.inst(Dlx::Psh, Reg::LINK, Reg::STACK, -size);
        } else {
            self.inst(Dlx::SubI, Reg::STACK, Reg::STACK, size);
            self.inst(Dlx::Stw, Reg::LINK, Reg::STACK, 0);
        }
    }

    fn close_frame(&mut self) {
        match self.frame.size {
            _ if self.stack_start.is_some() => {}
            size if fits_field(size) => self.inst(Dlx::Pop, Reg::LINK, Reg::STACK, size),
            size => {
                self.inst(Dlx::Ldw, Reg::LINK, Reg::STACK, 0);
                self.inst(Dlx::AddI, Reg::STACK, Reg::STACK, size);
            }
        }
    }

    fn jump(&mut self, target: BlockId, next: Option<BlockId>) {
        if Some(target) != next {
            self.push(Draft::Branch(Dlx::Beq, Reg::ZERO, target));
        }
    }

    /// No instruction loads an upper half, so a long number takes two or three.
    fn number(&mut self, to: Reg, number: i32) {
        if fits_field(number) {
            return self.inst(Dlx::AddI, to, Reg::ZERO, number);
        }
        let is_shifted = fits_field(number >> number.trailing_zeros());
        let low = if is_shifted { 0 } else { i32::from(number as i16) };
        let high = number.wrapping_sub(low);
        self.inst(Dlx::AddI, to, Reg::ZERO, high >> high.trailing_zeros());
        self.inst(Dlx::LshI, to, to, high.trailing_zeros().cast_signed());
        if low != 0 {
            self.inst(Dlx::AddI, to, to, low);
        }
    }

    /// One instruction with a constant. If that is too long, it is put in the scratch register, and
    /// the instruction's two-register (F2) form is used.
    fn inst(&mut self, op: Dlx, a: Reg, b: Reg, c: i32) {
        if let Some(op) = op.with_register().filter(|_| !fits_field(c)) {
            self.number(SCRATCH, c);
            return self.inst(op, a, b, SCRATCH.index() as i32);
        }
        self.push(Draft::Inst(dlx::Inst { op, a, b, c }));
    }

    fn push(&mut self, draft: Draft) {
        self.drafts.push((draft, self.span));
    }
}
