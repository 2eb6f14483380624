//! Tells `cfg` whether the host has a translator, and whether the build optimizes.

fn main() {
    let target =
        |property| std::env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default();
    let is_64_bit_linux =
        target("OS") == "linux" && target("POINTER_WIDTH") == "64" && target("ENDIAN") == "little";
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_translator, optimized)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimized");
    }
    if is_64_bit_linux && matches!(target("ARCH").as_str(), "x86_64" | "aarch64") {
        println!("cargo::rustc-cfg=has_translator");
    }
}
