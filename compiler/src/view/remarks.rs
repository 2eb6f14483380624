//! The optimizer's remarks as text.

use rvkit_source::{SourceFile, printable};

use crate::opt::Remark;

/// How much of the source that a remark is about is quoted.
const MAX_QUOTED: usize = 32;

/// The remarks on `file`, a line each, with their places.
pub fn remark_listing(file: &SourceFile, remarks: &[Remark]) -> String {
    let path = printable(&file.path().to_string_lossy());
    let line = |remark: &Remark| {
        format!("{path}:{}: {}\n", file.position(remark.span.start), sentence(file, remark))
    };
    remarks.iter().map(line).collect()
}

/// A remark with the start of the source that it is about: "`f(x)`: call inlined".
pub(super) fn sentence(file: &SourceFile, remark: &Remark) -> String {
    let source = &file.bytes()[remark.span.range()];
    let line = source.iter().take(MAX_QUOTED).take_while(|&&byte| byte != b'\n');
    let quoted = &source[..line.count()];
    let more = if quoted.len() < source.len() { "..." } else { "" };
    format!("`{}{more}`: {}", printable(&String::from_utf8_lossy(quoted)), remark.text)
}
