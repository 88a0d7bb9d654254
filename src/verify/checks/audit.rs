//! Above Tier 1, someone must approve exactly the content that lands.
//!
//! An audit is a Planner's commit that adds at most a note of itself, and whose subject does not start
//! with the mission's id, so it is never taken for a stamp. Its message holds the digests of what was approved.

use std::collections::{BTreeSet, HashSet};

use super::Input;
use crate::finding::{Code, Finding, Result, planner_only};
use crate::gate::Gate;
use crate::git::Snapshot;
use crate::law::approval::{self, AUDIT_TRAILER};
use crate::law::manifest::Tier;
use crate::law::mission::MissionId;
use crate::law::sign_off::SignOff;
use crate::law::{digest, layout};
use crate::text;
use crate::verify::{
    ActiveMission, Authority, Check, Detail, GateMode, Outcome, Purpose, Source, Standpoint, freshness, stack,
};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    // The check of the tests looks for an audit too, and may have found it already.
    if report.audited_by.is_some() {
        return Ok(Some(Outcome::of(Check::Audit, Vec::new())));
    }
    if !report.needs_audit() || input.options.purpose == Purpose::HandOff {
        return Ok(None);
    }
    let config = &input.authority.law.config;
    let providers: HashSet<String> =
        config.verifiers.iter().map(|verifier| provider(&verifier.provider)).collect();
    let has_verifiers = report.tier == Some(Tier::Three) && providers.len() > 1;
    let may_run = input.options.gates == GateMode::Run;

    let mut findings = Vec::new();
    let mut audited_by = auditor_among(input.authority, mission, input.open)?;
    let is_ready = input.report.lacks_at_most_an_audit() && !input.report.has_unapproved_tests();
    if audited_by.is_none() && has_verifiers && may_run && is_ready {
        audited_by = ask_verifiers(input, mission, &mut findings)?;
    }
    if let Some(name) = audited_by {
        return Ok(Some(Outcome::of(Check::Audit, findings).with([Detail::Auditor(name)])));
    }
    if !config.require_audit {
        if findings.is_empty() {
            return Ok(None);
        }
        return Ok(Some(Outcome { findings, ..Outcome::skipped(Check::Audit, "it is left to a human") }));
    }
    if has_verifiers && !may_run {
        return Ok(Some(Outcome::skipped(Check::Audit, "verifiers run with the gate")));
    }
    let id = mission.id();
    let message = format!("{id} needs an audit, and no Planner has audited the work as it is now");
    let hint = format!("ask a Planner to review it with {}", command(input.authority, input.open, id));
    findings.push(Finding::new(Code::AuditRequired, message, hint).in_file(mission.path()));
    Ok(Some(Outcome::of(Check::Audit, findings)))
}

/// The words in which a hint names the command that audits the mission `id`. An audit that names one of several
/// `open` missions would refuse the work of those that follow it, so then all are audited together.
pub(super) fn command(authority: &Authority, open: &[&ActiveMission], id: MissionId) -> String {
    let source = authority.request.mission.as_ref().map(|choice| choice.source);
    let is_asked_for = source.is_some() && open.first().is_some_and(|mission| mission.id() == id);
    if open.len() < 2 || is_asked_for {
        return planner_only(format_args!("gantry audit --mission {id}"));
    }
    planner_only(match source {
        Some(Source::Pin) => "gantry mission unpin && gantry audit",
        Some(Source::Env) => "env -u GANTRY_MISSION gantry audit",
        _ => "gantry audit",
    })
}

