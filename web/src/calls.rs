//! The table of what the page can ask.

use serde::{Deserialize, Serialize};

use crate::assist::{self, Completions, Cursor, Help, Token, Visible};
use crate::building::{self, Checked, Export, Selection};
use crate::catalog::{self, Catalog};
use crate::project::{self, File, Naming, Project, Upload};
use crate::saved::{self, Saved, Saving};
use crate::session::{self, Act, Choice, Frame, Start};
use crate::text::Bytes;

/// A reply, or a sentence that says why there is none.
pub type Answer<T> = Result<T, String>;

macro_rules! calls {
    ($($name:ident: $request:ty => $reply:ty = $function:path,)*) => {
        #[derive(Deserialize)]
        #[expect(non_camel_case_types, reason = "they are the names that the page uses")]
        enum Call {
            $($name(Box<$request>),)*
        }

        /// Answers `{"name": request}` with `{"Ok": reply}` or `{"Err": sentence}`.
        pub fn answer(call: &[u8]) -> Vec<u8> {
            match serde_json::from_slice(call) {
                $(Ok(Call::$name(request)) => to_json::<$reply>($function(*request)),)*
                Err(error) => to_json::<()>(Err(error.to_string())),
            }
        }

        #[cfg(test)]
        fn declare_calls(declarations: &mut tests::Declarations) {
            $(declarations.call::<$request, $reply>(stringify!($name));)*
        }
    };
}

calls! {
    catalog: () => Catalog = catalog::catalog,
    colour: Visible => Vec<Token> = assist::colour,
    complete: Cursor => Completions = assist::complete,
    help: Cursor => Option<Help> = assist::help,
    name: Naming => String = project::name,
    upload: Upload => File = project::upload,
    load: String => Project = saved::load,
    save: Saving => Saved = saved::save,
    link: Project => String = saved::link,
    unlink: String => Project = saved::unlink,
    check: Selection => Checked = building::check,
    format: File => String = building::format,
    export: Export => File = building::export,
    start: Start => Frame = session::start,
    act: Act => Frame = session::act,
    choices: usize => Vec<Choice> = session::choices,
    output: () => Bytes = session::output,
    written: String => Bytes = session::written,
}

fn to_json<T: Serialize>(answer: Answer<T>) -> Vec<u8> {
    serde_json::to_vec(&answer).expect("every map in a reply has strings for keys")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use ts_rs::{Config, TS, TypeVisitor};

    pub struct Declarations {
        config: Config,
        types: BTreeMap<String, String>,
        calls: String,
    }

    impl Declarations {
        pub fn call<Request: TS + 'static, Reply: TS + 'static>(&mut self, name: &str) {
            let (request, reply) = (Request::name(&self.config), Reply::name(&self.config));
            self.calls += &format!("  {name}: [{request}, {reply}];\n");
            self.visit::<Request>();
            self.visit::<Reply>();
        }
    }

    impl TypeVisitor for Declarations {
        fn visit<T: TS + 'static + ?Sized>(&mut self) {
            if T::output_path().is_none() {
                T::visit_generics(self);
            } else if self.types.insert(T::name(&self.config), T::decl(&self.config)).is_none() {
                T::visit_dependencies(self);
            }
        }
    }

    /// `RVKIT_BLESS=1` rewrites the file.
    #[test]
    fn the_page_has_the_types_of_the_calls() {
        let config = Config::new().with_large_int("number");
        let mut all = Declarations { config, types: BTreeMap::new(), calls: String::new() };
        super::declare_calls(&mut all);
        let types = String::from_iter(all.types.values().map(|it| format!("export {it}\n\n")));
        let text = format!(
            "// Written from the Rust types by `RVKIT_BLESS=1 cargo test -p rvkit-web`.\n\n\
             {types}export interface Calls {{\n{}}}\n",
            all.calls
        );
        let text = text.replace(" \n", "\n");
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/page/protocol.ts");
        if std::env::var_os("RVKIT_BLESS").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }

    #[test]
    fn a_call_that_makes_no_sense_is_refused() {
        let reply = String::from_utf8(super::answer(br#"{"fly":null}"#)).unwrap();
        assert!(reply.starts_with(r#"{"Err":"unknown variant `fly`"#), "{reply}");
    }
}
