//! A run's part in the reviewer's brief: its agents' words, and the page that it shows at its end.

use serde::{Deserialize, Serialize};

use super::context::{RunContext, StepInput};
use super::directory::{self, Id, RunDir, RunProgress, STEPS};
use super::governance::Governance;
use super::summary::{self, Summary};
use super::{RunSettings, second_opinion};
use crate::background::{AgentWords, Background, Diff, DiffLength};
use crate::finding::{Context, Result};
use crate::git::{Oid, Repo, Snapshot};
use crate::law::disk;
use crate::report::brief::page::{Item, Page, Section};
use crate::report::brief::{Audience, Brief};
use crate::text;
use crate::verify::{self, ChangeContext, Report};

const LENGTH_AT_THE_END: DiffLength = DiffLength::AtMost(200);

/// The brief of the last full verify. The gate need not run again for the run to show it.
#[derive(Serialize, Deserialize)]
struct Kept {
    tip: Id,
    brief: Brief,
}

/// It holds the gate's output, so it lies with the transcripts, which are pushed only on request.
fn kept_path() -> String {
    format!("{STEPS}/brief.json")
}

/// All that a brief shows besides the verdict. What fails here only adds a warning to `report`.
pub fn background(change: &ChangeContext, report: &mut Report, length: DiffLength) -> Background {
    match Background::of(change, length) {
        Ok(background) => {
            let agents = words_about(&change.authority.subject, &background.runs).unwrap_or_default();
            Background { agents, ..background }
        }
        Err(error) => {
            report
                .warnings
                .push(format!("this brief lacks the tests, dependencies and diff: {}", error.message));
            let diff = Diff { lines: Vec::new(), is_cut: true };
            Background { changes: report.changes.clone(), diff, ..Background::default() }
        }
    }
}

/// The words of the newest of the runs `names` whose book this clone has, and the second opinions on `files`.
fn words_about(files: &Snapshot, names: &[String]) -> Option<AgentWords> {
    let project = directory::project_of(files.repo).ok()?.or(files.repo.root().ok().map(Into::into))?;
    disk::refuse_links(&project, directory::RUNS).ok()?;
    let of_run = names.iter().rev().filter(|name| directory::is_run_name(name)).find_map(|name| {
        disk::refuse_links(&project, format!("{}/{name}", directory::RUNS)).ok()?;
        let run_dir = RunDir::new(&project, name);
        Some(words(&Summary::new(&run_dir, &run_dir.manifest().ok()?, &run_dir.last_record().ok()?.progress)))
    });
    Some(AgentWords { opinions: second_opinion::about(&project, files).ok()?, ..of_run.unwrap_or_default() })
}

fn words(summary: &Summary) -> AgentWords {
    AgentWords {
        closing: summary.last_words.closing_words.clone(),
        review: summary.review(),
        answers: summary.last_words.answers.clone(),
        opinions: Vec::new(),
    }
}

/// Writes what Gantry knows of the work so far, for an agent that is to review it.
pub(super) fn write_for_reviewer(
    context: &RunContext,
    progress: &RunProgress,
    repo: &Repo,
    governance: &Governance,
) -> Result<()> {
    // A run that only reviews was given the branch's whole brief at its start.
    if context.manifest.reviews.is_some() {
        return Ok(());
    }
    let page = governance.change(repo, progress, None, progress.stage.merging()).and_then(|change| {
        Ok(Brief::findings_only(
            &verify::standing(&change)?,
            &Background::of(&change, DiffLength::AtMost(0))?,
        ))
    });
    // An agent may have broken something that verify must read, which the next gate step reports.
    let mut page = page.unwrap_or_else(|error| Page::new("Gantry could not read the work", error.message));
    page.push(warnings_of_last_gate(context));
    context.write_step_input(StepInput::Brief, text::without_colour(&page.for_terminal()).as_bytes())
}

fn warnings_of_last_gate(context: &RunContext) -> Section {
    Section::quote("What running the old tests showed", &context.read_step_input(StepInput::Warnings))
}

