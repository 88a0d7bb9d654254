//! TARGET_ARCHITECTURE.yaml, as far as gap analysis and proposals read it.

use schemars::JsonSchema;
use serde::Deserialize;

use super::paths::PathSet;
use super::{document, layout};
use crate::finding::{Code, Result};
use crate::git::Snapshot;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Architecture {
    #[serde(deserialize_with = "document::list")]
    pub scan_roots: Vec<String>,
    #[serde(deserialize_with = "document::list")]
    layers: Vec<Layer>,
    #[serde(deserialize_with = "document::list")]
    rules: Vec<Rule>,
}

#[derive(Deserialize, JsonSchema)]
struct Layer {
    id: String,
    #[serde(default, deserialize_with = "document::list")]
    globs: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Rule {
    from_layer: Option<String>,
    forbid_specifier_substring: Option<String>,
}

impl Architecture {
    /// OpenGantry's keys that look like misspellings of those that Gantry reads.
    pub const UNREAD_KEYS: &[&str] = &["forbid_resolved_path_substring", "forbid_import_layer", "to_layer"];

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

    /// The layers that rules name and the file does not define. OpenGantry calls the rest `other`.
    pub fn missing_layers(&self) -> impl Iterator<Item = &str> {
        let named = self.rules.iter().filter_map(|rule| rule.from_layer.as_deref());
        named.filter(|name| *name != "other" && !self.layers.iter().any(|layer| layer.id == *name))
    }

    /// Whether `path` is within the architecture's reach, and in no layer.
    pub fn leaves_unmapped(&self, path: &str, skill_roots: &[String]) -> Result<bool> {
        let globs = self.globs();
        let reach = [&self.scan_roots[..], &globs].into_iter().find(|roots| !roots.is_empty());
        Ok(PathSet::new(reach.unwrap_or(skill_roots))?.covers(path) && !PathSet::new(&globs)?.covers(path))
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
