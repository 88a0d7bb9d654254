//! Commits whose own changes need no mission: a Planner's exact revert, and a break-glass commit.

use std::collections::HashSet;
use std::sync::Arc;

use super::attribution::{Attribution, Flaw, Worth};
use super::reverts::{self, Landed, Match};
use super::taken_back::{self, BaseHistory};
use super::{Authority, trusted};
use crate::finding::{Code, Finding, Result, planner_only};
use crate::git::{self, Change, Commit};
use crate::law::config::Requirement;
use crate::law::naming::Named;
use crate::law::{break_glass, layout, log_lines};
use crate::text;
use crate::verify::PathClass;

enum Ground {
    Revert(Vec<Landed>),
    /// With its reason.
    BreakGlass(String),
}

struct Waiver {
    commit: Arc<Commit>,
    ground: Ground,
    /// The commit's changes that the waiver covers.
    changes: Vec<Change>,
}

#[derive(Default)]
pub struct Waivers {
    /// Oldest first.
    granted: Vec<Waiver>,
    /// A warning for each commit that claims a waiver and does not get it.
    refused: Vec<Finding>,
    /// Break-glass commits have changed these files of evidence.
    evidence_under_glass: HashSet<String>,
}

impl Waivers {
    pub fn is_empty(&self) -> bool {
        self.granted.is_empty()
    }

    pub fn has_break_glass(&self) -> bool {
        self.granted.iter().any(|waiver| matches!(waiver.ground, Ground::BreakGlass(_)))
    }

    pub fn broke_glass_on(&self, evidence: &str) -> bool {
        self.evidence_under_glass.contains(evidence)
    }

    /// What a report must say about them.
    pub fn warnings(&self) -> Vec<Finding> {
        let granted = self.granted.iter().map(|Waiver { commit, ground, changes }| {
            let (name, author) = (git::short(commit.id), &commit.author_email);
            let finding = match ground {
                Ground::Revert(landed) => {
                    let landed = text::list(landed.iter().map(|landed| git::short(landed.after)));
                    let message =
                        format!("{name} is a Planner's exact revert of {landed}, so it needs no mission");
                    Finding::new(Code::Reverted, message, "make sure that a Planner meant this")
                }
                Ground::BreakGlass(reason) => {
                    let reason = text::shorten(reason, 200);
                    let message =
                        format!("<{author}> broke the glass in {name}, so it needs no mission: {reason}");
                    let hint = format!(
                        "once it has landed, a Planner runs {}; a squash must keep its `{}` line",
                        planner_only(break_glass::AUDIT_COMMAND),
                        break_glass::TRAILER
                    );
                    Finding::new(Code::BreakGlass, message, hint)
                }
            };
            match changes.first() {
                Some(change) => finding.in_file(&change.path),
                None => finding,
            }
        });
        granted.chain(self.refused.iter().cloned()).map(Finding::into_warning).collect()
    }

    fn refuse(&mut self, commit: &Commit, claim: &str, why: &str, hint: &str) {
        let message = format!("{} does not count as {claim}: {why}", git::short(commit.id));
        self.refused.push(Finding::new(Code::ExemptionRefused, message, hint));
    }
}

