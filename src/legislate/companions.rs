//! What work on a path usually changes too: its tests, and the changelog.
//!
//! A file's tests are those in its package that bear its name. If there are none, they are the package's test
//! folders, or a new test beside the file.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::tree::{self, Tree};
use crate::file_path::{file_name, folder_of, folders_above, folders_from, is_under, is_within, join, stem};
use crate::{ecosystem, text};

static CHANGELOG: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(
        r"(?i)^(docs?/)?(change_?log|changes|history|news|release[-_]?notes|releases)(\.(md|rst|txt|adoc))?$",
    )
});
/// Folders in which each change adds a file of its own.
const FRAGMENT_FOLDERS: [&str; 5] = ["changelog.d", "newsfragments", "changelog", "changes", "news"];
/// What a test's name has besides the name of its subject.
static TEST_MARKS: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"^test[-_]|[-_](tests?|spec)$|\B(Tests?|Spec)$"));
/// Files that go by the name of their folder.
const NAMELESS: [&str; 5] = ["index", "mod", "init", "page", "route"];

pub fn is_changelog(path: &str) -> bool {
    CHANGELOG.is_match(file_name(path))
}

/// The changelogs for work on `path`: those of the nearest package that has any.
pub fn changelogs(tree: &Tree, path: &str) -> Vec<String> {
    // Where changesets are used, the changelogs are written from them at a release.
    if tree.folders.contains(".changeset") {
        return vec![".changeset/*.md".to_owned()];
    }
    let in_package = |package: &str| {
        let start = join(package, "");
        let inside =
            tree.files.range(start.clone()..).map_while(|file| Some((file, file.strip_prefix(&start)?)));
        let files = inside.filter(|(_, name)| CHANGELOG.is_match(name)).map(|(file, _)| file.clone());
        let folders = FRAGMENT_FOLDERS.iter().map(|name| join(package, name));
        let holds_code =
            |folder: &str| tree.files.iter().any(|file| is_under(file, folder) && tree::is_source(file));
        let folders = folders.filter(|folder| tree.folders.contains(folder) && !holds_code(folder));
        Vec::from_iter(files.chain(folders.map(|folder| format!("{folder}/"))))
    };
    let packages = folders_from(path);
    let packages = packages.filter(|folder| folder.is_empty() || tree.is_package(folder));
    packages.map(in_package).find(|found| !found.is_empty()).unwrap_or_default()
}

#[derive(Debug, Default, PartialEq)]
pub struct Tests {
    /// The tests that exist, or where a new one would go.
    pub places: Vec<String>,
    /// A test like the one that is still to be written. Its imports will be needed.
    pub model: Option<String>,
}

/// The tests of a source file or a folder, by their names.
pub fn tests_of(tree: &Tree, path: &str) -> Tests {
    let package = tree.package_of(path);
    let all = Vec::from_iter(tree.files.iter().map(String::as_str).filter(|file| tree::is_test(file)));
    let of_package = |package: &str| {
        Vec::from_iter(
            all.iter().copied().filter(|test| is_within(test, package) && tree.package_of(test) == package),
        )
    };
    let mut tests = of_package(package);
    if tests.is_empty() {
        tests = of_package("");
    }
    let is_folder = tree.folders.contains(path);
    let wanted = subject(path);
    let named = Vec::from_iter(tests.iter().copied().filter(|test| {
        let other = subject(test);
        other == wanted || other.strip_prefix(&wanted).is_some_and(|rest| rest.starts_with('_'))
    }));
    // A test that lies beside another file of the same name is that file's.
    let is_anothers = |test: &str| test_folder(test).is_none() && folder_of(test) != folder_of(path);
    let named = Vec::from_iter(named.into_iter().filter(|test| !is_anothers(test)));
    if !is_folder && named.iter().any(|test| tree::is_source(test)) {
        let mut places = Vec::from_iter(named.into_iter().map(str::to_owned));
        // Go keeps a package's tests together, and a test need not be named after a file.
        places.extend(
            ecosystem::of_source(path)
                .and_then(|it| it.tests.of_a_folder)
                .map(|glob| join(folder_of(path), glob)),
        );
        return Tests { places, model: None };
    }

    let mut sources = Vec::from_iter(tests.into_iter().filter(|test| tree::is_source(test)));
    let near = |test: &str| test_folder(test).is_none_or(|folder| is_within(path, folder_of(folder)));
    sources.retain(|test| near(test));
    let beside = sources.iter().filter(|test| test_folder(test).is_none());
    let model = beside.max_by_key(|test| shared_length(test, path));
    let folders: BTreeSet<&str> = sources.iter().filter_map(|test| test_folder(test)).collect();
    let mut places = Vec::from_iter(folders.into_iter().map(|folder| format!("{folder}/")));
    if !is_folder {
        places.extend(model.and_then(|model| named_like(model, path)));
    }
    Tests { places, model: model.map(|&model| model.to_owned()) }
}

