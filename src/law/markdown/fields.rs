//! Lines of the form `label: value`, in whatever markup a person gave them.
//!
//! A field that is plainly meant is honoured. One that may be meant, and has no effect, gets a warning.

use std::ops::Range;

use super::table::unquote;
use crate::finding::Code;
use crate::law::document;
use crate::law::mission::Mission;
use crate::text::letters;

#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Skill,
    Gate,
    Success,
    /// Something that only a YAML mission can say.
    YamlOnly,
}

/// The labels, without spaces or punctuation.
const LABELS: [(FieldKind, &str); 4] = [
    (FieldKind::Skill, "skillkey skill"),
    (FieldKind::Gate, "command gatecommand gate"),
    (FieldKind::Success, "successcriteria successcriterion successsubstring gatesuccesssubstring success"),
    (
        FieldKind::YamlOnly,
        "contract contractsha256 dependson interrogation gateadapter tracerows kpigate llmverifiers \
        tmvcroots roots forbiddenzones allowedimports bannedimports strictrelativeimports allowpaths \
        forbidden forbiddenpaths forbiddenfiles forbiddenimports zones banned allowedpaths allowedfiles",
    ),
];

/// Labels under which people put a success text, and also ordinary prose.
const LIKE_SUCCESS: [&str; 4] = ["successtext", "successstring", "successoutput", "expectedoutput"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    FrontMatter,
    Body,
    CodeBlock,
}

pub struct Field<'t> {
    meaning: FieldKind,
    pub label: &'t str,
    value: &'t str,
    pub line: Range<usize>,
    place: Place,
    /// False for a misspelt label, and for one that may be ordinary prose, such as `Success: it spins`.
    is_certain: bool,
}

/// What a label means, and whether it is spelt right.
fn meaning_of(label: &str) -> Option<(FieldKind, bool)> {
    const LONGEST_LABEL: usize = 40;
    const LEAST_SIMILARITY: f64 = 0.8;
    let label = Some(letters(label)).filter(|label| label.len() <= LONGEST_LABEL)?;
    let known =
        || LABELS.iter().flat_map(|(meaning, names)| names.split(' ').map(move |name| (*meaning, name)));
    if let Some((meaning, _)) = known().find(|(_, name)| *name == label) {
        return Some((meaning, true));
    }
    if LIKE_SUCCESS.contains(&label.as_str()) {
        return Some((FieldKind::Success, false));
    }
    let is_near = |name: &str| {
        strsim::normalized_damerau_levenshtein(&label, name) >= LEAST_SIMILARITY
            || (name.len() > "successes".len() && label.starts_with(name))
    };
    known().find(|(_, name)| is_near(name)).map(|(meaning, _)| (meaning, false))
}

/// A line's label and value, and whether the label is emphasised. A line with neither a colon nor
/// emphasis is all label, as a heading is.
fn split(line: &str) -> (&str, &str, bool) {
    let is_list_mark = |c: char| c.is_whitespace() || c.is_ascii_digit() || "#>-+.)|".contains(c);
    let mut rest = line.trim_end().trim_start_matches(is_list_mark);
    for mark in ["* ", "[ ] ", "[x] ", "[X] "] {
        rest = rest.strip_prefix(mark).unwrap_or(rest).trim_start();
    }
    let inner = rest.trim_start_matches(['*', '_', '`']);
    let emphasis = &rest[..rest.len() - inner.len()];
    let colon = inner.find([':', '：']);
    let closing = if emphasis.is_empty() { None } else { inner.find(emphasis) };
    let Some(end) = colon.into_iter().chain(closing).min() else {
        return (inner, "", false);
    };
    let separators = |c: char| c.is_whitespace() || ":：|".contains(c);
    let value = inner[end..].trim_start_matches(separators);
    // The emphasis closes after the label, or after the whole line.
    let value = value.strip_prefix(emphasis).or(value.strip_suffix(emphasis)).unwrap_or(value);
    let value = value.trim_matches(|c: char| c.is_whitespace() || c == '|').trim_start_matches(separators);
    let value = ["- ", "– ", "— ", "= "].iter().find_map(|dash| value.strip_prefix(dash)).unwrap_or(value);
    (&inner[..end], value, !emphasis.is_empty())
}

