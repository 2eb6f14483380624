//! The simulator's modules import only downwards.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 14] = [
    "host", "memory", "hart", "image", "outcome", "system", "limits", "observer", "engine",
    "machine", "history", "timing", "trace", "dlx",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn each_module_uses_only_those_below_it() {
    let layer = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    for entry in fs::read_dir("src").unwrap() {
        let module = entry.unwrap().path();
        let name = module.file_stem().unwrap().to_str().unwrap();
        let Some(own) = layer(name) else {
            assert_eq!(name, "lib", "a new module needs a place among the layers");
            continue;
        };
        for file in sources(&module).iter().filter(|file| !file.ends_with("tests.rs")) {
            let text = fs::read_to_string(file).unwrap();
            for import in text.lines().filter_map(|line| line.strip_prefix("use crate::")) {
                let used = import.split([':', ';']).next().and_then(layer);
                assert!(
                    used.is_some_and(|used| used <= own),
                    "{} uses crate::{import}",
                    file.display()
                );
            }
        }
    }
}
