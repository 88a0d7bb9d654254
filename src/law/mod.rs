//! The files that govern a repository: their formats, their digests, and the scope they add up to.

pub mod adr;
pub mod approval;
pub mod architecture;
pub mod braces;
pub mod catalog;
pub mod config;
pub mod contract;
pub mod dependency;
pub mod digest;
pub mod disk;
pub mod document;
pub mod evidence;
pub mod interrogation;
pub mod layout;
pub mod ledger;
pub mod log_lines;
pub mod manifest;
pub mod markdown;
pub mod mission;
pub mod mission_edit;
pub mod mistakes;
pub mod paths;
pub mod pin;
pub mod planners;
pub mod policy;
pub mod progress;
pub mod run_record;
pub mod scope;
pub mod sealed;
pub mod validation;

use crate::finding::{Code, Finding, Result, fail};
use crate::git::Snapshot;
use config::LawConfig;
use manifest::Manifest;
use paths::PathSet;
use policy::{Bundle, Pointer};

/// The rules that one snapshot holds.
pub struct Law {
    pub manifest: Manifest,
    pub config: LawConfig,
    pub pointer: Option<Pointer>,
    /// Empty where there is no pointer, and where `policy_problem` says why it could not be had.
    pub policy: Bundle,
    pub policy_problem: Option<Finding>,
    /// Paths that count as law besides Gantry's own files.
    perimeter: PathSet,
    mistakes: Vec<Finding>,
}

impl Law {
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        let Some(manifest) = document::read_pair::<Manifest>(snapshot, layout::MANIFEST)? else {
            return fail(
                Code::NotGoverned,
                format!("this repository has no {}.yaml", layout::MANIFEST),
                "run `gantry init`",
            );
        };
        let pointer = Pointer::read(snapshot)?;
        let (policy, policy_problem) =
            match pointer.as_ref().map(|pointer| pointer.load(snapshot.repo)).transpose() {
                Ok(policy) => (policy.unwrap_or_default(), None),
                Err(problem) => (Bundle::default(), Some(*problem)),
            };
        let mut perimeter =
            [&manifest.perimeter_protected[..], &policy.manifest_constraints.perimeter_protected_add]
                .concat();
        if snapshot.entry(layout::GITLAB_JOB)?.is_some() {
            perimeter.push(layout::GITLAB_ENTRY.to_owned());
        }
        let mut law = Self {
            config: document::read_pair(snapshot, layout::CONFIG)?.unwrap_or_default(),
            perimeter: PathSet::ignoring_case(&perimeter)?,
            mistakes: Vec::new(),
            manifest,
            pointer,
            policy,
            policy_problem,
        };
        law.mistakes = mistakes::in_law(snapshot, &law)?;
        for (path, &least) in &law.policy.manifest_constraints.path_risks_min {
            let tier = law.manifest.path_risks.entry(path.clone()).or_insert(least);
            *tier = least.max(*tier);
        }
        Ok(law)
    }

    /// For commands that would give a wrong answer without the org policy.
    pub fn require_policy(&self) -> Result<()> {
        self.policy_problem.clone().map_or(Ok(()), Finding::stop)
    }

    pub fn is_in(snapshot: &Snapshot) -> Result<bool> {
        Ok(document::find_pair(snapshot, layout::MANIFEST)?.is_some())
    }

    /// Whether only a Planner may change `path`.
    pub fn protects(&self, path: &str) -> bool {
        layout::is_law(path) || (self.perimeter.covers(path) && !layout::is_evidence(path))
    }
}
