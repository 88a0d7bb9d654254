//! A run that ends in a pull request: its branch is pushed, and a request is opened or brought up to date.
//!
//! None of this is in the journal. The remote and the platform say what has been done, so it can always be done again.

mod branch;
mod forge;
mod route;

use serde::Serialize;

pub(super) use route::{Work, own_part, route};

use super::directory::{RunDir, RunLock, RunManifest, RunProgress};
use super::event::RunStatus;
use super::summary::Summary;
use super::{RunSettings, brief};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Oid, Repo};
use crate::law::catalog::Catalog;
use crate::law::mission::MissionId;
use crate::law::{disk, naming};
use crate::pattern::syntax::StopClass;
use crate::report::brief::page::{Body, Page};
use crate::report::markdown;
use crate::{files, gate, secrets, text};
use branch::RunBranch;
use forge::{Existing, Proposal, Site};

/// GitHub takes 65,536 characters.
const LARGEST_BODY: usize = 60_000;
/// Holds the request's address. It lies in the book's `.git`, which is not pushed.
const ADDRESS: &str = ".git/pull-request";

#[derive(Serialize)]
pub struct Outcome {
    pub action: Action,
    /// The request's address, or that of the page on which to open one.
    pub url: Option<String>,
    pub draft: bool,
    /// The branch has gained other files since the run verified it.
    pub changed_since: bool,
    pub branch: String,
    pub target: String,
}

#[derive(Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Opened,
    Updated,
    /// The run's request has been merged or closed.
    Closed,
    /// The branch is pushed, and no program is there to open a request.
    Pushed,
}

/// `None` also if `commit` lacks the mission, as before the run has merged one that was given on resuming.
pub(super) fn mission_of<'m>(
    project: &Repo,
    manifest: &'m RunManifest,
    commit: Oid,
) -> Option<(MissionId, &'m str)> {
    let path = manifest.mission.as_deref()?;
    Some((Catalog::default().load(&project.snapshot(commit).ok()?, path).ok()?.id(), path))
}

/// Comes before each drive. Has a run that began without `--pr` end in a pull request, and refuses to go on with one
/// whose branch could not be pushed afterwards.
pub fn prepare(project: &Repo, run_dir: &RunDir, _lock: &RunLock, settings: &RunSettings) -> Result<()> {
    let (mut manifest, progress) = (run_dir.manifest()?, run_dir.last_record()?.progress);
    if settings.pull_request && manifest.pull_request.is_none() {
        refuse_review(manifest.reviews.is_some())?;
        let mission = mission_of(project, &manifest, progress.merged.0);
        let work = Work { head: progress.merged.0, branch: manifest.start_branch.as_deref(), mission };
        manifest.pull_request = Some(route(project, &work, settings, &|_| false)?.target);
        manifest.merge &= progress.status == RunStatus::Complete;
        run_dir.write_manifest(&manifest)?;
    }
    if manifest.pull_request.is_some() && !progress.status.is_over() {
        let branch = RunBranch::new(project, run_dir, &manifest, &progress, settings)?;
        branch.check_can_replace(branch.fetch()?, branch.local_tip()?)?;
    }
    Ok(())
}

pub(super) fn refuse_review(only_reviews: bool) -> Result<()> {
    if only_reviews {
        return fail(
            Code::InvalidArgument,
            "a review changes nothing, so it has no pull request",
            "leave `--pr` out",
        );
    }
    Ok(())
}

/// The address of the run's request, if this clone has opened or updated it.
pub fn address(run_dir: &RunDir) -> Option<String> {
    files::read_utf8(&run_dir.folder.join(ADDRESS)).ok()
}

fn has_something_to_show(progress: &RunProgress) -> bool {
    let could_write = progress.stop.as_ref().is_none_or(|stop| stop.class != Some(StopClass::Record));
    match progress.status {
        RunStatus::Complete => progress.tip != progress.merged,
        RunStatus::Stopped => {
            could_write && (progress.tally.agent_steps > 0 || progress.tip != progress.merged)
        }
        RunStatus::Running | RunStatus::Paused | RunStatus::Aborted => false,
    }
}

