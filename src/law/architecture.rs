//! TARGET_ARCHITECTURE.yaml, as it is written. `layers` makes rules of it.

use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::PathSet;
use super::{document, layout};
use crate::finding::{Code, Result};
use crate::git::Snapshot;

/// The layer of the files that no layer covers.
pub const OTHER: &str = "other";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Architecture {
    #[serde(deserialize_with = "document::list")]
    pub scan_roots: Vec<String>,
    #[serde(deserialize_with = "document::list")]
    pub layers: Vec<Layer>,
    #[serde(deserialize_with = "document::list")]
    pub rules: Vec<Rule>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Layer {
    pub id: String,
    #[serde(default, deserialize_with = "document::list")]
    pub globs: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Rule {
    pub id: Option<String>,
    pub from_layer: Option<String>,
    applies_to: Option<Paths>,
    pub forbid_import_layer: Option<String>,
    pub forbid_specifier_substring: Option<String>,
    pub forbid_resolved_path_substring: Option<String>,
    pub forbid_pattern: Option<String>,
    pub require_pattern: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Rule {
    pub fn applies_to(&self) -> &[String] {
        match &self.applies_to {
            None => &[],
            Some(Paths::One(path)) => std::slice::from_ref(path),
            Some(Paths::Several(paths)) => paths,
        }
    }
}

impl Architecture {
    /// OpenGantry's keys that look like misspellings of those that Gantry reads.
    pub const UNREAD_KEYS: &[&str] = &["to_layer", "layer", "pattern", "patterns"];

    pub fn read(files: &Snapshot) -> Result<Option<Self>> {
        let text = document::read(files, layout::ARCHITECTURE, Code::ParseError)?;
        text.map(|text| document::parse_format(layout::ARCHITECTURE, &text, Code::ParseError)).transpose()
    }

    pub fn globs(&self) -> Vec<String> {
        self.layers.iter().flat_map(|layer| layer.globs.clone()).collect()
    }

    pub fn bans(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().filter_map(|rule| rule.forbid_specifier_substring.as_deref())
    }

    /// The layers that rules name and the file does not define.
    pub fn missing_layers(&self) -> impl Iterator<Item = &str> {
        let named = self.rules.iter().flat_map(|rule| [&rule.from_layer, &rule.forbid_import_layer]);
        named
            .filter_map(Option::as_deref)
            .filter(|name| *name != OTHER && !self.layers.iter().any(|layer| layer.id == *name))
    }

    /// The files that the architecture is about.
    pub fn reach(&self, skill_roots: &[String]) -> Result<PathSet> {
        let globs = self.globs();
        let reach = [&self.scan_roots[..], &globs].into_iter().find(|roots| !roots.is_empty());
        PathSet::new(reach.unwrap_or(skill_roots))
    }

    /// Whether `path` is within the architecture's reach, and in no layer.
    pub fn leaves_unmapped(&self, path: &str, skill_roots: &[String]) -> Result<bool> {
        Ok(self.reach(skill_roots)?.covers(path) && !PathSet::new(&self.globs())?.covers(path))
    }

    /// The modules that are forbidden to a layer which holds all of `roots`, each with that layer.
    pub fn bans_for(&self, roots: &[String]) -> Result<Vec<(&str, &str)>> {
        let mut bans = Vec::new();
        for layer in &self.layers {
            let globs = PathSet::new(&layer.globs)?;
            if !roots.is_empty() && roots.iter().all(|root| globs.covers_pattern(root)) {
                let rules = self.rules.iter().filter(|rule| rule.from_layer.as_ref() == Some(&layer.id));
                bans.extend(
                    rules.filter_map(|rule| Some((rule.forbid_specifier_substring.as_deref()?, &*layer.id))),
                );
            }
        }
        Ok(bans)
    }
}
