//! "May this change land?" One file a check, and one function that every caller goes through.

pub mod audit;
mod case;
pub mod dependencies;
mod freshness;
pub mod gate;
pub mod imports;
mod law;
pub mod policy;
pub mod recording;
mod report;
mod run_record;
mod scope;
mod seal;
pub mod series;
mod stamp;
mod trace;
mod ungoverned;
pub mod worker;

pub use case::{ActiveMission, Base, ChangeContext, Choice, Destination, Plan, RefUpdate, Request, Source};
pub use report::{Check, MissionReport, Outcome, Phase, Report, Status};

use crate::finding::{Code, Finding, Result};
use crate::git::Repo;
use crate::law::scope::Scope;
use crate::law::sealed;
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub no_gate: bool,
    /// A server is judging, which has no ledgers of other repositories.
    pub is_server: bool,
    /// Let a mission whose evidence is still to come pass on its static checks.
    pub work_in_progress: bool,
    /// Refuse a row whose line number is wrong, even if its quote stands on one line only.
    pub strict_trace: bool,
    /// The caller is an Executor, who does not get to declare a pass.
    pub advisory: bool,
    /// Write run records and receipts. A mission without rows then needs no earlier record.
    pub record: bool,
    pub gate: gate::Options,
}

pub fn verify(case: &ChangeContext, options: &Options) -> Result<Report> {
    if options.record {
        case.require_committed("recorded")?;
    }
    let mut report = judge(case, options)?;
    if options.record {
        run_record::record(case, &mut report)?;
    }
    Ok(report)
}

fn judge(case: &ChangeContext, options: &Options) -> Result<Report> {
    let mandates = case.mandates()?;
    let (open, closed): (Vec<_>, Vec<_>) = mandates.iter().partition(|m| m.closed.is_none());
    let mut report = Report::new(case, options.advisory);
    report.shared.push(Outcome::of(Check::Law, law::check(case, &open)?));
    if case.law.pointer.is_some() {
        report.shared.push(Outcome::of(Check::Policy, policy::check_case(case)?));
    }

    if case.request.mission.is_none() && case.is_only_legislation()? {
        report.phase = Phase::Legislated;
        for mandate in open {
            report.missions.push(verify_legislation(case, mandate)?);
        }
        return Ok(report);
    }

    let (open, handed_off) = set_aside_hand_offs(case, open)?;
    let mut paths = Vec::new();
    if open.is_empty() {
        report.phase = Phase::NoMission;
        (paths, report.ungoverned) = ungoverned::check(case, &closed)?;
        let scope = Scope::of_policy(&case.law);
        let scan = imports::scan(case, &scope)?;
        report
            .shared
            .extend(scan.is_restricted.then(|| Outcome::of(Check::Imports, scan.findings(&scope, true))));
    } else {
        paths.extend(scope::check(case, &case.changes, &open)?);
    }
    report.shared.push(Outcome::of(Check::Scope, paths));
    if case.request.mission.is_some() {
        report.missions.extend(closed.into_iter().map(refuse_closed));
    }
    for mandate in &open {
        report.missions.push(verify_statically(case, mandate, options)?);
    }

    run_commands(case, &open, options, &mut report)?;
    for mandate in handed_off {
        report.missions.push(verify_legislation(case, mandate)?);
    }
    if report.missions.iter().any(|mission| mission.is_unfinished) {
        report.phase = Phase::PrePushStub;
    } else if options.no_gate {
        report.phase = Phase::Static;
    }
    Ok(report)
}

/// Gates, then verifiers. They run the branch's code, so they come after all that is only read.
fn run_commands(
    case: &ChangeContext,
    open: &[&ActiveMission],
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    let law_holds = !report.shared[0].failed();
    let mut gates = gate::Runner::new(case, &options.gate);
    for (mandate, mission) in open.iter().zip(&mut report.missions) {
        let reason = if mission.is_unfinished {
            "the work is still in progress"
        } else if options.is_server {
            "a server runs none of a branch's code"
        } else if options.no_gate {
            "not asked for"
        } else if !law_holds || !mission.is_approved() {
            "an unapproved command is never run"
        } else {
            let run = gates.run(&gate::Gate::of(&mandate.approved.mission))?;
            let mut findings = run.findings();
            findings.extend(gate::changed_scripts(case, mandate)?);
            mission.outcomes.push(Outcome::of(Check::Gate, findings));
            mission.gate = Some(run);
            continue;
        };
        mission.outcomes.push(Outcome::skipped(Check::Gate, reason));
    }
    let is_finished = report.missions.iter().all(|mission| mission.gate.is_some());
    if law_holds && is_finished && !options.no_gate && !case.changes.is_empty() && case.law.pointer.is_some()
    {
        report.shared.push(Outcome::of(Check::Policy, policy::run_gates(&case.law, &mut gates)?));
    }
    let is_worth_verifying = report.passed() && !options.no_gate;
    for (mandate, mission) in open.iter().zip(&mut report.missions) {
        if mission.needs_audit() && !options.work_in_progress {
            audit::check(case, mandate, mission, is_worth_verifying.then_some(&mut gates), options.no_gate)?;
        }
    }
    Ok(())
}

