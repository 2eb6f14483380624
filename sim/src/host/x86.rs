//! What entering translated code, and leaving it at a fault, takes on x86-64.

use std::arch::naked_asm;

use super::HostCode;

/// The `mxcsr` that Rust's code expects.
pub const DEFAULT_FLOAT_CONTROL: u32 = 0x1f80;

/// Makes instructions that were just written visible, which needs no help here.
pub fn flush_instructions(_code: &[u8]) {}

/// Saves the callee-saved registers and the stack pointer, and calls `enter(scratch, code)`.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn trampoline(
    scratch: *mut u8,
    code: HostCode,
    enter: HostCode,
    stack_pointer: *mut usize,
) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rcx], rsp",
        "call rdx",
        "jmp {land}",
        land = sym land,
    )
}

/// The second half of `trampoline`, where a fault resumes too.
#[unsafe(naked)]
unsafe extern "C" fn land() {
    naked_asm!("pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret")
}

/// Where a thread has faulted.
pub(super) fn instruction_pointer(machine: &libc::mcontext_t) -> usize {
    machine.gregs[libc::REG_RIP as usize] as usize
}

/// Has a thread go on by returning from the `trampoline` that saved this `stack_pointer`, and gives
/// what its fuel register held.
pub(super) fn abandon_frames(machine: &mut libc::mcontext_t, stack_pointer: usize) -> i64 {
    machine.gregs[libc::REG_RSP as usize] = stack_pointer as i64;
    machine.gregs[libc::REG_RIP as usize] = land as *const () as i64;
    // SAFETY: the kernel saves the floating-point state of every x86-64 thread here.
    unsafe { (*machine.fpregs).mxcsr = DEFAULT_FLOAT_CONTROL };
    machine.gregs[libc::REG_R14 as usize]
}
