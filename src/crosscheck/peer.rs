//! Starting QEMU or Spike, and ending it whatever happens.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rvkit_isa::{Extension, Xlen, named_enum};
use rvkit_sim::Image;

use super::log::Log;
use super::{Difference, Error, Setup, is_bare_metal};
use crate::build::{self, Executable, Target};
use crate::files::{self, Mode};
use crate::host::{shell_status, wait};

named_enum! {
    /// Another simulator.
    pub enum Peer {
        Qemu = "qemu",
        Spike = "spike",
    }
}

impl Peer {
    /// The name of its executable for programs of that width.
    pub fn program(self, xlen: Xlen) -> &'static str {
        match (self, xlen) {
            (Peer::Qemu, Xlen::Rv32) => "qemu-riscv32",
            (Peer::Qemu, Xlen::Rv64) => "qemu-riscv64",
            (Peer::Spike, _) => "spike",
        }
    }

    /// Checks that it is installed.
    pub fn require(self) -> Result<(), Error> {
        let probe =
            Command::new(self.program(Xlen::Rv32)).arg("--help").stdin(Stdio::null()).output();
        probe.map(drop).map_err(|error| self.not_started(Xlen::Rv32, error))
    }

    /// `options`, changed to build what this can run. `plain` builds the program with them as they
    /// are.
    pub fn build_options(
        self,
        options: &build::Options,
        plain: impl FnOnce() -> Option<Executable>,
    ) -> build::Options {
        let mut options = options.clone();
        if self == Peer::Spike && options.target == Target::Linux {
            match plain() {
                Some(Executable::RiscV(elf))
                    if Image::parse(elf.clone()).is_ok_and(|it| is_bare_metal(&it)) =>
                {
                    options.text_address.get_or_insert(rvkit_isa::Target::BARE_BASE);
                }
                _ => options.target = Target::Bare,
            }
        }
        options
    }

    fn not_started(self, xlen: Xlen, error: io::Error) -> Error {
        if error.kind() == ErrorKind::NotFound { Error::Missing(self, xlen) } else { error.into() }
    }

    pub(super) fn how_to_install(self) -> &'static str {
        match self {
            Peer::Qemu => {
                "It runs on Linux only: `apt install qemu-user` on Debian and Ubuntu, \
                 `dnf install qemu-user` on Fedora"
            }
            Peer::Spike => {
                "Build it from https://github.com/riscv-software-src/riscv-isa-sim with \
                 `./configure && make install`; it needs g++ and device-tree-compiler"
            }
        }
    }
}

/// Past these, the peer has gone its own way and is ended.
pub(super) struct Bounds {
    pub time: Duration,
    pub output: u64,
}

pub(super) struct Run {
    /// As a shell reports it, or `None` if the peer had to be ended.
    pub status: Option<u8>,
    pub output: PathBuf,
    /// What the reader of the log found.
    pub difference: Option<Difference>,
}

/// Runs the peer. Under lockstep `watch` reads its log meanwhile.
pub(super) fn run(
    setup: &Setup,
    bounds: Bounds,
    watch: impl FnOnce(&mut Log) -> Result<Option<Difference>, Error> + Send,
) -> Result<Run, Error> {
    let peer = setup.options.peer;
    let [elf, output, errors] =
        ["program", "peer.out", "peer.err"].map(|name| setup.scratch.join(name));
    files::replace(&elf, setup.image.bytes(), Mode::Executable).map_err(|error| error.cause)?;

    let lockstep = setup.options.lockstep;
    if peer == Peer::Spike && !lockstep {
        require_first_step(setup, &elf)?;
    }
    let mut command = command(setup, &elf, lockstep);
    command.current_dir(tempfile::tempdir_in(setup.scratch)?.keep());
    command.stdin(File::open(&setup.input)?).stdout(File::create(&output)?);
    command.stderr(if lockstep { Stdio::piped() } else { File::create(&errors)?.into() });
    let mut child =
        command.spawn().map_err(|error| peer.not_started(setup.image.arch().xlen, error))?;

    let (must_stop, started) = (AtomicBool::new(false), Instant::now());
    let interrupt = setup.options.limits.interrupt.as_ref();
    let interrupted = || interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed));
    let pipe = child.stderr.take();
    let (status, difference) = thread::scope(|scope| {
        let watcher = pipe.map(|pipe| {
            scope.spawn(|| {
                let mut log = Log::new(
                    peer,
                    setup.uses(Extension::F),
                    Box::new(BufReader::with_capacity(1 << 16, pipe)),
                );
                let found = watch(&mut log);
                // A peer whose log has ended is about to give its status.
                let lets_peer_finish =
                    found.as_ref().is_ok_and(|it| it.as_ref().is_none_or(Difference::is_early_end));
                must_stop.store(!lets_peer_finish, Ordering::Relaxed);
                log.drain();
                found
            })
        });
        let status = wait(&mut child, || {
            must_stop.load(Ordering::Relaxed)
                || interrupted()
                || started.elapsed() > bounds.time
                || output.metadata().is_ok_and(|found| found.len() > bounds.output + (1 << 20))
        });
        let join = |watcher: thread::ScopedJoinHandle<_>| watcher.join().expect("it cannot panic");
        (status, watcher.map_or(Ok(None), join))
    });
    if interrupted() {
        return Err(Error::Interrupted);
    }
    if peer == Peer::Qemu && !lockstep {
        require_first_block(&errors)?;
    }
    Ok(Run { status: status?.map(shell_status), output, difference: difference? })
}

