//! Gemini CLI turns git's hooks off in its shell, so its own hook stands in for `pre-push`.

use super::advice::Tense;
use super::project::Project;
use super::shell::{GitCall, Script};
use super::turn_end;
use crate::authority::Request;
use crate::finding::{Reader, Result};
use crate::git::Repo;
use crate::hooks::install::{self, HookState};
use crate::run::config;
use crate::text::has_word;
use crate::verify::occasion::{self, Destination, HookProgress, Update};
use crate::verify::{self, Caller, GateMode, Occasion, Options, Purpose};

const PUSH_PLAINLY: &str = "git's hooks are off in this shell, so Gantry checks a push beforehand, and it cannot tell what \
    this one would send. Run the push as a command of its own, in the form `git push <remote> <branch>:<branch>`.";

/// Why a push of the script may not go ahead.
pub fn objection(project: &Project, script: &Script) -> Result<Option<String>> {
    let is_active =
        |slot: &install::HookSlot| slot.hook.name == "pre-push" && slot.state() != HookState::Missing;
    for call in script.git_calls.iter().filter(|call| call.name == "push" && !call.has("-n --dry-run")) {
        let Some(tree) = project.work_tree_of_command(&call.entered)? else {
            continue;
        };
        if !install::slots(&tree.repo, false)?.iter().any(is_active) {
            continue;
        }
        if let Some(reason) = judge(&tree, script, call)? {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}

fn judge(project: &Project, script: &Script, call: &GitCall) -> Result<Option<String>> {
    const MOVES_NO_REF: &str = "add stage rm mv restore status diff log show rev-parse ls-files fetch push";
    let repo = &project.repo;
    let only_lists = |it: &GitCall| has_word("branch remote tag", &it.name) && it.operands.is_empty();
    let earlier = script.git_calls_before(call);
    let earlier = earlier.filter(|it| !has_word(MOVES_NO_REF, &it.name) && !only_lists(it));
    let earlier = Vec::from_iter(earlier.map(|it| it.name.as_str()));
    let Some((remote, mut updates)) = updates_of(repo, call)? else {
        return Ok(Some(PUSH_PLAINLY.to_owned()));
    };
    let destination = Destination::remote(repo, &remote)?;
    // The first push of a trusted branch has nothing to be compared with, so only the remote can say that it is one.
    for update in updates.iter_mut().filter(|update| earlier.is_empty() && update.old.is_none()) {
        if destination.is_trusted(update.branch())? {
            let refs = repo.remote_refs_unattended(&remote)?;
            update.old = refs.into_iter().find(|(_, name)| *name == update.refname).map(|(id, _)| id);
        }
    }
    let options = Options { caller: Caller::Executor, reader: Reader::Agent, ..Options::default() };
    let request = Request { mission: None, ..project.request()? };
    let mut errors = Vec::new();
    if earlier.is_empty() {
        let has_changed_config = project.work_tree()?.touches(config::PATH);
        let options = Options { gate: turn_end::gate_settings(project, has_changed_config)?, ..options };
        occasion::judge_push(destination, updates, &request, &options, &mut |progress| match progress {
            HookProgress::Judged(report) => errors.extend(report.errors()),
            HookProgress::Refused(finding) => errors.push(finding.clone()),
            HookProgress::Exempt { .. } | HookProgress::Judging { .. } => {}
        })?;
    } else {
        let mut is_plain = earlier.iter().all(|name| *name == "commit");
        for update in &updates {
            is_plain &= update.new == Some(project.head) && !destination.is_trusted(update.branch())?;
        }
        if !is_plain {
            return Ok(Some(PUSH_PLAINLY.to_owned()));
        }
        // What the same command is about to commit is only in the work tree yet.
        let options = Options { gates: GateMode::Skip, purpose: Purpose::HandOff, ..options };
        errors = verify::judge(repo, Occasion::Local, request, &options)?.report.errors();
    }
    let aside = if earlier.is_empty() {
        ""
    } else {
        " If the commit leaves these files out, push in a command of its own."
    };
    let findings = (!errors.is_empty()).then(|| project.approver.explain(errors, Tense::AfterTheChange));
    Ok(findings.map(|findings| format!("it does not pass. Mend this first.{aside}\n\n{findings}")))
}

/// The remote, and what git would tell its `pre-push` hook. `None` for a push whose refs only git could work out.
fn updates_of(repo: &Repo, call: &GitCall) -> Result<Option<(String, Vec<Update>)>> {
    const PLAIN_OPTIONS: &str = "-u --set-upstream -f --force --force-with-lease --force-if-includes -q --quiet -v --verbose \
        -d --delete -o --push-option --atomic --porcelain --progress --follow-tags";
    let current = repo.current_branch()?.unwrap_or_default();
    let mut remote = call.operands.first().cloned();
    for key in
        [&format!("branch.{current}.pushRemote"), "remote.pushDefault", &format!("branch.{current}.remote")]
    {
        remote = remote.map_or_else(|| repo.config(key), |known| Ok(Some(known)))?;
    }
    let remote = remote.unwrap_or("origin".to_owned());
    let is_remapped = repo.config(&format!("remote.{remote}.push"))?.is_some()
        || repo.config("push.default")?.is_some_and(|mode| !has_word("simple current", &mode));
    if !call.options.iter().all(|(name, _)| has_word(PLAIN_OPTIONS, name)) {
        return Ok(None);
    }
    let mut specs = Vec::from_iter(call.operands.iter().skip(1).map(|spec| spec.trim_start_matches('+')));
    if specs.is_empty() {
        specs.push("HEAD");
    }
    let mut updates = Vec::new();
    for spec in specs {
        let (from, to) = match spec.split_once(':') {
            _ if call.has("-d --delete") => ("", spec),
            Some(both) => both,
            None if is_remapped => return Ok(None),
            None => (spec, if matches!(spec, "HEAD" | "@") { &current } else { spec }),
        };
        let new = if from.is_empty() { None } else { repo.resolve(from)? };
        if to.is_empty() || to.contains(['$', '`', '*']) || new.is_some() == from.is_empty() {
            return Ok(None);
        }
        let is_tag = |name: &str| Result::Ok(repo.resolve(&format!("refs/tags/{name}"))?.is_some());
        let refname = match to.strip_prefix("heads/") {
            _ if to.starts_with("refs/") => to.to_owned(),
            None if from == to && is_tag(to)? => format!("refs/tags/{to}"),
            branch => format!("refs/heads/{}", branch.unwrap_or(to)),
        };
        updates.push(Update::as_last_fetched(repo, &remote, refname, new)?);
    }
    Ok(Some((remote, updates)))
}
