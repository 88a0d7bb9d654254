//! Which policy a repository is under, and the cache that lets verify stay offline.

use serde::{Deserialize, Serialize};

use super::Bundle;
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{self, Oid, Repo, Snapshot};
use crate::law::{disk, document, layout, paths};
use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pointer {
    schema_version: String,
    pub source: Source,
    pub bundle_path: String,
    pub pinned_commit: Option<String>,
    pub bundle_sha256: Option<String>,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    kind: Option<String>,
    pub url: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

impl Default for Pointer {
    fn default() -> Self {
        Self {
            schema_version: "1.0.0".to_owned(),
            source: Source { kind: Some("git".to_owned()), ..Source::default() },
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
        // Linked work trees share the first one's cache.
        match std::fs::read(repo.home().join(self.cache_path(commit))).ok() {
            Some(bytes) => self.open(&bytes, "run `gantry policy pull` to fetch it again"),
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
        let bundle: Bundle = document::parse(&self.bundle_path, &text::decode(bytes), Code::PolicyDrift)?;
        if !bundle.schema_version.starts_with("1.") {
            let message = format!(
                "the org policy has schema_version {}, and this gantry reads 1.x",
                bundle.schema_version
            );
            return Finding::new(Code::PolicyDrift, message, "install a newer gantry").stop();
        }
        Ok(bundle)
    }

    /// Fetches the pinned policy into the cache. With no pin, pins what the source has now.
    pub fn pull(&mut self, repo: &Repo) -> Result<Bundle> {
        let (source, _folder) = repo.clone_elsewhere(self.url())?;
        let is_new = self.pinned().is_none();
        let revision = self.pinned().map(|id| id.to_string()).or(self.source.revision.clone());
        let revision = revision.filter(|name| !name.is_empty()).unwrap_or("HEAD".to_owned());
        let found = match source.resolve(&revision)? {
            Some(commit) => {
                source.snapshot(commit)?.read(&paths::clean(&self.bundle_path))?.map(|bytes| (commit, bytes))
            }
            None => None,
        };
        let Some((commit, bytes)) = found else {
            let message = format!("{} has no {} at {revision}", self.url(), self.bundle_path);
            return fail(
                Code::PolicyDrift,
                message,
                "a Planner corrects the pointer, or runs `gantry policy pull --update`",
            );
        };
        if is_new {
            (self.pinned_commit, self.bundle_sha256) = (Some(commit.to_string()), Some(text::sha256(&bytes)));
        }
        let bundle = self.open(&bytes, "a Planner finds out why, then runs `gantry policy pull --update`")?;
        // Afterwards the Planner's pin vouches for it, also where git trusts no keys, as in CI.
        if is_new && !bundle.signers.is_empty() {
            let names = source.trusted_signer(commit)?.unwrap_or_default();
            let is_signer = |principal: &str| {
                names.iter().any(|name| {
                    name.eq_ignore_ascii_case(principal) || name.contains(&format!("<{principal}>"))
                })
            };
            if !bundle
                .signers
                .iter()
                .any(|signer| !signer.principal.is_empty() && is_signer(&signer.principal))
            {
                let message = format!(
                    "{} has no trusted signature from one of the policy's signers",
                    git::short(commit)
                );
                return fail(
                    Code::PolicySignatureInvalid,
                    message,
                    "have git trust their keys (`gpg.ssh.allowedSignersFile`, or gpg), or ask for a signed commit",
                );
            }
        }
        let root = repo.home();
        disk::scratch_folder(root, layout::HISTORY, "policy")?;
        disk::write(root, &self.cache_path(commit), bytes)?;
        Ok(bundle)
    }
}
