//! The files of a project that are not its code, by the topic that they belong to.
//!
//! Docs open the Markdown files, the examples and the licence. Dependencies open the manifests, lock files
//! and version files, and a release the manifests, lock files and changelogs. CI opens its settings, apart
//! from Gantry's own jobs. What the gate checks opens the whole manifests, the gate's scripts, and the
//! settings of tests and linters.

use std::collections::{BTreeMap, BTreeSet};

use super::companions;
use super::topics::Topic;
use super::tree::{self, Tree};
use crate::ecosystem::{self, FileRole};
use crate::file_path::{ending, file_name, folder_of, folders_from, join, stem};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text::{Words, has_word};

const PROSE_ENDINGS: Words = "md mdx rst adoc";
const DOCS_FOLDERS: Words = "docs doc documentation";
/// Where projects keep what is written for their readers, besides prose files and those folders.
const OTHER_DOCS: Words = "examples example man packages/docs apps/docs LICENSE LICENSE.txt NOTICE AUTHORS README README.txt mkdocs.yml \
    .readthedocs.yml .readthedocs.yaml .github/ISSUE_TEMPLATE .github/FUNDING.yml";
const CI_FILES: Words = ".github/workflows .github/actions .github/dependabot.yml .github/dependabot.yaml .github/renovate.json \
    renovate.json .gitlab-ci.yml .gitlab/ci .circleci .buildkite ci .ci .travis.yml appveyor.yml azure-pipelines.yml \
    bitbucket-pipelines.yml Jenkinsfile codecov.yml .codecov.yml";

impl Topic {
    /// Completes "the intent is about".
    pub fn name(self) -> &'static str {
        match self {
            Self::Docs => "docs",
            Self::Dependencies => "dependencies",
            Self::Release => "a release",
            Self::Ci => "CI",
            Self::Gate => "what the gate checks",
        }
    }

    /// `tools` are the test runners and linters that the intent names.
    pub fn places(self, tree: &Tree, tools: &[String]) -> Vec<String> {
        let is_settings =
            |path: &str| matches!(ecosystem::role(path), Some(FileRole::Config | FileRole::Script));
        let is_of_a_tool = |path: &str| {
            is_settings(path)
                && tools.iter().any(|tool| file_name(path).contains(tool.trim_end_matches("-lint")))
        };
        match self {
            Self::Docs => {
                let is_used = |wanted: &&str| tree.files.iter().any(|path| ending(path) == Some(wanted));
                let prose = PROSE_ENDINGS.split(' ').filter(|it| *it == "md" || is_used(it));
                let prose = prose.map(|ending| format!("**/*.{ending}"));
                prose.chain(existing(tree, "", DOCS_FOLDERS)).chain(existing(tree, "", OTHER_DOCS)).collect()
            }
            Self::Dependencies => {
                let files = of_packages(tree, |path| ecosystem::holds_versions(path) || is_of_a_tool(path));
                files.into_iter().chain(existing(tree, "", "vendor")).collect()
            }
            Self::Release => {
                let files = of_packages(tree, |path| {
                    ecosystem::holds_own_version(path) || companions::is_changelog(path)
                });
                files.into_iter().chain(existing(tree, "", ".changeset")).collect()
            }
            Self::Ci => existing(tree, "", CI_FILES).chain(first_workflow(tree)).collect(),
            Self::Gate => {
                let files = of_packages(tree, |path| {
                    ecosystem::holds_versions(path)
                        || is_settings(path)
                        || (!path.contains('/') && path.contains(".config."))
                });
                // A tool that is new here has no settings yet.
                files.into_iter().chain(tools.iter().map(|tool| format!("{{.{tool}*,{tool}.*}}"))).collect()
            }
        }
    }
}

/// The README and the docs that work on `path` may have to update: those of its package, and of the project.
pub fn docs_beside(tree: &Tree, path: &str) -> Vec<String> {
    let mut places = Vec::new();
    for package in folders_from(path).filter(|folder| folder.is_empty() || tree.is_package(folder)) {
        let is_readme =
            |file: &&String| folder_of(file) == package && stem(file).eq_ignore_ascii_case("readme");
        places.extend(tree.files.iter().filter(is_readme).filter(|file| !tree::is_source(file)).cloned());
        // A site has code and settings, which are no part of the docs.
        let (sites, plain): (Vec<_>, Vec<_>) = existing(tree, package, DOCS_FOLDERS)
            .partition(|folder| tree.is_package(folder.trim_end_matches('/')));
        let sites = sites.into_iter().chain(existing(tree, package, "site website packages/docs apps/docs"));
        places.extend(plain.into_iter().chain(sites.map(|folder| format!("{folder}**/*.{{md,mdx}}"))));
    }
    places
}

/// The names, in lower case, of what the project's manifests depend on.
pub fn dependencies(files: &Snapshot, tree: &Tree) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for (path, manifest) in tree.files.iter().filter_map(|path| Some((path, ecosystem::manifest_at(path)?))) {
        let declared = (manifest.dependencies)(&ecosystem::text_of(files, path)?).unwrap_or_default();
        for name in declared.into_iter().map(|requirement| requirement.name.to_lowercase()) {
            // People say "cobra" for github.com/spf13/cobra, and "guava" for com.google.guava:guava.
            names
                .extend(name.rsplit(['/', ':']).next().filter(|_| !name.starts_with('@')).map(str::to_owned));
            names.insert(name);
        }
    }
    Ok(names)
}

/// The lock files that change with the manifest at `path`.
pub fn lock_files_of(tree: &Tree, path: &str) -> Vec<String> {
    let names = ecosystem::manifest_at(path).map_or("", |manifest| manifest.lock_files);
    folders_from(folder_of(path)).flat_map(|folder| existing(tree, folder, names)).collect()
}

fn existing<'a>(tree: &'a Tree, folder: &'a str, names: Words) -> impl Iterator<Item = String> + 'a {
    let paths = names.split_whitespace().map(move |name| join(folder, name)).filter(|path| tree.has(path));
    paths.map(|path| if tree.folders.contains(&path) { format!("{path}/") } else { path })
}

/// Where a project that has no CI is most likely to get it.
fn first_workflow(tree: &Tree) -> Option<String> {
    existing(tree, "", CI_FILES).next().is_none().then(|| ".github/workflows/".to_owned())
}

/// The files that `keep` accepts, outside the inputs of tests. Many of one name become one pattern.
fn of_packages(tree: &Tree, keep: impl Fn(&str) -> bool) -> Vec<String> {
    const MOST_OF_ONE_NAME: usize = 3;
    let is_in_tests = |path: &str| path.contains('/') && tree::is_test_folder(folder_of(path));
    let is_installed = |path: &str| path.split('/').any(|name| has_word("vendor third_party", name));
    let mut by_name: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for path in tree.files.iter().filter(|path| keep(path) && !is_in_tests(path) && !is_installed(path)) {
        by_name.entry(file_name(path)).or_default().push(path.clone());
    }
    let entries = |(name, paths): (&str, Vec<String>)| {
        if paths.len() > MOST_OF_ONE_NAME { vec![format!("**/{name}")] } else { paths }
    };
    by_name.into_iter().flat_map(entries).collect()
}
