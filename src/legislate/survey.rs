//! Proposes skills and a gate from a repository's layout.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::tree::{self, Tree};
use crate::file_path::{file_name, folder_of, folders_above};
use crate::finding::{Code, Result};
use crate::gate::{self, Checkout};
use crate::git::{File, Kind, Snapshot};
use crate::law::document;
use crate::{imports, process, suite};

const PACKAGE_FOLDERS: &[&str] = &["packages", "apps", "crates", "services"];
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec", "e2e"];
const NOT_SOURCE: &[&str] =
    &["node_modules", "vendor", "dist", "build", "target", "docs", "scripts", "examples"];
/// More parts than this are a list that nobody reads. Packages are all listed, since teams own them apart.
const MOST_PARTS: usize = 12;

/// Roots by skill: one for each package or part of `src/`, and one for all the code.
pub fn skills(files: &Snapshot) -> Result<IndexMap<String, Vec<String>>> {
    let tree = Tree::of(files)?;
    let (mut tops, mut parts, mut packages) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for path in tree.files.iter().filter(|path| tree::is_source(path)) {
        let folders: Vec<&str> = folder_of(path).split_terminator('/').collect();
        let Some(&top) = folders.first().filter(|top| !top.starts_with('.') && !NOT_SOURCE.contains(top))
        else {
            continue;
        };
        tops.insert(top);
        // The outermost, since a package's examples and templates are its own.
        let package = folders_above(path).filter(|at| !at.is_empty() && tree.is_package(at)).last();
        if let Some(package) = package {
            packages.insert(package);
        } else if let Some(&part) = folders.get(1).filter(|part| !TEST_FOLDERS.contains(part))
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
/// `vite.config.ts`, except in Go, where they are the module's main package.
fn code_at_the_top(tree: &Tree, tops: &BTreeSet<&str>) -> BTreeSet<String> {
    let has_only_tests = tops.iter().all(|top| TEST_FOLDERS.contains(top));
    let at_the_top = tree.files.iter().filter(|path| !path.contains('/'));
    let code = at_the_top.filter(|path| imports::language_of(path).is_some() && suite::role(path).is_none());
    let endings = code.filter_map(|path| path.rsplit('.').next());
    endings.filter(|ending| has_only_tests || *ending == "go").map(|ending| format!("/*.{ending}")).collect()
}

/// The command that this kind of project usually runs its tests with.
pub fn gate(files: &Snapshot) -> Result<Option<String>> {
    let has = |path: &str| files.entry(path).map(|entry| entry.is_some());
    let package = document::read(files, "package.json", Code::ParseError)?.unwrap_or_default();
    let package = serde_json::from_str::<serde_json::Value>(&package).unwrap_or_default();
    if package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified")) {
        let tool = match () {
            () if has("pnpm-lock.yaml")? => "pnpm",
            () if has("yarn.lock")? => "yarn",
            () => "npm",
        };
        return Ok(Some(format!("{tool} test")));
    }
    let makefile = files.read_text("Makefile")?.unwrap_or_default();
    if makefile.lines().any(|line| line.starts_with("test:")) {
        return Ok(Some("make test".to_owned()));
    }
    let pytest = match python_environment(files)? {
        Some(folder) => format!("{folder}/bin/python -m pytest"),
        None => "python -m pytest".to_owned(),
    };
    let usual = [
        ("Cargo.toml", "cargo test"),
        ("go.mod", "go test ./..."),
        ("uv.lock", "uv run pytest"),
        ("poetry.lock", "poetry run pytest"),
        ("pyproject.toml", &pytest),
        ("setup.py", &pytest),
        ("pom.xml", "mvn test"),
        ("gradlew", "./gradlew test"),
        ("tsconfig.json", "npx tsc --noEmit"),
    ];
    for (marker, command) in usual {
        if has(marker)? {
            return Ok(Some(command.to_owned()));
        }
    }
    Ok(None)
}

/// The project's virtual environment, if the gate must name it because it is not the active one.
fn python_environment(files: &Snapshot) -> Result<Option<&'static str>> {
    let root = files.repo.root()?;
    let active =
        gate::active_environment(&process::shell("", root)).and_then(|path| path.canonicalize().ok());
    let own = [".venv", "venv"].into_iter().find(|folder| root.join(folder).join("pyvenv.cfg").is_file());
    Ok(own.filter(|folder| root.join(folder).canonicalize().ok() != active))
}

