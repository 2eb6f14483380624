//! Times every command and every `--emit` on three sizes of input: as a whole process, through
//! the library, and beside a peer where there is one. It prints a table of milliseconds.
//!
//! `cargo bench --bench commands -- [PART OF A COMMAND]`
//!
//! If `RVKIT` names another binary, the library is left out.

mod inputs;
#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use clap::Parser;
use clap::builder::TypedValueParser;
use rvkit::build::{Build, Stage};
use rvkit::options::{self, Building, Running};
use rvkit::run::{self, Environment};
use rvkit::sim::system::Streams;
use rvkit::toolchain::INSTALLED;
use support::{Result, fastest};

/// A command is run this many times, or as often as fits in so many seconds.
const RUNS: usize = 15;
const SECONDS: f64 = 0.5;
const GCC: &str = "riscv64-unknown-elf-gcc --specs=picolibc.specs --oslib=semihost -O2 p.c -o out";
const AS: &str = "riscv64-unknown-elf-as -march=rv32im p.s -o gnu.o";

/// Each command, with a peer's way to do the same.
const COMMANDS: &[(&str, Option<&str>)] = &[
    ("rvkit run p.py", Some("python3 p.py")),
    ("rvkit run p.py -O0", None),
    ("rvkit run p.py --check", None),
    ("rvkit run p.py --timing", None),
    ("rvkit run p.py --profile out.svg", None),
    ("rvkit run p.py --trace out", None),
    ("rvkit run p.py --pipeline out.html", None),
    ("rvkit run p.py --cache-log out.csv", None),
    ("rvkit run p.py --stats out.json", None),
    ("rvkit run p.py --gc-stress", None),
    ("rvkit run p.ast", None),
    ("rvkit run p.smpl", None),
    ("rvkit run p.smpl --target dlx", None),
    ("rvkit run p.smpl --engine ast", None),
    ("rvkit run p.s", None),
    ("rvkit run p.s --march rv64gc", None),
    ("rvkit run p.s --target bare", None),
    ("rvkit run rars.s", None),
    ("rvkit run rars.s --check", None),
    ("rvkit run paint.s --keys keys --display 256x256 --screenshot out.png", None),
    ("rvkit run random.s --board flat --signature out", None),
    ("rvkit run p.c", None),
    ("rvkit run p.elf", Some("qemu-riscv32 p.elf")),
    ("rvkit build p.py -o out", None),
    ("rvkit build p.py -Os -o out", None),
    ("rvkit build p.py --march rv32im_zve32x -o out", None),
    ("rvkit build p.s -o out", None),
    ("rvkit build p.s --emit hex", None),
    ("rvkit build p.s --emit ihex", None),
    ("rvkit build p.c -o out", Some(GCC)),
    ("rvkit build p.py --remarks -o out", None),
    ("rvkit build p.s -c -o out", Some(AS)),
    ("rvkit build p.o -o out", Some("riscv64-unknown-elf-ld -m elf32lriscv p.o -o out")),
    ("rvkit check p.py", Some("python3 -m py_compile p.py")),
    ("rvkit check p.py --recursion --naming", None),
    ("rvkit check p.smpl", None),
    ("rvkit check p.s", None),
    ("rvkit fmt --check p.py", None),
    ("rvkit fmt --check p.smpl", None),
    ("rvkit fmt --check p.s", None),
    ("rvkit disasm p.elf", Some("riscv64-unknown-elf-objdump -d p.elf")),
    ("rvkit debug p.py --script session", None),
    ("rvkit debug list.py --script steps", None),
    ("rvkit debug list.py --script back", None),
    ("rvkit debug list.py --script heap", None),
    ("rvkit debug list.py --script steps --timing", None),
    ("rvkit test p.py", None),
    ("rvkit test cases.toml --submissions class --csv out.csv --html out.html", None),
    ("rvkit test cases.toml --submissions zips --gradescope marks", None),
    ("rvkit test copies --compiler 'cp {source} {output}'", None),
    ("rvkit crosscheck p.elf --against qemu --lockstep", None),
    ("rvkit crosscheck p.elf --against-trace p.log", None),
    ("rvkit generate --march rv64gc", None),
    ("choco-opt -p all -t riscv p.py", None),
    ("riscv-interpreter p.s", None),
];

