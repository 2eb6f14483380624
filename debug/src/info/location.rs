//! Where a variable's value is at a given instruction: DWARF's location expressions.

use std::ops::Range;

use gimli::{AttributeValue, EvaluationResult, LittleEndian, Operation, Value, ValueType};
use rvkit_isa::{Address, Reg};

use super::{Bits, Entry, Reader, Registers, Unit};

/// The state of one frame, which a location is computed from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The instruction that the frame is at: in a caller, its call.
    pub pc: Address,
    /// The frame's registers, where they are known.
    pub registers: &'a Registers,
    /// The registers that its function was entered with, where they are known.
    pub entry_registers: &'a Registers,
    /// The stack pointer when the function was entered.
    pub frame_address: Option<Address>,
    /// The function's `DW_AT_frame_base`.
    pub frame_base: Option<&'a Location>,
    /// Reads so many bytes of memory.
    pub read: &'a dyn Fn(Address, u32) -> Option<Vec<u8>>,
}

/// Where a value is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    /// At this address.
    Memory(Address),
    /// In this register, which holds that value.
    Register(Reg, u64),
    /// Nowhere in one piece.
    Computed(Bits),
}

/// How to find a value.
#[derive(Debug)]
pub enum Location {
    /// It is always there.
    Fixed(Storage),
    /// It is this far from the thread pointer.
    ThreadLocal(u32),
    /// An expression says where, for each range of code. Elsewhere it is optimized out.
    Expressions(Vec<(Range<Address>, Expression)>),
}

/// A DWARF expression, with what it refers to in its unit.
#[derive(Debug)]
pub struct Expression {
    bytes: Vec<u8>,
    encoding: gimli::Encoding,
    /// The entries of `.debug_addr` that it uses, by index.
    addresses: Vec<(usize, u64)>,
    /// The types that it computes in, by offset.
    types: Vec<(usize, ValueType)>,
    is_thread_local: bool,
}

/// Expressions may loop. Real ones take a few steps.
const MAX_OPERATIONS: u32 = 1000;
const MAX_COMPUTED_BITS: u64 = 1 << 16;

impl Location {
    /// Reads the attribute `name`, if `entry` has it.
    pub(super) fn read<'a>(
        unit: Unit<'a>,
        entry: &Entry<'a>,
        name: gimli::DwAt,
    ) -> gimli::Result<Option<Self>> {
        let Some(attribute) = entry.attr_value(name) else { return Ok(None) };
        let mut expressions = Vec::new();
        if let Some(expression) = attribute.exprloc_value() {
            expressions.push((0..Address::MAX, Expression::read(unit, expression)));
        }
        for item in unit.attr_locations(attribute)?.into_iter().flatten() {
            let gimli::LocationListEntry { range, data } = item?;
            let code = range.begin as Address..range.end as Address;
            expressions.push((code, Expression::read(unit, data)));
        }
        Ok(Some(Self::Expressions(expressions)))
    }

    /// Reads a variable's location, or else its constant value.
    pub(super) fn of_variable<'a>(
        unit: Unit<'a>,
        entry: &Entry<'a>,
    ) -> gimli::Result<Option<Self>> {
        let constant = || {
            let bits = match entry.attr_value(gimli::DW_AT_const_value)? {
                AttributeValue::Block(bytes) => Bits::of_bytes(&bytes),
                other => match super::integer(&other) {
                    Some(number) => Bits::of_number(number),
                    None => Bits::of_bytes(&[&*unit.attr_string(other).ok()?, &[0]].concat()),
                },
            };
            Some(Self::Fixed(Storage::Computed(bits)))
        };
        Ok(Self::read(unit, entry, gimli::DW_AT_location)?.or_else(constant))
    }

    pub(super) fn is_thread_local(&self) -> bool {
        matches!(self, Self::Expressions(all) if all.iter().any(|(_, it)| it.is_thread_local))
    }

    /// Where the value is now; `None` if it was optimized out.
    pub fn evaluate(&self, context: &Context) -> Option<Storage> {
        match self {
            Self::Fixed(storage) => Some(storage.clone()),
            Self::ThreadLocal(offset) => {
                Some(Storage::Memory(context.thread_local((*offset).into())? as Address))
            }
            Self::Expressions(all) => {
                let (_, expression) = all.iter().find(|(code, _)| code.contains(&context.pc))?;
                expression.evaluate(context, None)
            }
        }
    }
}

