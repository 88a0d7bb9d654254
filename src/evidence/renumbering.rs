//! Moves a branch's evidence from one mission id to another.
//!
//! The gate and the files that the evidence vouches for are the same under both ids, so it still holds.

use std::collections::HashSet;

use crate::authority::Authority;
use crate::finding::{Context, Result};
use crate::law::evidence::{EntryId, LOG_HEADER};
use crate::law::mission::{MissionFile, MissionId};
use crate::law::run_record::RunRecord;
use crate::law::sign_off::SignOff;
use crate::law::{disk, layout};

pub struct Move<'a, 'r> {
    authority: &'a Authority<'r>,
    from: &'a MissionFile,
    to: MissionId,
    /// The entries that the branch has recorded for the mission.
    entries: HashSet<String>,
}

impl<'a, 'r> Move<'a, 'r> {
    pub fn plan(authority: &'a Authority<'r>, from: &'a MissionFile, to: MissionId) -> Result<Self> {
        let mut entries = HashSet::new();
        for log in layout::logs_of(from.id()) {
            let inherited = authority.at_merge_base.read_text(&log)?.unwrap_or_default();
            for line in authority.subject.read_text(&log)?.unwrap_or_default().lines() {
                let entry = EntryId::of_line(line).filter(|entry| !inherited.contains(entry.as_str()));
                if let Some(entry) = entry.filter(|_| line.contains(&format!(" bound v1 {} ", from.id()))) {
                    entries.insert(entry.as_str().to_owned());
                }
            }
        }
        Ok(Self { authority, from, to, entries })
    }

    /// A line of a log, or a row's quote of one, as it reads after the move.
    pub fn reword(&self, line: &str) -> String {
        if EntryId::of_line(line).is_some_and(|entry| self.entries.contains(entry.as_str())) {
            line.replace(&self.from.id().to_string(), &self.to.to_string())
        } else {
            line.to_owned()
        }
    }

    /// Rewrites the files, and returns their paths. `mission_path` is the mission's new file.
    pub fn carry_out(&self, mission_path: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        let root = self.authority.repo.root()?;
        let (shared, own) = (self.split(layout::LOG)?, self.split(&layout::mission_log(self.from.id()))?);
        if shared.reworded != shared.whole {
            disk::write(root, layout::LOG, shared.reworded)?;
            paths.push(layout::LOG.to_owned());
        }
        if !own.added.trim().is_empty() {
            let (old, new) = (layout::mission_log(self.from.id()), layout::mission_log(self.to));
            let header = if own.added.starts_with("# ") { "" } else { LOG_HEADER };
            disk::append(root, &new, header, &own.added)?;
            self.restore(&old)?;
            paths.extend([old, new]);
        }

        for note in
            self.authority.changes_under(layout::AUDIT_NOTES)?.into_iter().filter(|note| note.old.is_none())
        {
            let Split { whole, reworded, .. } = self.split(&note.path)?;
            if reworded == whole {
                continue;
            }
            if reworded.trim().is_empty() {
                self.restore(&note.path)?;
            } else {
                disk::write(root, &note.path, reworded)?;
            }
            paths.push(note.path);
        }

        let old = layout::run_record(self.from.id());
        let record =
            self.authority.subject.read_text(&old)?.and_then(|text| serde_json::from_str(&text).ok());
        if let Some(record) = record.filter(|record: &RunRecord| record.mission_path == self.from.path) {
            let record = RunRecord { msn_id: self.to, mission_path: mission_path.to_owned(), ..record };
            let new = layout::run_record(self.to);
            super::run_record::store(self.authority, &record)?;
            self.restore(&old)?;
            paths.extend([old, new]);
        }
        Ok(paths)
    }

    /// The branch's sign-offs under the old id are left out, since the stamp is new and no audit holds.
    fn split(&self, log: &str) -> Result<Split> {
        let inherited = self.authority.at_merge_base.read_text(log)?.unwrap_or_default();
        let inherited: HashSet<&str> = inherited.lines().map(str::trim).collect();
        let whole = self.authority.subject.read_text(log)?.unwrap_or_default();
        let (mut reworded, mut added) = (String::new(), String::new());
        for line in whole.split_inclusive('\n') {
            let is_new = !inherited.contains(line.trim());
            if is_new && SignOff::of_line(line).is_some_and(|sign_off| sign_off.mission == self.from.id()) {
                continue;
            }
            let line = self.reword(line);
            if is_new || (line.trim().is_empty() && !added.is_empty()) {
                added += &line;
            }
            reworded += &line;
        }
        Ok(Split { whole, reworded, added })
    }

    /// Leaves at `path` what the branch inherited, which belongs to the other mission with the old id.
    fn restore(&self, path: &str) -> Result<()> {
        let root = self.authority.repo.root()?;
        match self.authority.at_merge_base.read(path)? {
            Some(bytes) => disk::write(root, path, bytes),
            None => {
                disk::refuse_links(root, path)?;
                std::fs::remove_file(root.join(path)).trying_to(format_args!("remove {path}"))
            }
        }
    }
}

/// One log: as it is, with the new id, and only the branch's own lines of that.
struct Split {
    whole: String,
    reworded: String,
    added: String,
}
