//! Architecture decision records: those that an intent may run into, and those that exist at all.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::{document, layout};
use crate::file_path::is_under;
use crate::finding::{Code, Result};
use crate::git::Snapshot;

/// The front matter of a record under `.gitagent/out-of-scope/`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Hint {
    pub id: String,
    pub title: Option<String>,
    status: Option<String>,
    #[serde(deserialize_with = "document::list")]
    pub match_terms: Vec<String>,
}

pub struct Records {
    /// Those that still hold.
    pub hints: Vec<Hint>,
    pub ids: BTreeSet<String>,
}

impl Records {
    pub fn read(files: &Snapshot) -> Result<Self> {
        let mut records = Self { hints: Vec::new(), ids: BTreeSet::new() };
        for file in files.files(|_| true, |path| path.to_lowercase().ends_with(".md"))? {
            let path = file.path.to_lowercase();
            records.ids.extend(id_in_name(&path));
            if !is_under(&path, layout::ADR_HINTS) || path.ends_with("/readme.md") {
                continue;
            }
            let text = document::read(files, &file.path, Code::ParseError)?.unwrap_or_default();
            let matter = document::front_matter(&text)
                .0
                .map(|yaml| document::parse::<Option<Hint>>(&file.path, yaml, Code::ParseError));
            if let Some(hint) = matter.transpose()?.flatten().filter(|hint| !hint.id.is_empty()) {
                records.ids.insert(hint.id.to_uppercase());
                let is_superseded = hint
                    .status
                    .as_ref()
                    .is_some_and(|status| status.trim().eq_ignore_ascii_case("superseded"));
                if !is_superseded {
                    records.hints.push(hint);
                }
            }
        }
        Ok(records)
    }
}

/// `adr-0007-title.md` anywhere, or `0007-title.md` in a folder of records.
fn id_in_name(path: &str) -> Option<String> {
    let mut names = path.rsplit('/');
    let name = names.next()?;
    let in_folder = names.any(|folder| ["adr", "adrs", "decisions"].contains(&folder));
    let rest = name.strip_prefix("adr-").or(in_folder.then_some(name))?;
    let number: u32 = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    Some(format!("ADR-{number:04}"))
}
