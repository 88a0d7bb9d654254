//! TARGET_ARCHITECTURE.yaml, as far as gap analysis and proposals read it.

use serde::Deserialize;

use super::paths::{PathSet, clean};
use super::{document, layout};
use crate::finding::{Code, Result};
use crate::git::Snapshot;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Architecture {
    #[serde(deserialize_with = "document::list")]
    scan_roots: Vec<String>,
    #[serde(deserialize_with = "document::list")]
    layers: Vec<Layer>,
    #[serde(deserialize_with = "document::list")]
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Layer {
    id: String,
    #[serde(default, deserialize_with = "document::list")]
    globs: Vec<String>,
}

#[derive(Deserialize)]
struct Rule {
    from_layer: Option<String>,
    forbid_specifier_substring: Option<String>,
}

impl Architecture {
    pub fn read(files: &Snapshot) -> Result<Option<Self>> {
        let text = files.read_text(layout::ARCHITECTURE)?;
        text.map(|text| document::parse(layout::ARCHITECTURE, &text, Code::ParseError)).transpose()
    }

    /// Whether `path` is within the architecture's reach, and in no layer.
    pub fn leaves_unmapped(&self, path: &str, skill_roots: &[String]) -> Result<bool> {
        let globs: Vec<String> = self.layers.iter().flat_map(|layer| layer.globs.clone()).collect();
        let reach = [&self.scan_roots[..], &globs].into_iter().find(|roots| !roots.is_empty());
        Ok(PathSet::new(reach.unwrap_or(skill_roots))?.covers(path) && !PathSet::new(&globs)?.covers(path))
    }

    /// The modules that are forbidden to a layer which holds all of `roots`, each with that layer.
    pub fn bans_for(&self, roots: &[String]) -> Result<Vec<(&str, &str)>> {
        let mut bans = Vec::new();
        for layer in &self.layers {
            let globs = PathSet::new(&layer.globs)?;
            if !roots.is_empty() && roots.iter().all(|root| globs.covers(&clean(root))) {
                let rules = self.rules.iter().filter(|rule| rule.from_layer.as_ref() == Some(&layer.id));
                bans.extend(
                    rules.filter_map(|rule| Some((rule.forbid_specifier_substring.as_deref()?, &*layer.id))),
                );
            }
        }
        Ok(bans)
    }
}
