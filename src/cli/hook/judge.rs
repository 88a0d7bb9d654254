//! What the hooks do when git calls them.

use crate::cli::verify::GateArgs;
use crate::cli::{Exit, context, environment, output};
use crate::finding::Result;
use crate::gate::Reuse;
use crate::git::{self, Oid, Repo};
use crate::hooks::updates::{self, PushSide};
use crate::hooks::{commit, install};
use crate::imports::Cache;
use crate::report::text::{self as render, BOLD};
use crate::text::printable;
use crate::verify::occasion::{Destination, HookProgress, Update};
use crate::verify::{GateMode, Options, Report, occasion};

pub fn pre_push(repo: &Repo, remote: Option<String>, url: Option<String>) -> Result<Exit> {
    let mut input = String::new();
    let updates = match environment::variable("PRE_COMMIT_REMOTE_BRANCH").filter(|_| remote.is_none()) {
        Some(refname) => vec![from_pre_commit(repo, refname)?],
        None => {
            input = context::read_stdin()?;
            updates::parse(&input, PushSide::Sending)?
        }
    };
    let remote = remote.or_else(|| environment::variable("PRE_COMMIT_REMOTE_NAME"));
    let remote = remote.as_deref().unwrap_or("origin");
    let exit = judge_push(Destination::remote(repo, remote)?, updates, GateMode::Run)?;
    if let (0, Some(url)) = (exit, url)
        && install::displaces_lfs_hook(repo)?
    {
        repo.upload_large_files_of_push(remote, &url, &input)?;
    }
    Ok(exit)
}

/// The pre-commit framework keeps git's input to itself, and names the first ref in variables.
fn from_pre_commit(repo: &Repo, refname: String) -> Result<Update> {
    let pushed = environment::variable("PRE_COMMIT_TO_REF")
        .or_else(|| environment::variable("PRE_COMMIT_LOCAL_BRANCH"));
    let remote = environment::variable("PRE_COMMIT_REMOTE_NAME").unwrap_or_default();
    Update::as_last_fetched(repo, &remote, refname, Some(context::commit(repo, &pushed.unwrap_or_default())?))
}

pub fn pre_receive(repo: &Repo) -> Result<Exit> {
    let updates = updates::parse(&context::read_stdin()?, PushSide::Receiving)?;
    judge_push(Destination::server(repo)?, updates, GateMode::Server)
}

fn judge_push(destination: Destination, updates: Vec<Update>, gates: GateMode) -> Result<Exit> {
    // A server cannot tell whether an agent is pushing.
    let reader = if gates == GateMode::Server { Default::default() } else { environment::reader() };
    let cache = if gates == GateMode::Server { Cache::Off } else { environment::cache() };
    let options = Options { gates, reader, cache, ..options() };
    let passed = occasion::judge_push(destination, updates, &context::plain_request()?, &options, &mut show)?;
    Ok(u8::from(!passed))
}

pub fn before_commit(repo: &Repo) -> Result<Exit> {
    let mut incoming = repo.merge_heads()?;
    if incoming.is_empty() {
        // MERGE_HEAD is not written yet when git runs pre-merge-commit.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        incoming.extend(names.filter_map(|name| name.strip_prefix("GITHEAD_")?.parse::<Oid>().ok()));
    }
    if environment::agent_mark().is_some()
        && environment::variable(git::OWN_COMMIT).is_none()
        && let Some(refusal) = commit::objection_to_index(repo, &incoming, &context::plain_request()?)?
    {
        output::err(&render::finding(&refusal));
        return Ok(1);
    }
    if incoming.is_empty()
        || occasion::judge_merge(repo, &incoming, &context::plain_request()?, &options(), &mut show)?
    {
        return Ok(0);
    }
    output::err("Mend the work on its own branch, after `git merge --abort`.\n");
    Ok(1)
}

fn options() -> Options {
    let gate = GateArgs::default().settings(Reuse::All);
    Options { caller: environment::caller(), cache: environment::cache(), gate, ..Options::default() }
}

fn reused_gates(report: &Report) -> String {
    let of_missions = report.missions.iter().map(|mission| (format!(" of {}", mission.id), &mission.gate));
    let gates = of_missions.chain(report.standing_gates.iter().map(|chosen| (String::new(), &chosen.run)));
    let reused = gates.filter(|(_, run)| run.as_ref().is_some_and(|run| run.is_reused));
    reused
        .map(|(whose, _)| {
            format!("The gate{whose} has passed on these files before, so it did not run again.\n")
        })
        .collect()
}

fn show(progress: HookProgress) {
    let heading = |name| format!("{BOLD}gantry: {}{BOLD:#}", printable(name));
    output::err(&match progress {
        HookProgress::Exempt { name, reason } => format!("{} passes: {}\n", heading(name), printable(reason)),
        HookProgress::Judging { name } => format!("{}\n", heading(name)),
        HookProgress::Judged(report) => render::report(report) + &reused_gates(report),
        HookProgress::Refused(finding) => render::finding(finding),
    });
}
