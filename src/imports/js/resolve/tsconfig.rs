//! `paths`, `baseUrl` and `rootDirs`, through `extends` and `references`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::package::{leaves, split};
use super::paths::{is_path, join, join_folder, match_key};
use super::settings::{Placed, Setting, Settings};
use super::{Followed, Resolution, Resolver};
use crate::file_path::folder_of;
use crate::finding::Result;
use crate::law::paths::before_wildcards;

const OPTIONS: [&str; 5] = ["baseUrl", "paths", "outDir", "rootDir", "rootDirs"];
/// A longer chain of `extends` could use up the stack.
const LONGEST_CHAIN: usize = 64;

/// The settings of one file and of those that it extends, each with the folder of the file that set it.
type Merged = HashMap<&'static str, (String, Value)>;

/// The settings that matter here, with paths counted from the top of the repository.
pub struct TsConfig {
    folder: String,
    base_url: Option<String>,
    /// Each key with its targets, which still hold their `*`.
    paths: Vec<(String, Vec<String>)>,
    /// What those targets count from.
    paths_base: String,
    out_dir: Option<String>,
    root_dir: Option<String>,
    root_dirs: Vec<String>,
    /// What `include` and `files` name.
    inputs: Vec<String>,
}

/// Where `path` lies, if a file in `from` gives it for the project in `folder`.
fn place(folder: &str, from: &str, path: &str) -> String {
    match path.strip_prefix("${configDir}") {
        Some(rest) => join(folder, &format!("./{rest}")),
        None => join(from, path),
    }
}

impl TsConfig {
    fn new(folder: &str, merged: &Merged) -> Self {
        let places = |key: &str| match merged.get(key) {
            Some((from, value)) => leaves(value).into_iter().map(|path| place(folder, from, path)).collect(),
            None => Vec::new(),
        };
        let (paths_owner, paths) = merged.get("paths").cloned().unwrap_or_default();
        let targets = |value: &Value| leaves(value).into_iter().map(str::to_owned).collect();
        let base_url = places("baseUrl").pop();
        Self {
            folder: folder.to_owned(),
            paths: paths
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (key.clone(), targets(value)))
                .collect(),
            paths_base: base_url.clone().unwrap_or(paths_owner),
            base_url,
            out_dir: places("outDir").pop(),
            root_dir: places("rootDir").pop(),
            root_dirs: places("rootDirs").iter().map(|path| join(path, "./")).collect(),
            inputs: [places("include"), places("files")].concat(),
        }
    }

    /// `rootDirs` lays folders over each other, so a relative import may mean the same place in another.
    pub fn in_other_root_dirs(&self, path: &str) -> Vec<String> {
        let own = self.root_dirs.iter().filter(|root| path.starts_with(*root)).max_by_key(|root| root.len());
        let Some(own) = own else { return Vec::new() };
        let others = self.root_dirs.iter().filter(|root| *root != own);
        others.map(|root| [root, &path[own.len()..]].concat()).collect()
    }

    /// The paths that `name` may mean, in the order in which the compiler tries them.
    fn candidates(&self, name: &str) -> Vec<Candidate> {
        let matches =
            self.paths.iter().filter_map(|(key, targets)| Some((match_key(key, name)?, key, targets)));
        let mut candidates = Vec::new();
        // Of two keys that start alike, the compiler takes the first.
        if let Some(((_, middle), key, targets)) =
            matches.min_by_key(|((closeness, _), ..)| Reverse(*closeness))
        {
            candidates.extend(targets.iter().map(|target| Candidate {
                path: place(&self.folder, &self.paths_base, &target.replacen('*', middle, 1)),
                is_from_catch_all: key == "*",
            }));
        }
        let from_base = |base: &String| Candidate { path: join(base, name), is_from_catch_all: true };
        candidates.extend(self.base_url.iter().map(from_base));
        candidates
    }
}

struct Candidate {
    path: String,
    /// Whether every name has such a path, so that this one need not be meant to lead there.
    is_from_catch_all: bool,
}

/// The state of reading one project and the files that it extends.
struct Reading<'r> {
    /// Where the project's settings hold.
    folder: &'r str,
    placed: &'r mut Placed,
    merged: HashMap<String, Merged>,
}

