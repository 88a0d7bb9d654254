//! A run that only reviews a branch: what its agent is given, and how its note is found again.

use super::config::RunConfig;
use super::directory::{RUNS, RunDir};
use super::event::RunStatus;
use super::harness::HarnessChoice;
use super::{RunSettings, brief, sandbox};
use crate::authority::{MissionChoice, Request, WithoutLaw};
use crate::background::{AgentWords, DiffLength, Opinion};
use crate::finding::{Code, Result, fail};
use crate::gate::{self, GateSettings};
use crate::git::{Oid, Snapshot};
use crate::law::layout;
use crate::report::brief::page::Body;
use crate::report::brief::{Audience, Brief};
use crate::text;
use crate::verify::{self, ChangeContext, Options};

/// A new opinion does not hide the last, so that asking again cannot bury a doubt.
const MOST_SHOWN: usize = 3;

pub(super) struct Review {
    /// The fingerprint of the files under review.
    pub files: String,
    /// Where the branch's changes begin.
    pub base: Oid,
    pub brief: String,
    pub warning: Option<String>,
}

/// Verifies `head`, as `gantry verify` would.
pub(super) fn prepare(
    work_tree: &Snapshot,
    head: Oid,
    mission: Option<MissionChoice>,
    config: &RunConfig,
    settings: &RunSettings,
) -> Result<Review> {
    let repo = work_tree.repo;
    let request =
        Request { mission, head: Some(head), without_law: WithoutLaw::Judge, ..settings.request.clone() };
    let change = ChangeContext::open(repo, request)?;
    if change.changes.is_empty() {
        let message = "there is nothing to review, since this branch has committed no change of its own";
        return fail(
            Code::InvalidArgument,
            message,
            "commit the work on a branch, and start the review there",
        );
    }
    let sandbox = sandbox::for_checkout(repo, repo.root()?, config, settings.sandbox)?;
    let gate = GateSettings { reuse: settings.reuse, sandbox, ..GateSettings::default() };
    let mut report = verify::verify(&change, &Options { gate, ..Options::default() })?;
    let mut background = brief::background(&change, &mut report, DiffLength::AtMost(0));
    // The agent is to make up its own mind.
    background.agents = AgentWords { review: None, opinions: Vec::new(), ..background.agents };
    let mut page = Brief::of(&report, &background, Audience::Auditor).into_page(&background.agents);
    page.sections.retain(|section| !matches!(section.body, Body::Diff(_)));

    let uncommitted = text::list(work_tree.uncommitted().filter(|path| !layout::is_scratch(path)));
    Ok(Review {
        files: gate::fingerprint(&change.authority.subject)?,
        base: report.merge_base,
        brief: text::without_colour(&page.for_terminal()),
        warning: (!uncommitted.is_empty()).then(|| {
            format!("the review is of what you have committed, without your changes to {uncommitted}, and a brief with those will not show it")
        }),
    })
}

/// The newest opinions on exactly these files, from the books of the checkout at `project`.
pub(super) fn about(project: &std::path::Path, files: &Snapshot) -> Result<Vec<Opinion>> {
    let run_dirs = RunDir::all(project);
    let manifests = run_dirs.iter().rev().filter_map(|run_dir| Some((run_dir, run_dir.manifest().ok()?)));
    let reviews = Vec::from_iter(manifests.filter(|(_, manifest)| manifest.reviews.is_some()));
    let wanted = (!reviews.is_empty()).then(|| gate::fingerprint(files)).transpose()?;
    let mut opinions = Vec::new();
    for (run_dir, manifest) in reviews.into_iter().filter(|(_, manifest)| manifest.reviews == wanted) {
        // A book that the branch has brought along holds its author's own words.
        if files.stored(&format!("{RUNS}/{}", run_dir.name))?.is_some() {
            continue;
        }
        let Ok(record) = run_dir.last_record() else { continue };
        let (status, account) = (record.progress.status, record.progress.account);
        let Some(review) = account.review.filter(|_| status == RunStatus::Complete) else { continue };
        let author = match manifest.harness {
            Some(HarnessChoice::Name(name)) => Some(name),
            Some(HarnessChoice::Command(_)) => None,
            None => account.harness,
        };
        opinions.push(Opinion {
            run: run_dir.name.clone(),
            author,
            verdict: review.verdict,
            note: review.note,
        });
    }
    opinions.retain(|opinion| opinion.verdict.is_some() || opinion.note.is_some());
    opinions.truncate(MOST_SHOWN);
    Ok(opinions)
}
