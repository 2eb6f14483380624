//! What each instruction and pseudo-instruction does.

use std::collections::BTreeMap;

use rvkit_isa::{Compressed, ORDERING_SUFFIXES, Operand};

use super::Entry;

/// Names, and what they do. One row serves a family, which [`describe`] tells apart by its
/// suffixes.
#[rustfmt::skip]
const ROWS: &[[&str; 2]] = &[
    ["add", "Add: rd = rs1 + rs2."],
    ["addi", "Add an immediate: rd = rs1 + imm, for imm from -2048 to 2047."],
    ["sub", "Subtract: rd = rs1 - rs2."],
    ["and", "Bitwise and: rd = rs1 & rs2."],
    ["andi", "Bitwise and with an immediate: rd = rs1 & imm."],
    ["or", "Bitwise or: rd = rs1 | rs2."],
    ["ori", "Bitwise or with an immediate: rd = rs1 | imm."],
    ["xor", "Bitwise exclusive or: rd = rs1 ^ rs2."],
    ["xori", "Bitwise exclusive or with an immediate: rd = rs1 ^ imm."],
    ["sll", "Shift left: rd = rs1 << rs2."],
    ["slli", "Shift left: rd = rs1 << shamt."],
    ["srl", "Shift right, filling with zeros: rd = rs1 >> rs2."],
    ["srli", "Shift right, filling with zeros: rd = rs1 >> shamt."],
    ["sra", "Shift right, filling with the sign: rd = rs1 >> rs2."],
    ["srai", "Shift right, filling with the sign: rd = rs1 >> shamt."],
    ["slt", "Set if less: rd = 1 if rs1 < rs2, and otherwise 0."],
    ["slti", "Set if less than an immediate: rd = 1 if rs1 < imm, and otherwise 0."],
    ["sgt", "Set if greater: rd = 1 if the first source > the second, and otherwise 0."],
    ["sge", "Set if greater or equal: rd = 1 if rs1 ≥ rs2, and otherwise 0."],
    ["sle", "Set if less or equal: rd = 1 if rs1 ≤ rs2, and otherwise 0."],
    ["seq", "Set if equal: rd = 1 if rs1 = rs2, and otherwise 0."],
    ["sne", "Set if not equal: rd = 1 if rs1 ≠ rs2, and otherwise 0."],
    ["seqz", "rd = 1 if the source is zero, and otherwise 0."],
    ["snez", "rd = 1 if the source is not zero, and otherwise 0."],
    ["sltz", "rd = 1 if the source is negative, and otherwise 0."],
    ["sgtz", "rd = 1 if the source is positive, and otherwise 0."],
    ["lui", "Load upper immediate: rd = imm << 12."],
    ["auipc", "Add upper immediate to pc: rd = pc + (imm << 12)."],
    ["li", "Load immediate: rd = imm. A large one takes more than one instruction."],
    ["la lla lga", "Load address: rd = the address of the label."],
    ["la.tls.ie la.tls.gd", "Load what locates a thread-local variable."],
    ["mv move", "Move: rd = rs."],
    ["not", "Invert each bit of the source."],
    ["neg", "Negate: rd = 0 - the source."],
    ["nop", "Do nothing."],
    ["lb", "Load the byte at rs1 + offset, and extend its sign."],
    ["lh", "Load the 2 bytes at rs1 + offset, and extend their sign."],
    ["lw", "Load the word of 4 bytes at rs1 + offset."],
    ["ld", "Load the 8 bytes at rs1 + offset."],
    ["lbu", "Load the byte at rs1 + offset, and extend it with zeros."],
    ["lhu", "Load the 2 bytes at rs1 + offset, and extend them with zeros."],
    ["lwu", "Load the 4 bytes at rs1 + offset, and extend them with zeros."],
    ["sb", "Store the low byte of rs2 at rs1 + offset."],
    ["sh", "Store the low 2 bytes of rs2 at rs1 + offset."],
    ["sw", "Store the word of 4 bytes in rs2 at rs1 + offset."],
    ["sd", "Store the 8 bytes of rs2 at rs1 + offset."],
    ["beq", "Branch to the label if rs1 = rs2."],
    ["bne", "Branch to the label if rs1 ≠ rs2."],
    ["blt", "Branch to the label if rs1 < rs2."],
    ["bge", "Branch to the label if rs1 ≥ rs2."],
    ["bgt", "Branch to the label if the first register > the second."],
    ["ble", "Branch to the label if the first register ≤ the second."],
    ["beqz", "Branch to the label if the register is zero."],
    ["bnez", "Branch to the label if the register is not zero."],
    ["bltz", "Branch to the label if the register is negative."],
    ["bgez", "Branch to the label if the register is not negative."],
    ["bgtz", "Branch to the label if the register is positive."],
    ["blez", "Branch to the label if the register is not positive."],
    ["j b", "Jump to the label."],
    ["jal", "Jump and link: put the next instruction's address in rd, which is ra if it is left out, and jump to the label."],
    ["jalr", "Jump and link: put the next instruction's address in rd, and jump to rs1 + offset."],
    ["jr", "Jump to the address in the register."],
    ["call", "Call a function at any distance, with the return address in ra."],
    ["tail jump", "Jump to a label at any distance, through a scratch register."],
    ["ret", "Return: jump to the address in ra."],
    ["ecall scall", "Make a system call."],
    ["ebreak sbreak", "Stop in the debugger."],
    ["unimp", "An instruction that is always illegal."],
    ["fence fence.tso pause", "Order memory accesses. With one processor it changes nothing."],
    ["fence.i", "Make earlier stores visible to the fetching of instructions."],
    ["mret uret", "Return from a trap handler."],
    ["wfi", "Wait for an interrupt."],
    ["mul", "Multiply: rd = the low half of rs1 × rs2."],
    ["mulh", "Multiply: rd = the high half of rs1 × rs2."],
    ["mulhsu", "Multiply a signed rs1 by an unsigned rs2: rd = the high half."],
    ["div", "Divide: rd = rs1 / rs2, rounded towards zero. Dividing by zero sets every bit."],
    ["rem", "Remainder: rd = rs1 % rs2. After dividing by zero it is rs1."],
    ["csrrw csrrwi", "Read the CSR into rd, and write the source to it."],
    ["csrrs csrrsi", "Read the CSR into rd, and set the bits in it that the source has."],
    ["csrrc csrrci", "Read the CSR into rd, and clear the bits in it that the source has."],
    ["csrr", "Read the CSR into rd."],
    ["csrw csrwi", "Write the source to the CSR."],
    ["csrs csrsi", "Set the bits in the CSR that the source has."],
    ["csrc csrci", "Clear the bits in the CSR that the source has."],
    ["rdcycle rdcycleh", "Read the count of cycles; with h, its high word."],
    ["rdtime rdtimeh", "Read the timer; with h, its high word."],
    ["rdinstret rdinstreth", "Read the count of instructions; with h, its high word."],
    ["lr", "Load reserved: load from the address in rs1, and reserve it for sc."],
    ["sc", "Store conditional: store rs2 at rs1 if that is still reserved. rd = 0 if it was."],
    ["amoswap", "In one atomic step, load from rs1 into rd and store rs2 there."],
    ["amoadd amoand amoor amoxor amomin amomax", "In one atomic step, load from rs1 into rd, combine that with rs2, and store the result."],
    ["sh1add sh2add sh3add", "Shift rs1 left by 1, 2 or 3, and add rs2."],
    ["andn", "rd = rs1 & ~rs2."],
    ["orn", "rd = rs1 | ~rs2."],
    ["xnor", "rd = ~(rs1 ^ rs2)."],
    ["clz", "Count the zero bits above the highest one."],
    ["ctz", "Count the zero bits below the lowest one."],
    ["cpop", "Count the one bits."],
    ["min", "rd = the smaller of rs1 and rs2."],
    ["max", "rd = the larger of rs1 and rs2."],
    ["sext.b sext.h sext.w", "Extend the sign of the low byte, half or word."],
    ["zext.b zext.h zext.w", "Extend the low byte, half or word with zeros."],
    ["rol", "Rotate left."],
    ["ror rori", "Rotate right."],
    ["orc.b", "Set every bit of each byte that is not zero."],
    ["rev8", "Reverse the order of the bytes."],
    ["bclr bclri", "Clear one bit."],
    ["bset bseti", "Set one bit."],
    ["binv binvi", "Invert one bit."],
    ["bext bexti", "Extract one bit."],
    ["czero.eqz", "rd = 0 if rs2 is zero, and otherwise rs1."],
    ["czero.nez", "rd = 0 if rs2 is not zero, and otherwise rs1."],
    ["flw", "Load the float at rs1 + offset."],
    ["fld", "Load the double at rs1 + offset."],
    ["fsw", "Store a float at rs1 + offset."],
    ["fsd", "Store a double at rs1 + offset."],
    ["fadd", "fd = fs1 + fs2."],
    ["fsub", "fd = fs1 - fs2."],
    ["fmul", "fd = fs1 × fs2."],
    ["fdiv", "fd = fs1 / fs2."],
    ["fsqrt", "fd = the square root of fs1."],
    ["fmadd", "fd = fs1 × fs2 + fs3, rounded once."],
    ["fmsub", "fd = fs1 × fs2 - fs3, rounded once."],
    ["fnmadd", "fd = -(fs1 × fs2) - fs3, rounded once."],
    ["fnmsub", "fd = -(fs1 × fs2) + fs3, rounded once."],
    ["fmin", "fd = the smaller of fs1 and fs2."],
    ["fmax", "fd = the larger of fs1 and fs2."],
    ["fsgnj", "fd = fs1, with the sign of fs2."],
    ["fsgnjn", "fd = fs1, with the opposite of the sign of fs2."],
    ["fsgnjx", "fd = fs1, negated if fs2 is negative."],
    ["fmv", "Copy between floating-point registers."],
    ["fneg", "Negate."],
    ["fabs", "Take the absolute value."],
    ["feq", "rd = 1 if the two are equal, and otherwise 0."],
    ["flt", "rd = 1 if the first < the second, and otherwise 0."],
    ["fle", "rd = 1 if the first ≤ the second, and otherwise 0."],
    ["fgt", "rd = 1 if the first > the second, and otherwise 0."],
    ["fge", "rd = 1 if the first ≥ the second, and otherwise 0."],
    ["fclass", "Set the bit of rd that says what kind of number it is."],
    ["fmv.x.w fmv.x.s fmv.x.d", "Copy the bits of a floating-point register to an integer one, with no conversion."],
    ["fmv.w.x fmv.s.x fmv.d.x", "Copy the bits of an integer register to a floating-point one, with no conversion."],
    ["frcsr frsr frrm frflags", "Read the floating-point status: all of it, the rounding mode, or the flags."],
    ["fscsr fssr fsrm fsrmi fsflags fsflagsi", "Write the floating-point status: all of it, the rounding mode, or the flags."],
    ["vsetvli vsetivli", "Choose the vector type and length. rd = how many elements will be handled."],
    ["vle32.v", "Load a vector of words."],
    ["vse32.v", "Store a vector of words."],
    ["vadd", "Add, element by element."],
    ["vsub vrsub", "Subtract, element by element; vrsub takes the vector from the scalar."],
    ["vmul vmulh", "Multiply, element by element; vmulh keeps the high halves."],
    ["vdiv vrem", "Divide, element by element, for the quotient or the remainder."],
    ["vmin vmax", "Take the smaller or the larger, element by element."],
    ["vand vor vxor vnot.v", "Combine or invert bits, element by element."],
    ["vneg.v", "Negate each element."],
    ["vsll vsrl vsra", "Shift each element."],
    ["vmacc vnmsac vmadd", "Multiply and add or subtract, element by element."],
    ["vmerge", "Choose each element from one source or the other, by the mask in v0."],
    ["vmv.v.v vmv.v.x vmv.v.i", "Fill a vector from a vector, a register or an immediate."],
    ["vmv.x.s vmv.s.x", "Copy the first element to or from a register."],
    ["vid.v", "Set each element to its index."],
    ["vmseq vmsne vmslt vmsle vmsgt vmsge", "Compare, element by element, and give a mask."],
    ["vredsum vredand vredor vredxor vredmin vredmax", "Combine all the elements into one."],
];

