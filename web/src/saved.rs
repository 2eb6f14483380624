//! How a project is kept in the browser's storage, and carried in a link.
//!
//! A record is a project in JSON, with a `version` beside its fields. A link has the same,
//! deflated.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::calls::Answer;
use crate::project::{self, Content, File, Naming, Project, unused_name};

const VERSION: u32 = 1;

/// A browser stores about 5 MB for a site, which a few executables would fill.
const MAX_BINARY_BYTES: usize = 512 << 10;

/// The most that a link may unpack to, and the longest link that browsers and mail take.
const MAX_LINKED_BYTES: usize = 4 << 20;
const MAX_LINK_BYTES: usize = 256 << 10;

messages! {
    pub struct Saving {
        pub project: Project,
        /// The record that this tab last read or wrote.
        pub base: Option<String>,
        /// The record that is stored now, which another tab may have written.
        pub stored: Option<String>,
    }

    pub struct Saved {
        pub record: String,
        /// The project with the other tab's changes, if there were any.
        pub merged: Option<Project>,
        /// The files that are too large to be kept.
        pub omitted: Vec<String>,
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    #[serde(flatten)]
    project: Project,
}

pub fn load(record: String) -> Answer<Project> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let damaged = |error: serde_json::Error| format!("it is damaged: {error}");
    let Header { version } = serde_json::from_str(&record).map_err(damaged)?;
    if version > VERSION {
        return Err(format!("it is in format {version}, which needs a later rvkit"));
    }
    let Record { mut project, .. } = serde_json::from_str(&record).map_err(damaged)?;
    // A link can hold anything, and the editor relies on these.
    let mut taken = Vec::new();
    for file in &mut project.files {
        file.name = project::name(Naming { wanted: file.name.clone(), taken: taken.clone() })?;
        taken.push(file.name.clone());
        if let Content::Text(text) = &mut file.content {
            *text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
    }
    if project.files.is_empty() {
        project.files.push(File::new("main.s", Content::Text(String::new())));
    }
    Ok(project)
}

/// Fails if what is stored cannot be read, and so must not be written over.
pub fn save(Saving { project, base, stored }: Saving) -> Answer<Saved> {
    let merged = match stored.filter(|stored| Some(stored) != base.as_ref()) {
        Some(stored) => Some(merge(base.map(load).transpose()?.as_ref(), &project, &load(stored)?)),
        None => None,
    };
    let mut kept = merged.clone().unwrap_or(project);
    let is_too_large = |it: &mut File| it.text().is_none() && it.bytes().len() > MAX_BINARY_BYTES;
    let omitted = kept.files.extract_if(.., is_too_large).map(|file| file.name).collect();
    Ok(Saved { record: record(kept), merged, omitted })
}

fn record(project: Project) -> String {
    serde_json::to_string(&Record { version: VERSION, project }).expect("its keys are strings")
}

/// Takes each change from whichever tab made it. A file that both changed is kept in both forms.
fn merge(base: Option<&Project>, mine: &Project, theirs: &Project) -> Project {
    let mut merged = Project {
        name: changed(base.map(|it| &it.name), &mine.name, &theirs.name).clone(),
        settings: changed(base.map(|it| &it.settings), &mine.settings, &theirs.settings).clone(),
        files: Vec::new(),
    };
    let only_mine = mine.files.iter().filter(|file| theirs.file(&file.name).is_none());
    let mut rivals = Vec::new();
    for File { name, .. } in theirs.files.iter().chain(only_mine) {
        let versions = [base, Some(mine), Some(theirs)].map(|it| it.and_then(|it| it.file(name)));
        let [old_text, my_text, their_text] = versions.map(|it| it.map(|file| &file.content));
        let [old, my, their] = versions;
        let kept = match () {
            _ if my_text == their_text => changed(Some(old), my, their),
            _ if my_text == old_text => their,
            _ if their_text == old_text => my,
            _ => {
                rivals.extend(my.and(their));
                my.or(their)
            }
        };
        merged.files.extend(kept.cloned());
    }
    for rival in rivals {
        let name = unused_name(&rival.name, |name| merged.file(name).is_some());
        merged.files.push(File { name, ..rival.clone() });
    }
    if merged.files.is_empty() { mine.clone() } else { merged }
}

fn changed<T: PartialEq>(base: Option<T>, mine: T, theirs: T) -> T {
    if base.as_ref() == Some(&mine) { theirs } else { mine }
}

/// What follows the `#` of a link to `project`.
pub fn link(project: Project) -> Answer<String> {
    const BEST_COMPRESSION: u8 = 9;
    let record = record(project);
    let packed = miniz_oxide::deflate::compress_to_vec(record.as_bytes(), BEST_COMPRESSION);
    let text = BASE64_URL_SAFE_NO_PAD.encode(packed);
    if record.len() > MAX_LINKED_BYTES || text.len() > MAX_LINK_BYTES {
        return Err("This project is too large for a link. Save its files instead.".into());
    }
    Ok(text)
}

pub fn unlink(text: String) -> Answer<Project> {
    let unpack = || {
        let packed = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let record = miniz_oxide::inflate::decompress_to_vec_with_limit(&packed, MAX_LINKED_BYTES);
        String::from_utf8(record.ok()?).ok()
    };
    let project = unpack().ok_or_else(|| "it is cut short or damaged".to_owned()).and_then(load);
    project.map_err(|cause| format!("The link cannot be opened: {cause}."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::tests::project;
    use crate::text::Bytes;

    #[test]
    fn a_record_of_format_1_opens() {
        let stored = r#"{"version":1,"name":"test","settings":{"display":"8x8"},"files":[
            {"name":"a.s","content":{"text":"nop"},"breakpoints":[1]},
            {"name":"b","content":{"bytes":"AAE="},"breakpoints":[]}]}"#;
        let mut expected = project(&[("a.s", "nop")]);
        expected.files[0].breakpoints.push(1);
        expected.files.push(File::new("b", Content::Bytes(Bytes(vec![0, 1]))));
        expected.settings.insert("display".into(), "8x8".into());
        assert_eq!(load(stored.into()), Ok(expected));
    }

    #[test]
    fn a_later_format_is_not_written_over() {
        let stored = Some(r#"{"version":2}"#.to_owned());
        let refusal = save(Saving { project: project(&[]), base: None, stored }).unwrap_err();
        assert!(refusal.contains("later rvkit"), "{refusal}");
    }

    #[test]
    fn two_tabs_lose_nothing() {
        let base = project(&[("a.s", "0"), ("b.s", "0"), ("c.s", "0"), ("d.s", "0"), ("e.s", "0")]);
        let mine = project(&[("a.s", "mine"), ("b.s", "0"), ("c.s", "mine"), ("e.s", "mine")]);
        let theirs = project(&[("a.s", "0"), ("b.s", "theirs"), ("c.s", "theirs"), ("d.s", "0")]);
        let saving =
            Saving { project: mine, base: Some(record(base)), stored: Some(record(theirs)) };
        let expected = project(&[
            ("a.s", "mine"),
            ("b.s", "theirs"),
            ("c.s", "mine"),
            ("e.s", "mine"),
            ("c-2.s", "theirs"),
        ]);
        assert_eq!(save(saving).unwrap().merged, Some(expected));
    }

    #[test]
    fn a_link_carries_its_project_or_is_refused() {
        let project = project(&[("é.s", "# 日本語\nnop")]);
        let text = link(project.clone()).unwrap();
        assert_eq!(unlink(text.clone()), Ok(project));
        assert!(unlink(text[..text.len() / 2].into()).unwrap_err().contains("cut short"));
    }
}