fn main() -> Result<()> {
    let wanted = support::arguments().next().unwrap_or_default();
    let scratch = tempfile::tempdir()?;
    let folders = inputs::SIZES.map(|size| scratch.path().join(size.to_string()));
    for (folder, size) in folders.iter().zip(inputs::SIZES) {
        fs::create_dir(folder)?;
        env::set_current_dir(folder)?;
        write_inputs(size)?;
    }
    let stage = options::stage();
    let stages = stage.possible_values().into_iter().flatten();
    let emits: Vec<_> =
        stages.map(|stage| format!("rvkit build p.py --emit {}", stage.get_name())).collect();
    let rows = COMMANDS.iter().copied().chain(emits.iter().map(|line| (line.as_str(), None)));

    println!("| Command | Process | Library | Peer | Peer's process |\n|---|---|---|---|---|");
    let each_size = |work: &dyn Fn() -> Result<()>| {
        let time = |folder| {
            env::set_current_dir(folder)?;
            let first = fastest(1, work)?.0;
            let runs = RUNS.min((SECONDS / first).ceil() as usize);
            let milliseconds = fastest(runs, work)?.0.min(first) * 1e3;
            Ok(format!(
                "{milliseconds:.*}",
                usize::from(milliseconds < 20.0) + usize::from(milliseconds < 0.5)
            ))
        };
        folders.iter().map(time).collect::<Result<Vec<_>>>().map(|cells| cells.join(" / "))
    };
    for (line, peer) in rows.filter(|(line, _)| line.contains(&wanted)) {
        let ours = each_size(&|| spawn(line).map(drop))?;
        let has_library = line.starts_with("rvkit") && env::var_os("RVKIT").is_none();
        let job = Job::try_parse_from(line.split(' ')).ok().filter(|_| has_library);
        let library = job.map(|job| each_size(&|| job.call())).transpose()?.unwrap_or_default();
        let theirs =
            peer.map(|peer| each_size(&|| spawn(peer).map(drop))).transpose()?.unwrap_or_default();
        let peer = peer.and_then(|peer| peer.split(' ').next()).unwrap_or_default();
        println!(
            "| `{line}` | {ours} | {library} | {} | {theirs} |",
            peer.replace("riscv64-unknown-elf-", "GNU ")
        );
    }
    Ok(())
}

fn write_inputs(size: usize) -> Result<()> {
    fs::write("p.py", inputs::chocopy(size))?;
    fs::write("p.smpl", inputs::smpl(size))?;
    fs::write("p.s", inputs::assembly(size))?;
    fs::write("p.c", inputs::c(size))?;
    fs::write("rars.s", inputs::teaching(size))?;
    fs::write("paint.s", inputs::painter(size))?;
    fs::write("keys", inputs::keys(size))?;
    fs::write("list.py", inputs::linked_list(size))?;
    fs::write("session", "continue\nreverse-step\nbt\n")?;
    let to_the_end = "break done\ncontinue\n".to_owned();
    fs::write("steps", "step\n".repeat(10 * size + 1))?;
    fs::write("back", to_the_end.clone() + &"reverse-step\n".repeat(10 * size + 1))?;
    fs::write("heap", to_the_end + &"info heap\n".repeat(10))?;
    write_class(size + 1)?;
    for line in [
        "rvkit fmt p.py p.smpl p.s",
        "rvkit build p.py -o p.elf",
        "rvkit build p.py --emit ast-json -o p.ast",
        "rvkit build p.s -c -o p.o",
        "rvkit run p.elf --trace p.log",
        &format!("rvkit generate --length {} -o random.s", 15 * size + 1),
    ] {
        spawn(line)?;
    }
    Ok(fs::write("p.out", spawn("python3 p.py")?)?)
}

