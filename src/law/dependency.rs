//! A mission in another repository that must be verified first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger;
use super::mission::MissionId;
use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// The other repository, as a git URL or as `host/owner/name`.
    pub repo: String,
    /// The id of the mission there.
    pub msn_id: MissionId,
    /// The git ref of that repository's ledger. The default is `refs/gxt/ledger`.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub ledger_ref: Option<String>,
    /// Conditions on that mission's newest receipt.
    #[serde(default)]
    pub require: Conditions,
    /// OpenGantry's key. It is sealed, but not enforced.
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
    /// The verdict that the receipt must record.
    pub verify_status: Verified,
    /// Whether the receipt must be signed, with a key that your git trusts or that the base has in
    /// `.gitagent/foreman/PLANNER.signing.*`.
    pub signed: bool,
    /// How many days old the receipt may be.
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

    /// Where the fetched ledger is kept. The digest keeps `lib-a`, `lib_a` and `Lib-A` apart, and the
    /// words before it are for a person. Format 1 and OpenGantry used only the words, under
    /// `refs/gxt/deps/`. A ref there may have come from any of several repositories, so it is never read.
    pub fn local_ref(&self) -> String {
        const LONGEST_WORDS: usize = 64;
        let words: String = text::slug(&self.repo).chars().take(LONGEST_WORDS).collect();
        let digest = text::sha256(format!("{}\0{}", self.url(), self.remote_ref()));
        format!("refs/gxt/fetched/{words}_{}", &digest[..32])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn two_ledgers_never_share_a_ref(sources in prop::array::uniform2(("h/l[-_/.][aA]", "(refs/[aA])?"))) {
            let [first, second] = sources.clone().map(|(repo, name)| {
                let dependency = Dependency {
                    repo,
                    msn_id: MissionId(1),
                    ledger_ref: Some(name).filter(|name| !name.is_empty()),
                    require: Conditions::default(),
                    expected_repository_hash: None,
                };
                // Some file systems ignore letter case.
                dependency.local_ref().to_lowercase()
            });
            prop_assert_eq!(first == second, sources[0] == sources[1]);
        }
    }
}
