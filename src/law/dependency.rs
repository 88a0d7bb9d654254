//! A mission in another repository that must be verified first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger;
use super::mission::MissionId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// A git URL, or host/owner/name.
    pub repo: String,
    pub msn_id: MissionId,
    /// That repository's ledger. The default is refs/gxt/ledger.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub ledger_ref: Option<String>,
    #[serde(default)]
    pub require: Conditions,
    /// Sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_repository_hash: Option<String>,
}

keyword! {
    #[derive(Default)]
    Verified { #[default] Passed = "passed" }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    pub verify_status: Verified,
    /// The receipt must be signed with a key that the base tracks, or that git trusts here.
    pub signed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age_days: Option<u32>,
}

impl Dependency {
    pub fn url(&self) -> String {
        let is_url = self.repo.contains(':') || self.repo.starts_with(['/', '.']);
        if is_url { self.repo.clone() } else { format!("https://{}", self.repo) }
    }

    pub fn remote_ref(&self) -> &str {
        self.ledger_ref.as_deref().unwrap_or(ledger::REF)
    }

    /// Where the fetched ledger is kept, under OpenGantry's name for it.
    pub fn local_ref(&self) -> String {
        let repo = self.repo.to_lowercase();
        let name = ["https://", "http://", "git@"]
            .iter()
            .find_map(|start| repo.strip_prefix(start))
            .unwrap_or(&repo);
        let name = name.strip_suffix(".git").unwrap_or(name);
        let other_ref = if self.remote_ref() == ledger::REF { "" } else { self.remote_ref() };
        format!("refs/gxt/deps/{}", crate::text::slug(&format!("{name} {other_ref}")))
    }
}
