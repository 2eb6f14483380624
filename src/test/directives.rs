//! `CHECK` and `RUN` lines in a program's comments, as LLVM's lit and FileCheck read them.
//! No shell is run: a `RUN` line only says what the input is, and which tool's output is checked.

use regex_lite::Regex;

/// What a program says of its own output.
#[derive(Clone, Debug)]
pub(super) struct Directives {
    pub checks: Vec<Check>,
    pub tool: Tool,
    pub input: Option<Vec<u8>>,
}

/// Whose output the checks describe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    /// The program's own.
    Program,
    /// That of Edinburgh's `riscv-interpreter`, which adds the status to it.
    Interpreter,
    /// That of `choco-opt` with these passes, where the program is not run.
    Passes(String),
}

#[derive(Clone, Debug)]
pub(super) struct Check {
    line: usize,
    kind: Kind,
    written: String,
    pattern: Regex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Later,
    NextLine,
    SameLine,
    EmptyLine,
    Absent,
}

/// A line of the program, and what is wrong there.
pub(super) type Complaint = (usize, String);

impl Directives {
    /// The directives in `source`, if it has any `CHECK` line.
    pub fn parse(source: &str) -> Result<Option<Directives>, Complaint> {
        let (mut checks, mut runs) = (Vec::new(), Vec::new());
        for (line, text) in (1..).zip(source.lines()) {
            match directive(text) {
                Some(("RUN", command)) => runs.push((line, command)),
                Some((name, pattern)) => {
                    checks.push(Check::new(line, name, pattern).map_err(|why| (line, why))?);
                }
                None => {}
            }
        }
        if checks.is_empty() {
            return Ok(None);
        }
        // The course's tests also hold the same checks against Python.
        let run = runs.iter().find(|(_, command)| !command.contains("python")).or(runs.first());
        let (tool, input) = match run {
            Some(&(line, command)) => parse_run(command).map_err(|why| (line, why))?,
            None => (Tool::Program, None),
        };
        Ok(Some(Directives { checks, tool, input }))
    }

    /// The first check that `output` fails.
    pub fn verify(&self, output: &str) -> Result<(), Complaint> {
        let (mut at, mut absent) = (0, Vec::new());
        for check in &self.checks {
            if check.kind == Kind::Absent {
                absent.push(check);
                continue;
            }
            let found = check.find(output, at).ok_or_else(|| check.complaint("does not match"))?;
            require_absent(absent.drain(..), &output[at..found.start])?;
            at = found.end;
        }
        require_absent(absent, &output[at..])
    }
}

/// Whether `source` has a `CHECK` line.
pub(super) fn are_in(source: &str) -> bool {
    let is_check = |line| directive(line).is_some_and(|(name, _)| name != "RUN");
    source.contains("CHECK") && source.lines().any(is_check)
}

/// The name and the text of a directive that opens a comment.
fn directive(line: &str) -> Option<(&str, &str)> {
    line.match_indices(['#', ';', '/']).find_map(|(at, _)| {
        let comment = line[at + 1..].trim_start();
        let length = comment.find(|c: char| !(c.is_ascii_uppercase() || c == '-'))?;
        let (name, text) = (&comment[..length], comment[length..].strip_prefix(':')?);
        (matches!(name, "RUN" | "CHECK") || name.starts_with("CHECK-")).then(|| (name, text.trim()))
    })
}

fn parse_run(command: &str) -> Result<(Tool, Option<Vec<u8>>), String> {
    let words = shlex::split(command).ok_or("this RUN line has an unclosed quote")?;
    let (mut tool, mut input) = (Tool::Program, None);
    for command in words.split(|word| word == "|" || word == "&&") {
        let words: Vec<&str> = command.iter().map(String::as_str).collect();
        match words[..] {
            ["echo", "-n", ref text @ ..] => input = Some(text.join(" ")),
            ["echo", "-e", ref text @ ..] | ["echo" | "printf", ref text @ ..] => {
                let end = if words[0] == "echo" { "\n" } else { "" };
                input = Some(text.join(" ").replace("\\n", "\n") + end);
            }
            ["choco-opt", "-p", passes, "%s"] => tool = Tool::Passes(passes.into()),
            ["riscv-interpreter", _] => tool = Tool::Interpreter,
            ["choco-opt" | "filecheck" | "FileCheck" | "python3" | "python", ..] => {}
            _ => return Err(format!("no shell is run, so `{}` cannot be", words.join(" "))),
        }
    }
    Ok((tool, input.map(String::into_bytes)))
}

