//! A package that comes from a place which the project did not use, or that its lock file lacks.

use std::collections::HashSet;

use super::work::{Edited, Work};
use crate::ecosystem::description::{PackageManifest, Requirement};
use crate::ecosystem::{self, ALL, patterns, text_of};
use crate::file_path::{file_name, folder_of, folders_above, join};
use crate::finding::{Code, Finding, Location, Result};
use crate::text::{self, has_word};

pub fn find(work: &Work) -> Result<Vec<Finding>> {
    let files = Vec::from_iter(
        work.files
            .iter()
            .filter(|file| !file.is_test && !file.path.split('/').any(ecosystem::is_installed_folder)),
    );
    let mut known = HashSet::<String>::from_iter(
        ALL.iter().flat_map(|it| it.installed.registries.split_whitespace()).map(str::to_owned),
    );
    let mut unknown = Vec::new();
    for file in files.iter().filter(|file| !file.new_lines.is_empty()) {
        unknown.extend(
            places_in(file, true)
                .into_iter()
                .filter(|(place, _)| !known.contains(place))
                .map(|it| (*file, it)),
        );
    }
    if !unknown.is_empty() {
        known.extend(files.iter().flat_map(|file| places_in(file, false)).map(|(place, _)| place));
    }
    // The manifest says more than the lock file, which repeats it.
    unknown.sort_by_key(|(file, _)| ecosystem::is_lock_file(file.path));
    let mut findings = Vec::new();
    for (file, (place, package)) in unknown.into_iter().filter(|(_, (place, _))| known.insert(place.clone()))
    {
        let what = package.as_ref().map_or("packages".to_owned(), |name| format!("`{name}`"));
        let message = format!("{} now takes {what} from {place}", file.path);
        let hint = "take it from the usual registry, or make sure that this place can be trusted";
        let at = Location::find(file.path, &file.new, place.rsplit([' ', '/']).next().unwrap_or_default());
        findings.push(Finding::new(Code::DependencySource, message, hint).at(at).into_warning());
    }
    for file in files.iter().filter(|file| !file.new_lines.is_empty()) {
        if let Some(manifest) = ecosystem::manifest_at(file.path) {
            findings.extend(not_locked(work, file, manifest)?);
        }
    }
    Ok(findings)
}

/// Each place that one side of the file names, with the package that comes from there, if that is said.
fn places_in(file: &Edited, is_new_side: bool) -> Vec<(String, Option<String>)> {
    let (text, mut places) = (if is_new_side { &file.new } else { &file.old }, Vec::new());
    let is_lock_file = ecosystem::is_lock_file(file.path);
    let mut settings = ALL.iter().flat_map(|it| it.installed.registry_settings.split_whitespace());
    if is_lock_file
        || settings.any(|end| {
            file.path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        })
    {
        let lines: Vec<&str> = if is_new_side { file.new_text().collect() } else { text.lines().collect() };
        let signs: &[&str] = if is_lock_file {
            &["resolved", "tarball", "source =", "remote:"]
        } else {
            &["registry", "Registry", "index", "source", "url", "git"]
        };
        let names_one = |line: &&str| {
            line.contains("://")
                && !line.trim_start().starts_with(['#', ';'])
                && signs.iter().any(|sign| line.contains(sign))
        };
        places
            .extend(lines.into_iter().filter(names_one).filter_map(place_in_url).map(|place| (place, None)));
    }
    for Requirement { name, wanted } in
        ecosystem::manifest_at(file.path).and_then(|it| (it.dependencies)(text)).unwrap_or_default()
    {
        let of_package = place_in_url(&wanted).or_else(|| place_by_name(&name, &wanted, file.path));
        places.extend(
            of_package
                .map(|place| (place, Some(name.clone())))
                .or_else(|| Some((place_in_url(&name)?, None))),
        );
    }
    places
}

