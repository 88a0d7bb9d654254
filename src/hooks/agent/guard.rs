//! Before a tool runs: whether to refuse it, or to ask the person.

use std::path::Path;

use indexmap::IndexMap;

use super::advice::{Approver, Tense};
use super::answer::{HookAnswer, describe};
use super::edit::{self, Edit};
use super::session::Wish;
use super::shell::{Concern, GantryCall, Script};
use super::{Program, Project, commit, consent, patch, push, turn};
use crate::finding::Result;
use crate::git::{self, Oid};
use crate::text;
use crate::verify::preview;

/// Relative paths start at `folder`.
pub fn edits(project: &Project, folder: &Path, edits: &[Edit]) -> Result<HookAnswer> {
    // `None` stands for the project's own work tree, which is judged first.
    let mut by_tree = IndexMap::from([(project.repo.root()?.to_owned(), (None, Vec::new()))]);
    for edit in edits {
        let tree = project.work_tree_around(&edit.target(folder))?;
        let root = tree.as_ref().unwrap_or(project).repo.root()?.to_owned();
        by_tree.entry(root).or_insert((tree, Vec::new())).1.push(edit);
    }
    for (tree, edits) in by_tree.values() {
        if let refusal @ HookAnswer::Refuse(_) = edits_in(tree.as_ref().unwrap_or(project), folder, edits)? {
            return Ok(refusal);
        }
    }
    Ok(HookAnswer::Silence)
}

fn edits_in(project: &Project, folder: &Path, edits: &[&Edit]) -> Result<HookAnswer> {
    let committed = project.repo.snapshot(project.head)?;
    let drafts = edit::drafts(edits, folder, &committed)?;
    if drafts.is_empty() {
        return Ok(HookAnswer::Silence);
    }
    let lender = project.lender()?;
    let judge = lender.as_ref().unwrap_or(project);
    let mut refusals = Vec::new();
    // With no law, no path is closed.
    for finding in
        if project.is_governed { preview::errors(judge.authority()?, &drafts)? } else { Vec::new() }
    {
        // Asking git is the slow part, so it comes last.
        let path = finding.path();
        if committed.entry(path)?.is_some() || !project.repo.has_ignore_rule_for(path)? {
            refusals.push(finding);
        }
    }
    let root = project.repo.root()?;
    if refusals.is_empty() {
        if lender.is_none() {
            project.remember(|session| {
                session.has_seen_tools = true;
                session.tree(root).own.extend(drafts.into_iter().map(|draft| draft.path));
            })?;
        }
        return Ok(HookAnswer::Silence);
    }
    // A subagent's branch has no mission to widen.
    let explanation = match lender {
        Some(_) => Approver::IsAbsent.explain(refusals, Tense::BeforeTheEdit),
        None => project.explain(refusals, Tense::BeforeTheEdit)?,
    };
    Ok(HookAnswer::Refuse(format!(
        "Gantry refused this edit, and nothing was written. After it, `gantry verify` would say:\n\n{explanation}"
    )))
}

pub fn other_tool(project: &Project, spelt_out: &[Edit]) -> Result<HookAnswer> {
    let answer = edits(project, &project.folder(), spelt_out)?;
    if answer == HookAnswer::Silence {
        turn::before_command(project, false)?;
    }
    Ok(answer)
}

pub fn legislation(project: &Project) -> HookAnswer {
    let reason = "Gantry: this writes a mission, which is a Planner's decision. The person must allow this or do it themselves.";
    match project.approver {
        Approver::IsAsked => HookAnswer::Ask(reason.to_owned()),
        Approver::Types | Approver::IsAbsent => HookAnswer::Refuse(reason.to_owned()),
    }
}

pub fn command(project: &Project, text: &str) -> Result<HookAnswer> {
    let script = Script::parse(text);
    let answer = judge_command(project, &script)?;
    if !matches!(answer, HookAnswer::Refuse(_)) {
        let folders = script.folders().map(|entered| project.folder_of_command(entered));
        for tree in project.with_work_trees(folders.collect())? {
            // The answer stands even if the work tree cannot be read, which the hook after the command reports.
            let _ = turn::before_command(&tree, matches!(answer, HookAnswer::Ask(_)));
        }
    }
    Ok(answer)
}

fn refuse(reason: &str) -> Result<HookAnswer> {
    Ok(HookAnswer::Refuse(format!("Gantry refused this command, and nothing ran: {reason}")))
}

