//! The verdict and the note among an agent step's outputs, which the run shows to people.

use std::path::PathBuf;

use super::outputs::{OutputTarget, read_value};
use crate::law::disk;
use crate::pattern::machine::RunPath;

/// The verdict with which an agent asks for a person.
const BLOCKED: &str = "blocked";

pub struct VerdictFiles {
    /// The first output that has values.
    verdict: Option<(OutputFile, Vec<String>)>,
    /// The first other output that is a file.
    note: Option<OutputFile>,
}

struct OutputFile {
    name: String,
    path: PathBuf,
}

impl VerdictFiles {
    pub fn among(targets: &[OutputTarget]) -> Self {
        let file = |target: &OutputTarget| OutputFile {
            name: target.output.name.text.clone(),
            path: target.path.clone(),
        };
        let (verdicts, mut records): (Vec<_>, Vec<_>) =
            targets.iter().partition(|target| !target.output.values.is_empty());
        // A file in the work tree is more likely a part of the work.
        records.sort_by_key(|target| matches!(target.place, RunPath::Tree(_)));
        Self {
            verdict: verdicts.first().map(|target| (file(target), target.output.values.clone())),
            note: records.into_iter().find(|target| !target.output.is_directory()).map(file),
        }
    }

    /// The names of the two outputs, if the agent may end as blocked.
    pub fn way_to_block(&self) -> Option<(&str, Option<&str>)> {
        let (verdict, _) =
            self.verdict.as_ref().filter(|(_, values)| values.iter().any(|it| it == BLOCKED))?;
        Some((&verdict.name, self.note.as_ref().map(|note| &*note.name)))
    }

    pub fn verdict(&self) -> Option<String> {
        self.verdict.as_ref().and_then(|(file, values)| read_value(&file.path, values).ok()?)
    }

    pub fn note(&self) -> Option<String> {
        // The note is pushed with the journal, so a link must not bring another file into it.
        disk::read_small(&self.note.as_ref().filter(|note| !note.path.is_symlink())?.path).ok()
    }

    pub fn is_blocked(&self) -> bool {
        self.verdict().is_some_and(|verdict| verdict == BLOCKED)
    }
}