/// Suffixes, and what they add to what the rest of the name does.
#[rustfmt::skip]
const SUFFIXES: &[[&str; 2]] = &[
    [".s", " In single precision."],
    [".w", " On 4 bytes."],
    [".uw", " It takes only the low 32 bits of rs1, unsigned."],
    [".vv", ""], [".vx", ""], [".vi", ""], [".vs", ""], [".vvm", ""], [".vxm", ""], [".vim", ""],
    ["u", " The numbers are taken as unsigned."],
    ["w", " On the low 32 bits of RV64's registers."],
];

/// The operands of the pseudo-instructions that have several forms, in the usual one.
#[rustfmt::skip]
const USUAL_OPERANDS: &[[&str; 2]] = &[
    ["li", "rd, imm"],
    ["la lla lga la.tls.ie la.tls.gd", "rd, label"],
    ["jal", "rd, label"],
    ["jalr", "rd, offset(rs1)"],
    ["call tail", "label"],
    ["jump", "label, scratch"],
    ["jr fscsr fssr fsrm fsflags", "rs"],
    ["fsrmi fsflagsi", "imm"],
    ["mv move sext.b sext.h zext.h zext.w", "rd, rs"],
    ["seq sne sge sgeu sle sleu", "rd, rs1, rs2"],
    ["fmv.s fneg.s fabs.s fmv.d fneg.d fabs.d", "fd, fs"],
];