/// A branch may stamp missions ahead of their work. They need no evidence if the change needs none of them.
fn set_aside_hand_offs<'m>(
    case: &ChangeContext,
    open: Vec<&'m ActiveMission>,
) -> Result<(Vec<&'m ActiveMission>, Vec<&'m ActiveMission>)> {
    let (unstarted, started): (Vec<_>, Vec<_>) = open.iter().partition(|mandate| case.is_unstarted(mandate));
    if unstarted.is_empty() || started.is_empty() || !scope::check(case, &case.changes, &started)?.is_empty()
    {
        return Ok((open, Vec::new()));
    }
    Ok((started, unstarted))
}

/// The checks that say whether a Planner approved the mission as it stands.
pub fn approval(case: &ChangeContext, mandate: &ActiveMission) -> Result<MissionReport> {
    let (stamp, findings) = stamp::check(case, mandate)?;
    let mut report = MissionReport::new(mandate);
    report.outcomes.push(Outcome::of(Check::Stamp, findings));
    let findings = seal::check(case, mandate, stamp.as_ref())?;
    report.outcomes.push(match findings.is_empty() && mandate.as_seen.is_none() {
        true => Outcome::skipped(Check::Seal, "there is no stamp to compare with"),
        false => Outcome::of(Check::Seal, findings),
    });
    if stamp.as_ref().is_some_and(|stamp| !stamp.signed) {
        let note = format!("the stamp of {} rests on an email address alone", report.id);
        report.unchecked.push(note);
    }
    report.stamp = stamp;
    let findings = sealed::interrogation_problems(&mandate.actual);
    report.outcomes.push(Outcome::of(Check::Interrogation, findings));
    report.outcomes.push(Outcome::of(Check::Scope, mandate.scope.problems.clone()));
    let keys = mandate.approved.mission.unchecked_keys();
    if !keys.is_empty() {
        let note = format!("{} has keys that Gantry does not enforce: {}", report.id, keys.join(", "));
        report.unchecked.push(note);
    }
    Ok(report)
}

/// A hand-off has no work to judge, but it must be one that an Executor can finish.
fn verify_legislation(case: &ChangeContext, mandate: &ActiveMission) -> Result<MissionReport> {
    let mut report = approval(case, mandate)?;
    report.is_hand_off = true;
    if !case.named_missions().contains(&report.id) {
        // The Planner edited the file without claiming to stamp it.
        for outcome in &mut report.outcomes {
            outcome.findings = outcome.findings.drain(..).map(Finding::into_warning).collect();
        }
    }
    let rest = [Check::Imports, Check::Trace, Check::Gate];
    (report.outcomes).extend(rest.map(|check| Outcome::skipped(check, "the mission is only handed off")));
    Ok(report)
}

fn verify_statically(
    case: &ChangeContext,
    mandate: &ActiveMission,
    options: &Options,
) -> Result<MissionReport> {
    let mut report = approval(case, mandate)?;
    report.is_unfinished = options.work_in_progress && trace::is_unfinished(case, mandate)?;

    let scan = imports::scan(case, &mandate.scope)?;
    report.outcomes.push(match scan.is_restricted {
        true => Outcome::of(Check::Imports, scan.findings(&mandate.scope, report.is_unfinished)),
        false => Outcome::skipped(Check::Imports, "the mission has no contract and no bans"),
    });
    if !scan.unscanned.is_empty() {
        let note = format!("imports are not read in the language of {}", text::list(&scan.unscanned));
        report.unchecked.push(note);
    }

    if options.is_server && !mandate.approved.mission.depends_on.is_empty() {
        report.outcomes.push(Outcome::skipped(Check::Dependencies, "a server leaves them to CI"));
    } else if !mandate.approved.mission.depends_on.is_empty() {
        let findings = dependencies::check(case, mandate)?.into_iter();
        let findings =
            findings.map(|finding| if report.is_unfinished { finding.into_warning() } else { finding });
        report.outcomes.push(Outcome::of(Check::Dependencies, findings.collect()));
    }

    let outcome = if report.is_unfinished {
        Outcome::skipped(Check::Trace, "the work is still in progress")
    } else if mandate.actual.mission.trace_rows.is_empty() && mandate.approved.mission.trace_rows.is_empty() {
        Outcome::of(
            Check::Trace,
            Vec::from_iter(run_record::check(case, mandate)?.filter(|_| !options.record)),
        )
    } else {
        Outcome::of(Check::Trace, trace::check(case, mandate, options.strict_trace)?)
    };
    report.outcomes.push(outcome);
    Ok(report)
}

