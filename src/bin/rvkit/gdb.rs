//! `rvkit run --gdb`

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::rc::Rc;

use rvkit::build::Executable;
use rvkit::debug::Program;
use rvkit::debug::debugger::Launch;
use rvkit::debug::gdb::{Disconnect, serve};
use rvkit::run::{self, Environment, Finished, Loaded, Options, Stats};
use rvkit::sim::{Image, Outcome};

use crate::console;

/// Waits for gdb on `port`, and obeys it. When gdb detaches, the program runs on to its end.
pub fn run(
    executable: Executable,
    port: u16,
    options: &Options,
    environment: Environment,
) -> Result<Finished, Box<dyn Error>> {
    let Executable::RiscV(elf) = executable else {
        return Err(run::Error::NeedsRiscV("--gdb").into());
    };
    let image = Image::parse(elf).map_err(run::Error::Load)?;
    let program = Rc::new(Program::new(image.clone(), run::Disk));
    let mut loaded = Loaded::new(image, options, environment)?;
    let launch =
        Launch { unchecked: !options.check, checks: options.checks.clone(), ..Launch::default() };
    let session = accept(port)
        .and_then(|connection| serve(program, loaded.machine, launch, Box::new(connection)));
    let (machine, disconnect) = session.map_err(|error| format!("cannot talk to gdb: {error}"))?;
    loaded.machine = machine;
    match disconnect {
        Disconnect::Released => Ok(loaded.run(&Options { check: false, ..options.clone() })?),
        Disconnect::Killed => Ok(Finished {
            outcome: Outcome::Interrupted,
            stats: Stats::new(&Outcome::Interrupted, loaded.machine.cpu(), None),
            report: "gdb ended the program\n".to_owned(),
            files: Default::default(),
        }),
    }
}

/// Whoever connects controls the guest and its files, so only this machine may.
fn accept(port: u16) -> io::Result<TcpStream> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    console::tell(format_args!("waiting for gdb: target remote {}\n", listener.local_addr()?));
    Ok(listener.accept()?.0)
}
