//! The record that the person has just been asked about a command. The command runs only if they agree, so one that
//! finds its record may approve what they were shown.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::event::Event;
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::digest;
use crate::{files, text};

/// A session that ends at the question leaves its record behind.
const LIFETIME: Duration = Duration::from_hours(1);

fn folder(repo: &Repo) -> PathBuf {
    repo.private_folder().join("questions")
}

/// Subagents ask side by side.
fn asker(event: &Event) -> String {
    text::sha256(format!("{} {}", event.session, event.subagent.as_deref().unwrap_or_default()))
}

fn records(repo: &Repo, keep: impl Fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder(repo)).into_iter().flatten().flatten();
    entries.filter(move |entry| keep(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
}

/// `arguments` are those of `gantry`, and `terms` is what the person is shown.
pub(super) fn note(repo: &Repo, event: &Event, arguments: &[String], terms: &str) -> Result<()> {
    let file = folder(repo).join(format!("{}-{}", asker(event), digest::of(&arguments)));
    fs::create_dir_all(folder(repo))
        .and_then(|()| fs::write(file, text::sha256(terms)))
        .trying_to("note the question")
}

/// No program says that the person has refused. But once the agent does anything else, its question is over. Returns
/// whether there was one.
pub(super) fn withdraw(repo: &Repo, event: &Event) -> bool {
    let asker = asker(event);
    records(repo, |name| name.starts_with(&asker)).filter(|file| fs::remove_file(file).is_ok()).count() > 0
}

pub struct Consent {
    terms_digest: String,
}

impl Consent {
    /// Uses up the record for these arguments of `gantry`.
    pub fn take(repo: &Repo, arguments: &[String]) -> Option<Self> {
        let wanted = digest::of(&arguments);
        records(repo, |name| name.ends_with(&wanted)).find_map(|file| {
            let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            let terms_digest = files::read_utf8(&file).ok()?;
            fs::remove_file(&file).ok()?;
            (age < LIFETIME).then_some(Self { terms_digest })
        })
    }

    pub fn covers(&self, terms: &str) -> bool {
        self.terms_digest == text::sha256(terms)
    }
}
