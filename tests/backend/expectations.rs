//! Checks the code for each line of the programs in `code/` against the comment that ends the line.
//!
//! After `# asm:` come fragments of instructions, between semicolons. Each must occur in the line's
//! code, and one that starts with `no` must not. On a `def` they are about the whole function. A
//! first line `# flags:` adds options to the build.

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{rvkit, stdout};

pub fn trials() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/backend/code");
    let files =
        folder.read_dir().expect("the folder exists").map(|entry| entry.expect("it can be listed"));
    files
        .map(|file| {
            Trial::test(format!("code/{}", file.file_name().display()), move || check(&file.path()))
        })
        .collect()
}

/// An instruction, with one space after its mnemonic and one at either end.
struct Instruction {
    line: usize,
    text: String,
}

fn check(path: &Path) -> Result<(), Failed> {
    let source = std::fs::read_to_string(path)?;
    let flags = source.lines().next().and_then(|line| line.strip_prefix("# flags:")).unwrap_or("");
    let code = instructions(&stdout(
        rvkit(["build", "--emit", "asm"]).args(flags.split_whitespace()).arg(path),
    )?);
    let lines: Vec<&str> = source.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        let Some((_, expectations)) = line.split_once("# asm:") else { continue };
        let is_body = |line: &&&str| line.is_empty() || line.starts_with(' ');
        let body = if line.starts_with("def ") {
            lines[index + 1..].iter().take_while(is_body).count()
        } else {
            0
        };
        let own = code.iter().filter(|inst| (index + 1..=index + 1 + body).contains(&inst.line));
        let own: Vec<&str> = own.map(|inst| inst.text.as_str()).collect();
        for expectation in expectations.split(';').map(str::trim) {
            let banned = expectation.strip_prefix("no ");
            let fragment = format!(" {} ", banned.unwrap_or(expectation));
            if own.is_empty() || own.iter().any(|text| text.contains(&fragment)) == banned.is_some()
            {
                return Err(format!(
                    "{}:{}: expected `{expectation}` in\n{}",
                    path.display(),
                    index + 1,
                    own.join("\n")
                )
                .into());
            }
        }
    }
    Ok(())
}

/// The instructions of a listing that have a source line.
fn instructions(listing: &str) -> Vec<Instruction> {
    let mut line = 0;
    let mut code = Vec::new();
    for row in listing.lines().filter(|row| row.starts_with(' ')) {
        let words: Vec<&str> =
            row.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [".loc", _, number, ..] => line = number.parse().expect("a line number"),
            [".cfi_endproc"] => line = 0,
            [mnemonic, ..] if !mnemonic.starts_with(['.', '#']) => {
                code.push(Instruction { line, text: format!(" {} ", words.join(" ")) })
            }
            _ => {}
        }
    }
    code
}
