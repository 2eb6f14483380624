//! What the common directives do.

use super::Entry;

/// Names, their operands, and what they do.
#[rustfmt::skip]
const ROWS: &[[&str; 3]] = &[
    [".text", "", "What follows is instructions."],
    [".data", "", "What follows is data that the program may change."],
    [".bss", "", "What follows is data that starts as zeros."],
    [".section", "name", "What follows goes in the section of this name."],
    [".globl .global", "label", "Lets other files use the label."],
    [".extern", "label", "Says that another file defines the label. With a size, RARS reserves room for it."],
    [".type", "label, @function", "Says what a label stands for."],
    [".size", "label, bytes", "Says how large a function or an object is."],
    [".byte", "value, …", "Stores each value in 1 byte."],
    [".half", "value, …", "Stores each value in 2 bytes."],
    [".word", "value, …", "Stores each value in 4 bytes."],
    [".dword", "value, …", "Stores each value in 8 bytes."],
    [".float", "value, …", "Stores each value in single precision, in 4 bytes."],
    [".double", "value, …", "Stores each value in double precision, in 8 bytes."],
    [".ascii", "\"text\"", "Stores the text, with no zero byte to end it."],
    [".string .asciz .asciiz", "\"text\"", "Stores the text, and a zero byte to end it."],
    [".space .zero", "bytes", "Reserves so many bytes, all zero."],
    [".align", "n", "Moves on to a multiple of 2 to the power n."],
    [".balign", "n", "Moves on to a multiple of n."],
    [".equ .eqv .set", "name, value", "Gives a value a name."],
    [".macro", "name parameters", "Starts a macro: lines that are put in place of each use of its name."],
    [".endm .end_macro", "", "Ends a macro."],
    [".rept", "count", "Repeats the lines up to .endr."],
    [".endr", "", "Ends the lines that are repeated."],
    [".else", "", "Starts the lines that are assembled if the condition of .if is false."],
    [".endif", "", "Ends the lines of an .if."],
    [".include", "\"file\"", "Puts another file's lines here."],
    [".import", "file", "Builds another file with this one, as Venus does."],
    [".option", "name", "Changes how instructions are assembled, as rvc and norvc do."],
];

pub fn entries() -> impl Iterator<Item = Entry> {
    rvkit_asm::COMMON_DIRECTIVES.iter().map(|&name| {
        let row = ROWS.iter().find(|[names, ..]| names.split(' ').any(|it| it == name));
        let &[_, operands, about] = row.unwrap_or(&[""; 3]);
        Entry::new(name, operands, about)
    })
}

#[test]
fn each_is_explained() {
    assert_eq!(entries().find(|entry| entry.about.is_empty()), None);
}
