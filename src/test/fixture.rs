//! Puts a case's memory and registers into a machine, calls its function, and holds the machine
//! to what the case expects.

use std::collections::BTreeMap;

use rvkit_debug::text::count;
use rvkit_isa::float::NAN_BOX;
use rvkit_isa::{Address, Inst, Op, Reg, RegSet, Xlen};
use rvkit_sim::{Image, Machine, PAGE_SIZE, Perms};

use super::case_file::Case;
use super::data::{Data, Value, integer};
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

    /// A line for each register, piece of memory or count of blocks that is not as expected.
    pub fn mismatches(&self, machine: &Machine) -> Result<Vec<String>, Failure> {
        let mut lines = Vec::new();
        for (reg, value) in &self.case.expect.registers {
            lines.extend(self.register_mismatch(reg.0, value, machine)?);
        }
        for (name, data) in &self.case.expect.memory {
            let expected = self.bytes(data)?;
            let read = |address| machine.memory().read_vec(address, expected.len() as u32).ok();
            match self.address_after_run(name, machine)?.and_then(read) {
                Some(actual) => lines.extend(data.difference(
                    name,
                    &expected,
                    &actual,
                    self.case.expect.tolerance,
                )),
                None => lines.push(format!("the memory at `{name}` cannot be read")),
            }
        }
        let live = machine.system().live_blocks();
        let wrong = self.case.expect.live_blocks.filter(|&expected| expected != live);
        lines
            .extend(wrong.map(|it| {
                format!("it leaves {} allocated, not {it}", count(live as u64, "block"))
            }));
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
        value.bits(if reg.is_float() { Xlen::Rv64 } else { xlen }, &|name| self.address(name))
    }

    fn bytes(&self, data: &Data) -> Result<Vec<u8>, Failure> {
        data.bytes(&|name| self.address(name))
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

fn claim(machine: &mut Machine, start: Address, len: u32, perms: Perms) -> Result<(), Failure> {
    let memory = machine.memory_mut();
    let claimed = memory.is_free(start, len) && memory.map(start, len, perms).is_ok();
    let no_room = || Failure::new(format!("no room for the case's memory at {start:#x}"));
    claimed.then_some(()).ok_or_else(no_room)
}
