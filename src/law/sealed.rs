//! What a stamp seals, compared as data so that reformatting is free.

use serde_json::{Map, Value};

use super::allowance::Allowance;
use super::contract::Contract;
use super::mission::Mission;
use super::paths::PathSet;
use super::{digest, document, interrogation};
use crate::finding::{Code, Finding, ResealCommand, planner_only};
use crate::law::mission::MissionFile;
use crate::text;

/// Everything but the evidence. The contract's digest is left out, as it follows from the contract.
pub(super) fn sealed(mission: &Mission) -> Map<String, Value> {
    let plain = Mission {
        format_version: None,
        gate_success_substring: (mission.gate_success_substring.clone()).filter(|s| !s.is_empty()),
        contract: mission.contract.as_ref().map(Contract::normalised),
        contract_sha256: None,
        ..mission.clone()
    };
    let mut fields = digest::data(&plain).as_object().cloned().unwrap_or_default();
    let rows = mission.trace_rows.iter().map(|row| row.dod_id.as_str());
    fields.insert("trace_rows".to_owned(), rows.collect());
    // An Executor may add rows, but no criteria: a reader would take them for the Planner's.
    let mut criteria = mission.criteria();
    if !criteria.is_empty() {
        criteria.sort_by(|one, other| one["dod_id"].as_str().cmp(&other["dod_id"].as_str()));
        fields.insert("criteria".to_owned(), criteria.into());
    }
    fields
}

/// What two versions are compared by. The intent comment is not in [`sealed`], because approvals have
/// always digested it apart from the fields.
fn compared(mission: &Mission) -> Map<String, Value> {
    let mut fields = sealed(mission);
    if let Some(comment) = &mission.intent_comment {
        fields.insert("intent".to_owned(), comment.as_str().into());
    }
    fields
}

/// The definition-of-done items of `approved` that `actual` no longer has.
pub fn missing_rows<'m>(approved: &'m Mission, actual: &Mission) -> Vec<&'m str> {
    let mut present: Vec<&str> = actual.trace_rows.iter().map(|row| &*row.dod_id).collect();
    let required = approved.trace_rows.iter().map(|row| &*row.dod_id);
    required
        .filter(|id| {
            let found = present.iter().position(|other| other == id);
            found.map(|index| present.swap_remove(index)).is_none()
        })
        .collect()
}

/// The top-level keys in which `actual` departs from `approved`. Rows may be added.
pub fn broken_keys(approved: &Mission, actual: &Mission) -> Vec<String> {
    let (old, new) = (compared(approved), compared(actual));
    let added = new.keys().filter(|key| !old.contains_key(*key));
    (old.keys().chain(added))
        .filter(|&key| match key.as_str() {
            "trace_rows" => !missing_rows(approved, actual).is_empty(),
            _ => old.get(key) != new.get(key),
        })
        .cloned()
        .collect()
}

/// The sealed fields that differ, as lines of a diff. With `only`, just that key.
pub fn difference(old: &Mission, new: &Mission, only: Option<&str>) -> Vec<String> {
    let render = |mission| {
        let fields = compared(mission).into_iter().filter(|(key, _)| only.is_none_or(|only| key == only));
        String::from_iter(fields.map(|(key, value)| keyed_lines(&key, &value)))
    };
    text::diff(&render(old), &render(new))
}

/// Each line begins with its whole key. In a diff, the dash of a YAML list would read as a removal, and the list's name
/// would be out of sight.
fn keyed_lines(key: &str, value: &Value) -> String {
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| keyed_lines(key, item)).collect(),
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().map(|(name, value)| keyed_lines(&format!("{key}.{name}"), value)).collect()
        }
        _ => document::to_yaml(value).lines().map(|line| format!("{key}: {line}\n")).collect(),
    }
}

