//! What the hooks do when git calls them.

use crate::cli::verify::GateArgs;
use crate::cli::{Exit, context, output};
use crate::finding::{Code, Finding, Result};
use crate::git::{Oid, Repo};
use crate::hooks::updates::{self, Side, Update};
use crate::report::text::{self as render, BOLD};
use crate::text::printable;
use crate::verify::{self, Destination, Options, Plan, RefUpdate, Request, series};

pub fn pre_push(repo: &Repo, remote: Option<String>) -> Result<Exit> {
    let updates = match context::variable("PRE_COMMIT_REMOTE_BRANCH").filter(|_| remote.is_none()) {
        Some(refname) => vec![from_pre_commit(repo, refname)?],
        None => updates::parse(&context::read_stdin()?, Side::Sending)?,
    };
    let remote = remote.or_else(|| context::variable("PRE_COMMIT_REMOTE_NAME"));
    let destination = Destination::remote(repo, remote.as_deref().unwrap_or("origin"))?;
    judge_updates(repo, destination, updates, false)
}

/// The pre-commit framework keeps git's input to itself, and names the first ref in variables.
fn from_pre_commit(repo: &Repo, refname: String) -> Result<Update> {
    let pushed =
        context::variable("PRE_COMMIT_TO_REF").or_else(|| context::variable("PRE_COMMIT_LOCAL_BRANCH"));
    let remote = context::variable("PRE_COMMIT_REMOTE_NAME").unwrap_or_default();
    let old = match refname.strip_prefix("refs/heads/") {
        Some(name) => repo.resolve(&format!("refs/remotes/{remote}/{name}"))?,
        None => None,
    };
    Ok(Update { refname, old, new: Some(context::commit(repo, &pushed.unwrap_or_default())?) })
}

pub fn pre_receive(repo: &Repo) -> Result<Exit> {
    let updates = updates::parse(&context::read_stdin()?, Side::Receiving)?;
    judge_updates(repo, Destination::server(repo)?, updates, true)
}

fn judge_updates(
    repo: &Repo,
    mut destination: Destination,
    mut updates: Vec<Update>,
    is_server: bool,
) -> Result<Exit> {
    for update in &updates {
        if let Some(branch) = update.branch() {
            destination.place_at(branch, update.old)?;
        }
    }
    // Trusted branches go first, so that what they bring is not judged again for the other refs.
    updates.sort_by_cached_key(|update| {
        update.branch().map_or((true, true), |name| {
            (!destination.is_default(name), destination.trusts(name) != Ok(true))
        })
    });
    let mut worst = 0;
    let mut judged: Vec<Oid> = Vec::new();
    for update in &updates {
        let branch = update.branch();
        let Some(new) = update.new else {
            if !branch.map_or(Ok(true), |name| destination.allow_deletion(name))? {
                let message = format!("{} is the default branch, and holds the law", update.refname);
                output::err(&render::finding(&Finding::new(
                    Code::LawTampered,
                    message,
                    "push a change to it instead of deleting it",
                )));
                worst = worst.max(1);
            }
            continue;
        };
        // A tag may name a blob or a tree, which no branch can come to hold.
        let Some(commit) = repo.resolve(&new.to_string())? else { continue };
        let is_trusted = branch.map_or(Ok(false), |name| destination.trusts(name))?;
        if !is_trusted && judged.contains(&commit) {
            continue;
        }
        let landing = RefUpdate { commit, target: branch, replaces: true };
        let options =
            Options { is_server, no_gate: is_server, work_in_progress: !is_trusted, ..Options::default() };
        let exit = judge(repo, &destination, &landing, &update.refname, options)?;
        if let Some(name) = branch.filter(|_| exit == 0) {
            destination.place(name, Some(commit));
        }
        judged.push(commit);
        worst = worst.max(exit);
    }
    Ok(worst)
}

pub fn pre_merge(repo: &Repo) -> Result<Exit> {
    let mut incoming = repo.merge_heads()?;
    if incoming.is_empty() {
        // MERGE_HEAD is not written yet when git runs pre-merge-commit.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        incoming.extend(names.filter_map(|name| name.strip_prefix("GITHEAD_")?.parse::<Oid>().ok()));
    }
    let Some(branch) = (!incoming.is_empty()).then(|| repo.current_branch()).transpose()?.flatten() else {
        return Ok(0);
    };
    let mut destination = Destination::home(repo)?;
    if !destination.trusts(&branch)? {
        return Ok(0);
    }
    // A pull brings nothing new. What its conflicts became is judged when it is pushed.
    let holders = incoming.iter().map(|&commit| destination.holder_of(commit)).collect::<Result<Vec<_>>>()?;
    if holders.iter().all(Option::is_some) {
        return Ok(0);
    }
    let head = repo.head()?;
    destination.stand_in_for(&branch, head);
    incoming.insert(0, head);
    let landing = RefUpdate { commit: repo.commit_index(&incoming)?, target: Some(&branch), replaces: true };
    let exit = judge(repo, &destination, &landing, &format!("the merge into {branch}"), Options::default())?;
    if exit != 0 {
        output::err("Mend the work on its own branch, after `git merge --abort`.\n");
    }
    Ok(exit)
}

fn judge(
    repo: &Repo,
    destination: &Destination,
    landing: &RefUpdate,
    what: &str,
    options: Options,
) -> Result<Exit> {
    let heading = format!("{BOLD}gantry: {}{BOLD:#}", printable(what));
    let request = Request { head: Some(landing.commit), ..context::plain_request()? };
    match destination.plan(landing, request)? {
        Plan::Pass(reason) => {
            output::err(&format!("{heading} passes: {}\n", printable(&reason)));
            Ok(0)
        }
        Plan::Judge(request) => {
            output::err(&format!("{heading}\n"));
            let options =
                Options { advisory: context::is_executor(), gate: GateArgs::default().options(), ..options };
            let report = verify::verify(&series::open_last_part(repo, request, &options)?, &options)?;
            output::err(&render::report(&report));
            Ok(u8::from(!report.passed()))
        }
    }
}
