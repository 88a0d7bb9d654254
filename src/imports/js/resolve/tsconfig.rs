//! `paths` and `baseUrl`, through `extends` and `references`.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::{Resolution, Resolver, best_match, folder_of, is_path, join};
use crate::finding::Result;

/// The settings that matter here, with paths counted from the top of the repository.
#[derive(Default)]
pub struct TsConfig {
    folder: String,
    base_url: Option<String>,
    /// The folder of the file that set them, and the map.
    paths: Option<(String, IndexMap<String, Vec<String>>)>,
    out_dir: Option<String>,
    root_dir: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    extends: Value,
    compiler_options: Option<Options>,
    references: Option<Vec<Reference>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    base_url: Option<String>,
    paths: Option<IndexMap<String, Vec<String>>>,
    out_dir: Option<String>,
    root_dir: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    path: String,
}

impl TsConfig {
    fn place(&self, from: &str, path: &str) -> String {
        match path.strip_prefix("${configDir}") {
            Some(rest) => join(&self.folder, &format!("./{rest}")),
            None => join(from, path),
        }
    }
}

impl Resolver<'_> {
    /// True if an alias leads to a file of this project. Aliases that lead nowhere are added too.
    pub(super) fn resolve_alias(
        &self,
        folder: &str,
        name: &str,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        for config in self.configs_of(folder)?.iter() {
            // Each is a path, and whether the specifier is plainly meant to lead there.
            let mut candidates = Vec::new();
            if let Some((owner, paths)) = &config.paths
                && let Some((key, targets, middle)) = best_match(paths, name)
            {
                let base = config.base_url.as_ref().unwrap_or(owner);
                let place = |target: &String| config.place(base, &target.replacen('*', middle, 1));
                candidates.extend(targets.iter().map(|target| (place(target), key != "*")));
            }
            candidates.extend(config.base_url.iter().map(|base| (join(base, name), false)));

            for (path, _) in &candidates {
                if !self.existing(path)?.is_empty() {
                    resolution.targets.clear();
                    return self.add_target(path, resolution);
                }
            }
            for (path, meant) in &candidates {
                // Under a catch-all, `core/new` is local if `core` is a folder, and `react` is not.
                let top = (name.split_once('/')).and_then(|(_, rest)| path.strip_suffix(rest));
                let top = top.map(|top| top.trim_end_matches('/'));
                if *meant || top.map(|top| self.snapshot.has_directory(top)).transpose()? == Some(true) {
                    self.add_target(path, resolution)?;
                }
            }
        }
        Ok(false)
    }

    /// The source that the compiler would write to `output`, in the package at `folder`.
    pub(super) fn source_of(&self, folder: &str, output: &str) -> Result<Option<String>> {
        Ok(self.configs_of(folder)?.iter().find_map(|config| {
            let out_dir = config.out_dir.as_ref()?.trim_end_matches('/');
            let rest = output.strip_prefix(out_dir)?.strip_prefix('/')?.replace(".d.ts", ".js");
            let usual = join(&config.folder, "src");
            Some(join(config.root_dir.as_ref().unwrap_or(&usual), &rest))
        }))
    }

    fn configs_of(&self, folder: &str) -> Result<Arc<Vec<Arc<TsConfig>>>> {
        self.configs.get(folder, || {
            let mut configs = Vec::new();
            let mut seen = Vec::new();
            let mut pending = vec![join(folder, "jsconfig.json"), join(folder, "tsconfig.json")];
            while let Some(path) = pending.pop() {
                // A project that lies elsewhere says nothing of the files here.
                if seen.contains(&path) || folder_of(&path) != folder {
                    continue;
                }
                let mut config = TsConfig { folder: folder.to_owned(), ..TsConfig::default() };
                if let Some(references) = self.apply(&path, &mut config, &mut Vec::new())? {
                    pending.extend(references.iter().map(|other| join(folder, &other.path)));
                    configs.push(Arc::new(config));
                }
                seen.push(path);
            }
            if !folder.is_empty() {
                configs.extend(self.configs_of(folder_of(folder))?.iter().cloned());
            }
            Ok(configs)
        })
    }

    /// Lays the file at `path` over `config`, after the files it extends. Returns its references.
    fn apply(
        &self,
        path: &str,
        config: &mut TsConfig,
        seen: &mut Vec<String>,
    ) -> Result<Option<Vec<Reference>>> {
        if seen.iter().any(|other| other == path) {
            return Ok(None);
        }
        let Some(written) = self.read_json::<Written>(path)? else {
            return Ok(None);
        };
        seen.push(path.to_owned());
        let folder = folder_of(path);
        for parent in super::package::leaves(&written.extends) {
            let places = match is_path(parent) {
                true => vec![join(folder, parent)],
                false => self.shared_settings(parent)?,
            };
            let spellings = places.into_iter().flat_map(|place| [place.clone(), place + ".json"]);
            if let Some(parent) = self.first_file(spellings)? {
                self.apply(&parent, config, seen)?;
            }
        }
        let options = written.compiler_options.unwrap_or_default();
        let [base_url, out_dir, root_dir] = [options.base_url, options.out_dir, options.root_dir]
            .map(|setting| setting.map(|path| config.place(folder, &path)));
        config.base_url = base_url.or(config.base_url.take());
        config.out_dir = out_dir.or(config.out_dir.take());
        config.root_dir = root_dir.or(config.root_dir.take());
        config.paths = (options.paths.map(|paths| (folder.to_owned(), paths))).or(config.paths.take());
        Ok(Some(written.references.unwrap_or_default()))
    }
}
