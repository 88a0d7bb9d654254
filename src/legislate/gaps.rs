//! What an intent leaves open. The kinds, their order and their ids are OpenGantry's.

use std::collections::BTreeMap;

use serde::Serialize;

use super::order::Order;
use super::routing;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::adr::Records;
use crate::law::architecture::Architecture;
use crate::law::interrogation::GapKind;
use crate::law::manifest::{Skill, Tier};
use crate::law::paths::{PathSet, clean};
use crate::law::{Law, braces, layout};
use crate::text;

#[derive(Debug, Clone, Serialize)]
pub struct Gap {
    pub finding_id: String,
    pub kind: GapKind,
    pub question: String,
    /// The answer that Gantry would expect.
    pub hypothesis: String,
    pub evidence: Vec<String>,
    pub risk_tier: Tier,
    /// The skill or its roots have settled it, but an answer from before that is still kept.
    #[serde(skip)]
    pub is_settled: bool,
}

fn gap(kind: GapKind, subject: String, risk_tier: Tier, question: String, hypothesis: &str) -> Gap {
    Gap {
        finding_id: text::sha256(format!("{kind}\0{subject}"))[..12].to_owned(),
        kind,
        question,
        hypothesis: hypothesis.to_owned(),
        evidence: vec![subject],
        risk_tier,
        is_settled: false,
    }
}

pub fn find(files: &Snapshot, law: &Law, order: &Order, records: &Records) -> Result<Vec<Gap>> {
    let (manifest, intent) = (&law.manifest, &order.intent);
    let routed = routing::skill(manifest, intent);
    let skill =
        order.skill_key.as_deref().or(routed.as_deref().ok()).map(|key| manifest.skill(key)).transpose()?;
    let triage = |reason: &str, question, hypothesis| {
        gap(GapKind::RiskEscalation, format!("triage:{reason}"), Tier::Three, question, hypothesis)
    };

    let mut gaps = Vec::new();
    if let Some(reason) = routing::risk(manifest, intent) {
        gaps.push(triage(
            &reason,
            format!("{reason}. Why must the work go there, and what limits the risk?"),
            "The work can stay clear of the risky area.",
        ));
    } else if let Err(reason) = &routed {
        let question = format!(
            "Which skill does this work belong to: {}? Naming it as the skill key settles this.",
            text::list(manifest.skills.keys())
        );
        gaps.push(Gap {
            is_settled: skill.is_some(),
            ..triage(reason, question, "The work belongs to exactly one skill.")
        });
    }
    if let Some(skill) = skill {
        gaps.extend(zones(law, skill, intent)?);
        // An empty list allows the same as `[.]`, but only the second says that the Planner meant it.
        if !has_roots(skill, order) {
            let question = "The skill has no roots, so the work may edit anywhere. Where should it? Roots in a contract settle this.";
            gaps.push(gap(
                GapKind::UndefinedBoundary,
                "tmvc_roots:empty".to_owned(),
                skill.trust_threshold,
                question.to_owned(),
                "The work needs only a few folders.",
            ));
        }
    }
    gaps.extend(unmapped(files, law, skill, order)?);
    for hint in &records.hints {
        if let Some(term) = hint.match_terms.iter().find(|term| routing::mentions(intent, term)) {
            let title = hint.title.as_ref().map(|title| format!(" ({title})")).unwrap_or_default();
            let question = format!(
                "The intent mentions `{term}`, which {}{title} has ruled on. How does the work square with that?",
                hint.id
            );
            gaps.push(gap(
                GapKind::AdrConflict,
                format!("adr:{}", hint.id),
                Tier::Three,
                question,
                "The decision stands, and the work keeps to it.",
            ));
        }
    }
    gaps.extend(skill.and_then(|skill| unapproved_gate(skill, order)));
    let mut seen = std::collections::HashSet::new();
    gaps.retain(|gap| seen.insert(gap.finding_id.clone()));
    Ok(gaps)
}

fn has_roots(skill: &Skill, order: &Order) -> bool {
    !skill.tmvc_roots.is_empty()
        || order.contract.as_ref().is_some_and(|contract| !contract.normalised().tmvc_roots.is_empty())
}

