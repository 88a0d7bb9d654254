//! Lends a checkout copies of the packages that are installed in the user's.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::loan::{self, Loan};
use super::{copy, python};
use crate::files;
use crate::finding::{Context, Result};
use crate::git::{Repo, Snapshot};
use crate::law::disk;
use crate::process;

/// Ignored folders that a gate cannot do without, and that are too slow to install again. Each comes
/// with the files, counted from the folder, that show that a package manager made it.
const FOLDERS: [(&str, &[&str]); 6] = [
    ("node_modules", &["../package.json"]),
    (".venv", &["pyvenv.cfg"]),
    ("venv", &["pyvenv.cfg"]),
    ("vendor", &["../composer.json", "../Gemfile", "../go.mod"]),
    ("vendor/bundle", &["../../Gemfile"]),
    ("Pods", &["../Podfile"]),
];

/// Ignored files that an install writes among the sources, and that hold none of the project's code.
const FILES: [&str; 4] = ["_version.py", "version.py", "go.work", "go.work.sum"];

/// Cargo's output, where the user's setting would have checkouts share it.
const CARGO_TARGET: &str = ".gantry/target";

/// Whether `path` is a folder of packages that a package manager has installed.
pub fn is_installed(root: &Path, path: &Path) -> bool {
    FOLDERS.iter().any(|(name, marks)| {
        path.ends_with(name) && marks.iter().any(|mark| root.join(path).join(mark).is_file())
    })
}

fn is_lent(root: &Path, path: &Path) -> bool {
    FOLDERS.iter().any(|(name, _)| path.ends_with(name))
        || FILES.iter().any(|name| path.ends_with(name))
        || path.extension().is_some_and(|extension| extension == "egg-info")
        || python::is_environment(&root.join(path))
}

/// Whether an ignored path is part of what an install or a tool's cache can make again.
pub fn is_replaceable(root: &Path, path: &Path) -> bool {
    path.starts_with(CARGO_TARGET)
        || python::link_trees(root, path).next().is_some()
        || path.ancestors().filter(|path| !path.as_os_str().is_empty()).any(|path| {
            is_lent(root, path)
                || path.ends_with("__pycache__")
                || path.extension().is_some_and(|extension| extension == "pyc")
                || root.join(path).join("CACHEDIR.TAG").is_file()
        })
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
        found.extend(python::link_trees(root, path));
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
    let mut lender_s_shell = process::shell("", root);
    if let Some(earlier) = Loan::read(root)? {
        earlier.adapt(&mut lender_s_shell);
        loan.moves.follow(&earlier.moves);
    }

    for path in &installed {
        lend_path(&mut loan, root, path, target)?;
    }
    loan.first_in.clear();
    loan.variables.clear();
    python::lend(&mut loan, files, &lender_s_shell, target)?;
    if shares_cargo_output(&lender_s_shell) && has_file(files, |name| name == "Cargo.toml")? {
        disk::write(target, &format!("{CARGO_TARGET}/.gitignore"), "*\n")?;
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            loan.variables.push((name.to_owned(), target.join(CARGO_TARGET)));
        }
    }
    loan.write(target)
}

fn lend_path(loan: &mut Loan, root: &Path, path: &Path, target: &Path) -> Result<()> {
    let (source, copy) = (root.join(path), target.join(path));
    // These lie in a folder that is ignored itself, so the checkout does not have it.
    let made_by_install = path.ends_with("vendor/bundle") || python::is_link_tree(path);
    if let Some(parent) = path.parent().filter(|parent| made_by_install && is_free(target, parent)) {
        fs::create_dir(target.join(parent)).trying_to(format_args!("make {}", parent.display()))?;
    }
    if !is_free(target, path) {
        return Ok(());
    }
    // The rule that ignores it may be one that the user has not committed, and a run would commit the copy.
    if source.is_file() && !Repo::open(target)?.ignores(&path.to_string_lossy())? {
        return Ok(());
    }
    borrow(loan, &source, &copy, target)
}

/// Copies a folder or a file for the checkout `target`, so that a kill leaves nothing that looks whole.
pub fn borrow(loan: &mut Loan, source: &Path, copy: &Path, target: &Path) -> Result<()> {
    tracing::debug!(source = %source.display(), "copying installed packages");
    loan.unfinished = Some(copy.to_owned());
    loan.write(target)?;
    let attempt = || {
        copy::packages(source, copy, &loan.moves)?;
        if copy.is_dir() && copy.join(".gitignore").symlink_metadata().is_err() {
            fs::write(copy.join(".gitignore"), "*\n")?;
        }
        python::prefer_sources(copy, target)
    };
    attempt().trying_to(format_args!("copy {} to {}", source.display(), copy.display()))?;
    loan.unfinished = None;
    loan.write(target)
}

/// Cargo judges by file times whether its output is fresh, so in a shared folder it would take what was
/// built from one checkout for another's.
fn shares_cargo_output(shell: &Command) -> bool {
    let get = |name| loan::variable(shell, name).map(PathBuf::from);
    let home = get("CARGO_HOME").or(get("HOME").map(|home| home.join(".cargo")));
    let own = shell.get_current_dir().map(|root| root.join(".cargo"));
    let names_shared_folder = |folder: PathBuf, is_shared: fn(&str) -> bool| {
        let config = fs::read_to_string(folder.join("config.toml")).unwrap_or_default();
        let config: toml::Table = config.parse().unwrap_or_default();
        let setting = |key: &&str| config.get("build")?.get(*key)?.as_str();
        ["target-dir", "build-dir"].iter().filter_map(setting).any(is_shared)
    };
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
        .into_iter()
        .filter_map(get)
        .any(|folder| folder.is_absolute())
        || home.is_some_and(|home| names_shared_folder(home, |_| true))
        || own.is_some_and(|own| names_shared_folder(own, |folder| folder.starts_with('/')))
}

/// Whether any file has a name that `accepts`.
pub fn has_file(files: &Snapshot, accepts: fn(&str) -> bool) -> Result<bool> {
    Ok(!files.files(|_| true, |path| accepts(path.rsplit('/').next().unwrap_or(path)))?.is_empty())
}

/// Links one file or folder of the user's checkout into `target`, unless something stands there.
pub fn link(root: &Path, path: &Path, target: &Path) -> Result<()> {
    if is_free(target, path) {
        symlink(root.join(path), target.join(path)).trying_to(format_args!("link {}", path.display()))?;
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
