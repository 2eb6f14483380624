//! Compiling functions with Cranelift, and keeping their code.

use std::num::NonZeroUsize;
use std::ops::Range;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::abi::{self, Stubs};
use super::region::Region;
use super::{dispatch, lower, trap};
use crate::memory::mapping::{Mapping, Protection, Refused};

const ARENA_SIZE: usize = 256 << 20;
/// More than any one region needs.
const ARENA_RESERVE: usize = 16 << 20;
const HOST_PAGE: usize = 4096;
const FUNCTION_ALIGNMENT: usize = 64;

/// The address of a function of the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct HostCode(NonZeroUsize);

impl HostCode {
    pub fn address(self) -> i64 {
        self.0.get() as i64
    }
}

/// For each even guest address, the function that runs from there, or zero. Only the pages that
/// are used take memory.
pub(super) struct Table(Mapping);

impl Table {
    /// A cell is this many bytes from the next address's.
    pub const SCALE: usize = size_of::<HostCode>() / 2;

    fn len() -> Result<usize, Refused> {
        usize::try_from((Self::SCALE as u64) << 32).map_err(|_| Refused)
    }

    fn new() -> Result<Self, Refused> {
        let mut mapping = Mapping::reserve(Self::len()?)?;
        mapping.protect(0..Self::len()?, Protection::ReadWrite)?;
        Ok(Self(mapping))
    }

    /// The host address of the cell for `pc`.
    pub fn cell(&self, pc: u32) -> *mut Option<HostCode> {
        self.0.start().wrapping_add((pc & !1) as usize * Self::SCALE).cast()
    }

    pub fn get(&self, pc: u32) -> Option<HostCode> {
        // SAFETY: every cell lies in the mapping, which is readable, and any bits are a valid cell.
        unsafe { self.cell(pc).read() }
    }

    pub fn set(&mut self, pc: u32, code: HostCode) {
        // SAFETY: every cell lies in the mapping, which is writable.
        unsafe { self.cell(pc).write(Some(code)) }
    }
}

/// Executable memory. No page of it is ever writable and executable at once.
struct Arena {
    mapping: Mapping,
    used: usize,
}

impl Arena {
    fn add(&mut self, code: &[u8]) -> Result<HostCode, Refused> {
        let start = self.used.next_multiple_of(FUNCTION_ALIGNMENT);
        let end = start + code.len();
        let pages = start / HOST_PAGE * HOST_PAGE..end.next_multiple_of(HOST_PAGE);
        let host = self.mapping.start().wrapping_add(start);
        self.mapping.protect(pages.clone(), Protection::ReadWrite)?;
        // SAFETY: the bytes lie in the pages that were just made writable, after all other code.
        unsafe { host.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        // The first page may hold functions that are waiting for a call to return.
        let protected = self.mapping.protect(pages, Protection::ReadExecute);
        protected.expect("pages that were executable can be so again");
        self.used = end;
        NonZeroUsize::new(host.expose_provenance()).map(HostCode).ok_or(Refused)
    }
}

/// Cranelift, with the buffers that it reuses.
struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
}

impl Compiler {
    fn new() -> Result<Self, Refused> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "speed"),
            ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
            ("unwind_info", "false"),
            // Cranelift's tail calls need them.
            ("preserve_frame_pointers", "true"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        for pair in std::env::var("RV_FLAGS").unwrap_or_default().split_whitespace() {
            let (name, value) = pair.split_once('=').unwrap();
            flags.set(name, value).unwrap();
        }
        let isa = cranelift_native::builder().map_err(|_| Refused)?;
        let isa = isa.finish(settings::Flags::new(flags)).map_err(|_| Refused)?;
        Ok(Self { isa, context: Context::new(), builder_context: FunctionBuilderContext::new() })
    }

    /// Compiles the function that `build` writes. It refers to nothing but by absolute address.
    fn compile(&mut self, build: impl FnOnce(&mut FunctionBuilder<'_>)) -> Result<&[u8], Refused> {
        self.context.clear();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        build(&mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        let compiled = self.context.compile(&*self.isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        let compiled = compiled.map_err(|_| Refused)?;
        compiled.buffer.relocs().is_empty().then(|| compiled.code_buffer()).ok_or(Refused)
    }
}

/// A machine's translated code.
pub(super) struct Cache {
    compiler: Compiler,
    arena: Arena,
    table: Table,
    stubs: Stubs,
    /// Where the stubs end in the arena.
    stubs_end: usize,
}

impl Cache {
    pub fn new() -> Result<Self, Refused> {
        let table = Table::new()?;
        let mut arena = Arena { mapping: Mapping::reserve(ARENA_SIZE)?, used: 0 };
        let mut compiler = Compiler::new()?;
        let stubs = Stubs {
            enter: arena.add(compiler.compile(abi::build_enter)?)?,
            resume: arena.add(compiler.compile(|b| abi::build_call_out(b, dispatch::resume))?)?,
            step: arena.add(compiler.compile(|b| abi::build_call_out(b, dispatch::step))?)?,
        };
        trap::install_handler();
        Ok(Self { compiler, stubs_end: arena.used, arena, table, stubs })
    }

    pub fn stubs(&self) -> Stubs {
        self.stubs
    }

    /// The host addresses that hold generated code.
    pub fn arena(&self) -> Range<usize> {
        let start = self.arena.mapping.start().addr();
        start..start + ARENA_SIZE
    }

    pub fn is_full(&self) -> bool {
        self.arena.used > ARENA_SIZE - ARENA_RESERVE
    }

    /// The translation of the code at `pc`.
    pub fn find(&self, pc: u32) -> Option<HostCode> {
        self.table.get(pc).filter(|&code| code != self.stubs.resume && pc.is_multiple_of(4))
    }

    /// Compiles `region`, and directs all later arrivals at its entry to it.
    pub fn install(&mut self, region: &Region) -> Result<HostCode, Refused> {
        let t0 = std::time::Instant::now();
        let Self { compiler, table, stubs, .. } = self;
        let bytes = compiler.compile(|builder| lower::lower(builder, region, table, *stubs))?;
        let code = self.arena.add(bytes)?;
        if let Ok(dir) = std::env::var("RV_DUMP") {
            eprintln!(
                "region {:#x} size {} bytes {} took {:?}",
                region.entry,
                region.size(),
                bytes.len(),
                t0.elapsed()
            );
            if !dir.is_empty() {
                std::fs::write(format!("{dir}/{:x}-{:x}.bin", region.entry, code.address()), bytes)
                    .unwrap();
                use std::io::Write;
                let mut map = std::fs::OpenOptions::new()
                    .append(true)
                    .create(true)
                    .open(format!("/tmp/perf-{}.map", std::process::id()))
                    .unwrap();
                writeln!(map, "{:x} {:x} r_{:x}", code.address(), bytes.len(), region.entry)
                    .unwrap();
            }
        }
        self.table.set(region.entry, code);
        Ok(code)
    }

    /// Drops every translation. None may be running.
    pub fn clear(&mut self) {
        self.table.0.discard(0..Table::len().expect("the table exists"));
        self.arena.used = self.stubs_end;
    }
}
