//! A new mission, from an intent to the text of its file.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::finding::{Code, Finding, Location, Result, fail};
use crate::git::Snapshot;
use crate::law::catalog::{self, Catalog};
use crate::law::contract::Contract;
use crate::law::manifest::Manifest;
use crate::law::mission::{self, Adapter, INTENT_COMMENT, Mission, MissionFile, MissionId, TraceRow};
use crate::law::scope::Scope;
use crate::law::{Law, document, layout};
use crate::text;

/// What the Planner asks for. What is left out comes from the manifest.
#[derive(Debug, Clone, Default)]
pub struct Order {
    pub intent: String,
    pub id: Option<MissionId>,
    pub skill_key: Option<String>,
    pub gate_command: Option<String>,
    pub gate_success_substring: Option<String>,
    pub gate_adapter: Adapter,
    pub contract: Option<Contract>,
    pub allow_duplicate: bool,
    /// From the top of the repository.
    pub out: Option<String>,
}

/// Works out the mission's file, and writes nothing.
pub fn draft(files: &Snapshot, law: &Law, order: &Order) -> Result<MissionFile> {
    let intent = text::printable(&text::collapse_whitespace(&order.intent));
    if intent.is_empty() {
        return fail(
            Code::InvalidArgument,
            "the intent is empty",
            "say what the work is: `gantry legislate \"Fix the login spinner\"`",
        );
    }
    let id = choose_id(files, order)?;
    let skill_key = choose_skill(&law.manifest, order)?;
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
        trace_rows: vec![TraceRow::placeholder("1")],
        gate_success_substring: order.gate_success_substring.clone().filter(|text| !text.is_empty()),
        gate_adapter: order.gate_adapter,
        contract: order.contract.as_ref().map(Contract::normalised),
        ..Mission::new(id, skill_key, gate.clone())
    };
    mission.contract_sha256 = mission.contract_digest();

    let path =
        (order.out.clone()).unwrap_or_else(|| format!("{}/{id}.{}.yaml", layout::MISSIONS, slug(&intent)));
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
    let file =
        MissionFile::parse(&path, format!("{INTENT_COMMENT}{intent}\n{}", document::to_yaml(&mission)))?;
    match Scope::of(&file, law)?.problems.into_iter().next() {
        // The file is not written, so there is nothing to point at.
        Some(problem) => fail(problem.code, problem.message, problem.hint),
        None => Ok(file),
    }
}

/// A contract on its own, or under a `contract:` key.
pub fn parse_contract(path: &str, text: &str) -> Result<Contract> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wrapped {
        contract: Contract,
        #[serde(default, rename = "contract_sha256")]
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
    let contract: Contract = match data.get("contract") {
        Some(_) => document::parse::<Wrapped>(path, text, Code::ParseError)?.contract,
        None => document::parse(path, text, Code::ParseError)?,
    };
    // Sealed like this, the entry would match nothing.
    let is_list = |entry: &str| {
        entry.trim().contains([' ', ','])
            && entry.chars().all(|c| c.is_alphanumeric() || "@/:._-*, ".contains(c))
    };
    let imports = contract.allowed_imports.iter().chain(&contract.banned_imports);
    let paths = contract.tmvc_roots.iter().chain(&contract.forbidden_zones);
    match imports.filter(|name| is_list(name)).chain(paths.filter(|path| path.contains(", "))).next() {
        Some(entry) => {
            let message = format!("{path}: `{entry}` looks like several entries in one");
            Finding::new(Code::ParseError, message, "write a list as [a, b], or with one `- ` a line")
                .at(Location::find(path, text, entry))
                .stop()
        }
        None => Ok(contract),
    }
}

pub fn slug(intent: &str) -> String {
    const LONGEST: usize = 48;
    let lower = intent.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    match words.join("-") {
        slug if slug.is_empty() => "mission".to_owned(),
        slug => slug.chars().take(LONGEST).collect(),
    }
}

fn choose_id(files: &Snapshot, order: &Order) -> Result<MissionId> {
    /// OpenGantry numbers its own upgrade missions from here.
    const RESERVED: u16 = 9000;
    let (repo, catalog) = (files.repo, Catalog::default());
    let mut missions = catalog.list(files)?;
    if let Some(default) = repo.default_branch()? {
        missions.extend(catalog.list(&repo.snapshot(default.id)?)?);
    }
    // A file too broken to read still holds the id in its name.
    let id_of = |(path, id): &(String, Option<MissionId>)| {
        id.or_else(|| path.rsplit('/').next()?.get(..8)?.parse().ok())
    };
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
    used.extend(repo.subjects_starting("[MSN-")?.iter().filter_map(|subject| MissionId::of_subject(subject)));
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

/// The skills that the intent names as a whole word: the key, or its part before the first hyphen.
pub fn skills_named<'m>(manifest: &'m Manifest, intent: &str) -> Vec<&'m str> {
    let words = |text: &str| {
        let lower = text.to_lowercase();
        format!(" {} ", lower.split(|c: char| !c.is_alphanumeric()).collect::<Vec<_>>().join(" "))
    };
    let intent = words(intent);
    let named = |part: fn(&str) -> &str| -> Vec<&str> {
        (manifest.skills.keys().map(String::as_str))
            .filter(|key| intent.contains(&words(part(key))))
            .collect()
    };
    match named(|key| key) {
        exact if exact.is_empty() => named(|key| key.split('-').next().unwrap_or(key)),
        exact => exact,
    }
}

fn choose_skill(manifest: &Manifest, order: &Order) -> Result<String> {
    if let Some(key) = &order.skill_key {
        return Ok(key.clone());
    }
    let all: Vec<&str> = manifest.skills.keys().map(String::as_str).collect();
    match (&all[..], &skills_named(manifest, &order.intent)[..]) {
        ([key], _) | (_, [key]) => Ok((*key).to_owned()),
        _ => fail(
            Code::InvalidArgument,
            "the intent does not say which skill the work belongs to",
            format!("pass `--skill-key` with one of: {}", text::list(&all)),
        ),
    }
}
