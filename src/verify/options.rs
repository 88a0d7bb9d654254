//! How a change is to be judged.

use crate::finding::Reader;
use crate::gate;
use crate::imports::Cache;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub gates: GateMode,
    pub purpose: Purpose,
    pub anchors: AnchorRule,
    pub caller: Caller,
    pub reader: Reader,
    pub network: Network,
    pub cache: Cache,
    pub gate: gate::GateSettings,
    pub standing_gate: StandingGate,
    pub committed_secrets: CommittedSecrets,
}

/// What to make of a secret that only earlier commits hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CommittedSecrets {
    /// Unless a remote has the commit.
    #[default]
    Refuse,
    /// A refusal would keep nothing from being pushed, as in a CI job.
    Warn,
}

/// The gate of a change that has no mission.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum StandingGate {
    /// The law names it, or else the base's files suggest it.
    #[default]
    Found,
    Given(String),
    /// The caller runs gates of its own, and compares the tests there.
    LeftToCaller,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GateMode {
    #[default]
    Run,
    Skip,
    /// A server runs none of a branch's code, and has no ledgers of other repositories.
    Server,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The change is to reach a trusted branch.
    #[default]
    Land,
    /// The change is only shared, so a mission that is unfinished, red or stale passes on its static checks.
    HandOff,
    /// Run records will be written from the report, so a mission without rows needs no earlier one.
    Record,
}

/// What to make of a trace row whose line number is wrong, but whose quote stands on one line only.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AnchorRule {
    #[default]
    Warn,
    Refuse,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    #[default]
    Verifier,
    /// An Executor does not get to declare a pass, so its report is only advice.
    Executor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    Offline,
    /// First fetch what the checks need from other repositories.
    Fetch,
}

impl Options {
    /// The same, with only the checks that run no command.
    pub fn without_gates(&self) -> Self {
        let gates = if self.gates == GateMode::Server { GateMode::Server } else { GateMode::Skip };
        Self { gates, ..self.clone() }
    }
}
