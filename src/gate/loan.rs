//! What a checkout has borrowed, and the environment in which commands find that and not the user's.
//!
//! It is stored in the checkout's git directory, so that any later Gantry that works there, such as
//! `gantry audit`, gives its gate the same environment.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::moves::Moves;
use crate::finding::{Code, Context, Result, fail};
use crate::{git, process};

const FILE: &str = "loan.json";
const FORMAT: u32 = 1;

/// Variables that hold a path, or a list of them, at which tools look for code or install it.
const PATH_VARIABLES: [&str; 12] = [
    "VIRTUAL_ENV",
    "UV_PROJECT",
    "UV_PROJECT_ENVIRONMENT",
    "PYTHONPATH",
    "MYPYPATH",
    "NODE_PATH",
    "GOWORK",
    "BUNDLE_GEMFILE",
    "RUBYLIB",
    "PERL5LIB",
    "CLASSPATH",
    "INIT_CWD",
];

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
        let Ok(content) = fs::read(&file) else { return Ok(None) };
        match serde_json::from_slice::<Self>(&content) {
            Ok(loan) if loan.format_version == FORMAT => Ok(Some(loan)),
            _ => fail(
                Code::ParseError,
                format!("{} is damaged, or comes from a newer gantry", file.display()),
                "delete it, and `gantry resume` writes it again",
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

    /// Changes the variables that `command` would get. Doing so twice changes nothing more.
    pub fn adapt(&self, command: &mut Command) {
        for name in PATH_VARIABLES.into_iter().chain(["PATH"]) {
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
        // `uv venv` would otherwise refuse to replace the borrowed environment.
        command.env("UV_VENV_CLEAR", "1");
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
