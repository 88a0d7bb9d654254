//! The repository's skills and risks. A key that Gantry does not know gets a warning.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::document;
use crate::finding::{Code, Finding};
use crate::text;

keyword! {
    /// Tier 1 passes on its gate. Tiers 2 and 3 also ask for an audit.
    Tier { One = "Tier-1", Two = "Tier-2", Three = "Tier-3" }
}

/// An area of the repository that missions are routed to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    /// A description for readers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub desc: Option<String>,
    /// How much review the skill's missions need. Above `Tier-1`, a Planner should audit the work.
    pub trust_threshold: Tier,
    /// The paths that its missions may edit. An empty list means anywhere but the zones.
    #[serde(deserialize_with = "document::list")]
    pub tmvc_roots: Vec<String>,
    /// Paths that its missions may not edit. A mission with a contract may not import from them either.
    #[serde(deserialize_with = "document::list")]
    pub forbidden_zones: Vec<String>,
    /// The gates that are approved for this skill. A new mission gets the first unless it names another.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub gate_commands: Vec<String>,
    /// Whether `gantry legislate` accepts another gate without asking why. It still asks about a gate that
    /// always passes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_gate: bool,
    /// Modules that its missions may not import.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub banned_imports: Vec<String>,
}

impl Skill {
    /// Where its missions may edit. No roots at all means the same as `[.]`, the whole repository.
    pub fn roots(&self) -> Vec<String> {
        if self.tmvc_roots.iter().all(|root| root.trim().is_empty()) {
            vec![".".to_owned()]
        } else {
            self.tmvc_roots.clone()
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    /// The version of the format. `gantry init` writes `0.5.0`.
    pub schema_version: String,
    /// The areas of the repository, each under its name.
    pub skills: IndexMap<String, Skill>,
    /// Paths, each with its level of risk. `gantry legislate` asks about an intent that names one.
    #[serde(default)]
    pub path_risks: IndexMap<String, Tier>,
    /// `gantry legislate` asks about an intent that holds one of these words.
    #[serde(default, deserialize_with = "document::list")]
    pub risk_keywords: Vec<String>,
    /// Further paths that count as law, which only a Planner may change.
    #[serde(default, deserialize_with = "document::list")]
    pub perimeter_protected: Vec<String>,
    /// Further paths that count as test files, besides those that Gantry knows by convention.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub test_paths: Vec<String>,
}

impl Manifest {
    pub fn skill(&self, key: &str) -> Result<&Skill, Box<Finding>> {
        self.skills.get(key).ok_or_else(|| {
            Box::new(Finding::new(
                Code::UnknownSkill,
                format!("the manifest has no skill `{key}`"),
                format!("a Planner chooses one of: {}", text::list(self.skills.keys())),
            ))
        })
    }
}
