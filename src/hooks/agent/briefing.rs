//! What an agent is told when it starts.

use super::advice::Approver;
use super::project::Project;
use crate::authority::{ActiveMission, governed_paths};
use crate::finding::{ResealCommand, Result};
use crate::law::approval;
use crate::law::config::RequireMission;
use crate::{text, worker};

const WITHOUT_MISSIONS: &str = "Gantry checks your work at the end of each turn. It refuses tests that were skipped, \
    loosened or deleted in order to pass, code that special-cases a test, and secrets.";

pub fn text(project: &Project) -> Result<String> {
    Ok(format!("{}\n\n{}", rules(project)?, worker::WAY_OUT))
}

fn rules(project: &Project) -> Result<String> {
    let authority = project.authority()?;
    let missions = authority.missions()?;
    let open = missions.iter().filter(|mission| mission.closed.is_none());
    let terms = Vec::from_iter(open.map(|mission| terms(mission, project.approver)));
    if !terms.is_empty() {
        let mut text = terms.join("\n\n");
        if approval::is_audit(&*project.repo.commit(project.head)?) {
            let way = project.approver.way_to_a_mission();
            text +=
                &format!("\n\nThat work has been audited. Another task needs a mission of its own. {way}");
        }
        return Ok(text);
    }
    let closed = match authority.law.config.require_mission {
        RequireMission::None => return Ok(WITHOUT_MISSIONS.to_owned()),
        RequireMission::Governed => text::printable(&text::list(governed_paths(&authority.law))),
        RequireMission::All => "any file".to_owned(),
    };
    Ok(format!(
        "Gantry governs this repository, and no mission is open. Without one it refuses edits to: {closed}\n\n{}",
        project.approver.way_to_a_mission()
    ))
}

fn terms(mission: &ActiveMission, approver: Approver) -> String {
    /// The programs shorten a longer text, and the limits at its end must not be what they drop.
    const MOST_PURPOSE: usize = 6000;
    let (id, limits) = (mission.id(), &mission.scope.limits);
    let purpose = text::shorten(&worker::purpose(&mission.approved), MOST_PURPOSE);
    let mut terms = format!("You work under Gantry's mission {id} ({}):\n\n{purpose}\n\n", mission.path());
    let lists = [
        ("Edit only under", &Vec::from_iter(mission.scope.usable_roots().cloned())),
        ("Never edit", &limits.forbidden_zones),
        ("Import only these packages", &limits.allowed_imports),
        ("Never import", &limits.banned_imports),
    ];
    for (label, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        terms += &format!("{label}: {}\n", text::printable(&list.join(", ")));
    }
    terms += &format!(
        "The gate, which must pass: {}\nOnly a Planner changes the mission or Gantry's other rules.",
        text::printable(&mission.approved.mission.gate_command)
    );
    if approver == Approver::IsAbsent {
        return terms;
    }
    let widen = ResealCommand { mission: id.to_string(), flags: vec!["--allow <path>".to_owned()] };
    format!("{terms} {}\n\n{}", worker::way_to_finish(id), approver.way_to_widen(&widen))
}
