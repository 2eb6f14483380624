//! Typed items give the same file as their printed form.

use rvkit_asm::items::{
    self, Address, Cfi, Item, Loc, Name, Section, SectionKind, SymbolKind, Value, Width,
};
use rvkit_asm::{LinkOptions, Object, assemble_str, link};
use rvkit_isa::{Inst, Op, Reg};

#[test]
fn items_and_their_text_link_alike() {
    let name = |text: &str| Name::from(text);
    let (odd, datum) = (name("a name, \"quoted\""), Address::new("a0", 4));
    let program = [
        Item::Ident("a compiler".to_owned()),
        Item::File { number: 1, path: "caf\u{e9}.py".to_owned() },
        Item::Section(Section::text(".text._start")),
        Item::Global(name("_start")),
        Item::Type(name("_start"), SymbolKind::Function),
        Item::Label(name("_start")),
        Item::Cfi(Cfi::StartProc),
        Item::Comment("two\nlines".to_owned()),
        Item::Loc(Loc { file: 1, line: 3, column: 5, is_statement: false, prologue_end: true }),
        Item::La { rd: Reg::GP, address: Address::new("__global_pointer$", 0) },
        Item::Inst(Inst::i(Op::Addi, Reg::SP, Reg::SP, -16)),
        Item::Cfi(Cfi::DefCfaOffset(16)),
        Item::Cfi(Cfi::Offset(Reg::RA, -4)),
        Item::Li { rd: Reg::A0, value: i32::MIN + 0x800 },
        Item::Load { op: Op::Lbu, rd: Reg::A1, address: datum.clone() },
        Item::Store { op: Op::Sw, source: Reg::A1, address: datum.clone(), scratch: Reg::T0 },
        Item::Hi { rd: Reg::A2, address: datum.clone() },
        Item::Lo { inst: Inst::store(Op::Sh, Reg::A0, Reg::A2, 0), address: datum.clone() },
        Item::Branch { op: Op::Bne, rs1: Reg::A0, rs2: Reg::ZERO, target: name(".L1") },
        Item::Call(odd.clone()),
        Item::Align(16),
        Item::Label(name(".L1")),
        Item::Jal { rd: Reg::T0, target: name(".L1") },
        Item::Weak(odd.clone()),
        Item::Label(odd.clone()),
        Item::Tail(name("_start")),
        Item::Inst(Inst::RET),
        Item::Cfi(Cfi::EndProc),
        Item::Size(name("_start")),
        Item::Section(Section::new(".sdata.a0", SectionKind::Data)),
        Item::Label(name("a0")),
        Item::Set(name("limit"), Value::Constant(-3)),
        Item::Data(Width::Word, Value::Address(Address::new(odd.clone(), -4))),
        Item::Data(Width::Half, Value::Difference { end: odd.clone(), start: name("_start") }),
        Item::Uleb128(Value::Difference { end: odd, start: name("_start") }),
        Item::Bytes((0..=255).collect()),
        Item::Zero(3),
    ];
    let text = items::print(&program);
    let linked = |object: Object| link(vec![object.into()], &LinkOptions::default()).unwrap().elf;
    let from_text = assemble_str("program", &text).unwrap_or_else(|error| panic!("{error}"));
    assert!(linked(items::assemble("program", &program).unwrap()) == linked(from_text), "{text}");
}