fn provider(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Names the verifiers if those of two providers approve. Each that does not adds a warning.
fn ask_verifiers(
    input: &Input,
    mission: &ActiveMission,
    warnings: &mut Vec<Finding>,
) -> Result<Option<String>> {
    let id = mission.id();
    let mut approving = BTreeSet::new();
    for (index, verifier) in input.authority.law.config.verifiers.iter().enumerate() {
        let env = vec![
            ("GANTRY_PROVIDER", verifier.provider.clone()),
            ("GANTRY_MISSION_FILE", mission.path().to_owned()),
            ("GANTRY_MERGE_BASE", input.authority.merge_base.to_string()),
        ];
        let name = format!("{id}.verifier-{}", index + 1);
        let run = (input.run)(&Gate { env, ..Gate::plain(&name, &verifier.command) })?;
        if run.passed() {
            approving.insert(provider(&verifier.provider));
        } else {
            let message =
                format!("the verifier of {} {}, so it does not approve {id}", verifier.provider, run.ending);
            let hint = format!("its reasons are in {}", run.log_path);
            warnings.push(Finding::new(Code::AuditRequired, message, hint).into_warning());
        }
    }
    Ok((approving.len() > 1).then(|| format!("the verifiers of {}", text::list(&approving))))
}

/// The Planner whose audit approves the mission's present content.
pub fn auditor(authority: &Authority, mission: &ActiveMission) -> Result<Option<String>> {
    auditor_of(&Standpoint::at_end(authority), mission)
}

/// Like [`auditor`]. If another of the `open` missions is stacked on this one, an audit of its own work counts.
pub(super) fn auditor_among(
    authority: &Authority,
    mission: &ActiveMission,
    open: &[&ActiveMission],
) -> Result<Option<String>> {
    if !authority.fork.commits.iter().any(|commit| approval::is_audit(commit)) {
        return Ok(None);
    }
    if let Some(name) = auditor(authority, mission)? {
        return Ok(Some(name));
    }
    match stack::as_parent(authority, mission, open)? {
        Some(parent) => auditor_of(&parent.at_its_end, mission),
        None => Ok(None),
    }
}

/// Who audited the files of `content`, in any commit of the branch.
fn auditor_of(content: &Standpoint, mission: &ActiveMission) -> Result<Option<String>> {
    let authority = content.authority;
    let id = mission.id().to_string();
    for commit in authority.fork.commits.iter().rev().filter(|commit| approval::is_audit(commit)) {
        // A trailer may go on over several lines.
        for words in Vec::from_iter(commit.body.split_whitespace()).windows(9) {
            let [AUDIT_TRAILER, "v1", named, "base", base, "roots", roots, "evidence", evidence] = words[..]
            else {
                continue;
            };
            let then = || base.parse().map_or(Ok(None), |base| freshness::recorded_base(authority, base));
            if named != id
                || !authority.planners.made(commit)?
                || authority.legislation.why_void(commit).is_some()
            {
                continue;
            }
            // The auditor's base may lie ahead of ours, as when a branch with no remote is verified.
            let is_shown = |origin: &Snapshot| {
                evidence_digest(&content.files, mission, origin).map(|ours| ours == evidence)
            };
            if (is_shown(&content.at_merge_base)? || then()?.map_or(Ok(false), |origin| is_shown(&origin))?)
                && freshness::still_holds(content, &mission.scope, |digest| digest == roots, then)?
                && !base
                    .parse()
                    .map_or(Ok(false), |base| freshness::undoes_the_base(content, &mission.scope, base))?
            {
                return Ok(Some(commit.email(&authority.planners.mailmap)));
            }
        }
    }
    Ok(None)
}

/// The lines that the branch has added to the logs of `origin`.
pub fn new_evidence(authority: &Authority, origin: &Snapshot) -> Result<Vec<String>> {
    let mut lines = new_lines(&authority.subject, origin, layout::LOG)?;
    for change in authority.subject.changes_under(layout::MISSION_LOGS, origin)? {
        lines.extend(new_lines(&authority.subject, origin, &change.path)?);
    }
    Ok(lines)
}

/// Sign-offs are for history, and no evidence.
fn new_lines(files: &Snapshot, origin: &Snapshot, log: &str) -> Result<Vec<String>> {
    let mut lines = added_lines(files, origin, log)?;
    lines.retain(|line| SignOff::of_line(line).is_none());
    Ok(lines)
}

fn added_lines(files: &Snapshot, origin: &Snapshot, log: &str) -> Result<Vec<String>> {
    let before = origin.shared_text(log)?;
    let after = files.shared_text(log)?;
    let inherited: HashSet<&str> = before.lines().map(str::trim).collect();
    let is_new = |line: &&str| !line.trim().is_empty() && !inherited.contains(line.trim());
    Ok(after.lines().filter(is_new).map(str::to_owned).collect())
}

pub fn evidence_digest(files: &Snapshot, mission: &ActiveMission, origin: &Snapshot) -> Result<String> {
    let mut lines = BTreeSet::new();
    for log in layout::logs_of(mission.id()) {
        lines.extend(new_lines(files, origin, &log)?.iter().map(|line| text::collapse_whitespace(line)));
    }
    Ok(digest::of(&(&mission.actual.mission, lines)))
}
