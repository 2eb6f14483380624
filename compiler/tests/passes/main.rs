//! IR-to-IR file tests. `PASS/NAME.ir` holds a module, a line `; becomes`, and what the pass makes
//! of the module. A comment `; then: PASS...` names passes to run after it, and `; for size` picks
//! `-Os`. A module in `invalid/` is followed by the error that it gives.
//!
//! `RVKIT_BLESS=1 cargo test -p rvkit-compiler --test passes` rewrites the expectations.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use rvkit_compiler::ir::{Module, parse, verify};
use rvkit_compiler::opt::{Level, Options, PASSES, Pass, Target};

const SEPARATOR: &str = "\n; becomes\n";

fn main() {
    let mut folders: Vec<_> = PASSES.iter().map(|pass| pass.name).chain(["invalid"]).collect();
    folders.sort_unstable();
    folders.dedup();
    let all: Vec<_> = folders.iter().flat_map(|folder| files(folder)).collect();
    let damaged = Trial::test("damaged_text", move || damaged_text_never_panics(&all));
    let trials = folders.into_iter().flat_map(|folder| {
        files(folder).into_iter().map(move |path| {
            let name = format!("{folder}/{}", path.file_stem().unwrap().display());
            Trial::test(name, move || check(folder, &path))
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.chain([damaged]).collect()).exit();
}

fn files(folder: &str) -> Vec<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(folder);
    let entries = fs::read_dir(&path).unwrap_or_else(|_| panic!("`{folder}` has no tests"));
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn check(folder: &str, path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
    let actual = match read(input) {
        Err(error) if folder == "invalid" => format!("{error}\n"),
        module => optimized(folder, input, module?)?,
    };
    if env::var_os("RVKIT_BLESS").is_some() {
        fs::write(path, [input, SEPARATOR, &actual].concat())?;
    } else if actual != expected {
        return Err(format!("expected:\n{expected}\nactual:\n{actual}").into());
    }
    Ok(())
}

/// Whatever is still accepted must also print.
fn damaged_text_never_panics(paths: &[PathBuf]) -> Result<(), Failed> {
    let mut refused = 0;
    for path in paths {
        let (text, mut random) = (fs::read_to_string(path)?, fastrand::Rng::with_seed(1));
        let whole = text.split(SEPARATOR).next().unwrap_or_default().as_bytes();
        for _ in 0..100 {
            let mut bytes = whole.to_vec();
            let [to, from] = [(); 2].map(|()| random.usize(..whole.len()));
            let [cut, pasted] = [to, from].map(|at| at..whole.len().min(at + random.usize(..4)));
            bytes.splice(cut, whole[pasted].iter().copied());
            let printed = read(&String::from_utf8_lossy(&bytes)).map(|module| module.to_string());
            refused += usize::from(printed.is_err());
        }
    }
    assert!(refused > 0);
    Ok(())
}

fn read(text: &str) -> Result<Module, Box<dyn Error>> {
    let module = parse(text)?;
    verify(&module)?;
    Ok(module)
}

fn optimized(first: &str, input: &str, mut module: Module) -> Result<String, Failed> {
    let level =
        if input.lines().any(|line| line == "; for size") { Level::Size } else { Level::Speed };
    let target = Target { multiply_high: true, jump_tables: true, vectors: true };
    let options = Options { level, target, ..Options::default() };
    let later = input
        .lines()
        .filter_map(|line| line.strip_prefix("; then:"))
        .flat_map(str::split_whitespace);
    for name in [first].into_iter().chain(later) {
        let pass = Pass::named(name).ok_or(format!("there is no pass `{name}`"))?;
        pass.run(&mut module, &options);
        verify(&module)?;
    }
    let text = module.to_string();
    assert_eq!(read(&text)?.to_string(), text, "the text must parse back to itself");
    Ok(text)
}