impl Check {
    fn new(line: usize, name: &str, text: &str) -> Result<Check, String> {
        let kind = match name {
            "CHECK" | "CHECK-LABEL" => Kind::Later,
            "CHECK-NEXT" => Kind::NextLine,
            "CHECK-SAME" => Kind::SameLine,
            "CHECK-EMPTY" => Kind::EmptyLine,
            "CHECK-NOT" => Kind::Absent,
            _ => return Err(format!("{name} is not supported")),
        };
        if text.is_empty() != (kind == Kind::EmptyLine) {
            return Err(format!(
                "{name} takes {} pattern",
                if text.is_empty() { "a" } else { "no" }
            ));
        }
        let pattern = Regex::new(&translate(text)?).map_err(|error| error.to_string())?;
        Ok(Check { line, kind, written: format!("{name}: {text}"), pattern })
    }

    /// The match after one that ended at `at`.
    fn find(&self, output: &str, at: usize) -> Option<std::ops::Range<usize>> {
        let line_end = |from| output[from..].find('\n').map_or(output.len(), |end| from + end);
        let (start, end) = match self.kind {
            Kind::Later | Kind::Absent => (at, output.len()),
            Kind::SameLine => (at, line_end(at)),
            Kind::NextLine | Kind::EmptyLine => {
                let start = Some(line_end(at) + 1).filter(|&start| start <= output.len())?;
                (start, line_end(start))
            }
        };
        let found = self.pattern.find_at(&output[..end], start)?;
        (self.kind != Kind::EmptyLine || start == end).then(|| found.range())
    }

    fn complaint(&self, what: &str) -> Complaint {
        (self.line, format!("`{}` {what}", self.written))
    }
}

fn require_absent<'a>(
    checks: impl IntoIterator<Item = &'a Check>,
    text: &str,
) -> Result<(), Complaint> {
    let present = checks.into_iter().find(|check| check.pattern.is_match(text));
    present.map_or(Ok(()), |check| Err(check.complaint("matches")))
}

/// A pattern as a regular expression: text stands for itself, with any run of blanks for any
/// other, but between `{{` and `}}`.
fn translate(mut text: &str) -> Result<String, String> {
    let literal = |text: &str| {
        let words: Vec<String> = text.split([' ', '\t']).map(regex_lite::escape).collect();
        let is_kept =
            |&(at, word): &(usize, &String)| !word.is_empty() || at == 0 || at + 1 == words.len();
        let kept: Vec<&str> = words.iter().enumerate().filter(is_kept).map(|(_, w)| &**w).collect();
        kept.join("[ \t]+")
    };
    let mut pattern = String::from("(?m)");
    while let Some((before, rest)) = text.split_once("{{") {
        let (expression, after) = rest.split_once("}}").ok_or("`{{` has no `}}`")?;
        pattern += &format!("{}(?:{expression})", literal(before));
        text = after;
    }
    Ok(pattern + &literal(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing_line(source: &str, output: &str) -> Option<usize> {
        Directives::parse(source).unwrap().unwrap().verify(output).err().map(|(line, _)| line)
    }

    #[test]
    fn checks_match_in_order() {
        let source = "# CHECK: a  b\n; CHECK-NEXT: c{{[0-9]+}}\n// CHECK-NOT: x\nnop # CHECK: (d)";
        assert_eq!(failing_line(source, "-a\tb-\nc12\n\n(d) x"), None);
        assert_eq!(failing_line(source, "ab\nc12\n(d)"), Some(1));
        assert_eq!(failing_line(source, "a b\n\nc12\n(d)"), Some(2));
        assert_eq!(failing_line(source, "a b\nc1\nx\n(d)"), Some(3));
        assert_eq!(failing_line(source, "(d) a b\nc1"), Some(4));
    }

    #[test]
    fn a_run_line_gives_the_input() {
        let source = "# RUN: echo 1 | python3 %s | filecheck %s\n\
            # RUN: choco-opt -p all -t riscv %s > %t && echo \"a b\" | riscv-interpreter %t | filecheck %s\n\
            # CHECK: a";
        let found = Directives::parse(source).unwrap().unwrap();
        assert_eq!((found.tool, found.input), (Tool::Interpreter, Some(b"a b\n".to_vec())));
        assert_eq!(Directives::parse("# CHECK: a\n# RUN: make %s").unwrap_err().0, 2);
    }
}
