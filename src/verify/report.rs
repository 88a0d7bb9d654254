//! The result of verifying, before it is given any format.

use super::changed_tests::TestInQuestion;
use super::{Caller, ChangeContext, ChosenGate};
use crate::authority::{ActiveMission, Base, FoundStamp, MissionSource};
use crate::finding::{Code, Finding};
use crate::gate::GateRun;
use crate::git::{Change, Oid};
use crate::law::config::RequireMission;
use crate::law::contract::Contract;
use crate::law::manifest::Tier;
use crate::law::mission::{MissionId, TraceRow};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Stamp,
    Seal,
    Law,
    Interrogation,
    Scope,
    Imports,
    Layers,
    Policy,
    Dependencies,
    Trace,
    Gate,
    Tests,
    Suppressions,
    Review,
    Holdout,
    Audit,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Check::Stamp => "stamp",
            Check::Seal => "seal",
            Check::Law => "law",
            Check::Interrogation => "interrogation",
            Check::Scope => "scope",
            Check::Imports => "imports",
            Check::Layers => "layers",
            Check::Trace => "trace",
            Check::Gate => "gate",
            Check::Tests => "tests",
            Check::Policy => "policy",
            Check::Dependencies => "dependencies",
            Check::Suppressions => "suppressions",
            Check::Review => "review",
            Check::Holdout => "holdout",
            Check::Audit => "audit",
        }
    }
}

/// How much a pass says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Full,
    /// The gate was not asked for.
    Static,
    /// The evidence is still to come.
    PrePushStub,
    Legislated,
    /// Nothing that needs a mission has changed.
    NoMission,
    /// No mission is open, and a break-glass commit stands in for one.
    BreakGlass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Status")]
pub enum CheckStatus {
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub check: Check,
    pub findings: Vec<Finding>,
    /// Why the check was not run.
    pub skipped: Option<&'static str>,
    /// The report takes these out when the outcome is added to it.
    pub details: Vec<Detail>,
}

/// What a check has learnt, besides its findings.
#[derive(Debug, Clone)]
pub enum Detail {
    Stamp(FoundStamp),
    Gate(Box<GateRun>),
    /// A gate of a change that has no mission.
    StandingGate(Box<ChosenGate>),
    TestInQuestion(TestInQuestion),
    Auditor(String),
    /// What a Planner has allowed since the first stamp.
    Widening(String),
    /// That the held-out tests passed, and how many they were.
    HeldOut(String),
    /// Something that Gantry could not see.
    Unchecked(String),
    /// A changed path that passed without a mission.
    Ungoverned(String),
}

/// How far a mission's work has come, as the change presents it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is only legislation, with no work to judge.
    HandedOff,
    /// Its evidence is still to come, and the occasion allows that.
    Unfinished,
    Finished,
}

impl Outcome {
    pub fn of(check: Check, findings: Vec<Finding>) -> Self {
        Self { check, findings, skipped: None, details: Vec::new() }
    }

    pub fn skipped(check: Check, reason: &'static str) -> Self {
        Self { skipped: Some(reason), ..Self::of(check, Vec::new()) }
    }

    pub fn with(mut self, details: impl IntoIterator<Item = Detail>) -> Self {
        self.details.extend(details);
        self
    }