fn judge_command(project: &Project, script: &Script) -> Result<HookAnswer> {
    let mut approvals = Vec::new();
    for concern in script.concerns() {
        match concern {
            Concern::SkipsHooks | Concern::Rewrites { .. } if !project.is_governed => {}
            Concern::SkipsHooks => {
                return refuse(
                    "it skips git's hooks, which verify the work. Run it without `--no-verify`, \
                    `core.hooksPath` or a variable such as `HUSKY=0`, and mend what the hooks report.",
                );
            }
            Concern::Rewrites { entered, kept } => {
                let tree = project.work_tree_of_command(&entered)?;
                if let Some(approval) = tree.map(|tree| approval_after(&tree, &kept)).transpose()?.flatten() {
                    return refuse(&format!(
                        "{} is a Planner's stamp or approval, and rewriting it would void it. Make a new commit instead, or \
                        rewrite only the commits after it.",
                        git::short(approval)
                    ));
                }
            }
            Concern::MayApprove(command) => approvals.push(command),
        }
    }
    if let Some(reason) = commit::objection(project, script)? {
        return refuse(&reason);
    }
    if project.program == Program::Gemini
        && let Some(reason) = push::objection(project, script)?
    {
        return Ok(HookAnswer::Refuse(format!("Gantry refused this push, and nothing ran: {reason}")));
    }
    if let Some(applying) = script.commands.iter().find(|command| command.name().starts_with("apply_patch")) {
        let folder = project.folder_of_command(&applying.folders);
        if let refusal @ HookAnswer::Refuse(_) = edits(project, &folder, &patch::parse(script.text))? {
            return Ok(refusal);
        }
    }
    ask(project, &approvals)
}

/// An agent often has the Planner's git identity, so nothing else would tell its approval from the person's.
fn ask(project: &Project, commands: &[GantryCall]) -> Result<HookAnswer> {
    const NOT_THE_AGENTS: &str = "it is a Planner's decision, and an agent may not approve its own work.";
    let mut questions = Vec::new();
    for GantryCall { entered, arguments, is_expanded } in commands {
        let folder = project.folder_of_command(entered);
        let terms = match (project.approver, (project.surroundings.terms)(&folder, arguments)) {
            (_, Ok(None)) => continue,
            (Approver::IsAbsent, _) => {
                return refuse(&format!("{NOT_THE_AGENTS} Stop, and say what you need."));
            }
            _ if *is_expanded => {
                return refuse(
                    "the person must be shown what it approves, and the shell would first change its words. Write them out, \
                    and put any `$`, `*`, `{` or backtick between single quotes. Then run it again.",
                );
            }
            (_, Err(error)) => {
                return refuse(&format!(
                    "the person must be shown what it approves, and that cannot be worked out. Mend this, and run it as a \
                    command of its own. Only the person answers questions about a mission.\n\n{}",
                    describe(&[*error])
                ));
            }
            (_, Ok(Some(terms))) => terms,
        };
        if project.approver == Approver::Types {
            let command = crate::hooks::gantry_command(arguments);
            // The work waits for a mission, but never for an audit.
            if arguments.first().is_some_and(|word| word == "legislate") {
                let wish = Wish { command: command.clone(), was_tried: true };
                project.remember(|session| session.wish = Some(wish))?;
            }
            return refuse(&format!(
                "{NOT_THE_AGENTS} Stop, and give the person this command to run in their own terminal:\n\n  {command}"
            ));
        }
        if project.work_tree_around(&folder)?.is_none() {
            return refuse(
                "it approves something in another repository. Go there first, in a command of its own.",
            );
        }
        questions.push((arguments, terms));
    }
    for (arguments, terms) in &questions {
        consent::note(&project.repo, project.event, arguments, terms)?;
    }
    let all = Vec::from_iter(
        questions.iter().map(|(_, terms)| format!("Gantry: {}", text::printable_lines(terms))),
    );
    Ok(if all.is_empty() { HookAnswer::Silence } else { HookAnswer::Ask(all.join("\n\n")) })
}

/// The newest approval among the commits that HEAD has after the revision `kept`.
fn approval_after(project: &Project, kept: &str) -> Result<Option<Oid>> {
    let Some(kept) = project.repo.resolve(kept)? else { return Ok(None) };
    let (authority, dropped) = (project.authority()?, project.repo.fork(kept, &[project.head])?.commits);
    // Only first parents count, since a merge that is amended keeps the other.
    let mut next = project.head;
    while let Some(commit) = dropped.iter().find(|commit| commit.id == next) {
        if authority.is_approval(commit)? {
            return Ok(Some(commit.id));
        }
        let Some(&parent) = commit.parents.first() else { break };
        next = parent;
    }
    Ok(None)
}
