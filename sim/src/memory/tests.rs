use super::*;

/// Runs `test` on sparse memory, and again on flat memory where the host has it.
fn on_both_backings(test: impl Fn(&mut Memory)) {
    for flat in [false, true] {
        let mut memory = Memory::new();
        memory.map(0x1000, 0x1000, Perms::RX).unwrap();
        memory.map(0x2000, 0x2000, Perms::RW).unwrap();
        if !flat || memory.make_flat().is_ok() {
            test(&mut memory);
        }
    }
}

#[test]
fn accesses_straddle_pages() {
    on_both_backings(|memory| {
        memory.store(0x2ffe, 4, 0x0403_0201).unwrap();
        assert_eq!(memory.load(0x2fff, 2), Ok(0x0302));
        assert_eq!(memory.load_cached(0x2ffe, 4), None);
        assert_eq!(memory.load_cached(0x2ffe, 2), Some(0x0201));
    });
}

#[test]
fn a_failed_write_changes_nothing() {
    on_both_backings(|memory| {
        assert_eq!(memory.write(0x3ffe, &[1; 4]), Err(BadAddress { address: 0x4000 }));
        assert_eq!(memory.read_u32(0x3ffc), Ok(0));
        assert_eq!(memory.write(0x1ffe, &[1; 4]), Err(BadAddress { address: 0x1ffe }));
    });
}

#[test]
fn a_page_mapped_again_is_zero() {
    on_both_backings(|memory| {
        memory.store(0x2000, 4, 7).unwrap();
        memory.unmap(0x2000, 1);
        assert_eq!(memory.load_cached(0x2000, 4), None);
        memory.map(0x2000, 1, Perms::RW).unwrap();
        assert_eq!(memory.read_u32(0x2000), Ok(0));
    });
}

#[test]
fn a_snapshot_is_untouched_by_later_stores() {
    on_both_backings(|memory| {
        memory.store(0x2000, 4, 1).unwrap();
        let snapshot = memory.snapshot();
        assert!(!memory.store_cached(0x2000, 4, 2));
        memory.store(0x2000, 4, 2).unwrap();
        memory.unmap(0x3000, 1);
        memory.restore(&snapshot);
        assert_eq!((memory.read_u32(0x2000), memory.read_u32(0x3000)), (Ok(1), Ok(0)));
    });
}

#[test]
fn addresses_wrap_at_four_gibibytes() {
    on_both_backings(|memory| {
        memory.map(0, 1, Perms::RW).unwrap();
        memory.map(u32::MAX, 1, Perms::RW).unwrap();
        memory.store(u32::MAX - 1, 4, 0x0403_0201).unwrap();
        assert_eq!(memory.load(0, 2), Ok(0x0403));
    });
}

#[test]
fn a_poke_reaches_code_and_says_so() {
    on_both_backings(|memory| {
        memory.poke(0x1004, &[9]).unwrap();
        assert_eq!(memory.fetch(0x1004, |_| 4), Ok(9));
        assert_eq!(memory.take_changed_code(), 0x1004..0x1005);
    });
}

#[test]
fn strings_end_at_a_nul_or_at_the_limit() {
    on_both_backings(|memory| {
        memory.write(0x3ffc, b"abc\0").unwrap();
        assert_eq!(memory.c_string(0x3ffc, 100).unwrap(), b"abc");
        assert_eq!(memory.c_string(0x3ffc, 2).unwrap(), b"ab");
        memory.write(0x3fff, b"d").unwrap();
        assert_eq!(memory.c_string(0x3ffc, 100), Err(BadAddress { address: 0x4000 }));
    });
}
