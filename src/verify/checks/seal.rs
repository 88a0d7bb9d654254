//! After its stamp, a mission changes only in its evidence.

use super::{Input, stamp};
use crate::finding::{Code, Finding, Result};
use crate::git;
use crate::law::mission::MissionFile;
use crate::law::sealed;
use crate::text;
use crate::verify::{ActiveMission, Authority, Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    let authority = input.authority;
    let file = &mission.actual;
    let mut findings = Vec::new();
    let mut stamped = None;
    if let Some(stamp) = &stamp::find(authority, mission)?.stamp {
        stamped = authority.mission_at(stamp.commit.id, &file.path)?;
        if stamped.is_none() || mission.as_seen.is_none() {
            let name = git::short(stamp.commit.id);
            let message = format!(
                "{name} does not approve {}: after the first stamp, a commit that approves a mission may hold no work",
                file.path
            );
            findings.push(sealed::unapproved_edit(Code::MissionTampered, message, file).in_file(&file.path));
        }
    }
    // A stamp can be an evidence commit that an agent made under the Planner's email, so the
    // mission must match the last legislation as well.
    let references: Vec<&MissionFile> = mission.as_seen.iter().chain(&stamped).collect();
    findings.extend(compare(&references, file));
    findings.extend(loosenings(authority, mission)?);
    if findings.is_empty() && mission.as_seen.is_none() {
        return Ok(Some(Outcome::skipped(Check::Seal, "there is no stamp to compare with")));
    }
    Ok(Some(Outcome::of(Check::Seal, findings)))
}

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

fn loosenings(authority: &Authority, mission: &ActiveMission) -> Result<Vec<Finding>> {
    let path = mission.path();
    let mut findings = Vec::new();
    let mut earlier = authority.catalog.read_if_valid(&authority.at_merge_base, path)?;
    for (act, _) in authority.legislation.versions(path) {
        let Some(later) = authority.mission_at(act.commit, path)? else {
            continue;
        };
        let id = mission.id();
        let (what, difference) = match &earlier {
            Some(earlier) if sealed::loosens(&earlier.mission, &later.mission) => (
                format!("loosens {id} after an earlier stamp"),
                sealed::difference(&earlier.mission, &later.mission, None),
            ),
            Some(earlier) if earlier.mission.rows_are_complete() && !later.mission.rows_are_complete() => {
                (format!("reopens {id}, which was finished"), Vec::new())
            }
            _ if !act.tests.is_empty() => {
                let tests = text::list(act.tests.iter().map(|test| &test.change.path));
                (format!("stamps {id}, and brings tests that count as the base's: {tests}"), Vec::new())
            }
            _ if act.holds_work => (format!("stamps {id}, and holds work as well"), Vec::new()),
            _ => Default::default(),
        };
        if !what.is_empty() {
            let message = format!("{} {what}", git::short(act.commit));
            let finding = Finding::new(Code::LawAmended, message, "make sure that a Planner meant this");
            findings.push(finding.in_file(path).with_detail(difference).into_warning());
        }
        earlier = Some(later);
    }
    Ok(findings)
}
