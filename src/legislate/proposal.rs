//! A contract worked out from the repository, with a reason for each line. The same input always
//! gives the same proposal.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::draft::Terms;
use super::reach::{Bounds, Lines, Named, Reach};
use super::topics::Topic;
use super::tree::Tree;
use super::{prohibitions, project_files, routing};
use crate::file_path::file_name;
use crate::finding::{Code, Finding, Result};
use crate::gate::GatePlan;
use crate::git::Snapshot;
use crate::law::architecture::Architecture;
use crate::law::contract::Contract;
use crate::law::manifest::{Skill, Tier};
use crate::law::mission::{Mission, MissionFile, MissionId};
use crate::law::paths::{PathSet, alternatives, clean, test_parts_of};
use crate::law::scope::Scope;
use crate::law::{Law, document};
use crate::legislate::order::Order;
use crate::{ecosystem, imports};

pub struct Proposal {
    pub skill_key: String,
    pub skill_reason: String,
    pub gate: Option<String>,
    pub contract: Contract,
    lists: [(&'static str, Lines); 4],
    /// What the mission is to have beyond its skill.
    allowed: Lines,
    /// What the intent names, and the mission may not edit.
    left_out: Vec<String>,
    /// Why each of those is left out, and where the code already breaks the contract.
    pub warnings: Vec<Finding>,
}

pub fn propose(files: &Snapshot, law: &Law, order: &Order) -> Result<Proposal> {
    order.intent_line()?;
    law.require_policy()?;
    let tree = Tree::of(files)?;
    let named = Named::of(&tree, order, &project_files::dependencies(files, &tree)?);
    let (skill_key, skill_reason) = match &order.skill_key {
        Some(key) => (key.clone(), "it was asked for".to_owned()),
        None => {
            let wanted = prohibitions::part(&order.intent).wanted;
            // The docs may follow under any skill, so one of that name is only for work on them alone.
            let is_telling =
                |word: &&str| named.topics.spares_code || word.trim_end_matches(['.', ',']) != "docs";
            let wanted = Vec::from_iter(wanted.split_whitespace().filter(is_telling)).join(" ");
            let guess = routing::likeliest_skill(files, law, &wanted, &order.paths)?;
            named.better_skill(&tree, law, &guess.0)?.unwrap_or(guess)
        }
    };
    let skill = law.manifest.skill(&skill_key)?;
    let mut zones = standing_zones(law, &skill_key, skill);
    let reach_with = |gate_scripts: &BTreeSet<String>| {
        let zones = PathSet::ignoring_case(&keys(&zones))?;
        let bounds = Bounds { tree: &tree, law, skill_key: &skill_key, skill, zones, gate_scripts };
        Reach::of(&bounds, &named, &order.allowance)
    };
    // The roots choose the gate, and the gate's scripts then limit the roots.
    let gate = match &order.gate_command {
        Some(gate) => Some(gate.clone()),
        None => best_gate(skill, &reach_with(&BTreeSet::new())?.own_roots).or(ecosystem::usual::gate(files)?),
    };
    let mut scripts = GatePlan::of(gate.as_deref().unwrap_or_default(), files)?.own_files;
    let is_about_gate = named.topics.all.contains(&Topic::Gate);
    if is_about_gate {
        scripts.clear();
    }
    let reach = reach_with(&scripts)?;
    let root_list = [reach.paths(), order.allowance.paths.clone()].concat();
    // A zone may lie inside a root, but no root inside a zone.
    let spares_roots = |zone: &String| {
        PathSet::ignoring_case(std::slice::from_ref(zone)).is_ok_and(|set| {
            !root_list.iter().flat_map(|root| alternatives(root)).any(|root| set.covers(&root))
        })
    };
    let editable = PathSet::new(&root_list)?;
    let risky = law.manifest.path_risks.iter().filter(|(path, tier)| {
        **tier == Tier::Three && !alternatives(path).iter().any(|path| editable.reaches_into(path))
    });
    let risky = risky.map(|(path, _)| (path.clone(), "the manifest rates it Tier-3".to_owned()));
    let guarded = if is_about_gate { Vec::new() } else { guarded_manifests(&tree, &reach, &scripts, order)? };
    scripts.retain(|path| ecosystem::manifest_at(path).is_none() || !editable.covers(path));
    let scripts = scripts.into_iter().map(|path| (path, "it decides what the gate runs".to_owned()));
    for (zone, reason) in risky.chain(scripts).filter(|(zone, _)| spares_roots(zone)) {
        zones.entry(zone).or_insert(reason);
    }
    zones.extend(lines(&guarded, "these parts of the file decide what the gate checks"));

    let [mut allowed, banned] = import_lists(files, law, skill, &reach, &root_list, &keys(&zones))?;
    // An empty list allows any package.
    let opens_a_manifest = reach.paths().iter().any(|path| ecosystem::manifest_at(&clean(path)).is_some());
    if opens_a_manifest && !named.topics.all.contains(&Topic::Release) {
        allowed.clear();
    }
    let contract = Contract {
        tmvc_roots: keys(&reach.roots),
        forbidden_zones: keys(&zones),
        allowed_imports: keys(&allowed),
        banned_imports: keys(&banned),
        ..Contract::default()
    }
    .normalised();
    let (left_out, reasons): (Vec<_>, Vec<_>) = reach.left_out.into_iter().unzip();
    Ok(Proposal {
        warnings: [breaches(files, law, &skill_key, &contract)?, reasons, reach.unenforced].concat(),
        allowed: reach.allowed,
        left_out,
        lists: [
            ("tmvc_roots", reach.roots),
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

/// The code that an intent names as what is to change. It is none if that code may be only what the intent speaks of.
pub fn code_to_change(files: &Snapshot, intent: String) -> Result<Vec<String>> {
    let (tree, order) = (Tree::of(files)?, Order { intent, ..Order::default() });
    let named = Named::of(&tree, &order, &BTreeSet::new());
    let code = Vec::from_iter(named.code(&tree).cloned());
    let first = named.paths().min_by_key(|path| order.intent.find(file_name(path)));
    let prohibited = prohibitions::part(&order.intent).prohibited;
    let is_sure = !named.topics.spares_code
        && first.is_some_and(|first| code.contains(first))
        && !code.iter().any(|path| prohibited.contains(file_name(path)));
    Ok(if is_sure { code } else { Vec::new() })
}

/// A zone for the test parts of each manifest that the proposal opens as such, or that the gate reads. One that
/// `--allow` names is open as a whole.
fn guarded_manifests(
    tree: &Tree,
    reach: &Reach,
    scripts: &BTreeSet<String>,
    order: &Order,
) -> Result<Vec<String>> {
    let (open, whole) = (PathSet::new(&reach.paths())?, PathSet::new(&order.allowance.paths)?);
    let read_by_gate = scripts.iter().filter(|path| tree.files.contains(*path) && open.covers(path));
    let entries = reach.paths().into_iter().chain(read_by_gate.cloned()).map(|entry| clean(&entry));
    let has_test_parts =
        |path: &String| ecosystem::manifest_at(path).is_some_and(|it| it.test_parts.is_some());
    Ok(entries
        .filter(|path| has_test_parts(path) && !whole.covers(path))
        .map(|path| test_parts_of(&path))
        .collect())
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

/// The skill's gate that names most of the roots' folders; among equals, the first.
fn best_gate(skill: &Skill, roots: &[String]) -> Option<String> {
    let named =
        |gate: &&String| roots.iter().filter(|root| routing::mentions(gate, file_name(&clean(root)))).count();
    skill.gate_commands.iter().rev().max_by_key(named).cloned()
}

fn import_lists(
    files: &Snapshot,
    law: &Law,
    skill: &Skill,
    reach: &Reach,
    editable: &[String],
    zones: &[String],
) -> Result<[Lines; 2]> {
    let (roots_set, zones) =
        (PathSet::new(&[editable, &reach.models].concat())?, PathSet::ignoring_case(zones)?);
    let of_skill = PathSet::new(&skill.roots())?;
    let (mut allowed, mut in_zones, mut elsewhere) = (Lines::new(), Lines::new(), BTreeSet::new());
    let (scanner, mut sources) =
        (imports::Scanner::new(files), files.files(|_| true, imports::may_be_scanned)?);
    for found in scanner.packages(&sources)? {
        let (package, path) = (found.verdict, found.location.path);
        // A zone inside the roots is scanned with them, so its imports count as theirs.
        if roots_set.is_empty() || roots_set.covers(&path) {
            allowed.entry(package.clone()).or_insert(format!("{path} imports it already"));
        } else if let Some(zone) = zones.covering(&path) {
            in_zones.entry(package).or_insert(format!("only the zone {zone} imports it"));
            continue;
        } else if of_skill.covers(&path) {
            allowed.entry(package.clone()).or_insert(format!("{path}, in the same skill, imports it"));
        }
        elsewhere.insert(package);
    }
    let mut banned: Lines =
        in_zones.into_iter().filter(|(package, _)| !elsewhere.contains(package)).collect();
    // A Rust package's own tests import it by its name, and a ban would refuse them.
    sources.retain(|file| !banned.is_empty() && roots_set.covers(&file.path));
    let proposed_ban = |import: &imports::Import| match import.specifier {
        imports::Specifier::Literal(name) => {
            Ok(Some(import.entry(name)?).filter(|entry| banned.contains_key(entry)))
        }
        _ => Ok(None),
    };
    for found in scanner.find(&sources, &proposed_ban)? {
        banned.remove(&found.verdict);
    }
    let architecture = Architecture::read(files)?.unwrap_or_default();
    banned.extend(
        architecture
            .bans_for(&reach.own_roots)?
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
        |path| imports::may_be_scanned(path) && scope.in_roots(path),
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
    let violations =
        imports::ImportRules::new(&scope, files)?.violations(&imports::Scanner::new(files), &scanned)?;
    Ok(violations.into_iter().map(warning).collect())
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
        if !self.allowed.is_empty() {
            block += "allow_paths:\n";
            for (entry, reason) in &self.allowed {
                block += &format!("  - {}  # {}\n", document::quoted(entry), crate::text::printable(reason));
            }
        }
        block
    }

    pub fn allow_paths(&self) -> Vec<String> {
        keys(&self.allowed)
    }

    pub fn terms(&self) -> Terms {
        Terms { allow_paths: self.allow_paths(), contract: self.contract.clone() }
    }

    /// Puts the skill and the gate into `order`, with `terms`, which are the proposal's own or an edit of them.
    pub fn give_to(&self, order: &mut Order, terms: Terms) {
        (order.skill_key, order.gate_command) = (Some(self.skill_key.clone()), self.gate.clone());
        order.contract = Some(terms.contract);
        order.allowance.paths.extend(terms.allow_paths);
    }

    /// In OpenGantry's shape.
    pub fn to_json(&self) -> Value {
        let lists =
            self.lists.iter().map(|(key, lines)| (*key, lines)).chain([("allow_paths", &self.allowed)]);
        let reasons = lists.flat_map(|(key, lines)| {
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
            "allow_paths": self.allow_paths(),
            "left_out": self.left_out,
            "gate": self.gate.as_ref().map(|command| json!({"command": command})),
            "rationale": Vec::from_iter([format!("skill_key: {}: {}", self.skill_key, self.skill_reason)].into_iter().chain(reasons)),
            "block": self.block(),
            "warnings": Vec::from_iter(self.warnings.iter().map(warning)),
        })
    }
}
