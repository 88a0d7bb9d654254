//! A run under a mission: which mission holds, and the verifier's own checks as its gates.

use super::book::Id;
use super::driver::Driver;
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Identity, Oid, Repo};
use crate::law::mission::MissionId;
use crate::verify::gate::Gate;
use crate::verify::{self, ActiveMission, Base, ChangeContext, Choice, Request, Source, worker};

/// What the approved mission means for each step.
pub(super) struct Governance {
    pub id: MissionId,
    pub identity: Identity,
    pub gate: Gate,
    pub variables: Vec<(String, String)>,
    pub briefing: String,
}

pub(super) struct Admitted {
    pub id: MissionId,
    pub path: String,
    pub base: Oid,
}

/// The default branch; or, for a run that started on it, what it has there, as for a merge.
fn trusted_base(repo: &Repo, start_branch: Option<&str>, start: Oid) -> Result<Oid> {
    Ok(repo
        .default_branch()?
        .filter(|default| Some(&*default.name) != start_branch)
        .map_or(start, |default| default.id))
}

fn request(plain: &Request, mission: Choice, base: Oid, head: Option<Oid>) -> Request {
    Request {
        mission: Some(mission),
        base: Some(Base { id: base, label: git::short(base) }),
        head,
        ..plain.clone()
    }
}

/// Refuses a mission that a Planner has not stamped as `head` has it.
pub(super) fn admit(
    repo: &Repo,
    choice: &Choice,
    head: Oid,
    start_branch: Option<&str>,
    plain: &Request,
) -> Result<Admitted> {
    // First as the operator's own verify would see it, which says why a draft is no mission yet.
    let case = ChangeContext::open(repo, Request { mission: Some(choice.clone()), ..plain.clone() })?;
    let mandate = case.sole_mandate()?;
    if repo.snapshot(head)?.entry(mandate.path())?.is_none() || mandate.closed.is_some() {
        refuse_unapproved(&case, &mandate)?;
    }
    let base = trusted_base(repo, start_branch, head)?;
    let case = ChangeContext::open(repo, request(plain, choice.clone(), base, Some(head)))?;
    let mandate = case.sole_mandate()?;
    refuse_unapproved(&case, &mandate)?;
    Ok(Admitted { id: mandate.id(), path: mandate.path().to_owned(), base })
}

fn refuse_unapproved(case: &ChangeContext, mandate: &ActiveMission) -> Result<()> {
    let approval = verify::approval(case, mandate)?.outcomes.into_iter().flat_map(|outcome| outcome.findings);
    verify::objections(case, mandate)?
        .into_iter()
        .chain(approval)
        .find(Finding::is_error)
        .map_or(Ok(()), Finding::stop)
}

fn briefing(mandate: &ActiveMission) -> String {
    let limits = &mandate.scope.limits;
    let rules = [
        ("Edit only under", &limits.tmvc_roots),
        ("Never edit or import from", &limits.forbidden_zones),
        ("Import no packages but", &limits.allowed_imports),
        ("Never import", &limits.banned_imports),
    ];
    let rules: String = rules
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(rule, items)| format!("- {rule}: {}\n", items.join(", ")))
        .collect();
    format!(
        "You work under {}: {}\n\n{rules}- Leave .gitagent/ and EXECUTOR_LOG.md alone. Gantry records the evidence, and commits.\n- This must pass: {}\n\n\
        Work that breaks these rules does not land. If the work cannot be done within them, say so. The paths for your results are exempt.\n",
        mandate.id(),
        mandate.approved.intent().unwrap_or(mandate.path()),
        mandate.approved.mission.gate_command,
    )
}

impl Driver<'_> {
    /// The work tree or a commit, against the base that the book holds. `None` without a mission.
    pub fn case(&self, head: Option<Oid>, also: Option<Oid>) -> Option<Result<ChangeContext<'_>>> {
        let choice = Choice { name: self.pin.mission.clone()?, source: Source::Flag };
        let request = Request {
            merging: Vec::from_iter(also),
            ..request(&self.settings.request, choice, self.progress.base?.0, head)
        };
        Some(ChangeContext::open(&self.work.repo, request))
    }

    /// Reads the mission from `start`, a commit of the starting branch, where no agent has had a say.
    pub fn govern(&mut self, start: Oid) -> Result<()> {
        if self.pin.mission.is_some() {
            self.progress.base =
                Some(Id(trusted_base(self.project, self.pin.start_branch.as_deref(), start)?));
        }
        self.read_mission(start)
    }

    fn read_mission(&mut self, commit: Oid) -> Result<()> {
        let Some(case) = self.case(Some(commit), None).transpose()? else { return Ok(()) };
        let mandate = case.sole_mandate()?;
        let governance = Governance {
            id: mandate.id(),
            identity: worker::identity(&case),
            gate: Gate::of(&mandate.approved.mission),
            variables: worker::environment(&case, &mandate)?,
            briefing: briefing(&mandate),
        };
        self.governance = Some(governance);
        Ok(())
    }

    /// On resuming, takes in a new stamp from the starting branch, around the work that is under way.
    pub fn follow_mission(&mut self) -> Result<()> {
        if let Some(theirs) = self.progress.stage.merging() {
            return self.govern(theirs);
        }
        let (merged, tip) = (self.progress.merged.0, self.progress.tip.0);
        self.govern(merged)?;
        let Some(target) = self.start_branch_tip()?.filter(|_| self.pin.mission.is_some()) else {
            return Ok(());
        };
        let changes = self.project.snapshot(target)?.changes_since(&self.project.snapshot(merged)?)?;
        if self.pin.in_place {
            // A Planner's commits are on the run's own branch, and only legislation among them counts.
            return self.read_mission(tip).or(Ok(()));
        } else if !changes.iter().any(|change| crate::law::layout::is_law(&change.path))
            || self.project.contains(tip, target)?
        {
            return Ok(());
        }
        let ((committed, is_clean), (files, also_clean)) = (
            self.project.merged_tree(tip, target)?,
            self.project.merged_tree(self.progress.boundary()?, target)?,
        );
        if !is_clean || !also_clean {
            self.note("the starting branch has new law, and conflicts with the run's work; merge it in the run's work tree, then resume".to_owned());
            return Ok(());
        }
        self.put_back(files, None)?;
        self.commit_tree(committed, &self.merge_subject(), Some(target))?;
        self.progress.position.boundary = self.work.keep(target)?.to_string();
        self.progress.merged = Id(target);
        self.note("took in new law from the starting branch".to_owned());
        self.govern(target)
    }

    /// What the checks that only read have against the work tree, and whether a gate's command may run.
    pub fn guard(&self) -> Result<(Vec<Finding>, bool)> {
        let Some(case) = self.case(None, self.progress.stage.merging()) else {
            return Ok((Vec::new(), true));
        };
        match case.and_then(|case| verify::guard(&case, &case.sole_mandate()?)) {
            // An agent has broken something that verify must read, such as the mission's file.
            Err(error) if error.code != Code::SystemError => Ok((vec![*error], false)),
            result => result,
        }
    }
}
