//! The manifest, which says what the run is, and the progress that each journal line holds in full.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::{self, Context};
use crate::git::Oid;
use crate::pattern::machine::{RunPath, RunPosition, StepLocation, Stop, Value};
use crate::run::event::{RunEvent, RunStatus, TokenUsage};
use crate::run::harness::HarnessChoice;

pub const FORMAT: u32 = 1;

/// A commit, as text.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub Oid);

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        hex.parse().map(Self).map_err(|_| format!("`{hex}` is not a commit's id"))
    }
}

/// What every version of the manifest has, so that any run can be told apart and inspected.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Marker {
    pub format_version: u32,
    pub pattern_language_compatibility: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunManifest {
    #[serde(flatten)]
    pub marker: Marker,
    pub pattern: String,
    pub started_at: String,
    pub start_commit: Id,
    /// `None` if HEAD was detached.
    pub start_branch: Option<String>,
    pub in_place: bool,
    pub merge: bool,
    /// From the top of the repository if it lies there. Commands find the run by this path too.
    pub plan: Option<String>,
    pub mission: Option<String>,
    /// Test files that the operator allowed the work to change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_change_tests: Vec<String>,
    /// For a run that only reviews the branch: the fingerprint of the files that its opinion is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviews: Option<String>,
    /// Where the run proposes its work, in place of merging it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequestTarget>,
    pub harness: Option<HarnessChoice>,
    pub inputs: BTreeMap<String, Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PullRequestTarget {
    /// The branch on the remote that is asked to take the work.
    pub branch: String,
    /// Set if that branch is on another remote than the one that is pushed to, which is then a fork of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// Set if the run does without the commits of its starting branch that are not its own: the commit of the remote's
    /// branch that it builds on.
    pub apart_from: Option<Id>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The position is in the run's own pattern.
    Work,
    /// Committing, verifying and merging, one checkpoint at a time.
    Land,
    /// The position is in the merge pattern.
    Merge { theirs: Id, conflicts: Vec<String> },
    /// The position is in the pattern that mends work which was refused as it was about to land.
    Repair,
}

impl Stage {
    /// The commit that is being merged in.
    pub fn merging(&self) -> Option<Oid> {
        if let Stage::Merge { theirs, .. } = self { Some(theirs.0) } else { None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunProgress {
    pub status: RunStatus,
    /// Why it is paused or stopped.
    pub stop: Option<Stop>,
    /// Something may be half done, so resuming goes back to the boundary. Otherwise it takes the files
    /// as they are, with whatever the operator has mended.
    pub in_flight: bool,
    pub stage: Stage,
    pub at: StepLocation,
    pub position: RunPosition,
    /// `setup` has run in the work tree.
    pub is_set_up: bool,
    /// The SHA-256 of the `setup` that has run, so that a changed one runs again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup_digest: Option<String>,
    /// The run's branch.
    pub tip: Id,
    /// The newest commit of the starting branch that the run has merged.
    pub merged: Id,
    /// Under a mission: the trusted commit.
    pub base: Option<Id>,
    /// The tip that may land.
    pub verified: Option<Id>,
    /// Gantry has recorded the evidence at least once.
    pub is_recorded: bool,
    #[serde(default)]
    pub landing: LandingProgress,
    /// The run directory's own commit of the live `state/`.
    pub state: Option<Id>,
    /// The accepted version of each plan file, as a tree in the run directory.
    pub plan: Vec<(RunPath, Id)>,
    pub tally: Tally,
    /// The last record that a step wrote, such as a handover.
    pub last_written: Option<RunPath>,
    #[serde(default)]
    pub account: Account,
    /// Work that was there when the entry pattern began, and that a reviewer's diff must hold all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_before_entry: Option<WorkBetween>,
    /// Digests of the gates that have been red, and were then tried on the files that the run started from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates_tried_at_start: Vec<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WorkBetween {
    pub before: Id,
    pub after: Id,
}

/// What is known of the work on its way to landing. Files are named by their fingerprint.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LandingProgress {
    pub closing_gate: Option<ClosingGate>,
    /// The files that the pre-commit hook last accepted.
    pub hook_passed: Option<String>,
    /// A digest of the files and the `setup` with which a commit's gates last passed.
    pub gates_passed: Option<String>,
    /// The tip that was refused when the run last stopped.
    pub refused: Option<Id>,
    /// The project's gate, which no step runs, was red with the work and without it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unjudged_by_gate: bool,
}

/// The last gate step, if it was green with a command of its own, such as a goal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClosingGate {
    pub command: String,
    /// The files as it left them.
    pub files: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub steps: u64,
    pub agent_steps: u64,
    pub tasks_done: u64,
    pub tasks_failed: u64,
    pub usage: TokenUsage,
}

/// What a run has come to, in the terms of the work. [`crate::run::account`] fills it in.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub goal: Option<String>,
    /// The harness that the config or PATH gave the run when it began.
    pub harness: Option<String>,
    pub files: Option<ChangedFiles>,
    /// A path from the run directory. The words are an agent's output, which must not be pushed with the journal.
    pub(in crate::run) closing_words: Option<String>,
    pub(in crate::run) review: Option<TaskReview>,
    /// Like `closing_words`, for the last few agents of the current task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(in crate::run) claims: Vec<String>,
    /// What the last agent asked, if it ended as blocked and has had no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// They lie here and not in `state/`, where an agent could write one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// A digest of the mission's intent and criteria, as the run last read them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::run) purpose: Option<String>,
}

/// What the operator has told the agents.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub question: Option<String>,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChangedFiles {
    /// The two commits that were compared.
    pub(in crate::run) between: (Id, Id),
    pub count: usize,
    /// The first few, in order of name.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskReview {
    /// The title of the task that was reviewed.
    pub task: Option<String>,
    pub verdict: Option<String>,
    pub note: Option<String>,
}

/// The branch of a run that has a work tree of its own, and of any run on a remote.
pub fn own_branch(run: &str) -> String {
    format!("gantry/{run}")
}

impl RunManifest {
    /// The branch that the run commits on. `None` is a detached HEAD.
    pub fn branch(&self, run: &str) -> Option<String> {
        if self.in_place { self.start_branch.clone() } else { Some(own_branch(run)) }
    }
}

impl RunProgress {
    /// Whether a driver has written a checkpoint. The first journal line is written before any has.
    pub fn has_started(&self) -> bool {
        self.state.is_some()
    }

    /// Sets how the run ended, and returns the event that says so.
    pub fn end(&mut self, status: RunStatus, stop: Option<Stop>) -> RunEvent {
        self.status = status;
        self.stop.clone_from(&stop);
        RunEvent::Ended { status, stop }
    }

    /// The commit of the starting branch that the work is compared with, also in the middle of a merge.
    pub fn compared_with(&self) -> Oid {
        self.stage.merging().unwrap_or(self.merged.0)
    }

    pub fn set_boundary(&mut self, commit: Oid) {
        self.position.boundary = commit.to_string();
    }

    /// The commit that holds the work tree's files as the last finished action left them.
    pub fn boundary(&self) -> finding::Result<Oid> {
        commit_of(&self.position.boundary)
    }
}

pub fn commit_of(boundary: &str) -> finding::Result<Oid> {
    boundary.parse().trying_to("read a boundary from the journal")
}
