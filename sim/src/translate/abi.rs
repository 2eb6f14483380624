//! The convention between translated functions, and the stubs that join them to Rust.
//!
//! A translated function takes the base of guest memory, the fuel and the [`PASSED`] registers. It
//! returns the pc at which the guest goes on, and then the same. All other guest registers are in
//! the [`Scratch`] page across a call, a jump or a return. Fuel is the number of instructions left
//! in the slice.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use rvkit_isa::{Reg, RegSet};

use super::cache::HostCode;
use crate::Machine;
use crate::memory::SCRATCH_BELOW_BASE;

/// The guest registers that travel in host registers.
pub(super) const PASSED: RegSet =
    RegSet::EMPTY.with(Reg::RA).with(Reg::SP).with(Reg::A0).with(Reg::A1);

/// A returned pc that unwinds every translated frame, because no link address is odd.
pub(super) const UNWIND: u32 = 1;

/// No region has this entry.
pub(super) const NO_REGION: u32 = 1;

/// The state that translated code shares with Rust. It lies just below guest memory.
#[repr(C)]
pub(super) struct Scratch {
    pub x: [u32; 32],
    /// Where the guest goes on, for a callee that turns out to be a stub.
    pub pc: u32,
    /// The entry of a region that has just left for code that had not run when it was made.
    pub missed_from: u32,
    pub fuel: i64,
    /// Translated code makes no call with the host's stack below this.
    pub stack_limit: usize,
    /// Stores to these addresses may change instructions, and are left to the interpreter.
    pub guarded_start: u32,
    pub guarded_len: u32,
    pub machine: *mut Machine,
}

/// Offsets from the base of guest memory.
impl Scratch {
    const START: i32 = -(SCRATCH_BELOW_BASE as i32);
    pub const PC: i32 = Self::START + offset_of!(Self, pc) as i32;
    pub const MISSED_FROM: i32 = Self::START + offset_of!(Self, missed_from) as i32;
    pub const FUEL: i32 = Self::START + offset_of!(Self, fuel) as i32;
    pub const STACK_LIMIT: i32 = Self::START + offset_of!(Self, stack_limit) as i32;
    pub const GUARDED_START: i32 = Self::START + offset_of!(Self, guarded_start) as i32;
    pub const GUARDED_LEN: i32 = Self::START + offset_of!(Self, guarded_len) as i32;

    pub fn register(reg: Reg) -> i32 {
        Self::START + (offset_of!(Self, x) + 4 * reg.index()) as i32
    }

    pub fn below(base: *mut u8) -> *mut Self {
        base.wrapping_sub(SCRATCH_BELOW_BASE).cast()
    }
}

/// The code that is not translated from the guest's.
#[derive(Clone, Copy)]
pub(super) struct Stubs {
    /// Called from Rust, with the base and a translated function.
    pub enter: HostCode,
    /// Stands in for a function that has not been translated.
    pub resume: HostCode,
    /// Stands in for a function that runs one instruction.
    pub step: HostCode,
}

/// The signature of a translated function.
pub(super) fn signature() -> Signature {
    let state = || [I64, I64].into_iter().chain(PASSED.iter().map(|_| I32)).map(AbiParam::new);
    let returns = [AbiParam::new(I32)].into_iter().chain(state()).collect();
    Signature { params: state().collect(), returns, call_conv: CallConv::Tail }
}

/// Writes the stub that Rust calls: it runs a translated function on the scratch page's state.
pub(super) fn build_enter(builder: &mut FunctionBuilder<'_>) {
    builder.func.signature.params = vec![AbiParam::new(I64); 2];
    builder.func.signature.call_conv = CallConv::SystemV;
    let &[base, code] = &begin(builder)[..] else { unreachable!("it has two parameters") };
    let state = load_state(builder, base);
    let signature = builder.import_signature(signature());
    let call = builder.ins().call_indirect(signature, code, &state);
    let results = builder.inst_results(call).to_vec();
    builder.ins().store(MemFlagsData::trusted(), results[0], base, Scratch::PC);
    store_state(builder, &results[1..]);
    builder.ins().return_(&[]);
}

/// Writes a stub that looks like a translated function, and has `helper` do the work. If that gives
/// back translated code, the stub jumps to it.
pub(super) fn build_call_out(
    builder: &mut FunctionBuilder<'_>,
    helper: unsafe extern "C" fn(*mut Scratch) -> Option<HostCode>,
) {
    builder.func.signature = signature();
    let state = begin(builder);
    let base = state[0];
    store_state(builder, &state);
    let word = vec![AbiParam::new(I64)];
    let native = Signature { params: word.clone(), returns: word, call_conv: CallConv::SystemV };
    let native = builder.import_signature(native);
    let helper = builder.ins().iconst(I64, helper as usize as i64);
    let scratch = builder.ins().iadd_imm_s(base, i64::from(Scratch::START));
    let call = builder.ins().call_indirect(native, helper, &[scratch]);
    let code = builder.inst_results(call)[0];
    let mut state = load_state(builder, base);
    let [jump, back] = [(); 2].map(|()| builder.create_block());
    builder.ins().brif(code, jump, &[], back, &[]);

    builder.switch_to_block(jump);
    let signature = builder.import_signature(signature());
    builder.ins().return_call_indirect(signature, code, &state);

    builder.switch_to_block(back);
    state.insert(0, builder.ins().load(I32, MemFlagsData::trusted(), base, Scratch::PC));
    builder.ins().return_(&state);
}

/// Starts the function's first block, and gives its parameters.
pub(super) fn begin(builder: &mut FunctionBuilder<'_>) -> Vec<Value> {
    let block = builder.create_block();
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    builder.seal_block(block);
    builder.block_params(block).to_vec()
}

fn state_offsets() -> impl Iterator<Item = i32> {
    [Scratch::FUEL].into_iter().chain(PASSED.iter().map(Scratch::register))
}

fn load_state(builder: &mut FunctionBuilder<'_>, base: Value) -> Vec<Value> {
    let loads = state_offsets().map(|offset| {
        let ty = if offset == Scratch::FUEL { I64 } else { I32 };
        builder.ins().load(ty, MemFlagsData::trusted(), base, offset)
    });
    [base].into_iter().chain(loads).collect()
}

fn store_state(builder: &mut FunctionBuilder<'_>, state: &[Value]) {
    for (offset, &value) in state_offsets().zip(&state[1..]) {
        builder.ins().store(MemFlagsData::trusted(), value, state[0], offset);
    }
}
