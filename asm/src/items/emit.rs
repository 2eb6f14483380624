//! Items to an object.

use object::elf;
use rvkit_isa::{Class, Inst, Op, Reg, Xlen};
use rvkit_source::Diagnostic;

use super::{Address, Item, Name, Value};
use crate::builder::{Builder, Refusal, SectionKey};
use crate::object::{Binding, Object, SymbolId};
use crate::value::{Operator, Term};

/// Assembles `items` for RV32, as a file called `name`.
pub fn assemble(name: &str, items: &[Item]) -> Result<Object, Vec<Diagnostic>> {
    let mut builder = Builder::new(name, Xlen::Rv32);
    for item in items {
        emit(&mut builder, item).and_then(|()| builder.count_zeros()).map_err(|refusal| {
            let item = item.to_string();
            vec![Diagnostic::error(None, format!("{name}: `{}`: {refusal}", item.trim()))]
        })?;
    }
    builder.finish().map_err(|error| vec![*error])
}

fn emit(out: &mut Builder, item: &Item) -> Result<(), Refusal> {
    match *item {
        Item::Section(ref section) => {
            out.switch(SectionKey::plain(&section.name), section.kind.into())
        }
        Item::Label(ref name) => {
            let symbol = new_symbol(out, name)?;
            out.object[symbol].definition = out.position();
        }
        Item::Global(ref name) | Item::Weak(ref name) => {
            let symbol = out.symbol(name.as_bytes());
            let is_weak =
                matches!(item, Item::Weak(_)) || out.object[symbol].binding == Binding::Weak;
            out.object[symbol].binding = if is_weak { Binding::Weak } else { Binding::Global };
        }
        Item::Type(ref name, kind) => {
            let symbol = out.symbol(name.as_bytes());
            out.object[symbol].kind = kind;
        }
        Item::Size(ref name) => {
            let (end, start) = (out.here(), named(out, name));
            let size = out.combine(Operator::Subtract, end, start)?;
            out.set_size(start.symbol, size);
        }
        Item::Set(ref name, ref value) => {
            let (symbol, value) = (new_symbol(out, name)?, term(out, value)?);
            out.set(symbol, value);
        }
        Item::Align(bytes) => out.align(bytes.max(1).ilog2(), None, i32::MAX)?,

        Item::Inst(inst) => {
            if inst.op.immediate().is_some_and(|operand| !operand.fits(inst.imm)) {
                return Err("the immediate does not fit");
            }
            out.inst(inst);
        }
        Item::Li { rd, value } => out.load_immediate(rd, value.into()),
        Item::La { rd, ref address } => pair(out, Inst::i(Op::Addi, rd, rd, 0), address),
        Item::Load { op, rd, ref address } => pair(out, Inst::i(op, rd, rd, 0), address),
        Item::Store { op, source, ref address, scratch } => {
            pair(out, Inst::store(op, source, scratch, 0), address);
        }
        Item::Hi { rd, ref address } => {
            let address = located(out, address);
            out.relocated(Inst::u(Op::Lui, rd, 0), elf::R_RISCV_HI20, address);
        }
        Item::Lo { inst, ref address } => {
            let is_store = inst.op.class() == Class::Store;
            let relocation = if is_store { elf::R_RISCV_LO12_S } else { elf::R_RISCV_LO12_I };
            let address = located(out, address);
            out.relocated(Inst { imm: 0, ..inst }, relocation, address);
        }
        Item::Branch { op, rs1, rs2, ref target } => {
            let target = named(out, target);
            out.jump(Inst::branch(op, rs1, rs2, 0), target);
        }
        Item::Jal { rd, ref target } => {
            let target = named(out, target);
            out.jump(Inst::u(Op::Jal, rd, 0), target);
        }
        Item::Call(ref target) => {
            let target = named(out, target);
            out.call(Reg::RA, Reg::RA, target);
        }
        Item::Tail(ref target) => {
            let target = named(out, target);
            out.call(Reg::ZERO, Reg::T1, target);
        }

        Item::Data(width, ref value) => {
            let value = term(out, value)?;
            out.datum(width as u8, value);
        }
        Item::Uleb128(ref value) => {
            let value = term(out, value)?;
            out.leb128(value, false);
        }
        Item::Bytes(ref bytes) => out.bytes(bytes),
        Item::Zero(count) => out.fill(count.into(), &[0])?,

        Item::File { number, ref path } => out.name_file(number, path.as_bytes())?,
        Item::Loc(loc) => out.loc(loc)?,
        Item::Cfi(step) => out.cfi(step)?,
        Item::Ident(ref text) => out.object.producer = Some(text.clone().into_bytes()),
        Item::Comment(_) => {}
    }
    Ok(())
}

fn new_symbol(out: &mut Builder, name: &Name) -> Result<SymbolId, Refusal> {
    let symbol = out.symbol(name.as_bytes());
    if out.object[symbol].is_defined() { Err("the symbol is defined twice") } else { Ok(symbol) }
}

fn pair(out: &mut Builder, user: Inst, address: &Address) {
    let address = located(out, address);
    out.pair(user, address);
}

fn named(out: &mut Builder, name: &Name) -> Term {
    Term::at(out.symbol(name.as_bytes()))
}

fn located(out: &mut Builder, address: &Address) -> Term {
    Term { addend: address.offset.into(), ..named(out, &address.symbol) }
}

fn term(out: &mut Builder, value: &Value) -> Result<Term, Refusal> {
    match value {
        Value::Constant(number) => Ok(Term::number(*number)),
        Value::Address(address) => Ok(located(out, address)),
        Value::Difference { end, start } => {
            let (end, start) = (named(out, end), named(out, start));
            out.combine(Operator::Subtract, end, start)
        }
    }
}
