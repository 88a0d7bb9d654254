//! Proposes skills and a gate from a repository's layout.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::finding::{Code, Result};
use crate::git::Snapshot;
use crate::imports;
use crate::law::document;

const PACKAGE_FOLDERS: &[&str] = &["packages", "apps", "crates", "services"];
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec", "e2e"];
const NOT_SOURCE: &[&str] =
    &["node_modules", "vendor", "dist", "build", "target", "docs", "scripts", "examples"];
/// More than this is a list that nobody reads.
const MOST_PARTS: usize = 12;

/// Roots by skill: one for each package or part of `src/`, and one for all the code.
pub fn skills(files: &Snapshot) -> Result<IndexMap<String, Vec<String>>> {
    let is_source = |path: &str| imports::is_scanned(path) || imports::is_unscanned_source(path);
    let (mut tops, mut parts) = (BTreeSet::new(), BTreeSet::new());
    let sources = files.files(|_| true, is_source)?;
    for file in &sources {
        let folders: Vec<&str> =
            file.path.rsplit_once('/').map_or(Vec::new(), |(folder, _)| folder.split('/').collect());
        let Some(&top) = folders.first().filter(|top| !top.starts_with('.') && !NOT_SOURCE.contains(top))
        else {
            continue;
        };
        tops.insert(top);
        if let Some(&part) = folders.get(1).filter(|part| !TEST_FOLDERS.contains(part))
            && (top == "src" || PACKAGE_FOLDERS.contains(&top))
        {
            parts.insert((top, part));
        }
    }
    let tests = tops.iter().filter(|top| TEST_FOLDERS.contains(top)).map(|top| format!("{top}/"));
    let mut skills = IndexMap::new();
    for (top, part) in parts.iter().filter(|_| parts.len() <= MOST_PARTS) {
        let key = super::draft::slug(part);
        let key = if skills.contains_key(&key) { format!("{top}-{key}") } else { key };
        skills.insert(key, [format!("{top}/{part}/")].into_iter().chain(tests.clone()).collect());
    }
    let whole = ["app", "all", "project"].into_iter().find(|key| !skills.contains_key(*key));
    let roots = if tops.is_empty() {
        vec![".".to_owned()]
    } else {
        tops.iter().map(|top| format!("{top}/")).collect()
    };
    skills.insert(whole.unwrap_or("everything").to_owned(), roots);
    Ok(skills)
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
    let usual = [
        ("Cargo.toml", "cargo test"),
        ("go.mod", "go test ./..."),
        ("pyproject.toml", "python -m pytest"),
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

/// The container image that this kind of project's gate needs, and the command that prepares it.
pub fn toolchain(files: &Snapshot) -> Result<(Option<&'static str>, Option<&'static str>)> {
    const NODE: &str = "node:22-bookworm";
    let usual = [
        ("pnpm-lock.yaml", NODE, Some("corepack enable && pnpm install --frozen-lockfile")),
        ("yarn.lock", NODE, Some("corepack enable && yarn install --frozen-lockfile")),
        ("package-lock.json", NODE, Some("npm ci")),
        ("package.json", NODE, Some("npm install --no-package-lock")),
        ("Cargo.toml", "rust:bookworm", None),
        ("go.mod", "golang:bookworm", None),
        ("pyproject.toml", "python:3-bookworm", Some("pip install . pytest")),
    ];
    for (marker, image, setup) in usual {
        if files.entry(marker)?.is_some() {
            return Ok((Some(image), setup));
        }
    }
    Ok((None, None))
}
