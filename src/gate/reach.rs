//! Refuses a command that names the user's own files, where no variable or copy can redirect it.

use std::path::{Path, PathBuf};

use super::loan::Loan;
use super::moves::normalise;
use super::python;
use crate::finding::{Code, Result, fail};
use crate::git::Snapshot;
use crate::process;

fn words(command: &str) -> Vec<String> {
    let spaced = command.replace([';', '&', '|', '(', ')'], " ");
    shlex::split(&spaced).unwrap_or_default()
}

/// The absolute paths in a command, also those after `=` and in lists.
fn paths(command: &str) -> Vec<PathBuf> {
    let home = process::inherited("HOME").map(PathBuf::from);
    let expand =
        |word: &str| match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start)) {
            Some(rest) => Some(home.as_ref()?.join(rest)),
            None => word.starts_with('/').then(|| word.into()),
        };
    let words = words(command);
    words
        .iter()
        .flat_map(|word| word.split(['=', ':']))
        .filter_map(expand)
        .map(|path| normalise(&path))
        .collect()
}

/// A virtual environment outside the checkout that the command names.
fn foreign_environment(command: &str, checkout: &Path) -> Option<PathBuf> {
    let paths = paths(command);
    let mut folders = paths.iter().flat_map(|path| path.ancestors());
    folders.find(|folder| python::is_environment(folder) && !folder.starts_with(checkout)).map(Path::to_owned)
}

pub fn check_gate(command: &str, loan: &Loan, files: &Snapshot, checkout: &Path) -> Result<()> {
    for path in paths(command) {
        let Some(moved) = loan.moves.of(&path) else { continue };
        let Ok(inside) = moved.strip_prefix(checkout) else { continue };
        let is_project_s = |file: &str| Path::new(file).starts_with(inside);
        if !files.files(|_| true, is_project_s)?.is_empty() {
            return fail(
                Code::InvalidArgument,
                format!("the gate names {}, so it would test your checkout and not the work", path.display()),
                format!("a gate runs at the top of the checkout, so write `./{}` there", inside.display()),
            );
        }
    }
    let drops_hook = |word: &String| {
        word == "-I" || word == "-E" || (word.starts_with("PYTHONPATH=") && !word[1..].contains("PYTHONPATH"))
    };
    if let Some(environment) = foreign_environment(command, checkout)
        && let Some(word) = words(command).into_iter().find(drops_hook)
        && python::names_moved_paths(&environment, &loan.moves)
    {
        return fail(
            Code::InvalidArgument,
            format!(
                "the gate uses {} with `{word}`, so it would import your checkout and not the work",
                environment.display()
            ),
            "activate that environment before you start gantry, and name its programs without a folder",
        );
    }
    check_install(command, checkout)
}

/// An install into the user's environment would also point their editable packages at this checkout.
pub fn check_install(command: &str, checkout: &Path) -> Result<()> {
    let words = words(command);
    let installs = words.iter().any(|word| ["install", "sync", "develop"].contains(&word.as_str()));
    match foreign_environment(command, checkout) {
        Some(environment) if installs => fail(
            Code::InvalidArgument,
            format!("`{command}` would install into {}, which is yours", environment.display()),
            "activate that environment before you start gantry, and name its programs without a folder; the checkout then gets a copy of it",
        ),
        _ => Ok(()),
    }
}
