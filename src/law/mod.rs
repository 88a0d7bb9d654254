//! The files that govern a repository: their formats, their digests, and the scope they add up to.

pub mod action_versions;
pub mod adr;
pub mod agent_settings;
pub mod allowance;
pub mod approval;
pub mod architecture;
pub mod braces;
pub mod break_glass;
pub mod catalog;
pub mod commit_subject;
pub mod config;
pub mod contract;
pub mod dependency;
pub mod digest;
pub mod disk;
pub mod document;
pub mod evidence;
pub mod holdout;
pub mod interrogation;
pub mod layers;
pub mod layout;
pub mod ledger;
pub mod local_paths;
pub mod log_lines;
pub mod manifest;
pub mod markdown;
pub mod mission;
pub mod mission_edit;
pub mod mistakes;
pub mod module_entry;
pub mod naming;
pub mod paths;
pub mod pin;
pub mod plan_files;
pub mod planners;
pub mod policy;
pub mod progress;
pub mod run_record;
pub mod scope;
pub mod sealed;
pub mod sign_off;
pub mod validation;

use crate::finding::{Code, Finding, Result, fail};
use crate::git::Snapshot;
use config::LawConfig;
use layers::Layers;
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
    /// `None` without `enforce_layers`. Rules that cannot be read must not stop the legislation that mends them.
    pub layers: Option<Result<Layers>>,
    /// Paths that count as law besides Gantry's own files.
    perimeter: PathSet,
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
        let config = document::read_pair(snapshot, layout::CONFIG)?.unwrap_or_default();
        let has_gitlab_job = snapshot.entry(layout::GITLAB_JOB)?.is_some();
        let also_protected = if has_gitlab_job { &[layout::GITLAB_ENTRY][..] } else { &[] };
        let mut law = Self { pointer, policy_problem, ..Self::of(manifest, config, policy, also_protected)? };
        law.layers = law.config.enforce_layers.then(|| Layers::read(snapshot, &law.manifest));
        for (path, &least) in &law.policy.manifest_constraints.path_risks_min {
            let tier = law.manifest.path_risks.entry(path.clone()).or_insert(least);
            *tier = least.max(*tier);
        }
        Ok(law)
    }

    /// `None` where Gantry is not set up.
    pub fn read_if_present(snapshot: &Snapshot) -> Result<Option<Self>> {
        Self::is_in(snapshot)?.then(|| Self::read(snapshot)).transpose()
    }

    /// Like [`Law::read`]. Where Gantry is not set up, these are the defaults, and nothing needs a mission.
    pub fn read_or_default(snapshot: &Snapshot) -> Result<Self> {
        if let Some(law) = Self::read_if_present(snapshot)? {
            return Ok(law);
        }
        let config = LawConfig { require_mission: config::RequireMission::None, ..LawConfig::default() };
        Self::of(Manifest::default(), config, Bundle::default(), &[])
    }

    /// The rules that these parts add up to, without reading any file.
    pub fn of(
        manifest: Manifest,
        config: LawConfig,
        policy: Bundle,
        also_protected: &[&str],
    ) -> Result<Self> {
        let mut perimeter = manifest.perimeter_protected.clone();
        perimeter.extend(policy.manifest_constraints.perimeter_protected_add.iter().cloned());
        perimeter.extend(also_protected.iter().map(|&path| path.to_owned()));
        Ok(Self {
            perimeter: PathSet::ignoring_case(&perimeter)?,
            manifest,
            config,
            policy,
            pointer: None,
            policy_problem: None,
            layers: None,
        })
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
