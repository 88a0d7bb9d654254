//! The rules of TARGET_ARCHITECTURE.yaml, ready to be enforced.

use regex::{Regex, RegexBuilder};

use super::architecture::{Architecture, OTHER, Rule};
use super::layout;
use super::manifest::Manifest;
use super::paths::PathSet;
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;

#[derive(Debug)]
pub struct Layers {
    /// The files that the rules are about, unless a rule names its own.
    reach: PathSet,
    /// A file belongs to the first that covers it.
    layers: Vec<(String, PathSet)>,
    rules: Vec<LayerRule>,
    /// Sentences about what the file asks for and Gantry does not check.
    pub unenforced: Vec<String>,
}

#[derive(Debug)]
pub struct LayerRule {
    /// Its `id`, or its number.
    pub name: String,
    from_layer: Option<String>,
    applies_to: PathSet,
    pub forbid_import_layer: Option<String>,
    pub forbid_specifier_substring: Option<String>,
    pub forbid_resolved_path_substring: Option<String>,
    pub forbid_pattern: Option<Regex>,
    pub require_pattern: Option<Regex>,
}

impl Layers {
    pub fn read(files: &Snapshot, manifest: &Manifest) -> Result<Self> {
        let Some(architecture) = Architecture::read(files)? else {
            let message =
                format!("the config has `enforce_layers: true`, and there is no {}", layout::ARCHITECTURE);
            let hint = "a Planner adds that file, or turns the setting off";
            return Finding::new(Code::RuleIneffective, message, hint).into_warning().stop();
        };
        let skill_roots = Vec::from_iter(manifest.skills.values().flat_map(|skill| skill.roots()));
        let mut layers = Self {
            reach: architecture.reach(&skill_roots)?,
            layers: Vec::new(),
            rules: Vec::new(),
            unenforced: Vec::new(),
        };
        for layer in &architecture.layers {
            layers.layers.push((layer.id.clone(), PathSet::new(&layer.globs)?));
        }
        for (index, rule) in architecture.rules.iter().enumerate() {
            layers.add(rule.id.clone().unwrap_or_else(|| (index + 1).to_string()), rule)?;
        }
        Ok(layers)
    }

    fn add(&mut self, name: String, rule: &Rule) -> Result<()> {
        let notes_before = self.unenforced.len();
        // An empty text would match everything.
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let mut pattern = |text: &Option<String>| {
            let built = RegexBuilder::new(&given(text)?).multi_line(true).crlf(true).build();
            let note = |error: regex::Error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                self.unenforced.push(format!("the pattern of layer rule {name} cannot be used: {cause}"));
            };
            built.map_err(note).ok()
        };
        let rule = LayerRule {
            forbid_pattern: pattern(&rule.forbid_pattern),
            require_pattern: pattern(&rule.require_pattern),
            name,
            from_layer: given(&rule.from_layer),
            applies_to: PathSet::new(rule.applies_to())?,
            forbid_import_layer: given(&rule.forbid_import_layer),
            forbid_specifier_substring: given(&rule.forbid_specifier_substring),
            forbid_resolved_path_substring: given(&rule.forbid_resolved_path_substring),
        };
        if rule.is_about_imports() || rule.is_about_text() {
            self.rules.push(rule);
        } else if self.unenforced.len() == notes_before {
            self.unenforced
                .push(format!("layer rule {} is of a kind that Gantry does not enforce", rule.name));
        }
        Ok(())
    }

    pub fn layer_of(&self, path: &str) -> &str {
        self.layers.iter().find(|(_, globs)| globs.covers(path)).map_or(OTHER, |(id, _)| id)
    }

    pub fn reaches_into(&self, folder: &str) -> bool {
        self.reach.reaches_into(folder)
    }

    /// The rules for what the file at `path` imports.
    pub fn import_rules<'l>(&'l self, path: &'l str) -> impl Iterator<Item = &'l LayerRule> {
        let layer = self.reach.covers(path).then(|| self.layer_of(path));
        self.rules.iter().filter(move |rule| {
            rule.is_about_imports()
                && layer.is_some_and(|layer| rule.is_for(layer))
                && (rule.applies_to.is_empty() || rule.applies_to.covers(path))
        })
    }

    /// The rules for the text of the file at `path`. OpenGantry makes each name a layer, and then goes by
    /// `applies_to` alone.
    pub fn text_rules<'l>(&'l self, path: &'l str) -> impl Iterator<Item = &'l LayerRule> {
        self.rules.iter().filter(|rule| rule.is_about_text()).filter(move |rule| {
            if rule.applies_to.is_empty() {
                self.reach.covers(path) && rule.is_for(self.layer_of(path))
            } else {
                rule.applies_to.covers(path)
            }
        })
    }
}

impl LayerRule {
    fn is_for(&self, layer: &str) -> bool {
        self.from_layer.as_deref().is_none_or(|own| own == layer)
    }

    fn is_about_imports(&self) -> bool {
        self.forbid_import_layer.is_some()
            || self.forbid_specifier_substring.is_some()
            || self.forbid_resolved_path_substring.is_some()
    }

    fn is_about_text(&self) -> bool {
        self.forbid_pattern.is_some() || self.require_pattern.is_some()
    }
}
