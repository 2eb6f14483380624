//! A temporary folder in which a test is a user of `rvkit`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support;

pub struct Sandbox(TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Said {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder with `files`, each a path and its text.
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a shell script that can be run.
    #[cfg(unix)]
    pub fn write_script(&self, name: &str, commands: &str) {
        self.write(name, &format!("#!/bin/sh\n{commands}\n"));
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(self.path(name), permissions).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `rvkit` with `words`, which are split as a shell would.
    pub fn command(&self, words: &str) -> Command {
        let mut command = support::rvkit(shlex::split(words).unwrap());
        command.current_dir(self.0.path());
        command
    }

    pub fn rvkit(&self, words: &str) -> Said {
        Said::by(&mut self.command(words), "")
    }
}

impl Said {
    pub fn by(command: &mut Command, input: &str) -> Said {
        let output = support::output(command, input.as_bytes()).unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
        Said { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// Asserts the status, and that each of `texts` is on standard error.
    #[track_caller]
    pub fn expect(self, status: i32, texts: &[&str]) -> Said {
        assert_eq!(self.status, status, "{}", self.stderr);
        for text in texts {
            assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        }
        self
    }
}

/// A RARS program that prints `text`.
pub fn printing(text: &str) -> String {
    format!(
        ".data\ntext: .asciz \"{text}\"\n.text\nla a0, text\nli a7, 4\necall\nli a7, 10\necall\n"
    )
}
