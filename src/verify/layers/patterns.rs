//! The layer rules that are about a file's text.

use crate::finding::{Code, LineCounter, Location, Result};
use crate::git::{File, Snapshot};
use crate::imports::Violation;
use crate::law::layers::{LayerRule, Layers};
use crate::text;

/// Past this, a rule's matches in one file are no longer counted, and a change to the file is a violation.
const MOST_MATCHES: usize = 10_000;

pub fn violations(layers: &Layers, snapshot: &Snapshot, files: &[File]) -> Result<Vec<Violation>> {
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file.entry.is_regular()) {
        let rules = Vec::from_iter(layers.text_rules(&file.path));
        let Some(first) = rules.first() else { continue };
        let Some(bytes) = snapshot.read_source_within(file, Snapshot::MAX_FILE_BYTES)? else {
            let reason = format!("it is larger than {} MiB", Snapshot::MAX_FILE_BYTES >> 20);
            found.push(past_a_limit(file, first, &reason));
            continue;
        };
        let source = text::decode(&bytes);
        for rule in rules {
            found.extend(forbidden_matches(rule, file, &source));
            // An image cannot have a licence header.
            let is_binary = || source.contains('\0');
            if let Some(pattern) =
                rule.require_pattern.as_ref().filter(|it| !it.is_match(&source) && !is_binary())
            {
                let detail =
                    format!("layer rule {} requires a match for `{pattern}` in {}", rule.name, file.path);
                found.push(violation(format!("{} requires", rule.name), detail, Location::file(&file.path)));
            }
        }
    }
    Ok(found)
}

fn forbidden_matches(rule: &LayerRule, file: &File, source: &str) -> Vec<Violation> {
    let matches = rule.forbid_pattern.iter().flat_map(|pattern| pattern.find_iter(source));
    let matches = Vec::from_iter(matches.take(MOST_MATCHES + 1));
    if matches.len() > MOST_MATCHES {
        return vec![past_a_limit(
            file,
            rule,
            &format!("the pattern matches more than {MOST_MATCHES} times"),
        )];
    }
    let mut lines = LineCounter::new(source);
    Vec::from_iter(matches.into_iter().map(|found| {
        let matched = text::collapse_whitespace(found.as_str());
        let detail = format!("layer rule {} forbids `{}` here", rule.name, text::shorten(&matched, 200));
        violation(format!("{} forbids {matched}", rule.name), detail, lines.locate(&file.path, found.range()))
    }))
}

/// With the id of the content in it, this never counts as a violation that the base had.
fn past_a_limit(file: &File, rule: &LayerRule, reason: &str) -> Violation {
    let detail = format!("{} cannot be held to layer rule {}: {reason}", file.path, rule.name);
    violation(file.entry.id.to_string(), detail, Location::file(&file.path))
}

pub fn violation(specifier: String, detail: String, location: Location) -> Violation {
    Violation {
        code: Code::LayerViolation,
        specifier,
        detail,
        location,
        depends_on_other_files: false,
        entry_to_allow: None,
    }
}
