//! The list of ecosystems.

use super::description::{Ecosystem, InstalledFolder, PackageManifest};
use super::{dotnet, general, go, js, jvm, php, python, ruby, rust};
use crate::file_path::{ending, file_name};
use crate::results::TestRunner;
use crate::text::has_word;

/// For a project that belongs to several, `init` proposes the gate of the first.
pub const ALL: &[&Ecosystem] = &[
    &js::ECOSYSTEM,
    &general::ECOSYSTEM,
    &rust::ECOSYSTEM,
    &go::ECOSYSTEM,
    &python::ECOSYSTEM,
    &jvm::ECOSYSTEM,
    &ruby::ECOSYSTEM,
    &php::ECOSYSTEM,
    &dotnet::ECOSYSTEM,
];

/// The ecosystem in whose language the file is written.
pub fn of_source(path: &str) -> Option<&'static Ecosystem> {
    let written = ending(path)?;
    ALL.iter().copied().find(|it| it.endings.iter().any(|known| known.eq_ignore_ascii_case(written)))
}

pub fn manifest_at(path: &str) -> Option<&'static PackageManifest> {
    ALL.iter().flat_map(|it| it.manifests).find(|manifest| (manifest.is_at)(path))
}

pub fn is_lock_file(path: &str) -> bool {
    ALL.iter().flat_map(|it| it.manifests).any(|manifest| has_word(manifest.lock_files, file_name(path)))
}

/// Whether a release may have to write the project's new version into the file.
pub fn holds_own_version(path: &str) -> bool {
    manifest_at(path).is_some()
        || is_lock_file(path)
        || ALL.iter().any(|it| has_word(it.settings.with_own_version, file_name(path)))
}

/// Whether the file declares packages, or fixes their versions or those of tools.
pub fn holds_versions(path: &str) -> bool {
    holds_own_version(path) || ALL.iter().any(|it| has_word(it.settings.with_versions, file_name(path)))
}

/// Whether `name`, in lower case, is that of a test runner, a linter or a type checker.
pub fn is_checking_tool(name: &str) -> bool {
    let lists = |it: &Ecosystem| [it.settings.tools, it.commands.linters, it.commands.compilers];
    let is_listed = ALL.iter().flat_map(|it| lists(it)).any(|list| has_word(list, name));
    (is_listed || runners().any(|runner| runner.name.eq_ignore_ascii_case(name)))
        && !ALL.iter().any(|it| has_word(it.commands.package_managers, name))
}

pub fn runners() -> impl Iterator<Item = &'static TestRunner> {
    ALL.iter().flat_map(|it| it.runners)
}

/// The command that installs what a checkout of the project at `root` cannot borrow.
pub fn setup_in_place_of_a_loan(root: &std::path::Path) -> Option<String> {
    ALL.iter().find_map(|it| (it.installed.in_place_of_a_loan)(root)).map(str::to_owned)
}

pub fn installed_folders() -> impl Iterator<Item = &'static InstalledFolder> {
    ALL.iter().flat_map(|it| it.installed.folders)
}

/// Whether package managers install into folders of this name.
pub fn is_installed_folder(name: &str) -> bool {
    installed_folders().any(|folder| folder.name == name)
}
