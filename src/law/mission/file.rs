//! Reads a mission from its file, which is YAML or Markdown.

use super::{Mission, MissionId};
use crate::finding::{Code, Finding, Location, Result};
use crate::law::{document, markdown};
use crate::text;

/// Where a mission without the `intent` field has its intent.
const INTENT_COMMENT: &str = "# Legislated intent: ";

/// For the intent and the rows' texts and commands together. Agents get them in one environment variable,
/// and Linux allows 128 KiB for that.
const MOST_PURPOSE_BYTES: usize = 48 << 10;

/// A mission together with where it came from, so that findings can point into it.
#[derive(Debug, Clone)]
pub struct MissionFile {
    pub path: String,
    pub text: String,
    pub mission: Mission,
}

impl MissionFile {
    pub fn parse(path: &str, text: String) -> Result<Self> {
        let mission = if is_markdown(path) {
            markdown::parse(path, &text)?
        } else {
            let mut mission: Mission = document::parse_format(path, &text, Code::MissionSchemaInvalid)?;
            if mission.intent.is_none() {
                mission.intent_comment = intent_comment(&text);
            }
            mission
        };
        let file = Self { path: path.to_owned(), text, mission };
        file.require_values()?;
        Ok(file)
    }

    fn require_values(&self) -> Result<()> {
        let (path, mission) = (&self.path, &self.mission);
        let refuse = |key: &str, what: String, hint: &str| {
            Finding::new(Code::MissionSchemaInvalid, format!("{path}: {what}"), hint).at(self.key(key)).stop()
        };
        for (key, value) in [("skill_key", &mission.skill_key), ("gate_command", &mission.gate_command)] {
            if value.trim().is_empty() {
                return refuse(key, format!("`{key}` is empty"), "give it a value");
            }
        }
        let mut size = mission.intent.as_ref().map_or(0, String::len);
        for row in &mission.trace_rows {
            if row.command.as_ref().is_some_and(|command| command.trim().is_empty()) {
                let what = format!("the `command` of row {} is empty", row.dod_id);
                return refuse("trace_rows", what, "give it a value, or remove the key");
            }
            size += row.text.iter().chain(&row.command).map(String::len).sum::<usize>();
        }
        if size > MOST_PURPOSE_BYTES {
            let what = format!("the intent and the criteria are over {} KiB", MOST_PURPOSE_BYTES >> 10);
            return refuse("intent", what, "commit the details as a file, and name it in the intent");
        }
        Ok(())
    }

    pub fn id(&self) -> MissionId {
        self.mission.msn_id
    }

    /// The intent's first line, for subjects and lists. Approvals hold a digest of it.
    pub fn intent(&self) -> Option<&str> {
        if let Some(intent) = &self.mission.intent {
            return title_of(intent);
        }
        let mark = if is_markdown(&self.path) { "# " } else { INTENT_COMMENT };
        (self.text.lines()).find_map(|line| line.strip_prefix(mark))
    }

    /// The intent with all its lines.
    pub fn whole_intent(&self) -> Option<&str> {
        let mission = &self.mission;
        mission.intent.as_deref().or(mission.intent_comment.as_deref()).or_else(|| self.intent())
    }

    /// Where a top-level key stands.
    pub fn key(&self, key: &str) -> Location {
        let mut starts = self.text.match_indices(key).map(|(start, _)| start);
        let at_top = |&start: &usize| {
            (start == 0 || self.text[..start].ends_with('\n'))
                && self.text[start + key.len()..].starts_with(':')
        };
        match starts.find(at_top) {
            Some(start) => Location::span(&self.path, &self.text, start..start + key.len()),
            None => Location::file(&self.path),
        }
    }
}

/// The intent's comment, with the comment lines that continue it, however they are wrapped.
fn intent_comment(text: &str) -> Option<String> {
    let mut lines = text.lines();
    let first = lines.find_map(|line| line.strip_prefix(INTENT_COMMENT))?;
    let rest = lines.map_while(|line| line.strip_prefix('#'));
    Some(text::collapse_whitespace(&Vec::from_iter([first].into_iter().chain(rest)).join(" ")))
}

/// The first line that holds words, without the marks of a Markdown heading.
pub fn title_of(intent: &str) -> Option<&str> {
    let line = intent.lines().find(|line| line.contains(char::is_alphanumeric)).or(intent.lines().next())?;
    Some(line.trim().trim_start_matches('#').strip_prefix(' ').unwrap_or(line).trim())
}

pub fn is_yaml(path: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
}

pub fn is_markdown(path: &str) -> bool {
    let path = path.to_lowercase();
    (path.ends_with(".md") || path.ends_with(".markdown")) && !path.ends_with("/readme.md")
}
