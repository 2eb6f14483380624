//! Files that are not what they should be.

use rvkit_isa::Inst;
use rvkit_sim::system::{Options, Streams, System};
use rvkit_sim::{Image, Limits, LoadError, Machine};

use crate::guest::{assemble, elf};

#[test]
fn each_refusal_has_its_reason() {
    let good = elf(&[Inst::NOP], false);
    for (offset, byte, expected) in [
        (0, b'#', LoadError::NotElf),
        (16, 1, LoadError::NotExecutable),
        (16, 3, LoadError::Dynamic),
        (18, 62, LoadError::OtherMachine("X86_64")),
        (52, 3, LoadError::Dynamic),
    ] {
        let mut bytes = good.clone();
        bytes[offset] = byte;
        assert_eq!(Image::parse(bytes).unwrap_err(), expected);
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let good = assemble("nop\n.data\n.word 1").bytes().to_vec();
    for len in 0..good.len() {
        assert!(Image::parse(&good[..len]).is_err(), "{len} of {} bytes", good.len());
    }
}

#[test]
fn a_damaged_file_is_refused_or_runs() {
    let good = assemble("la a0, word; lw a0, 0(a0); li a7, 93; ecall\n.data\nword: .word 1");
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..5000 {
        let mut bytes = good.bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let end = if random.bool() { 150 } else { bytes.len() };
            bytes[random.usize(..end)] = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
        }
        let machine = Image::parse(bytes).and_then(|image| {
            image.symbol("word");
            Machine::new(&image, System::new(Options::default(), Streams::null()))
        });
        refused += usize::from(machine.map(|mut it| it.run(&Limits::steps(100))).is_err());
    }
    assert!((100..4900).contains(&refused), "{refused}");
}

#[test]
fn symbols_are_found_by_their_whole_name() {
    let image = assemble("nop\nsecond: nop");
    assert_eq!(image.symbol("second"), Some(image.entry + 4));
    assert_eq!(image.symbol("sec"), None);
}
