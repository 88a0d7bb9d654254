//! A commit in an agent's command. What it will hold is worked out from the work tree and from the `git add` before
//! it. Git's own hook sees the real commit, where it is installed and runs. What gets past both is found afterwards.

use super::authorship::CommandStart;
use super::project::Project;
use super::shell::{self, GitCall, Script};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Commit, Oid, Snapshot, TreeEntry};
use crate::hooks::commit;
use crate::law::approval::{AUDIT_TRAILER, Approval};
use crate::law::paths::PathSet;
use crate::law::{break_glass, catalog, layout};
use crate::shell::SimpleCommand;
use crate::text;

/// Why a commit of the script would approve something.
pub fn objection(project: &Project, script: &Script) -> Result<Option<String>> {
    let calls = script.git_calls.iter().filter(|call| matches!(call.name.as_str(), "commit" | "revert"));
    for call in calls.filter(|call| !call.has("--dry-run --no-commit")) {
        let Some(tree) = project.work_tree_of_command(&call.entered)? else {
            continue;
        };
        let planned = PlannedCommit { project: &tree, script, call };
        if let Some(reason) =
            if call.name == "revert" { planned.objection_to_revert()? } else { planned.objection()? }
        {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}

/// The commits that were made during a command, and that count as a Planner's approval although nobody was asked.
pub fn unasked_approvals(project: &Project, start: &CommandStart) -> Result<Vec<Oid>> {
    let (repo, tips) =
        (&project.repo, Vec::from_iter(start.tips.iter().filter_map(|tip| tip.parse::<Oid>().ok())));
    let mut found = Vec::new();
    let mut commit = repo.commit(project.head)?;
    // A rebase keeps the author's time.
    while let [parent] = commit.parents[..]
        && commit.author_time >= start.time
        && !tips.contains(&commit.id)
    {
        // Gantry's approving commands write digests.
        if Approval::all_in(&commit.message()).is_empty() && approves_anew(project, &commit, parent, &tips)? {
            found.push(commit.id);
        }
        commit = repo.commit(parent)?;
    }
    Ok(found)
}

/// Whether `commit` approves something that none of the branches at `tips` had.
fn approves_anew(project: &Project, commit: &Commit, parent: Oid, tips: &[Oid]) -> Result<bool> {
    let (repo, request) = (&project.repo, &project.surroundings.request);
    let files = repo.snapshot(commit.id)?;
    let author = || Ok((commit.author_name.clone(), commit.author_email.clone()));
    let is_revert = commit.body.contains("This reverts commit");
    for path in commit::approved_paths(&files, parent, author, &[], request)? {
        let entry = files.entry(&path)?;
        let mut is_known = is_revert && takes_back_a_mission(&path, entry);
        // A squash brings what a branch had already.
        for &tip in tips.iter().filter(|_| entry.is_some()) {
            is_known |= repo.snapshot(tip)?.entry(&path)? == entry && !repo.contains(parent, tip)?;
        }
        if !is_known {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For a revert that leaves `entry` at `path`. To take back a whole mission with its work approves nothing.
fn takes_back_a_mission(path: &str, entry: Option<TreeEntry>) -> bool {
    layout::is_evidence(path) || (catalog::is_mission_path(path) && entry.is_none())
}

/// For a commit of [`unasked_approvals`].
pub fn unasked_approval(commit: Oid) -> Finding {
    let commit = git::short(commit);
    Finding::new(
        Code::LawAmended,
        format!(
            "{commit} was committed during one of the agent's commands, and counts as a Planner's approval of a change to the rules"
        ),
        format!(
            "if you made it, take it back with `git reset --soft {commit}~`, and commit again without Gantry's rule files; if \
            you did not, leave it and tell the person"
        ),
    )
}

struct PlannedCommit<'a> {
    project: &'a Project<'a>,
    script: &'a Script<'a>,
    call: &'a GitCall,
}

impl<'a> PlannedCommit<'a> {
    fn objection(&self) -> Result<Option<String>> {
        let Self { project, script, call } = self;
        if script.commands[..call.position].iter().any(may_write_law) && self.is_by_a_planner()? {
            return Ok(Some(
                "it may change Gantry's rules and then commit them, which would count as a Planner's approval. Commit in a \
                command of its own. To have a mission approved, pass `--commit` to `gantry legislate`."
                    .to_owned(),
            ));
        }
        let lines = call.values("-m --message --trailer").flat_map(str::lines);
        let is_approval = |line: &str| {
            [break_glass::TRAILER, AUDIT_TRAILER]
                .iter()
                .any(|key| line.trim().to_lowercase().starts_with(&key.to_lowercase()))
        };
        if lines.into_iter().any(is_approval) {
            return Ok(Some(
                "that trailer is a person's approval. Tell the person what you need.".to_owned(),
            ));
        }

        let files = self.files()?;
        let merging = project.repo.merge_heads()?;
        let request = &project.surroundings.request;
        let paths = commit::approved_paths(&files, project.head, || self.author(), &merging, request)?;
        let refusal = (!paths.is_empty()).then(|| commit::refusal(&files, &paths)).transpose()?;
        Ok(refusal.map(|refusal| format!("{}; {}.", refusal.message, refusal.hint)))
    }

    /// Git runs no hook for a revert.
    fn objection_to_revert(&self) -> Result<Option<String>> {
        let Self { project, call, .. } = self;
        let (repo, mut undone) = (&project.repo, Vec::new());
        for revision in &call.operands {
            let Some(id) = repo.resolve(revision)? else { continue };
            let changes = repo.snapshot(id)?.changes_since(&repo.before(&*repo.commit(id)?)?)?.into_iter();
            undone.extend(
                changes.map(|it| (it.path, it.old)).filter(|(path, old)| !takes_back_a_mission(path, *old)),
            );
        }
        let files = repo.snapshot(project.head)?.patched(undone);
        let paths = commit::approved_paths(
            &files,
            project.head,
            || self.author(),
            &[],
            &project.surroundings.request,
        )?;
        Ok((!paths.is_empty()).then(|| {
            format!(
                "this revert changes {}, which would count as a Planner's approval. Have the person run it in their own terminal.",
                text::list(&paths)
            )
        }))
    }

    fn author(&self) -> Result<(String, String)> {
        let prefix = &self.script.commands[self.call.position].prefix;
        let given = self.call.values("--author").find_map(|author| author.split(['<', '>']).nth(1));
        match given.or(prefix.iter().find_map(|word| word.strip_prefix("GIT_AUTHOR_EMAIL="))) {
            Some(email) => Ok((String::new(), email.to_owned())),
            None => Ok(self.project.repo.author()?.unwrap_or_default()),
        }
    }

    fn is_by_a_planner(&self) -> Result<bool> {
        let (name, email) = self.author()?;
        Ok(self.project.authority()?.planners.lists(&name, &email))
    }

    /// The paths that a call of `git add` or `git commit` names. A word that the shell will expand may name any.
    fn named_by(&self, call: &GitCall) -> Result<PathSet> {
        let (root, folder) = (self.project.repo.root()?, self.project.folder_of_command(&call.entered));
        let from_top = |word: &String| match word.strip_prefix(":(literal)").unwrap_or(word) {
            word if word.starts_with(':') || word.contains(['$', '`', '*']) => Some(".".to_owned()),
            word => Some(format!(
                "./{}",
                super::edit::real_path(&folder.join(word)).strip_prefix(root).ok()?.display()
            )),
        };
        PathSet::new(&Vec::from_iter(call.operands.iter().filter_map(from_top)))
    }

    /// The files as the commit will have them.
    fn files(&self) -> Result<Snapshot<'a>> {
        let (repo, call) = (&self.project.repo, self.call);
        let (committed, (on_disk, _)) = (repo.snapshot(self.project.head)?, repo.work_tree()?);
        let mut sets = vec![self.named_by(call)?];
        let (mut staged, mut takes_tracked, mut takes_all) = (Vec::new(), call.has("-a --all"), false);
        if call.operands.is_empty() || call.has("-i --include") {
            let earlier = self.script.git_calls_before(call);
            // What is left after these is not known, and the other two checks see it.
            if !earlier
                .clone()
                .any(|it| it.name == "reset" || (it.name == "restore" && it.has("--staged -S")))
            {
                staged = repo.staged_paths()?;
            }
            for add in earlier.filter(|it| matches!(it.name.as_str(), "add" | "stage")) {
                takes_all |= add.operands.is_empty() && !add.has("-u --update");
                takes_tracked |= add.operands.is_empty();
                sets.push(self.named_by(add)?);
            }
        }
        let mut taken = Vec::new();
        for path in on_disk.uncommitted() {
            let is_named = staged.iter().any(|it| it == path) || sets.iter().any(|set| set.covers(path));
            if takes_all || is_named || (takes_tracked && committed.entry(path)?.is_some()) {
                taken.push((path.to_owned(), on_disk.entry(path)?));
            }
        }
        Ok(committed.patched(taken))
    }
}

/// Whether the command may leave law on disk that is not there yet, so that the hook cannot see it.
fn may_write_law(command: &SimpleCommand) -> bool {
    let names_law = |word: &String| {
        let mut starts = [0].into_iter().chain(word.match_indices('/').map(|(at, _)| at + 1));
        starts.any(|at| layout::is_law(&word[at..]) && !layout::is_scratch(&word[at..]))
    };
    if let Some(arguments) = shell::gantry_arguments(command) {
        return match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
            ["legislate", ..] => !command.has_argument("--commit"),
            ["init", ..] | ["policy", "pull", ..] => true,
            ["hook", "install", ..] => command.value_of("--agent").is_some(),
            _ => false,
        };
    }
    let only_reads = text::has_word("cat diff echo grep head ls rg stat tail wc", command.name())
        || (command.name() == "git"
            && !["rm", "mv", "checkout", "restore"].iter().any(|it| command.has_argument(it)));
    command.writes.iter().any(names_law) || (!only_reads && command.arguments.iter().any(names_law))
}
