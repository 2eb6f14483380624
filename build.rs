//! Tells each host's linker what the binaries need of it.

use std::env;

/// As on Linux and macOS with room to spare. Windows would give the main thread 1 MiB, which is too
/// little for the nesting that the parsers allow.
const STACK_BYTES: u32 = 16 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg=/STACK:{STACK_BYTES}");
    } else if target.contains("windows") {
        println!("cargo::rustc-link-arg=-Wl,--stack,{STACK_BYTES}");
    } else if target == "x86_64-unknown-linux-gnu" && !features.contains("crt-static") {
        // Relocating the binaries' tables would be a quarter of a short run. A static build is left
        // alone: rustc asks for `-static-pie` there, and with both options the program cannot start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
