//! What a checkout has borrowed, and the environment in which commands find that and not the user's.
//!
//! It is stored in the checkout's git directory, so that any later Gantry that works there, such as
//! `gantry audit`, gives its gate the same environment.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::copy::{self, CopyRules};
use super::moves::Moves;
use crate::finding::{Code, Context, Result, fail};
use crate::{git, process};

const FILE: &str = "loan.json";
const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Loan {
    format_version: u32,
    pub moves: Moves,
    /// A copy that a kill may have cut short.
    pub unfinished: Option<PathBuf>,
    /// Folders that go to the front of a variable's list.
    pub first_in: Vec<(String, PathBuf)>,
    pub variables: Vec<(String, PathBuf)>,
}

/// Where a checkout keeps what has no place in its work tree.
pub fn private_folder(checkout: &Path) -> PathBuf {
    git::git_dir_of(checkout).join("gantry-loan")
}

impl Loan {
    /// `None` for a checkout that Gantry did not make.
    pub fn read(checkout: &Path) -> Result<Option<Self>> {
        let file = private_folder(checkout).join(FILE);
        let Ok(content) = crate::files::read(&file) else { return Ok(None) };
        match serde_json::from_slice::<Self>(&content) {
            Ok(loan) if loan.format_version == FORMAT => Ok(Some(loan)),
            _ => fail(
                Code::ParseError,
                format!("{} is damaged, or comes from a newer gantry", file.display()),
                "`gantry resume` writes it again",
            ),
        }
    }

    pub fn write(&mut self, checkout: &Path) -> Result<()> {
        self.format_version = FORMAT;
        let json = serde_json::to_vec(self).trying_to("note what a checkout has borrowed")?;
        let folder = private_folder(checkout);
        fs::create_dir_all(&folder).trying_to("note what a checkout has borrowed")?;
        crate::law::disk::write(&folder, FILE, json)
    }

    /// Copies a folder or a file for the checkout `target`, so that a kill leaves nothing that looks whole.
    pub fn borrow(&mut self, source: &Path, copy: &Path, target: &Path, layout: &CopyRules) -> Result<()> {
        tracing::debug!(source = %source.display(), "copying installed packages");
        self.unfinished = Some(copy.to_owned());
        self.write(target)?;
        let attempt = || {
            copy::packages(source, copy, &self.moves, layout)?;
            if copy.is_dir() && copy.join(".gitignore").symlink_metadata().is_err() {
                fs::write(copy.join(".gitignore"), "*\n")?;
            }
            (layout.finish)(copy, target)
        };
        attempt().trying_to(format_args!("copy {} to {}", source.display(), copy.display()))?;
        self.unfinished = None;
        self.write(target)
    }

    /// Changes the variables that `command` would get. `path_variables` are those that hold a path, or a list of
    /// them. Doing so twice changes nothing more.
    pub fn adapt<'n>(&self, command: &mut Command, path_variables: impl Iterator<Item = &'n str>) {
        for name in path_variables.chain(["PATH"]) {
            let mut list: Vec<PathBuf> =
                self.first_in.iter().filter(|(list, _)| list == name).map(|(_, path)| path.clone()).collect();
            let value = variable(command, name).filter(|value| !value.is_empty());
            for path in value.iter().flat_map(std::env::split_paths) {
                // Programs that the user keeps in an ignored folder are found where they are.
                let moved = self.moves.of(&path).filter(|moved| name != "PATH" || moved.exists());
                let path = moved.unwrap_or(path);
                if !list.contains(&path) {
                    list.push(path);
                }
            }
            if let (false, Ok(value)) = (list.is_empty(), std::env::join_paths(&list)) {
                command.env(name, value);
            }
        }
        command.envs(self.variables.iter().cloned());
    }
}

/// The value that `command` would get.
pub fn variable(command: &Command, name: &str) -> Option<OsString> {
    match command.get_envs().find(|(other, _)| *other == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => process::inherited(name),
    }
}

/// The program that the shell `command` would start for `name`.
pub fn find_program(command: &Command, name: &str) -> Option<PathBuf> {
    which::which_in(name, variable(command, "PATH"), command.get_current_dir()?).ok()
}