pub fn entries() -> impl Iterator<Item = Entry> {
    // Of two with one name, the assembler takes the later.
    BTreeMap::from_iter(rvkit_asm::mnemonics()).into_iter().map(|(name, it)| explain(name, it))
}

pub fn entry(name: &str) -> Option<Entry> {
    let plain = ORDERING_SUFFIXES.iter().rev().find_map(|suffix| name.strip_suffix(suffix))?;
    let (_, operands) = rvkit_asm::mnemonics().filter(|it| it.0 == plain).last()?;
    Some(Entry { word: name.into(), ..explain(plain, operands) })
}

fn explain(name: &str, operands: Option<&[Operand]>) -> Entry {
    let operands = match operands {
        Some(operands) => Vec::from_iter(operands.iter().filter_map(|&it| operand(it))).join(", "),
        None => look_up(USUAL_OPERANDS, name).unwrap_or_default().to_owned(),
    };
    Entry::new(name, operands, describe(name).unwrap_or_default())
}

fn look_up(rows: &[[&'static str; 2]], name: &str) -> Option<&'static str> {
    rows.iter().find(|[names, _]| names.split(' ').any(|it| it == name)).map(|[_, text]| *text)
}

fn describe(name: &str) -> Option<String> {
    if let Some(text) = look_up(ROWS, name) {
        return Some(text.to_owned());
    }
    if let Some(rest) = name.strip_prefix("c.") {
        let form = Compressed::ALL.iter().find(|form| form.mnemonic() == name);
        let full = if look_up(ROWS, rest).is_some() { rest } else { form?.op().mnemonic() };
        return Some(format!("A 16-bit form of {full}. {}", describe(full)?));
    }
    if let Some((to, from)) = name.strip_prefix("fcvt.").and_then(|it| it.split_once('.')) {
        return Some(format!("Convert {} to {}.", number_kind(from), number_kind(to)));
    }
    let double =
        [".d", if name.starts_with('f') { " In double precision." } else { " On 8 bytes." }];
    let mut suffixes = SUFFIXES.iter().chain([&double]);
    suffixes.find_map(|[suffix, more]| Some(describe(name.strip_suffix(suffix)?)? + more))
}

fn number_kind(letters: &str) -> &'static str {
    match letters {
        "s" => "a float",
        "d" => "a double",
        "w" => "a signed word",
        "wu" => "an unsigned word",
        "l" => "a signed 64-bit integer",
        _ => "an unsigned 64-bit integer",
    }
}

/// What an operand is called, unless source usually leaves it out.
fn operand(operand: Operand) -> Option<&'static str> {
    use Operand::*;
    Some(match operand {
        Rd => "rd",
        Rs1 => "rs1",
        Rs2 => "rs2",
        Fd => "fd",
        Fs1 => "fs1",
        Fs2 => "fs2",
        Fs3 => "fs3",
        Vd => "vd",
        Vs1 => "vs1",
        Vs2 => "vs2",
        V0 => "v0",
        Imm12 | Upper | Rs1Number | VectorImm => "imm",
        Shamt | WordShamt | VectorShamt => "shamt",
        LoadAddress | StoreAddress => "offset(rs1)",
        BareAddress => "(rs1)",
        BranchTarget | JumpTarget => "label",
        Csr => "csr",
        VectorType => "e32, m1, ta, ma",
        FenceSets | Ordering | Rounding | UnusedRounding => return None,
    })
}

#[test]
fn each_is_explained() {
    let unexplained = entries().filter(|entry| entry.about.is_empty()).map(|entry| entry.word);
    assert_eq!(Vec::from_iter(unexplained), [""; 0]);
}
