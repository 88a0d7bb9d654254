//! The settings that hold in a folder: its own, and those of the folders above it.

use std::sync::Arc;

use serde_json::Value;

use super::aliases::Aliases;
use super::package::Package;
use super::tsconfig::TsConfig;
use super::{Resolver, frameworks};
use crate::ecosystem::mixed::keyed::Notation;
use crate::file_path::{self, folder_of, is_under, is_within};
use crate::finding::{Code, Result};
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
use crate::law::document;

#[rustfmt::skip]
pub const FILE_NAMES: &[&str] = &[
    "package.json", "tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc",
    "pnpm-workspace.yaml", ".yarnrc.yml",
    "svelte.config.js", "svelte.config.ts",
    "nuxt.config.ts", "nuxt.config.js", "nuxt.config.mjs",
    "astro.config.mjs", "astro.config.ts", "astro.config.js", "astro.config.mts",
    "vite.config.ts", "vite.config.js", "vite.config.mjs", "vite.config.mts",
];

/// Folders with no settings of their own share those of the folder above. Each list has the nearest first.
#[derive(Default)]
pub struct Settings {
    /// The topmost folder in which exactly these settings hold.
    pub folder: String,
    pub compiler: Vec<Arc<TsConfig>>,
    pub aliases: Vec<Arc<Aliases>>,
    /// How many of `aliases` the nearest package has set. The rest come from packages around it.
    pub own_aliases: usize,
    pub packages: Vec<Arc<Package>>,
    /// The modules that a framework in use provides, such as Nuxt's `#imports`.
    provided: Vec<&'static str>,
    pub has_broken_file: bool,
    /// Settings that were found here or above, each with the folder below in which it starts to hold.
    for_below: Vec<(String, Setting)>,
    names: Memo<Resolution>,
    files: Memo<Resolution>,
}

#[derive(Clone)]
pub enum Setting {
    Compiler(Arc<TsConfig>),
    Aliases(Arc<Aliases>),
    Package(Arc<Package>),
    Provided(&'static [&'static str]),
    /// A file that cannot be parsed.
    Broken(String),
}

/// Settings, each with the folder in and below which it holds.
pub type Placed = Vec<(String, Setting)>;

pub enum Parsed {
    Absent,
    /// A template, or a real file with a mistake.
    Broken,
    Value(Value),
}

impl Settings {
    /// The specifiers that were already followed under these settings.
    pub fn resolved(&self, depth: Depth) -> &Memo<Resolution> {
        match depth {
            Depth::Names => &self.names,
            Depth::Files => &self.files,
        }
    }

    pub fn is_provided(&self, name: &str) -> bool {
        self.provided
            .iter()
            .chain(frameworks::ALWAYS_PROVIDED)
            .any(|module| is_under(name, module) || (module.ends_with(':') && name.starts_with(module)))
    }
}

impl Resolver<'_> {
    pub(super) fn settings_of(&self, folder: &str) -> Result<Arc<Settings>> {
        let settings = self.settings.get(folder, || {
            let above = if folder.is_empty() { Arc::default() } else { self.settings_of(folder_of(folder))? };
            let mut placed = self.settings_written_in(folder)?;
            if placed.is_empty() && above.for_below.iter().all(|(start, _)| start != folder) {
                return Ok(above);
            }
            placed.extend(above.for_below.iter().cloned());
            Ok(Arc::new(self.combine(folder, placed, &above)))
        })?;
        Ok(Arc::clone(&settings))
    }

    /// `folder` has no link in its path, so one look-up tells whether a file is there.
    pub(super) fn has_file(&self, folder: &str, name: &str) -> Result<bool> {
        Ok(self.snapshot.entry(&file_path::join(folder, name))?.is_some())
    }

    fn settings_written_in(&self, folder: &str) -> Result<Placed> {
        let mut placed = Placed::new();
        for name in ["tsconfig.json", "jsconfig.json"] {
            if self.has_file(folder, name)? {
                self.read_tsconfig(&file_path::join(folder, name), &mut placed)?;
            }
        }
        let mut manifests = Vec::new();
        for name in ["package.json", "deno.json", "deno.jsonc"] {
            if !self.has_file(folder, name)? {
                continue;
            }
            let path = file_path::join(folder, name);
            let Some(json) = self.read_setting(&path, folder, &mut placed)? else { continue };
            if name != "package.json" {
                self.read_import_map(folder, &json, &mut placed)?;
            }
            manifests.push(Arc::new(Package::new(&path, json)));
        }
        if !manifests.is_empty() {
            self.read_frameworks(folder, &manifests, &mut placed)?;
        }
        placed.extend(manifests.into_iter().map(|package| (folder.to_owned(), Setting::Package(package))));
        Ok(placed)
    }

    fn combine(&self, folder: &str, placed: Placed, above: &Settings) -> Settings {
        let mut settings = Settings { folder: folder.to_owned(), ..Settings::default() };
        for (start, setting) in placed {
            if !is_within(folder, &start) {
                if is_within(&start, folder) {
                    settings.for_below.push((start, setting));
                }
                continue;
            }
            match setting {
                Setting::Compiler(config) => settings.compiler.push(config),
                Setting::Aliases(aliases) => settings.aliases.push(aliases),
                Setting::Package(package) => settings.packages.push(package),
                Setting::Provided(names) => settings.provided.extend(names),
                Setting::Broken(path) => {
                    self.note_broken(path);
                    settings.has_broken_file = true;
                }
            }
        }
        settings.own_aliases = settings.aliases.len();
        if settings.packages.is_empty() {
            settings.own_aliases += above.own_aliases;
        }
        settings.compiler.extend(above.compiler.iter().cloned());
        settings.aliases.extend(above.aliases.iter().cloned());
        settings.packages.extend(above.packages.iter().cloned());
        settings.provided.extend(&above.provided);
        settings.has_broken_file |= above.has_broken_file;
        settings
    }

    pub(super) fn note_broken(&self, path: String) {
        self.broken.lock().expect("no holder panics").insert(path);
    }

    /// Reads JSON that the files in `folder` depend on. If it is broken, `placed` says so.
    pub(super) fn read_setting(
        &self,
        path: &str,
        folder: &str,
        placed: &mut Placed,
    ) -> Result<Option<Value>> {
        match self.read_json(path)? {
            Parsed::Value(json) => return Ok(Some(json)),
            Parsed::Broken => placed.push((folder.to_owned(), Setting::Broken(path.to_owned()))),
            Parsed::Absent => {}
        }
        Ok(None)
    }

    /// The text of a setting. One that is past the limit on size is an error.
    pub(super) fn read_text(&self, path: &str) -> Result<Option<String>> {
        match self.real_file(path)? {
            Some(real) => document::read(self.snapshot, &real, Code::ParseError),
            None => Ok(None),
        }
    }

    /// Reads JSON that may have comments and trailing commas.
    pub(super) fn read_json(&self, path: &str) -> Result<Parsed> {
        let Some(text) = self.read_text(path)? else {
            return Ok(Parsed::Absent);
        };
        Ok(Notation::JsonWithComments.parse(&text).map_or(Parsed::Broken, Parsed::Value))
    }

    pub(super) fn read_yaml(&self, path: &str) -> Result<Parsed> {
        Ok(match self.read_text(path)? {
            Some(text) => {
                document::parse(path, &text, Code::ParseError).map_or(Parsed::Broken, Parsed::Value)
            }
            None => Parsed::Absent,
        })
    }
}
