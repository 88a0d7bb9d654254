//! A new mission, from an intent to the text of its file.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::interrogation::Interrogation;
use super::order::Order;
use super::order::tidy;
use super::routing;
use crate::finding::{Code, Finding, Location, Result, fail};
use crate::git::{Lock, Oid, Repo, Snapshot};
use crate::law::allowance::Allowance;
use crate::law::catalog::{self, Catalog};
use crate::law::contract::Contract;
use crate::law::mission::{self, Mission, MissionFile, MissionId};
use crate::law::mistakes;
use crate::law::mistakes::entries::{self, Holds};
use crate::law::naming::NamedMissions;
use crate::law::scope::Scope;
use crate::law::{Law, disk, document, layout};
use crate::text;
use crate::verify::widening;

/// Works out the mission's file, and writes nothing. Every gap must have its answer.
pub fn draft(files: &Snapshot, law: &Law, order: &Order) -> Result<MissionFile> {
    // What no answer could mend is refused before anything is asked.
    let outline = outline(files, law, order)?;
    let interrogation = Interrogation::of(files, law, order)?;
    interrogation.require_clear()?;
    let mut mission = Mission {
        interrogation: interrogation.rows,
        declared_paths: interrogation.declared_paths,
        ..outline.mission
    };
    mission.interrogation_sha256 = mission.interrogation_digest();
    file_of(&outline.path, &mission)
}

/// One process's turn to legislate. Whoever comes next sees the mission that this one wrote, so that
/// two never take the same id.
pub struct LegislationLock<'r> {
    /// The work tree as it was when the turn began, and the commit under it.
    pub files: Snapshot<'r>,
    pub head: Option<Oid>,
    _lock: Lock,
}

impl<'r> LegislationLock<'r> {
    pub fn wait(repo: &'r Repo) -> Result<Self> {
        let lock = repo.wait_for_lock("legislate")?;
        let (files, head) = repo.work_tree()?;
        Ok(Self { files, head, _lock: lock })
    }

    /// Writes a mission that was drafted from this turn's `files`.
    pub fn write(&self, file: &MissionFile) -> Result<()> {
        disk::write(self.files.repo.root()?, &file.path, &file.text)
    }
}

/// What has no effect in the law or in this mission, for the Planner to see before approving it.
pub fn warnings(files: &Snapshot, law: &Law, file: &MissionFile) -> Result<Vec<Finding>> {
    let own = Scope::of(file, law)?.problems.into_iter().filter(|problem| !problem.is_error());
    Ok([mistakes::in_law(files, law)?, own.collect(), mistakes::missed_zones(file, files)?].concat())
}

/// A stamp holds only the mission. If that leans on an edit to the manifest which is not committed, verify
/// will refuse it.
pub fn uncommitted_law(turn: &LegislationLock, file: &MissionFile) -> Result<Option<Finding>> {
    let Some(manifest) = turn.files.uncommitted().find(|path| path.starts_with(layout::MANIFEST)) else {
        return Ok(None);
    };
    let Some(head) = turn.head else { return Ok(None) };
    // Where no law is committed yet, the stamp takes it along.
    let Ok(committed) = Law::read(&turn.files.repo.snapshot(head)?) else { return Ok(None) };
    let warning = |problem: Finding| {
        let message = format!("{manifest} is not committed, and without its edits {}", problem.message);
        let hint = format!("commit it by itself: `git commit -m 'Amend the manifest' -- {manifest}`");
        Finding::new(problem.code, message, hint).in_file(manifest).into_warning()
    };
    Ok(Scope::of(file, &committed)?.first_error().map(warning))
}

fn file_of(path: &str, mission: &Mission) -> Result<MissionFile> {
    MissionFile::parse(path, document::to_yaml(mission))
}

/// The mission without its interrogation.
pub fn outline(files: &Snapshot, law: &Law, order: &Order) -> Result<MissionFile> {
    law.require_policy()?;
    files.repo.learn_secrets();
    let (line, intent) = (order.intent_line()?, tidy(&order.intent));
    let id = choose_id(files, order)?;
    let skill_key = routing::require_skill(&law.manifest, &line, order.skill_key.as_deref())?;
    let default_gate = law.manifest.skill(&skill_key)?.gate_commands.first();
    let gate = order.gate_command.as_ref().or(default_gate).filter(|gate| !gate.trim().is_empty());
    let Some(gate) = gate else {
        let message = format!("the mission needs a gate, and skill `{skill_key}` has no default");
        return fail(
            Code::InvalidArgument,
            message,
            "pass the command that must succeed: `--gate-command \"npm test\"`",
        );
    };
    let mut mission = Mission {
        intent: Some(intent),
        trace_rows: order.rows()?,
        gate_success_substring: order.gate_success_substring.clone().filter(|text| !text.is_empty()),
        gate_adapter: order.gate_adapter,
        prove: order.prove,
        contract: order.contract.as_ref().map(Contract::normalised),
        holdout: order.holdout.clone(),
        allow_duplicate: order.allow_duplicate,
        ..Mission::new(id, skill_key, gate.clone())
    };
    mission.contract_sha256 = mission.contract_digest();
    give(&order.allowance, &mut mission, law)?;

    let name = slug(mission.intent.as_deref().and_then(mission::title_of).unwrap_or(&line));
    let path = order.out.clone().unwrap_or_else(|| format!("{}/{id}.{name}.yaml", layout::MISSIONS));
    if !catalog::is_mission_path(&path) || !mission::is_yaml(&path) {
        let message = format!("{path} is not a .yaml file under {}/", layout::MISSIONS);
        return fail(Code::InvalidArgument, message, "choose another `--out`, or leave it out");
    }
    if files.repo.root()?.join(&path).symlink_metadata().is_ok() {
        return fail(
            Code::InvalidArgument,
            format!("{path} exists already"),
            "choose another file with `--out`",
        );
    }
    let file = file_of(&path, &mission)?;
    match Scope::of(&file, law)?.first_error() {
        // The file is not written, so there is nothing to point at.
        Some(problem) => fail(problem.code, problem.message, problem.hint),
        None => Ok(file),
    }
}

