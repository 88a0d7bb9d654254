//! Which missions a commit names: by a subject such as `[MSN-0001] Fix it`, or by a trailer such as
//! `Mission: MSN-0001`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::mission::MissionId;
use crate::git::Commit;

/// Names the run that made a commit.
pub const RUN_TRAILER: &str = "Gantry-Run:";

pub const TRAILER: &str = "Mission:";
/// The trailer of a stamp that gives a mission a new id. It holds the old one.
pub const RENUMBERS: &str = "Gantry-Renumbers:";

/// The subject for a run's work that has this title.
pub fn subject(mission: Option<MissionId>, title: &str) -> String {
    match mission {
        Some(id) => format!("[{id}] {title}"),
        // A task's title must not pass for a stamp.
        None if MissionId::of_subject(title).is_some() => format!("Task {title}"),
        None => title.to_owned(),
    }
}

/// The missions that these commits name, oldest commit first. An id that a later commit has renumbered
/// belongs to someone else's mission now, so it is left out.
pub fn missions_named_by(commits: &[Arc<Commit>]) -> BTreeSet<MissionId> {
    let mut ids = BTreeSet::new();
    for commit in commits {
        ids.extend(NamedMissions::by(commit).missions());
        for old in commit.body.lines().filter_map(|line| line.strip_prefix(RENUMBERS)?.trim().parse().ok()) {
            ids.remove::<MissionId>(&old);
        }
    }
    ids
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedMissions {
    pub in_subject: Option<MissionId>,
    /// A squash holds the trailers of several commits.
    in_trailers: Vec<MissionId>,
}

impl NamedMissions {
    pub fn by(commit: &Commit) -> Self {
        Self::in_message(&commit.subject, &commit.body)
    }

    pub fn in_message(subject: &str, body: &str) -> Self {
        let in_trailers = body.lines().filter_map(ids_in_trailer).flatten().collect();
        Self { in_subject: MissionId::of_subject(subject), in_trailers }
    }

    pub fn missions(self) -> impl Iterator<Item = MissionId> {
        self.in_subject.into_iter().chain(self.in_trailers)
    }

    pub fn includes(&self, id: MissionId) -> bool {
        self.in_subject == Some(id) || self.in_trailers.contains(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.in_subject.is_none() && self.in_trailers.is_empty()
    }
}

/// Any line of the body will do, because a squash indents trailers or puts more text after them. The line
/// must hold nothing but ids, so that prose names no mission.
fn ids_in_trailer(line: &str) -> Option<Vec<MissionId>> {
    let (key, ids) = line.trim_start_matches([' ', '\t', '*', '-']).split_at_checked(TRAILER.len())?;
    if !key.eq_ignore_ascii_case(TRAILER) {
        return None;
    }
    let words = ids.split([',', ' ', '\t', '\r']).filter(|word| !word.is_empty());
    words.map(|word| word.to_ascii_uppercase().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_or_a_whole_line_of_the_body_names_a_mission() {
        for (case, subject, body, expected) in [
            ("a prefix", "[MSN-0001] Fix", "", &[1][..]),
            ("a trailer", "fix: it", "\nMission: MSN-0001\n", &[1]),
            (
                "lower case and CRLF",
                "fix: it",
                "\r\nmission:msn-0001\r\nSigned-off-by: A <a@example.com>\r\n",
                &[1],
            ),
            (
                "a squash",
                "Squash",
                "\n    Mission: MSN-0001\n\n* Mission: MSN-0002, MSN-0003\n\nMore\n",
                &[1, 2, 3],
            ),
            ("both", "[MSN-0002] Fix", "\nMission: MSN-0001\n", &[2, 1]),
            ("a trailer as the subject", "Mission: MSN-0001", "", &[]),
            (
                "inside a sentence",
                "fix: [MSN-0001] it",
                "\nMission: MSN-0001 was wrong\nSee Mission: MSN-0002\n",
                &[],
            ),
            (
                "quoted or malformed",
                "fix: it",
                "\n> Mission: MSN-0001\n# Mission: MSN-0002\nMission: MSN-12\nMissionö\n",
                &[],
            ),
        ] {
            let found = Vec::from_iter(NamedMissions::in_message(subject, body).missions().map(|id| id.0));
            assert_eq!(found, expected, "{case}");
        }
    }
}
