//! Each file in `errors/` is built, and what is said of it is a snapshot.

use crate::build;

macro_rules! snapshots {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let built = build(include_str!(concat!("errors/", stringify!($name), ".s")));
            insta::with_settings!({ snapshot_path => "errors", prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(stringify!($name), built.messages);
            });
        }
    )*};
}

snapshots!(operands mnemonics macros sections symbols duplicates conflict unknown_call surprises preprocessor);
