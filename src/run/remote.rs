//! A run outlives its machine: its run directory goes to a remote as one ref, and comes back in another clone.

use super::directory::{self, RunDir, RunLock, RunProgress};
use super::event::RunStatus;
use super::{RunSettings, leaks, masked_book};
use crate::finding::{Code, Result, fail};
use crate::git::{Oid, PushError, Repo, TreeEntry};

pub(super) fn pushed_ref(name: &str) -> String {
    format!("refs/gantry/{name}/book")
}

/// Pushes the run directory as one commit, and once the run has halted its branch too. That commit has
/// the boundary and the branch's tip as parents, so the work goes along. It also has `last`, the one
/// pushed before, so that of two jobs with the same run, only one can go on.
///
/// Each boundary leads to all before it, and the run cannot go on without its last. So once one has held a secret,
/// nothing is pushed until the run is complete and needs none. `tell` hears of that.
pub(super) fn push(
    project: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    settings: &RunSettings,
    last: Option<Oid>,
    tell: &mut dyn FnMut(String),
) -> Result<Option<Oid>> {
    let Some(remote) = &settings.push else { return Ok(last) };
    let repo = Repo::open(&run_dir.project)?;
    let is_complete = progress.status == RunStatus::Complete;
    // A clone that has fetched a complete run lacks the boundary that was left out.
    let mut boundary = repo.resolve(&progress.boundary()?.to_string())?;
    if boundary.is_some()
        && let Some(leak) = leaks::in_boundaries(&repo, run_dir, progress, last)?
    {
        if !is_complete {
            tell(format!(
                "a step's files held a secret, so the run is not pushed until it is complete: {}",
                leak.message
            ));
            return Ok(last);
        }
        boundary = None;
    }
    let tree = masked_book::write(&repo, run_dir, progress, settings)?;
    let parents: indexmap::IndexSet<Oid> = last.into_iter().chain(boundary).chain([progress.tip.0]).collect();
    let commit = repo.write_commit(
        tree,
        &Vec::from_iter(parents),
        &format!("Run {}: {}", run_dir.name, progress.status),
    )?;
    // The local ref moves before the push, so that a kill in between cannot leave the remote ahead.
    project.set_ref(&pushed_ref(&run_dir.name), commit)?;

    let mut refs = vec![(commit, pushed_ref(&run_dir.name))];
    // The branch of a pull request is pushed along with that.
    if progress.status != RunStatus::Running && run_dir.manifest()?.pull_request.is_none() {
        refs.push((progress.tip.0, format!("refs/heads/{}", directory::own_branch(&run_dir.name))));
    }
    push_with_retries(project, remote, &refs, None)?;
    Ok(Some(commit))
}

pub(super) fn push_with_retries(
    project: &Repo,
    remote: &str,
    refs: &[(Oid, String)],
    replaces: Option<&(Oid, String)>,
) -> Result<()> {
    const MOST_TRIES: u64 = 3;
    let mut tries = 1;
    loop {
        match project.push_atomically(remote, refs, replaces) {
            Ok(()) => return Ok(()),
            Err(PushError::Failed(_)) if tries < MOST_TRIES => {
                std::thread::sleep(std::time::Duration::from_secs(tries))
            }
            Err(PushError::Failed(error) | PushError::Rejected(error)) => return Err(error),
        }
        tries += 1;
    }
}

/// Pushes a run that is complete already.
pub(super) fn publish(
    project: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    settings: &RunSettings,
) -> Result<()> {
    push(project, run_dir, progress, settings, project.resolve(&pushed_ref(&run_dir.name))?, &mut drop)
        .map(drop)
}

/// Brings a run's run directory into this clone, if `remote` or an earlier fetch has it.
pub fn fetch(project: &Repo, name: &str, remote: Option<&str>) -> Result<Option<(RunDir, RunLock)>> {
    let (run_dir, refname) = (RunDir::new(project.root()?, name), pushed_ref(name));
    if !directory::is_run_name(name) || run_dir.exists() {
        return Ok(None);
    }
    if let Some(remote) = remote {
        project.fetch_own(remote, &refname, &refname)?;
    }
    let Some(commit) = project.resolve(&refname)? else { return Ok(None) };
    let lock = run_dir.create(|draft| {
        project.unpack_entry(TreeEntry::folder(project.commit(commit)?.tree), &draft.folder)?;
        let mut manifest = draft.manifest()?;
        // This checkout is not the one that the run was given, so it gets a work tree of its own.
        manifest.in_place = false;
        manifest.merge &= match &manifest.start_branch {
            Some(branch) => project.resolve(&format!("refs/heads/{branch}"))?.is_some(),
            None => false,
        };
        let tip = draft.last_record()?.progress.tip.0;
        let branch = directory::own_branch(name);
        if let Some(own) = project.resolve(&format!("refs/heads/{branch}"))?
            && !project.contains(tip, own)?
        {
            return fail(
                Code::InvalidArgument,
                format!("the branch {branch} has commits that the run does not know"),
                "rename the branch, then resume",
            );
        }
        draft.write_manifest(&manifest)
    })?;
    Ok(Some((run_dir, lock)))
}
