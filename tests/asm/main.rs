//! The assembler, linker and disassembler against GNU binutils, gcc, clang, lld and QEMU.

mod random;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::Failed;
use support::{GCC, GNU_AS, GNU_LD, QEMU, output, rvkit, stdout, trial};
use tempfile::TempDir;

const OBJDUMP: &str = "riscv64-unknown-elf-objdump";
const READELF: &str = "riscv64-unknown-elf-readelf";
const ADDR2LINE: &str = "riscv64-unknown-elf-addr2line";
const AR: &str = "riscv64-unknown-elf-ar";
const CLANG: &str = "clang";
const LLD: &str = "ld.lld";

/// A machine, as `-march` and `-mabi` name it.
#[derive(Clone, Copy)]
struct Machine {
    march: &'static str,
    mabi: &'static str,
}

const PLAIN: Machine = Machine { march: "rv32im", mabi: "ilp32" };
const VECTORS: Machine = Machine { march: "rv32im_zve32x", mabi: "ilp32" };
const RV32IMAC: Machine = Machine { march: "rv32imac", mabi: "ilp32" };
const RV32IMAFC: Machine = Machine { march: "rv32imafc", mabi: "ilp32f" };
const RV32GC: Machine = Machine { march: "rv32imafdc", mabi: "ilp32d" };
const RV32GCB: Machine = Machine { march: "rv32imafdc_zba_zbb_zbs", mabi: "ilp32d" };
const RV64IM: Machine = Machine { march: "rv64im", mabi: "lp64" };
const RV64IMAFC: Machine = Machine { march: "rv64imafc", mabi: "lp64f" };
const RV64GC: Machine = Machine { march: "rv64imafdc", mabi: "lp64d" };
const RV64GCB: Machine = Machine { march: "rv64imafdc_zba_zbb_zbs", mabi: "lp64d" };

impl Machine {
    fn bits(self) -> u32 {
        if self.march.starts_with("rv64") { 64 } else { 32 }
    }

    fn gnu_flags(self) -> String {
        format!("-march={} -mabi={}", self.march, self.mabi)
    }

    fn emulation(self) -> String {
        format!("-m elf{}lriscv", self.bits())
    }

    fn qemu(self) -> &'static str {
        if self.bits() == 64 { "qemu-riscv64" } else { QEMU }
    }
}

type Outcome = Result<(), Failed>;

fn main() -> ExitCode {
    let binutils = [GNU_AS, GNU_LD, OBJDUMP];
    let mut trials = vec![
        trial("all_syntax_equals_gnu_as", &binutils, || {
            Work::new()?.compare_with_gnu(&fixture("syntax.s"), VECTORS)
        }),
        trial("options_equal_gnu_as", &binutils, || {
            let compare = |machine| Work::new()?.compare_with_gnu(&fixture("options.s"), machine);
            [RV32GCB, RV64GCB].into_iter().try_for_each(compare)
        }),
        trial("any_words_disassemble_and_assemble_back", &binutils, any_words),
        trial("links_an_archive_with_only_what_is_needed", &[GNU_AS, AR], archive),
        trial("runs_cpp_with_no_library", &[GCC, GNU_LD, LLD, READELF], cpp),
        trial("source_with_an_rv64_instruction_runs_with_a_note", &[], widened),
        trial("an_object_keeps_its_dialect", &[], object_dialect),
        trial("clangs_own_dialect_of_dwarf_5", &[CLANG, ADDR2LINE], clang_dwarf_5),
        trial("reads_compressed_debug_sections", &[GCC, ADDR2LINE], compressed_debug_sections),
        trial("lines_and_frames_are_read_by_binutils", &[READELF, ADDR2LINE], debug_information),
    ];
    for machine in [VECTORS, RV32GC, RV32GCB, RV64IM, RV64GC, RV64GCB] {
        let name = format!("every_instruction_of_{}_equals_gnu_as", machine.march);
        trials.push(trial(name, &binutils, move || every_instruction(machine)));
    }
    for machine in [PLAIN, RV32IMAC, RV32IMAFC, RV32GC, RV64IM, RV64IMAFC, RV64GC] {
        let name = format!("links_picolibc_for_{}", machine.march);
        trials.push(trial(name, &[GCC, machine.qemu()], move || picolibc(machine)));
    }
    for program in ["mix", "far", "sort", "real"] {
        for (compiler, machine, flags) in [
            (GCC, PLAIN, "-O0 -g"),
            (GCC, PLAIN, "-O2 -g -ffunction-sections -fdata-sections"),
            (GCC, RV32IMAC, "-Os -mcmodel=medany -fcommon"),
            (GCC, RV32GC, "-O2 -g"),
            (GCC, RV64GC, "-O0 -g"),
            (GCC, RV64GC, "-O2 -g -fPIE -ffunction-sections"),
            (CLANG, PLAIN, "-O0"),
            (CLANG, RV32IMAFC, "-O2 -gdwarf-4"),
            (CLANG, RV64IMAFC, "-O2 -gdwarf-4 -mcmodel=medany"),
        ] {
            let name = format!(
                "{}_{program}_{}{}",
                compiler.rsplit('-').next().unwrap_or_default(),
                machine.march,
                flags.replace(' ', "")
            );
            let tools = [compiler, GCC, GNU_AS, GNU_LD, OBJDUMP, READELF, LLD, machine.qemu()];
            trials.push(trial(name, &tools, move || compiled(program, compiler, machine, flags)));
        }
    }
    support::main(trials)
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/asm").join(name)
}

