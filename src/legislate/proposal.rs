//! A contract worked out from the repository, with a reason for each line. The same input always
//! gives the same proposal.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::draft::Order;
use super::{routing, survey};
use crate::finding::{Code, Finding, Result};
use crate::gate;
use crate::git::Snapshot;
use crate::imports;
use crate::law::architecture::Architecture;
use crate::law::contract::{Contract, normalise_paths};
use crate::law::manifest::{Skill, Tier};
use crate::law::mission::{Mission, MissionFile, MissionId};
use crate::law::paths::{PathSet, alternatives, clean};
use crate::law::scope::Scope;
use crate::law::{Law, document};

/// Entries, and the reason for each.
type Lines = BTreeMap<String, String>;

pub struct Proposal {
    pub skill_key: String,
    pub skill_reason: String,
    pub gate: Option<String>,
    pub contract: Contract,
    lists: [(&'static str, Lines); 4],
    /// Where the code already breaks the contract.
    pub warnings: Vec<Finding>,
}

pub fn propose(files: &Snapshot, law: &Law, order: &Order) -> Result<Proposal> {
    order.intent_line()?;
    law.require_policy()?;
    let (skill_key, skill_reason) = match &order.skill_key {
        Some(key) => (key.clone(), "it was asked for".to_owned()),
        None => {
            let mut guess = routing::preflight(files, law, &order.intent, &order.paths)?;
            (guess.skill_key.unwrap_or_default(), guess.rationale.remove(0))
        }
    };
    let skill = law.manifest.skill(&skill_key)?;
    let mut zones = standing_zones(law, &skill_key, skill);
    let roots = roots(files, order, &skill_key, skill, &zones)?;
    let root_list = keys(&roots);
    let gate = match &order.gate_command {
        Some(gate) => Some(gate.clone()),
        None => best_gate(skill, &root_list).or(survey::gate(files)?),
    };
    // A zone may lie inside a root, but no root inside a zone.
    let spares_roots = |zone: &String| {
        PathSet::ignoring_case(std::slice::from_ref(zone)).is_ok_and(|set| {
            !root_list.iter().flat_map(|root| alternatives(root)).any(|root| set.covers(&root))
        })
    };
    let reach = PathSet::new(&root_list)?;
    let risky = law.manifest.path_risks.iter().filter(|(path, tier)| {
        **tier == Tier::Three && !alternatives(path).iter().any(|path| reach.reaches_into(path))
    });
    let risky = risky.map(|(path, _)| (path.clone(), "the manifest rates it Tier-3".to_owned()));
    let scripts = gate_scripts(files, gate.as_deref().unwrap_or_default())?
        .into_iter()
        .map(|path| (path, "it decides what the gate runs".to_owned()));
    for (zone, reason) in risky.chain(scripts).filter(|(zone, _)| spares_roots(zone)) {
        zones.entry(zone).or_insert(reason);
    }

    let [allowed, banned] = import_lists(files, law, skill, &root_list, &keys(&zones))?;
    let contract = Contract {
        tmvc_roots: root_list,
        forbidden_zones: keys(&zones),
        allowed_imports: keys(&allowed),
        banned_imports: keys(&banned),
        ..Contract::default()
    }
    .normalised();
    let mut warnings = breaches(files, law, &skill_key, &contract)?;
    for path in order.paths.iter().filter(|path| !reach.is_empty() && !reach.covers(&clean(path))) {
        let message = format!("{path} is left out, since skill {skill_key} may not edit it");
        warnings.push(
            Finding::new(Code::ScopeEscape, message, "choose another skill with `--skill-key`")
                .into_warning(),
        );
    }
    Ok(Proposal {
        warnings,
        lists: [
            ("tmvc_roots", roots),
            ("forbidden_zones", zones),
            ("allowed_imports", allowed),
            ("banned_imports", banned),
        ],
        skill_key,
        skill_reason,
        gate,
        contract,
    })
}

fn keys(lines: &Lines) -> Vec<String> {
    lines.keys().cloned().collect()
}

fn lines<'a>(
    entries: impl IntoIterator<Item = &'a String>,
    reason: &str,
) -> impl Iterator<Item = (String, String)> {
    entries.into_iter().map(|entry| (entry.clone(), reason.to_owned()))
}

fn standing_zones(law: &Law, key: &str, skill: &Skill) -> Lines {
    let of_skill = format!("skill {key} forbids it");
    lines(&skill.forbidden_zones, &of_skill)
        .chain(lines(&law.policy.manifest_constraints.forbidden_zones_add, "the org policy forbids it"))
        .collect()
}

fn roots(files: &Snapshot, order: &Order, key: &str, skill: &Skill, zones: &Lines) -> Result<Lines> {
    let (allowed, zones) = (PathSet::new(&skill.roots())?, PathSet::ignoring_case(&keys(zones))?);
    let in_intent = routing::paths_in(&order.intent).map(|path| (path, "the intent names it"));
    let mut roots = Lines::new();
    // In an intent, `and/or` is no path, but a file that is still to be made is one.
    let is_meant = |path: &str| {
        path.rsplit('/').next().is_some_and(|name| name.contains('.'))
            || order.paths.iter().any(|given| clean(given) == path)
    };
    for (path, reason) in in_intent.chain(order.paths.iter().map(|path| (clean(path), "it was asked for"))) {
        if allowed.covers(&path)
            && !zones.covers(&path)
            && (is_meant(&path) || files.has_directory(&path)? || files.entry(&path)?.is_some())
        {
            roots.extend(lines(&normalise_paths([&path]), reason));
        }
    }
    if roots.is_empty() {
        roots.extend(lines(
            skill.roots().iter().filter(|root| !zones.covers_pattern(root)),
            &format!("a root of skill {key}"),
        ));
    }
    Ok(roots)
}

/// The skill's gate that names most of the roots' folders; among equals, the first.
fn best_gate(skill: &Skill, roots: &[String]) -> Option<String> {
    let named = |gate: &&String| {
        roots
            .iter()
            .filter(|root| routing::mentions(gate, clean(root).rsplit('/').next().unwrap_or_default()))
            .count()
    };
    skill.gate_commands.iter().rev().max_by_key(named).cloned()
}

/// The files that the gate runs, also by way of package.json's scripts.
fn gate_scripts(files: &Snapshot, command: &str) -> Result<BTreeSet<String>> {
    let package = document::read(files, "package.json", Code::ParseError)?.unwrap_or_default();
    let package: Value = serde_json::from_str(&package).unwrap_or_default();
    let (mut commands, mut followed, mut scripts) = (vec![command], BTreeSet::new(), BTreeSet::new());
    while let Some(command) = commands.pop() {
        for path in gate::scripts_of(command) {
            if path == "package.json" {
                let named = command.split_whitespace().filter(|word| followed.insert(*word));
                commands.extend(named.filter_map(|word| package["scripts"][word].as_str()));
            }
            scripts.extend(files.entry(&path)?.map(|_| path));
        }
    }
    Ok(scripts)
}

fn import_lists(
    files: &Snapshot,
    law: &Law,
    skill: &Skill,
    roots: &[String],
    zones: &[String],
) -> Result<[Lines; 2]> {
    let (roots_set, zones) = (PathSet::new(roots)?, PathSet::ignoring_case(zones)?);
    let (mut allowed, mut in_zones, mut elsewhere) = (Lines::new(), Lines::new(), BTreeSet::new());
    for (package, path) in imports::packages(files, &files.files(|_| true, imports::is_scanned)?)? {
        // A zone inside the roots is scanned with them, so its imports count as theirs.
        if roots_set.is_empty() || roots_set.covers(&path) {
            allowed.entry(package.clone()).or_insert(format!("{path} imports it already"));
        } else if let Some(zone) = zones.covering(&path) {
            in_zones.entry(package).or_insert(format!("only the zone {zone} imports it"));
            continue;
        }
        elsewhere.insert(package);
    }
    let mut banned: Lines =
        in_zones.into_iter().filter(|(package, _)| !elsewhere.contains(package)).collect();
    let architecture = Architecture::read(files)?.unwrap_or_default();
    banned.extend(
        architecture
            .bans_for(roots)?
            .into_iter()
            .map(|(module, layer)| (module.to_owned(), format!("the layer {layer} may not import it"))),
    );
    banned.extend(
        lines(&skill.banned_imports, "the skill bans it")
            .chain(lines(law.policy.bans(), "the org policy bans it")),
    );
    allowed.retain(|package, _| !banned.contains_key(package));
    Ok([allowed, banned])
}

fn breaches(files: &Snapshot, law: &Law, skill_key: &str, contract: &Contract) -> Result<Vec<Finding>> {
    let mission = Mission {
        contract: Some(contract.clone()),
        ..Mission::new(MissionId(0), skill_key.to_owned(), String::new())
    };
    let scope = Scope::of(&MissionFile { path: String::new(), text: String::new(), mission }, law)?;
    let scanned = files.files(
        |folder| scope.reaches_into(folder),
        |path| imports::is_scanned(path) && scope.in_roots(path),
    )?;
    let warning = |violation: imports::Violation| {
        let hint = match violation.code {
            Code::ImportBanned => "the mission cannot pass until the work removes it",
            _ => "verify only warns of this one, and refuses new ones like it",
        };
        Finding::new(
            violation.code,
            format!("the code already breaks this contract: {}", violation.detail),
            hint,
        )
        .at(violation.location)
        .into_warning()
    };
    Ok(imports::violations(files, &scanned, &scope)?.into_iter().map(warning).collect())
}

impl Proposal {
    /// The contract as YAML, with the reasons as comments. `--contract-file` reads it.
    pub fn block(&self) -> String {
        let mut block = "contract:\n".to_owned();
        for (key, lines) in &self.lists {
            block += &format!("  {key}:{}\n", if lines.is_empty() { " []" } else { "" });
            for (entry, reason) in lines {
                block +=
                    &format!("    - {}  # {}\n", document::quoted(entry), crate::text::printable(reason));
            }
        }
        block
    }

    /// In OpenGantry's shape.
    pub fn to_json(&self) -> Value {
        let reasons = self.lists.iter().flat_map(|(key, lines)| {
            lines.iter().map(move |(entry, reason)| format!("{key}: {entry}: {reason}"))
        });
        let warning = |finding: &Finding| {
            let at = finding.location.clone().unwrap_or_default();
            json!({"code": finding.code.name(), "file": at.path, "line": at.line, "detail": finding.message})
        };
        json!({
            "ok": true,
            "skill_key": self.skill_key,
            "contract": self.contract,
            "contract_sha256": self.contract.digest(),
            "gate": self.gate.as_ref().map(|command| json!({"command": command})),
            "rationale": Vec::from_iter([format!("skill_key: {}: {}", self.skill_key, self.skill_reason)].into_iter().chain(reasons)),
            "block": self.block(),
            "warnings": Vec::from_iter(self.warnings.iter().map(warning)),
        })
    }
}
