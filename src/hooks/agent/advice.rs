//! What an agent is told to do next. Verify's own hints are for a person, and some would discard a whole file.

use super::answer::describe;
use crate::finding::{Code, Finding, ResealCommand};
use crate::verify::widening;

/// How an agent comes by a Planner's approval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approver {
    /// Its program puts the hook's question to the person.
    IsAsked,
    /// The person is there, and must type the command.
    Types,
    /// As in a run.
    IsAbsent,
}

#[derive(Clone, Copy)]
pub enum Tense {
    BeforeTheEdit,
    AfterTheChange,
}

const DRAFT: &str = r#"gantry legislate --from-intent "<the task>" --path <file or folder>... --commit"#;

impl Approver {
    fn way_to_run(self, command: &str) -> String {
        match self {
            Self::IsAsked => format!(
                "Then run this, which asks the person:\n\n  {command}\n\nIf they say no, do without it or stop. Try no other way."
            ),
            _ => format!(
                "Then stop, and give the person this command to run in their own terminal:\n\n  {command}"
            ),
        }
    }

    pub fn way_to_a_mission(self) -> String {
        if self == Self::IsAbsent {
            return "If the task needs such a file, stop and say so.".to_owned();
        }
        format!(
            "To get a mission, first read enough to know every file that the task must change, add or delete. Their tests, \
            the docs and the changelog are added for you, and `--allow-import <name>` adds a new package. If you are on the \
            default branch, make a new one. {}",
            self.way_to_run(DRAFT)
        )
    }

    pub fn way_to_widen(self, command: &ResealCommand) -> String {
        if self == Self::IsAbsent {
            return "If the task needs more than the mission allows, stop and say so.".to_owned();
        }
        format!(
            "If the task needs more than the mission allows, ask once for all of it: add `--allow <path>` for every further \
            path, and `--allow-import <name>` for every package. {}",
            self.way_to_run(&format!(r#"{command} --reason "<why>""#))
        )
    }

    /// The findings, and then how to ask for what they lack.
    pub fn explain(self, mut findings: Vec<Finding>, tense: Tense) -> String {
        let widening = widening_command(&mut findings);
        let lacks_mission = findings.iter().any(|finding| finding.code == Code::MissionRequired);
        for finding in &mut findings {
            finding.hint = hint(finding, tense).unwrap_or_else(|| finding.hint.clone());
        }
        let way = widening
            .map(|command| self.way_to_widen(&command))
            .or(lacks_mission.then(|| self.way_to_a_mission()));
        Vec::from_iter([describe(&findings)].into_iter().chain(way)).join("\n\n")
    }
}

/// The command that lifts those of the findings that widening can.
pub fn widening_command(findings: &mut [Finding]) -> Option<ResealCommand> {
    widening::combine(findings.iter_mut());
    findings
        .iter()
        .find_map(|finding| finding.planner_command.clone().filter(|command| !command.flags.is_empty()))
}

fn hint(finding: &Finding, tense: Tense) -> Option<String> {
    let rule = match finding.code {
        _ if !finding.is_error() => return None,
        Code::ForbiddenZone | Code::OutOfScope => {
            "do the work within what the mission allows, or ask the person"
        }
        Code::MissionRequired => "this file needs a mission",
        Code::LawTampered | Code::MissionTampered | Code::ContractTampered => {
            "only a Planner changes the rules, so tell the person what you need"
        }
        Code::EvidenceRemoved => "the evidence that is there must stay",
        _ => return None,
    };
    Some(match tense {
        Tense::BeforeTheEdit => rule.to_owned(),
        Tense::AfterTheChange => format!(
            "{rule}; if you made this change, take back what you did and nothing else, since the file may also hold the \
            person's work; if you did not, leave it and tell them"
        ),
    })
}
