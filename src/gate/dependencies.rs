//! Lends a checkout copies of the packages that are installed in the user's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::ecosystem::{self, ALL};
use crate::files;
use crate::finding::{Context, Result};
use crate::git::{Repo, Snapshot};
use crate::loan::copy::CopyRules;
use crate::loan::{self, Loan};
use crate::{os, process};

/// Whether `path` is a folder of packages that a package manager has installed.
pub fn is_installed(root: &Path, path: &Path) -> bool {
    ecosystem::installed_folders().any(|folder| {
        path.ends_with(folder.name)
            && folder.marks.split_whitespace().any(|mark| root.join(path).join(mark).is_file())
    })
}

/// Whether a tool has marked `folder` as one that it made.
pub fn has_marker(folder: &Path) -> bool {
    ALL.iter()
        .flat_map(|it| it.installed.markers.split_whitespace())
        .any(|marker| folder.join(marker).is_file())
}

/// How an ignored path is copied, if it is lent.
fn layout_of(root: &Path, path: &Path) -> Option<CopyRules> {
    let folder = ecosystem::installed_folders().find(|folder| path.ends_with(folder.name));
    folder.map(|folder| folder.layout).or_else(|| ALL.iter().find_map(|it| (it.installed.also)(root, path)))
}

fn is_lent(root: &Path, path: &Path) -> bool {
    layout_of(root, path).is_some()
}

fn installed_inside(root: &Path, folder: &Path) -> Vec<PathBuf> {
    ALL.iter().flat_map(|it| (it.installed.inside)(root, folder)).collect()
}

/// Whether an ignored path is part of what an install or a tool's cache can make again.
pub fn is_replaceable(root: &Path, path: &Path) -> bool {
    let is_made_again = |path: &Path| {
        is_lent(root, path)
            || ALL.iter().any(|it| (it.installed.is_cache)(path))
            || has_marker(&root.join(path))
    };
    !installed_inside(root, path).is_empty()
        || path.ancestors().filter(|path| !path.as_os_str().is_empty()).any(is_made_again)
}

/// Gives `command` the variables with which it finds what has been lent, and not the user's.
pub fn adapt(loan: &Loan, command: &mut Command) {
    loan.adapt(command, ALL.iter().flat_map(|it| it.installed.path_variables.split_whitespace()));
    command.envs(ALL.iter().flat_map(|it| it.installed.variables).copied());
}

/// What there is to lend, as paths from the top.
fn installed(lender: &Repo) -> Result<BTreeSet<PathBuf>> {
    let root = lender.root()?;
    let mut found = BTreeSet::new();
    for path in lender.ignored()?.iter().filter(|path| !path.starts_with(".gantry")) {
        // Of a folder that holds its own `.gitignore`, git lists the entries.
        let ignores_itself = path.parent().filter(|folder| {
            path.ends_with(".gitignore") && !folder.as_os_str().is_empty() && is_lent(root, folder)
        });
        found.extend(ignores_itself.map(Path::to_owned));
        if is_lent(root, path) && root.join(path).exists() {
            found.insert(path.clone());
        }
        found.extend(installed_inside(root, path));
    }
    Ok(found)
}

/// Gives `target`, which holds `files`, whatever it lacks of what `lender` has installed.
pub fn lend(lender: &Repo, files: &Snapshot, target: &Path) -> Result<()> {
    let Ok(root) = lender.root() else { return Ok(()) };
    let mut loan = Loan::read(target)?.unwrap_or_default();
    if let Some(unfinished) = loan.unfinished.take() {
        files::remove(&unfinished).trying_to(format_args!("clear {}", unfinished.display()))?;
    }
    let private = loan::private_folder(target);
    let installed = installed(lender)?;
    loan.moves.add(root, target);
    loan.moves.add(&loan::private_folder(root), &private);
    // Both may lie inside the lender.
    loan.moves.add(target, target);
    loan.moves.add(&private, &private);
    for path in &installed {
        if let Ok(elsewhere) = root.join(path).canonicalize()
            && !elsewhere.starts_with(root)
        {
            loan.moves.add(&elsewhere, &target.join(path));
        }
    }
    // The lender may be a run's work tree, which has borrowed in its turn.
    let mut lenders_shell = process::shell("", root);
    if let Some(earlier) = Loan::read(root)? {
        adapt(&earlier, &mut lenders_shell);
        loan.moves.follow(&earlier.moves);
    }

    for path in &installed {
        lend_path(&mut loan, root, path, target)?;
    }
    loan.first_in.clear();
    loan.variables.clear();
    for ecosystem in ALL {
        (ecosystem.installed.lend)(&mut loan, files, &lenders_shell, target)?;
    }
    loan.write(target)
}

fn lend_path(loan: &mut Loan, root: &Path, path: &Path, target: &Path) -> Result<()> {
    let (source, copy) = (root.join(path), target.join(path));
    // These lie in a folder that is ignored itself, so the checkout does not have it.
    let is_made_by_install = |parent: &Path| {
        ecosystem::installed_folders().any(|folder| folder.name.contains('/') && path.ends_with(folder.name))
            || installed_inside(root, parent).iter().any(|inside| inside == path)
    };
    if let Some(parent) = path.parent().filter(|parent| is_free(target, parent) && is_made_by_install(parent))
    {
        fs::create_dir(target.join(parent)).trying_to(format_args!("make {}", parent.display()))?;
    }
    if !is_free(target, path) {
        return Ok(());
    }
    // The rule that ignores it may be one that the user has not committed, and a run would commit the copy.
    if source.is_file() && !Repo::open(target)?.ignores(&path.to_string_lossy())? {
        return Ok(());
    }
    loan.borrow(&source, &copy, target, &layout_of(root, path).unwrap_or(CopyRules::PLAIN))
}

/// Links one file or folder of the user's checkout into `target`, unless something stands there.
pub fn link(root: &Path, path: &Path, target: &Path) -> Result<()> {
    if is_free(target, path) {
        os::symlink(root.join(path), target.join(path)).trying_to(format_args!("link {}", path.display()))?;
    }
    Ok(())
}

/// Like [`link`], for a file that the other checkout's commands must not be able to overwrite.
pub fn copy_file(root: &Path, path: &Path, target: &Path) -> Result<()> {
    if is_free(target, path) {
        std::fs::copy(root.join(path), target.join(path))
            .trying_to(format_args!("copy {}", path.display()))?;
    }
    Ok(())
}

/// Whether nothing is at `path`, and only real folders lead there. A symlink on the way would lead
/// what is written out of the checkout.
fn is_free(target: &Path, path: &Path) -> bool {
    let is_folder = |folder: &Path| target.join(folder).symlink_metadata().is_ok_and(|meta| meta.is_dir());
    path.ancestors().skip(1).all(is_folder) && target.join(path).symlink_metadata().is_err()
}