/// The work of so many `students`, plain and zipped, and as many tests for a compiler.
fn write_class(students: usize) -> Result<()> {
    fs::write("cases.toml", inputs::CASES)?;
    ["class", "zips", "copies"].into_iter().try_for_each(fs::create_dir)?;
    for student in 0..students {
        fs::write(format!("class/{student}.s"), inputs::MAXIMUM)?;
        let mut archive = zip::ZipWriter::new(fs::File::create(format!("zips/{student}.zip"))?);
        archive.start_file("maximum.s", zip::write::SimpleFileOptions::default())?;
        archive.write_all(inputs::MAXIMUM.as_bytes())?;
        archive.finish()?;
        fs::write(format!("copies/{student}.src"), inputs::assembly(1))?;
        fs::write(format!("copies/{student}.status"), "0")?;
    }
    Ok(())
}

fn spawn(line: &str) -> Result<Vec<u8>> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    let program = match words[0].as_str() {
        "rvkit" => support::binary(),
        ours @ ("choco-opt" | "riscv-interpreter") => support::binary().with_file_name(ours),
        other => other.into(),
    };
    support::succeed(Command::new(program).args(&words[1..]))
}

/// The commands that are one or two calls of the library.
#[derive(Parser)]
enum Job {
    Run {
        file: PathBuf,
        #[command(flatten)]
        build: Building,
        #[command(flatten)]
        run: Box<Running>,
    },
    Build {
        file: PathBuf,
        #[arg(short)]
        output: Option<PathBuf>,
        #[arg(short = 'c')]
        object: bool,
        #[arg(long, value_parser = options::stage())]
        emit: Option<Stage>,
        #[command(flatten)]
        build: Building,
    },
    Check {
        file: PathBuf,
    },
    Fmt {
        #[arg(long)]
        check: bool,
        file: PathBuf,
    },
    Disasm {
        file: PathBuf,
    },
    Test {
        file: PathBuf,
    },
}

impl Job {
    fn call(&self) -> Result<()> {
        use std::slice::from_ref;
        match self {
            Job::Run { file, build, run } => {
                let executable = Build::new(&build.options())
                    .compiling_with(INSTALLED)
                    .for_engine(run.engine)
                    .executable(from_ref(file))?;
                let trace = run.trace.as_deref().map(rvkit::files::create).transpose()?;
                let trace = trace.map(|file| Box::new(file) as _);
                let streams = Streams::null();
                let environment = Environment { streams, trace, ..Default::default() };
                run::run(executable, &run.options(build)?, environment)?;
            }
            Job::Build { file, emit: Some(stage), build, .. } => {
                drop(Build::new(&build.options()).emit(from_ref(file), *stage)?)
            }
            Job::Build { file, object: true, build, .. } => {
                drop(Build::new(&build.options()).object(from_ref(file))?)
            }
            Job::Build { file, build, .. } => drop(
                Build::new(&build.options())
                    .compiling_with(INSTALLED)
                    .executable(from_ref(file))?,
            ),
            Job::Check { file } => drop(Build::new(&Default::default()).check(from_ref(file))?),
            Job::Fmt { file, .. } => {
                let mut sources = rvkit::source::SourceMap::new();
                let file = sources.load(file)?;
                rvkit::format::format(&mut sources, file, Default::default())
                    .map_err(|_| "it has errors")?;
            }
            Job::Disasm { file } => drop(rvkit::asm::disassemble(&fs::read(file)?)?),
            Job::Test { file } => {
                drop(rvkit::test::Suite::find(from_ref(file), Default::default())?.run(&|_| {})?)
            }
        }
        Ok(())
    }
}
