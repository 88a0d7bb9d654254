//! The sign-offs that logs hold. Each version of a log is read once, however many missions it tells of.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::record::MissionHistory;
use crate::finding::Result;
use crate::git::{File, Oid, Snapshot};
use crate::law::layout;
use crate::law::mission::MissionId;
use crate::law::sign_off::SignOff;
use crate::text;

type ByMission = HashMap<MissionId, Vec<SignOff>>;

pub struct Logs<'a, 'r> {
    work_tree: &'a Snapshot<'r>,
    /// By commit, or `None` for the work tree: its files, and the sign-offs of the logs that all missions share.
    holders: HashMap<Option<Oid>, (Snapshot<'r>, ByMission)>,
    by_blob: HashMap<Oid, Vec<SignOff>>,
}

impl<'a, 'r> Logs<'a, 'r> {
    pub fn new(work_tree: &'a Snapshot<'r>) -> Self {
        Self { work_tree, holders: HashMap::new(), by_blob: HashMap::new() }
    }

    pub fn sign_offs(&mut self, record: &MissionHistory, mission: MissionId) -> Result<Vec<SignOff>> {
        let mut found = Vec::new();
        for holder in record.holders.iter().copied().map(Some).chain(record.is_here.then_some(None)) {
            found.extend(self.held_by(holder, mission)?);
        }
        // A log may have been removed since, and the landing still has it. A Planner's commit tells as much.
        if let Some(landing) = record.landing.as_ref().filter(|_| found.is_empty() && record.stamp.is_none())
        {
            found = self.held_by(Some(landing.commit.id), mission)?;
            self.holders.remove(&Some(landing.commit.id));
        }
        Ok(found)
    }

    fn held_by(&mut self, holder: Option<Oid>, mission: MissionId) -> Result<Vec<SignOff>> {
        if !self.holders.contains_key(&holder) {
            let files = holder.map_or(Ok(self.work_tree.clone()), |id| self.work_tree.repo.snapshot(id))?;
            let notes = files.files_under(layout::AUDIT_NOTES)?.into_iter().map(|note| note.path);
            let mut shared = ByMission::new();
            for path in notes.chain([layout::LOG.to_owned()]) {
                for sign_off in read(&mut self.by_blob, &files, path)? {
                    shared.entry(sign_off.mission).or_default().push(sign_off.clone());
                }
            }
            self.holders.insert(holder, (files, shared));
        }
        let (files, shared) = &self.holders[&holder];
        let own = read(&mut self.by_blob, files, layout::mission_log(mission))?;
        let all = own.iter().chain(shared.get(&mission).into_iter().flatten());
        Ok(all.filter(|sign_off| sign_off.mission == mission).cloned().collect())
    }
}

fn read<'k>(
    known: &'k mut HashMap<Oid, Vec<SignOff>>,
    files: &Snapshot,
    path: String,
) -> Result<&'k [SignOff]> {
    let Some(entry) = files.entry(&path)?.filter(|entry| entry.is_regular()) else { return Ok(&[]) };
    Ok(match known.entry(entry.id) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => {
            let bytes = files.read_source_within(&File { path, entry }, Snapshot::MAX_FILE_BYTES)?;
            place.insert(SignOff::all_in_log(&text::decode(&bytes.unwrap_or_default())))
        }
    })
}
