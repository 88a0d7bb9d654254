//! The config's `exempt`: authors and paths that need no mission.

use std::collections::HashMap;

use super::Authority;
use crate::finding::Result;
use crate::git::{Change, TreeEntry};
use crate::law::paths::PathSet;

pub struct Exemptions {
    rules: Vec<(Vec<String>, PathSet)>,
    /// Per path, who changed it, and to what.
    edits: HashMap<String, Vec<(String, Option<TreeEntry>)>>,
}

impl Exemptions {
    pub fn new(authority: &Authority) -> Result<Self> {
        let mut rules = Vec::new();
        for rule in &authority.law.config.exempt {
            let authors: Vec<String> =
                rule.authors.iter().map(|author| author.trim().to_lowercase()).collect();
            let paths = PathSet::new(&rule.paths)?;
            if !authors.is_empty() || !paths.is_empty() {
                rules.push((authors, paths));
            }
        }
        let mut edits: HashMap<String, Vec<_>> = HashMap::new();
        if rules.iter().any(|(authors, _)| !authors.is_empty()) {
            let mailmap = &authority.planners.mailmap;
            for commit in &authority.timeline.commits {
                for change in authority.repo.touched(commit)? {
                    edits.entry(change.path).or_default().push((commit.email(mailmap), change.new));
                }
            }
            let (name, email) = authority.repo.author()?.unwrap_or_default();
            for path in authority.subject.uncommitted() {
                let edit = (mailmap.email(&name, &email), authority.subject.entry(path)?);
                edits.entry(path.to_owned()).or_default().push(edit);
            }
        }
        Ok(Self { rules, edits })
    }

    /// Everyone who changed the path must be exempt there, and the result must be theirs.
    pub fn cover(&self, change: &Change) -> bool {
        let rules =
            || (self.rules.iter()).filter(|(_, paths)| paths.is_empty() || paths.covers(&change.path));
        let edits = self.edits.get(&change.path).map_or(&[][..], Vec::as_slice);
        rules().any(|(authors, _)| authors.is_empty())
            || (edits.iter().any(|(_, entry)| *entry == change.new)
                && (edits.iter()).all(|(author, _)| rules().any(|(authors, _)| authors.contains(author))))
    }
}
