//! Names for commits: revisions, HEAD, and the branches that are trusted.

use super::{Oid, Repo, command::parse_id};
use crate::finding::{Code, Result, fail};

#[derive(Debug, Clone)]
pub struct Branch {
    /// As a user writes it: `origin/main`.
    pub label: String,
    /// Without the remote: `main`.
    pub name: String,
    pub id: Oid,
    pub remote: Option<String>,
    pub is_checked_out: bool,
}

impl Repo {
    /// The commit that `revision` names, if any.
    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        let output = (self.git().args(["-c", "core.warnAmbiguousRefs=true"]))
            .args(["rev-parse", "--verify", "--end-of-options"])
            .arg(format!("{revision}^{{commit}}"))
            .env("LC_ALL", "C")
            .output()?;
        // Git prefers a tag, or a local branch called `origin/main`, and only warns.
        if memchr::memmem::find(&output.stderr, b"is ambiguous").is_some() {
            return fail(
                Code::InvalidArgument,
                format!("`{revision}` names more than one thing in this repository"),
                "give the full name, such as refs/remotes/origin/main or refs/heads/main",
            );
        }
        let id = output.stdout.trim_ascii();
        Ok(parse_id(id).ok().filter(|_| output.status.success()))
    }

    pub fn head(&self) -> Result<Oid> {
        match self.resolve("HEAD")? {
            Some(head) => Ok(head),
            None => no_commits(),
        }
    }

    /// The branch that is checked out, unless HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git().args(["symbolic-ref", "-q", "HEAD"]).answer()?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The commits that a merge in progress is bringing in.
    pub fn merge_heads(&self) -> Result<Vec<Oid>> {
        let heads = std::fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let heads = heads.lines().map(|line| self.resolve(line));
        heads.filter_map(Result::transpose).collect()
    }

    /// `origin/HEAD`, else `main`, else `master`; a remote's copy first.
    pub fn default_branch(&self) -> Result<Option<Branch>> {
        Ok(self.branches(&["HEAD", "main", "master"])?.into_iter().next())
    }

    /// Every copy of the named branches, best first: `origin`'s, other remotes', the local ones.
    fn branches(&self, names: &[&str]) -> Result<Vec<Branch>> {
        let patterns =
            (names.iter()).flat_map(|name| [format!("refs/remotes/*/{name}"), format!("refs/heads/{name}")]);
        let rank = |(listed, branch): &(String, Branch)| {
            let remote = branch.remote.as_deref();
            (remote.is_none(), remote != Some("origin"), names.iter().position(|name| name == listed))
        };
        let mut branches = self.list_branches(patterns)?;
        branches.retain(|(listed, _)| names.contains(&&**listed));
        branches.sort_by_key(rank);
        Ok(branches.into_iter().map(|(_, branch)| branch).collect())
    }

    /// The branches of a remote, or with `None` the local ones, and the name that its HEAD gives.
    pub fn branches_of(&self, remote: Option<&str>) -> Result<(Vec<Branch>, Option<String>)> {
        let folder = remote.map_or("refs/heads/".to_owned(), |remote| format!("refs/remotes/{remote}/"));
        let (head, rest): (Vec<_>, Vec<_>) =
            self.list_branches([folder])?.into_iter().partition(|(listed, _)| listed == "HEAD");
        let head = head.into_iter().next().map(|(_, branch)| branch.name);
        Ok((rest.into_iter().map(|(_, branch)| branch).collect(), head))
    }

    /// Each with the name that it is listed under, which differs for a symbolic ref.
    fn list_branches(&self, patterns: impl IntoIterator<Item = String>) -> Result<Vec<(String, Branch)>> {
        let format = "--format=%(HEAD)%09%(objectname)%09%(refname)%09%(symref)";
        let listing = self.git().args(["for-each-ref", format]).args(patterns);
        let mut branches = Vec::new();
        for line in listing.text()?.lines() {
            let mut fields = line.split('\t');
            let [current, id, refname, target] = [(); 4].map(|()| fields.next().unwrap_or(""));
            let (remote, listed) = split_branch(refname);
            let name = match target {
                "" => listed,
                target => split_branch(target).1,
            };
            let branch = Branch {
                label: remote.map_or(name.to_owned(), |remote| format!("{remote}/{name}")),
                name: name.to_owned(),
                id: parse_id(id.as_bytes())?,
                remote: remote.map(str::to_owned),
                is_checked_out: current == "*",
            };
            branches.push((listed.to_owned(), branch));
        }
        Ok(branches)
    }

    pub fn is_shallow(&self) -> bool {
        !self.objects.shallow.is_empty()
    }

    /// The messages, on any branch, that hold `text` in any letter case.
    pub fn messages_with(&self, text: &str) -> Result<Vec<String>> {
        let log = (self.git().args(["log", "--all", "--no-show-signature", "-z", "--format=%B"]))
            .args(["--fixed-strings", "--regexp-ignore-case", "--grep", text])
            .text()?;
        Ok(log.split('\0').map(str::to_owned).collect())
    }

    pub fn config(&self, key: &str) -> Result<Option<String>> {
        self.git().args(["config", "--get-all", key]).answer()
    }

    /// The name and email that the next commit would carry, if the user has set them.
    pub fn author(&self) -> Result<Option<(String, String)>> {
        let git = self.git().args(["-c", "user.useConfigOnly=true"]);
        let ident = git.args(["var", "GIT_AUTHOR_IDENT"]).answer()?;
        Ok(ident.and_then(|ident| {
            let (name, rest) = ident.split_once('<')?;
            Some((name.trim().to_owned(), rest.split_once('>')?.0.to_owned()))
        }))
    }
}

/// The remote, if any, and the branch name in a full ref name.
fn split_branch(refname: &str) -> (Option<&str>, &str) {
    match (refname.strip_prefix("refs/remotes/")).and_then(|rest| rest.split_once('/')) {
        Some((remote, name)) => (Some(remote), name),
        None => (None, refname.strip_prefix("refs/heads/").unwrap_or(refname)),
    }
}

pub(super) fn no_commits<T>() -> Result<T> {
    fail(
        Code::UnknownBase,
        "this branch has no commits yet",
        "commit the project first: `git add -A && git commit`",
    )
}