impl Resolver<'_> {
    pub(super) fn follow_compiler_paths(
        &self,
        settings: &Settings,
        name: &str,
        resolution: &mut Resolution,
    ) -> Result<Followed> {
        let candidates = Vec::from_iter(settings.compiler.iter().flat_map(|config| config.candidates(name)));
        for Candidate { path, .. } in &candidates {
            if self.exists(path)? {
                // `firebase.json` and `types/left-pad.d.ts` do not take the place of the packages.
                let is_declared = settings.packages.iter().any(|it| it.dependency(split(name).0).is_some());
                if is_declared && self.leads_to_no_script(path)? {
                    return Ok(Followed::No);
                }
                let is_ours = self.add_target(path, resolution)?;
                return Ok(if is_ours { Followed::Fully } else { Followed::ToAbsentFile });
            }
        }
        let mut followed = Followed::No;
        for Candidate { path, is_from_catch_all } in &candidates {
            // Under a catch-all, `core/new` is local if `core` is a folder, and `react` is not.
            let top = (name.split_once('/')).and_then(|(_, rest)| path.strip_suffix(rest));
            let top = top.map(|top| top.trim_end_matches('/'));
            if !is_from_catch_all
                || top.map(|top| self.snapshot.has_directory(top)).transpose()? == Some(true)
            {
                self.add_target(path, resolution)?;
                followed = Followed::ToAbsentFile;
            }
        }
        Ok(followed)
    }

    /// The source that the compiler would write to `output`, in the package at `folder`.
    pub(super) fn source_of(&self, folder: &str, output: &str) -> Result<Option<String>> {
        let Some(folder) = self.snapshot.real_path(folder)? else { return Ok(None) };
        Ok(self.settings_of(&folder)?.compiler.iter().find_map(|config| {
            let out_dir = config.out_dir.as_ref()?.trim_end_matches('/');
            let rest = output.strip_prefix(out_dir)?.strip_prefix('/')?.replace(".d.ts", ".js");
            let usual = join(&config.folder, "src");
            Some(join(config.root_dir.as_ref().unwrap_or(&usual), &rest))
        }))
    }

    /// Reads the project at `path`, and those that it refers to.
    pub(super) fn read_tsconfig(&self, path: &str, placed: &mut Placed) -> Result<()> {
        let folder = folder_of(path);
        let mut reading = Reading { folder, placed, merged: HashMap::new() };
        let mut seen = Vec::new();
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let own_folder = folder_of(&path);
            // Another package speaks for itself, and a monorepo refers to hundreds of them.
            if seen.contains(&path) || (own_folder != folder && self.has_file(own_folder, "package.json")?) {
                continue;
            }
            seen.push(path.clone());
            let Some(json) = self.read_setting(&path, folder, reading.placed)? else { continue };
            let references = json["references"].as_array().into_iter().flatten();
            for written in references.filter_map(|reference| reference["path"].as_str()) {
                let other = join_folder(own_folder, written);
                pending.push(if other.ends_with(".json") { other } else { join(&other, "tsconfig.json") });
            }
            let config = Arc::new(TsConfig::new(own_folder, &self.merge(&path, &json, &mut reading, 0)?));
            for start in self.folders_of_project(&config, folder)? {
                reading.placed.push((start, Setting::Compiler(config.clone())));
            }
        }
        Ok(())
    }

    /// Where a project holds that was reached from `folder`. One that lies elsewhere holds for its inputs.
    fn folders_of_project(&self, config: &TsConfig, folder: &str) -> Result<Vec<String>> {
        if config.folder == folder || config.inputs.is_empty() {
            return Ok(vec![config.folder.clone()]);
        }
        let mut folders = Vec::new();
        for input in &config.inputs {
            let stem = before_wildcards(input).trim_end_matches('/');
            let is_file = self.snapshot.entry(stem)?.is_some();
            folders.push(if is_file { folder_of(stem) } else { stem }.to_owned());
        }
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    /// Lays the file at `path` over the files that it extends.
    fn merge(&self, path: &str, json: &Value, reading: &mut Reading, depth: usize) -> Result<Merged> {
        let folder = folder_of(path);
        let mut merged = Merged::new();
        for parent in leaves(&json["extends"]).into_iter().filter(|_| depth < LONGEST_CHAIN) {
            let places =
                if is_path(parent) { vec![join(folder, parent)] } else { self.shared_settings(parent)? };
            let spellings = places.into_iter().flat_map(|place| [place.clone(), place + ".json"]);
            let mut found = spellings.into_iter().filter_map(|path| self.real_file(&path).transpose());
            let Some(parent) = found.next().transpose()? else { continue };
            if !reading.merged.contains_key(&parent) {
                let json = self.read_setting(&parent, reading.folder, reading.placed)?.unwrap_or_default();
                reading.merged.insert(parent.clone(), Merged::new());
                let of_parent = self.merge(&parent, &json, reading, depth + 1)?;
                reading.merged.insert(parent.clone(), of_parent);
            }
            merged.extend(reading.merged[&parent].clone());
        }
        let options = OPTIONS.map(|key| (key, json["compilerOptions"].get(key)));
        for (key, value) in options.into_iter().chain(["include", "files"].map(|key| (key, json.get(key)))) {
            // `null` takes back what an extended file set.
            if let Some(value) = value {
                merged.insert(key, (folder.to_owned(), value.clone()));
            }
        }
        Ok(merged)
    }
}
