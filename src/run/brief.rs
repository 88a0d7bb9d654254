//! A run's part in the reviewer's brief: its agents' words, and the page that it shows at its end.

use serde::{Deserialize, Serialize};

use super::directory::{self, Id, RunDir, RunProgress, STEPS};
use super::summary::Summary;
use crate::background::{AgentWords, Background, Diff, DiffLength};
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::disk;
use crate::report::brief::page::Page;
use crate::report::brief::{Audience, Brief};
use crate::verify::{ChangeContext, Report};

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
            let agents = words_of_runs(change.authority.repo, &background.runs).unwrap_or_default();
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

/// The words of the newest of these runs whose book this clone has.
fn words_of_runs(repo: &Repo, names: &[String]) -> Option<AgentWords> {
    let project = directory::project_of(repo).ok()?.or(repo.root().ok().map(Into::into))?;
    names.iter().rev().filter(|name| directory::is_run_name(name)).find_map(|name| {
        disk::refuse_links(&project, format!("{}/{name}", directory::RUNS)).ok()?;
        let run_dir = RunDir::new(&project, name);
        let summary =
            Summary::new(&run_dir, &run_dir.manifest().ok()?, &run_dir.last_record().ok()?.progress);
        Some(words(&summary))
    })
}

fn words(summary: &Summary) -> AgentWords {
    AgentWords { closing: summary.last_words.closing_words.clone(), review: summary.review() }
}

pub(super) fn keep(
    run_dir: &RunDir,
    progress: &RunProgress,
    change: &ChangeContext,
    report: &mut Report,
) -> Result<()> {
    let background = background(change, report, LENGTH_AT_THE_END);
    let mut brief = Brief::of(report, &background, Audience::Auditor);
    if let Some(goal) = progress.account.goal.as_ref().filter(|_| report.missions.is_empty()) {
        brief.put_goal_first(goal);
    }
    let json = serde_json::to_vec(&Kept { tip: progress.tip, brief }).trying_to("write the brief")?;
    disk::write(&run_dir.folder, &kept_path(), json)
}

/// For a run whose work is done. `None` if it changed nothing.
pub fn at_end(project: &Repo, run_dir: &RunDir, progress: &RunProgress) -> Result<Option<Page>> {
    let summary = Summary::new(run_dir, &run_dir.manifest()?, progress);
    let kept = disk::read_small(&run_dir.folder.join(kept_path())).ok();
    let kept = kept.and_then(|json| serde_json::from_str::<Kept>(&json).ok());
    let brief = match kept.filter(|kept| kept.tip == progress.tip) {
        Some(kept) => kept.brief,
        None => {
            let between = (progress.merged.0, progress.tip.0);
            let background = Background::of_commits(project, between.0, between.1, LENGTH_AT_THE_END)?;
            if background.changes.is_empty() {
                return Ok(None);
            }
            let verdict = "there is no report of verify for this work; the steps above show what checked it";
            Brief::without_report(&summary.goal, verdict, &background, between)
        }
    };
    Ok(Some(brief.into_page(&words(&summary))))
}
