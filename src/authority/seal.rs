//! Where a mission departs from the version that a Planner approved.

use super::ActiveMission;
use crate::finding::{Code, Finding};
use crate::law::mission::MissionFile;
use crate::law::sealed;

impl ActiveMission {
    /// How the subject's contract departs from the approved one, or from its own digest.
    pub fn contract_problems(&self) -> Vec<Finding> {
        let mut findings = compare(&Vec::from_iter(&self.as_seen), &self.actual);
        findings.retain(|finding| finding.code == Code::ContractTampered);
        findings
    }
}

/// One finding for each key in which `file` departs from an approved version.
pub fn compare(approved: &[&MissionFile], file: &MissionFile) -> Vec<Finding> {
    let id = file.id();
    let (mut findings, mut reported) = (Vec::new(), Vec::new());
    for reference in approved.iter().filter(|reference| reference.mission != file.mission) {
        for key in sealed::broken_keys(&reference.mission, &file.mission) {
            if reported.contains(&key) {
                continue;
            }
            let (code, what) = match key.as_str() {
                "contract" => (Code::ContractTampered, format!("the contract of {id} differs from")),
                "trace_rows" => (Code::MissionTampered, format!("{id} lacks trace rows of")),
                "criteria" => {
                    (Code::MissionTampered, format!("the criteria in the rows of {id} differ from"))
                }
                "prose" => (Code::MissionTampered, format!("the wording of {id} differs from")),
                key => (Code::MissionTampered, format!("`{key}` of {id} differs from")),
            };
            let message = format!("{what} the version that the Planner approved");
            let finding = sealed::unapproved_edit(code, message, file);
            let difference = sealed::difference(&reference.mission, &file.mission, Some(&key));
            findings.push(finding.at(file.key(&key)).with_detail(difference));
            reported.push(key);
        }
    }
    if !reported.iter().any(|key| key == "contract") {
        findings.extend(sealed::contract_digest_problem(file));
    }
    findings
}
