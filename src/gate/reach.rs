//! Refuses a command that names the user's own files, where no variable or copy can redirect it.

use std::path::{Path, PathBuf};

use super::plan::GatePlan;
use crate::ecosystem::python::environment;
use crate::finding::{Code, Result, fail};
use crate::git::Snapshot;
use crate::loan::{Loan, normalise};
use crate::process;

/// The absolute paths in a command, also those after `=` and in lists.
fn paths(plan: &GatePlan) -> Vec<PathBuf> {
    let home = process::inherited("HOME").map(PathBuf::from);
    let expand =
        |word: &str| match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start)) {
            Some(rest) => Some(home.as_ref()?.join(rest)),
            None => word.starts_with('/').then(|| word.into()),
        };
    plan.own_words()
        .flat_map(|word| word.split(['=', ':']))
        .filter_map(expand)
        .map(|path| normalise(&path))
        .collect()
}

/// A virtual environment outside the checkout that the command names.
fn foreign_environment(plan: &GatePlan, checkout: &Path) -> Option<PathBuf> {
    let paths = paths(plan);
    let mut folders = paths.iter().flat_map(|path| path.ancestors());
    folders
        .find(|folder| environment::is_environment(folder) && !folder.starts_with(checkout))
        .map(Path::to_owned)
}

pub fn check_gate(plan: &GatePlan, loan: &Loan, files: &Snapshot, checkout: &Path) -> Result<()> {
    for path in paths(plan) {
        let Some(moved) = loan.moves.of(&path) else { continue };
        let Ok(inside) = moved.strip_prefix(checkout) else { continue };
        let lies_inside = |file: &str| Path::new(file).starts_with(inside);
        if !files.files(|_| true, lies_inside)?.is_empty() {
            return fail(
                Code::InvalidArgument,
                format!("the gate names {}, so it would test your checkout and not the work", path.display()),
                format!("a gate runs at the top of the checkout, so write `./{}` there", inside.display()),
            );
        }
    }
    if let Some(environment) = foreign_environment(plan, checkout)
        && let Some(word) =
            environment::word_that_drops_hook(&Vec::from_iter(plan.own_words()), &environment, &loan.moves)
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
    check_install(plan, checkout)
}

/// An install into the user's environment would also point their editable packages at this checkout.
pub fn check_install(plan: &GatePlan, checkout: &Path) -> Result<()> {
    let installing = plan.own_words().find(|word| ["install", "sync", "develop"].contains(word));
    match foreign_environment(plan, checkout).zip(installing) {
        Some((environment, word)) => fail(
            Code::InvalidArgument,
            format!("a command with `{word}` would install into {}, which is yours", environment.display()),
            "activate that environment before you start gantry, and name its programs without a folder; the checkout then gets a copy of it",
        ),
        _ => Ok(()),
    }
}
