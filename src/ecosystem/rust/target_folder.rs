//! Gives a checkout a folder of its own for Cargo's output, where the user's settings would have checkouts share one.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::cargo_manifest;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::disk;
use crate::loan::{self, Loan};

pub const OWN: &str = ".gantry/target";

pub fn lend(loan: &mut Loan, files: &Snapshot, shell: &Command, target: &Path) -> Result<()> {
    if is_shared(shell) && !files.files_named(&[cargo_manifest::NAME], |_| true)?.is_empty() {
        disk::write(target, &format!("{OWN}/.gitignore"), "*\n")?;
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            loan.variables.push((name.to_owned(), target.join(OWN)));
        }
    }
    Ok(())
}

/// Cargo judges by file times whether its output is fresh, so in a shared folder it would take what was
/// built from one checkout for another's.
fn is_shared(shell: &Command) -> bool {
    let get = |name| loan::variable(shell, name).map(PathBuf::from);
    let home = get("CARGO_HOME").or(get("HOME").map(|home| home.join(".cargo")));
    let own = shell.get_current_dir().map(|root| root.join(".cargo"));
    let names_shared_folder = |folder: PathBuf, counts: fn(&str) -> bool| {
        let config = crate::files::read_utf8(&folder.join("config.toml")).unwrap_or_default();
        let config: toml::Table = config.parse().unwrap_or_default();
        let setting = |key: &&str| config.get("build")?.get(*key)?.as_str();
        ["target-dir", "build-dir"].iter().filter_map(setting).any(counts)
    };
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
        .into_iter()
        .filter_map(get)
        .any(|folder| folder.is_absolute())
        || home.is_some_and(|home| names_shared_folder(home, |_| true))
        || own.is_some_and(|own| names_shared_folder(own, |folder| folder.starts_with('/')))
}
