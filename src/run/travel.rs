//! A run outlives its machine: its book goes to a remote as one ref, and comes back in another clone.

use super::Settings;
use super::book::{self, Book, Hold, Progress, Status, journal, ledger};
use crate::finding::{Code, Context, Result, fail};
use crate::git::{Entry, Oid, Repo, Store};
use crate::law::disk;

pub(super) fn book_ref(name: &str) -> String {
    format!("refs/gantry/{name}/book")
}

/// Pushes the book, and once the run has halted its branch. The book's commit has the boundary and the
/// branch's tip as parents, so the work goes along. It also has the last one pushed, so that of two
/// jobs with the same run, only one can go on.
pub(super) fn push(
    project: &Repo,
    book: &Book,
    progress: &Progress,
    settings: &Settings,
    last: Option<Oid>,
) -> Result<Option<Oid>> {
    const TRIES: u64 = 3;
    let Some(remote) = &settings.push else { return Ok(last) };
    let mut store = Store::new(Repo::open(&book.project)?);
    let transcripts = settings.push_transcripts.then_some(book::STEPS);
    let mut entries = vec![(
        book::STATE.into(),
        Entry::folder(store.put_some(&book.folder.join(book::STATE), book::live_state(progress))?),
    )];
    for name in book::FROZEN.into_iter().chain([journal::FILE, ledger::FILE, book::LISTS]).chain(transcripts)
    {
        entries.extend(store.put(&book.folder.join(name))?.map(|entry| (name.into(), entry)));
    }
    let parents: indexmap::IndexSet<Oid> =
        last.into_iter().chain([progress.boundary()?, progress.tip.0]).collect();
    let commit = store.repo.write_commit(
        store.repo.write_tree(entries)?,
        &Vec::from_iter(parents),
        &format!("Run {}: {}", book.name, progress.status),
    )?;
    // Before the push, so that a kill in between cannot leave the remote ahead.
    project.set_ref(&book_ref(&book.name), commit)?;

    let branch = (progress.status != Status::Running)
        .then(|| (progress.tip.0, format!("refs/heads/gantry/{}", book.name)));
    let refs: Vec<_> = [(commit, book_ref(&book.name))].into_iter().chain(branch).collect();
    let mut result = project.push(remote, &refs);
    for wait in (1..TRIES).map(std::time::Duration::from_secs) {
        if result.as_ref().is_err_and(|error| !error.message.contains("rejected")) {
            std::thread::sleep(wait);
            result = project.push(remote, &refs);
        }
    }
    result.map(|()| Some(commit))
}

/// For a run that is complete already.
pub(super) fn publish(project: &Repo, book: &Book, progress: &Progress, settings: &Settings) -> Result<()> {
    push(project, book, progress, settings, project.resolve(&book_ref(&book.name))?).map(drop)
}

/// Brings a run's book into this clone, if `remote` or an earlier fetch has it.
pub fn fetch(project: &Repo, name: &str, remote: Option<&str>) -> Result<Option<(Book, Hold)>> {
    let (book, refname) = (Book::new(project.root()?, name), book_ref(name));
    if !book::is_run_name(name) || book.exists() {
        return Ok(None);
    }
    remote.map(|remote| project.fetch_own(remote, &refname, &refname)).transpose()?;
    let Some(commit) = project.resolve(&refname)? else { return Ok(None) };
    let hold = book.create(|draft| {
        project.unpack_entry(Entry::folder(project.commit(commit)?.tree), &draft.folder)?;
        let mut pin = draft.pin()?;
        // This checkout is not the one that the run was given, so it gets a work tree of its own.
        let has_branch = pin
            .start_branch
            .as_ref()
            .map(|branch| project.resolve(&format!("refs/heads/{branch}")))
            .transpose()?
            .flatten()
            .is_some();
        (pin.in_place, pin.merge) = (false, pin.merge && has_branch);
        let tip = draft.last_record()?.progress.tip.0;
        if let Some(own) = project.resolve(&format!("refs/heads/gantry/{name}"))?
            && !project.contains(tip, own)?
        {
            return fail(
                Code::InvalidArgument,
                format!("the branch gantry/{name} has commits that the run does not know"),
                "rename the branch, then resume",
            );
        }
        disk::write(&draft.folder, book::PIN, toml::to_string(&pin).trying_to("write the pin")?)
    })?;
    Ok(Some((book, hold)))
}
