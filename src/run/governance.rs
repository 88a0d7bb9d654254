//! A run in a governed repository: which mission holds, if any, and the verifier's own checks as its gates.

use std::time::Duration;

use super::admission;
use super::context::RunContext;
use super::directory::{Id, RunProgress};
use super::event::NEEDS_MISSION;
use crate::authority::{ActiveMission, Authority, Base, MissionSource, WithoutLaw};
use crate::authority::{MissionChoice, Request};
use crate::finding::{Code, Finding, Result};
use crate::gate::Gate;
use crate::git::{Identity, Oid, Repo};
use crate::law::Law;
use crate::law::commit_subject::CommitSubject;
use crate::law::evidence::EvidenceLog;
use crate::law::mission::MissionId;
use crate::verify::{self, ChangeContext, Guard, Options};
use crate::{text, worker};

pub(super) struct Governance<'a> {
    context: &'a RunContext<'a>,
    /// `None` for a run without a mission.
    mission: Option<MissionTerms>,
    /// The author of the run's commits. `None` in a repository that is not governed.
    executor: Option<Identity>,
    commit_subject: Option<CommitSubject>,
}

/// What the approved mission means for each step.
pub(super) struct MissionTerms {
    pub id: MissionId,
    pub gate: Gate,
    /// The config's `gate_timeout`.
    pub gate_time_limit: Option<Duration>,
    pub variables: Vec<(String, String)>,
    pub briefing: String,
    /// A digest of its intent and criteria.
    pub purpose: String,
}

pub(super) fn request(plain: &Request, mission: MissionChoice, base: Oid, head: Option<Oid>) -> Request {
    Request { mission: Some(mission), base: Some(Base::at(base)), head, ..plain.clone() }
}

/// The finding that git would leave the log, and with it the evidence, out of every commit.
pub(super) fn lost_log(authority: &Authority, mission: MissionId) -> Result<Option<Finding>> {
    let log = EvidenceLog::with_room(&authority.law.config, mission, authority.repo).path();
    if !authority.repo.ignores(&log)? {
        return Ok(None);
    }
    let message = format!("git ignores {log}, so the evidence cannot be committed");
    let hint = format!("add `!/{log}` to .gitignore on the starting branch, and commit that");
    Ok(Some(Finding::new(Code::LogIgnored, message, hint).in_file(&log)))
}

/// The errors of the checks that run no command.
fn static_errors(change: &ChangeContext) -> Result<Vec<Finding>> {
    Ok(verify::verify(change, &Options::default().without_gates())?.errors())
}

fn briefing(mission: &ActiveMission) -> String {
    let limits = &mission.scope.limits;
    let mut exceptions = mission.approved.mission.allow_paths.clone();
    exceptions.retain(|path| !limits.forbidden_zones.is_empty() || !limits.tmvc_roots.contains(path));
    let rules = [
        ("Edit only under", &limits.tmvc_roots),
        ("Never edit or import from", &limits.forbidden_zones),
        ("A Planner has allowed these all the same", &exceptions),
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
        Work that breaks these rules does not land. If the work cannot be done within them, stop, and say which paths or packages it needs. The paths for your results are exempt.\n",
        mission.id(),
        worker::purpose(&mission.approved),
        mission.approved.mission.gate_command,
    )
}

impl<'a> Governance<'a> {
    /// No mission holds until [`Governance::follow_start_branch`] has read it.
    pub fn new(context: &'a RunContext<'a>) -> Self {
        Self { context, mission: None, executor: None, commit_subject: None }
    }

    pub fn mission(&self) -> Option<&MissionTerms> {
        self.mission.as_ref()
    }

    pub fn executor(&self) -> Option<&Identity> {
        self.executor.as_ref()
    }

    pub fn commit_subject(&self) -> Option<&CommitSubject> {
        self.commit_subject.as_ref()
    }

    /// What makes an agent an Executor to git and to Gantry's own commands, even without a mission.
    pub fn agent_variables(&self) -> Vec<(&'static str, &str)> {
        let Some(Identity { name, email }) = &self.executor else { return Vec::new() };
        vec![
            (worker::ROLE_VARIABLE, worker::EXECUTOR_ROLE),
            ("GIT_AUTHOR_NAME", name),
            ("GIT_AUTHOR_EMAIL", email),
        ]
    }

