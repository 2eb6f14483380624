//! What entering translated code, and leaving it at a fault, takes on AArch64.

use std::arch::naked_asm;

use dynasmrt::cache_control::{prepare_for_execution, synchronize_icache};

use super::HostCode;

/// Makes instructions that were just written visible.
pub fn flush_instructions(code: &[u8]) {
    synchronize_icache(code);
    prepare_for_execution(code);
}

/// Saves the callee-saved registers that translated code uses and the stack pointer, and calls
/// `enter(scratch, code)`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    scratch: *mut u8,
    code: HostCode,
    enter: HostCode,
    stack_pointer: *mut usize,
) {
    naked_asm!(
        "stp x29, x30, [sp, -96]!",
        "stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]",
        "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]",
        "mov x4, sp; str x4, [x3]",
        "blr x2",
        "b {land}",
        land = sym land,
    )
}

/// The second half of `trampoline`, where a fault resumes too.
#[unsafe(naked)]
unsafe extern "C" fn land() {
    naked_asm!(
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]",
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]",
        "ldp x29, x30, [sp], 96",
        "msr fpcr, xzr",
        "ret",
    )
}

/// Where a thread has faulted.
pub(super) fn instruction_pointer(machine: &libc::mcontext_t) -> usize {
    machine.pc as usize
}

/// Has a thread go on by returning from the `trampoline` that saved this `stack_pointer`, and gives
/// what its fuel register held.
pub(super) fn abandon_frames(machine: &mut libc::mcontext_t, stack_pointer: usize) -> i64 {
    (machine.sp, machine.pc) = (stack_pointer as u64, land as *const () as u64);
    machine.regs[27] as i64
}
