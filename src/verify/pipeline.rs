//! Which checks run, for which missions, and in which order.

use super::checks::{self, CheckFunction, Input};
use super::{
    ChangeContext, Check, GateMode, Gates, MissionReport, Options, Outcome, Phase, Purpose, Report, Standing,
    widening, work_branch,
};
use crate::authority::ActiveMission;
use crate::finding::{Code, Finding, Result};

const ALL: &[&[CheckFunction]] = &[
    checks::LAW,
    checks::APPROVAL,
    checks::PATHS,
    checks::IMPORTS,
    checks::EVIDENCE,
    checks::STANDING,
    checks::COMMANDS,
];
/// What can be asked of work at any moment, before there is evidence.
const WHILE_WORKING: &[&[CheckFunction]] = &[checks::LAW, checks::APPROVAL, checks::PATHS, checks::IMPORTS];

pub fn verify(change: &ChangeContext, options: &Options) -> Result<Report> {
    if options.purpose == Purpose::Record {
        change.authority.require_committed("recorded", &[])?;
    }
    let mut report = verify_with(ALL, change, options)?;
    // A finding may quote a source line. A plain pass quotes nothing, and need not wait for the search.
    if !report.findings().is_empty() {
        change.authority.repo.learn_secrets();
    }
    widening::combine(report.findings_mut());
    report.findings_mut().for_each(|finding| finding.address_to(options.reader));
    Ok(report)
}

/// What the standing checks find by reading alone.
pub fn standing(change: &ChangeContext) -> Result<Report> {
    change.authority.repo.learn_secrets();
    verify_with(&[checks::STANDING], change, &Options::default().without_gates())
}

fn verify_with(sets: &[&[CheckFunction]], change: &ChangeContext, options: &Options) -> Result<Report> {
    let authority = &change.authority;
    if !authority.is_governed {
        return Ok(finish(run(&[checks::STANDING], change, &[], &[], options)?, options, Phase::NoMission));
    }
    let missions = authority.missions()?;
    let (open, closed): (Vec<_>, Vec<_>) = missions.iter().partition(|mission| mission.closed.is_none());
    let is_legislation = authority.request.mission.is_none() && change.is_only_legislation()?;
    let (started, handed_off) =
        if is_legislation { (Vec::new(), open) } else { set_aside_hand_offs(change, open)? };

    let sets = if is_legislation { &[checks::LAW, checks::COMMITS] } else { sets };
    let mut report = run(sets, change, &started, &closed, options)?;
    if authority.request.mission.is_some() {
        report.missions.extend(closed.into_iter().map(refuse_closed));
    }
    if !handed_off.is_empty() {
        let approvals = run(&[checks::APPROVAL], change, &handed_off, &[], &Options::default())?.missions;
        report.missions.extend(approvals.into_iter().map(|approval| as_hand_off(change, approval)));
    }
    if is_legislation {
        report.phase = Phase::Legislated;
        return Ok(report);
    }
    let phase = match started[..] {
        [] if authority.waivers()?.has_break_glass() => Phase::BreakGlass,
        [] => Phase::NoMission,
        _ => Phase::Full,
    };
    Ok(finish(report, options, phase))
}

/// `complete` is the phase of a report in which nothing was left out or excused.
fn finish(mut report: Report, options: &Options, complete: Phase) -> Report {
    let is_excused = options.purpose == Purpose::HandOff && work_branch::excuse_red_gates(&mut report);
    report.phase = if is_excused || report.missions.iter().any(|it| it.standing == Standing::Unfinished) {
        Phase::PrePushStub
    } else if options.gates != GateMode::Run {
        Phase::Static
    } else {
        complete
    };
    report
}

/// Runs each check on the change as a whole, and then on each mission in `open`.
pub(super) fn run(
    sets: &[&[CheckFunction]],
    change: &ChangeContext,
    open: &[&ActiveMission],
    closed: &[&ActiveMission],
    options: &Options,
) -> Result<Report> {
    let authority = &change.authority;
    let rules = authority.rules(open)?;
    let gates = Gates::new(authority, &options.gate);
    let mut report = Report::new(change, options.caller);
    for mission in open {
        let is_unfinished =
            options.purpose == Purpose::HandOff && work_branch::is_unfinished(authority, mission, open)?;
        let standing = if is_unfinished { Standing::Unfinished } else { Standing::Finished };
        report.missions.push(MissionReport::new(mission, standing));
    }
    for check in sets.iter().copied().flatten() {
        for index in [None].into_iter().chain((0..open.len()).map(Some)) {
            let input = Input {
                change,
                authority,
                options,
                rules: &rules,
                open,
                closed,
                mission: index.map(|index| (open[index], &report.missions[index])),
                report: &report,
                gates: &gates,
            };
            match (check(&input)?, index) {
                (Some(outcome), Some(index)) => report.missions[index].add(outcome),
                (Some(outcome), None) => report.add(outcome),
                (None, _) => {}
            }
        }
    }
    Ok(report)
}

