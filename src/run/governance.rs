//! A run under a mission: which mission holds, and the verifier's own checks as its gates.

use std::time::Duration;

use super::context::RunContext;
use super::directory::{Id, Progress};
use crate::finding::{Code, Finding, Result};
use crate::gate::Gate;
use crate::git::{Identity, Oid, Repo};
use crate::law::mission::MissionId;
use crate::verify::{self, ActiveMission, Base, ChangeContext, Guard, Source};
pub use crate::verify::{Choice, Request};
use crate::worker;

pub(super) struct Governance<'a> {
    context: &'a RunContext<'a>,
    /// `None` for a run without a mission.
    mission: Option<MissionTerms>,
}

/// What the approved mission means for each step.
pub(super) struct MissionTerms {
    pub id: MissionId,
    pub executor: Identity,
    pub gate: Gate,
    /// The config's `gate_timeout`.
    pub gate_time_limit: Option<Duration>,
    pub variables: Vec<(String, String)>,
    pub briefing: String,
}

pub(super) struct Admitted {
    pub id: MissionId,
    pub path: String,
    pub base: Oid,
}

fn request(plain: &Request, mission: Choice, base: Oid, head: Option<Oid>) -> Request {
    Request { mission: Some(mission), base: Some(Base::at(base)), head, ..plain.clone() }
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
    let change = ChangeContext::open(repo, Request { mission: Some(choice.clone()), ..plain.clone() })?;
    let mission = change.authority.sole_mission()?;
    if repo.snapshot(head)?.entry(mission.path())?.is_none() || mission.closed.is_some() {
        refuse_unapproved(&change, &mission)?;
    }
    let base = Base::of_run(repo, start_branch, head)?.id;
    let change = ChangeContext::open(repo, request(plain, choice.clone(), base, Some(head)))?;
    let mission = change.authority.sole_mission()?;
    refuse_unapproved(&change, &mission)?;
    Ok(Admitted { id: mission.id(), path: mission.path().to_owned(), base })
}

fn refuse_unapproved(change: &ChangeContext, mission: &ActiveMission) -> Result<()> {
    let approval =
        verify::approval(change, mission)?.outcomes.into_iter().flat_map(|outcome| outcome.findings);
    verify::objections(change, mission)?
        .into_iter()
        .chain(approval)
        .find(Finding::is_error)
        .map_or(Ok(()), Finding::stop)
}

fn briefing(mission: &ActiveMission) -> String {
    let limits = &mission.scope.limits;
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
        mission.id(),
        mission.approved.intent().unwrap_or(mission.path()),
        mission.approved.mission.gate_command,
    )
}

impl<'a> Governance<'a> {
    /// No mission holds until [`Governance::follow_start_branch`] has read it.
    pub fn new(context: &'a RunContext<'a>) -> Self {
        Self { context, mission: None }
    }

    pub fn mission(&self) -> Option<&MissionTerms> {
        self.mission.as_ref()
    }

    /// The work tree or a commit, against the base that the journal holds. `None` without a mission.
    pub fn change<'r>(
        &self,
        repo: &'r Repo,
        progress: &Progress,
        head: Option<Oid>,
        merging: Option<Oid>,
    ) -> Option<Result<ChangeContext<'r>>> {
        let choice = Choice { name: self.context.manifest.mission.clone()?, source: Source::Flag };
        let request = Request {
            merging: Vec::from_iter(merging),
            ..request(&self.context.settings.request, choice, progress.base?.0, head)
        };
        Some(ChangeContext::open(repo, request))
    }

    /// Takes the base and the mission from `start`, a commit of the starting branch, which no agent wrote.
    pub fn follow_start_branch(&mut self, repo: &Repo, progress: &mut Progress, start: Oid) -> Result<()> {
        let manifest = &self.context.manifest;
        if manifest.mission.is_some() {
            progress.base =
                Some(Id(Base::of_run(self.context.project, manifest.start_branch.as_deref(), start)?.id));
        }
        self.read_mission(repo, progress, start)
    }

    /// Takes the mission as it is approved at `commit`, and leaves the base alone.
    pub fn read_mission(&mut self, repo: &Repo, progress: &Progress, commit: Oid) -> Result<()> {
        let Some(change) = self.change(repo, progress, Some(commit), None).transpose()? else {
            return Ok(());
        };
        let mission = change.authority.sole_mission()?;
        self.mission = Some(MissionTerms {
            id: mission.id(),
            executor: worker::identity(&change.authority),
            gate: Gate::of(&mission.approved.mission),
            gate_time_limit: change.authority.law.config.gate_timeout.map(|limit| limit.0),
            variables: worker::environment(&change.authority, &mission)?,
            briefing: briefing(&mission),
        });
        Ok(())
    }

    /// What the checks that only read have against the work tree, and whether a gate's command may run.
    pub fn guard(&self, repo: &Repo, progress: &Progress) -> Result<Guard> {
        let Some(change) = self.change(repo, progress, None, progress.stage.merging()) else {
            return Ok(Guard::Approved(Vec::new()));
        };
        match change.and_then(|change| verify::guard(&change, &change.authority.sole_mission()?)) {
            // An agent has broken something that verify must read, such as the mission's file.
            Err(error) if error.code != Code::SystemError => Ok(Guard::Refused(vec![*error])),
            result => result,
        }
    }
}
