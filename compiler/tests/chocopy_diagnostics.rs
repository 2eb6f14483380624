//! Every ChocoPy diagnostic as the user sees it, and the limits on nesting.
//!
//! Each fixture in `chocopy_diagnostics/` has its messages beside it; `cargo insta review` renews
//! them.

use std::path::Path;

use rvkit_compiler::pipeline::Language;
use rvkit_source::{Diagnostic, SourceMap};

/// The errors in `text`, or else its lints.
fn diagnose(name: &str, text: impl Into<Vec<u8>>) -> (SourceMap, Vec<Diagnostic>) {
    let mut sources = SourceMap::new();
    let file = sources.add(name, text);
    let found = match Language::ChocoPy.analyze(&sources, file) {
        Ok((tree, _)) => tree.lints(),
        Err(errors) => errors,
    };
    (sources, found)
}

fn fixtures() -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/chocopy_diagnostics");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let programs = paths.filter(|path| path.extension().is_some_and(|it| it == "py"));
    let read = |path: std::path::PathBuf| {
        (path.file_stem().unwrap().to_string_lossy().into_owned(), std::fs::read(&path).unwrap())
    };
    let mut fixtures: Vec<_> = programs.map(read).collect();
    fixtures.sort();
    fixtures
}

#[test]
fn messages_match_their_snapshots() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("chocopy_diagnostics");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for (name, text) in fixtures() {
        let (sources, found) = diagnose(&format!("{name}.py"), text);
        let rendered: Vec<_> = found.iter().map(|it| it.render(&sources, false)).collect();
        settings.bind(|| insta::assert_snapshot!(name, rendered.join("\n\n")));
    }
}

#[test]
fn excessive_nesting_or_size_is_one_error() {
    let staircase: String = (0..300).map(|depth| " ".repeat(depth) + "if True:\n").collect();
    let classes = (1..300).map(|n| format!("class C{n}(C{}):\n pass\n", n - 1));
    let cases = [
        ("(".repeat(100_000), "nested more than 200 deep"),
        ("-".repeat(100_000) + "1", "nested more than 200 deep"),
        (format!("x: {}", "[".repeat(100_000)), "nested more than 200 deep"),
        (staircase + &" ".repeat(300) + "pass", "nested more than 200 deep"),
        (" ".repeat(17 << 20), "limit of 16 MiB"),
        ("1+".repeat(100_000) + "1", "more than 1000 operators"),
        (format!("a{}", ".b".repeat(100_000)), "more than 1000 operators"),
        ("class C0(object):\n pass\n".to_owned() + &classes.collect::<String>(), "at most 200"),
    ];
    for (text, cause) in cases {
        let (_, found) = diagnose("deep.py", text);
        assert!(matches!(&found[..], [only] if only.message.contains(cause)), "{cause}: {found:?}");
    }
}

#[test]
fn damaged_files_give_messages_that_lie_within_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (_, text) in fixtures() {
        for _ in 0..200 {
            let mut text = text.clone();
            for _ in 0..rng.usize(1..6) {
                let (from, to) = (rng.usize(..text.len()), rng.usize(..text.len()));
                let piece = text[from..text.len().min(from + rng.usize(..12))].to_vec();
                text.splice(to..text.len().min(to + rng.usize(..12)), piece);
            }
            let length = text.len() as u32;
            for span in diagnose("damaged.py", text).1.iter().map(|it| it.span.unwrap()) {
                assert!(span.start <= span.end && span.end <= length);
            }
        }
    }
}
