//! Asks runners to name the tests that pass. Only the environment changes, and what it held is kept.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::loan;

pub struct NameRequest<'a> {
    pub shell: &'a mut Command,
    /// It lasts as long as the gate. A JUnit file that is written there is read.
    pub folder: &'a Path,
    /// Whether the gate is known to start the runner that is being asked.
    pub is_in_plan: bool,
    /// The words by which a runner that refuses the request would name it.
    pub words: Vec<&'static str>,
}

impl NameRequest<'_> {
    /// What the gate would find in a variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        loan::variable(self.shell, name).filter(|value| !value.is_empty())
    }

    /// Puts `options` before those that a variable holds, so that the user's own win.
    pub fn add_options(&mut self, name: &str, options: &str) {
        let words = Vec::from_iter([options.into()].into_iter().chain(self.variable(name)));
        self.shell.env(name, words.join(" ".as_ref()));
    }

    pub fn write(&self, name: &str, content: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, content)?;
        Ok(path)
    }
}
