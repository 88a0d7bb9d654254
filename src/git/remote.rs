//! Fetching from other repositories. Only commands that say so ever reach the network.

use tempfile::TempDir;

use super::{Git, Oid, Repo};
use crate::finding::{Attempt, Result};

impl Repo {
    /// Copies one ref from `url`, with the user's credentials and rewrites.
    pub fn fetch(&self, url: &str, from: &str, to: &str) -> Result<()> {
        let fetch = self.git().args([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
        ]);
        fetch.args(["--", url, &format!("+{from}:{to}")]).bytes().map(drop)
    }

    /// A throw-away copy of the repository at `url`, which may be relative to this one.
    pub fn clone_elsewhere(&self, url: &str) -> Result<(Repo, TempDir)> {
        let folder = tempfile::tempdir().trying_to("make a temporary folder")?;
        let here = self.root.as_ref().unwrap_or(&self.git_dir);
        Git::new(here, false)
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
