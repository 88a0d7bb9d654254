//! Poetry keeps an environment for each project's path, outside the project. A checkout has another path, so it gets
//! a copy as `.venv`, which Poetry prefers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::environment::{LAYOUT, is_environment};
use crate::ecosystem::text_of;
use crate::file_path::{folder_of, join};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::{self, Loan};
use crate::{os, process};

/// `shell` has the folder and the variables that the lender's commands get.
pub fn lend(loan: &mut Loan, files: &Snapshot, shell: &Command, target: &Path) -> Result<()> {
    let (Some(poetry), Some(root)) = (loan::find_program(shell, "poetry"), shell.get_current_dir()) else {
        return Ok(());
    };
    for file in files.files_named(&["pyproject.toml"], |_| true)? {
        let folder = folder_of(&file.path);
        let uses_poetry = files.entry(&join(folder, "poetry.lock"))?.is_some()
            || text_of(files, &file.path)?.contains("[tool.poetry");
        let copy = target.join(folder).join(".venv");
        if uses_poetry
            && copy.symlink_metadata().is_err()
            && let Some(source) = environment_of(&poetry, &root.join(folder))
            // An active environment is lent already.
            && loan.moves.of(&source).is_none()
        {
            loan.moves.add(&source, &copy);
            loan.borrow(&source, &copy, target, &LAYOUT)?;
        }
    }
    Ok(())
}

fn environment_of(poetry: &Path, project: &Path) -> Option<PathBuf> {
    // A project can bring plugins, and this runs outside any sandbox.
    let words = ["--no-plugins", "--no-interaction", "env", "info", "--path"];
    let output = process::command(poetry, project).args(words).stdin(Stdio::null()).output().ok()?;
    let folder = os::path_of_bytes(output.stdout.trim_ascii());
    (folder.is_absolute() && is_environment(folder)).then(|| folder.to_owned())
}
