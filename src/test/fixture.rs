//! Puts a case's memory and registers into a machine, calls its function, and holds the machine
//! to what the case expects.

use std::collections::BTreeMap;

use rvkit_debug::text::{number, quoted};
use rvkit_isa::float::NAN_BOX;
use rvkit_isa::{Address, Inst, Op, Reg, RegSet, Xlen};
use rvkit_sim::{Image, Machine, PAGE_SIZE, Perms};

use super::case_file::Case;
use super::data::{Data, Integer, Value};
use super::{Cause, Failure};

/// Where the caller's code goes, with the blocks after it: above any heap, below the stack.
const CALLER: Address = 0x6000_0000;

/// Where in the caller's page the values lie that it loads into registers.
const VALUES_OFFSET: usize = 1024;

/// What a callee-saved register holds, plus its number, unless the case says otherwise.
const SAVED_PATTERN: u64 = 0x5a5a_5a00;

pub(super) struct Fixture<'a> {
    case: &'a Case,
    image: Image,
    blocks: BTreeMap<&'a str, Address>,
    /// The instructions that the caller runs, up to the function's first.
    pub overhead: u64,
    /// Where the function returns to, if one is called.
    pub return_address: Option<Address>,
}

impl<'a> Fixture<'a> {
    pub fn install(case: &'a Case, image: &Image, machine: &mut Machine) -> Result<Self, Failure> {
        let (image, blocks) = (image.clone(), BTreeMap::new());
        let mut fixture = Fixture { case, image, blocks, overhead: 0, return_address: None };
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
            let no_room =
                |_| Failure::new(format!("the program has no room for the data at `{name}`"));
            machine.poke(fixture.address(name)?, &fixture.bytes(data)?).map_err(no_room)?;
        }
        if let Some(function) = &case.call {
            fixture.call(function, machine)?;
        }
        Ok(fixture)
    }

    /// Makes the machine start at a caller that sets the registers with real instructions, so
    /// that the checks see an ordinary call. The word after the call is illegal.
    fn call(&mut self, function: &str, machine: &mut Machine) -> Result<(), Failure> {
        let xlen = machine.cpu().xlen();
        let load = if xlen == Xlen::Rv64 { Op::Ld } else { Op::Lw };
        let pattern = |reg: Reg| (reg, (load, SAVED_PATTERN + u64::from(reg.number())));
        let mut values: BTreeMap<Reg, (Op, u64)> =
            RegSet::CALLEE_SAVED.iter().map(pattern).collect();
        for (reg, name) in [(Reg::GP, "__global_pointer$"), (Reg::TP, "__tls_base")] {
            values.extend(self.image.symbol(name).map(|address| (reg, (load, address.into()))));
        }
        for (reg, value) in &self.case.registers {
            let load = match value {
                Value::Float { .. } if reg.0.is_float() => Op::Flw,
                _ if reg.0.is_float() => Op::Fld,
                _ => load,
            };
            values.insert(reg.0, (load, self.register_bits(reg.0, value, xlen)?));
        }
        let target = (Reg::RA, (load, label(&self.image, function)?.into()));

        let mut code = vec![
            Inst::i(Op::Andi, Reg::SP, Reg::SP, -16),
            Inst::u(Op::Lui, Reg::RA, Inst::split(CALLER).0),
        ];
        let mut table = Vec::new();
        for (reg, (load, value)) in values.into_iter().chain([target]) {
            code.push(Inst::i(load, reg, Reg::RA, (VALUES_OFFSET + table.len()) as i32));
            table.extend(value.to_le_bytes());
        }
        code.push(Inst::i(Op::Jalr, Reg::RA, Reg::RA, 0));
        let mut page: Vec<u8> = code.iter().flat_map(|inst| inst.encode().to_le_bytes()).collect();
        self.overhead = code.len() as u64;
        self.return_address = Some(CALLER + page.len() as u32);
        page.resize(VALUES_OFFSET, 0);
        page.extend(table);

        claim(machine, CALLER, PAGE_SIZE, Perms::RX)?;
        machine.poke(CALLER, &page).map_err(Failure::new)?;
        machine.cpu_mut().pc = CALLER;
        Ok(())
    }

    /// `report`, with a name for the caller, of which the program's symbols know nothing.
    pub fn name_caller(&self, report: String) -> String {
        let Some(address) = self.return_address else { return report };
        let call = address - Inst::new(Op::Jalr).size();
        report.replace(&format!("? at {call:#010x}"), "the test case")
    }

    /// A line for each register and each piece of memory that is not as expected.
    pub fn mismatches(&self, machine: &Machine) -> Result<Vec<String>, Failure> {
        let mut lines = Vec::new();
        for (reg, value) in &self.case.expect.registers {
            lines.extend(self.register_mismatch(reg.0, value, machine)?);
        }
        for (name, data) in &self.case.expect.memory {
            let expected = self.bytes(data)?;
            let read = |address| machine.memory().read_vec(address, expected.len() as u32).ok();
            match self.address_after_run(name, machine)?.and_then(read) {
                Some(actual) => lines.extend(self.difference(name, data, &expected, &actual)),
                None => lines.push(format!("the memory at `{name}` cannot be read")),
            }
        }
        Ok(lines)
    }

    fn register_mismatch(
        &self,
        reg: Reg,
        value: &Value,
        machine: &Machine,
    ) -> Result<Option<String>, Failure> {
        let (xlen, bits) = (machine.cpu().xlen(), machine.cpu().value(reg));
        let is_close = |expected, actual| self.case.expect.tolerance.admits(expected, actual);
        let (is_right, actual, expected) = match *value {
            Value::Float { float } => {
                // A floating-point register holds a single only with ones above it.
                let is_single = !reg.is_float() || bits & NAN_BOX == NAN_BOX;
                let actual = if is_single { f32::from_bits(bits as u32) } else { f32::NAN };
                (is_close(float.into(), actual.into()), format!("{actual:?}"), format!("{float:?}"))
            }
            Value::Double { double } => {
                let actual = f64::from_bits(bits);
                (is_close(double, actual), format!("{actual:?}"), format!("{double:?}"))
            }
            Value::Number(_) | Value::Text(_) => {
                let expected = self.register_bits(reg, value, xlen)?;
                let shown = |bits| integer(bits, xlen.bytes() as usize);
                (expected == bits, shown(bits), shown(expected))
            }
        };
        Ok((!is_right).then(|| format!("{reg} is {actual}, not {expected}")))
    }

    /// The first difference between two runs of bytes called `name`, in the terms of `data`.
    pub fn difference(
        &self,
        name: &str,
        data: &Data,
        expected: &[u8],
        actual: &[u8],
    ) -> Option<String> {
        if let Data::String(text) = data {
            let (held, note) = match actual.iter().position(|&byte| byte == 0) {
                Some(end) => (&actual[..end], ""),
                None => (actual, " and no NUL"),
            };
            let line = || format!("{name} holds {}{note}, not {text:?}", quoted(held));
            return (expected != actual).then(line);
        }
        let (width, _) = data.shape();
        let element =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &it| all << 8 | u64::from(it));
        let real = |bits: u64| match data {
            Data::Floats(_) => Some(f32::from_bits(bits as u32).into()),
            Data::Doubles(_) => Some(f64::from_bits(bits)),
            _ => None,
        };
        let differs = |&(_, (expected, actual)): &(usize, (u64, u64))| match real(expected)
            .zip(real(actual))
        {
            Some((expected, actual)) => !self.case.expect.tolerance.admits(expected, actual),
            None => expected != actual,
        };
        let pairs = expected.chunks(width).map(element).zip(actual.chunks(width).map(element));
        let (index, (expected, actual)) = pairs.enumerate().find(differs)?;
        let [expected, actual] = [expected, actual].map(|bits| match data {
            Data::Floats(_) => format!("{:?}", f32::from_bits(bits as u32)),
            Data::Doubles(_) => format!("{:?}", f64::from_bits(bits)),
            _ => integer(bits, width),
        });
        Some(format!("{name}[{index}] is {actual}, not {expected}"))
    }

    /// What `name` or `name+offset` stands for. A block hides a label of its name.
    fn address(&self, text: &str) -> Result<Address, Failure> {
        let (name, offset) = with_offset(text)?;
        let block = self.blocks.get(name).copied();
        Ok(block.map_or_else(|| label(&self.image, name), Ok)?.wrapping_add(offset))
    }

    /// As [`Self::address`], but `*name` is the pointer that a register or a word in memory holds.
    /// It is `None` if that is no address.
    fn address_after_run(&self, text: &str, machine: &Machine) -> Result<Option<Address>, Failure> {
        let Some(pointer) = text.strip_prefix('*') else { return self.address(text).map(Some) };
        let ((holder, offset), cpu) = (with_offset(pointer)?, machine.cpu());
        let value = match Reg::parse(holder) {
            Some(reg) => Some(cpu.value(reg)),
            None => machine.memory().read_uint(self.address(holder)?, cpu.xlen().bytes()).ok(),
        };
        Ok(value.and_then(|value| cpu.address(value)?.checked_add(offset)))
    }

    fn register_bits(&self, reg: Reg, value: &Value, xlen: Xlen) -> Result<u64, Failure> {
        self.bits(value, if reg.is_float() { Xlen::Rv64 } else { xlen })
    }

    /// `value` as it is stored in so many bits, which it must fit.
    fn bits(&self, value: &Value, width: Xlen) -> Result<u64, Failure> {
        let large =
            |text: &str| u64::from_str_radix(&text.strip_prefix("0x")?.replace('_', ""), 16).ok();
        let bits = match value {
            Value::Number(number) => *number as u64,
            Value::Text(text) => {
                large(text).map_or_else(|| self.address(text).map(u64::from), Ok)?
            }
            Value::Float { float } => float.to_bits().into(),
            Value::Double { double } => double.to_bits(),
        };
        match Integer::<32>::try_from(bits as i64) {
            Err(why) if width == Xlen::Rv32 => Err(Failure::new(why).because(Cause::Suite)),
            _ => Ok(width.truncate(bits)),
        }
    }

    pub fn bytes(&self, data: &Data) -> Result<Vec<u8>, Failure> {
        let all = |values: &[Value], width| values.iter().map(|it| self.bits(it, width)).collect();
        let elements: Result<Vec<u64>, Failure> = match data {
            Data::Dwords(values) => all(values, Xlen::Rv64),
            Data::Words(values) => all(values, Xlen::Rv32),
            Data::Halves(halves) => Ok(halves.iter().map(|it| it.0 as u64).collect()),
            Data::Bytes(bytes) => Ok(bytes.iter().map(|it| it.0 as u64).collect()),
            Data::Floats(floats) => Ok(floats.iter().map(|it| it.to_bits().into()).collect()),
            Data::Doubles(doubles) => Ok(doubles.iter().map(|it| it.to_bits()).collect()),
            Data::String(text) => return Ok([text.as_bytes(), &[0]].concat()),
            Data::Space(size) => return Ok(vec![0; *size as usize]),
        };
        let (width, _) = data.shape();
        Ok(elements?.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect())
    }
}

fn label(image: &Image, name: &str) -> Result<Address, Failure> {
    image.symbol(name).ok_or_else(|| Failure::new(format!("the program has no label `{name}`")))
}

fn with_offset(text: &str) -> Result<(&str, u32), Failure> {
    let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
    let mistake = |_| Failure::new(format!("`{text}` has a bad offset")).because(Cause::Suite);
    Ok((name.trim(), offset.trim().parse().map_err(mistake)?))
}

/// An integer of `width` bytes: signed if it is small, and otherwise in hexadecimal.
fn integer(bits: u64, width: usize) -> String {
    match i32::try_from(bits as i64) {
        _ if width <= 4 => number(bits as u32),
        Ok(small) if !number(small as u32).starts_with("0x") => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn claim(machine: &mut Machine, start: Address, len: u32, perms: Perms) -> Result<(), Failure> {
    let memory = machine.memory_mut();
    let claimed = memory.is_free(start, len) && memory.map(start, len, perms).is_ok();
    let no_room = || Failure::new(format!("no room for the case's memory at {start:#x}"));
    claimed.then_some(()).ok_or_else(no_room)
}
