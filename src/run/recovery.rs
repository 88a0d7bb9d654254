//! From a run directory, in whatever state the last process left it, to a run that can go on.

use super::config::RunConfig;
use super::context::{Programs, RunContext, StepInput};
use super::directory::{self, Id, RunDir, RunManifest, RunProgress, Stage, WorkBetween};
use super::event::{RunEvent, RunStatus};
use super::governance::Governance;
use super::journal::Journal;
use super::merge::Lander;
use super::work_tree::{self, Boundaries, WorkTree};
use super::{ResumeFrom, RunSettings, account, control, sandbox, start};
use crate::finding::{Code, Finding, Result, fail};
use crate::git::Repo;
use crate::pattern::library::Library;
use crate::pattern::machine::RunPosition;
use crate::pattern::sources::Sources;
use crate::pattern::syntax::{Program, Step};
use crate::pattern::{self, Loaded};
use crate::process;

fn load_frozen(run_dir: &RunDir, folder: &str) -> Result<Program> {
    match pattern::load(Sources::load_frozen(&run_dir.folder.join(folder))?) {
        Loaded { program: Some(program), .. } => Ok(program),
        Loaded { findings, .. } => {
            findings.into_iter().find(Finding::is_error).expect("only an error withholds a program").stop()
        }
    }
}

fn load_programs(run_dir: &RunDir) -> Result<Programs> {
    // A run directory that has no merge pattern gets the bundled one.
    if !run_dir.folder.join(directory::MERGE_PATTERN).exists() {
        start::freeze_merge_pattern(run_dir, &Library::default().gather("merge")?)?;
    }
    Ok(Programs {
        work: load_frozen(run_dir, directory::PATTERNS)?,
        merge: load_frozen(run_dir, directory::MERGE_FOLDER)?,
        repair: super::merge::repair_program()?,
    })
}

/// Ends what the last process left running, loads what the run froze, and opens its work tree.
pub(super) fn open<'a>(
    project: &'a Repo,
    run_dir: &'a RunDir,
    manifest: RunManifest,
    progress: &mut RunProgress,
    settings: &'a RunSettings,
) -> Result<(RunContext<'a>, Boundaries)> {
    if progress.status == RunStatus::Aborted {
        return fail(
            Code::InvalidArgument,
            format!("run {} was aborted", run_dir.name),
            format!("start a new run; this one's work is in {}", run_dir.chain_ref()),
        );
    }
    let mut config = RunConfig::read(&run_dir.project)?;
    if manifest.mission.is_none() && manifest.reviews.is_none() {
        config.find_gate(&project.snapshot(manifest.start_commit.0)?, manifest.in_place)?;
    }
    sandbox::check(project, &config, settings.sandbox)?;
    control::clear(run_dir);
    process::end_leftovers(&run_dir.mark());
    let programs = load_programs(run_dir)?;
    let uses_position = progress.stage != Stage::Land && settings.resume_from == ResumeFrom::Checkpoint;
    if uses_position && !progress.position.fits(programs.of(&progress.stage)) {
        let hint = format!(
            "begin at the entry pattern: `gantry resume {} --ignore-position-checkpoint`",
            run_dir.name
        );
        return fail(Code::PatternInvalid, "the recorded position is not in the frozen pattern", hint);
    }
    let boundaries = work_tree::open(project, run_dir, &manifest, progress)?;
    let root = boundaries.repo().root()?.to_owned();
    let sandbox = sandbox::for_run(project, run_dir, &root, &config, settings.sandbox)?;
    Ok((RunContext { project, settings, config, run_dir, manifest, programs, root, sandbox }, boundaries))
}

/// Undoes an action that was cut short, and takes in what has changed while the run was halted.
pub(super) fn recover<'a>(
    context: &'a RunContext<'a>,
    journal: &mut Journal<'a>,
    work_tree: &mut WorkTree<'a>,
    governance: &mut Governance<'a>,
) -> Result<()> {
    journal.record(RunEvent::Started { resumed: journal.progress().has_started() });
    if let Some((gate, origin)) = context.config.gate.as_ref().zip(context.config.gate_origin)
        && !journal.progress().has_started()
    {
        journal.note(format!("the gate is `{gate}` ({origin})"));
    }
    if journal.progress().in_flight {
        work_tree.roll_back(journal)?;
    } else {
        work_tree.capture_operators_changes(journal)?;
    }
    work_tree.protect_ignored(journal)?;
    if !journal.progress().has_started() && context.manifest.harness.is_none() {
        journal.progress_mut().account.harness =
            context.config.default_harness(&context.settings.search_path).map(str::to_owned);
    }
    if let Some(answer) = context.settings.answer.clone() {
        journal.progress_mut().account.answer(&answer);
        journal.record(RunEvent::Answered { answer });
    }
    journal.progress_mut().account.question = None;
    journal.progress_mut().status = RunStatus::Running;
    journal.progress_mut().stop = None;
    journal.store_accepted_plan()?;
    journal.checkpoint()?;

    Lander::new(context, journal, work_tree, governance).catch_up()?;
    let mut begins_again = context.settings.resume_from == ResumeFrom::EntryPattern;
    if has_new_purpose(journal.progress_mut(), governance) {
        let account = &mut journal.progress_mut().account;
        account.goal = None;
        account.answer("The mission has been changed. Where the plan, a task or an earlier answer differs from it now, follow the mission.");
        if writes_its_own_tasks(&context.programs.work) {
            journal.note(
                "the mission asks for something else now, so the pattern begins again, with the work so far",
            );
            begins_again = true;
        }
    }
    journal.progress_mut().account.goal.get_or_insert_with(|| account::goal(context, governance.mission()));
    if begins_again {
        context.write_step_input(StepInput::Findings, b"")?;
        return_to_entry(context, journal.progress_mut())?;
    } else if context.settings.answer.is_some() {
        Lander::new(context, journal, work_tree, governance).pass_on_answer()?;
    }
    journal.checkpoint()
}

/// Whether a Planner has changed what the mission is for, since the run last looked.
fn has_new_purpose(progress: &mut RunProgress, governance: &Governance) -> bool {
    // A merge that is under way is finished first.
    let Some(mission) = governance.mission().filter(|_| progress.stage.merging().is_none()) else {
        return false;
    };
    progress.account.purpose.replace(mission.purpose.clone()).is_some_and(|before| before != mission.purpose)
}

/// Whether the pattern makes its tasks from the mission's intent, or has an agent write them who is told that.
fn writes_its_own_tasks(program: &Program) -> bool {
    let plans =
        |step: &Step| step.accepts_plan() && step.outputs().iter().any(|output| output.is_directory());
    program.reachable_steps().any(plans)
        || program.sources.files.iter().any(|file| file.text.contains("GANTRY_MISSION_INTENT"))
}

fn return_to_entry(context: &RunContext, progress: &mut RunProgress) -> Result<()> {
    if context.manifest.reviews.is_none() {
        progress.work_before_entry =
            Some(WorkBetween { before: progress.tip, after: Id(progress.boundary()?) });
    }
    let RunPosition { boundary, counter, .. } = progress.position.clone();
    let start = context.manifest.start_commit.0.to_string();
    progress.position =
        RunPosition::new(&context.programs.work, &context.manifest.inputs, &start, boundary, counter);
    progress.stage = Stage::Work;
    progress.plan.clear();
    Ok(())
}
