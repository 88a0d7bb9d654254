//! A commit that an agent is about to make under a Planner's name. Git's hook and the agent's ask the same question of it.

use crate::authority::{Authority, Request, WithoutLaw};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Change, Oid, Repo, Snapshot};
use crate::law::{Law, agent_settings, catalog, layout, log_lines, sealed};
use crate::text::{self, shell_word};

/// The paths at which a commit of `files` on `head` would count as a Planner's approval. `author` is a name and an email
/// address, and `merging` are the commits that are being merged.
pub fn approved_paths(
    files: &Snapshot,
    head: Oid,
    author: impl FnOnce() -> Result<(String, String)>,
    merging: &[Oid],
    request: &Request,
) -> Result<Vec<String>> {
    let repo = files.repo;
    let committed = repo.snapshot(head)?;
    if !Law::is_in(&committed)? && !Law::is_in(files)? {
        return Ok(Vec::new());
    }
    // Law that cannot be read must not stop a commit that leaves it alone.
    let law = Law::read(&committed).ok();
    let is_law = |path: &str| law.as_ref().map_or_else(|| layout::is_law(path), |law| law.protects(path));
    let mut changes = Vec::new();
    for change in files.changes_since(&committed)? {
        let is_guarded = is_law(&change.path)
            || layout::is_evidence(&change.path)
            || agent_settings::changes_entries(repo, &change)?;
        let mut is_merged = false;
        for &parent in merging {
            is_merged |= repo.snapshot(parent)?.entry(&change.path)? == change.new;
        }
        if is_guarded && !is_merged && !layout::is_scratch(&change.path) {
            changes.push(change);
        }
    }
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    // What a Planner has approved on a branch that is being squashed stays approved.
    let merging = merging.iter().copied().chain(repo.squashed_tip()?).collect();
    let request = Request {
        head: Some(head),
        merging,
        mission: None,
        without_law: WithoutLaw::Judge,
        ..request.clone()
    };
    let (authority, (name, email)) = (Authority::open(repo, request)?, author()?);
    let mut paths = Vec::new();
    for change in changes.into_iter().filter(|_| authority.planners.lists(&name, &email)) {
        if needs_approval(&authority, files, &change)? {
            paths.push(change.path);
        }
    }
    Ok(paths)
}

fn needs_approval(authority: &Authority, files: &Snapshot, change: &Change) -> Result<bool> {
    let (path, in_force) = (&change.path, &authority.legislation.in_force);
    if layout::is_log(path) {
        let (old, new) = (authority.subject.shared_text(path)?, files.shared_text(path)?);
        let at_base = authority.at_merge_base.shared_text(path)?;
        return Ok(log_lines::lost(&old, &new).iter().any(|line| at_base.contains(line)));
    } else if layout::is_evidence(path) {
        return Ok(change.new.is_none() && authority.at_merge_base.entry(path)?.is_some());
    } else if in_force.entry(path)? == change.new {
        return Ok(false);
    } else if !catalog::is_mission_path(path) {
        return Ok(true);
    }
    let (Some(approved), Some(new)) =
        (catalog::read_if_valid(in_force, path)?, catalog::read_if_valid(files, path)?)
    else {
        return Ok(true);
    };
    // Evidence may change, but a Planner's commit of a finished mission would open it again.
    let is_closed =
        !authority.legislation.enacted.contains_key(path) && catalog::is_complete(in_force, path)?;
    Ok(is_closed || !sealed::broken_keys(&approved.mission, &new.mission).is_empty())
}

/// Why the agent may not commit `paths`, which are from [`approved_paths`], and what to do instead.
pub fn refusal(files: &Snapshot, paths: &[String]) -> Result<Finding> {
    let command = match paths {
        [path] if catalog::is_mission_path(path) && files.entry(path)?.is_some() => {
            format!("gantry legislate --reseal {} --commit", shell_word(path))
        }
        _ => {
            let words =
                Vec::from_iter(paths.iter().map(|path| shell_word(&git::literal_pathspec(path)))).join(" ");
            format!("git add -- {words} && git commit -m \"Change Gantry's rules\" -- {words}")
        }
    };
    let message = format!("an agent's commit of {} would count as a Planner's approval", text::list(paths));
    let hint = format!(
        "leave that out of the commit; to approve it, the person runs `{command}` in their own terminal"
    );
    Ok(Finding::new(Code::LawTampered, message, hint))
}

/// For git's hook: why the index may not be committed from an agent's shell.
pub fn objection_to_index(repo: &Repo, merging: &[Oid], request: &Request) -> Result<Option<Finding>> {
    let Some(head) = repo.resolve("HEAD")? else { return Ok(None) };
    let files = repo.snapshot(repo.commit_index(&[head])?)?;
    let paths = approved_paths(&files, head, || Ok(repo.author()?.unwrap_or_default()), merging, request)?;
    (!paths.is_empty()).then(|| refusal(&files, &paths)).transpose()
}
