//! The config's `commit_subject`, which puts Gantry's commit messages into a team's own style.
//!
//! The limits and the letter case are those that commitlint's shared configurations ask for.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::mission::MissionId;
use super::naming;

const PLACEHOLDER: &str = "{text}";
const LONGEST_SUBJECT: usize = 72;
/// However long the template is, this much of the text stays, so that an audit is still known as one.
const SHORTEST_TEXT: usize = 24;
const LONGEST_LINE: usize = 100;
/// Ends each piece but the last of a word that is too long for one line.
pub const WORD_GOES_ON: char = '%';

/// A subject line in which `{text}` stands for Gantry's own words, such as `chore: {text}`.
#[derive(Debug, Clone, PartialEq, JsonSchema)]
pub struct CommitSubject(String);

impl FromStr for CommitSubject {
    type Err = String;

    fn from_str(template: &str) -> Result<Self, String> {
        let template = template.trim();
        let problem = if template.matches(PLACEHOLDER).count() != 1 {
            "must hold `{text}` once"
        } else if template.contains(char::is_control) {
            "must be one line"
        } else if template.replace(PLACEHOLDER, "").contains(['{', '}']) {
            "can have no other placeholder than `{text}`"
        } else if MissionId::of_subject(template).is_some() {
            "must not start with a mission's id"
        } else {
            return Ok(Self(template.to_owned()));
        };
        Err(format!("a commit subject {problem}, as in \"chore: {{text}}\""))
    }
}

impl<'de> Deserialize<'de> for CommitSubject {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        crate::keyword::parsed_string(source)
    }
}

/// One of Gantry's messages, which is a subject and then trailers, in the team's style if it has one.
pub fn shape(style: Option<&CommitSubject>, message: &str) -> String {
    let Some(style) = style else { return message.to_owned() };
    let mut lines = message.lines();
    let subject = lines.next().unwrap_or_default();
    let mission = MissionId::of_subject(subject);
    let text = match subject.split_once(']') {
        Some((_, text)) if mission.is_some() => text,
        _ => subject,
    };
    let mut shaped = format!("{}\n\n", style.subject(text, mission));
    if let Some(id) = mission {
        shaped += &format!("{} {id}\n", naming::TRAILER);
    }
    for trailer in lines.filter(|line| !line.is_empty()) {
        shaped += &fold(trailer);
    }
    shaped.trim_end().to_owned()
}

impl CommitSubject {
    fn subject(&self, text: &str, mission: Option<MissionId>) -> String {
        let (before, after) = self.0.split_once(PLACEHOLDER).expect("a template has the placeholder");
        let text = text.trim_start().trim_end_matches(|c: char| c == '.' || c.is_whitespace());
        let text = if text.is_empty() { "Work" } else { text };
        let text = if before.trim_end().ends_with(':') { without_capital(text) } else { text.to_owned() };
        let id = mission.map(|id| format!(" ({id})")).unwrap_or_default();
        let room = LONGEST_SUBJECT.saturating_sub(length(before) + length(&id) + length(after));
        format!("{before}{}{id}{after}", cut(&text, room.max(SHORTEST_TEXT)))
    }
}

/// A first word such as `API` or `OAuth` is a name, so it is quoted instead.
fn without_capital(text: &str) -> String {
    let (word, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
    if !word.starts_with(|c: char| c.to_lowercase().ne([c])) {
        text.to_owned()
    } else if word.chars().skip(1).any(char::is_uppercase) {
        format!("`{word}`{rest}")
    } else {
        format!("{}{rest}", word.to_lowercase())
    }
}

/// As JavaScript counts it, since commitlint does.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn cut(text: &str, room: usize) -> String {
    if length(text) <= room {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.len_utf16();
        used < room
    };
    format!("{}…", text.chars().take_while(fits).collect::<String>().trim_end())
}

/// Goes on in lines that start with a space, which git reads as part of the same trailer.
fn fold(trailer: &str) -> String {
    let mut pieces = Vec::new();
    for mut word in trailer.split_whitespace() {
        while word.len() >= LONGEST_LINE {
            let (piece, rest) = word.split_at(word.floor_char_boundary(LONGEST_LINE - 2));
            pieces.push(format!("{piece}{WORD_GOES_ON}"));
            word = rest;
        }
        pieces.push(word.to_owned());
    }
    let (mut folded, mut line) = (String::new(), String::new());
    for piece in pieces {
        if line.is_empty() {
            line = piece;
        } else if line.len() + 1 + piece.len() <= LONGEST_LINE {
            line += &format!(" {piece}");
        } else {
            folded += &format!("{line}\n");
            line = format!(" {piece}");
        }
    }
    format!("{folded}{line}\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::law::naming::NamedMissions;
    use proptest::prelude::*;

    fn shaped(template: &str, message: &str) -> String {
        shape(Some(&template.parse().unwrap()), message)
    }

    #[test]
    fn the_text_replaces_the_placeholder_and_the_id_becomes_a_trailer() {
        for (template, message, expected) in [
            (
                "chore: {text}",
                "[MSN-0001] Add b.\n\nA: 1\n",
                "chore: add b (MSN-0001)\n\nMission: MSN-0001\nA: 1",
            ),
            ("chore: {text}", "OAuth for all", "chore: `OAuth` for all"),
            ("chore: {text}", "Éviter {text}", "chore: éviter {text}"),
            ("OPS-1 {text} [skip ci]", "Audit MSN-0001", "OPS-1 Audit MSN-0001 [skip ci]"),
        ] {
            assert_eq!(shaped(template, message), expected);
        }
    }

    #[test]
    fn a_template_that_cannot_work_is_refused() {
        for template in ["chore", "{text} {text}", "a\n{text}", "{type}: {text}", "[MSN-0001] {text}"] {
            assert!(template.parse::<CommitSubject>().is_err(), "{template}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_message_keeps_its_mission_and_the_limits(text in "\\PC{0,120}", trailer in "([!-~]{1,250} ){0,4}") {
            let message = shaped("chore: {text}", &format!("[MSN-0007] {text}\n\nKey: {trailer}\n"));
            let (subject, body) = message.split_once('\n').unwrap();
            prop_assert!(length(subject) <= LONGEST_SUBJECT);
            prop_assert!(body.lines().all(|line| line.len() <= LONGEST_LINE));
            prop_assert_eq!(Vec::from_iter(NamedMissions::in_message(subject, body).missions()), [MissionId(7)]);
        }
    }
}