fn refuse_closed(mandate: &ActiveMission) -> MissionReport {
    let mut report = MissionReport::new(mandate);
    let findings = Vec::from_iter(mandate.closed_finding());
    report.outcomes.push(Outcome::of(Check::Stamp, findings));
    let rest = [Check::Seal, Check::Imports, Check::Trace, Check::Gate];
    (report.outcomes).extend(rest.map(|check| Outcome::skipped(check, "the mission is closed")));
    report
}

/// What stands in the way of running the mission's gate, or of working under it at all.
pub fn objections(case: &ChangeContext, mandate: &ActiveMission) -> Result<Vec<Finding>> {
    if let Some(closed) = mandate.closed_finding() {
        return Ok(vec![closed]);
    }
    let outcomes = approval(case, mandate)?.outcomes.into_iter();
    let approval = outcomes.filter(|outcome| matches!(outcome.check, Check::Stamp | Check::Seal));
    // The branch's other missions answer to their own seals, and have no say in this gate.
    let others = case.branch_mandates().unwrap_or_default();
    let law = law::check(case, &Vec::from_iter(others.iter().chain([mandate])))?;
    let findings =
        approval.flat_map(|outcome| outcome.findings).chain(law).chain(case.law.policy_problem.clone());
    let unknown_skill = (mandate.scope.problems.iter()).filter(|f| f.code == Code::UnknownSkill);
    // Someone who is Planner and Executor at once mends this stamp by committing the evidence.
    let is_approved_anyway = |f: &Finding| f.code == Code::MissionNotModified && mandate.as_seen.is_some();
    Ok(findings.chain(unknown_skill.cloned()).filter(|f| f.is_error() && !is_approved_anyway(f)).collect())
}

/// The errors of every check that only reads, apart from evidence, and whether commands may run.
pub fn guard(case: &ChangeContext, mandate: &ActiveMission) -> Result<(Vec<Finding>, bool)> {
    let options = Options { no_gate: true, ..Options::default() };
    let report = judge(case, &options)?;
    let outcomes = report.outcomes(&report.missions).into_iter();
    let outcomes = outcomes
        .filter(|outcome| !matches!(outcome.check, Check::Trace | Check::Dependencies | Check::Audit));
    let findings = outcomes.flat_map(|outcome| outcome.findings).filter(Finding::is_error).collect();
    Ok((findings, objections(case, mandate)?.is_empty()))
}

/// Fetches what verify needs from other repositories: the org policy, and the dependencies' ledgers.
/// Only approved law says where from. What cannot be fetched is a warning here, and fails its check.
pub fn open_fetched<'r>(repo: &'r Repo, request: Request) -> Result<ChangeContext<'r>> {
    let case = ChangeContext::open(repo, request.clone())?;
    let mut results = Vec::new();
    if let Some(mut pointer) = case
        .law
        .pointer
        .clone()
        .filter(|pointer| case.law.policy_problem.is_some() && pointer.pinned().is_some())
    {
        results.push(pointer.pull(repo).map(drop));
    }
    for mandate in
        case.mandates()?.iter().filter(|mandate| mandate.as_seen.is_some() && mandate.closed.is_none())
    {
        results.extend(
            mandate
                .approved
                .mission
                .depends_on
                .iter()
                .map(|dependency| dependencies::fetch(&case, dependency)),
        );
    }
    if results.is_empty() {
        return Ok(case);
    }
    let mut case = ChangeContext::open(repo, request)?;
    case.warnings.extend(results.into_iter().filter_map(|result| Some(result.err()?.message)));
    Ok(case)
}