impl Authority<'_> {
    /// These are found on first use, since that reads each commit's changes.
    pub fn waivers(&self) -> Result<&Waivers> {
        if let Some(known) = self.waivers.get() {
            return Ok(known);
        }
        let mut found = Waivers::default();
        for commit in self.fork.commits.iter().filter(|commit| commit.parents.len() == 1) {
            if !self.add_revert(commit, &mut found)? {
                self.add_break_glass(commit, &mut found)?;
            }
        }
        Ok(self.waivers.get_or_init(|| found))
    }

    /// Whether reverts and break-glass commits account for all of `change`. Their changes alone, made on the
    /// merge base, must give the subject's file, so they cover nothing that came before or after them.
    pub fn waives(&self, change: &Change) -> Result<bool> {
        let all = self.waivers()?.granted.iter().flat_map(|waiver| &waiver.changes);
        let steps: Vec<&Change> = all.filter(|step| step.path == change.path).collect();
        Ok(!steps.is_empty() && self.repo.replay(&steps, change.old)? == Some(change.new))
    }

    /// Like [`Authority::waives`] for law and evidence. It is quick where no commit could be a revert of them.
    pub fn reverts(&self, change: &Change) -> Result<bool> {
        let find = || self.fork.commits.iter().filter(|commit| self.may_be_revert(commit)).cloned().collect();
        for commit in self.possible_reverts.get_or_init(find) {
            if self.repo.touches(commit, &change.path)? {
                return self.waives(change);
            }
        }
        Ok(false)
    }

    /// The lines that reverts took out of the log, to which later commits may have added others.
    pub fn reverted_log_lines(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let all = self.waivers()?.granted.iter().flat_map(|waiver| &waiver.changes);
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
            && (Named::by(commit).is_empty() || says_so())
    }

    fn worth(&self, commit: &Commit, changes: &[Change]) -> Result<Worth> {
        let attribution = Attribution {
            repo: self.repo,
            base: &self.base,
            fork: &self.fork,
            timeline: &self.timeline,
            planners: &self.planners,
            foreign_stamps: self.base_law.config.foreign_stamps,
        };
        attribution.worth(commit, changes)
    }

    /// Why `commit` would only bring back what the base has undone. Such a commit is also an exact revert of the
    /// undoing, although its author never saw that.
    fn objection_to_return(&self, commit: &Arc<Commit>, changes: &[Change]) -> Result<Option<String>> {
        let Self { repo, at_base, timeline, planners, catalog, .. } = self;
        let history = BaseHistory { repo, base: self.base.id, at_base, timeline, planners, catalog };
        let taken_back =
            history.taken_back(&Vec::from_iter(changes.iter().map(|change| (commit.clone(), change))))?;
        let found = history.brought_back(&taken_back, commit, changes)?;
        Ok(found.map(|(path, landing)| taken_back::reason(&path, landing)))
    }

    fn add_revert(&self, commit: &Arc<Commit>, found: &mut Waivers) -> Result<bool> {
        const HINT: &str = "a Planner runs `git revert` on the landed commit and changes nothing else, or gives the work a mission";
        if !self.may_be_revert(commit) {
            return Ok(false);
        }
        let mut refuse = |why: &str| {
            found.refuse(commit, "a Planner's revert", why, HINT);
            Ok(false)
        };
        let (landed, is_named) = match reverts::examine(self.repo, self.base.id, commit)? {
            Match::Named(landed) => (landed, true),
            Match::Found(landed) => (vec![landed], false),
            Match::Inexact(why) => return refuse(&why),
            Match::None => return Ok(false),
        };
        if !self.planners.made(commit)? {
            return refuse("it has no good signature from the keys that the base tracks");
        }
        let mut changes = self.repo.touched(commit)?;
        let committer = &commit.committer_email;
        match self.worth(commit, &changes)? {
            Worth::Approved => {}
            // The id in the message does the job of a digest: it fixes every byte that the commit may change.
            Worth::Unproven | Worth::Void(Flaw::NoDigest) if is_named => {}
            Worth::Void(Flaw::Replayed(original)) => {
                return refuse(&format!(
                    "<{committer}> committed it, and it repeats {}",
                    git::short(original)
                ));
            }
            _ => {
                return refuse(&format!(
                    "<{committer}> committed it, and its message does not name what it undoes"
                ));
            }
        }
        if let Some(why) = self.objection_to_return(commit, &changes)? {
            return refuse(&why);
        }
        let rules = self.rules(&[])?;
        changes.retain(|change| {
            let class = rules.classify(&change.path);
            !matches!(class, PathClass::Zone(_) | PathClass::Law(Some(_)))
        });
        found.granted.push(Waiver { commit: commit.clone(), ground: Ground::Revert(landed), changes });
        Ok(true)
    }

    fn add_break_glass(&self, commit: &Arc<Commit>, found: &mut Waivers) -> Result<()> {
        let Some(reason) = break_glass::reason_in(&commit.message()) else { return Ok(()) };
        let mut changes = self.repo.touched(commit)?;
        if let Some(why) = self.objection_to_break_glass(commit, &reason, &changes)? {
            let hint = "someone listed under `break_glass` writes and commits it, or a Planner gives the work a mission";
            found.refuse(commit, "a break-glass commit", &why, hint);
            return Ok(());
        }
        let paths = changes.iter().map(|change| change.path.clone());
        found.evidence_under_glass.extend(paths.filter(|path| layout::is_evidence(path)));
        let rules = self.rules(&[])?;
        changes.retain(|change| {
            matches!(rules.classify(&change.path), PathClass::NeedsMission | PathClass::Free)
                && !layout::is_evidence(&change.path)
        });
        found.granted.push(Waiver { commit: commit.clone(), ground: Ground::BreakGlass(reason), changes });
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

    fn objection_to_break_glass(
        &self,
        commit: &Arc<Commit>,
        reason: &str,
        changes: &[Change],
    ) -> Result<Option<String>> {
        let is_listed = |name: &str, email: &str| {
            self.law.config.may_break_glass(&self.planners.mailmap.email(name, email))
        };
        Ok(if !is_listed(&commit.author_name, &commit.author_email) {
            Some(format!("the config's `break_glass` does not list its author, <{}>", commit.author_email))
        } else if reason.is_empty() {
            Some(format!("`{}` gives no reason", break_glass::TRAILER))
        } else if self.planners.signature == Requirement::Require && !self.planners.signed(commit)? {
            Some("it has no good signature from the keys that the base tracks".to_owned())
        } else if !is_listed(&commit.committer_name, &commit.committer_email)
            && self.worth(commit, changes)? != Worth::Approved
            && !self.was_landed_by_platform(commit)?
        {
            // It has no digest, so nothing tells a rebase from an amend.
            Some(format!("<{}> amended, rebased or copied it, and is not listed", commit.committer_email))
        } else {
            self.objection_to_return(commit, changes)?
        })
    }
}

/// A server of one's own has its own host in the address. Agents use `noreply@` too, so there the name must fit.
fn is_platform(name: &str, email: &str) -> bool {
    match email.to_lowercase().strip_prefix("noreply@") {
        Some("github.com" | "gitlab.com") => true,
        Some(_) => ["GitHub", "GitHub Enterprise", "GitLab"].contains(&name),
        None => false,
    }
}
