//! Debug information, read and then asked about each function.

#![no_main]

use rvkit::debug::info::DebugInfo;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let info = DebugInfo::parse(bytes);
    for code in info.function_ranges().chain(info.lines.ranges().map(|(code, _)| code)).take(64) {
        info.locate(code.start);
        info.function_name(code.start);
        info.unwind(code.start, &[Some(0x1000); _], |address| Some(address.into()));
    }
    let locals = info.functions().iter().flat_map(|function| &function.variables);
    for variable in info.globals().iter().chain(locals).take(64) {
        info.types.size(&variable.ty);
    }
});
