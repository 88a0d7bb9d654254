//! Proposes skills and a set-up command from a repository's layout.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::tree::{self, Tree};
use crate::ecosystem::{self, ALL};
use crate::file_path::{ending, file_name, folder_of, folders_above};
use crate::finding::Result;
use crate::gate::Checkout;
use crate::git::{EntryKind, File, Snapshot};
use crate::process;

const PACKAGE_FOLDERS: &[&str] = &["packages", "apps", "crates", "services"];
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec", "e2e"];
const NOT_SOURCE: &[&str] = &["dist", "build", "target", "docs", "scripts", "examples"];
/// More parts than this are a list that nobody reads. Packages are all listed, since teams own them apart.
const MOST_PARTS: usize = 12;

/// Roots by skill: one for each package or part of `src/`, and one for all the code.
pub fn skills(files: &Snapshot) -> Result<IndexMap<String, Vec<String>>> {
    let tree = Tree::of(files)?;
    let (mut tops, mut parts, mut packages) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for path in tree.files.iter().filter(|path| tree::is_source(path)) {
        let folders: Vec<&str> = folder_of(path).split_terminator('/').collect();
        let Some(&top) = folders.first().filter(|top| {
            !top.starts_with('.') && !NOT_SOURCE.contains(top) && !ecosystem::is_installed_folder(top)
        }) else {
            continue;
        };
        tops.insert(top);
        // The outermost, since a package's examples and templates are its own.
        let package = folders_above(path).filter(|at| !at.is_empty() && tree.is_package(at)).last();
        if let Some(package) = package {
            packages.insert(package);
        } else if let Some(&part) =
            folders.get(1).filter(|part| !TEST_FOLDERS.contains(part) && **part != "main")
            && (top == "src" || PACKAGE_FOLDERS.contains(&top))
        {
            parts.insert(&path[..top.len() + 1 + part.len()]);
        }
    }
    let tests = tops.iter().filter(|top| TEST_FOLDERS.contains(top)).map(|top| format!("{top}/"));
    let mut skills = IndexMap::new();
    if parts.len() > MOST_PARTS {
        parts.clear();
    }
    for folder in packages.union(&parts) {
        let names = [file_name(folder), folder].map(super::draft::slug).into_iter();
        let mut names = names.chain((2..).map(|number| format!("{}-{number}", super::draft::slug(folder))));
        let key = names.find(|key| !skills.contains_key(key)).expect("the numbers do not end");
        skills.insert(key, [format!("{folder}/")].into_iter().chain(tests.clone()).collect());
    }
    let whole = ["app", "all", "project"].into_iter().find(|key| !skills.contains_key(*key));
    let roots = if tops.is_empty() {
        vec![".".to_owned()]
    } else {
        tops.iter().map(|top| format!("{top}/")).chain(code_at_the_top(&tree, &tops)).collect()
    };
    skills.insert(whole.unwrap_or("everything").to_owned(), roots);
    Ok(skills)
}

/// Patterns for the project's code that lies in no folder. Beside folders of code, such files are settings like
/// `vite.config.ts`, except where a folder is a package, as in Go.
fn code_at_the_top(tree: &Tree, tops: &BTreeSet<&str>) -> BTreeSet<String> {
    let is_in_code_folder = |path: &&String| {
        path.split_once('/').is_some_and(|(top, _)| tops.contains(top) && !TEST_FOLDERS.contains(&top))
    };
    // Templates are no code.
    let has_only_tests = !tree.files.iter().filter(is_in_code_folder).any(|path| {
        ecosystem::of_source(path).is_some_and(|it| !it.syntax.test.is_empty())
            && ending(path) != Some("html")
    });
    let at_the_top = tree.files.iter().filter(|path| !path.contains('/'));
    let is_code = |path: &&String| {
        let language = ecosystem::of_source(path).filter(|it| !it.syntax.test.is_empty());
        language.is_some_and(|it| has_only_tests || it.tests.of_a_folder.is_some())
            && ecosystem::role(path).is_none()
    };
    at_the_top.filter(is_code).filter_map(|path| ending(path)).map(|ending| format!("/*.{ending}")).collect()
}

/// The command that installs what a run's work tree needs, and cannot borrow from this checkout.
pub fn setup(files: &Snapshot, gate: Option<&str>) -> Result<Option<String>> {
    let root = files.repo.root()?;
    let mut commands = Vec::new();
    let is_empty_submodule =
        |file: &File| file.entry.kind == EntryKind::Submodule && !root.join(&file.path).join(".git").exists();
    if files.entry(".gitmodules")?.is_some()
        && files.files(|_| true, |_| true)?.iter().any(is_empty_submodule)
    {
        commands.push("git submodule update --init --recursive".to_owned());
    }
    let gate = gate.unwrap_or_default();
    let lacks_something =
        || Ok(Checkout::in_place(files)?.missing_for(gate, &process::shell("", root)).is_some());
    for ecosystem in ALL {
        commands.extend((ecosystem.proposals.install)(files, gate, &lacks_something)?);
    }
    Ok((!commands.is_empty()).then(|| commands.join(" && ")))
}