impl Expression {
    pub(super) fn read<'a>(unit: Unit<'a>, expression: gimli::Expression<Reader<'a>>) -> Self {
        let (encoding, bytes) = (unit.encoding(), expression.0.to_vec());
        let mut read = Self {
            bytes,
            encoding,
            addresses: Vec::new(),
            types: Vec::new(),
            is_thread_local: false,
        };
        let mut pending = vec![expression.operations(encoding)];
        while let Some(operations) = pending.last_mut() {
            match operations.next() {
                Ok(Some(
                    Operation::AddressIndex { index } | Operation::ConstantIndex { index },
                )) => {
                    read.addresses.extend(unit.address(index).map(|address| (index.0, address)));
                }
                Ok(Some(
                    Operation::Deref { base_type, .. }
                    | Operation::RegisterOffset { base_type, .. }
                    | Operation::TypedLiteral { base_type, .. }
                    | Operation::Convert { base_type }
                    | Operation::Reinterpret { base_type },
                )) => {
                    let ty = unit.entry(base_type).and_then(|entry| ValueType::from_entry(&entry));
                    read.types.extend(ty.ok().flatten().map(|ty| (base_type.0, ty)));
                }
                Ok(Some(Operation::EntryValue { expression })) => {
                    pending.push(gimli::Expression(expression).operations(encoding));
                }
                Ok(Some(Operation::TLS)) => read.is_thread_local = true,
                Ok(Some(_)) => {}
                Ok(None) | Err(_) => _ = pending.pop(),
            }
        }
        read
    }

    /// Runs it, with the address of an `object` on the stack if it finds a part of one.
    pub fn evaluate(&self, context: &Context, object: Option<Address>) -> Option<Storage> {
        join(&self.run(Reader::new(&self.bytes, LittleEndian), context, object)?, context)
    }

    fn run<'a>(
        &self,
        bytes: Reader<'a>,
        context: &Context,
        object: Option<Address>,
    ) -> Option<Vec<gimli::Piece<Reader<'a>>>> {
        let mut run = gimli::Expression(bytes).evaluation(self.encoding);
        run.set_max_iterations(MAX_OPERATIONS);
        object.into_iter().for_each(|address| run.set_initial_value(address.into()));
        let mut state = run.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return Some(run.result()),
                EvaluationResult::RequiresMemory { address, size, base_type, .. } => {
                    let bytes = (context.read)(address as Address, size.into())?;
                    let number = Bits::of_bytes(&bytes).number(8 * u32::from(size))?;
                    run.resume_with_memory(self.typed(number as u64, base_type)?)
                }
                EvaluationResult::RequiresRegister { register, base_type } => {
                    run.resume_with_register(self.register_value(context, register, base_type)?)
                }
                EvaluationResult::RequiresFrameBase => {
                    let base =
                        context.frame_base?.evaluate(&Context { frame_base: None, ..*context });
                    run.resume_with_frame_base(base?.word()?)
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    run.resume_with_call_frame_cfa(context.frame_address?.into())
                }
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    run.resume_with_relocated_address(address)
                }
                EvaluationResult::RequiresIndexedAddress { index, .. } => {
                    run.resume_with_indexed_address(look_up(&self.addresses, index.0)?)
                }
                EvaluationResult::RequiresBaseType(offset) => {
                    run.resume_with_base_type(self.value_type(offset)?)
                }
                EvaluationResult::RequiresTls(offset) => {
                    run.resume_with_tls(context.thread_local(offset)?)
                }
                EvaluationResult::RequiresEntryValue(inner) => {
                    run.resume_with_entry_value(self.entry_value(inner, context)?)
                }
                _ => return None,
            };
        }
    }

    /// What a register held when the function was entered. Memory of that time is not at hand.
    fn entry_value(&self, inner: gimli::Expression<Reader>, context: &Context) -> Option<Value> {
        let mut operations = inner.operations(self.encoding);
        let (register, base_type) = match (operations.next().ok()??, operations.next().ok()?) {
            (Operation::Register { register }, None) => (register, gimli::UnitOffset(0)),
            (Operation::RegisterOffset { register, offset: 0, base_type }, None) => {
                (register, base_type)
            }
            _ => return None,
        };
        let at_entry = Context { registers: context.entry_registers, ..*context };
        self.register_value(&at_entry, register, base_type)
    }

    /// On RV32, a value of 64 bits continues in the next integer register.
    fn register_value(
        &self,
        context: &Context,
        register: gimli::Register,
        ty: gimli::UnitOffset,
    ) -> Option<Value> {
        let (reg, mut bits) = context.register(register)?;
        let is_wide =
            matches!(self.value_type(ty)?, ValueType::I64 | ValueType::U64 | ValueType::F64);
        if is_wide && self.encoding.address_size == 4 && !reg.is_float() {
            bits |= context.register(gimli::Register(register.0 + 1))?.1 << 32;
        }
        self.typed(bits, ty)
    }

    fn value_type(&self, offset: gimli::UnitOffset) -> Option<ValueType> {
        if offset.0 == 0 { Some(ValueType::Generic) } else { look_up(&self.types, offset.0) }
    }

    fn typed(&self, bits: u64, offset: gimli::UnitOffset) -> Option<Value> {
        match self.value_type(offset)? {
            ValueType::Generic => Some(Value::Generic(bits)),
            ty => Value::parse(ty, Reader::new(&bits.to_le_bytes(), LittleEndian)).ok(),
        }
    }
}

