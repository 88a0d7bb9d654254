//! Who stamped and audited each mission. A Planner's own commit is asked first, and then the sign-offs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::record::{ApprovalEvent, ApprovalProof, MissionHistory, position};
use super::versions::{Versions, changes_by};
use crate::authority::emergencies;
use crate::finding::Result;
use crate::git::{Commit, File, Oid, Repo, Snapshot};
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::law::planners::Planners;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{approval, catalog, layout};
use crate::text;

impl ApprovalEvent {
    fn of_commit(commit: &Commit, planners: &Planners) -> Self {
        let email = commit.email(&planners.mailmap);
        Self { email, time: commit.written_at(), proof: ApprovalProof::Commit(commit.id) }
    }

    fn of_sign_off(sign_off: &SignOff) -> Self {
        Self { email: sign_off.email.clone(), time: sign_off.time, proof: ApprovalProof::SignOff }
    }
}

pub fn fill_in(
    repo: &Repo,
    tips: &[Oid],
    versions: &Versions,
    planner_emails: Option<&str>,
    records: &mut [MissionHistory],
) -> Result<()> {
    if records.is_empty() || tips.is_empty() {
        return Ok(());
    }
    // Broken law is for verify to report. The missions can still be listed.
    let Ok(Some(planners)) = emergencies::planners(repo, planner_emails) else { return Ok(()) };
    let squashes = add_stamps(repo, tips, versions, &planners, records)?;
    let in_messages = add_audits(repo, tips, &planners, records)?;

    let (work_tree, mut logs) = (repo.work_tree()?.0, Logs::default());
    for (record, squash) in records.iter_mut().zip(squashes) {
        let Some(file) = &record.listed.file else { continue };
        let mut holders = record.holders.iter().map(|&id| repo.snapshot(id)).collect::<Result<Vec<_>>>()?;
        holders.extend(record.is_here.then(|| work_tree.clone()));
        let mut sign_offs = Vec::from_iter(in_messages.iter().filter(|s| s.mission == file.id()).cloned());
        for files in &holders {
            sign_offs.extend(logs.sign_offs(files, file.id())?);
        }
        sign_offs.sort_by_key(|sign_off| sign_off.time);

        let signed_stamp = sign_offs.iter().find(|sign_off| sign_off.act == Act::Stamp);
        record.stamp = record.stamp.take().or(signed_stamp.map(ApprovalEvent::of_sign_off)).or(squash);
        let proven = record.audits.clone();
        for event in
            sign_offs.iter().filter(|sign_off| sign_off.act == Act::Audit).map(ApprovalEvent::of_sign_off)
        {
            if !proven.iter().any(|audit| audit.email == event.email) && !record.audits.contains(&event) {
                record.audits.push(event);
            }
        }
        record.audits.sort_by_key(|audit| audit.time);
    }
    Ok(())
}

/// Gives each record the first commit in which a Planner wrote its mission. A commit that holds the
/// evidence too is most likely a squash, whose author may only have merged it. Those are returned instead,
/// one for each record.
fn add_stamps(
    repo: &Repo,
    tips: &[Oid],
    versions: &Versions,
    planners: &Planners,
    records: &mut [MissionHistory],
) -> Result<Vec<Option<ApprovalEvent>>> {
    let mut squashes = vec![None; records.len()];
    for id in repo.commits_changing(tips, layout::MISSIONS)? {
        let commit = repo.commit(id)?;
        if !planners.lists_author(&commit) {
            continue;
        }
        for change in changes_by(repo, &commit, layout::MISSIONS)?.unwrap_or_default() {
            let Some(file) = versions.read(repo, &change.path, change.new)? else { continue };
            let Some(index) = position(records, &file) else { continue };
            if records[index].stamp.is_some() || squashes[index].is_some() || !planners.made(&commit)? {
                continue;
            }
            if !catalog::has_evidence(&repo.snapshot(id)?, &file)? {
                records[index].stamp = Some(ApprovalEvent::of_commit(&commit, planners));
            } else if NamedMissions::by(&commit).includes(file.id()) {
                squashes[index] = Some(ApprovalEvent::of_commit(&commit, planners));
            }
        }
    }
    Ok(squashes)
}

/// Gives each record the commits that audit it. Returns the sign-offs that squashes have kept in their messages.
fn add_audits(
    repo: &Repo,
    tips: &[Oid],
    planners: &Planners,
    records: &mut [MissionHistory],
) -> Result<Vec<SignOff>> {
    let mut in_messages = Vec::new();
    for id in repo.commits_mentioning(tips, approval::AUDIT_TRAILER)?.into_iter().rev() {
        let commit = repo.commit(id)?;
        if !approval::is_audit(&commit) {
            in_messages.extend(SignOff::all_in(&commit.body));
            continue;
        }
        if !planners.made(&commit)? {
            continue;
        }
        let (audited, files) = (approval::missions_audited_in(&commit), repo.snapshot(id)?);
        let event = ApprovalEvent::of_commit(&commit, planners);
        for record in
            records.iter_mut().filter(|record| record.listed.id.is_some_and(|id| audited.contains(&id)))
        {
            let path = record.landing.as_ref().map_or(&record.listed.path, |landing| &landing.path);
            // A rebase leaves copies of one audit on several branches.
            let is_known =
                record.audits.iter().any(|audit| audit.email == event.email && audit.time == event.time);
            if !is_known && files.entry(path)?.is_some() {
                record.audits.push(event.clone());
            }
        }
    }
    Ok(in_messages)
}

/// Reads each version of a log once.
#[derive(Default)]
struct Logs(HashMap<Oid, Vec<SignOff>>);

impl Logs {
    fn sign_offs(&mut self, files: &Snapshot, mission: MissionId) -> Result<Vec<SignOff>> {
        let mut logs = files.files_under(layout::AUDIT_NOTES)?;
        for path in layout::logs_of(mission) {
            logs.extend(files.entry(&path)?.map(|entry| File { path, entry }));
        }
        let mut found = Vec::new();
        for log in logs.iter().filter(|log| log.entry.is_regular()) {
            let all = match self.0.entry(log.entry.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let bytes = files.read_source_within(log, Snapshot::MAX_FILE_BYTES)?.unwrap_or_default();
                    place.insert(SignOff::all_in_log(&text::decode(&bytes)))
                }
            };
            found.extend(all.iter().filter(|sign_off| sign_off.mission == mission).cloned());
        }
        Ok(found)
    }
}
