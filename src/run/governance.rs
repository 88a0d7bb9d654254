//! A run in a governed repository: which mission holds, if any, and the verifier's own checks as its gates.

use std::time::Duration;

use super::context::RunContext;
use super::directory::{Id, RunProgress};
use crate::authority::{ActiveMission, Authority, Base, MissionSource, WithoutLaw, governed_paths};
pub use crate::authority::{MissionChoice, Request};
use crate::file_path::is_under;
use crate::finding::{Code, Finding, Result, fail};
use crate::gate::Gate;
use crate::git::{Identity, Oid, Repo};
use crate::law::Law;
use crate::law::commit_subject::CommitSubject;
use crate::law::config::RequireMission;
use crate::law::evidence::EvidenceLog;
use crate::law::mission::MissionId;
use crate::law::paths;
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
}

pub(super) struct Admitted {
    pub id: MissionId,
    pub path: String,
    pub base: Oid,
}

fn request(plain: &Request, mission: MissionChoice, base: Oid, head: Option<Oid>) -> Request {
    Request { mission: Some(mission), base: Some(Base::at(base)), head, ..plain.clone() }
}

/// Refuses a mission that a Planner has not stamped as `head` has it.
pub(super) fn admit(
    repo: &Repo,
    choice: &MissionChoice,
    head: Oid,
    start_branch: Option<&str>,
    settings: &super::RunSettings,
) -> Result<Admitted> {
    let plain = &settings.request;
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
    lost_log(&change.authority, mission.id())?.map_or(Ok(()), Finding::stop)?;
    if settings.pushes_as_job {
        refuse_workflows(&mission)?;
    }
    Ok(Admitted { id: mission.id(), path: mission.path().to_owned(), base })
}

/// GitHub would refuse the push only after the agent's work. A root such as `.` does not say that a workflow will change.
fn refuse_workflows(mission: &ActiveMission) -> Result<()> {
    let names_workflows = |root: &&String| is_under(&paths::clean(root), ".github/workflows");
    let Some(root) = mission.scope.usable_roots().find(names_workflows) else { return Ok(()) };
    let message = format!(
        "{} is to edit {root}, and the job's GITHUB_TOKEN may not push a change to a workflow",
        mission.id()
    );
    fail(
        Code::InvalidArgument,
        message,
        "store a token that may write workflows as the secret GANTRY_PUSH_TOKEN",
    )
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

/// Under a mission, an operator's leave to change tests would not outlast the run, so it is refused.
pub(super) fn check_allowed_tests(mission: Option<&str>, settings: &super::RunSettings) -> Result<()> {
    let Some(mission) = mission.filter(|_| !settings.may_change_tests.is_empty()) else { return Ok(()) };
    let hint = format!(
        "a Planner adds `may_change_tests` to the mission, and runs `gantry legislate --reseal {} --commit`",
        text::shell_word(mission)
    );
    fail(Code::InvalidArgument, "`--may-change-tests` is only for a run that has no mission", hint)
}

/// The commands that put a run under a mission.
fn how_to_get_a_mission(plan: Option<&str>) -> String {
    let intent = plan.map_or("<what to do>".to_owned(), |plan| format!("Carry out {plan}"));
    format!(
        "a Planner stamps one with `gantry legislate --from-intent {} --commit`; then start the run with `--mission <id>`",
        text::shell_word(&intent)
    )
}

/// Returns a warning if some paths need a mission. Refuses a plan where all of them do.
pub(super) fn admit_without_mission(repo: &Repo, head: Oid, plan: Option<&str>) -> Result<Option<String>> {
    let files = repo.snapshot(head)?;
    if !Law::is_in(&files)? {
        return Ok(None);
    }
    let law = Law::read(&files)?;
    let hint = how_to_get_a_mission(plan);
    let governed = match law.config.require_mission {
        RequireMission::None => return Ok(None),
        RequireMission::All if plan.is_some() && law.config.exempt.is_empty() => {
            let message = "every change to this repository needs a mission, and this run has none";
            return fail(Code::MissionRequired, message, hint);
        }
        RequireMission::All => "any path that is not exempt".to_owned(),
        RequireMission::Governed => text::list(governed_paths(&law)),
    };
    if governed.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "this run has no mission, so it will stop if it changes {governed}; if it is to, {hint}"
    )))
}

