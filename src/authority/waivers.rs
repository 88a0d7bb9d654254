//! Commits whose own changes need no mission: a Planner's exact revert, and a break-glass commit.

use std::collections::HashSet;
use std::sync::Arc;

use super::attribution::Attribution;
use super::class::{CommitClass, CommitKind, Flaw, Validity, Waivers};
use super::reverts::{self, Match};
use super::{Authority, PathClass, trusted};
use crate::finding::Result;
use crate::git::{Change, Commit, Replayed};
use crate::law::config::Requirement;
use crate::law::naming::NamedMissions;
use crate::law::{break_glass, layout, log_lines};

impl<'r> Authority<'r> {
    /// These are found on first use, since that reads each commit's changes.
    pub fn waivers(&self) -> Result<&Waivers> {
        if let Some(known) = self.found.waivers.get() {
            return Ok(known);
        }
        let mut found = Waivers::default();
        for commit in self.timeline.commits.iter().filter(|commit| commit.parents.len() == 1) {
            let revert = self.as_revert(commit)?;
            let is_reverted = revert.as_ref().is_some_and(CommitClass::counts);
            found.classes.extend(revert);
            if !is_reverted {
                self.add_break_glass(commit, &mut found)?;
            }
        }
        found.classes.iter().for_each(CommitClass::log);
        Ok(self.found.waivers.get_or_init(|| found))
    }

    /// Whether reverts and break-glass commits account for all of `change`. Their changes alone, made on the
    /// merge base, must give the subject's file, so they cover nothing that came before or after them.
    pub fn waives(&self, change: &Change) -> Result<bool> {
        let all = self.waivers()?.granted().flat_map(|waiver| &waiver.changes);
        let steps: Vec<&Change> = all.filter(|step| step.path == change.path).collect();
        Ok(!steps.is_empty() && self.repo.replay(&steps, change.old)? == Replayed::Gives(change.new))
    }

    /// Like [`Authority::waives`] for law and evidence. It is quick where no commit could be a revert of them.
    pub fn reverts(&self, change: &Change) -> Result<bool> {
        if self.found.possibly_reverted.get().is_none() {
            let mut paths = HashSet::new();
            for commit in self.timeline.commits.iter().filter(|commit| self.may_be_revert(commit)) {
                paths.extend(self.repo.touched(commit)?.into_iter().map(|change| change.path));
            }
            self.found.possibly_reverted.get_or_init(|| paths);
        }
        Ok(self.found.possibly_reverted.get().is_some_and(|paths| paths.contains(&change.path))
            && self.waives(change)?)
    }

    /// The lines that reverts took out of the log, to which later commits may have added others.
    pub fn reverted_log_lines(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let all = self.waivers()?.granted().flat_map(|waiver| &waiver.changes);
        for change in all.filter(|change| change.path == layout::LOG) {
            let [old, new] = [change.old, change.new].map(|entry| {
                let files = self.repo.empty_snapshot().patched([(change.path.clone(), entry)]);
                files.read_text(&change.path).map(Option::unwrap_or_default)
            });
            lines.extend(log_lines::lost(&old?, &new?).into_iter().map(str::to_owned));
        }
        Ok(lines)
    }

    fn may_be_revert(&self, commit: &Commit) -> bool {
        // A team that names a mission in every commit names it in the revert too.
        let says_so =
            || [&commit.subject, &commit.body].iter().any(|text| text.to_lowercase().contains("revert"));
        self.legislation.act(commit.id).is_none()
            && self.planners.lists_author(commit)
            && (NamedMissions::by(commit).is_empty() || says_so())
    }

    pub(super) fn attribution(&self) -> Attribution<'_, 'r> {
        let Self { timeline, planners, catalog, legislation, .. } = self;
        Attribution {
            timeline,
            planners,
            catalog,
            foreign_stamps: legislation.base_law.config.foreign_stamps,
        }
    }

    /// `None` if `commit` neither is a Planner's revert nor says that it is one.
    fn as_revert(&self, commit: &Arc<Commit>) -> Result<Option<CommitClass>> {
        if !self.may_be_revert(commit) {
            return Ok(None);
        }
        let (landed, is_named) = match reverts::examine(self.repo, self.base.id, commit)? {
            Match::Named(landed) => (landed, true),
            Match::Found(landed) => (vec![landed], false),
            Match::Flawed(flaw) => return Ok(Some(refused(commit, CommitKind::Revert(Vec::new()), flaw))),
            Match::None => return Ok(None),
        };
        let kind = CommitKind::Revert(landed.iter().map(|landed| landed.after).collect());
        let mut changes = self.repo.touched(commit)?;
        if let Some(flaw) = self.flaw_in_revert(commit, is_named, &changes)? {
            return Ok(Some(refused(commit, kind, flaw)));
        }
        let rules = self.rules(&[])?;
        changes.retain(|change| {
            !matches!(rules.classify(&change.path), PathClass::Zone(_) | PathClass::Law(Some(_)))
        });
        Ok(Some(CommitClass { commit: commit.clone(), kind, validity: Validity::Approved, changes }))
    }