/// Whether `new` may let through something that `old` would not.
pub fn loosens(old: &Mission, new: &Mission) -> bool {
    fn keeps_all<T: PartialEq>(earlier: &[T], later: &[T]) -> bool {
        earlier.iter().all(|item| later.contains(item))
    }
    let is_no_looser = |key: &String| match key.as_str() {
        "contract" | "interrogation" | "interrogation_sha256" | "declared_paths" | "gate_adapter" => true,
        "prove" => new.prove,
        "allow_duplicate" => !new.allow_duplicate,
        "holdout" => old.holdout.is_none(),
        "gate_success_substring" => {
            let [old, new] = [old, new].map(|it| it.gate_success_substring.as_deref().unwrap_or_default());
            new.contains(old)
        }
        "depends_on" => keeps_all(&old.depends_on, &new.depends_on),
        "criteria" => keeps_all(&old.criteria(), &new.criteria()),
        "may_change_tests" => keeps_all(&new.may_change_tests, &old.may_change_tests),
        "allow_paths" => keeps_all(&new.allow_paths, &old.allow_paths),
        "allow_imports" => keeps_all(&new.allow_imports, &old.allow_imports),
        _ => false,
    };
    if !broken_keys(old, new).iter().all(is_no_looser) {
        return true;
    }
    let (old, new) = match (&old.contract, &new.contract) {
        (Some(old), Some(new)) => (old.normalised(), new.normalised()),
        (old, _) => return old.is_some(),
    };
    let all_covered = |paths: &[String], by: &[String]| {
        PathSet::new(by).is_ok_and(|set| paths.iter().all(|path| set.covers_pattern(path)))
    };
    // For roots and allowlists, empty means no limit.
    let narrows =
        |old: &[String], new: &[String], within: bool| old.is_empty() || (!new.is_empty() && within);
    let roots_within = all_covered(&new.tmvc_roots, &old.tmvc_roots);
    let allowed_within = keeps_all(&new.allowed_imports, &old.allowed_imports);
    !(narrows(&old.tmvc_roots, &new.tmvc_roots, roots_within)
        && narrows(&old.allowed_imports, &new.allowed_imports, allowed_within)
        && all_covered(&old.forbidden_zones, &new.forbidden_zones)
        && keeps_all(&old.banned_imports, &new.banned_imports)
        && (old.allow_dynamic_specifiers || !new.allow_dynamic_specifiers)
        && (new.strict_relative_imports || !old.strict_relative_imports))
}

/// The paths and imports that `new` allows besides those of `old`, if it differs in nothing else.
pub fn newly_allowed(old: &Mission, new: &Mission) -> Option<Allowance> {
    let is_allowance = |key: &String| matches!(key.as_str(), "allow_paths" | "allow_imports");
    let paths = new.allow_paths.iter().filter(|path| !old.allow_paths.contains(path));
    let imports = new.allow_imports.iter().filter(|name| !old.allow_imports.contains(name));
    let added =
        Allowance { paths: paths.cloned().collect(), imports: imports.cloned().collect(), tests: Vec::new() };
    (!added.is_empty() && broken_keys(old, new).iter().all(is_allowance)).then_some(added)
}

/// A finding about an edit that a reseal would approve. The edit may be one that widens the mission, so
/// only a Planner is told the command.
pub fn unapproved_edit(code: Code, message: String, file: &MissionFile) -> Finding {
    let command = ResealCommand { mission: text::shell_word(&file.path), flags: Vec::new() };
    Finding::new(code, message, "undo the edit, or ask a Planner to approve it").allowed_by(Some(command))
}

fn same_digest(stored: &Option<String>, actual: Option<String>) -> bool {
    stored.as_ref().map(|digest| digest.to_ascii_lowercase()) == actual
}

pub fn contract_digest_problem(file: &MissionFile) -> Option<Finding> {
    let mission = &file.mission;
    if same_digest(&mission.contract_sha256, mission.contract_digest()) {
        return None;
    }
    let (message, key) = match (&mission.contract, &mission.contract_sha256) {
        (None, _) => ("has a `contract_sha256` but no contract", "contract_sha256"),
        (_, None) => ("has a contract but no `contract_sha256`", "contract"),
        _ => ("has a contract that does not match its `contract_sha256`", "contract_sha256"),
    };
    let message = format!("{} {message}", file.id());
    Some(unapproved_edit(Code::ContractTampered, message, file).at(file.key(key)))
}

pub fn interrogation_problems(file: &MissionFile) -> Vec<Finding> {
    let mission = &file.mission;
    let stubs =
        (mission.interrogation.iter()).filter(|row| interrogation::is_placeholder(&row.operator_answer));
    let mut problems: Vec<Finding> = stubs
        .map(|row| {
            let message = format!("the answer to finding {} is a placeholder", row.finding_id);
            let reseal = planner_only(format_args!("gantry legislate --reseal {} --commit", file.id()));
            let hint = format!("ask a Planner to write the real answer, and to approve it with {reseal}");
            let place = crate::finding::Location::find(&file.path, &file.text, &row.finding_id);
            Finding::new(Code::InterrogationStub, message, hint).at(place)
        })
        .collect();
    let stored = &mission.interrogation_sha256;
    if !same_digest(stored, mission.interrogation_digest())
        && !same_digest(stored, Some(interrogation::digest(&mission.interrogation)))
    {
        let message = format!("the answers of {} do not match `interrogation_sha256`", file.id());
        let finding = unapproved_edit(Code::InterrogationMismatch, message, file);
        problems.push(finding.at(file.key("interrogation_sha256")));
    }
    problems
}
