//! A prompt file: prose with `{{UPPER_CASE}}` placeholders, and front matter that may give them defaults.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::template;
use crate::finding::{Code, Result};
use crate::law::document;
use crate::text;

/// What the driver can always fill, if only with nothing. `DIFF` needs the step's `diff`.
pub const PROVIDED: [&str; 4] = ["FINDINGS", "PLAN_DIFF", "TASK", "TASK_FILE"];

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

    /// The text with its placeholders filled. A pair of tags around one that has nothing to say is left out with it.
    pub fn fill(&self, given: &BTreeMap<String, String>) -> String {
        static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
            text::regex(r"(?m)^<[\w-]+(?: [^>\n]*)?>\r?\n\{\{(\w+)\}\}\r?\n</[\w-]+>(?:\r?\n){0,2}")
        });
        let value = |name: &str| given.get(name).or(self.defaults.get(name)).cloned();
        let body = BLOCK.replace_all(self.body, |block: &Captures| match value(&block[1]) {
            Some(value) if value.trim().is_empty() => String::new(),
            _ => block[0].to_owned(),
        });
        template::fill(&body, value)
    }

    /// The first placeholder that nothing would fill.
    pub fn unfilled(&self, is_given: impl Fn(&str) -> bool) -> Option<&'t str> {
        self.placeholders()
            .find(|name| !is_given(name) && !PROVIDED.contains(name) && !self.defaults.contains_key(*name))
    }
}