pub fn find(text: &str) -> Vec<Field<'_>> {
    let front_matter_end = document::front_matter(text).0.map_or(0, str::len);
    let mut fields = Vec::new();
    let mut is_in_code = false;
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
            is_in_code = !is_in_code;
            continue;
        }
        let place = if start < front_matter_end {
            Place::FrontMatter
        } else if is_in_code {
            Place::CodeBlock
        } else {
            Place::Body
        };
        let span = start..start + line.trim_end().len();
        let first = Field::at_start_of(line, span.clone(), place);
        let later = later_labels(line).filter_map(|rest| Field::at_start_of(rest, span.clone(), place));
        // A bold label in the middle of a line may be part of a sentence.
        fields.extend(first.into_iter().chain(later.map(|field| Field { is_certain: false, ..field })));
    }
    fields
}

/// The rest of `line` from each bold label, other than one that starts it.
fn later_labels(line: &str) -> impl Iterator<Item = &str> {
    const MOST_IN_A_LINE: usize = 8;
    let rests = line.match_indices(" **").take(MOST_IN_A_LINE).map(|(at, _)| line.split_at(at));
    let has_colon = |rest: &str| {
        let label = rest[" **".len()..].split_once("**");
        label.is_some_and(|(label, after)| label.ends_with(':') || after.starts_with(':'))
    };
    rests
        .filter(move |(before, rest)| before.contains(char::is_alphabetic) && has_colon(rest))
        .map(|(_, rest)| rest)
}

/// The value of the first field that certainly has this meaning.
pub fn value(fields: &[Field], meaning: FieldKind) -> Option<String> {
    let usable =
        |field: &&Field| field.meaning == meaning && field.is_certain && field.place != Place::CodeBlock;
    fields.iter().filter(usable).find_map(Field::read)
}

impl<'t> Field<'t> {
    fn at_start_of(text: &'t str, line: Range<usize>, place: Place) -> Option<Self> {
        let (label, value, is_emphasised) = split(text);
        let (meaning, is_spelt_right) = meaning_of(label)?;
        let is_marked = is_emphasised || place == Place::FrontMatter;
        let may_be_prose = meaning == FieldKind::Success && letters(label) == "success" && !is_marked;
        Some(Self { meaning, label, value, line, place, is_certain: is_spelt_right && !may_be_prose })
    }

    /// Whether the field names a command besides `gate`: in its place, or in a second pair of backticks.
    fn names_other_command(&self, gate: &str) -> bool {
        const JOINING: [&str; 8] = ["", "&&", ";", "+", "and", "then", "and then", "followed by"];
        let Some(command) = self.read() else {
            let bare = self.value.trim_matches(['"', '\'']);
            return letters(self.label).ends_with("command") && !bare.is_empty() && bare != gate;
        };
        let parts: Vec<&str> = self.value.splitn(4, '`').collect();
        let is_joined =
            matches!(parts[..], ["", _, between, _] if JOINING.contains(&between.trim_matches([' ', ','])));
        command != gate || is_joined
    }

    fn read(&self) -> Option<String> {
        let value = match (self.place, self.meaning) {
            (Place::FrontMatter, _) => document::parse("", self.value, Code::ParseError).ok()?,
            (_, FieldKind::Gate) => self.value.strip_prefix('`')?.split_once('`')?.0.trim().to_owned(),
            (_, FieldKind::Skill) => {
                let mut words = self.value.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
                words.find(|word| !word.is_empty())?.to_owned()
            }
            _ => {
                let value = self.value.strip_prefix('[').unwrap_or(self.value);
                unquote(value.split(']').next().unwrap_or(value).trim()).to_owned()
            }
        };
        Some(value).filter(|value| !value.is_empty())
    }

