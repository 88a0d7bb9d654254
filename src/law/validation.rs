//! Whether a mission follows its schema, its digests and the manifest. History plays no part.

use super::catalog::{self, Catalog};
use super::mission::MissionFile;
use super::scope::Scope;
use super::{Law, document, mistakes, sealed};
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;

pub struct Validated {
    pub path: String,
    /// `None` if the file cannot be read as a mission.
    pub file: Option<MissionFile>,
    pub findings: Vec<Finding>,
}

impl Validated {
    /// A file from elsewhere is held to its own format, not to this repository's manifest.
    pub fn on_its_own(path: &str, text: String) -> Result<Self> {
        Self::new(path, MissionFile::parse(path, text), None)
    }

    fn new(path: &str, file: Result<MissionFile>, law: Option<&Law>) -> Result<Self> {
        let path = path.to_owned();
        let file = match file {
            Ok(file) => file,
            Err(error) => return Ok(Self { path, file: None, findings: vec![*error] }),
        };
        let mut findings = Vec::from_iter(sealed::contract_digest_problem(&file));
        findings.extend(sealed::interrogation_problems(&file));
        let problems = match law {
            Some(law) => Scope::of(&file, law)?.problems,
            None => mistakes::in_mission(&file),
        };
        // Skills come and go, and a finished mission outlives them.
        if file.mission.rows_are_complete() {
            findings.extend(problems.into_iter().map(Finding::into_warning));
        } else {
            findings.extend(problems);
        }
        Ok(Self { path, file: Some(file), findings })
    }

    pub fn is_valid(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    pub fn unchecked(&self) -> Vec<&'static str> {
        self.file.iter().flat_map(|file| file.mission.unchecked_keys()).collect()
    }
}

/// Validates the missions at `paths` against the law beside them.
pub fn validate(files: &Snapshot, paths: &[String]) -> Result<Vec<Validated>> {
    let law = Law::read_if_present(files)?;
    let missions = Catalog::default().list(files)?;
    let mut results = Vec::new();
    for path in paths {
        let text = document::read(files, path, Code::MissionSchemaInvalid);
        let file = text.and_then(|text| MissionFile::parse(path, text.unwrap_or_default()));
        let mut result = Validated::new(path, file, law.as_ref())?;
        if let Some(id) = result.file.as_ref().map(MissionFile::id) {
            let same = missions.iter().filter(|(_, other)| *other == Some(id));
            let same: Vec<String> = same.map(|(path, _)| path.clone()).collect();
            if same.len() > 1 {
                result.findings.push(catalog::duplicate(id, &same).in_file(path));
            }
        }
        results.push(result);
    }
    Ok(results)
}
