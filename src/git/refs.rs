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
    /// For a local branch: the remote, and the branch there that it pulls from.
    pub tracks: Option<(String, String)>,
}

/// Branches as one listing found them. Each has the name that it is listed under, which differs for a
/// remote's HEAD.
pub struct Branches(Vec<(String, Branch)>);

const DEFAULT_NAMES: [&str; 3] = ["HEAD", "main", "master"];

impl Branches {
    fn parse(listing: &str) -> Result<Self> {
        let mut branches = Vec::new();
        for line in listing.lines() {
            let mut fields = line.split('\t');
            let [current, id, refname, target, upstream] = [(); 5].map(|()| fields.next().unwrap_or(""));
            let (remote, listed) = split_branch(refname);
            let name = match target {
                "" => listed,
                target => split_branch(target).1,
            };
            let (tracked_remote, tracked_name) = split_branch(upstream);
            let branch = Branch {
                label: remote.map_or(name.to_owned(), |remote| format!("{remote}/{name}")),
                name: name.to_owned(),
                id: parse_id(id.as_bytes())?,
                remote: remote.map(str::to_owned),
                is_checked_out: current == "*",
                tracks: tracked_remote.map(|remote| (remote.to_owned(), tracked_name.to_owned())),
            };
            branches.push((listed.to_owned(), branch));
        }
        Ok(Branches(branches))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Branch> {
        self.0.iter().filter(|(listed, _)| listed != "HEAD").map(|(_, branch)| branch)
    }

    /// The branches of a remote, or with `None` the local ones.
    pub fn of<'a>(&'a self, remote: Option<&'a str>) -> impl Iterator<Item = &'a Branch> {
        self.iter().filter(move |branch| branch.remote.as_deref() == remote)
    }

    /// The branch that a remote's HEAD names.
    pub fn head_of(&self, remote: Option<&str>) -> Option<String> {
        let mut heads = self.0.iter().filter(|(listed, _)| listed == "HEAD").map(|(_, branch)| branch);
        heads.find(|branch| branch.remote.as_deref() == remote).map(|branch| branch.name.clone())
    }

    /// HEAD, else `main`, else `master`: `origin`'s first, then other remotes', then the local ones.
    pub fn default(&self) -> Option<&Branch> {
        self.best_default(|_| true)
    }

    pub fn default_of(&self, remote: &str) -> Option<&Branch> {
        self.best_default(|branch| branch.remote.as_deref() == Some(remote))
    }

    fn best_default(&self, is_wanted: impl Fn(&Branch) -> bool) -> Option<&Branch> {
        let ranked = self.0.iter().filter(|(_, branch)| is_wanted(branch)).filter_map(|(listed, branch)| {
            let remote = branch.remote.as_deref();
            let position = DEFAULT_NAMES.iter().position(|name| name == listed)?;
            Some(((remote.is_none(), remote != Some("origin"), position), branch))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, branch)| branch)
    }

    /// The local branch whose tip is `commit`. The one that is checked out comes first.
    pub fn local_at(&self, commit: Oid) -> Option<&Branch> {
        self.of(None).filter(|branch| branch.id == commit).min_by_key(|branch| !branch.is_checked_out)
    }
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
        if let Some(head) = self.plain_head() {
            return Ok(head);
        }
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
        let heads = crate::files::read_utf8(&self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let heads = heads.lines().map(|line| self.resolve(line));
        heads.filter_map(Result::transpose).collect()
    }

    /// The newest commit of the branch that `git merge --squash` has just staged.
    pub fn squashed_tip(&self) -> Result<Option<Oid>> {
        let message = crate::files::read(&self.git_dir.join("SQUASH_MSG")).unwrap_or_default();
        let message = String::from_utf8_lossy(&message);
        message.lines().find_map(|line| line.strip_prefix("commit ")).map_or(Ok(None), |id| self.resolve(id))
    }

    /// `origin/HEAD`, else `main`, else `master`; a remote's copy first.
    pub fn default_branch(&self) -> Result<Option<Branch>> {
        let patterns =
            DEFAULT_NAMES.map(|name| [format!("refs/remotes/*/{name}"), format!("refs/heads/{name}")]);
        Ok(self.list_branches(patterns.concat())?.default().cloned())
    }

    /// Every local and remote branch, from one git process.
    pub fn branches(&self) -> Result<Branches> {
        match self.plain_branch_listing() {
            Some(listing) => Branches::parse(&listing),
            None => self.list_branches(Vec::new()),
        }
    }

    /// The branches that have at least one of `commits`.
    pub fn branches_with(&self, commits: &[Oid]) -> Result<Branches> {
        self.list_branches(commits.iter().map(|commit| format!("--contains={commit}")).collect())
    }

    /// `filters` are options and patterns of `git for-each-ref`. With no pattern, all branches are listed.
    fn list_branches(&self, mut filters: Vec<String>) -> Result<Branches> {
        if filters.iter().all(|filter| filter.starts_with("--")) {
            filters.extend(["refs/heads/", "refs/remotes/"].map(str::to_owned));
        }
        let format = "--format=%(HEAD)%09%(objectname)%09%(refname)%09%(symref)%09%(upstream)";
        Branches::parse(&self.git().args(["for-each-ref", format]).args(filters).text()?)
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

    /// The commits of `tips` whose message holds all of `texts`, in any letter case. Newest first.
    pub fn commits_mentioning(&self, tips: &[Oid], texts: &[impl AsRef<str>]) -> Result<Vec<Oid>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let listing =
            (self.git().args(["rev-list", "--fixed-strings", "--regexp-ignore-case", "--all-match"]))
                .args(texts.iter().map(|text| format!("--grep={}", text.as_ref())))
                .args(tips.iter().map(Oid::to_string))
                .arg("--");
        listing.text()?.lines().map(|line| parse_id(line.as_bytes())).collect()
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