fn look_up<T: Copy>(table: &[(usize, T)], key: usize) -> Option<T> {
    table.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
}

impl Storage {
    /// The result of an expression that computes a number, and not a location.
    pub fn word(&self) -> Option<u64> {
        match self {
            Self::Memory(address) => Some((*address).into()),
            Self::Register(_, value) => Some(*value),
            Self::Computed(bits) => bits.number(64).map(|number| number as u64),
        }
    }
}

impl Context<'_> {
    fn register(&self, register: gimli::Register) -> Option<(Reg, u64)> {
        let index = usize::from(register.0);
        Some((Reg::from_index(index), (*self.registers.get(index)?)?))
    }

    fn thread_local(&self, offset: u64) -> Option<u64> {
        Some(self.registers[Reg::TP.index()]?.wrapping_add(offset))
    }
}

/// Joins the pieces that a value is split into.
fn join(pieces: &[gimli::Piece<Reader>], context: &Context) -> Option<Storage> {
    if let [whole @ gimli::Piece { size_in_bits: None, .. }] = pieces {
        return storage(whole, context);
    }
    let (mut bits, mut room) = (Bits::default(), MAX_COMPUTED_BITS);
    for piece in pieces {
        let (size, offset) = (piece.size_in_bits?, piece.bit_offset.unwrap_or(0));
        room = room.checked_sub(size.checked_add(offset)?)?;
        let part = storage(piece, context).and_then(|storage| match storage {
            Storage::Memory(address) => (context.read)(address, (offset + size).div_ceil(8) as u32)
                .map(|it| Bits::of_bytes(&it)),
            Storage::Register(_, value) => Some(Bits::of_bytes(&value.to_le_bytes())),
            Storage::Computed(part) => Some(part),
        });
        bits.append(&part.unwrap_or_default().skip(offset as usize), size as usize);
    }
    bits.has_any().then_some(Storage::Computed(bits))
}

fn storage(piece: &gimli::Piece<Reader>, context: &Context) -> Option<Storage> {
    Some(match piece.location {
        gimli::Location::Address { address } => Storage::Memory(address as Address),
        gimli::Location::Register { register } => {
            let (reg, value) = context.register(register)?;
            Storage::Register(reg, value)
        }
        gimli::Location::Value { value } => Storage::Computed(Bits::of_number(match value {
            Value::F32(float) => float.to_bits().into(),
            Value::F64(float) => float.to_bits().into(),
            // A constant may be wider than an address.
            integer => integer.to_u64(u64::MAX).ok()?.into(),
        })),
        gimli::Location::Bytes { value } => Storage::Computed(Bits::of_bytes(&value)),
        gimli::Location::Empty | gimli::Location::ImplicitPointer { .. } => return None,
    })
}
