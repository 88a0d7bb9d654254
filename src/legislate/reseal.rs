//! Widens a mission, and brings its digests up to date after a Planner's edit.

use std::path::Path;

use super::draft;
use crate::authority::ActiveMission;
use crate::finding::{Code, Finding, Result, fail};
use crate::git::Snapshot;
use crate::law::allowance::Allowance;
use crate::law::catalog;
use crate::law::markdown::RESEAL_MARK as MARK;
use crate::law::mission::{Mission, MissionFile, TraceRow};
use crate::law::scope::Scope;
use crate::law::{Law, disk, mission_edit, sealed};
use crate::text;
use crate::verify::ChangeContext;

const COMMENT: &str = "# Resealed ";

pub struct Resealed {
    pub file: MissionFile,
    /// How the sealed fields differ from the last approved version, if there is one.
    pub difference: Option<Vec<String>>,
    /// The paths and imports that it gains, if nothing else differs.
    pub newly_allowed: Option<Allowance>,
    /// The mission was closed, so its rows wait for new evidence.
    pub reopened: bool,
}

impl Resealed {
    /// With `fresh`, the file changes even if its content does not, since a stamp must modify it.
    pub fn write(&self, root: &Path, fresh: bool) -> Result<()> {
        disk::edit_mission(root, &self.file.path, |on_disk| {
            let text = mission_edit::rewrite(on_disk, &self.file.mission)?;
            Ok(if fresh { mark(&text, crate::law::mission::is_yaml(&self.file.path)) } else { text })
        })
    }
}

/// Works out the mission's next version, and writes nothing. With `fresh`, that is to be stamped.
pub fn plan(
    files: &Snapshot,
    law: &Law,
    file: &MissionFile,
    standing: Option<&ActiveMission>,
    allowance: &Allowance,
    fresh: bool,
) -> Result<Resealed> {
    let reopened = fresh && standing.is_some_and(|active| active.closed.is_some());
    let mut mission = Mission {
        contract_sha256: file.mission.contract_digest(),
        interrogation_sha256: file.mission.interrogation_digest(),
        ..file.mission.clone()
    };
    let earlier = match (standing, files.repo.resolve("HEAD")?) {
        (Some(active), _) => active.as_seen.clone(),
        (None, Some(head)) => catalog::read_if_valid(&files.repo.snapshot(head)?, &file.path)?,
        (None, None) => None,
    };
    if !allowance.is_empty() {
        require_yaml(file)?;
        draft::give(allowance, &mut mission, law)?;
        if let Some(earlier) = earlier.as_ref().filter(|_| fresh) {
            require_no_other_edit(earlier, &mission, allowance)?;
        }
    }
    if reopened {
        mission.trace_rows = mission.trace_rows.iter().map(TraceRow::without_evidence).collect();
        if mission.trace_rows.is_empty() {
            mission.trace_rows.push(TraceRow::placeholder("1"));
        }
    }
    let stubs =
        sealed::interrogation_problems(file).into_iter().filter(|f| f.code == Code::InterrogationStub);
    let widened = MissionFile { mission: mission.clone(), ..file.clone() };
    if let Some(problem) = Scope::of(&widened, law)?.first_error().into_iter().chain(stubs).next() {
        return problem.stop();
    }

    Ok(Resealed {
        newly_allowed: (earlier.as_ref())
            .and_then(|earlier| sealed::newly_allowed(&earlier.mission, &mission)),
        difference: earlier.map(|earlier| sealed::difference(&earlier.mission, &mission, None)),
        file: MissionFile { mission, ..file.clone() },
        reopened,
    })
}

fn require_yaml(file: &MissionFile) -> Result<()> {
    if crate::law::mission::is_yaml(&file.path) {
        return Ok(());
    }
    let message = format!("{} is a Markdown mission, which cannot be widened", file.path);
    fail(Code::InvalidArgument, message, "write the mission as YAML, with `gantry legislate`")
}

/// A Planner who runs a finding's command means to approve what it names, and not whatever else an agent
/// has written into the mission.
fn require_no_other_edit(approved: &MissionFile, widened: &Mission, allowance: &Allowance) -> Result<()> {
    let mut expected = approved.mission.clone();
    allowance.give_to(&mut expected);
    if sealed::broken_keys(&expected, widened).is_empty() {
        return Ok(());
    }
    let message =
        format!("{} has other edits that no Planner has approved, so it was not widened", approved.id());
    let hint =
        "undo them; if they are meant, a Planner first approves them with `--reseal` and `--commit` alone";
    let finding = Finding::new(Code::MissionTampered, message, hint).in_file(&approved.path);
    finding.with_detail(sealed::difference(&expected, widened, None)).stop()
}

/// How verify sees the mission now. Resealing cures so much that it must work where that fails.
pub fn standing(change: Result<ChangeContext>) -> Option<ActiveMission> {
    change.and_then(|change| change.authority.sole_mission()).ok()
}

/// Puts a comment first in the file, in place of the one from the last time.
fn mark(text: &str, is_yaml: bool) -> String {
    let newline = text::line_end_of(text);
    let stamp = format!("{} ({:04x})", text::now(), fastrand::u16(..));
    let rest: String = (text.split_inclusive('\n'))
        .filter(|line| !line.starts_with(COMMENT) && !line.starts_with(MARK))
        .collect();
    match is_yaml {
        true => format!("{COMMENT}{stamp}{newline}{rest}"),
        // Markdown's front matter must stay first.
        false => format!("{}{newline}{newline}{MARK}{stamp} -->{newline}", rest.trim_end()),
    }
}