/// The command that installs what a run's work tree needs, and cannot borrow from this checkout.
pub fn setup(files: &Snapshot, gate: Option<&str>) -> Result<Option<String>> {
    let root = files.repo.root()?;
    let has = |path: &str| files.entry(path).map(|entry| entry.is_some());
    let mut commands = Vec::new();
    let is_empty_submodule =
        |file: &File| file.entry.kind == Kind::Submodule && !root.join(&file.path).join(".git").exists();
    if has(".gitmodules")? && files.files(|_| true, |_| true)?.iter().any(is_empty_submodule) {
        commands.push("git submodule update --init --recursive".to_owned());
    }
    let package = files.read_text("package.json")?.unwrap_or_default();
    let package = serde_json::from_str::<serde_json::Value>(&package).unwrap_or_default();
    let needs_packages =
        ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null())
            || has("pnpm-workspace.yaml")?;
    if needs_packages && !root.join("node_modules").exists() {
        let mut install = "npm install --no-package-lock";
        for (lock, command) in [
            ("package-lock.json", "npm ci"),
            ("yarn.lock", "yarn install --frozen-lockfile"),
            ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ] {
            if has(lock)? {
                install = command;
            }
        }
        commands.push(install.to_owned());
    }
    // `uv run` installs for itself. Poetry keeps an environment for each path, which the work tree lacks.
    let gate = gate.unwrap_or_default();
    let has_environment =
        python_environment(files)?.is_some() || gate::active_environment(&process::shell("", root)).is_some();
    if gate.starts_with("poetry ") && !root.join(".venv").exists() {
        commands.push("poetry install".to_owned());
    } else if gate.contains("pytest") && !gate.starts_with("uv ") && !has_environment {
        let lacks_pytest = Checkout::in_place(files)?.missing_for(gate, &process::shell("", root)).is_some();
        if lacks_pytest && (has("pyproject.toml")? || has("setup.py")?) {
            commands.push("pip install -e . pytest".to_owned());
        } else if lacks_pytest && has("requirements.txt")? {
            commands.push("pip install -r requirements.txt pytest".to_owned());
        }
    }
    Ok((!commands.is_empty()).then(|| commands.join(" && ")))
}

/// The container image that this kind of project's gate needs, and the command that prepares it.
pub fn toolchain(files: &Snapshot) -> Result<(Option<&'static str>, Option<&'static str>)> {
    const NODE: &str = "node:22-bookworm";
    const PYTHON: &str = "python:3-bookworm";
    let pip = match python_environment(files)? {
        Some(".venv") => "python -m venv .venv && .venv/bin/pip install . pytest",
        Some(_) => "python -m venv venv && venv/bin/pip install . pytest",
        None => "pip install . pytest",
    };
    let usual = [
        ("pnpm-lock.yaml", NODE, Some("corepack enable && pnpm install --frozen-lockfile")),
        ("yarn.lock", NODE, Some("corepack enable && yarn install --frozen-lockfile")),
        ("package-lock.json", NODE, Some("npm ci")),
        ("package.json", NODE, Some("npm install --no-package-lock")),
        ("Cargo.toml", "rust:bookworm", None),
        ("go.mod", "golang:bookworm", None),
        ("uv.lock", PYTHON, Some("pip install uv")),
        ("poetry.lock", PYTHON, Some("pip install poetry && poetry install")),
        ("pyproject.toml", PYTHON, Some(pip)),
        ("setup.py", PYTHON, Some(pip)),
    ];
    for (marker, image, setup) in usual {
        if files.entry(marker)?.is_some() {
            return Ok((Some(image), setup));
        }
    }
    Ok((None, None))
}
