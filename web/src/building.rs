//! Building a project: for its errors, to format it, to download it, or to run it.

use std::path::{Path, PathBuf};

use rvkit_driver::build::{Build, Executable, Failed, ImageFormat, Section};
use rvkit_driver::file_kind;
use rvkit_driver::format::CallStyle;
use rvkit_sim::Image;
use rvkit_source::{Diagnostic, MAX_RENDERED, SourceMap, Span};

use crate::calls::Answer;
use crate::project::{Content, File, Project};
use crate::settings::Options;
use crate::text::{Bytes, js_length};

messages! {
    /// A project, and the file of it that the user is looking at.
    pub struct Selection {
        pub project: Project,
        pub file: String,
    }

    pub struct Checked {
        /// That of assembly with no errors.
        pub dialect: Option<String>,
        pub messages: Vec<Message>,
    }

    pub struct Message {
        pub severity: Severity,
        pub text: String,
        pub explanations: Vec<String>,
        pub place: Option<Place>,
        /// Each is a place, and what to put there.
        pub fixes: Vec<(Place, String)>,
    }

    pub enum Severity {
        Error,
        Warning,
        Info,
    }

    pub struct Place {
        pub file: String,
        pub line: u32,
        /// These count from the start of the line.
        pub from: usize,
        pub to: usize,
    }

    pub struct Export {
        pub selection: Selection,
        pub product: Product,
    }

    pub enum Product {
        Elf,
        TextImage,
        DataImage,
    }
}

impl Selection {
    /// The project's options, and the files to build.
    pub fn plan(&self) -> Answer<(Options, Vec<PathBuf>)> {
        let options = Options::of(&self.project)?;
        let paths = self.project.program(&self.file, &options.linked)?;
        Ok((options, paths))
    }

    /// Gives `make` a build that reads the project's files.
    pub fn build<T>(&self, options: &Options, make: impl FnOnce(Build) -> T) -> T {
        make(Build::new(&options.build).reading_with(&|path: &Path| self.project.read(path)))
    }
}

/// The program that `build` makes of `paths`, or else its messages.
pub fn elf(build: &mut Build, paths: &[PathBuf]) -> Answer<Vec<u8>> {
    match build.executable(paths) {
        Ok(Executable::RiscV(elf)) => Ok(elf),
        Ok(_) => Err("The page runs only RISC-V programs.".into()),
        Err(Failed) => Err(build.messages(false)),
    }
}

pub fn check(selection: Selection) -> Answer<Checked> {
    let (options, paths) = selection.plan()?;
    selection.build(&options, |mut build| {
        let image = match file_kind::is_assembly(&paths[0]) {
            true => elf(&mut build, &paths).ok().and_then(|elf| Image::parse(elf).ok()),
            false => build.check(&paths).ok().and(None),
        };
        build.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        let diagnostics = build.diagnostics.iter().take(MAX_RENDERED);
        Ok(Checked {
            dialect: image.map(|image| image.dialect().to_string()),
            messages: diagnostics
                .map(|it| message(it, &build.sources, &selection.project))
                .collect(),
        })
    })
}

fn message(diagnostic: &Diagnostic, sources: &SourceMap, project: &Project) -> Message {
    let place = |span: Span| {
        let source = &sources[span.file];
        let line = source.line(span.start);
        let range = source.line_range(line);
        let column = |offset: u32| {
            let end = (offset as usize).clamp(range.start, range.end);
            js_length(&String::from_utf8_lossy(&source.bytes()[range.start..end]))
        };
        let file = project.source(source.path())?.name.clone();
        Some(Place { file, line, from: column(span.start), to: column(span.end) })
    };
    let on_one_line = |&(span, _): &(Span, &str)| !sources.slice(span).contains(&b'\n');
    let fixes = diagnostic.fixes().filter(on_one_line);
    Message {
        severity: match diagnostic.severity {
            rvkit_source::Severity::Error => Severity::Error,
            rvkit_source::Severity::Warning => Severity::Warning,
            rvkit_source::Severity::Note => Severity::Info,
        },
        text: diagnostic.message.clone(),
        explanations: diagnostic.explanations().map(String::from).collect(),
        place: diagnostic.span.and_then(place),
        fixes: fixes.filter_map(|(span, text)| Some((place(span)?, text.into()))).collect(),
    }
}

pub fn format(file: File) -> Answer<String> {
    let mut sources = SourceMap::new();
    let id = sources.add(file.path(), file.bytes());
    match rvkit_driver::format::format(&mut sources, id, CallStyle::default()) {
        Ok(text) => Ok(String::from_utf8_lossy(&text).into_owned()),
        Err(errors) => {
            let cause = errors.first().map_or("", |error| &error.message);
            Err(format!("Nothing was formatted: {cause}."))
        }
    }
}

pub fn export(Export { selection, product }: Export) -> Answer<File> {
    let (options, paths) = selection.plan()?;
    let image = |section| {
        selection.build(&options, |mut build| {
            build.image(&paths, section, ImageFormat::Hex).map_err(|Failed| build.messages(false))
        })
    };
    let (extension, bytes) = match product {
        Product::Elf => ("elf", selection.build(&options, |it| elf(&mut it.portable(), &paths))?),
        Product::TextImage => ("hex", image(Section::Text)?),
        Product::DataImage => ("data.hex", image(Section::Data)?),
    };
    let stem = paths[0].file_stem().unwrap_or_default().display();
    Ok(File::new(format!("{stem}.{extension}"), Content::Bytes(Bytes(bytes))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::tests::project;

    fn select(files: &[(&str, &str)]) -> Selection {
        Selection { project: project(files), file: files[0].0.into() }
    }

    #[test]
    fn an_error_in_an_included_file_is_placed_as_javascript_counts() {
        let files = [("a.s", ".include \"b.s\""), ("b.s", "nop\n/* 😀 */ addi a0, q0, 1")];
        let Checked { messages, .. } = check(select(&files)).unwrap();
        assert_eq!(
            messages[0].place,
            Some(Place { file: "b.s".into(), line: 2, from: 18, to: 20 })
        );
    }

    #[test]
    fn a_hex_image_has_a_word_a_line() {
        let selection = select(&[("a.s", "nop\nret")]);
        let file = export(Export { selection, product: Product::TextImage }).unwrap();
        assert_eq!((&*file.name, file.bytes()), ("a.hex", &b"00000013\n00008067\n"[..]));
    }
}
