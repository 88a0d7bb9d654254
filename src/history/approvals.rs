//! Who stamped and audited each mission. A Planner's own commit is asked first, and then the sign-offs.

use std::collections::HashMap;

use super::changes::History;
use super::record::{ApprovalEvent, ApprovalProof, Records};
use super::sign_offs::Logs;
use crate::authority::emergencies;
use crate::finding::Result;
use crate::git::{Commit, Oid, Repo, Snapshot};
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::law::planners::Planners;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{approval, catalog};

impl ApprovalEvent {
    fn of_commit(commit: &Commit, planners: &Planners) -> Self {
        let email = commit.email(&planners.mailmap);
        Self { email, time: commit.written_at(), proof: ApprovalProof::Commit(commit.id) }
    }

    fn of_sign_off(sign_off: &SignOff) -> Self {
        Self { email: sign_off.email.clone(), time: sign_off.time, proof: ApprovalProof::SignOff }
    }
}

/// The commits that audit a mission or tell of an audit, newest first.
pub fn possible_audits(repo: &Repo, tips: &[Oid], only: Option<MissionId>) -> Result<Vec<Oid>> {
    let texts = [approval::AUDIT_TRAILER.to_owned()].into_iter().chain(only.map(|id| id.to_string()));
    repo.commits_mentioning(tips, &Vec::from_iter(texts))
}

pub fn fill_in(
    work_tree: &Snapshot,
    history: &History,
    possible_audits: &[Oid],
    planner_emails: Option<&str>,
    records: &mut Records,
) -> Result<()> {
    let repo = work_tree.repo;
    // Broken law is for verify to report. The missions can still be listed.
    let Ok(Some(planners)) = emergencies::planners(repo, planner_emails) else { return Ok(()) };
    let squashes = add_stamps(repo, history, &planners, records)?;
    let in_messages = add_audits(repo, possible_audits, &planners, records)?;

    let mut logs = Logs::new(work_tree);
    for (record, squash) in records.all.iter_mut().zip(squashes) {
        let Some(file) = &record.listed.file else { continue };
        let mut sign_offs = in_messages.get(&file.id()).cloned().unwrap_or_default();
        sign_offs.extend(logs.sign_offs(record, file.id())?);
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
    history: &History,
    planners: &Planners,
    records: &mut Records,
) -> Result<Vec<Option<ApprovalEvent>>> {
    let mut squashes = vec![None; records.all.len()];
    for changes in history.commits.iter().filter(|changes| !changes.is_merge) {
        for file in &changes.written {
            let Some(index) = records.position(file) else { continue };
            if records.all[index].stamp.is_some() || squashes[index].is_some() {
                continue;
            }
            let commit = repo.commit(changes.id)?;
            // The oldest commit of a shallow clone only seems to have written its files.
            if changes.first_parent != commit.parents.first().copied() || !planners.made(&commit)? {
                continue;
            }
            if !catalog::has_evidence(&repo.snapshot(commit.id)?, file)? {
                records.all[index].stamp = Some(ApprovalEvent::of_commit(&commit, planners));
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
    possible_audits: &[Oid],
    planners: &Planners,
    records: &mut Records,
) -> Result<HashMap<MissionId, Vec<SignOff>>> {
    let mut in_messages: HashMap<MissionId, Vec<SignOff>> = HashMap::new();
    for &id in possible_audits.iter().rev() {
        let commit = repo.commit(id)?;
        if !approval::is_audit(&commit) {
            for sign_off in SignOff::all_in(&commit.body) {
                in_messages.entry(sign_off.mission).or_default().push(sign_off);
            }
            continue;
        }
        if !planners.made(&commit)? {
            continue;
        }
        let event = ApprovalEvent::of_commit(&commit, planners);
        for mission in approval::missions_audited_in(&commit) {
            let positions = records.with_id(mission).to_vec();
            for &position in &positions {
                let record = &mut records.all[position];
                let path = record.landing.as_ref().map_or(&record.listed.path, |landing| &landing.path);
                // A rebase leaves copies of one audit on several branches.
                let is_known =
                    record.audits.iter().any(|audit| audit.email == event.email && audit.time == event.time);
                if !is_known && (positions.len() == 1 || repo.snapshot(id)?.entry(path)?.is_some()) {
                    record.audits.push(event.clone());
                }
            }
        }
    }
    Ok(in_messages)
}