    /// Why the field has no effect on `mission`, and what to do about that.
    pub fn problem(&self, mission: &Mission) -> Option<(&'static str, &'static str)> {
        let value = self.read();
        match self.meaning {
            FieldKind::YamlOnly => Some((
                "is not enforced in a Markdown mission",
                "write the mission as YAML, with `gantry legislate`",
            )),
            FieldKind::Skill if self.is_certain && value.is_some_and(|skill| skill != mission.skill_key) => {
                Some(("names a second skill, which is ignored", "keep one `**Skill key:**` line"))
            }
            FieldKind::Gate if self.names_other_command(&mission.gate_command) => Some((
                "names a second command, which is never run",
                "keep one `**Command:**` line, and join the commands with `&&`",
            )),
            FieldKind::Skill | FieldKind::Gate => None,
            FieldKind::Success => {
                let is_settled = match self.read() {
                    Some(text) => {
                        is_only_about_exit_code(&text) || mission.gate_success_substring == Some(text)
                    }
                    // A heading above the real field.
                    None => mission.gate_success_substring.is_some(),
                };
                (!is_settled).then_some((
                    "is not looked for in the gate's output",
                    "write one line such as `**Success criteria:** tests passed`, without the words \"exit code\"",
                ))
            }
        }
    }
}

/// Every gate must exit with 0, so nothing is lost where a field says only that.
fn is_only_about_exit_code(text: &str) -> bool {
    let text = text.to_lowercase();
    let rest = ["exit code", "with", "must be", "is", "zero", "0"]
        .iter()
        .fold(text.clone(), |rest, words| rest.replace(words, ""));
    text.contains("exit code") && letters(&rest).is_empty()
}

#[cfg(test)]
mod tests {
    use crate::law::markdown::mistakes;
    use crate::law::mission::MissionFile;

    const HEAD: &str = "# Mission: MSN-0001\n**Skill key:** ui\n**Command:** `true`\n";

    fn read(text: String) -> (Option<String>, usize) {
        let file = MissionFile::parse("m.md", text).unwrap();
        (file.mission.gate_success_substring.clone(), mistakes::in_file(&file).len())
    }

    #[test]
    fn a_field_that_is_plainly_meant_is_honoured() {
        let honoured = (Some("all ok".to_owned()), 0);
        for line in [
            "**Success criteria:** all ok",
            "**Success criteria**: all ok",
            "**Success Criteria** : `all ok`\r",
            "**Success criteria: all ok**",
            "**Success criteria** - all ok",
            "- __success criteria:__ [all ok]",
            "* *Success*: all ok",
            "1. Success criteria: all ok",
            "### Success criterion: all ok",
            "| **Success criteria** | all ok |",
            "## Success criteria\n**Success criteria:** all ok",
        ] {
            assert_eq!(read(format!("{HEAD}{line}\n")), honoured, "{line}");
        }
        assert_eq!(read(format!("---\ngate_success_substring: 'all ok' # why\n---\n{HEAD}")), honoured);
        let loose = "# Mission: MSN-0001\n- **Skill**: `ui`\n- **Gate command**: `npm test`\n";
        let mission = MissionFile::parse("m.md", loose.to_owned()).unwrap().mission;
        assert_eq!((&*mission.skill_key, &*mission.gate_command), ("ui", "npm test"));
    }

    #[test]
    fn one_that_may_be_meant_is_named() {
        for line in [
            "**Sucess criteria:** all ok",
            "**Success criteria (stdout):** all ok",
            "Success: all ok",
            "## Success criteria\nall ok",
            "**Success criteria:**\nall ok",
            "**Success criteria:** exit code 0, and prints all ok",
            "```\nSuccess criteria: all ok\n```",
            "**Command:** `npm run lint`",
            "**Command:** npm run lint",
            "**Command:** `true` && `npm run lint`",
            "**Command:** `true`, then `npm run lint`",
            "**Owner:** web **Success criteria**: all ok",
            "**Expected output:** all ok",
            "**Forbidden zones:** src/core/",
            "**Forbidden:** src/core/",
            "- **Banned**: lodash",
            "**Allowed paths:** src/ui/",
            "| DoD | Quote | Anchor | Status |",
        ] {
            assert_eq!(read(format!("{HEAD}{line}\n")), (None, 1), "{line}");
        }
        for key in ["Contract", "depends-on", "\"contract\"", "gate_adapter", "gate_sucess_substring"] {
            assert_eq!(read(format!("---\n{key}: x\n---\n{HEAD}")), (None, 1), "{key}");
        }
        let prose = "**Command:** `true` (which runs `make`)\nSee the **Success criteria** below.\n";
        assert_eq!(read(format!("{HEAD}{prose}")), (None, 0));
        assert_eq!(
            read(format!("{HEAD}## 3. Gate\n**Success criteria:** [Exit code 0]\nIt is a success.\n")),
            (None, 0)
        );
    }
}