/// A branch may stamp missions ahead of their work. They need no evidence if the change needs none of them.
pub(super) fn set_aside_hand_offs<'m>(
    change: &ChangeContext,
    open: Vec<&'m ActiveMission>,
) -> Result<(Vec<&'m ActiveMission>, Vec<&'m ActiveMission>)> {
    let (mut started, mut unstarted) = (Vec::new(), Vec::new());
    for &mission in &open {
        if change.authority.is_unstarted(mission)? {
            unstarted.push(mission);
        } else {
            started.push(mission);
        }
    }
    let are_needed =
        || Result::Ok(!run(&[checks::PATHS], change, &started, &[], &Options::default())?.passed());
    if unstarted.is_empty() || started.is_empty() || are_needed()? {
        return Ok((open, Vec::new()));
    }
    Ok((started, unstarted))
}

/// Whether a Planner approved the mission as it stands.
pub fn approval(change: &ChangeContext, mission: &ActiveMission) -> Result<MissionReport> {
    Ok(run(&[checks::APPROVAL], change, &[mission], &[], &Options::default())?.missions.remove(0))
}

/// A hand-off has no work to judge, but it must be one that an Executor can finish.
fn as_hand_off(change: &ChangeContext, mut report: MissionReport) -> MissionReport {
    report.standing = Standing::HandedOff;
    if !change.authority.named_missions.contains(&report.id) {
        // The Planner edited the file without claiming to stamp it.
        for outcome in &mut report.outcomes {
            outcome.findings = outcome.findings.drain(..).map(Finding::into_warning).collect();
        }
    }
    for check in [Check::Imports, Check::Trace, Check::Gate] {
        report.add(Outcome::skipped(check, "the mission is only handed off"));
    }
    report
}

fn refuse_closed(mission: &ActiveMission) -> MissionReport {
    let mut report = MissionReport::new(mission, Standing::Finished);
    report.add(Outcome::of(Check::Stamp, Vec::from_iter(mission.closed_finding())));
    for check in [Check::Seal, Check::Imports, Check::Trace, Check::Gate] {
        report.add(Outcome::skipped(check, "the mission is closed"));
    }
    report
}

/// What the law and the scope of the `open` missions have against the changed paths.
pub fn path_findings(
    change: &ChangeContext,
    open: &[&ActiveMission],
    closed: &[&ActiveMission],
) -> Result<Vec<Finding>> {
    let sets = [checks::PATHS, &[checks::law::check, checks::evidence::check]];
    let report = run(&sets, change, open, closed, &Options::default())?;
    Ok(report.shared.into_iter().flat_map(|outcome| outcome.findings).collect())
}

/// What stands in the way of running the mission's gate, or of working under it at all.
pub fn objections(change: &ChangeContext, mission: &ActiveMission) -> Result<Vec<Finding>> {
    if let Some(closed) = mission.closed_finding() {
        return Ok(vec![closed]);
    }
    let authority = &change.authority;
    let mut outcomes = approval(change, mission)?.outcomes;
    outcomes.retain(|outcome| matches!(outcome.check, Check::Stamp | Check::Seal));
    // The branch's other missions answer to their own seals, and have no say in this gate.
    let others = authority.branch_missions().unwrap_or_default();
    let open = Vec::from_iter(others.iter().filter(|other| other.closed.is_none()).chain([mission]));
    outcomes.extend(run(&[&[checks::law::check]], change, &open, &[], &Options::default())?.shared);

    let mut findings: Vec<Finding> = outcomes.into_iter().flat_map(|outcome| outcome.findings).collect();
    findings.extend(authority.law.policy_problem.clone());
    findings
        .extend(mission.scope.problems.iter().filter(|problem| problem.code == Code::UnknownSkill).cloned());
    // The work commit of someone who is both Planner and Executor displaces the stamp. They may still
    // record evidence, because committing it restores the stamp.
    let is_approved_anyway = |f: &Finding| f.code == Code::MissionNotModified && mission.as_seen.is_some();
    findings.retain(|finding| finding.is_error() && !is_approved_anyway(finding));
    Ok(findings)
}

/// A mission whose commands may run. Only [`Approved::check`] makes one.
pub struct Approved<'a>(&'a ActiveMission);

impl<'a> Approved<'a> {
    /// The inner error holds the objections, of which there is at least one.
    pub fn check(
        change: &ChangeContext,
        mission: &'a ActiveMission,
    ) -> Result<std::result::Result<Self, Vec<Finding>>> {
        let objections = objections(change, mission)?;
        Ok(if objections.is_empty() { Ok(Self(mission)) } else { Err(objections) })
    }

    pub fn mission(&self) -> &'a ActiveMission {
        self.0
    }
}

/// The errors in work that has no evidence yet.
pub enum Guard {
    /// The gate may run, whether or not there are errors.
    Approved(Vec<Finding>),
    /// No command may run. There is at least one error.
    Refused(Vec<Finding>),
}

impl Guard {
    pub fn into_errors(self) -> Vec<Finding> {
        let (Guard::Approved(errors) | Guard::Refused(errors)) = self;
        errors
    }
}

pub fn guard(change: &ChangeContext, mission: &ActiveMission) -> Result<Guard> {
    let report = verify_with(WHILE_WORKING, change, &Options::default())?;
    let findings = report.outcomes(&report.missions).into_iter().flat_map(|outcome| outcome.findings);
    let errors: Vec<Finding> = findings.filter(Finding::is_error).collect();
    Ok(match Approved::check(change, mission)? {
        Ok(_) => Guard::Approved(errors),
        Err(objections) if errors.is_empty() => Guard::Refused(objections),
        Err(_) => Guard::Refused(errors),
    })
}
