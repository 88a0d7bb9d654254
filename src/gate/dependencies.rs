//! Lends a checkout copies of the packages that are installed in the user's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::ecosystem::{self, ALL};
use crate::files;
use crate::finding::{Context, Result};
use crate::git::{Repo, Snapshot, is_env_file};
use crate::loan::copy::CopyRules;
use crate::loan::{self, Loan};
use crate::{os, process, text};

/// Whether `path` is a folder of packages that a package manager has installed.
pub fn is_installed(root: &Path, path: &Path) -> bool {
    ecosystem::installed_folders().any(|folder| {
        path.ends_with(folder.name)
            && folder.marks.split_whitespace().any(|mark| root.join(path).join(mark).is_file())
    })
}

/// Like [`is_installed`], and also true of the other files and folders that an install writes.
pub fn holds_packages(root: &Path, path: &Path) -> bool {
    is_installed(root, path) || ALL.iter().any(|it| (it.installed.also)(root, path).is_some())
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

/// Gives `command` the variables with which it finds what has been lent, and not the user's.
pub fn adapt(loan: &Loan, command: &mut Command) {
    loan.adapt(command, ALL.iter().flat_map(|it| it.installed.path_variables.split_whitespace()));
    command.envs(ALL.iter().flat_map(|it| it.installed.variables).copied());
}

/// What there is to lend, as paths from the top.
fn installed(root: &Path, ignored: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for path in ignored.iter().filter(|path| !path.starts_with(".gantry")) {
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
    found
}

/// Names what a gate sees besides the project's files: the versions of the installed packages, and the `.env` files.
/// It goes by content, since a gate writes caches among the packages, and a copy of them has other times.
pub fn fingerprint(files: &Snapshot) -> Result<String> {
    let Ok(root) = files.repo.root() else { return Ok(String::new()) };
    let ignored = files.ignored_beside()?;
    let mut paths =
        BTreeSet::from_iter(ignored.iter().filter(|path| is_env_file(os::bytes_of_path(path))).cloned());
    for folder in installed(root, &ignored) {
        // An environment may have any name.
        let records = ecosystem::installed_folders().flat_map(|it| it.records.split_whitespace());
        paths.extend(BTreeSet::from_iter(records).into_iter().flat_map(|it| matching(root, &folder, it)));
    }
    let describe = |path: &PathBuf| {
        let content = root.join(path).is_file().then(|| files::read(&root.join(path)).ok()).flatten();
        format!("{} {:?}\n", path.display(), content.map(text::sha256))
    };
    Ok(text::sha256(paths.par_iter().map(describe).collect::<String>()))
}

fn matching(root: &Path, folder: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![folder.to_owned()], |folders, name| {
        let inside = |folder: &PathBuf| match name.strip_prefix('*') {
            None => Vec::from_iter(root.join(folder).join(name).exists().then(|| folder.join(name))),
            Some(ending) => {
                let names =
                    fs::read_dir(root.join(folder)).into_iter().flatten().flatten().map(|it| it.file_name());
                names.filter(|it| it.to_string_lossy().ends_with(ending)).map(|it| folder.join(it)).collect()
            }
        };
        folders.iter().flat_map(inside).collect()
    })
}

/// Gives `target`, which holds `files`, whatever it lacks of what `lender` has installed, but for the paths
/// in `left_out`.
pub fn lend(lender: &Repo, files: &Snapshot, target: &Path, left_out: &[PathBuf]) -> Result<()> {
    let Ok(root) = lender.root() else { return Ok(()) };
    // All that a damaged record said is found again below.
    let mut loan = Loan::read(target).ok().flatten().unwrap_or_default();
    // A step can write the record, so it is believed only about the checkout.
    let is_inside = |path: &PathBuf| {
        path.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it.starts_with(target))
    };
    if let Some(unfinished) = loan.unfinished.take().filter(is_inside) {
        files::remove(&unfinished).trying_to(format_args!("clear {}", unfinished.display()))?;
    }
    let private = loan::private_folder(target);
    let mut installed = installed(root, &lender.ignored()?);
    installed.retain(|path| !left_out.iter().any(|outer| path.starts_with(outer)));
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
        // The rule that ignores it may be one that the user has not committed, and a run would commit the copy.
        if root.join(path).is_dir() || !files.ignores(std::slice::from_ref(path))?.is_empty() {
            lend_path(&mut loan, root, path, target)?;
        }
    }
    for path in left_out.iter().filter(|path| installed.iter().any(|folder| path.starts_with(folder))) {
        files::remove(&target.join(path)).trying_to(format_args!("leave out {}", path.display()))?;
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
    loan.borrow(&source, &copy, target, &layout_of(root, path).unwrap_or(CopyRules::PLAIN))
}

/// Links a folder or a large file of the checkout `root` into `target`, and copies any other file, unless something
/// stands there. Says whether it has. A folder that holds something of `left_out` is made anew, with a
/// link for each of its other entries.
pub fn link(root: &Path, path: &Path, target: &Path, left_out: &BTreeSet<&Path>) -> Result<bool> {
    let linking = format!("link {}", path.display());
    if path.ancestors().any(|path| left_out.contains(path)) || !is_free(target, path) {
        return Ok(false);
    }
    if left_out.range(path..).next().is_some_and(|inner| inner.starts_with(path)) {
        fs::create_dir(target.join(path)).trying_to(linking)?;
        for name in loan::copy::names_in(&root.join(path)) {
            link(root, &path.join(name), target, left_out)?;
        }
    } else if root
        .join(path)
        .symlink_metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() <= files::LARGEST_READ)
    {
        // Through a link, a `setup` such as `cp .env.example .env` would overwrite the original.
        fs::copy(root.join(path), target.join(path)).trying_to(format_args!("copy {}", path.display()))?;
    } else {
        os::symlink(root.join(path), target.join(path)).trying_to(linking)?;
    }
    Ok(true)
}

/// Makes the folders above `path`, since one that holds only ignored files is in no commit. Says whether `path` is
/// free.
pub fn make_folders_for(target: &Path, path: &Path) -> bool {
    let mut folder = target.to_owned();
    for name in path.parent().into_iter().flatten() {
        folder.push(name);
        if folder.is_symlink() || !(folder.is_dir() || fs::create_dir(&folder).is_ok()) {
            return false;
        }
    }
    is_free(target, path)
}

/// Whether nothing is at `path`, and only real folders lead there. A symlink on the way would lead
/// what is written out of the checkout.
fn is_free(target: &Path, path: &Path) -> bool {
    let is_folder = |folder: &Path| target.join(folder).symlink_metadata().is_ok_and(|meta| meta.is_dir());
    path.ancestors().skip(1).all(is_folder) && target.join(path).symlink_metadata().is_err()
}