/// A host, and on a host of repositories also the repository. Any other version from there is no news.
fn place_in_url(text: &str) -> Option<String> {
    if !text.contains("://") && !text.contains("git@") {
        return None;
    }
    let found = patterns::regex(
        r"(?:(?:https?|ssh|git)://(?:[^/@\s]+@)?|\bgit@)([\w.-]+)(?::\d+)?(?:[/:]([\w.-]+/[\w.-]+))?",
    )
    .captures(text)?;
    let host = found[1].trim_start_matches("codeload.").to_lowercase();
    let repository = found.get(2).filter(|_| {
        text.contains("git") && host.contains("git") || text.contains("git+") || text.contains(".git")
    });
    Some(match repository {
        Some(path) => format!("{host}/{}", path.as_str().trim_end_matches(".git").to_lowercase()),
        None => host,
    })
}

/// For `github:user/tool`, `user/tool`, a module that replaces another in Go, and a registry with a name.
fn place_by_name(package: &str, wanted: &str, manifest: &str) -> Option<String> {
    if let Some((_, name)) = wanted.split_once(Requirement::REGISTRY) {
        return (!has_word("pypi PyPI crates-io", name)).then(|| format!("the registry {name}"));
    }
    // No other machine has that folder.
    if let Some(path) =
        ["file:", "link:", "=> "].iter().find_map(|start| wanted.split_once(start)?.1.strip_prefix('/'))
    {
        return Some(format!("/{}", path.trim_start_matches('/')));
    }
    if let Some((_, replacement)) = wanted.split_once("=> ") {
        return replacement
            .split(' ')
            .next()
            .filter(|module| !module.starts_with(['.', '/']) && *module != package)
            .map(str::to_owned);
    }
    // In other manifests, two words with a slash are a folder.
    if !wanted.contains('/') || file_name(manifest) != ecosystem::js::package_json::NAME {
        return None;
    }
    let found = patterns::regex(r"\A(?:(github|gitlab|bitbucket):)?(\w[\w-]*/[\w.-]+)(?:\#.*)?\z")
        .captures(wanted)?;
    Some(format!("{}.com/{}", found.get(1).map_or("github", |host| host.as_str()), found[2].to_lowercase()))
}

fn not_locked(work: &Work, file: &Edited, manifest: &PackageManifest) -> Result<Option<Finding>> {
    let mut added = (manifest.locked)(&file.new);
    if !added.is_empty() {
        let before = HashSet::<String>::from_iter((manifest.locked)(&file.old));
        added.retain(|name| !before.contains(name));
    }
    let Some(lock_file) =
        (!added.is_empty()).then(|| lock_file_of(work, file, manifest)).transpose()?.flatten()
    else {
        return Ok(None);
    };
    let plain = |text: &str| text.to_ascii_lowercase().replace(['_', '.'], "-");
    let locked = plain(&text_of(work.new, &lock_file)?);
    let is_locked =
        |name: &String| text::contains_whole(&locked, &plain(name), |c| c.is_alphanumeric() || c == '-');
    added.retain(|name| !locked.is_empty() && !name.contains(':') && !is_locked(name));
    added.sort();
    added.dedup();
    let Some(first) = added.first() else { return Ok(None) };
    let message = format!(
        "{} adds {}, which {lock_file} lacks",
        file.path,
        text::list(added.iter().map(|name| format!("`{name}`")))
    );
    let hint = "install it with the project's package manager, which also shows that it exists, and commit the lock file";
    Ok(Some(
        Finding::new(Code::DependencyNotLocked, message, hint)
            .at(Location::find(file.path, &file.new, first))
            .into_warning(),
    ))
}

/// One in a folder above counts only if it has the packages that the manifest had before. An example or a tool in a
/// folder of its own is often no member of the workspace.
fn lock_file_of(work: &Work, file: &Edited, manifest: &PackageManifest) -> Result<Option<String>> {
    for (steps_up, folder) in folders_above(file.path).enumerate() {
        for path in manifest.lock_files.split_whitespace().map(|name| join(folder, name)) {
            if work.new.entry(&path)?.is_some() {
                let (own, locked) = (file_name(folder_of(file.path)), text_of(work.new, &path)?);
                let has_the_rest = || (manifest.locked)(&file.old).iter().all(|name| locked.contains(name));
                return Ok((steps_up == 0 || (!file.is_added && locked.contains(own) && has_the_rest()))
                    .then_some(path));
            }
        }
    }
    Ok(None)
}
