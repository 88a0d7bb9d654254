//! Which policy a repository is under, and the cache that lets verify stay offline.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Bundle;
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{self, Oid, Repo, Snapshot};
use crate::law::{disk, document, layout, paths};
use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pointer {
    schema_version: String,
    pub source: PolicySource,
    pub bundle_path: String,
    pub pinned_commit: Option<String>,
    pub bundle_sha256: Option<String>,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PolicySource {
    kind: Option<String>,
    pub url: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

impl Default for Pointer {
    fn default() -> Self {
        Self {
            schema_version: "1.0.0".to_owned(),
            source: PolicySource { kind: Some("git".to_owned()), ..PolicySource::default() },
            bundle_path: "ORG-POLICY.yaml".to_owned(),
            pinned_commit: None,
            bundle_sha256: None,
            other: Default::default(),
        }
    }
}

impl Pointer {
    /// `None` also for OpenGantry's template, whose URL is empty.
    pub fn read(files: &Snapshot) -> Result<Option<Self>> {
        let pointer: Option<Self> = document::read_pair(files, layout::POLICY_POINTER)?;
        Ok(pointer.filter(|pointer| !pointer.url().is_empty()))
    }

    pub fn write(&self, files: &Snapshot) -> Result<String> {
        let path = document::find_pair(files, layout::POLICY_POINTER)?
            .unwrap_or(format!("{}.yaml", layout::POLICY_POINTER));
        let content = if path.ends_with(".json") {
            format!("{:#}\n", crate::law::digest::data(self))
        } else {
            document::to_yaml(self)
        };
        disk::write(files.repo.root()?, &path, content)?;
        Ok(path)
    }

    pub fn url(&self) -> &str {
        self.source.url.as_deref().unwrap_or_default().trim()
    }

    pub fn pinned(&self) -> Option<Oid> {
        self.pinned_commit.as_ref()?.trim().parse().ok().filter(|id: &Oid| !id.is_null())
    }

    fn cache_path(&self, commit: Oid) -> String {
        format!("{}/policy/{commit}/{}", layout::HISTORY, paths::clean(&self.bundle_path))
    }

    pub fn load(&self, repo: &Repo) -> Result<Bundle> {
        let Some(commit) = self.pinned() else {
            let hint = "a Planner runs `gantry policy pull`, and commits the pointer";
            return fail(
                Code::PolicyUnpinned,
                format!("the org policy at {} is not pinned to a commit", self.url()),
                hint,
            );
        };
        match std::fs::File::open(cache_home(repo).join(self.cache_path(commit))).ok() {
            Some(file) => {
                let bytes = document::read_stream(&self.bundle_path, file, Code::PolicyDrift)?;
                self.open(&bytes, "run `gantry policy pull` to fetch it again")
            }
            None => fail(
                Code::PolicyUnpinned,
                format!("the org policy, as of {}, is not in this clone", git::short(commit)),
                match repo.root() {
                    Ok(_) => "run `gantry policy pull`".to_owned(),
                    Err(_) => format!(
                        "on the server, run `gantry policy pull --url {} --ref {commit}`",
                        text::shell_word(self.url())
                    ),
                },
            ),
        }
    }

    fn open(&self, bytes: &[u8], hint: &str) -> Result<Bundle> {
        if !self
            .bundle_sha256
            .as_ref()
            .is_some_and(|digest| digest.trim().eq_ignore_ascii_case(&text::sha256(bytes)))
        {
            return fail(
                Code::PolicyDrift,
                "the org policy does not match the pointer's `bundle_sha256`",
                hint,
            );
        }
        self.parse(bytes)
    }

    fn parse(&self, bytes: &[u8]) -> Result<Bundle> {
        let text = text::decode(bytes).into_owned();
        let bundle: Bundle = document::parse_format(&self.bundle_path, &text, Code::PolicyDrift)?;
        if !bundle.schema_version.starts_with("1.") {
            let message = format!(
                "the org policy has schema_version {}, and this gantry reads 1.x",
                bundle.schema_version
            );
            return Finding::new(Code::PolicyDrift, message, "install a newer gantry").stop();
        }
        Ok(Bundle { text, ..bundle })
    }

    /// The commit and the policy's bytes in `source`: at the pin, or with no pin at the branch to follow.
    fn read_from(&self, source: &Repo) -> Result<(Oid, Vec<u8>)> {
        let revision = self.pinned().map(|id| id.to_string()).or(self.source.revision.clone());
        let revision = revision.filter(|name| !name.is_empty()).unwrap_or("HEAD".to_owned());
        if let Some(commit) = source.resolve(&revision)? {
            let (files, path) = (source.snapshot(commit)?, paths::clean(&self.bundle_path));
            document::require_within_limit(&files, &path, Code::PolicyDrift)?;
            if let Some(bytes) = files.read(&path)? {
                return Ok((commit, bytes));
            }
        }
        let message = format!("{} has no {} at {revision}", self.url(), self.bundle_path);
        fail(
            Code::PolicyDrift,
            message,
            "a Planner corrects the pointer, or runs `gantry policy pull --update`",
        )
    }

    fn store(&self, repo: &Repo, commit: Oid, bytes: &[u8]) -> Result<()> {
        disk::scratch_folder(&cache_home(repo), layout::HISTORY, "policy")?;
        disk::write(&cache_home(repo), &self.cache_path(commit), bytes)
    }

    /// Fetches the pinned policy into the cache. The Planner's pin vouches for it, so no signature is
    /// checked, and this also works where git trusts no keys, as in CI.
    pub fn pull(&self, repo: &Repo) -> Result<Bundle> {
        let (source, _folder) = repo.clone_elsewhere(self.url())?;
        let (commit, bytes) = self.read_from(&source)?;
        let bundle = self.open(&bytes, "a Planner finds out why, then runs `gantry policy pull --update`")?;
        self.store(repo, commit, &bytes)?;
        Ok(bundle)
    }

    /// Pins and fetches what the source has now. The signers of each policy that it replaces must vouch
    /// for it. Only where those name no signers do its own count.
    pub(super) fn pin(&mut self, repo: &Repo, replaced: &[Pointer]) -> Result<Bundle> {
        let (source, _folder) = repo.clone_elsewhere(self.url())?;
        let (commit, bytes) = self.read_from(&source)?;
        let bundle = self.parse(&bytes)?;
        let names = source.trusted_signer(commit)?.unwrap_or_default();
        let refuse = |whose: &str, policy: &Bundle, advice: &str| {
            let signers = text::list(policy.signers.iter().map(|signer| &signer.principal));
            fail(
                Code::PolicySignatureInvalid,
                format!(
                    "{} has no trusted signature from one of {whose} signers ({signers})",
                    git::short(commit)
                ),
                format!(
                    "have git trust their keys (`gpg.ssh.allowedSignersFile`, or gpg), or ask for a signed commit{advice}"
                ),
            )
        };
        let mut is_vouched_for = false;
        for old in replaced {
            if old.pinned() == Some(commit) && old.bundle_path == self.bundle_path {
                is_vouched_for = true;
                continue;
            }
            let policy = old.load_or_fetch(repo, &source)?;
            if policy.has_signer_among(&names) {
                is_vouched_for = true;
            } else if !policy.signers.is_empty() {
                let advice = "; if the signers have changed, first pin and merge the commit that changed them, with `--ref`";
                return refuse("the pinned policy's", &policy, advice);
            }
        }
        if !is_vouched_for && !bundle.signers.is_empty() && !bundle.has_signer_among(&names) {
            return refuse("the policy's", &bundle, "");
        }
        self.pinned_commit = Some(commit.to_string());
        self.bundle_sha256 = Some(text::sha256(&bytes));
        self.store(repo, commit, &bytes)?;
        Ok(bundle)
    }

    /// The pinned policy: from the cache, else from `new_source`, which has the commit if the policy's
    /// repository only moved, else from its own source.
    fn load_or_fetch(&self, repo: &Repo, new_source: &Repo) -> Result<Bundle> {
        if let Ok(bundle) = self.load(repo) {
            return Ok(bundle);
        }
        let found = self.read_from(new_source).or_else(|_| {
            let (source, _folder) = repo.clone_elsewhere(self.url())?;
            self.read_from(&source)
        });
        match found {
            Ok((_, bytes)) => self.parse(&bytes),
            Err(cause) => fail(
                Code::PolicySignatureInvalid,
                format!(
                    "the pinned policy says who may sign the next one, and cannot be had: {}",
                    cause.message
                ),
                "run this in a clone that has pulled it; if it is lost, a Planner removes the pointer on the default branch, then pins the new policy",
            ),
        }
    }
}

/// Linked work trees, and the checkouts of runs, share the cache of the first work tree.
fn cache_home(repo: &Repo) -> std::path::PathBuf {
    let owner = crate::git::OwnRepository::at(repo.home()).owner().and_then(|owner| Repo::open(&owner).ok());
    owner.as_ref().unwrap_or(repo).home().to_owned()
}
