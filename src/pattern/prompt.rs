//! A prompt file: prose with `{{UPPER_CASE}}` placeholders, and front matter that may give them defaults.

use std::collections::BTreeMap;

use super::template;
use crate::finding::{Code, Result};
use crate::law::document;

/// What the driver can always fill, if only with nothing. `DIFF` needs the step's `diff`.
pub const PROVIDED: [&str; 3] = ["FINDINGS", "PLAN_DIFF", "TASK"];

pub struct Prompt<'t> {
    pub body: &'t str,
    pub defaults: BTreeMap<String, String>,
}

impl<'t> Prompt<'t> {
    pub fn parse(id: &str, text: &'t str) -> Result<Self> {
        let (matter, body) = document::front_matter(text);
        // Front matter that is meant for another tool has no key in upper case, and is left alone.
        let is_ours = |yaml: &&str| {
            yaml.lines()
                .any(|line| line.split_once(':').is_some_and(|(key, _)| template::is_placeholder(key)))
        };
        let Some(yaml) = matter.filter(is_ours) else {
            return Ok(Self { body: text, defaults: BTreeMap::new() });
        };
        Ok(Self { body, defaults: document::parse(&format!("prompts/{id}.md"), yaml, Code::PatternInvalid)? })
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &'t str> {
        template::references(self.body).filter(|name| template::is_placeholder(name))
    }

    /// The first placeholder that nothing would fill.
    pub fn unfilled(&self, is_given: impl Fn(&str) -> bool) -> Option<&'t str> {
        self.placeholders()
            .find(|name| !is_given(name) && !PROVIDED.contains(name) && !self.defaults.contains_key(*name))
    }
}