/// A folder in which tools run.
struct Work(TempDir);

impl Work {
    fn new() -> Result<Work, Failed> {
        Ok(Work(TempDir::new()?))
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf, Failed> {
        let path = self.0.path().join(name);
        fs::write(&path, text)?;
        Ok(path)
    }

    /// `tool` with `words` and then `paths`.
    fn command(&self, tool: &str, words: &str, paths: &[&Path]) -> Command {
        let mut command = if tool == "rvkit" { rvkit([""; 0]) } else { Command::new(tool) };
        command.current_dir(&self.0).args(words.split_whitespace()).args(paths);
        command
    }

    fn run(&self, tool: &str, words: &str, paths: &[&Path]) -> Result<String, Failed> {
        stdout(&mut self.command(tool, words, paths))
    }

    /// What a program prints, and its status.
    fn execute(&self, tool: &str, words: &str) -> Result<(String, Option<i32>), Failed> {
        let ran = output(&mut self.command(tool, words, &[]), b"")?;
        Ok((String::from_utf8_lossy(&ran.stdout).into_owned(), ran.status.code()))
    }

    /// The contents of the sections that are loaded, as text.
    fn contents(&self, file: &str) -> Result<Vec<String>, Failed> {
        let dump = self.run(OBJDUMP, &format!("-s {file}"), &[])?;
        let is_loaded = |section: &&str| {
            [".text", ".data", ".rodata", ".sdata", ".srodata"]
                .iter()
                .any(|name| section.starts_with(name))
        };
        let mut sections: Vec<&str> =
            dump.split("Contents of section ").filter(is_loaded).collect();
        sections.sort_unstable();
        Ok(sections.iter().flat_map(|section| section.lines()).map(str::to_owned).collect())
    }

    fn assert_same(&self, expected: &str, actual: &str) -> Outcome {
        let (left, right) = (self.contents(expected)?, self.contents(actual)?);
        match left.iter().zip(&right).find(|(left, right)| left != right) {
            Some((left, right)) => Err(format!("{expected}:\n{left}\n{actual}:\n{right}").into()),
            None if left.len() != right.len() || left.is_empty() => {
                Err(format!("{expected} and {actual} differ in size").into())
            }
            None => Ok(()),
        }
    }

    /// Our object, and the disassembly of GNU's, must each link to the bytes that GNU's does.
    fn compare_with_gnu(&self, source: &Path, machine: Machine) -> Outcome {
        // The older specification has Zicsr and Zifencei in the base, as rvkit does.
        let flags = format!("{} -misa-spec=2.2 -mno-relax", machine.gnu_flags());
        self.run(GNU_AS, &format!("{flags} -o gnu.o"), &[source])?;
        let Machine { march, mabi } = machine;
        let build = format!("build -c --no-relax --dialect gnu --march {march} --mabi {mabi}");
        self.run("rvkit", &format!("{build} -o ours.o"), &[source])?;
        self.write("listing.s", &self.run("rvkit", "disasm gnu.o", &[])?)?;
        self.run("rvkit", &format!("{build} -o listing.o listing.s"), &[])?;
        for name in ["gnu", "ours"] {
            let flags = "--no-relax --unresolved-symbols=ignore-all -Ttext=0x20000 -Tdata=0x80000";
            let emulation = machine.emulation();
            self.run(GNU_LD, &format!("{emulation} {flags} -o {name} {name}.o"), &[])?;
        }
        self.assert_same("gnu", "ours")?;
        // GNU as leaves distances across code to the linker, so only the linked files agree on
        // these.
        for section in [".lengths", ".debug_info"] {
            let dump = |file| self.run(READELF, &format!("-x {section} {file}"), &[]);
            let expected = dump("gnu")?;
            assert!(expected.is_empty() || expected == dump("ours")?, "{section} differs");
        }
        let flags = |file| -> Result<_, Failed> {
            let header = self.run(READELF, &format!("-h {file}"), &[])?;
            Ok(header.lines().find(|line| line.contains("Flags:")).map(str::to_owned))
        };
        assert_eq!(flags("gnu.o")?, flags("ours.o")?);
        self.assert_same("gnu.o", "ours.o")?;
        self.assert_same("gnu.o", "listing.o")
    }

    /// An executable's disassembly must build to the same bytes at the same addresses.
    fn round_trip(&self, executable: &str) -> Outcome {
        self.write("again.s", &self.run("rvkit", &format!("disasm {executable}"), &[])?)?;
        self.run("rvkit", "build again.s -o again", &[])?;
        self.assert_same(executable, "again")
    }
}

fn every_instruction(machine: Machine) -> Outcome {
    let work = Work::new()?;
    for seed in rvkit::isa::testing::seeds(1..2) {
        let source = random::instructions(seed, 30, machine.march.parse()?);
        work.compare_with_gnu(&work.write("random.s", &source)?, machine)?;
        let build = format!("build --dialect gnu --march {}", machine.march);
        work.run("rvkit", &format!("{build} random.s -o linked"), &[])?;
        work.round_trip("linked")?;
    }
    Ok(())
}

fn any_words() -> Outcome {
    let work = Work::new()?;
    work.write("words.s", &random::words(2, 4000))?;
    for march in ["rv32g", "rv32gc", "rv64gc"] {
        work.run("rvkit", &format!("build --march {march} words.s -o words"), &[])?;
        work.round_trip("words")?;
    }
    Ok(())
}

/// A compiler's output equals GNU as's, and runs the same through every pairing of the tools.
fn compiled(program: &str, compiler: &str, machine: Machine, flags: &str) -> Outcome {
    let work = Work::new()?;
    let (arch, emulation, qemu) = (machine.gnu_flags(), machine.emulation(), machine.qemu());
    // GNU as 2.40 knows neither clang's `.addrsig` nor its folders in DWARF 4.
    let target = match compiler {
        GCC => String::new(),
        _ => format!("--target=riscv{} -fno-addrsig -fno-dwarf-directory-asm", machine.bits()),
    };
    let words = format!("{arch} {target} {flags} -ffreestanding -S -o program.s");
    work.run(compiler, &words, &[&fixture(&format!("c/{program}.c"))])?;
    work.compare_with_gnu(Path::new("program.s"), machine)?;

    let libgcc = work.run(GCC, &format!("{arch} -print-libgcc-file-name"), &[])?;
    let libgcc = [Path::new(libgcc.trim())];
    work.run(GNU_AS, &format!("{arch} -o relaxed.o program.s"), &[])?;
    work.run(GNU_LD, &format!("{emulation} -o expected relaxed.o"), &libgcc)?;
    let expected = work.execute(qemu, "expected")?;
    assert!(expected.0.len() > 5, "{expected:?}");
    for (linker, words) in [
        (GNU_LD, format!("{emulation} ours.o").as_str()),
        (LLD, "ours.o"),
        ("rvkit", "build relaxed.o"),
        ("rvkit", "build ours.o"),
        ("rvkit", "build program.s"),
    ] {
        work.run(linker, &format!("{words} -o actual"), &libgcc)?;
        assert_eq!(work.execute(qemu, "actual")?, expected, "{linker} {words}");
    }
    let complaints = |file: &str| {
        output(&mut work.command(READELF, &format!("-aW --debug-dump {file}"), &[]), b"")
    };
    // readelf misreads clang's location lists, whoever links them.
    if complaints("expected")?.stderr.is_empty() {
        assert_eq!(String::from_utf8_lossy(&complaints("actual")?.stderr), "");
    }
    work.round_trip("actual")
}

fn archive() -> Outcome {
    let work = Work::new()?;
    for (name, text) in [
        ("leaf", ".globl leaf\nleaf: li a0, 9\nret\n"),
        ("unused", ".globl unused\nunused: call nowhere\n"),
        ("middle", ".globl middle\nmiddle: tail leaf\n"),
        ("later", ".globl leaf\nleaf: li a0, 1\nret\n"),
    ] {
        work.write("member.s", text)?;
        work.run("rvkit", &format!("build -c member.s -o {name}.o"), &[])?;
    }
    work.run(AR, "rcs library.a leaf.o unused.o middle.o later.o", &[])?;
    work.run(AR, "rcS no-index.a leaf.o unused.o middle.o later.o", &[])?;
    work.write("main.s", ".globl main\nmain: tail middle\n")?;
    assert_eq!(work.execute("rvkit", "run library.a main.s")?.1, Some(9));
    assert_eq!(work.execute("rvkit", "run main.s no-index.a")?.1, Some(9));

    // Source that names no width takes the library's.
    work.write("wide.s", ".globl middle\nmiddle: li a0, 5\nret\n")?;
    work.run("rvkit", "build -c --march rv64g wide.s -o wide.o", &[])?;
    work.run(AR, "rcs wide.a wide.o", &[])?;
    assert_eq!(work.execute("rvkit", "run main.s wide.a")?.1, Some(5));
    Ok(())
}

/// Two files share a template and an inline variable, and have constructors and thread-local data.
fn cpp() -> Outcome {
    let work = Work::new()?;
    for (name, flag) in [("first", "-DWITH_MAIN"), ("second", "")] {
        let flags = format!(
            "{} -std=c++17 -fno-exceptions -fno-threadsafe-statics {flag}",
            PLAIN.gnu_flags()
        );
        let source = fixture("c/shared.cc");
        work.run(GCC, &format!("{flags} -S -o {name}.s"), &[&source])?;
        work.run(GCC, &format!("{flags} -c -o {name}.gnu.o"), &[&source])?;
        work.run("rvkit", &format!("build -c {name}.s -o {name}.o"), &[])?;
    }
    for extension in ["s", "gnu.o", "o"] {
        let words = format!("run first.{extension} second.{extension}");
        assert_eq!(work.execute("rvkit", &words)?.1, Some(56), "{extension}");
    }
    assert!(work.run(READELF, "-g first.o", &[])?.contains("COMDAT group"));
    for linker in [GNU_LD, LLD] {
        work.run(linker, "-m elf32lriscv -e main first.o second.gnu.o", &[])?;
    }
    Ok(())
}

/// GNU as refuses this output, so there is nothing to compare it with.
fn clang_dwarf_5() -> Outcome {
    let work = Work::new()?;
    let flags = "--target=riscv32-unknown-elf -march=rv32im -O2 -gdwarf-5 -S -o sort.s";
    work.run(CLANG, flags, &[&fixture("c/sort.c")])?;
    work.run("rvkit", "build sort.s -o sort", &[])?;
    assert_eq!(work.run(ADDR2LINE, "-fs -e sort 0x10000", &[])?, "main\nsort.c:21\n");
    assert_eq!(work.execute("rvkit", "run sort")?.1, Some(2));
    Ok(())
}

fn widened() -> Outcome {
    let work = Work::new()?;
    let source = ".globl main\nmain: li a0, 7 << 40\nsd a0, -8(sp)\nlbu a0, -3(sp)\nret\n";
    work.write("wide.s", source)?;
    let ran = output(&mut work.command("rvkit", "run wide.s", &[]), b"")?;
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(said.starts_with("note: `sd`") && said.contains("wide.s:3:1"), "{said}");
    assert_eq!(ran.status.code(), Some(7));
    work.run("rvkit", "build wide.s -o wide", &[])?;
    assert_eq!(work.execute("rvkit", "run --march rv32g wide")?.1, Some(125));
    Ok(())
}

fn object_dialect() -> Outcome {
    let work = Work::new()?;
    work.write("venus.s", "li a0, 1\nli a1, 42\necall\nli a0, 10\necall\n")?;
    work.run("rvkit", "build -c venus.s -o venus.o", &[])?;
    assert_eq!(work.execute("rvkit", "run venus.o")?, ("42".to_owned(), Some(0)));
    assert_eq!(work.execute("rvkit", "run --dialect gnu venus.o")?.1, Some(125));
    Ok(())
}

fn compressed_debug_sections() -> Outcome {
    let work = Work::new()?;
    for (machine, format) in [(PLAIN, "zlib"), (PLAIN, "zlib-gnu"), (RV64GC, "zlib")] {
        let flags = format!("{} -g -gz={format} -ffreestanding -c -o sort.o", machine.gnu_flags());
        work.run(GCC, &flags, &[&fixture("c/sort.c")])?;
        let libgcc = work.run(GCC, &format!("{flags} -print-libgcc-file-name"), &[])?;
        work.run("rvkit", "build sort.o -o sort", &[Path::new(libgcc.trim())])?;
        let place = work.run(ADDR2LINE, "-fs -e sort main", &[])?;
        assert_eq!(place, "main\nsort.c:21\n", "{format}");
    }
    Ok(())
}

fn picolibc(machine: Machine) -> Outcome {
    let work = Work::new()?;
    let flags = format!("{} --specs=picolibc.specs", machine.gnu_flags());
    work.run(GCC, &format!("{flags} -O2 -S -o program.s"), &[&fixture("c/library.c")])?;
    let libgcc = work.run(GCC, &format!("{flags} -print-libgcc-file-name"), &[])?;
    let commands =
        output(&mut work.command(GCC, &format!("{flags} -### program.s"), &[]), b"")?.stderr;
    let commands = String::from_utf8_lossy(&commands);
    let folders =
        commands.split_whitespace().filter_map(|word| word.trim_matches('"').strip_prefix("-L"));
    let libc = folders
        .map(|folder| Path::new(folder).join("libc.a"))
        .find(|path| path.exists())
        .ok_or("picolibc is not installed")?;
    work.run(
        "rvkit",
        "build program.s -o program",
        &[&libc, &libc.with_file_name("libm.a"), Path::new(libgcc.trim())],
    )?;
    let expected = ("achilnoot 12 42949672960 1 0.667\n".to_owned(), Some(7));
    assert_eq!(work.execute(machine.qemu(), "program")?, expected);
    assert_eq!(work.execute("rvkit", "run program")?, expected);
    Ok(())
}

fn debug_information() -> Outcome {
    let work = Work::new()?;
    work.write("leaf.inc", "\nleaf: ret\n")?;
    let source = "\
        .globl _start
        _start: call f
        ebreak
        f: .cfi_startproc
        call leaf
        addi sp, sp, -16
        .cfi_adjust_cfa_offset 16
        sw ra, 12(sp)
        .cfi_rel_offset ra, 12
        ret
        .cfi_endproc
        .include \"leaf.inc\"";
    work.write("main.s", source)?;
    work.run("rvkit", "build main.s -o main", &[])?;
    let lines = work.run(ADDR2LINE, "-s -e main 0x10000 0x10004 0x10008 0x1000c 0x10018", &[])?;
    assert_eq!(lines, "main.s:2\nmain.s:3\nmain.s:5\nmain.s:6\nleaf.inc:2\n");
    let frames = work.run(READELF, "--debug-dump=frames-interp main", &[])?;
    let rows: Vec<Vec<&str>> =
        frames.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(
        rows.contains(&vec!["00010010", "sp+16", "u"])
            && rows.contains(&vec!["00010014", "sp+16", "c-4"]),
        "{frames}"
    );
    Ok(())
}
