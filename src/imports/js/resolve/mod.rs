//! Where a specifier leads, judged from a snapshot and never from the disk.
//!
//! A bundler needs the one file that loads. A verifier needs every place that the import could
//! lead, under any export condition and whether or not the file exists yet.

mod package;
mod tsconfig;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

use crate::finding::{Code, Finding, Location, Result};
use crate::git::Snapshot;
use crate::imports::language::{Resolve, Search};
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
use crate::law::document;
use crate::law::paths::clean;
use package::Package;
use tsconfig::TsConfig;

const ENDINGS: &[&str] =
    &[".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".vue", ".svelte"];
/// In TypeScript, an import names the file that the compiler will write.
const SOURCES_OF: &[(&str, &[&str])] = &[
    (".js", &[".ts", ".tsx", ".d.ts"]),
    (".jsx", &[".tsx", ".ts"]),
    (".mjs", &[".mts", ".d.mts"]),
    (".cjs", &[".cts", ".d.cts"]),
];

pub struct Resolver<'a> {
    snapshot: &'a Snapshot<'a>,
    /// By the path that an import gives.
    files: Memo<Vec<String>>,
    /// By folder: the tsconfigs there and above, nearest first.
    configs: Memo<Vec<Arc<TsConfig>>>,
    /// By folder: the nearest package.json.
    packages: Memo<Option<Arc<Package>>>,
    workspace: OnceLock<Result<HashMap<String, Arc<Package>>>>,
    /// If set, only the workspaces that these folders declare are known.
    workspace_roots: Option<Vec<String>>,
}

pub fn is_path(specifier: &str) -> bool {
    let after_dots = specifier.strip_prefix("..").or(specifier.strip_prefix('.'));
    specifier.starts_with('/')
        || after_dots.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Keeps a final `/`, which says that only a folder will do.
fn join(folder: &str, path: &str) -> String {
    let folder = if path.starts_with('/') { "" } else { folder };
    // The extra name keeps `clean` from taking a final `**` for a wildcard.
    let joined = clean(&[folder, "/", path, "/_"].concat());
    let names_folder = matches!(path.rsplit('/').next(), Some("" | "." | ".."));
    let joined = &joined[..joined.len() - 1];
    if names_folder { joined } else { joined.trim_end_matches('/') }.to_owned()
}

/// The entry of a `paths`, `imports` or `exports` map for `name`, and what its `*` stands for.
fn best_match<'m, 'n, V>(
    map: impl IntoIterator<Item = (&'m String, &'m V)>,
    name: &'n str,
) -> Option<(&'m str, &'m V, &'n str)> {
    let matches = map.into_iter().filter_map(|(key, value)| match key.split_once('*') {
        None => (key == name).then_some((usize::MAX, (key.as_str(), value, ""))),
        Some((start, end)) => {
            let middle = name.strip_prefix(start)?.strip_suffix(end)?;
            Some((start.len(), (key.as_str(), value, middle)))
        }
    });
    matches.min_by_key(|(rank, _)| std::cmp::Reverse(*rank)).map(|(_, found)| found)
}

impl Resolve for Resolver<'_> {
    fn resolve(&self, importer: &str, specifier: &str, depth: Depth) -> Result<Resolution> {
        let plainly_local = is_path(specifier) && !specifier.contains("node_modules");
        if specifier.starts_with("node:") || (plainly_local && depth == Depth::Names) {
            return Ok(Resolution::default());
        }
        self.follow(importer, specifier, depth == Depth::Files)
    }

    fn package_of(&self, _importer: &str, specifier: &str) -> Result<String> {
        let name = specifier.split('?').next().unwrap_or(specifier);
        Ok(package::split_package(name).0.to_owned())
    }
}

