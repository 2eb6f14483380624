//! Puts a case's memory and registers into a machine, calls its function, and holds the machine
//! to what the case expects.

use std::collections::BTreeMap;

use rvkit_debug::text::{number, quoted};
use rvkit_isa::{Inst, Op, Reg, RegSet};
use rvkit_sim::{Image, Machine, PAGE_SIZE, Perms};

use super::case_file::{Case, Data, Value};

/// Where the caller's code goes, with the blocks after it: above any heap, below the stack.
const CALLER: u32 = 0x6000_0000;

/// What a callee-saved register holds, plus its number, unless the case says otherwise.
const SAVED_PATTERN: u32 = 0x5a5a_5a00;

pub(super) struct Fixture<'a> {
    case: &'a Case,
    image: &'a Image,
    blocks: BTreeMap<&'a str, u32>,
    /// The instructions that the caller runs, up to the function's first.
    pub overhead: u64,
}

impl<'a> Fixture<'a> {
    pub fn install(
        case: &'a Case,
        image: &'a Image,
        machine: &mut Machine,
    ) -> Result<Self, String> {
        let mut fixture = Fixture { case, image, blocks: BTreeMap::new(), overhead: 0 };
        let mut next = CALLER + 2 * PAGE_SIZE;
        for (name, data) in &case.memory {
            // A block ends where its pages do, so that an overrun faults.
            let len = (data.len() as u32).next_multiple_of(4);
            let pages = len.next_multiple_of(PAGE_SIZE);
            claim(machine, next, pages, Perms::RW)?;
            fixture.blocks.insert(name, next + pages - len);
            next += pages + PAGE_SIZE;
        }
        for (name, data) in case.memory.iter().chain(&case.globals) {
            let written = machine.poke(fixture.address(name)?, &fixture.bytes(data)?);
            written.map_err(|_| format!("the program has no room for the data at `{name}`"))?;
        }
        if let Some(function) = &case.call {
            fixture.call(function, machine)?;
        }
        Ok(fixture)
    }

    /// Makes the machine start at a caller that sets the registers with real instructions, so
    /// that the checks see an ordinary call. The word after the call is illegal.
    fn call(&mut self, function: &str, machine: &mut Machine) -> Result<(), String> {
        let saved = RegSet::CALLEE_SAVED.iter().map(|reg| (reg, SAVED_PATTERN + reg.number()));
        let mut values: BTreeMap<Reg, u32> = saved.collect();
        values.extend(self.image.symbol("__global_pointer$").map(|gp| (Reg::GP, gp)));
        for (reg, value) in &self.case.registers {
            values.insert(reg.0, self.word(value)?);
        }
        let mut code = vec![Inst::i(Op::Andi, Reg::SP, Reg::SP, -16)];
        let mut pair = |op, reg, value| {
            let (high, low) = Inst::split(value);
            code.extend([Inst::u(Op::Lui, reg, high), Inst::i(op, reg, reg, low)]);
        };
        values.into_iter().for_each(|(reg, value)| pair(Op::Addi, reg, value));
        pair(Op::Jalr, Reg::RA, self.label(function)?);

        let bytes: Vec<u8> = code.iter().flat_map(|inst| inst.encode().to_le_bytes()).collect();
        claim(machine, CALLER, PAGE_SIZE, Perms::RX)?;
        machine.poke(CALLER, &bytes).map_err(|error| error.to_string())?;
        machine.cpu_mut().pc = CALLER;
        self.overhead = code.len() as u64;
        Ok(())
    }

    /// Where the function returns to, if one is called.
    pub fn return_address(&self) -> Option<u32> {
        self.case.call.as_ref().map(|_| CALLER + 4 * self.overhead as u32)
    }

    /// `report`, with a name for the caller, of which the program's symbols know nothing.
    pub fn name_caller(&self, report: String) -> String {
        let Some(address) = self.return_address() else { return report };
        report.replace(&format!("? at {:#010x}", address - 4), "the test case")
    }

    /// A line for each register and each piece of memory that is not as expected.
    pub fn mismatches(&self, machine: &Machine) -> Result<Vec<String>, String> {
        let mut lines = Vec::new();
        for (reg, value) in &self.case.expect.registers {
            let (expected, actual) = (self.word(value)?, machine.cpu().reg(reg.0));
            if expected != actual {
                lines.push(format!("{} is {}, not {}", reg.0, number(actual), number(expected)));
            }
        }
        for (name, data) in &self.case.expect.memory {
            let expected = self.bytes(data)?;
            let actual = machine.memory().read_vec(self.address(name)?, expected.len() as u32);
            let actual = actual.map_err(|_| format!("the memory at `{name}` cannot be read"))?;
            lines.extend(describe(name, data, &expected, &actual));
        }
        Ok(lines)
    }

    fn label(&self, name: &str) -> Result<u32, String> {
        self.image.symbol(name).ok_or_else(|| format!("the program has no label `{name}`"))
    }

    /// What `name` or `name+offset` stands for. A block hides a label of its name.
    fn address(&self, text: &str) -> Result<u32, String> {
        let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
        let offset = offset.trim().parse().map_err(|_| format!("`{text}` has a bad offset"))?;
        let block = self.blocks.get(name.trim()).copied();
        Ok(block.map_or_else(|| self.label(name.trim()), Ok)?.wrapping_add(offset))
    }

    fn word(&self, value: &Value) -> Result<u32, String> {
        match value {
            Value::Number(number) => Ok(number.0 as u32),
            Value::Address(text) => self.address(text),
        }
    }

    fn bytes(&self, data: &Data) -> Result<Vec<u8>, String> {
        Ok(match data {
            Data::Words(values) => {
                let words = values.iter().map(|value| self.word(value).map(u32::to_le_bytes));
                words.collect::<Result<Vec<_>, _>>()?.into_flattened()
            }
            Data::Halves(halves) => {
                halves.iter().flat_map(|n| (n.0 as u16).to_le_bytes()).collect()
            }
            Data::Bytes(bytes) => bytes.iter().map(|byte| byte.0 as u8).collect(),
            Data::String(text) => [text.as_bytes(), &[0]].concat(),
            Data::Space(size) => vec![0; *size as usize],
        })
    }
}

fn claim(machine: &mut Machine, start: u32, len: u32, perms: Perms) -> Result<(), String> {
    let memory = machine.memory_mut();
    let claimed = memory.is_free(start, len) && memory.map(start, len, perms).is_ok();
    claimed.then_some(()).ok_or_else(|| format!("no room for the case's memory at {start:#x}"))
}

/// The first difference in the memory at `name`, in the terms of `data`.
fn describe(name: &str, data: &Data, expected: &[u8], actual: &[u8]) -> Option<String> {
    let at = expected.iter().zip(actual).position(|(expected, actual)| expected != actual)?;
    let width = match data {
        Data::Words(_) => 4,
        Data::Halves(_) => 2,
        Data::Bytes(_) | Data::Space(_) => 1,
        Data::String(text) => {
            let (held, note) = match actual.iter().position(|&byte| byte == 0) {
                Some(end) => (&actual[..end], ""),
                None => (actual, " and no NUL"),
            };
            return Some(format!("{name} holds {}{note}, not {text:?}", quoted(held)));
        }
    };
    let [expected, actual] = [expected, actual].map(|bytes| {
        let element = bytes[at / width * width..][..width].iter().rev();
        number(element.fold(0, |value, &byte| value << 8 | u32::from(byte)))
    });
    Some(format!("{name}[{}] is {actual}, not {expected}", at / width))
}
