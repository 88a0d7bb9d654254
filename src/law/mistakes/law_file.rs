//! A file of the law, as its author wrote it.

use crate::finding::{Code, Finding, Location, Result};
use crate::git::Snapshot;
use crate::law::document;

/// A file that warnings point into.
pub struct LawFile {
    pub path: String,
    pub text: String,
}

impl LawFile {
    pub fn read(files: &Snapshot, path: &str) -> Result<Option<Self>> {
        let text = document::read(files, path, Code::ParseError)?;
        Ok(text.map(|text| Self { path: path.to_owned(), text }))
    }

    pub fn read_pair(files: &Snapshot, stem: &str) -> Result<Option<Self>> {
        document::find_pair(files, stem)?.map_or(Ok(None), |path| Self::read(files, &path))
    }

    /// A warning that points at the first place where `written` stands.
    pub fn warning(&self, written: &str, message: &str, hint: &str) -> Finding {
        let place = match written {
            "" => Location::file(&self.path),
            _ => Location::find(&self.path, &self.text, written),
        };
        Finding::new(Code::RuleIneffective, format!("{}: {message}", self.path), hint)
            .at(place)
            .into_warning()
    }
}
