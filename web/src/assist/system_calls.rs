//! What the common system calls do.

use rvkit_isa::calls::CallTable::{self, *};
use rvkit_isa::{Dialect, Reg};

use super::Entry;

/// No call has a higher number.
const MAX_NUMBER: u32 = 1025;

const ANY: &[CallTable] = &[];
const TEACHING: &[CallTable] = &[Rars, Ripes, Venus, Venus164, Riscemu];

/// The tables that a row is for, the call's name there, and what it does. `{0}` is the register of
/// its first argument. The first row that fits is taken.
#[rustfmt::skip]
const ROWS: &[(&[CallTable], &str, &str)] = &[
    (ANY, "print integer", "Prints {0} as a signed number."),
    (ANY, "print unsigned", "Prints {0} as an unsigned number."),
    (ANY, "print hex", "Prints {0} in hexadecimal."),
    (ANY, "print binary", "Prints {0} in binary."),
    (ANY, "print character", "Prints the character in {0}."),
    (ANY, "print string", "Prints the string at the address in {0}, up to its zero byte."),
    (&[Ripes], "print float", "Prints the bits of {0} as a float."),
    (ANY, "print float", "Prints the float in fa0."),
    (ANY, "print double", "Prints the double in fa0."),
    (ANY, "read integer", "Reads a line, and gives its integer in a0."),
    (ANY, "read float", "Reads a line, and gives its float in fa0."),
    (ANY, "read double", "Reads a line, and gives its double in fa0."),
    (ANY, "read character", "Reads a line, and gives its first character in a0."),
    (&[Venus164], "read string", "Copies {1} bytes from the line buffer to the address in {0}."),
    (ANY, "read string", "Reads a line into the {1} bytes at the address in {0}."),
    (ANY, "fill the line buffer", "Reads a line, and gives its length in a0, or -1 at the end."),
    (ANY, "atoi", "Gives in a0 the integer in the string at the address in {0}."),
    (ANY, "sbrk", "Takes {0} bytes from the heap, and gives their address in a0."),
    (ANY, "brk", "Moves the end of the heap to the address in {0}."),
    (ANY, "allocator", "Serves malloc, calloc, realloc or free, as a6 is 1, 2, 3 or 4."),
    (&[Linux, Riscemu], "exit", "Ends the program with the status in {0}."),
    (ANY, "exit", "Ends the program with status 0."),
    (ANY, "exit with a status", "Ends the program with the status in {0}."),
    (ANY, "exit_group", "Ends the program with the status in {0}."),
    (TEACHING, "open", "Opens the file whose name is at the address in {0}, in the mode in {1}. Gives a descriptor in a0."),
    (ANY, "openat", "Opens the file whose name is at the address in {1}, with the flags in {2}; {0} is -100. Gives a descriptor in a0."),
    (ANY, "close", "Closes the descriptor in {0}."),
    (ANY, "read", "Reads up to {2} bytes from the descriptor in {0} to the address in {1}. Gives the count in a0."),
    (&[Venus], "write", "Writes {2} items of {3} bytes from the address in {1} to the descriptor in {0}."),
    (ANY, "write", "Writes {2} bytes from the address in {1} to the descriptor in {0}; 1 is the console."),
    (ANY, "seek", "Moves the descriptor in {0} by {1} bytes from the start, its position or the end, as {2} is 0, 1 or 2."),
    (ANY, "time", "Gives the milliseconds since 1970, in a0 and a1."),
    (ANY, "sleep", "Waits for {0} milliseconds."),
    (ANY, "cycle count", "Gives the number of instructions so far, in a0 and a1."),
    (ANY, "seed a generator", "Seeds the generator numbered {0} with {1}."),
    (ANY, "random integer", "Gives a random word in a0, from the generator numbered {0}."),
    (ANY, "random integer below a bound", "Gives a random number below {1} in a0, from the generator numbered {0}."),
    (ANY, "random float", "Gives a float from 0 up to 1 in fa0, from the generator numbered {0}."),
    (ANY, "random double", "Gives a double from 0 up to 1 in fa0, from the generator numbered {0}."),
];

/// The calls that have a description.
pub fn entries(dialect: Dialect) -> impl Iterator<Item = Entry> {
    let all = (0..=MAX_NUMBER).filter_map(move |number| entry(dialect, number));
    all.filter(|entry| !entry.about.is_empty())
}

pub fn entry(dialect: Dialect, number: u32) -> Option<Entry> {
    let (table, register) = (dialect.calls(), dialect.call_register());
    let name = table.name(number)?;
    let row = ROWS.iter().find(|it| it.1 == name && (it.0.is_empty() || it.0.contains(&table)));
    let arguments = Reg::ARGUMENTS.into_iter().filter(|&reg| reg != register).enumerate();
    let about = arguments.fold(row.map_or("", |it| it.2).to_owned(), |text, (index, reg)| {
        text.replace(&format!("{{{index}}}"), reg.name())
    });
    Some(Entry::new(number.to_string(), name, about))
}

/// An `ecall`, whose number may be known.
pub fn explain_ecall(dialect: Dialect, number: Option<u32>) -> Entry {
    let register = dialect.call_register();
    match number.and_then(|number| entry(dialect, number)) {
        Some(Entry { word, detail, about }) => {
            Entry::new("ecall", format!("{register} = {word}: {detail}"), about)
        }
        None => {
            let calls = entries(dialect).map(|it| format!("{} {}", it.word, it.detail));
            let calls = Vec::from_iter(calls).join(", ");
            Entry::new(
                "ecall",
                "",
                format!("Makes the call whose number is in {register}: {calls}."),
            )
        }
    }
}