pub(super) fn keep(
    context: &RunContext,
    progress: &RunProgress,
    change: &ChangeContext,
    report: &mut Report,
) -> Result<()> {
    let background = background(change, report, LENGTH_AT_THE_END);
    let mut brief = Brief::of(report, &background, Audience::Auditor);
    if !context.manifest.merge {
        let waiting = report.missions.iter().filter(|mission| mission.needs_audit());
        let audit = |id| {
            Item::text("A Planner runs ").code(format!("gantry audit --mission {id}")).then(" on this branch")
        };
        brief.put_first([Section::list("Before it is merged", waiting.map(|mission| audit(mission.id)))]);
    }
    // Without a mission, the run has had the gates judge the work, and verify knows nothing of them.
    if report.missions.is_empty() {
        let closing_gate = progress.landing.closing_gate.as_ref().map(|closing| &closing.command);
        let passed = |gate: &String| Item::default().code(gate).then(" passed");
        let usual = context.config.gate.as_ref().map(|gate| match progress.landing.is_unjudged_by_gate {
            true => Item::default().code(gate).then(" is red, as it was before the work"),
            false => passed(gate),
        });
        let gates = usual.into_iter().chain(closing_gate.map(passed));
        brief.put_first([
            Section::quote("Intent", progress.account.goal.as_deref().unwrap_or_default()),
            Section::list("Gates", gates),
            warnings_of_last_gate(context),
        ]);
    }
    let json = serde_json::to_vec(&Kept { tip: progress.tip, brief }).trying_to("write the brief")?;
    disk::write(&context.run_dir.folder, &kept_path(), json)
}

fn kept(run_dir: &RunDir, progress: &RunProgress) -> Option<Brief> {
    let kept: Kept = serde_json::from_str(&disk::read_small(&run_dir.folder.join(kept_path())).ok()?).ok()?;
    (kept.tip == progress.tip).then_some(kept.brief)
}

/// Whether this clone has the verdict on the run's work.
pub(super) fn is_kept(run_dir: &RunDir, progress: &RunProgress) -> bool {
    kept(run_dir, progress).is_some()
}

/// For a run whose work is done. `None` if it changed nothing.
pub fn at_end(project: &Repo, run_dir: &RunDir, progress: &RunProgress) -> Result<Option<Page>> {
    let summary = Summary::new(run_dir, &run_dir.manifest()?, progress);
    let brief = match kept(run_dir, progress) {
        Some(brief) => brief,
        None if progress.tip == progress.merged => return Ok(None),
        None => {
            let verdict =
                "the report of verify on this work is in another clone; `gantry verify` makes a new one";
            without_report(project, &summary, verdict, (progress.merged.0, progress.tip.0))?
        }
    };
    let opinions = second_opinion::about(&run_dir.project, &project.snapshot(progress.tip.0)?)?;
    Ok(Some(brief.into_page(&AgentWords { opinions, ..words(&summary) })))
}

/// For a run that has stopped, and whose work so far is in `commit`.
pub(super) fn when_stopped(
    project: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    commit: Oid,
    settings: &RunSettings,
) -> Result<Page> {
    let summary = Summary::new(run_dir, &run_dir.manifest()?, progress);
    let verdict = format!(
        "run {} is {}, and its work is unfinished and unverified",
        run_dir.name,
        summary::state(progress)
    );
    let mut brief = without_report(project, &summary, &verdict, (progress.merged.0, commit))?;
    let question = summary::question(progress);
    let reason = progress.stop.as_ref().filter(|_| question.is_none()).map(|stop| stop.note.as_str());
    // The page leaves this machine, whose folders are nobody else's concern.
    let portable = |words: Option<&str>| {
        let words = words
            .unwrap_or_default()
            .replace(&*run_dir.work_tree().to_string_lossy(), "<the run's checkout>");
        words.replace(&format!("{}/", run_dir.project.display()), "")
    };
    let push = match &settings.push {
        Some(remote) if project.remote_names()?.contains(remote) => {
            format!(" --push {}", text::shell_word(remote))
        }
        // An address may hold a token.
        Some(_) => " --push '<remote>'".to_owned(),
        None => String::new(),
    };
    let command = format!("gantry resume {}{push}{}", run_dir.name, summary::awaited_flag(progress));
    brief.put_first([
        Section::quote("The agent asks", &portable(question)),
        Section::quote("Why it stopped", &portable(reason)),
        Section::list("To go on", [Item::default().code(command)]),
    ]);
    Ok(brief.into_page(&words(&summary)))
}

fn without_report(project: &Repo, summary: &Summary, verdict: &str, between: (Oid, Oid)) -> Result<Brief> {
    let background = Background::of_commits(project, between.0, between.1, LENGTH_AT_THE_END)?;
    Ok(Brief::without_report(&summary.goal, verdict, &background, between))
}