    pub fn failed(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    pub fn status(&self) -> CheckStatus {
        match self.skipped {
            _ if self.failed() => CheckStatus::Failed,
            Some(_) => CheckStatus::Skipped,
            None => CheckStatus::Passed,
        }
    }
}

#[derive(Debug)]
pub struct MissionReport {
    pub id: MissionId,
    pub path: String,
    pub intent: Option<String>,
    pub whole_intent: Option<String>,
    pub source: MissionSource,
    pub tier: Option<Tier>,
    pub limits: Contract,
    pub rows: Vec<TraceRow>,
    pub stamp: Option<FoundStamp>,
    pub widenings: Vec<String>,
    pub gate: Option<GateRun>,
    pub standing: Standing,
    /// Who approved this content: a Planner, or the verifiers that stand in for one.
    pub audited_by: Option<String>,
    pub held_out: Option<String>,
    pub outcomes: Vec<Outcome>,
    pub unchecked: Vec<String>,
    tests_in_question: Vec<TestInQuestion>,
}

impl MissionReport {
    pub(super) fn new(mission: &ActiveMission, standing: Standing) -> Self {
        Self {
            id: mission.id(),
            path: mission.path().to_owned(),
            intent: mission.approved.intent().map(str::to_owned),
            whole_intent: mission.approved.whole_intent().map(str::to_owned),
            source: mission.source,
            tier: mission.scope.tier,
            limits: mission.scope.limits.clone(),
            rows: mission.actual.mission.trace_rows.clone(),
            stamp: None,
            widenings: Vec::new(),
            gate: None,
            standing,
            audited_by: None,
            held_out: None,
            outcomes: Vec::new(),
            unchecked: Vec::new(),
            tests_in_question: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, mut outcome: Outcome) {
        for detail in outcome.details.drain(..) {
            match detail {
                Detail::TestInQuestion(test) => self.tests_in_question.push(test),
                Detail::Stamp(stamp) => self.stamp = Some(stamp),
                Detail::Widening(note) => self.widenings.push(note),
                Detail::Gate(run) => self.gate = Some(*run),
                Detail::Auditor(name) => self.audited_by = Some(name),
                Detail::HeldOut(note) => self.held_out = Some(note),
                Detail::Unchecked(note) => self.unchecked.push(note),
                Detail::Ungoverned(_) | Detail::StandingGate(_) => {}
            }
        }
        self.outcomes.push(outcome);
    }

    /// Whether the stamp and the seal hold.
    pub(super) fn is_approved(&self) -> bool {
        let mut approval = self.outcomes.iter().filter(|o| matches!(o.check, Check::Stamp | Check::Seal));
        approval.all(|outcome| outcome.status() == CheckStatus::Passed)
    }

    pub fn needs_audit(&self) -> bool {
        self.tier > Some(Tier::One) && self.standing != Standing::HandedOff && self.audited_by.is_none()
    }
}

#[derive(Debug)]
pub struct Report {
    pub phase: Phase,
    pub base: Base,
    pub merge_base: Oid,
    pub head: Oid,
    pub is_work_tree: bool,
    pub advisory: bool,
    pub changes: Vec<Change>,
    /// The checks of the change as a whole.
    pub shared: Vec<Outcome>,
    pub missions: Vec<MissionReport>,
    /// Changed paths that passed without a mission.
    pub ungoverned: Vec<String>,
    pub warnings: Vec<String>,
    /// What `--record` did.
    pub recorded: Vec<String>,
    pub is_governed: bool,
    /// Some paths need a mission.
    pub requires_missions: bool,
    /// The gates of a change that has no mission.
    pub standing_gates: Vec<ChosenGate>,
    /// The Planner who approved a change that has no mission.
    pub audited_by: Option<String>,
    unchecked: Vec<String>,
    tests_in_question: Vec<TestInQuestion>,
}

impl Report {
    pub(super) fn new(change: &ChangeContext, caller: Caller) -> Self {
        let authority = &change.authority;
        Self {
            phase: Phase::Full,
            base: authority.base.clone(),
            merge_base: authority.merge_base,
            head: authority.head,
            is_work_tree: authority.request.head.is_none(),
            advisory: caller == Caller::Executor,
            changes: change.changes.clone(),
            shared: Vec::new(),
            missions: Vec::new(),
            ungoverned: Vec::new(),
            recorded: Vec::new(),
            warnings: authority.warnings.clone(),
            is_governed: authority.is_governed,
            requires_missions: authority.law.config.require_mission != RequireMission::None,
            standing_gates: Vec::new(),
            audited_by: None,
            unchecked: authority.law.unenforced(),
            tests_in_question: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, mut outcome: Outcome) {
        for detail in outcome.details.drain(..) {
            match detail {
                Detail::Unchecked(note) => self.unchecked.push(note),
                Detail::Ungoverned(path) => self.ungoverned.push(path),
                Detail::StandingGate(gate) => self.standing_gates.push(*gate),
                Detail::TestInQuestion(test) => self.tests_in_question.push(test),
                Detail::Auditor(name) => self.audited_by = Some(name),
                Detail::Stamp(_) | Detail::Widening(_) | Detail::Gate(_) | Detail::HeldOut(_) => {}
            }
        }
        self.shared.push(outcome);
    }

    /// Whether law changed only by legislation. If not, no command may run.
    pub(super) fn law_holds(&self) -> bool {
        let of_law = || self.shared.iter().filter(|outcome| outcome.check == Check::Law);
        !self.is_governed || (of_law().next().is_some() && !of_law().any(Outcome::failed))
    }

    pub fn passed(&self) -> bool {
        self.failures().next().is_none()
    }

    /// 0 for a pass, 1 for a failure, and 2 if all that is wrong is that tests could not be compared.
    pub fn exit_code(&self) -> u8 {
        let errors = self.errors();
        if errors.iter().any(|error| error.code != Code::TestsNotCompared) {
            1
        } else {
            2 * u8::from(!errors.is_empty())
        }
    }

    /// Whether a Planner's audit would clear every failure.
    pub fn lacks_at_most_an_audit(&self) -> bool {
        self.failures().all(|outcome| {
            matches!(outcome.check, Check::Audit | Check::Tests | Check::Suppressions | Check::Review)
        })
    }

    /// Whether there is a failure that only a Planner can clear, on any tier.
    pub fn needs_a_planner(&self) -> bool {
        self.failures().any(|outcome| matches!(outcome.check, Check::Tests | Check::Review))
    }

    /// The gates that have run on the change. Missions that share a gate share one run of it.
    pub fn gate_runs(&self) -> Vec<&GateRun> {
        let of_missions = self.missions.iter().filter_map(|mission| mission.gate.as_ref());
        let mut runs: Vec<&GateRun> = Vec::new();
        for run in of_missions.chain(self.standing_gates.iter().filter_map(|chosen| chosen.run.as_ref())) {
            if !runs.iter().any(|known| known.gate.asks_the_same_as(&run.gate)) {
                runs.push(run);
            }
        }
        runs
    }

    /// The base's tests that a finding is about.
    pub fn tests_in_question(&self) -> impl Iterator<Item = &TestInQuestion> {
        self.tests_in_question
            .iter()
            .chain(self.missions.iter().flat_map(|mission| &mission.tests_in_question))
    }

    fn failures(&self) -> impl Iterator<Item = &Outcome> {
        let own = self.missions.iter().flat_map(|mission| &mission.outcomes);
        self.shared.iter().chain(own).filter(|outcome| outcome.failed())
    }

    /// One outcome a check, in order, for the change as a whole and these missions.
    pub fn outcomes(&self, missions: &[MissionReport]) -> Vec<Outcome> {
        let mut merged: Vec<Outcome> = Vec::new();
        for outcome in missions.iter().flat_map(|mission| &mission.outcomes).chain(&self.shared) {
            match merged.iter_mut().find(|other| other.check == outcome.check) {
                Some(other) => {
                    // Missions that share a gate share its findings.
                    if other.findings != outcome.findings {
                        other.findings.extend(outcome.findings.iter().cloned());
                    }
                    other.skipped = other.skipped.or(outcome.skipped);
                }
                None => merged.push(outcome.clone()),
            }
        }
        merged.sort_by_key(|outcome| outcome.check);
        merged
    }

    /// The findings of every check, for the change as a whole and all missions.
    pub fn findings(&self) -> Vec<Finding> {
        self.outcomes(&self.missions).into_iter().flat_map(|outcome| outcome.findings).collect()
    }

    pub(super) fn findings_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        let own = self.missions.iter_mut().flat_map(|mission| &mut mission.outcomes);
        self.shared.iter_mut().chain(own).flat_map(|outcome| &mut outcome.findings)
    }

    pub fn errors(&self) -> Vec<Finding> {
        self.findings().into_iter().filter(Finding::is_error).collect()
    }

    /// What Gantry could not see.
    pub fn unchecked<'a>(&'a self, missions: &'a [MissionReport]) -> impl Iterator<Item = &'a String> {
        (self.unchecked.iter()).chain(missions.iter().flat_map(|mission| &mission.unchecked))
    }
}
