//! The digests by which a Planner's commit says what it approves.
//!
//! `git commit --amend` and `git cherry-pick` keep the author and the message. So a stamp carries
//! one trailer for each law file that it changes, and a commit with other content no longer matches:
//!
//! `Gantry-Approves: v1 <path> <before> <after>`
//!
//! A mission is digested as data, so that a formatter or other line ends change nothing. Any other
//! file is digested by its kind and blob id.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::commit_subject::WORD_GOES_ON;
use super::mission::{MissionFile, MissionId};
use super::{catalog, digest, sealed};
use crate::finding::Result;
use crate::git::{Change, Commit, EntryKind, Repo, Snapshot, TreeEntry};
use crate::text;

const TRAILER: &str = "Gantry-Approves:";
/// How the subject of an audit starts, and the trailer that holds its digests.
pub const AUDIT_SUBJECT: &str = "Audit ";
pub const AUDIT_TRAILER: &str = "Gantry-Audit:";
/// Says why a mission was approved again.
pub const REASON_TRAILER: &str = "Reason:";
/// Stands for the digest of a file that does not exist.
const ABSENT: &str = "none";
/// Anyone can compute a digest, so a longer one would protect nothing more.
const DIGITS: usize = 20;

/// One trailer: the change to one file that a Planner approved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    /// As one word, with `%` escapes.
    path: String,
    before: String,
    after: String,
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{TRAILER} v1 {} {} {}", self.path, self.before, self.after)
    }
}

impl Approval {
    pub fn of(repo: &Repo, change: &Change) -> Result<Self> {
        let old = Version::read(repo, &change.path, change.old)?;
        let new = Version::read(repo, &change.path, change.new)?;
        Ok(Self { path: escape(&change.path), before: old.digest_before(&new), after: new.digest() })
    }

    /// The trailers in a commit message. A squash may have indented or wrapped them, and may hold
    /// those of several commits.
    pub fn all_in(message: &str) -> Vec<Self> {
        let words: Vec<&str> = message.split_whitespace().collect();
        let starts = (0..words.len()).filter(|&index| words[index..].starts_with(&[TRAILER, "v1"]));
        starts.filter_map(|start| Self::of_words(&words[start + 2..])).collect()
    }

    fn of_words(words: &[&str]) -> Option<Self> {
        let mut words = words.iter().copied();
        let mut path = String::new();
        // A whole path never ends in the mark, because it is written with escapes.
        for word in words.by_ref() {
            path += word.strip_suffix(WORD_GOES_ON).unwrap_or(word);
            if !word.ends_with(WORD_GOES_ON) {
                break;
            }
        }
        Some(Self { path, before: words.next()?.to_owned(), after: words.next()?.to_owned() })
    }
}

/// The text of that trailer, which may go on in indented lines.
pub fn reason_in(message: &str) -> Option<String> {
    let mut lines = message.lines().skip_while(|line| !line.starts_with(REASON_TRAILER));
    let first = lines.next()?.strip_prefix(REASON_TRAILER)?;
    let rest: String = lines.take_while(|line| line.starts_with(' ')).collect();
    Some(text::collapse_whitespace(&format!("{first}{rest}")))
}

/// Whether `gantry audit` made the commit. A squash keeps an audit's trailer, but has a subject of its own.
pub fn is_audit(commit: &Commit) -> bool {
    // `commit_subject` may have put words before the subject, and changed its first letter.
    let is_shaped = || {
        let subject = commit.subject.to_lowercase();
        ["audit msn-", "audit break-glass", "audit the change"].iter().any(|words| subject.contains(words))
    };
    commit.body.contains(AUDIT_TRAILER) && (commit.subject.starts_with(AUDIT_SUBJECT) || is_shaped())
}

/// The message of an audit of work that has no mission. `digest` names that work.
pub fn audit_of_change(digest: &str) -> String {
    format!("{AUDIT_SUBJECT}the change\n\n{AUDIT_TRAILER} v1 change {digest}\n")
}

/// The digest in a message from [`audit_of_change`].
pub fn audited_change(commit: &Commit) -> Option<&str> {
    let words = Vec::from_iter(commit.body.split_whitespace());
    let trailer = words.windows(4).find(|words| words[..3] == [AUDIT_TRAILER, "v1", "change"])?;
    is_audit(commit).then_some(trailer[3])
}

/// The missions that the commit claims to audit. Empty if it is no audit.
pub fn missions_audited_in(commit: &Commit) -> Vec<MissionId> {
    if !is_audit(commit) {
        return Vec::new();
    }
    let words: Vec<&str> = commit.body.split_whitespace().collect();
    let trailers = words.windows(3).filter(|words| words[..2] == [AUDIT_TRAILER, "v1"]);
    trailers.filter_map(|words| words[2].parse().ok()).collect()
}