/// Called when the run has halted or is complete. `None` if there is nothing to propose.
pub fn publish(
    project: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    settings: &RunSettings,
) -> Result<Option<Outcome>> {
    let manifest = run_dir.manifest()?;
    let Some(target) = manifest.pull_request.as_ref().filter(|_| has_something_to_show(progress)) else {
        return Ok(None);
    };
    let branch = RunBranch::new(project, run_dir, &manifest, progress, settings)?;
    let (from, to, is_draft) = (&branch.name, &target.branch, progress.status != RunStatus::Complete);
    let commit = branch.commit_to_propose()?;
    let outcome = |action, url, changed_since| {
        Ok(Some(Outcome {
            action,
            url,
            draft: is_draft,
            changed_since,
            branch: from.clone(),
            target: to.clone(),
        }))
    };

    let site = Site::of(project, &branch.remote, target.upstream.as_deref())?;
    let connection = site.connect(&run_dir.project, &settings.search_path, from);
    // Pushing again would bring back a branch that was deleted when its request was merged.
    let is_ours = |it: &&Existing| it.commit == Some(commit) || address(run_dir).as_ref() == Some(&it.url);
    if let Ok(Some((_, requests))) = &connection
        && let Some(closed) = requests.iter().find(is_ours).filter(|_| requests.iter().all(|it| !it.is_open))
    {
        return outcome(Action::Closed, Some(closed.url.clone()), false);
    }
    let files = |commit| gate::fingerprint(&project.snapshot(commit)?);
    let changed_since = files(branch.push(commit)?)? != files(progress.tip.0)? && !is_draft;

    let propose = || {
        let Some((forge, requests)) = connection? else { return Ok(None) };
        let mut page = match is_draft {
            true => brief::when_stopped(project, run_dir, progress, commit, settings)?,
            false => brief::at_end(project, run_dir, progress)?.unwrap_or(Page::new("Gantry", "")),
        };
        if !is_draft {
            page.summary += &format!("; this is about commit {}", git::short(progress.tip.0));
        }
        if changed_since {
            page.title = "Gantry: the branch has changed since this brief".to_owned();
        }
        let (title, body) = words(&branch, Summary::new(run_dir, &manifest, progress).goal, page)?;
        let proposal = Proposal { from, to, title: &title, body: &body, is_draft };
        let (action, url) = match requests.into_iter().find(|it| it.is_open) {
            // The clone that verified the work has written a better text than this one could.
            Some(open) if !is_draft && !open.is_draft && !brief::is_kept(run_dir, progress) => {
                (Action::Updated, open.url)
            }
            Some(open) => forge.update(&open, &proposal).map(|()| (Action::Updated, open.url))?,
            None => (Action::Opened, forge.open(&proposal)?),
        };
        disk::write(&run_dir.folder, ADDRESS, &url)?;
        Result::Ok(Some((action, url)))
    };
    match propose() {
        Ok(Some((action, url))) => outcome(action, Some(url), changed_since),
        Ok(None) => outcome(Action::Pushed, site.form(from, to), changed_since),
        Err(error) => {
            let by_hand =
                site.form(from, to).map(|form| format!(", or open one at {form}")).unwrap_or_default();
            let message =
                format!("{from} is pushed, but its pull request is not up to date: {}", error.message);
            fail(
                Code::SystemError,
                message,
                format!("remove the cause and run `gantry resume {}`{by_hand}", run_dir.name),
            )
        }
    }
}

/// The title and the text. A squash makes its message of them, so they name the mission as a commit would.
fn words(branch: &RunBranch, goal: String, mut page: Page) -> Result<(String, String)> {
    let subject = branch.message(&text::shorten(&text::printable(&goal), 100))?;
    // The platform shows the diff, and a gate's output is pushed only with the transcripts.
    page.sections.retain(|section| !matches!(section.body, Body::Diff(_) | Body::Output(_)));
    // An escape does not keep a platform from calling a person or closing an issue that an agent has named.
    let mut body = markdown::page(&page, LARGEST_BODY).replace("\\@", "@&#8203;").replace("\\#", "#&#8203;");
    body.extend(branch.mission.map(|(id, _)| format!("\n{} {id}\n", naming::TRAILER)));
    Ok((
        secrets::mask(subject.lines().next().unwrap_or_default()).into_owned(),
        secrets::mask(&body).into_owned(),
    ))
}
