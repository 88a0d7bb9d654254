//! The trailers of an emergency: the one that claims it, and the one by which a Planner audits it afterwards.

use super::approval::{AUDIT_SUBJECT, AUDIT_TRAILER};
use super::digest;
use crate::finding::Result;
use crate::git::{self, Commit, Repo};
use crate::text;

pub const TRAILER: &str = "Break-Glass:";
pub const AUDIT_COMMAND: &str = "gantry audit --break-glass";
/// Takes the place of a mission's id in an audit's trailer.
const AUDIT_KIND: &str = "break-glass";
/// Both trailers hold this, in some letter case.
pub const KEYWORD: &str = AUDIT_KIND;

/// What follows the trailer, which may be nothing. A squash may have indented it or made it an item of a list,
/// and may hold several.
pub fn reason_in(message: &str) -> Option<String> {
    let reasons = message.trim_start().lines().skip(1).filter_map(|line| {
        let (key, reason) = line.trim_start_matches([' ', '\t', '*', '-']).split_at_checked(TRAILER.len())?;
        key.eq_ignore_ascii_case(TRAILER).then(|| reason.trim())
    });
    let reasons: Vec<&str> = reasons.collect();
    let given: Vec<&str> = reasons.iter().copied().filter(|reason| !reason.is_empty()).collect();
    (!reasons.is_empty()).then(|| given.join("; "))
}

/// Names the commit by its author, date and changes, so that its audit outlives a rebase and covers a backport.
pub fn digest_of(repo: &Repo, commit: &Commit) -> Result<String> {
    let id = |entry: Option<git::TreeEntry>| entry.map(|entry| format!("{} {}", entry.kind.mode(), entry.id));
    let changes = repo.snapshot(commit.id)?.changes_since(&repo.before(commit)?)?;
    let changes = Vec::from_iter(changes.iter().map(|change| (&change.path, id(change.old), id(change.new))));
    Ok(digest::of(&(&commit.author_email, commit.author_time, changes))[..20].to_owned())
}

pub fn audit_message(repo: &Repo, commits: &[&Commit]) -> Result<String> {
    let names = text::list(commits.iter().map(|commit| git::short(commit.id)));
    let mut message = format!("{AUDIT_SUBJECT}{AUDIT_KIND} {names}\n\n");
    for commit in commits {
        message += &format!("{AUDIT_TRAILER} v1 {AUDIT_KIND} {}\n", digest_of(repo, commit)?);
    }
    Ok(message)
}

/// The digests that a message audits, however a squash has wrapped it.
pub fn audited_in(message: &str) -> Vec<String> {
    let words: Vec<&str> = message.split_whitespace().collect();
    let digests = words.windows(4).filter(|words| words[..3] == [AUDIT_TRAILER, "v1", AUDIT_KIND]);
    digests.map(|words| words[3].to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_trailer_is_a_line_of_the_body() {
        for (message, reason) in [
            ("Fix\n\nBreak-Glass: site is down\n", Some("site is down")),
            ("Fix\r\n\r\nbreak-glass:down\r\n", Some("down")),
            ("Squash\n\n    Fix\n\n    Break-Glass: one\n\n* Break-Glass: two\n", Some("one; two")),
            ("Fix\n\nBreak-Glass:  \n", Some("")),
            ("Break-Glass: in the subject\n", None),
            ("Fix\n\nSay what Break-Glass: means\n", None),
            ("Audit\n\nGantry-Audit: v1 break-glass 1f\n", None),
        ] {
            assert_eq!(reason_in(message).as_deref(), reason, "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn any_reason_is_read_back(before in "\\PC{0,14}", reason in "\\PC{1,20}") {
            let message = format!("Fix\n\n{before}\n{TRAILER} {reason}\n");
            prop_assert_eq!(reason_in(&message), Some(reason.trim().to_owned()));
        }
    }
}