fn shared_length(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()
}

/// The outermost folder of tests that holds `test`. `None` for a test that lies among the code.
fn test_folder(test: &str) -> Option<&str> {
    folders_above(test).filter(|folder| tree::is_test_folder(folder)).last()
}

/// What a file is about, spelt so that a test and its subject agree: `test_date_time.py` and `_date-time.ts`.
fn subject(path: &str) -> String {
    let own = TEST_MARKS.replace_all(stem(path), "").trim_matches('_').to_lowercase().replace('-', "_");
    let parent = folder_of(path);
    let is_in_a_part = !["", "src", "lib"].contains(&file_name(parent)) && test_folder(path) != Some(parent);
    if NAMELESS.contains(&own.as_str()) && is_in_a_part { subject(parent) } else { own }
}

/// The test that `path` would have beside it, if it were named as `model` is.
fn named_like(model: &str, path: &str) -> Option<String> {
    let models_subject = TEST_MARKS.replace_all(stem(model), "");
    let (name, _) = file_name(model).rsplit_once('.')?;
    let (_, ending) = path.rsplit_once('.')?;
    let name = name.replacen(&*models_subject, stem(path), 1);
    Some(join(folder_of(path), &format!("{name}.{ending}"))).filter(|test| tree::is_test(test))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &str) -> Tree {
        Tree::new(files.split_whitespace().map(str::to_owned).collect())
    }

    #[test]
    fn tests_are_found_by_the_names_of_each_ecosystem() {
        let python = "src/a/_compat.py src/a/core.py tests/test_compat.py tests/test_basic.py";
        let beside = "src/a.ts src/a.test.ts src/__snapshots__/a.test.ts.snap src/b.tsx src/c/a.ts";
        let packages = "p/a/package.json p/a/src/x.js p/a/test/x.js p/b/package.json p/b/test/x.js p/b/y.js";
        for (files, path, expected) in [
            (python, "src/a/_compat.py", "tests/test_compat.py"),
            (python, "src/a/core.py", "tests/"),
            (python, "src/a", "tests/"),
            (beside, "src/a.ts", "src/__snapshots__/a.test.ts.snap src/a.test.ts"),
            (beside, "src/b.tsx", "src/b.test.tsx"),
            ("src/cart/index.ts test/cart.spec.ts test/b.spec.ts", "src/cart/index.ts", "test/cart.spec.ts"),
            (packages, "p/a/src/x.js", "p/a/test/x.js"),
            (packages, "p/b/y.js", "p/b/test/"),
            ("a/x.go a/x_test.go b/x_test.go", "a/x.go", "a/x_test.go a/*_test.go"),
            (
                "src/main/java/Cart.java src/test/java/CartTest.java",
                "src/main/java/Cart.java",
                "src/test/java/CartTest.java",
            ),
            ("src/a.ts", "src/a.ts", ""),
        ] {
            assert_eq!(tests_of(&tree(files), path).places.join(" "), expected, "{path} in {files}");
        }
    }

    #[test]
    fn the_changelog_is_that_of_the_nearest_package() {
        let packages = "CHANGES.rst p/a/package.json p/a/CHANGELOG.md p/b/package.json src/history.ts";
        for (files, path, expected) in [
            (packages, "p/a/src/x.js", "p/a/CHANGELOG.md"),
            (packages, "p/b", "CHANGES.rst"),
            ("CHANGELOG.md .changeset/config.json", "src", ".changeset/*.md"),
            ("changelog.d/1.fix news/views.py", "src", "changelog.d/"),
        ] {
            assert_eq!(changelogs(&tree(files), path).join(" "), expected, "{path} in {files}");
        }
    }
}
