//! Choosing a board for a program, from its dialect, its addresses and its symbols.

use rvkit_isa::csr::Csr;
use rvkit_isa::{Address, Extension, Inst, Op, Target};

use super::Board;
use crate::image::Image;
use crate::memory::Perms;

/// Where `virt` and Spike have their memory.
const RAM: Address = Target::BARE_BASE;

/// The upper bits of the addresses that only a program for FPGRARS has a use for: the ends of its
/// frames, the second frame, and its registers.
const FPGRARS_PAGES: [u32; 5] = [0xff013, 0xff100, 0xff113, 0xff200, 0xff210];

impl Board {
    /// The board that `image` was most likely written for.
    pub fn infer(image: &Image) -> Board {
        let name = match image.dialect().board() {
            Some("rars") if uses_fpgrars_addresses(image) => "fpgrars",
            Some(name) => name,
            // rvkit's own boot code stands in for a kernel, so its program is an ordinary one.
            None if image.note().target != Target::Bare
                && let Some(name) = bare_board(image) =>
            {
                name
            }
            None => return Board::none(),
        };
        Board::named(name).expect("it is built in")
    }
}

fn bare_board(image: &Image) -> Option<&'static str> {
    if image.entry < RAM
        && !image.is_in_flash()
        && !instructions_with(image, SYSTEM).any(needs_machine_mode)
    {
        return None;
    }
    // Flash lies where `virt` has its UART.
    Some(if image.is_in_flash() && image.entry < RAM || image.symbol("tohost").is_some() {
        "spike"
    } else {
        "virt"
    })
}

/// Major opcodes.
const SYSTEM: u8 = 0x73;
const LUI: u8 = 0x37;
const IMMEDIATE: u8 = 0x13;

/// Whether it names a trap handler, which no program under a kernel can.
fn needs_machine_mode(inst: Inst) -> bool {
    inst.op == Op::Csrrw && Csr(inst.imm as u16) == Csr::MTVEC
}

fn uses_fpgrars_addresses(image: &Image) -> bool {
    let loads = |page: u32| instructions_with(image, LUI).any(|inst| inst.imm as u32 >> 12 == page);
    // The first frame's address is also a mask for colours, so it needs a row's length beside it.
    let draws =
        || loads(0xff000) && instructions_with(image, IMMEDIATE).any(|inst| inst.imm == 320);
    FPGRARS_PAGES.into_iter().any(loads) || draws()
}

/// The program's uncompressed instructions that have this major opcode.
fn instructions_with(image: &Image, opcode: u8) -> impl Iterator<Item = Inst> {
    let code = image.segments().iter().filter(|segment| segment.perms.allows(Perms::X));
    let step = if image.arch().has(Extension::C) { 2 } else { 4 };
    code.flat_map(move |segment| {
        image.bytes()[segment.contents.clone()].array_windows().step_by(step)
    })
    .filter(move |word| word[0] & 0x7f == opcode)
    .filter_map(|&word| Inst::decode(u32::from_le_bytes(word)))
}
