//! Work that lies in a repository inside the work tree. A gate sees it there, and no commit would hold it.

use std::collections::BTreeMap;

use crate::finding::{Code, Finding, Result};
use crate::git::{self, EntryKind, Repo};
use crate::run::context::RunContext;
use crate::run::directory::RunProgress;
use crate::run::work_tree::WorkTree;
use crate::text;

pub fn work_in_inner_repositories(
    context: &RunContext,
    progress: &RunProgress,
    work_tree: &WorkTree,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(work_tree.nested_repositories()?.iter().map(|path| nested(path)));
    findings.extend(edited_submodules(work_tree)?);
    findings.extend(unpublished_commits(context, progress, work_tree.repo())?);
    Ok(findings)
}

fn nested(path: &str) -> Finding {
    let message = format!("{path} is a git repository of its own, so its files cannot be committed");
    let hint = format!(
        "if its files belong to the work, run `rm -rf -- {}`; otherwise remove the folder",
        text::shell_word(&format!("{path}/.git"))
    );
    Finding::new(Code::NestedRepository, message, hint).in_file(path)
}

/// Only an agent's edits count. `setup` or a gate may well build in a submodule, and would do so anywhere.
fn edited_submodules(work_tree: &WorkTree) -> Result<Vec<Finding>> {
    let mut edits = BTreeMap::<_, Vec<_>>::new();
    for file in work_tree.repo().uncommitted_in_submodules()? {
        if !file.is_ignored && work_tree.is_agents_own(&file.path) {
            edits
                .entry(file.submodule.display().to_string())
                .or_default()
                .push(file.path.display().to_string());
        }
    }
    let finding = |(submodule, paths): (String, Vec<String>)| {
        let message = format!(
            "{submodule} is a submodule, so the changes to {} cannot be committed",
            text::list(paths)
        );
        let hint = format!(
            "do the work outside {submodule}; delete the files that you added there, and undo your edits with `git -C {} checkout HEAD -- <file>`",
            text::shell_word(&submodule)
        );
        Finding::new(Code::SubmoduleChanged, message, hint).in_file(&submodule)
    };
    Ok(edits.into_iter().map(finding).collect())
}

fn unpublished_commits(context: &RunContext, progress: &RunProgress, repo: &Repo) -> Result<Vec<Finding>> {
    let before = repo.snapshot(progress.compared_with())?;
    let mut findings = Vec::new();
    for change in repo.snapshot(progress.boundary()?)?.changes_since(&before)? {
        let Some(new) = change.new.filter(|entry| entry.kind == EntryKind::Submodule) else { continue };
        let path = &change.path;
        if !repo.is_only_in_submodule(path, new.id, context.project)? {
            continue;
        }
        let message = format!(
            "the submodule {path} is at {}, which no remote has, so nobody else could check out the work",
            git::short(new.id)
        );
        let hint = match change.old.filter(|entry| entry.kind == EntryKind::Submodule) {
            Some(old) => format!(
                "do the work outside {path}, and run `git -C {} checkout --detach {}`",
                text::shell_word(path),
                git::short(old.id)
            ),
            None => "use a commit that its remote has, or add its files in place of the submodule".to_owned(),
        };
        findings.push(Finding::new(Code::SubmoduleChanged, message, hint).in_file(path));
    }
    Ok(findings)
}
