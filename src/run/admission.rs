//! Whether a run may start under a mission, or without one. What could never land is refused before any agent is paid.

use std::path::Path;

use super::RunSettings;
use super::directory::{RunDir, RunLock};
use super::governance::{lost_log, request};
use crate::authority::{ActiveMission, Base, MissionChoice, Request, governed_paths};
use crate::file_path::is_under;
use crate::finding::{Code, Finding, Result, fail, planner_only};
use crate::git::{Oid, Repo};
use crate::law::config::RequireMission;
use crate::law::mission::MissionId;
use crate::law::paths::{self, PathSet};
use crate::law::{Law, plan_files};
use crate::legislate::proposal;
use crate::pattern::syntax::{Program, Step};
use crate::text;
use crate::verify::{self, ChangeContext};

pub(super) struct Admitted {
    pub id: MissionId,
    pub path: String,
    pub base: Oid,
}

/// Refuses a mission that a Planner has not stamped as `head` has it.
pub(super) fn admit(
    repo: &Repo,
    choice: &MissionChoice,
    head: Oid,
    start_branch: Option<&str>,
    settings: &RunSettings,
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

fn refuse_unapproved(change: &ChangeContext, mission: &ActiveMission) -> Result<()> {
    let approval =
        verify::approval(change, mission)?.outcomes.into_iter().flat_map(|outcome| outcome.findings);
    verify::objections(change, mission)?
        .into_iter()
        .chain(approval)
        .find(Finding::is_error)
        .map_or(Ok(()), Finding::stop)
}

/// Under a mission, an operator's leave to change tests would not outlast the run, so it is refused.
pub(super) fn check_allowed_tests(mission: Option<&str>, settings: &RunSettings) -> Result<()> {
    let Some(mission) = mission.filter(|_| !settings.may_change_tests.is_empty()) else { return Ok(()) };
    let reseal =
        format!("gantry legislate --reseal {} --may-change-tests <path> --commit", text::shell_word(mission));
    let hint = format!("a Planner allows it in the mission, with {}", planner_only(reseal));
    fail(Code::InvalidArgument, "`--may-change-tests` is only for a run that has no mission", hint)
}

/// Puts a run that has no mission under one that a Planner has since stamped on its starting branch.
pub fn adopt(
    project: &Repo,
    run_dir: &RunDir,
    _lock: &RunLock,
    choice: &MissionChoice,
    settings: &RunSettings,
) -> Result<()> {
    let (mut manifest, progress) = (run_dir.manifest()?, run_dir.last_record()?.progress);
    let tip = manifest.start_branch.as_ref().map(|branch| project.resolve(&format!("refs/heads/{branch}")));
    let can_adopt = !manifest.in_place && manifest.reviews.is_none() && !progress.status.is_over();
    let refuse = |why: &str| {
        let message = format!("run {} cannot take that mission, since {why}", run_dir.name);
        fail(Code::InvalidArgument, message, "start a new run with `--mission`")
    };
    let Some(tip) = tip.transpose()?.flatten().filter(|_| can_adopt) else {
        return refuse("only an unfinished run with a checkout of its own and a starting branch can");
    };
    let path = admit(project, choice, tip, manifest.start_branch.as_deref(), settings)?.path;
    if *manifest.mission.get_or_insert(path.clone()) != path {
        return refuse("it has another");
    }
    run_dir.write_manifest(&manifest)
}

pub(super) fn how_to_stamp(root: &Path, plan: Option<&str>) -> String {
    let intent = match plan {
        // The command must work in the folder that this one was typed in.
        Some(plan) if Path::new(plan).exists() => format!("--intent-file {}", text::shell_word(plan)),
        Some(plan) => format!("--intent-file {}", text::shell_word(&root.join(plan).to_string_lossy())),
        None => "'<what to do>'".to_owned(),
    };
    format!("a Planner stamps one with `gantry legislate --from-intent {intent} --commit`")
}

/// Refuses work that is known to need a mission. Returns a warning if it may come to need one.
pub(super) fn admit_without_mission(
    repo: &Repo,
    head: Oid,
    program: &Program,
    plan: Option<&str>,
) -> Result<Option<String>> {
    let files = repo.snapshot(head)?;
    let Some(law) = Law::read_if_present(&files)? else { return Ok(None) };
    let hint = format!(
        "{}; then start the run with `--mission <id>`, which `gantry mission list` shows",
        how_to_stamp(repo.root()?, plan)
    );
    let is_work = plan.is_some() || program.reachable_steps().any(Step::is_gate);
    let governed = match law.config.require_mission {
        RequireMission::None => return Ok(None),
        RequireMission::All if is_work && law.config.exempt.is_empty() => {
            let message = "every change to this repository needs a mission, and this run has none";
            return fail(Code::MissionRequired, message, hint);
        }
        RequireMission::All => vec!["any path that is not exempt".to_owned()],
        RequireMission::Governed => Vec::from_iter(governed_paths(&law)),
    };
    if governed.is_empty() {
        return Ok(None);
    }
    // A plan that cannot be read as text names nothing.
    let words = |plan: &str| plan_files::words(&repo.root().ok()?.join(plan)).ok();
    if let Some(words) = plan.and_then(words).filter(|_| law.config.exempt.is_empty()) {
        let (code, closed) = (proposal::code_to_change(&files, words)?, PathSet::new(&governed)?);
        // Where it names other code too, this may be only an example to follow.
        if !code.is_empty() && code.iter().all(|path| closed.covers(path)) {
            let message = format!(
                "the plan is about {}, which only a mission may change, and this run has none",
                text::list(code)
            );
            return fail(Code::MissionRequired, message, hint);
        }
    }
    Ok(Some(format!(
        "this run has no mission, so it will stop if it changes {}; if it is to, {hint}",
        text::list(governed)
    )))
}
