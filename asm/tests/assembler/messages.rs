//! Each file in `errors/` is built, and what is said of it is a snapshot.

use rvkit_source::Diagnostic;

use crate::{build, build_as};

/// Makes each suggested fix in turn, and finds no error on its line afterwards.
fn assert_fixes_assemble(source: &str) {
    let built = build(source);
    for (span, replacement) in built.diagnostics.iter().flat_map(Diagnostic::fixes) {
        let mut fixed = source.to_owned();
        fixed.replace_range(span.range(), replacement);
        let line_at = |at: usize| fixed[..at].matches('\n').count();
        let after = build_as(Some(built.dialect), &fixed);
        let places = after.diagnostics.iter().filter(|it| it.is_error()).filter_map(|it| it.span);
        let mut lines =
            places.filter(|it| it.file == span.file).map(|it| line_at(it.range().start));
        assert!(lines.all(|line| line != line_at(span.range().start)), "{}", after.messages);
    }
}

macro_rules! snapshots {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("errors/", stringify!($name), ".s"));
            let built = build(source);
            assert_fixes_assemble(source);
            insta::with_settings!({ snapshot_path => "errors", prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(stringify!($name), built.messages);
            });
        }
    )*};
}

snapshots!(extensions operands mnemonics macros sections symbols duplicates conflict unknown_call surprises preprocessor fixes spaces);
