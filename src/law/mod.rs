//! The files that govern a repository: their formats, their digests, and the scope they add up to.

#[macro_use]
mod keyword;

pub mod catalog;
pub mod config;
pub mod contract;
pub mod digest;
pub mod disk;
pub mod document;
pub mod evidence;
pub mod interrogation;
pub mod layout;
pub mod manifest;
pub mod mission;
pub mod mission_edit;
pub mod paths;
pub mod planners;
pub mod run_record;
pub mod scope;
pub mod sealed;

use crate::finding::{Code, Result, fail};
use crate::git::Snapshot;
use config::Config;
use manifest::Manifest;
use paths::PathSet;

/// The rules that one snapshot holds.
pub struct Law {
    pub manifest: Manifest,
    pub config: Config,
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
        Ok(Self {
            config: document::read_pair(snapshot, layout::CONFIG)?.unwrap_or_default(),
            perimeter: PathSet::ignoring_case(&manifest.perimeter_protected)?,
            manifest,
        })
    }

    pub fn is_in(snapshot: &Snapshot) -> Result<bool> {
        Ok(document::find_pair(snapshot, layout::MANIFEST)?.is_some())
    }

    /// Whether only a Planner may change `path`.
    pub fn protects(&self, path: &str) -> bool {
        layout::is_law(path) || (self.perimeter.covers(path) && !layout::is_evidence(path))
    }
}
