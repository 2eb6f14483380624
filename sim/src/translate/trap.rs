//! Entering translated code, and catching the signal when it touches a page that it may not.

use std::ops::Range;

use super::cache::HostCode;

/// Rust unwinds this many bytes before translated code would ask it to, so that the two agree.
pub(super) const STACK_SLACK: usize = 4096;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub(super) use host::{call, install_handler};

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod host {
    use std::arch::naked_asm;
    use std::cell::Cell;
    use std::ffi::{c_int, c_void};
    use std::mem;
    use std::sync::OnceLock;

    use super::{HostCode, Range};

    /// The innermost call into translated code. No Rust frame lies between it and that code, so a
    /// fault can cut straight back to it.
    struct Landing {
        stack_pointer: Cell<usize>,
        arena: Range<usize>,
    }

    thread_local! {
        static LANDING: Cell<*const Landing> = const { Cell::new(std::ptr::null()) };
    }

    static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

    /// Takes over SIGSEGV, once. Signals that are not from translated code are passed on.
    pub fn install_handler() {
        PREVIOUS.get_or_init(|| {
            // SAFETY: zero is a valid `sigaction`, and the handler has the form SA_SIGINFO needs.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                let mut previous = action;
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                libc::sigaction(libc::SIGSEGV, &action, &mut previous);
                previous
            }
        });
    }

    /// Runs `code` through the `enter` stub. Returns false if code in `arena` faulted.
    ///
    /// # Safety
    ///
    /// The code was translated for flat memory, `base` is such memory's, its scratch page is
    /// filled in, and [`install_handler`] has been called.
    pub unsafe fn call(
        enter: HostCode,
        code: HostCode,
        base: *mut u8,
        arena: Range<usize>,
    ) -> bool {
        let landing = Landing { stack_pointer: Cell::new(0), arena };
        let enclosing = LANDING.replace(&raw const landing);
        // SAFETY: by the caller's promise; `trampoline` restores what the C convention asks for.
        let completed = unsafe { trampoline(base, code, enter, landing.stack_pointer.as_ptr()) };
        LANDING.set(enclosing);
        completed
    }

    /// Saves the callee-saved registers and the stack pointer, and calls `enter(base, code)`.
    #[unsafe(naked)]
    unsafe extern "C" fn trampoline(
        base: *mut u8,
        code: HostCode,
        enter: HostCode,
        stack_pointer: *mut usize,
    ) -> bool {
        naked_asm!(
            "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
            "mov [rcx], rsp",
            "call rdx",
            "mov eax, 1",
            "jmp {land}",
            land = sym land,
        )
    }

    /// The second half of `trampoline`, where a fault resumes too.
    #[unsafe(naked)]
    unsafe extern "C" fn land() {
        naked_asm!("pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret")
    }

    unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes a valid context, and a landing outlives its place in `LANDING`.
        let (registers, landing) = unsafe {
            (&mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs, LANDING.get().as_ref())
        };
        let at = registers[libc::REG_RIP as usize] as usize;
        if let Some(landing) = landing.filter(|landing| landing.arena.contains(&at)) {
            registers[libc::REG_RSP as usize] = landing.stack_pointer.get() as i64;
            registers[libc::REG_RIP as usize] = land as *const () as i64;
            registers[libc::REG_RAX as usize] = 0;
            return;
        }
        type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
        // SAFETY: the previous handler is called in the form that it was installed with. Any other
        // action is put back, and takes effect when the instruction faults again.
        unsafe {
            match PREVIOUS.get() {
                Some(previous) if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                    mem::transmute::<usize, Handler>(previous.sa_sigaction)(signal, info, context);
                }
                Some(previous) => drop(libc::sigaction(signal, previous, std::ptr::null_mut())),
                None => drop(libc::signal(signal, libc::SIG_DFL)),
            }
        }
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub(super) fn install_handler() {}

/// # Safety
///
/// This is never called: other hosts have no flat memory.
#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub(super) unsafe fn call(_: HostCode, _: HostCode, _: *mut u8, _: Range<usize>) -> bool {
    unreachable!("nothing is translated on this host")
}
