//! What the page's menus, forms and help list.

use rvkit_debug::debugger::COMMANDS;
use rvkit_debug::panes::LEGEND;

use crate::calls::Answer;
use crate::project::{Content, File, MAX_FILE_BYTES, Project};
use crate::session::Span;
use crate::settings::{self, Field};

messages! {
    pub struct Catalog {
        /// The first is what a newcomer sees.
        pub examples: Vec<Example>,
        pub fields: Vec<Field>,
        pub max_file_bytes: usize,
        /// Each mark of the panes, with its meaning.
        pub legend: Vec<(Span, String)>,
        /// Each command's name, how it is typed, and what it does.
        pub commands: Vec<(String, String, String)>,
    }

    pub struct Example {
        pub about: String,
        pub project: Project,
    }
}

macro_rules! examples {
    ($($file:literal $name:literal $about:literal $({ $key:literal: $value:literal })?;)*) => {
        vec![$(Example {
            about: $about.into(),
            project: Project {
                name: $name.into(),
                files: vec![File::new(
                    $file,
                    Content::Text(include_str!(concat!("../../examples/", $file)).into()),
                )],
                settings: [$(($key.into(), $value.into()))?].into(),
            },
        }),*]
    };
}

pub fn catalog((): ()) -> Answer<Catalog> {
    let examples = examples! {
        "sum.s" "Sum of an array" "A loop, a load and two calls";
        "hello.s" "Hello" "GNU syntax and Linux's calls";
        "factorial.s" "Factorial" "Recursion, the stack and input";
        "squares.s" "Two bugs" "Press Debug and Continue to find them";
        "hazards.s" "Pipeline hazards" "A stall, forwarding and a flush" { "timing": "textbook" };
        "stride.s" "Cache strides" "Hits and misses, set by set" { "timing": "textbook,dcache=64/2/16" };
        "snake.s" "Snake" "The bitmap display and the keyboard" { "display": "32x24" };
        "tasks.s" "Two tasks" "Timer interrupts in machine mode";
        "primes.py" "Primes" "ChocoPy: lists and loops";
        "calculator.py" "Calculator" "ChocoPy: classes, strings and input";
        "queens.smpl" "Queens" "Smpl: arrays and recursion";
    };
    let legend = LEGEND.iter().map(|&(mark, role, meaning)| (role.of(mark).into(), meaning.into()));
    let commands = COMMANDS.iter().map(|it| (it.names[0].into(), it.usage(), it.help.into()));
    let (legend, commands) = (legend.collect(), commands.collect());
    Ok(Catalog {
        examples,
        fields: settings::fields(),
        max_file_bytes: MAX_FILE_BYTES,
        legend,
        commands,
    })
}

#[cfg(test)]
mod tests {
    use crate::building::{Selection, check};

    #[test]
    fn every_example_builds_with_no_message() {
        for super::Example { project, .. } in super::catalog(()).unwrap().examples {
            let file = project.files[0].name.clone();
            assert_eq!(check(Selection { project, file }).unwrap().messages, []);
        }
    }
}
