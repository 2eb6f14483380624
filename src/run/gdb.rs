//! A run that gdb drives.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::rc::Rc;

use rvkit_debug::Program;
use rvkit_debug::gdb::{Parting, serve};
use rvkit_sim::{Image, Outcome};

use super::{Environment, Error, Finished, Options, Stats, conclude, load, resume};

/// Waits for gdb on `port`, and obeys it. When gdb detaches, the program runs on to its end.
pub(super) fn run(
    image: &Image,
    port: u16,
    options: &Options,
    mut environment: Environment,
) -> Result<Finished, Error> {
    let connection = accept(port, &mut environment.streams.stderr).map_err(Error::Gdb)?;
    let machine = load(image, &options.guest, environment)?;
    let program = Rc::new(Program::new(image.clone()));
    match serve(program, machine, options.check, connection).map_err(Error::Gdb)? {
        (mut machine, Parting::Released) => {
            resume(&mut machine, image, &Options { check: false, ..options.clone() }, None)
        }
        (machine, Parting::Killed) => {
            let stats = Stats::new(&Outcome::Interrupted, machine.cpu(), None);
            conclude(&stats, options, None)?;
            Ok(Finished {
                outcome: Outcome::Interrupted,
                stats,
                report: "gdb ended the program\n".to_owned(),
            })
        }
    }
}

/// Whoever connects controls the guest and its files, so only this machine may.
fn accept(port: u16, notices: &mut impl Write) -> io::Result<TcpStream> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    writeln!(notices, "waiting for gdb: target remote {}", listener.local_addr()?)?;
    notices.flush()?;
    Ok(listener.accept()?.0)
}
