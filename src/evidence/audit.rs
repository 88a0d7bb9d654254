//! A Planner's audit: who may give one, of what, and the commit that records it.

use super::renewal;
use crate::authority::audits::{self, evidence_digest};
use crate::authority::{ActiveMission, Authority, roots_digest};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Change, Oid, Repo};
use crate::law::approval::{self, AUDIT_SUBJECT, AUDIT_TRAILER, Approval};
use crate::law::config::{EvidenceLogs, Requirement};
use crate::law::planners::Planners;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{disk, layout};
use crate::text;
use crate::verify::{self, ChangeContext, Options, Report};

/// Committed work that passes every check but the audit, for a Planner to look at.
pub struct Auditable<'a, 'r> {
    authority: &'a Authority<'r>,
    /// Empty for a change that has no mission.
    missions: Vec<ActiveMission>,
    work: &'a [Change],
}

/// Refuses work that is not committed. Its evidence may wait.
pub fn require_committed_work(authority: &Authority) -> Result<()> {
    authority.require_committed("audited", &renewal::uncommitted(authority)?)
}

pub fn judge(change: &ChangeContext, options: &Options) -> Result<Report> {
    let authority = &change.authority;
    require_planner(authority.repo, &authority.planners)?;
    require_committed_work(authority)?;
    // A wrong choice of mission is refused before the gate runs.
    missions_to_audit(change)?;
    verify::verify(change, options)
}

/// Empty for a change that has no mission.
pub fn missions_to_audit(change: &ChangeContext) -> Result<Vec<ActiveMission>> {
    let authority = &change.authority;
    let has_no_mission =
        authority.request.mission.is_none() && !authority.has_open_mission()? && !change.work()?.is_empty();
    if has_no_mission || !authority.is_governed { Ok(Vec::new()) } else { authority.chosen_missions() }
}

/// There is nothing to approve unless the work passes.
pub fn auditable<'a, 'r>(
    change: &'a ChangeContext<'r>,
    report: &Report,
) -> Result<Option<Auditable<'a, 'r>>> {
    let (authority, work) = (&change.authority, change.work()?);
    let mut missions = missions_to_audit(change)?;
    let has_no_mission = missions.is_empty() && !work.is_empty();
    missions.retain(|mission| {
        report.missions.iter().any(|judged| judged.id == mission.id() && judged.gate.is_some())
    });
    let is_auditable = report.lacks_at_most_an_audit() && (has_no_mission || !missions.is_empty());
    Ok(is_auditable.then_some(Auditable { authority, missions, work }))
}

pub(super) fn require_planner(repo: &Repo, planners: &Planners) -> Result<()> {
    let (name, email) = repo.author()?.unwrap_or_default();
    if planners.lists(&name, &email) {
        return Ok(());
    }
    let message = format!("only a Planner audits, and <{email}> is not one");
    fail(Code::InvalidArgument, message, "ask a Planner")
}

impl Auditable<'_, '_> {
    pub fn name(&self) -> String {
        if self.missions.is_empty() {
            return "the change".to_owned();
        }
        text::list(self.missions.iter().map(|mission| mission.id().to_string()))
    }

    pub fn approve(&self) -> Result<Oid> {
        let authority = self.authority;
        let (repo, sign) = (authority.repo, authority.planners.signature == Requirement::Require);
        if self.missions.is_empty() {
            let message = approval::audit_of_change(&audits::digest_of_change(self.work));
            return repo.commit_nothing(&authority.law.config.commit_message(&message), sign);
        }
        renewal::commit(authority, sign)?;
        let mut message = format!("{AUDIT_SUBJECT}{}\n\n", self.name());
        for mission in &self.missions {
            let roots = roots_digest::of(&authority.subject, &mission.scope)?;
            let evidence = evidence_digest(&authority.subject, mission, &authority.at_merge_base)?;
            let (id, base) = (mission.id(), authority.merge_base);
            message += &format!("{AUDIT_TRAILER} v1 {id} base {base} roots {roots} evidence {evidence}\n");
        }
        let (name, email) = repo.author()?.unwrap_or_default();
        let (email, time) = (authority.planners.mailmap.email(&name, &email), jiff::Timestamp::now());
        let sign_off = |mission: &ActiveMission| SignOff {
            act: Act::Audit,
            mission: mission.id(),
            email: email.clone(),
            time,
        };
        let sign_offs = Vec::from_iter(self.missions.iter().map(sign_off));
        message.extend(sign_offs.iter().map(|sign_off| format!("{sign_off}\n")));
        if authority.law.config.evidence == EvidenceLogs::Shared {
            return repo.commit_nothing(&authority.law.config.commit_message(&message), sign);
        }
        let note = format!("{}/{}.md", layout::AUDIT_NOTES, git::short(authority.head));
        self.commit_with_note(&note, &sign_offs, message, sign).or_else(|error| {
            repo.discard_new_file(&note)?;
            Err(error)
        })
    }

    /// A squash may drop the audit's message, and keeps its note.
    fn commit_with_note(
        &self,
        note: &str,
        sign_offs: &[SignOff],
        message: String,
        sign: bool,
    ) -> Result<Oid> {
        let (authority, repo) = (self.authority, self.authority.repo);
        let lines: String = sign_offs.iter().map(|sign_off| format!("    {sign_off}\n")).collect();
        disk::write(repo.root()?, note, lines)?;
        // With this digest, the audit still counts after someone else has rebased it.
        let change = Change { path: note.to_owned(), old: None, new: repo.work_tree()?.0.entry(note)? };
        let message =
            authority.law.config.commit_message(&format!("{message}{}\n", Approval::of(repo, &change)?));
        repo.commit_paths(&[change.path], &message, sign)
    }
}