impl<'a> Resolver<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, search: &Search) -> Self {
        Self {
            snapshot,
            files: Memo::default(),
            configs: Memo::default(),
            packages: Memo::default(),
            workspace: OnceLock::new(),
            workspace_roots: match search {
                Search::Everywhere => None,
                Search::From(folders) => Some(folders.clone()),
            },
        }
    }

    /// Workspace packages are only followed with `into_packages`.
    fn follow(&self, importer: &str, specifier: &str, into_packages: bool) -> Result<Resolution> {
        let folder = folder_of(importer);
        let name = specifier.split('?').next().unwrap_or(specifier).replace('\\', "/");
        let name = name.strip_prefix("file://").unwrap_or(&name);
        let mut resolution = Resolution::default();
        if is_path(name) {
            let root = self.snapshot.repo.root().ok().and_then(|root| root.to_str());
            let inside = root.and_then(|root| name.strip_prefix(root)).filter(|rest| rest.starts_with('/'));
            self.add_target(&join(folder, inside.unwrap_or(name)), &mut resolution)?;
            return Ok(resolution);
        }
        if self.resolve_alias(folder, name, &mut resolution)? {
            resolution.is_package = name.starts_with('#');
            return Ok(resolution);
        }
        // No package can be called `@/x` or `~/x`: a bundler's own set-up resolves those.
        resolution.is_package = !(name.starts_with("@/") || name.starts_with("~/"));
        if name.starts_with('#') {
            self.resolve_subpath_import(folder, name, &mut resolution)?;
        } else {
            self.resolve_package(folder, name, into_packages, &mut resolution)?;
        }
        Ok(resolution)
    }

    /// Adds what `path` leads to, and says whether that exists.
    fn add_target(&self, path: &str, resolution: &mut Resolution) -> Result<bool> {
        let inner = path.rsplit_once("/node_modules/").map(|(_, package)| package);
        if let Some(package) = inner.or(path.strip_prefix("node_modules/")) {
            resolution.packages.push(package.to_owned());
            return Ok(false);
        }
        let files = self.existing(path)?;
        resolution.targets.extend(files.iter().map(|file| vec![file.clone()]));
        if files.is_empty() {
            let real = self.snapshot.real_path(path)?;
            resolution.targets.push(real.map(|real| spellings(&real).collect()).unwrap_or_default());
        }
        Ok(!files.is_empty())
    }

    /// The file that the compiler takes for `path`, and the one of that very name if it is another.
    fn existing(&self, path: &str) -> Result<Arc<Vec<String>>> {
        self.files.get(path, || {
            let mut files = Vec::from_iter(self.first_file(spellings(path))?);
            files.extend(self.first_file([path.to_owned()])?);
            files.dedup();
            if files.is_empty() {
                let package = self.package_at(path.trim_end_matches('/'))?;
                for main in package.iter().flat_map(|package| package.main_files()) {
                    files.extend(self.first_file(spellings(&main))?);
                }
            }
            Ok(files)
        })
    }

    fn first_file(&self, paths: impl IntoIterator<Item = String>) -> Result<Option<String>> {
        for path in paths.into_iter().filter(|path| !path.ends_with('/')) {
            if let Some(real) = self.snapshot.real_path(&path)?
                && self.snapshot.entry(&real)?.is_some()
            {
                return Ok(Some(real));
            }
        }
        Ok(None)
    }

    /// Reads JSON that may have comments and trailing commas.
    fn read_json<T: DeserializeOwned + Default>(&self, path: &str) -> Result<Option<T>> {
        let real = self.first_file([path.to_owned()])?;
        let text = real.map(|real| document::read(self.snapshot, &real, Code::ParseError));
        let Some(mut text) = text.transpose()?.flatten() else {
            return Ok(None);
        };
        // What cannot be stripped fails to parse below, with a position.
        let _ = json_strip_comments::strip(&mut text);
        if text.trim().is_empty() {
            return Ok(Some(T::default()));
        }
        serde_json::from_str(&text).map(Some).or_else(|cause| {
            let message = format!("{path} is needed to resolve imports, and cannot be read: {cause}");
            let place = Location { line: cause.line(), column: cause.column(), ..Location::file(path) };
            Finding::new(Code::ParseError, message, "correct the file").at(place).stop()
        })
    }
}

/// The files that `path` may mean, in the order in which they are tried.
fn spellings(path: &str) -> impl Iterator<Item = String> {
    let sources = SOURCES_OF.iter().flat_map(move |(written, sources)| {
        let stem = path.strip_suffix(written);
        stem.into_iter().flat_map(|stem| sources.iter().map(move |ending| [stem, ending].concat()))
    });
    let is_folder = path.is_empty() || path.ends_with('/');
    let files = [""].iter().chain(ENDINGS).filter(move |_| !is_folder);
    let index = join(path, "index");
    sources
        .chain(files.map(move |ending| [path, ending].concat()))
        .chain(ENDINGS.iter().map(move |ending| [&index, *ending].concat()))
}
