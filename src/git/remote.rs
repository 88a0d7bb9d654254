//! Fetching from other repositories. Only commands that say so ever reach the network.

pub(super) mod push;

use tempfile::TempDir;

use super::{Environment, Git, Oid, Repo};
use crate::finding::{Context, Result};
use crate::process::PUSH_TOKEN;

fn fetch(git: Git, url: &str, from: &str, to: &str) -> Result<()> {
    let fetch =
        git.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
    fetch.args(["--", url, &format!("+{from}:{to}")]).bytes().map(drop)
}

impl Repo {
    /// Copies one ref from `url`, with the user's credentials and rewrites.
    pub fn fetch(&self, url: &str, from: &str, to: &str) -> Result<()> {
        fetch(self.git(), url, from, to)
    }

    /// With the push token, where there is one. Git reads it from its own environment.
    fn online(&self) -> Git {
        let helper = format!(
            "credential.helper=!f() {{ echo username=x-access-token; echo \"password=${PUSH_TOKEN}\"; }}; f"
        );
        match std::env::var_os(PUSH_TOKEN).filter(|token| !token.is_empty()) {
            Some(token) => self
                .git()
                .without_hooks()
                .args(["-c", "credential.helper=", "-c", &helper])
                .env(PUSH_TOKEN, token),
            None => self.git().without_hooks(),
        }
    }

    /// Like [`Repo::fetch`], for a run's own remote. False if it has no such ref.
    pub fn fetch_own(&self, url: &str, from: &str, to: &str) -> Result<bool> {
        if self.online().args(["ls-remote", "--", url, from]).bytes()?.is_empty() {
            return Ok(false);
        }
        fetch(self.online(), url, from, to).map(|()| true)
    }

    /// A throw-away copy of the repository at `url`, which may be relative to this one.
    pub fn clone_elsewhere(&self, url: &str) -> Result<(Repo, TempDir)> {
        let folder = tempfile::tempdir().trying_to("make a temporary folder")?;
        let here = self.root.as_ref().unwrap_or(&self.git_dir);
        Git::new(here, Environment::Isolated)
            .args(["clone", "--quiet", "--bare", "--template=", "--", url])
            .arg(folder.path())
            .bytes()?;
        Ok((Repo::open(folder.path())?, folder))
    }

    /// Who signed the commit, by name and by key, if the user's own git set-up trusts them.
    pub fn trusted_signer(&self, commit: Oid) -> Result<Option<Vec<String>>> {
        let log = self.git().args(["log", "-1", "--no-show-signature", "--format=%G?%n%GS%n%GF%n%GP%n%GK"]);
        let verdict = log.arg(commit.to_string()).answer()?.unwrap_or_default();
        Ok(verdict.strip_prefix("G\n").map(|names| names.lines().map(str::to_owned).collect()))
    }
}
