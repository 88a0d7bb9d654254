//! Fetching from other repositories. Only commands that say so ever reach the network.

mod address;
pub(super) mod push;

use std::path::Path;

use tempfile::TempDir;

use super::command::parse_id;
use super::{Environment, Git, Oid, Repo};
use crate::finding::{Context, Result};
use crate::process::{self, FETCH_TOKEN, PUSH_TOKEN};

fn fetch(git: Git, url: &str, from: &str, to: &str) -> Result<()> {
    let fetch =
        git.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
    fetch.args(["--", url, &format!("+{from}:{to}")]).bytes().map(drop)
}

impl Git {
    /// Makes the token in the variable `name` the only answer of the credential helpers under `key`.
    fn with_token(self, key: &str, name: &str, token: &std::ffi::OsStr) -> Self {
        // GitLab takes a job's token under this name alone. GitHub takes a token under any.
        let user = if name == FETCH_TOKEN { "gitlab-ci-token" } else { "x-access-token" };
        let helper = format!("{key}=!f() {{ echo username={user}; echo \"password=${name}\"; }}; f");
        self.args(["-c", &format!("{key}="), "-c", &helper]).env(name, token)
    }
}

impl Repo {
    /// Copies one ref from `url`, with the user's credentials and rewrites.
    pub fn fetch(&self, url: &str, from: &str, to: &str) -> Result<()> {
        fetch(self.with_fetch_token(self.git())?, url, from, to)
    }

    /// Offers the fetch token, where there is one, to the server of `origin` alone: a mission may name any URL.
    fn with_fetch_token(&self, git: Git) -> Result<Git> {
        let Some(token) = process::inherited_unless_empty(FETCH_TOKEN) else {
            return Ok(git);
        };
        let origin = self.config("remote.origin.url")?.unwrap_or_default();
        let Some((scheme @ ("http" | "https"), rest)) = origin.split_once("://") else { return Ok(git) };
        let host = rest.split('/').next().and_then(|start| start.rsplit('@').next()).unwrap_or_default();
        Ok(git.with_token(&format!("credential.{scheme}://{host}.helper"), FETCH_TOKEN, &token))
    }

    pub fn remote_names(&self) -> Result<Vec<String>> {
        Ok(self.git().arg("remote").text()?.lines().map(str::to_owned).collect())
    }

    /// The URLs of all remotes, as the config has them.
    pub fn remote_urls(&self) -> Result<Vec<String>> {
        let listing = self.git().args(["config", "--get-regexp", r"^remote\..*\.url$"]).answer()?;
        let listing = listing.unwrap_or_default();
        Ok(listing.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect())
    }

    /// With the push token, where there is one. Git reads it from its own environment.
    pub(super) fn online(&self) -> Git {
        let git = self.git().without_hooks();
        match process::inherited_unless_empty(PUSH_TOKEN) {
            Some(token) => git.with_token("credential.helper", PUSH_TOKEN, &token),
            None => git,
        }
    }

    /// Like [`Repo::fetch`], for a run's own remote. False if it has no such ref.
    pub fn fetch_own(&self, url: &str, from: &str, to: &str) -> Result<bool> {
        if self.online().args(["ls-remote", "--", url, from]).bytes()?.is_empty() {
            return Ok(false);
        }
        fetch(self.online(), url, from, to).map(|()| true)
    }

    /// Updates this clone's copy of a branch on a run's own remote, and returns where it is. `None` if it is not there.
    pub fn fetch_own_branch(&self, remote: &str, name: &str) -> Result<Option<Oid>> {
        let tracking = format!("refs/remotes/{remote}/{name}");
        if !self.fetch_own(remote, &format!("refs/heads/{name}"), &tracking)? {
            return Ok(None);
        }
        self.resolve(&tracking)
    }

    /// A throw-away copy of the repository at `url`, which may be relative to this one.
    pub fn clone_elsewhere(&self, url: &str) -> Result<(Repo, TempDir)> {
        let folder = tempfile::tempdir().trying_to("make a temporary folder")?;
        Ok((self.clone_into(url, folder.path())?, folder))
    }

    /// Like [`Repo::clone_elsewhere`], into an empty folder that the caller removes.
    pub fn clone_into(&self, url: &str, folder: &Path) -> Result<Repo> {
        let here = self.root.as_ref().unwrap_or(&self.git_dir);
        self.with_fetch_token(Git::new(here, Environment::Isolated))?
            .args(["clone", "--quiet", "--bare", "--template=", "--", url])
            .arg(folder)
            .bytes()?;
        Repo::open(folder)
    }

    /// The commit that `name` is at in the repository at `url`: `HEAD`, a branch or a tag. Nothing is fetched.
    pub fn remote_commit(&self, url: &str, name: &str) -> Result<Option<Oid>> {
        let listing = self.with_fetch_token(self.git())?.args(["ls-remote", "--", url]).text()?;
        let refs = Vec::from_iter(listing.lines().filter_map(|line| line.split_once('\t')));
        let wanted = [
            name.to_owned(),
            format!("refs/heads/{name}"),
            format!("refs/tags/{name}^{{}}"),
            format!("refs/tags/{name}"),
        ];
        let found = wanted.iter().find_map(|wanted| refs.iter().find(|(_, name)| name == wanted));
        found.map(|(id, _)| parse_id(id.as_bytes())).transpose()
    }

    /// Each ref at `url`, with the commit that it leads to. Git asks nobody for a password.
    pub fn remote_refs_unattended(&self, url: &str) -> Result<Vec<(Oid, String)>> {
        let git = self.git().env("GIT_TERMINAL_PROMPT", "0");
        let listing = git.args(["ls-remote", "--tags", "--heads", "--", url]).text()?;
        let refs = listing.lines().filter_map(|line| line.split_once('\t'));
        refs.map(|(id, name)| Ok((parse_id(id.as_bytes())?, name.trim_end_matches("^{}").to_owned())))
            .collect()
    }

    /// Who signed the commit, by name and by key, if the user's own git set-up trusts them.
    pub fn trusted_signer(&self, commit: Oid) -> Result<Option<Vec<String>>> {
        let log = self.git().args(["log", "-1", "--no-show-signature", "--format=%G?%n%GS%n%GF%n%GP%n%GK"]);
        let verdict = log.arg(commit.to_string()).answer()?.unwrap_or_default();
        Ok(verdict.strip_prefix("G\n").map(|names| names.lines().map(str::to_owned).collect()))
    }
}