/// Fails unless QEMU has logged that it translated the code at the entry. A peer that gives up
/// has a status and an empty output like any program, so only its log shows that it started.
fn require_first_block(errors: &Path) -> Result<(), Error> {
    let mut head = Vec::new();
    File::open(errors)?.take(1 << 16).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head);
    if head.lines().any(|line| line.starts_with("IN:")) {
        return Ok(());
    }
    Err(Error::PeerFailed(Peer::Qemu, head.lines().next().unwrap_or("it gave no reason").into()))
}

/// Fails unless the peer logs an instruction of the program. Spike logs all of them or none, so it
/// is started once more just for this.
fn require_first_step(setup: &Setup, elf: &Path) -> Result<(), Error> {
    let peer = setup.options.peer;
    let mut command = command(setup, elf, true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child =
        command.spawn().map_err(|error| peer.not_started(setup.image.arch().xlen, error))?;
    let pipe = child.stderr.take().expect("it is piped");
    let mut log = Log::new(peer, false, Box::new(BufReader::new(pipe)));
    let has_started = match setup.is_bare_metal {
        true => log.skip_to(setup.image.entry).is_some(),
        false => log.next().is_some(),
    };
    child.kill()?;
    child.wait()?;
    has_started.then_some(()).ok_or_else(|| Error::PeerFailed(peer, log.first_line().into()))
}

fn command(setup: &Setup, elf: &Path, logs_every_step: bool) -> Command {
    let options = setup.options;
    let arch = setup.image.arch();
    let vlen = setup.uses(Extension::Zve32x).then_some(options.vlen.bits());
    let mut command = Command::new(options.peer.program(arch.xlen));
    // The guest of QEMU sees its environment. Spike looks for `dtc` on the PATH.
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    match options.peer {
        Peer::Qemu => {
            // These are asked for only if they are needed, as older versions lack them.
            let vectors = vlen.map(|vlen| format!(",v=true,vext_spec=v1.0,vlen={vlen}"));
            let zicond = setup.uses(Extension::Zicond).then(|| ",zicond=true".to_owned());
            let extras: String = vectors.into_iter().chain(zicond).collect();
            if !extras.is_empty() {
                command.args(["-cpu", &format!("rv{}{extras}", arch.xlen.bits())]);
            }
            if arch.xlen == Xlen::Rv64 {
                // This keeps the stack in the 4 GiB that rvkit's guests have.
                command.args(["-R", "0x100000000"]);
            }
            if logs_every_step {
                // QEMU 8.1 renamed the option, and each version ignores the other's variable.
                command.envs([("QEMU_SINGLESTEP", "1"), ("QEMU_ONE_INSN_PER_TB", "1")]);
                let items =
                    if setup.uses(Extension::F) { "cpu,fpu,nochain" } else { "cpu,nochain" };
                command.args(["-d", items, "-D", "/dev/stderr"]);
            } else {
                command.args(["-d", "in_asm", "-dfilter", &format!("{:#x}+1", setup.image.entry)]);
            }
            let (name, args) = options.args.split_at(options.args.len().min(1));
            command.args(name.iter().flat_map(|name| ["-0".as_ref(), name.as_os_str()]));
            command.arg(elf).args(args);
        }
        Peer::Spike => {
            let vectors = vlen.map(|vlen| format!("_zve32x_zvl{vlen}b")).unwrap_or_default();
            let scalar = arch.without(Extension::Zve32x);
            command.arg(format!("--isa={scalar}_zicclsm_zicntr_zifencei{vectors}"));
            // rvkit has no supervisor mode, which would show in `mstatus`.
            command.args(setup.is_bare_metal.then_some("--priv=mu"));
            if logs_every_step {
                command.args(["--log-commits", "--log=/dev/stderr"]);
            }
            command.arg(elf);
        }
    }
    command
}