/// A path at which a commit departs from `approvals`, given its `changes` and its `files`.
pub fn first_departure(
    approvals: &[Approval],
    changes: &[Change],
    files: &Snapshot,
) -> Result<Option<String>> {
    let repo = files.repo;
    for change in changes {
        let path = escape(&change.path);
        let of_path = || approvals.iter().filter(|approval| approval.path == path);
        if of_path().next().is_none() {
            return Ok(Some(change.path.clone()));
        }
        let old = Version::read(repo, &change.path, change.old)?;
        let new = Version::read(repo, &change.path, change.new)?;
        let (before, afters) = (old.digest_before(&new), new.digests());
        // In a squash, one trailer has the first version of the file and another has the last.
        if !of_path().any(|approval| approval.before == before)
            || !of_path().any(|approval| afters.contains(&approval.after))
        {
            return Ok(Some(change.path.clone()));
        }
    }
    // An approved change may be missing from the commit only if the file was like that already.
    for approval in approvals {
        let path = unescape(&approval.path);
        let entry = files.entry(&path)?;
        // A squash has no trace of a mission that was stamped and withdrawn, and that allows nothing.
        let is_withdrawn = entry.is_none() && catalog::is_mission_path(&path);
        if is_withdrawn || changes.iter().any(|change| change.path == path) {
            continue;
        }
        let digests = Version::read(repo, &path, entry)?.digests();
        if !approvals.iter().any(|other| other.path == approval.path && digests.contains(&other.after)) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// What a path holds on one side of a change.
enum Version {
    Absent,
    Mission(Box<MissionFile>),
    Other(TreeEntry),
}

impl Version {
    fn read(repo: &Repo, path: &str, entry: Option<TreeEntry>) -> Result<Self> {
        let Some(entry) = entry else { return Ok(Self::Absent) };
        if entry.is_regular() && catalog::is_mission_path(path) {
            let files = repo.empty_snapshot().patched([(path.to_owned(), Some(entry))]);
            if let Some(file) = catalog::read_if_valid(&files, path)? {
                return Ok(Self::Mission(Box::new(file)));
            }
        }
        Ok(Self::Other(entry))
    }

    fn digest(&self) -> String {
        self.digests().pop().expect("every version has a digest")
    }

    /// The digests that this version satisfies, its own last. An Executor may add rows to a
    /// mission, so a mission also satisfies the digest that it had before each row was added.
    fn digests(&self) -> Vec<String> {
        match self {
            Self::Absent => vec![ABSENT.to_owned()],
            Self::Other(entry) => {
                let kind = if entry.kind == EntryKind::Symlink { "link" } else { "file" };
                vec![short_digest(&(kind, entry.id.to_string()))]
            }
            Self::Mission(file) => {
                let mut fields = sealed::sealed(&file.mission);
                fields.remove("trace_rows");
                let mut digests = vec![short_digest(&(fields, file.intent().map(text::collapse_whitespace)))];
                for row in &file.mission.trace_rows {
                    digests.push(short_digest(&(digests.last(), &row.dod_id)));
                }
                digests
            }
        }
    }

    /// The digest of this version where `new` replaces it. If that discards the evidence of a
    /// finished mission, the evidence counts too, so that one reseal reopens the mission once.
    fn digest_before(&self, new: &Self) -> String {
        if let (Self::Mission(old), Self::Mission(new)) = (self, new)
            && old.mission.rows_are_complete()
            && !new.mission.trace_rows.starts_with(&old.mission.trace_rows)
        {
            return short_digest(&(self.digest(), &old.mission.trace_rows));
        }
        self.digest()
    }
}

fn short_digest(value: &impl serde::Serialize) -> String {
    digest::of(value)[..DIGITS].to_owned()
}

fn escape(path: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    utf8_percent_encode(path, ESCAPED).to_string()
}

fn unescape(word: &str) -> String {
    percent_decode_str(word).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const PLAIN: &str = "# Legislated intent: Fix it\nmsn_id: MSN-0001\nskill_key: ui\ngate_command: make\n\
        trace_rows:\n- {dod_id: '1', trace_quote: q, anchor: '1', status: PENDING}\n";

    fn mission(text: &str) -> Version {
        Version::Mission(Box::new(MissionFile::parse("m.yaml", text.to_owned()).unwrap()))
    }

    /// Stamps outlive the release that made them, so this value changes only with the trailer's version.
    #[test]
    fn the_digest_of_a_mission_is_fixed() {
        assert_eq!(mission(PLAIN).digest(), "7076b5c2ee94918cbcfb");
    }

    #[test]
    fn a_digest_covers_what_is_sealed_and_nothing_else() {
        let approved = mission(PLAIN).digest();
        let row = "- {dod_id: '2', trace_quote: q, anchor: '1', status: PASS}\n";
        for (case, text, is_covered) in [
            ("other line ends", PLAIN.replace('\n', "\r\n"), true),
            ("quotes and a comment", PLAIN.replace("make", "\"make\"  # a comment"), true),
            ("a row has passed", PLAIN.replace("PENDING", "PASS"), true),
            ("a row of evidence added", format!("{PLAIN}{row}"), true),
            ("another gate", PLAIN.replace("make", "'true'"), false),
            ("another intent", PLAIN.replace("Fix it", "Break it"), false),
            ("a row renumbered", PLAIN.replace("dod_id: '1'", "dod_id: '2'"), false),
            ("a row removed", PLAIN.replace("- {", "# {"), false),
        ] {
            assert_eq!(mission(&text).digests().contains(&approved), is_covered, "{case}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_trailer_survives_any_path_and_any_wrapping(path in "(.|[% \n]){1,12}", gap in "[ \r\n]{1,3}") {
            let approval = Approval { path: escape(&path), before: ABSENT.into(), after: "1f".into() };
            let message = format!("Subject\n\n    {approval}\n").replace(' ', &gap);
            prop_assert_eq!(unescape(&approval.path), path);
            prop_assert_eq!(Approval::all_in(&message), [approval]);
        }

        #[test]
        fn a_trailer_survives_the_line_limit_of_a_commit_style(path in "(.|[%a]){1,150}") {
            let approval = Approval { path: escape(&path), before: ABSENT.into(), after: "1f".into() };
            let style = "chore: {text}".parse().unwrap();
            let message = crate::law::commit_subject::shape(Some(&style), &format!("Subject\n\n{approval}\n"));
            prop_assert_eq!(Approval::all_in(&message), [approval]);
        }

        #[test]
        fn any_word_unescapes(word in "(.|%){0,12}") {
            prop_assert!(unescape(&word).chars().count() <= word.len());
        }
    }
}
