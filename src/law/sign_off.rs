//! Who stamped or audited a mission, written where a squash keeps it: in a log, or in a commit message.
//!
//! `Gantry-Audited: MSN-0001 by bob@example.com at 2026-01-05T10:00:00Z`
//!
//! A sign-off is for history only. It approves nothing, since anyone can write one.

use std::fmt;

use jiff::Timestamp;

use super::disk;
use super::mission::MissionId;
use crate::finding::Result;
use crate::git::Repo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Stamp,
    Audit,
}

impl Act {
    pub fn key(self) -> &'static str {
        match self {
            Self::Stamp => "Gantry-Stamped:",
            Self::Audit => "Gantry-Audited:",
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Stamp => "stamped",
            Self::Audit => "audited",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignOff {
    pub act: Act,
    pub mission: MissionId,
    pub email: String,
    pub time: Timestamp,
}

impl fmt::Display for SignOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} by {} at {:.0}", self.act.key(), self.mission, self.email, self.time)
    }
}

impl SignOff {
    /// A squash may have indented or wrapped them.
    pub fn all_in(text: &str) -> Vec<Self> {
        let starts = text.match_indices("Gantry-").map(|(start, _)| start);
        starts.filter_map(|start| Self::at_start_of(&text[start..])).collect()
    }

    /// Those that stand on lines of their own. A gate's output, which a log quotes, never does.
    pub fn all_in_log(log: &str) -> Vec<Self> {
        let first = memchr::memmem::find(log.as_bytes(), b"Gantry-").unwrap_or(log.len());
        let its_line = log[..first].rfind('\n').map_or(0, |end| end + 1);
        log[its_line..].lines().filter_map(Self::of_line).collect()
    }

    /// The sign-off that `line` holds, if it holds nothing else.
    pub fn of_line(line: &str) -> Option<Self> {
        if !line.trim_ascii_start().starts_with("Gantry-") {
            return None;
        }
        Self::at_start_of(line).filter(|_| line.split_whitespace().count() == 6)
    }

    fn at_start_of(text: &str) -> Option<Self> {
        let words: Vec<&str> = text.split_whitespace().take(6).collect();
        let [key, mission, "by", email, "at", time] = words[..] else { return None };
        let act = [Act::Stamp, Act::Audit].into_iter().find(|act| act.key() == key)?;
        Some(Self { act, mission: mission.parse().ok()?, email: email.to_owned(), time: time.parse().ok()? })
    }

    /// The line is indented, so that Markdown's formatters leave it alone.
    pub fn append_to(&self, log: &str, repo: &Repo) -> Result<()> {
        disk::append(repo.root()?, log, "", &format!("\n    {self}\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn a_sign_off_survives_any_wrapping(email in "[a-z+.é]{1,20}@x", second in 0..4_000_000_000i64, gap in "[ \r\n]{1,3}") {
            let time = Timestamp::from_second(second).unwrap();
            let sign_off = SignOff { act: Act::Audit, mission: MissionId(7), email, time };
            let message = format!("Squash\n\n* {sign_off}\nGantry-Audit: v1\n").replace(' ', &gap);
            prop_assert_eq!(SignOff::all_in(&message), [sign_off.clone()]);
            let log = format!("    {sign_off}\r\n    ev-000000000000 | {sign_off}\n{sign_off} and more\n");
            prop_assert_eq!(SignOff::all_in_log(&log), [sign_off]);
        }
    }
}
