//! The module's three exports and two imports, which `page/module.ts` is the other side of.

#![expect(unsafe_code, reason = "naming an export or an import is unsafe")]

use std::cell::RefCell;
use std::sync::Once;

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// The milliseconds since 1970.
    pub safe fn now() -> f64;
    /// Shows the page a panic's message, before the trap that follows.
    safe fn panicked(message: *const u8, length: usize);
}

thread_local! {
    /// A call's request, and then its reply.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Where the page is to write a request of `length` bytes.
#[unsafe(no_mangle)]
extern "C" fn request(length: usize) -> *mut u8 {
    MESSAGE.set(vec![0; length]);
    MESSAGE.with_borrow_mut(|message| message.as_mut_ptr())
}

/// Answers the request, and gives the length of the reply.
#[unsafe(no_mangle)]
extern "C" fn answer() -> usize {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            let message = panic.to_string();
            panicked(message.as_ptr(), message.len());
        }));
    });
    MESSAGE.set(crate::calls::answer(&MESSAGE.take()));
    MESSAGE.with_borrow(Vec::len)
}

/// Where the reply is.
#[unsafe(no_mangle)]
extern "C" fn reply() -> *const u8 {
    MESSAGE.with_borrow(|message| message.as_ptr())
}