fn zones(law: &Law, skill: &Skill, intent: &str) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    for zone in &skill.forbidden_zones {
        let is_mentioned = |alternative: &String| {
            let plain = alternative.trim_start_matches("**/").replace('*', "");
            let plain = plain.trim_end_matches('/');
            plain.chars().count() > 2 && routing::mentions(intent, plain)
        };
        let set = PathSet::ignoring_case(std::slice::from_ref(zone))?;
        if braces::expand(zone)?.iter().any(is_mentioned)
            || routing::paths_in(intent).any(|path| set.covers(&path))
        {
            let listed = law.manifest.path_risks.iter().find(|(path, _)| clean(path) == clean(zone));
            let question = format!(
                "The intent mentions `{zone}`, which the skill may not edit. How is the work done without that?"
            );
            gaps.push(gap(
                GapKind::ForbiddenZone,
                format!("zone:{zone}"),
                listed.map_or(Tier::Three, |(_, tier)| *tier),
                question,
                "The zone is only read, never changed.",
            ));
        }
    }
    Ok(gaps)
}

fn unmapped(files: &Snapshot, law: &Law, skill: Option<&Skill>, order: &Order) -> Result<Vec<Gap>> {
    let paths = &order.declared_paths();
    let architecture = if paths.is_empty() { None } else { Architecture::read(files)? };
    let skill_roots = skill.map(Skill::roots).unwrap_or_default();
    let mut by_tier: BTreeMap<Tier, Vec<&str>> = BTreeMap::new();
    for path in paths {
        if architecture.as_ref().map_or(Ok(true), |map| map.leaves_unmapped(&clean(path), &skill_roots))? {
            let risks = law.manifest.path_risks.iter().filter(|(prefix, _)| {
                PathSet::new(&[prefix.to_string()]).is_ok_and(|set| set.covers(&clean(path)))
            });
            let tier = risks.max_by_key(|(prefix, _)| prefix.len()).map_or(Tier::Two, |(_, tier)| *tier);
            by_tier.entry(tier).or_default().push(path);
        }
    }
    let about = |(tier, paths): (Tier, Vec<&str>)| {
        let (subject, list) = (format!("unmapped:{tier}:{}", paths.join(",")), text::list(&paths));
        let ask = |question, hypothesis| gap(GapKind::UndefinedBoundary, subject, tier, question, hypothesis);
        if architecture.is_some() {
            let question = format!(
                "No layer of {} holds {list}. Which does the work there belong to?",
                layout::ARCHITECTURE
            );
            ask(question, "It belongs to the layer of its neighbours.")
        } else if tier == Tier::Three {
            let question = format!("The manifest rates {list} Tier-3. Why must the work go there?");
            ask(question, "The work can stay clear of the risky area.")
        } else {
            // Where the repository has no layers, the mission's roots are the only boundary to ask for.
            let question = format!("The mission has no roots yet. Which part of the project is {list} in?");
            let is_settled = skill.is_some_and(|skill| has_roots(skill, order));
            Gap { is_settled, ..ask(question, "It belongs with its neighbours.") }
        }
    };
    Ok(by_tier.into_iter().map(about).collect())
}

fn unapproved_gate(skill: &Skill, order: &Order) -> Option<Gap> {
    let gate = text::collapse_whitespace(order.gate_command.as_ref().or(skill.gate_commands.first())?);
    let why = if ["true", ":", "exit 0", "echo ok"].contains(&&*gate.to_lowercase()) {
        "passes whatever the work is"
    } else if !skill.any_gate
        && !skill.gate_commands.iter().any(|approved| text::collapse_whitespace(approved) == gate)
    {
        "is not among the skill's gate_commands"
    } else {
        return None;
    };
    let question = format!("The gate `{gate}` {why}. What shows that the work is done?");
    Some(gap(
        GapKind::MissingTestCriteria,
        format!("gate:{gate}"),
        skill.trust_threshold,
        question,
        "The gate fails before the work, and passes after it.",
    ))
}