/// The errors of the checks that run no command.
fn static_errors(change: &ChangeContext) -> Result<Vec<Finding>> {
    Ok(verify::verify(change, &Options::default().without_gates())?.errors())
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
        ("A Planner has allowed these in particular", &mission.approved.mission.allow_paths),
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
    /// holds; otherwise the change is the run's own. `None` in a repository that is not governed.
    pub fn change<'r>(
        &self,
        repo: &'r Repo,
        progress: &RunProgress,
        head: Option<Oid>,
        merging: Option<Oid>,
    ) -> Option<Result<ChangeContext<'r>>> {
        let Some(name) = self.context.manifest.mission.clone() else {
            self.executor.as_ref()?;
            return Some(self.without_mission(repo, progress.merged.0, head));
        };
        let choice = MissionChoice { name, source: MissionSource::Flag };
        let request = Request {
            merging: Vec::from_iter(merging),
            ..request(&self.context.settings.request, choice, progress.base?.0, head)
        };
        Some(ChangeContext::open(repo, request))
    }

    fn without_mission<'r>(&self, repo: &'r Repo, base: Oid, head: Option<Oid>) -> Result<ChangeContext<'r>> {
        let plain = self.context.settings.request.clone();
        ChangeContext::open(repo, Request { mission: None, base: Some(Base::at(base)), head, ..plain })
    }

    /// What the standing checks that run no command have against the tip, in a repository that is not governed.
    pub fn errors_without_law(&self, repo: &Repo, progress: &RunProgress) -> Result<Vec<Finding>> {
        let request = Request {
            mission: None,
            base: Some(Base::at(progress.merged.0)),
            head: Some(progress.tip.0),
            without_law: WithoutLaw::Judge,
            ..self.context.settings.request.clone()
        };
        static_errors(&ChangeContext::open(repo, request)?)
    }

    /// Takes the base and the mission from `start`, a commit of the starting branch, which no agent wrote.
    pub fn follow_start_branch(&mut self, repo: &Repo, progress: &mut RunProgress, start: Oid) -> Result<()> {
        let manifest = &self.context.manifest;
        if manifest.mission.is_none() {
            if Law::is_in(&repo.snapshot(start)?)? {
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
        let Some(change) = self.change(repo, progress, Some(commit), None).transpose()? else {
            return Ok(());
        };
        let mission = change.authority.sole_mission()?;
        self.executor = Some(worker::identity(&change.authority));
        self.commit_subject = change.authority.law.config.commit_subject.clone();
        self.mission = Some(MissionTerms {
            id: mission.id(),
            gate: Gate::of(&mission.approved.mission),
            gate_time_limit: change.authority.law.config.gate_timeout.map(|limit| limit.0),
            variables: worker::environment(&change.authority, &mission)?,
            briefing: briefing(&mission),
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
                "this work needs a mission: {}",
                how_to_get_a_mission(self.context.manifest.plan.as_deref())
            )
        })
    }

    /// What a mission's checks that only read have against the work tree, and whether a gate's command may run.
    pub fn guard(&self, repo: &Repo, progress: &RunProgress) -> Result<Guard> {
        let change =
            self.mission.as_ref().and_then(|_| self.change(repo, progress, None, progress.stage.merging()));
        let Some(change) = change else {
            return Ok(Guard::Approved(Vec::new()));
        };
        match change.and_then(|change| verify::guard(&change, &change.authority.sole_mission()?)) {
            // An agent has broken something that verify must read, such as the mission's file.
            Err(error) if error.code != Code::SystemError => Ok(Guard::Refused(vec![*error])),
            result => result,
        }
    }
}
