//! Has Python import a checkout's own code, and install into an environment of the checkout's own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::file_path::file_name;
use crate::files;
use crate::finding::{Context, Result};
use crate::git::Snapshot;
use crate::law::disk;
use crate::loan::copy::{CopyRules, names_in};
use crate::loan::{self, Loan, Moves};
use crate::process;

pub const LAYOUT: CopyRules = CopyRules {
    with_paths: "site-packages direct_url.json",
    rewrite: with_usable_shebang,
    finish: prefer_sources,
    ..CopyRules::PLAIN
};

pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// The folder of links to the sources that setuptools makes for a strict editable install.
fn is_link_tree(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("__editable__."))
}

pub fn link_trees(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let names = if folder.ends_with("build") { names_in(&root.join(folder)) } else { Vec::new() };
    names.into_iter().filter(|name| is_link_tree(name)).map(|name| folder.join(name)).collect()
}

fn interpreter(shell: &Command) -> Option<PathBuf> {
    loan::find_program(shell, "python3").or_else(|| loan::find_program(shell, "python"))
}

/// The virtual environment whose `python` the shell would start.
pub fn active_environment(shell: &Command) -> Option<PathBuf> {
    let folder = interpreter(shell)?.parent()?.parent()?.to_owned();
    is_environment(&folder).then_some(folder)
}

/// `shell` has the environment that the lender's commands get.
pub fn lend(loan: &mut Loan, files: &Snapshot, shell: &Command, target: &Path) -> Result<()> {
    let has_file = |accepts: fn(&str) -> bool| {
        Result::Ok(!files.files(|_| true, |path| accepts(file_name(path)))?.is_empty())
    };
    if !has_file(|name| name.ends_with(".py") || name == "pyproject.toml")? {
        return Ok(());
    }
    let private = loan::private_folder(target);
    let active = active_environment(shell);
    let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].map(|name| loan::variable(shell, name));
    for source in active.iter().cloned().chain(named.into_iter().flatten().map(PathBuf::from)) {
        if !source.is_absolute() || !is_environment(&source) {
            continue;
        }
        let real = source.canonicalize().trying_to(format_args!("read {}", source.display()))?;
        let copy = match loan.moves.of(&source) {
            Some(copy) if is_environment(&copy) || copy.starts_with(&private) => copy,
            _ if real.starts_with(target) || real.starts_with(&private) => continue,
            _ => private
                .join(format!("venv-{}", &crate::text::sha256(real.as_os_str().as_encoded_bytes())[..8])),
        };
        loan.moves.add(&source, &copy);
        loan.moves.add(&real, &copy);
        if !copy.exists() {
            loan.borrow(&source, &copy, target, &LAYOUT)?;
        }
        if Some(&source) == active.as_ref() {
            loan.first_in.push(("PATH".to_owned(), copy.join("bin")));
        }
    }

    super::poetry::lend(loan, files, shell, target)?;

    // For an interpreter that a command names by its path, or that a tool chooses.
    let hook = private.join("python");
    let moves = serde_json::to_vec(&loan.moves).trying_to("write Python's import hook")?;
    fs::create_dir_all(&hook).trying_to("write Python's import hook")?;
    disk::write(&hook, "moves.json", moves)?;
    disk::write(&hook, "sitecustomize.py", include_str!("sitecustomize.py"))?;
    loan.first_in.push(("PYTHONPATH".to_owned(), hook.clone()));

    let is_manifest = |name: &str| ["pyproject.toml", "setup.py", "requirements.txt"].contains(&name);
    if active.is_none()
        && has_file(is_manifest)?
        && let Some(python) = interpreter(shell)
    {
        let layer = private.join("layer");
        // If this Python cannot even run, nothing can install into it either.
        if layer.join("complete").exists() || make_layer(&python, &layer, &hook, target)? {
            loan.first_in.push(("PATH".to_owned(), layer.join("bin")));
        }
    }
    Ok(())
}

/// Makes an empty environment that sees the packages of `python`, which are too many to copy.
fn make_layer(python: &Path, layer: &Path, hook: &Path, target: &Path) -> Result<bool> {
    files::remove(layer).trying_to(format_args!("clear {}", layer.display()))?;
    let mut command = process::command(python, target);
    command.args(["-E", "-c", include_str!("layer.py")]).arg(layer).arg(hook).stdin(Stdio::null());
    let output = command.output();
    tracing::debug!(?output, "made a Python environment");
    Ok(output.is_ok_and(|output| output.status.success()))
}

/// After `pip install .` the environment holds a copy of the user's code. This puts the checkout's sources
/// before that copy, in a file that goes when the package is installed again.
fn prefer_sources(environment: &Path, target: &Path) -> io::Result<()> {
    if !is_environment(environment) {
        return Ok(());
    }
    for packages in package_folders(environment) {
        for name in names_in(&packages) {
            let Some(project) = copied_from(&packages.join(&name)).filter(|path| path.starts_with(target))
            else {
                continue;
            };
            let sources = if project.join("src").is_dir() { project.join("src") } else { project };
            let file = format!("{}.gantry.pth", name.display());
            let quoted = serde_json::to_string(&sources)?;
            fs::write(packages.join(&file), format!("import sys; sys.path.insert(0, {quoted})\n"))?;
            let record = packages.join(&name).join("RECORD");
            fs::write(&record, files::empty_if_missing(files::read_utf8(&record))? + &format!("{file},,\n"))?;
        }
    }
    Ok(())
}

/// The kernel cuts a `#!` line at a space, and after 255 bytes. Both `sh` and Python read the other form.
fn with_usable_shebang(script: String) -> String {
    const LONGEST: usize = 250;
    let Some((python, body)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else {
        return script;
    };
    let is_python = python.rsplit_once("/bin/python").is_some_and(|(_, version)| !version.contains(' '));
    if !is_python || (python.len() <= LONGEST && !python.contains(' ')) {
        return script;
    }
    format!("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{body}", crate::text::shell_word(python))
}

/// The folder that a package was installed from, unless the install is editable.
fn copied_from(dist_info: &Path) -> Option<PathBuf> {
    let origin: serde_json::Value =
        serde_json::from_slice(&files::read(&dist_info.join("direct_url.json")).ok()?).ok()?;
    if origin.get("dir_info")?["editable"] == true {
        return None;
    }
    let path = origin["url"].as_str()?.strip_prefix("file://")?;
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}

/// A word of a command with which `environment` would import the user's code, because it turns the import hook off.
pub fn word_that_drops_hook<'w>(words: &[&'w str], environment: &Path, moves: &Moves) -> Option<&'w str> {
    let drops_hook = |word: &&str| {
        matches!(*word, "-I" | "-E") || (word.starts_with("PYTHONPATH=") && !word[1..].contains("PYTHONPATH"))
    };
    words.iter().copied().find(drops_hook).filter(|_| names_moved_paths(environment, moves))
}

/// Whether the environment has an editable install of something that a checkout has its own copy of.
fn names_moved_paths(environment: &Path, moves: &Moves) -> bool {
    let names_one = |file: PathBuf| files::read_utf8(&file).is_ok_and(|text| moves.in_text(&text) != text);
    package_folders(environment)
        .any(|packages| names_in(&packages).iter().any(|name| names_one(packages.join(name))))
}

fn package_folders(environment: &Path) -> impl Iterator<Item = PathBuf> {
    let lib = environment.join("lib");
    names_in(&lib).into_iter().map(move |version| lib.join(version).join("site-packages"))
}