    /// The work tree or a commit, as verify sees it. Under a mission the base is the one that the journal
    /// holds; otherwise the change is the run's own.
    pub fn change<'r>(
        &self,
        repo: &'r Repo,
        progress: &RunProgress,
        head: Option<Oid>,
        merging: Option<Oid>,
    ) -> Result<ChangeContext<'r>> {
        let Some((name, base)) = self.context.manifest.mission.clone().zip(progress.base) else {
            return self.without_mission(repo, merging.unwrap_or(progress.merged.0), head);
        };
        let choice = MissionChoice { name, source: MissionSource::Flag };
        let request = Request {
            merging: Vec::from_iter(merging),
            ..request(&self.context.settings.request, choice, base.0, head)
        };
        ChangeContext::open(repo, request)
    }

    fn without_mission<'r>(&self, repo: &'r Repo, base: Oid, head: Option<Oid>) -> Result<ChangeContext<'r>> {
        let (base, plain) = (Some(Base::at(base)), self.context.settings.request.clone());
        ChangeContext::open(
            repo,
            Request { mission: None, base, head, without_law: WithoutLaw::Judge, ..plain },
        )
    }

    /// Takes the base and the mission from `start`, a commit of the starting branch, which no agent wrote.
    pub fn follow_start_branch(&mut self, repo: &Repo, progress: &mut RunProgress, start: Oid) -> Result<()> {
        let manifest = &self.context.manifest;
        let files = repo.snapshot(start)?;
        // A mission that was given on resuming holds once the run has merged its stamp.
        if manifest.mission.as_ref().map(|path| files.entry(path)).transpose()?.flatten().is_none()
            && progress.base.is_none()
        {
            if Law::is_in(&files)? {
                let authority = self.without_mission(repo, start, Some(start))?.authority;
                self.executor = Some(worker::identity(&authority));
                self.commit_subject = authority.law.config.commit_subject;
            }
            return Ok(());
        }
        progress.base =
            Some(Id(Base::of_run(self.context.project, manifest.start_branch.as_deref(), start)?.id));
        self.read_mission(repo, progress, start)
    }

    /// Takes the mission as it is approved at `commit`, and leaves the base alone.
    pub fn read_mission(&mut self, repo: &Repo, progress: &RunProgress, commit: Oid) -> Result<()> {
        let change = self.change(repo, progress, Some(commit), None)?;
        let mission = change.authority.sole_mission()?;
        self.executor = Some(worker::identity(&change.authority));
        self.commit_subject = change.authority.law.config.commit_subject.clone();
        self.mission = Some(MissionTerms {
            id: mission.id(),
            gate: Gate::of(&mission.approved.mission),
            gate_time_limit: change.authority.law.config.gate_timeout.map(|limit| limit.0),
            variables: worker::environment(&change.authority, &mission)?,
            briefing: briefing(&mission),
            purpose: text::sha256(worker::purpose(&mission.approved)),
        });
        Ok(())
    }

    /// The errors that keep the work from landing, and that can be found without evidence or a command.
    pub fn objections(&self, repo: &Repo, progress: &RunProgress) -> Result<Vec<Finding>> {
        if self.mission.is_some() {
            return Ok(self.guard(repo, progress)?.into_errors());
        }
        self.objections_without_mission(repo, progress)
    }

    /// What verify has against the work of a run that has no mission. Any other run gets no findings.
    pub fn objections_without_mission(&self, repo: &Repo, progress: &RunProgress) -> Result<Vec<Finding>> {
        let (start, work) = (progress.merged.0, progress.boundary()?);
        let (None, Some(executor)) = (&self.mission, &self.executor) else { return Ok(Vec::new()) };
        if repo.snapshot(work)?.changes_since(&repo.snapshot(start)?)?.is_empty() {
            return Ok(Vec::new());
        }
        // The work as one commit by the Executor, so that verify sees the author that it will have.
        let (tree, tip) = (repo.commit(work)?.tree, progress.tip.0);
        let head = if tree == repo.commit(tip)?.tree {
            tip
        } else {
            repo.commit_as(executor, tree, &[tip], "Work", false)?
        };
        let errors = |base, head| match self
            .without_mission(repo, base, Some(head))
            .and_then(|change| static_errors(&change))
        {
            // An agent has broken something that verify must read.
            Err(error) if error.code != Code::SystemError => Ok(vec![*error]),
            result => result,
        };
        let mut found = errors(start, head)?;
        // The starting branch may hold work that has yet to reach the default branch, such as a mission's.
        // The run must add nothing to what verify has against that.
        if found.is_empty()
            && let Some(default) = self.context.project.default_branch()?
            && !repo.contains(default.id, start)?
        {
            let known = errors(default.id, start)?;
            found = errors(default.id, head)?;
            found.retain(|error| {
                !known.iter().any(|old| old.code == error.code && old.location == error.location)
            });
        }
        Ok(found)
    }

    /// What the operator can do about `findings`, if they show that the run needs a mission.
    pub fn advice(&self, findings: &[Finding]) -> Option<String> {
        let needs_mission = findings.iter().any(|finding| finding.code == Code::MissionRequired);
        (self.mission.is_none() && needs_mission).then(|| {
            format!(
                "{NEEDS_MISSION}: {}; then `gantry resume {} --mission <id>` goes on under it",
                admission::how_to_stamp(&self.context.run_dir.project, self.context.manifest.plan.as_deref()),
                self.context.run_dir.name
            )
        })
    }

    /// What a mission's checks that only read have against the work tree, and whether a gate's command may run.
    pub fn guard(&self, repo: &Repo, progress: &RunProgress) -> Result<Guard> {
        if self.mission.is_none() {
            return Ok(Guard::Approved(Vec::new()));
        }
        let change = self.change(repo, progress, None, progress.stage.merging());
        match change.and_then(|change| verify::guard(&change, &change.authority.sole_mission()?)) {
            // An agent has broken something that verify must read, such as the mission's file.
            Err(error) if error.code != Code::SystemError => Ok(Guard::Refused(vec![*error])),
            result => result,
        }
    }
}
