//! What is wrong with a pattern, gathered so that it can all be said at once.

use std::cell::{Cell, RefCell};

use super::sources::Sources;
use super::syntax::At;
use crate::finding::{Code, Finding, LineCounter};

#[derive(Default)]
pub struct PatternProblems {
    found: RefCell<Vec<(At, Finding)>>,
    is_fatal: Cell<bool>,
}

impl PatternProblems {
    pub fn error(&self, at: At, message: impl Into<String>, hint: impl Into<String>) {
        self.found.borrow_mut().push((at, Finding::new(Code::PatternInvalid, message, hint)));
    }

    pub fn warning(&self, at: At, message: impl Into<String>, hint: impl Into<String>) {
        self.found.borrow_mut().push((at, Finding::new(Code::PatternInvalid, message, hint).into_warning()));
    }

    /// A whole file is missing from the program, so further checks would only report its absence.
    pub fn fatal(&self, at: At, code: Code, message: impl Into<String>, hint: impl Into<String>) {
        self.is_fatal.set(true);
        self.found.borrow_mut().push((at, Finding::new(code, message, hint)));
    }

    pub fn is_fatal(&self) -> bool {
        self.is_fatal.get()
    }

    /// In the order of the files.
    pub fn into_findings(self, sources: &Sources) -> Vec<Finding> {
        let mut found = self.found.into_inner();
        found.sort_by_key(|(at, _)| *at);
        found.dedup();
        let mut lines: Vec<LineCounter> =
            sources.files.iter().map(|file| LineCounter::new(&file.text)).collect();
        let locate = |(at, finding): (At, Finding)| {
            finding.at(lines[at.file].locate(&sources.files[at.file].label, at.start..at.end))
        };
        found.into_iter().map(locate).collect()
    }
}

/// A hint for a name that is none of `known`.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let name = crate::text::shorten(&name.to_lowercase(), 64);
    let likeness = |other: &&str| (strsim::normalized_damerau_levenshtein(&name, other) * 100.0) as u8;
    match known.iter().copied().max_by_key(likeness) {
        Some(nearest) if likeness(&nearest) >= 60 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("choose from: {}", crate::text::list(known)),
        None => otherwise.to_owned(),
    }
}
