//! The values of options that have a syntax of their own, such as ISA strings.

#![no_main]

use rvkit::debug::track::Waiver;
use rvkit::isa::Arch;
use rvkit::sim::system::Bitmap;
use rvkit::sim::timing;
use rvkit::test::{Compiler, Shard, Weights};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(arch) = text.parse::<Arch>() {
        assert_eq!(arch.to_string().parse().ok(), Some(arch));
        assert_eq!(arch.with_versions().parse().ok(), Some(arch));
    }
    if let Ok((arch, _)) = Arch::parse_leniently(text) {
        text.split(',').for_each(|change| _ = arch.changed(change));
    }
    _ = (text.parse::<Bitmap>(), text.parse::<timing::Config>(), text.parse::<Waiver>());
    _ = (text.parse::<Compiler>(), text.parse::<Shard>(), text.parse::<Weights>());
});
