//! Tells each host's linker what the binaries need of it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// As on Linux and macOS with room to spare. Windows would give the main thread 1 MiB, which is too
/// little for the nesting that the parsers allow.
const STACK_BYTES: u32 = 16 << 20;

/// Relocating the binaries' tables would be a quarter of a short run. The address leaves the lowest
/// 4 GiB free, where a guest runs fastest. Rust's own linker has this option, and older ones do
/// not.
const FIXED_ADDRESS: &str = "-Wl,-no-pie,--image-base=0x200000000";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg=/STACK:{STACK_BYTES}");
    } else if target.contains("windows") {
        println!("cargo::rustc-link-arg=-Wl,--stack,{STACK_BYTES}");
    } else if target == "x86_64-unknown-linux-gnu"
        && !features.contains("crt-static")
        && can_link_with(FIXED_ADDRESS)
    {
        // A static build is left alone: rustc asks for `-static-pie` there, and with both options
        // the program cannot start.
        println!("cargo::rustc-link-arg-bins={FIXED_ADDRESS}");
    }
}

/// Whether the linker that is in use takes an option.
fn can_link_with(option: &str) -> bool {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let source = folder.join("probe.rs");
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_default());
    rustc.arg(&source).arg("--out-dir").arg(&folder).arg(format!("-Clink-arg={option}"));
    rustc.args(["--target", &env::var("TARGET").unwrap_or_default()]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().split_terminator('\x1f'));
    fs::write(&source, "fn main() {}").is_ok() && rustc.output().is_ok_and(|it| it.status.success())
}
