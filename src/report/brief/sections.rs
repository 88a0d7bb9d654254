//! The sections of a brief that need no verdict, so that history and runs without law have them too.

use super::page::{Body, Item, Section};
use crate::background::{AgentWords, Background, Diff, Opinion};
use crate::ecosystem::FileRole;
use crate::git::Change;
use crate::law::mission::TraceRow;
use crate::suite::Alteration;
use crate::text;

/// `is_met` says what a row's own command did just now, if it ran.
pub fn criteria(title: &str, rows: &[TraceRow], is_met: impl Fn(&TraceRow) -> Option<bool>) -> Section {
    let item = |row: &TraceRow| {
        let words = row.text.as_deref().map(text::collapse_whitespace).unwrap_or_default();
        let item = Item::default().code(&row.dod_id).then(format!(" {words}"));
        let Some(command) = &row.command else { return item.then(" (no command of its own checks this)") };
        item.then(" (").code(command).then(match is_met(row) {
            Some(true) => " passed)",
            Some(false) => " FAILED)",
            None => " was not run now)",
        })
    };
    Section::list(title, rows.iter().filter(|row| row.is_criterion()).map(item))
}

pub fn touched_tests(background: &Background) -> Vec<Item> {
    if background.tests.is_empty() && !background.changes.is_empty() {
        return vec![Item::text("No test was added, changed or deleted")];
    }
    let mut items = Vec::new();
    for file in &background.tests {
        let verb = match file.how {
            Alteration::Added => "added",
            Alteration::Modified => "changed",
            Alteration::Deleted => "deleted",
        };
        let what = match file.role {
            FileRole::Test => "tests in",
            FileRole::Config => "settings of the checks in",
            FileRole::Script => "the gate's script",
        };
        let count = |mark: char| file.edit.iter().filter(|line| line.starts_with(mark)).count();
        let size = format!(" (+{} -{} lines)", count('+'), count('-'));
        items.push(Item::text(format!("{verb} {what} ")).code(&file.path).then(size));
    }
    items
}

/// New dependencies, new suppressions, and the files.
pub fn contents(background: &Background) -> [Section; 3] {
    let packages = background.packages.iter().map(|package| {
        let before = match package.before.as_deref() {
            None => String::new(),
            Some("") => " (was any version)".to_owned(),
            Some(before) => format!(" (was {before})"),
        };
        let wanted = format!(" {}", package.wanted);
        Item::default()
            .code(&package.name)
            .then(format!("{}{before} in ", wanted.trim_end()))
            .code(&package.manifest)
    });
    let unread =
        background.unread_manifests.iter().map(|path| Item::default().code(path).then(" could not be read"));
    let suppressions = background.suppressions.iter().map(|suppression| {
        let place = format!("{}:{}", suppression.location.path, suppression.location.line);
        Item::default().code(&suppression.directive).then(" at ").code(place)
    });
    let file = |change: &Change| Item::text(format!("{} ", change.verb())).code(&change.path);
    let own =
        background.gantry_changes.iter().map(|change| file(change).then(" (Gantry's, not in the diff)"));
    [
        Section::list("New dependencies", packages.chain(unread)),
        Section::list("New suppressions", suppressions),
        Section::list("Changed files", background.changes.iter().map(file).chain(own)),
    ]
}

pub fn agent_words(words: &AgentWords) -> [Section; 3] {
    [
        Section::quote("What the agents were told during the run", &words.answers.join("\n\n")),
        Section::quote("The agent's closing words (unchecked)", words.closing.as_deref().unwrap_or_default()),
        Section::quote("The reviewing agent's note (unchecked)", words.review.as_deref().unwrap_or_default()),
    ]
}

pub fn opinion(opinion: &Opinion) -> Section {
    let author = opinion.author.as_deref().unwrap_or("an agent");
    let verdict = opinion.verdict.as_ref().map(|verdict| format!(": {verdict}")).unwrap_or_default();
    let title = format!("A second opinion from {author} in run {} (advisory){verdict}", opinion.run);
    Section::quote(title, opinion.note.as_deref().unwrap_or("(It wrote no note.)"))
}

/// What whoever did the work wrote in git.
pub fn written_words(background: &Background) -> [Section; 2] {
    [
        Section::quote("What the commits say (unchecked)", &background.messages.join("\n\n")),
        Section::quote("Notes in the log (unchecked)", &background.log_notes.join("\n")),
    ]
}

/// `whole` is the command that shows all of it.
pub fn diff(diff: &Diff, whole: &str) -> Section {
    let mut lines = diff.lines.clone();
    if diff.is_cut {
        lines.push(format!("(the rest is left out; `{whole}` shows it)"));
    }
    Section { title: "The diff".to_owned(), body: Body::Diff(lines) }
}
