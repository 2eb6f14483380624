//! Where a path leads, as far as its spelling tells.

use std::ffi::OsString;
use std::path::{self, Component, Path, Prefix};

/// On Windows, even looking at a path can open a device or sign in to another computer. On Unix
/// every path is `Local`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Volume {
    Local,
    /// `\\server\share`, in lower case.
    Share(OsString, OsString),
    /// Such as `NUL`, `CON` or `\\.\pipe\name`.
    Device,
}

impl Volume {
    pub fn of(path: &Path) -> Volume {
        let path = path::absolute(path).unwrap_or_default();
        let Some(Component::Prefix(prefix)) = path.components().next() else {
            return Volume::Local;
        };
        match prefix.kind() {
            Prefix::Disk(_) | Prefix::VerbatimDisk(_) => Volume::Local,
            Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                Volume::Share(server.to_ascii_lowercase(), share.to_ascii_lowercase())
            }
            Prefix::DeviceNS(_) | Prefix::Verbatim(_) => Volume::Device,
        }
    }
}

#[cfg(windows)]
#[test]
fn devices_and_shares_are_known_by_their_spelling() {
    let of = |path| Volume::of(Path::new(path));
    assert!(
        ["a.s", r"C:\a", r"\\?\C:\a", "c:a", "/a"].map(of).iter().all(|it| *it == Volume::Local)
    );
    assert!(
        ["NUL", "con", r"\\.\pipe\a", r"\\?\UNCa"].map(of).iter().all(|it| *it == Volume::Device)
    );
    assert_eq!(of("//Server/Share/a"), Volume::Share("server".into(), "share".into()));
    assert_eq!(of("//Server/Share/a"), of(r"\\?\UNC\server\share\b"));
}