/// Widens a mission. Its paths are judged with the rest of its scope.
pub(super) fn give(allowance: &Allowance, mission: &mut Mission, law: &Law) -> Result<()> {
    for name in &allowance.imports {
        if name.trim().is_empty() {
            return fail(Code::InvalidArgument, "an import to allow is empty", "name the package");
        }
        if let Some(ban) = widening::lasting_ban(name, mission, law)? {
            let message = format!("`{name}` cannot be allowed: it falls under the ban on `{ban}`");
            let hint = "a ban of the skill or the org policy holds for every mission; one of the contract is lifted by its exact name";
            return fail(Code::ImportBanned, message, hint);
        }
    }
    allowance.give_to(mission);
    Ok(())
}

/// What a contract file holds.
pub struct Terms {
    pub contract: Contract,
    pub allow_paths: Vec<String>,
}

/// A contract on its own, or under a `contract:` key, beside which a proposal may have put `allow_paths`.
pub fn parse_contract(path: &str, text: &str) -> Result<Terms> {
    #[derive(Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Wrapped {
        contract: Contract,
        #[serde(default, deserialize_with = "document::list")]
        allow_paths: Vec<String>,
        #[serde(default, rename = "contract_sha256")]
        #[schemars(with = "String")]
        _digest: IgnoredAny,
    }
    let data: serde_json::Value = document::parse(path, text, Code::ParseError)?;
    if data.is_null() {
        return fail(
            Code::ParseError,
            format!("{path} is empty"),
            "write the contract in it, or leave `--contract-file` out",
        );
    }
    let (contract, allow_paths): (Contract, _) = match data.get("contract") {
        Some(_) => {
            let wrapped: Wrapped = document::parse_format(path, text, Code::ParseError)?;
            (wrapped.contract, wrapped.allow_paths)
        }
        None => (document::parse_format(path, text, Code::ParseError)?, Vec::new()),
    };
    // Sealed like this, the entry would match nothing. Other slips get a warning once the mission is drafted.
    for (_, holds, list) in entries::lists_of(&contract) {
        for entry in list {
            if let Some(slip) = entries::slip_in(entry, holds).filter(|slip| slip.is_several_entries())
                && entry.contains(if holds == Holds::Modules { "," } else { ", " })
            {
                let finding =
                    Finding::new(Code::ParseError, format!("{path}: `{entry}` {}", slip.what), slip.hint);
                return finding.at(Location::find(path, text, entry)).stop();
            }
        }
    }
    Ok(Terms { contract, allow_paths })
}

pub fn slug(intent: &str) -> String {
    const LONGEST: usize = 48;
    match text::slug(intent) {
        slug if slug.is_empty() => "mission".to_owned(),
        slug => slug.chars().take(LONGEST).collect(),
    }
}

pub(super) fn choose_id(files: &Snapshot, order: &Order) -> Result<MissionId> {
    /// OpenGantry numbers its own upgrade missions from here.
    const RESERVED: u16 = 9000;
    let (repo, catalog) = (files.repo, Catalog::default());
    let mut missions = catalog.list(files)?;
    if let Some(default) = repo.default_branch()? {
        missions.extend(catalog.list(&repo.snapshot(default.id)?)?);
    }
    // A file too broken to read still holds the id in its name.
    let id_of = |(path, id): &(String, Option<MissionId>)| id.or_else(|| MissionId::of_file_name(path));
    if let Some(id) = order.id {
        return match missions.iter().find(|mission| id_of(mission) == Some(id)) {
            Some((path, _)) if !order.allow_duplicate => fail(
                Code::DuplicateMission,
                format!("{id} is a duplicate: {path} has that id"),
                "leave `--msn` out to take the next free id; `--allow-duplicate` is for migrations",
            ),
            _ => Ok(id),
        };
    }
    let mut used: BTreeSet<MissionId> = missions.iter().filter_map(id_of).collect();
    for message in repo.messages_with("MSN-")? {
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        used.extend(NamedMissions::in_message(subject, body).missions());
    }
    // A squash may drop the messages, and a finished mission's file may be removed.
    used.extend(
        repo.paths_ever_in(layout::MISSIONS)?.iter().filter_map(|path| MissionId::of_file_name(path)),
    );
    // Another work tree of this clone may hold a mission that is not committed yet.
    for work_tree in repo.other_work_trees()? {
        let names = std::fs::read_dir(work_tree.join(layout::MISSIONS)).into_iter().flatten().flatten();
        used.extend(names.filter_map(|name| MissionId::of_file_name(name.file_name().to_str()?)));
    }
    let last = used.range(..MissionId(RESERVED)).next_back().map_or(0, |id| id.0);
    match (last + 1..=9999).chain(1..last).map(MissionId).find(|id| !used.contains(id)) {
        Some(id) => Ok(id),
        None => fail(
            Code::DuplicateMission,
            "every mission id is taken",
            "reuse one with `--msn` and `--allow-duplicate`",
        ),
    }
}
