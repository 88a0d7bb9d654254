//! Which gates judge a change that has no mission.

use super::{ChangeContext, StandingGate};
use crate::ecosystem::usual;
use crate::finding::Result;
use crate::gate::{Gate, GateRun};
use crate::git::Snapshot;
use crate::law::Law;
use crate::law::paths::PathSet;
use crate::suite::Suite;

#[derive(Debug, Clone)]
pub struct ChosenGate {
    pub gate: Gate,
    /// Where the command comes from, such as "from the config".
    pub origin: &'static str,
    pub run: Option<GateRun>,
}

/// `None` if the change calls for no gate, and empty if it does and none is known.
pub fn choose(change: &ChangeContext, asked: &StandingGate) -> Result<Option<Vec<ChosenGate>>> {
    let (authority, law) = (&change.authority, &change.authority.law);
    let (mut commands, origin) = match asked {
        StandingGate::LeftToCaller => return Ok(None),
        _ if change.work()?.is_empty() => return Ok(None),
        StandingGate::Given(command) => (vec![command.clone()], "from --gate-command"),
        StandingGate::Found => of_project(authority.is_governed.then_some(law), &authority.at_merge_base)?,
    };
    if authority.is_governed && [FROM_MANIFEST, FROM_FILES].contains(&origin) {
        let paths = touched_test_files(change, &commands)?;
        if paths.is_empty() {
            return Ok(None);
        } else if origin == FROM_MANIFEST {
            commands = gates_of_skills(law, Some(&paths))?;
        }
    }
    let chosen = commands.iter().enumerate().map(|(index, command)| {
        let name = if index == 0 { "gate".to_owned() } else { format!("gate-{}", index + 1) };
        ChosenGate { gate: Gate::plain(&name, command), origin, run: None }
    });
    Ok(Some(chosen.collect()))
}

const FROM_MANIFEST: &str = "from the manifest";
const FROM_FILES: &str = "found from the base's files";

/// The gates of a whole project, and where they come from.
pub fn of_project(law: Option<&Law>, files: &Snapshot) -> Result<(Vec<String>, &'static str)> {
    if let Some(command) =
        law.and_then(|law| law.config.gate_command.as_ref()).filter(|it| !it.trim().is_empty())
    {
        return Ok((vec![command.clone()], "from the config"));
    }
    match law.map(|law| gates_of_skills(law, None)).transpose()? {
        Some(commands) if !commands.is_empty() => Ok((commands, FROM_MANIFEST)),
        _ => Ok((Vec::from_iter(usual::gate(files)?), FROM_FILES)),
    }
}

fn touched_test_files<'c>(change: &'c ChangeContext, commands: &[String]) -> Result<Vec<&'c str>> {
    let (old, new) = (&change.authority.at_merge_base, &change.authority.subject);
    let commands = Vec::from_iter(commands.iter().map(String::as_str));
    let suite = Suite::new(&change.authority.law.manifest.test_paths, &commands, [old, new])?;
    let mut paths = Vec::new();
    for file in change.work()? {
        paths.extend(suite.touched_by(file, old, new)?.map(|_| &*file.path));
    }
    Ok(paths)
}

/// The gate of each skill, or of each that holds one of `paths`. A file in no skill, such as a runner's settings, may
/// bear on any.
fn gates_of_skills(law: &Law, paths: Option<&[&str]>) -> Result<Vec<String>> {
    let skills = Vec::from_iter(law.manifest.skills.values().filter(|it| !it.gate_commands.is_empty()));
    let roots = skills.iter().map(|skill| PathSet::new(&skill.tmvc_roots)).collect::<Result<Vec<_>>>()?;
    let paths = paths.filter(|paths| paths.iter().all(|path| roots.iter().any(|roots| roots.covers(path))));
    let is_concerned =
        |roots: &PathSet| paths.is_none_or(|paths| paths.iter().any(|path| roots.covers(path)));
    let concerned = skills.iter().zip(&roots).filter(|(_, roots)| is_concerned(roots));
    Ok(indexmap::IndexSet::<String>::from_iter(concerned.map(|(skill, _)| skill.gate_commands[0].clone()))
        .into_iter()
        .collect())
}
