//! Entering translated code, and catching the signal when it touches a page that it may not.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;

use super::processor::{abandon_frames, instruction_pointer, trampoline};

/// The address of a function of the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct HostCode(NonZeroUsize);

impl HostCode {
    pub fn at(address: usize) -> Self {
        Self(NonZeroUsize::new(address).expect("no code is mapped at 0"))
    }

    pub fn address(self) -> usize {
        self.0.get()
    }
}

/// Translated code has faulted.
pub struct Faulted {
    /// What its fuel register held.
    pub fuel: i64,
}

/// The innermost call into translated code. No Rust frame lies between it and that code, so a
/// fault can cut straight back to it.
struct Landing {
    stack_pointer: Cell<usize>,
    arena: Range<usize>,
    /// The fuel register, once there has been a fault.
    fuel: Cell<Option<i64>>,
}

thread_local! {
    static LANDING: Cell<*const Landing> = const { Cell::new(std::ptr::null()) };
}

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// Takes over SIGSEGV, once. Signals that are not from translated code are passed on.
pub fn catch_faults() {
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

/// Runs `code` through the `enter` stub. It fails if code in `arena` faults.
///
/// # Safety
///
/// The code was translated for flat memory, `scratch` is that memory's scratch page and is
/// filled in, and [`catch_faults`] has been called.
pub unsafe fn call(
    enter: HostCode,
    code: HostCode,
    scratch: *mut u8,
    arena: Range<usize>,
) -> Result<(), Faulted> {
    let landing = Landing { stack_pointer: Cell::new(0), arena, fuel: Cell::new(None) };
    let enclosing = LANDING.replace(&raw const landing);
    // SAFETY: by the caller's promise; `trampoline` restores what the C convention asks for.
    unsafe { trampoline(scratch, code, enter, landing.stack_pointer.as_ptr()) };
    LANDING.set(enclosing);
    landing.fuel.get().map_or(Ok(()), |fuel| Err(Faulted { fuel }))
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid context, and a landing outlives its place in `LANDING`.
    let (machine, landing) =
        unsafe { (&mut (*context.cast::<libc::ucontext_t>()).uc_mcontext, LANDING.get().as_ref()) };
    if let Some(landing) =
        landing.filter(|landing| landing.arena.contains(&instruction_pointer(machine)))
    {
        return landing.fuel.set(Some(abandon_frames(machine, landing.stack_pointer.get())));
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