    /// `is_named` if the message names the commits that `changes` undo.
    fn flaw_in_revert(
        &self,
        commit: &Arc<Commit>,
        is_named: bool,
        changes: &[Change],
    ) -> Result<Option<Flaw>> {
        if !self.planners.made(commit)? {
            return Ok(Some(Flaw::Unsigned));
        }
        match self.attribution().validity(commit, changes)? {
            Validity::Approved => {}
            // The id in the message does the job of a digest: it fixes every byte that the commit may change.
            Validity::Unproven | Validity::Void(Flaw::NoDigest) if is_named => {}
            Validity::Void(flaw @ Flaw::Replayed(_)) => return Ok(Some(flaw)),
            _ => return Ok(Some(Flaw::UnnamedRevert)),
        }
        self.attribution().brought_back(commit, changes)
    }

    fn add_break_glass(&self, commit: &Arc<Commit>, found: &mut Waivers) -> Result<()> {
        let Some(reason) = break_glass::reason_in(&commit.message()) else { return Ok(()) };
        let mut changes = self.repo.touched(commit)?;
        let flaw = self.flaw_in_break_glass(commit, &reason, &changes)?;
        let kind = CommitKind::BreakGlass(reason);
        if let Some(flaw) = flaw {
            found.classes.push(refused(commit, kind, flaw));
            return Ok(());
        }
        let paths = changes.iter().map(|change| change.path.clone());
        found.evidence_under_glass.extend(paths.filter(|path| layout::is_evidence(path)));
        let rules = self.rules(&[])?;
        changes.retain(|change| {
            matches!(rules.classify(&change.path), PathClass::NeedsMission | PathClass::Free)
                && !layout::is_evidence(&change.path)
        });
        found.classes.push(CommitClass {
            commit: commit.clone(),
            kind,
            validity: Validity::Approved,
            changes,
        });
        Ok(())
    }

    /// A platform commits a squash in its own name. It also does so for a rebase of a pull request, which would
    /// hide an earlier amend, so its name counts only once the commit has passed review and is on a trusted branch.
    fn was_landed_by_platform(&self, commit: &Commit) -> Result<bool> {
        if !is_platform(&commit.committer_name, &commit.committer_email) {
            return Ok(false);
        }
        for branch in trusted::at_home(self.repo, &self.repo.branches()?)? {
            if self.repo.contains(branch.id, commit.id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn flaw_in_break_glass(
        &self,
        commit: &Arc<Commit>,
        reason: &str,
        changes: &[Change],
    ) -> Result<Option<Flaw>> {
        let is_listed = |name: &str, email: &str| {
            self.law.config.may_break_glass(&self.planners.mailmap.email(name, email))
        };
        Ok(if !is_listed(&commit.author_name, &commit.author_email) {
            Some(Flaw::AuthorNotListed)
        } else if reason.is_empty() {
            Some(Flaw::NoReason)
        } else if self.planners.signature == Requirement::Require && !self.planners.signed(commit)? {
            Some(Flaw::Unsigned)
        } else if !is_listed(&commit.committer_name, &commit.committer_email)
            && self.attribution().validity(commit, changes)? != Validity::Approved
            && !self.was_landed_by_platform(commit)?
        {
            // It has no digest, so nothing tells a rebase from an amend.
            Some(Flaw::CommitterNotListed)
        } else {
            self.attribution().brought_back(commit, changes)?
        })
    }
}

fn refused(commit: &Arc<Commit>, kind: CommitKind, flaw: Flaw) -> CommitClass {
    CommitClass { commit: commit.clone(), kind, validity: Validity::Void(flaw), changes: Vec::new() }
}

/// A server of one's own has its own host in the address. Agents use `noreply@` too, so there the name must fit.
fn is_platform(name: &str, email: &str) -> bool {
    match email.to_lowercase().strip_prefix("noreply@") {
        Some("github.com" | "gitlab.com") => true,
        Some(_) => ["GitHub", "GitHub Enterprise", "GitLab"].contains(&name),
        None => false,
    }
}
