//! Where a variable's value is at a given instruction.

use std::ops::Range;

use gimli::{AttributeValue, EvaluationResult, LittleEndian, Value};

use super::{Entry, Reader, Registers, Unit};

/// The state of one frame, which a location is computed from.
pub struct Context<'a> {
    /// The instruction that the frame is at: in a caller, its call.
    pub pc: u32,
    /// The frame's registers, where they are known.
    pub registers: Registers,
    /// The stack pointer when the function was entered.
    pub frame_address: Option<u32>,
    /// Reads a word of memory.
    pub read_word: &'a dyn Fn(u32) -> Option<u32>,
}

/// Where a value is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    /// At this address.
    Memory(u32),
    /// In the register of this number, which holds that word.
    Register(u8, u32),
    /// Nowhere in one piece; these are its bytes.
    Computed(Vec<u8>),
}

#[derive(Debug)]
pub(super) enum Location {
    Constant(i64),
    Expressions(gimli::Encoding, Vec<(Range<u32>, Vec<u8>)>),
}

/// Expressions may loop. Real ones take a few steps.
const MAX_OPERATIONS: u32 = 1000;
const MAX_PIECE_BYTES: u64 = 1024;

impl Location {
    pub fn read<'a>(unit: Unit<'a>, entry: &Entry<'a>, name: gimli::DwAt) -> gimli::Result<Self> {
        let mut expressions = Vec::new();
        match entry.attr_value(name) {
            Some(AttributeValue::Exprloc(expression)) => {
                expressions.push((0..u32::MAX, expression.0.to_vec()))
            }
            Some(list) => {
                for item in unit.attr_locations(list)?.into_iter().flatten() {
                    let item = item?;
                    expressions.push((
                        item.range.begin as u32..item.range.end as u32,
                        item.data.0.to_vec(),
                    ));
                }
            }
            None => {
                if let Some(value) = super::types::constant(entry) {
                    return Ok(Self::Constant(value));
                }
            }
        }
        Ok(Self::Expressions(unit.encoding(), expressions))
    }

    pub fn evaluate(&self, frame_base: Option<&Location>, context: &Context) -> Option<Storage> {
        let (encoding, expressions) = match self {
            Self::Constant(value) => return Some(Storage::Computed(value.to_le_bytes().to_vec())),
            Self::Expressions(encoding, expressions) => (encoding, expressions),
        };
        let (_, bytes) = expressions.iter().find(|(range, _)| range.contains(&context.pc))?;
        let mut evaluation =
            gimli::Expression(Reader::new(bytes, LittleEndian)).evaluation(*encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return assemble(evaluation.as_result(), context),
                EvaluationResult::RequiresMemory { address, size: size @ 1..=4, .. } => {
                    let word = (context.read_word)(address as u32)? & (u32::MAX >> (32 - 8 * size));
                    evaluation.resume_with_memory(Value::Generic(word.into()))
                }
                EvaluationResult::RequiresRegister { register, .. } => evaluation
                    .resume_with_register(Value::Generic(context.register(register)?.into())),
                EvaluationResult::RequiresFrameBase => match frame_base?.evaluate(None, context)? {
                    Storage::Memory(base) | Storage::Register(_, base) => {
                        evaluation.resume_with_frame_base(base.into())
                    }
                    Storage::Computed(_) => return None,
                },
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(context.frame_address?.into())
                }
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address)
                }
                _ => return None,
            };
        }
    }
}

impl Context<'_> {
    fn register(&self, register: gimli::Register) -> Option<u32> {
        *self.registers.get(usize::from(register.0))?
    }
}

/// Joins the pieces that a value is split into.
fn assemble(pieces: &[gimli::Piece<Reader>], context: &Context) -> Option<Storage> {
    let storage = |piece: &gimli::Piece<Reader>| match piece.location {
        gimli::Location::Address { address } => Some(Storage::Memory(address as u32)),
        gimli::Location::Register { register } => {
            Some(Storage::Register(register.0 as u8, context.register(register)?))
        }
        gimli::Location::Value { value } => {
            Some(Storage::Computed(value.to_u64(u32::MAX.into()).ok()?.to_le_bytes().to_vec()))
        }
        gimli::Location::Bytes { value } => Some(Storage::Computed(value.to_vec())),
        gimli::Location::Empty | gimli::Location::ImplicitPointer { .. } => None,
    };
    if let [whole @ gimli::Piece { size_in_bits: None, .. }] = pieces {
        return storage(whole);
    }
    let mut bytes = Vec::new();
    for piece in pieces {
        let size = piece.size_in_bits.filter(|bits| bits % 8 == 0 && bits / 8 <= MAX_PIECE_BYTES)?
            as u32
            / 8;
        let part = match storage(piece)? {
            Storage::Memory(address) => {
                let byte = |offset| {
                    (context.read_word)(address.wrapping_add(offset)).map(|word| word as u8)
                };
                (0..size).map(byte).collect::<Option<_>>()?
            }
            Storage::Register(_, word) => word.to_le_bytes().to_vec(),
            Storage::Computed(part) => part,
        };
        bytes.extend(part.get(..size as usize)?);
    }
    (!bytes.is_empty()).then_some(Storage::Computed(bytes))
}
