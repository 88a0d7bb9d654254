//! GitHub and GitLab, through their own programs, which know how the user signs in.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::finding::{Code, Context, Result, fail};
use crate::git::{Oid, Repo};
use crate::process::{self, ChildRole, Ending, PUSH_TOKEN, Stream};
use crate::text;

const TIME_LIMIT: Duration = Duration::from_mins(2);

#[derive(Clone, Copy, PartialEq)]
enum Platform {
    Github,
    Gitlab,
}

impl Platform {
    fn program(self) -> &'static str {
        match self {
            Self::Github => "gh",
            Self::Gitlab => "glab",
        }
    }
}

/// Where a remote is on the web.
pub struct Site {
    /// Such as `https://github.com/shop/cart`. `None` for a remote that is a folder.
    address: Option<String>,
    /// The address of the fork that has the branch, if that is elsewhere.
    fork: Option<String>,
    /// `None` if nothing says which it is.
    platform: Option<Platform>,
    /// Left to themselves, the programs would choose among the remotes.
    is_one_of_several: bool,
}

pub struct Proposal<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub is_draft: bool,
}

pub struct Existing {
    number: String,
    pub url: String,
    pub is_open: bool,
    pub is_draft: bool,
    pub commit: Option<Oid>,
}

impl Site {
    /// `remote` is pushed to. `upstream` gets the request, if the other is a fork of it.
    pub fn of(repo: &Repo, remote: &str, upstream: Option<&str>) -> Result<Self> {
        let (address, fork) = (
            repo.web_address(upstream.unwrap_or(remote))?,
            repo.web_address(remote)?.filter(|_| upstream.is_some()),
        );
        let host = address.as_deref().and_then(|address| address.split('/').nth(2)).unwrap_or_default();
        let is_named = |word: &str, variable: &str| {
            let own_host = process::inherited(variable).unwrap_or_default();
            host.contains(word) || (!host.is_empty() && own_host.to_string_lossy().contains(host))
        };
        let platforms = [
            (is_named("github", "GH_HOST"), Platform::Github),
            (is_named("gitlab", "GITLAB_HOST"), Platform::Gitlab),
        ];
        let platform = platforms.into_iter().find_map(|(is_it, platform)| is_it.then_some(platform));
        Ok(Self { address, fork, platform, is_one_of_several: repo.remote_names()?.len() > 1 })
    }

    /// The page on which a person opens the request. Gitea and Forgejo have GitHub's.
    pub fn form(&self, from: &str, to: &str) -> Option<String> {
        let (address, from, to) = (self.address.as_ref()?, text::url_path(from), text::url_path(to));
        let (home, owner) = (self.fork.as_ref().unwrap_or(address), owner_prefix(self.fork.as_deref()));
        Some(match self.platform {
            Some(Platform::Gitlab) => format!(
                "{home}/-/merge_requests/new?merge_request%5Bsource_branch%5D={from}&merge_request%5Btarget_branch%5D={to}"
            ),
            _ if address.starts_with("https://bitbucket.org/") => {
                format!("{home}/pull-requests/new?source={from}&dest={to}")
            }
            _ => format!("{address}/compare/{to}...{owner}{from}?expand=1"),
        })
    }

    /// The program that serves this site, and the requests from `branch` that it knows, newest first. `None` if no
    /// such program is installed.
    pub fn connect<'a>(
        &'a self,
        root: &'a Path,
        search_path: &[PathBuf],
        branch: &str,
    ) -> Result<Option<(Forge<'a>, Vec<Existing>)>> {
        let path = std::env::join_paths(search_path).ok();
        for platform in self.platform.map_or(vec![Platform::Github, Platform::Gitlab], |known| vec![known]) {
            let Ok(program) = which::which_in(platform.program(), path.as_ref(), root) else { continue };
            // Without an address, a program accepts only a host that the user has told it about.
            let address =
                self.address.as_deref().filter(|_| self.is_one_of_several && self.platform.is_some());
            let forge = Forge { platform, program, root, address, fork: self.fork.as_deref() };
            match forge.list(branch) {
                Ok(requests) => return Ok(Some((forge, requests))),
                Err(error) if self.platform.is_some() => return Err(error),
                Err(error) => tracing::debug!(error.message, "that program does not serve the remote"),
            }
        }
        Ok(None)
    }
}

/// What GitHub puts before the name of a fork's branch, such as `ann:`.
fn owner_prefix(fork: Option<&str>) -> String {
    fork.and_then(|address| address.split('/').nth(3)).map(|owner| format!("{owner}:")).unwrap_or_default()
}

pub struct Forge<'a> {
    platform: Platform,
    program: PathBuf,
    root: &'a Path,
    address: Option<&'a str>,
    fork: Option<&'a str>,
}

impl Forge<'_> {
    fn list(&self, branch: &str) -> Result<Vec<Existing>> {
        let fields = "number,url,state,isDraft,headRefOid,isCrossRepository,headRepositoryOwner";
        let (listing, [number, url, draft, commit]) = match self.platform {
            Platform::Github => (
                self.call(&["pr", "list", "--head", branch, "--state", "all", "--json", fields], "")?,
                ["number", "url", "isDraft", "headRefOid"],
            ),
            Platform::Gitlab => (
                self.call(&["mr", "list", "--source-branch", branch, "--all", "--output", "json"], "")?,
                ["iid", "web_url", "draft", "sha"],
            ),
        };
        let requests: Vec<Value> = serde_json::from_str(&listing)
            .trying_to(format_args!("read what {} printed", self.platform.program()))?;
        // Anyone's fork may have a branch of the same name.
        let is_own = |it: &&Value| {
            let is_from_a_fork =
                it["isCrossRepository"] == true || it["source_project_id"] != it["target_project_id"];
            let owner = it["headRepositoryOwner"]["login"].as_str();
            let is_the_owner =
                |owner: &str| owner_prefix(self.fork).eq_ignore_ascii_case(&format!("{owner}:"));
            if self.fork.is_some() {
                is_from_a_fork && owner.is_none_or(is_the_owner)
            } else {
                !is_from_a_fork
            }
        };
        let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let read = |it: &Value| Existing {
            number: it[number].to_string(),
            url: words(&it[url]),
            is_open: it["state"] == "OPEN" || it["state"] == "opened",
            is_draft: it[draft] == true,
            commit: words(&it[commit]).parse().ok(),
        };
        Ok(requests.iter().filter(is_own).map(read).collect())
    }

    /// Returns its address.
    pub fn open(&self, proposal: &Proposal) -> Result<String> {
        let Proposal { from, to, body, .. } = *proposal;
        let (title, description) = (format!("--title={}", proposal.title), format!("--description={body}"));
        let head = owner_prefix(self.fork) + from;
        let mut arguments = match self.platform {
            Platform::Github => {
                vec!["pr", "create", "--head", &head, "--base", to, &title, "--body-file", "-"]
            }
            Platform::Gitlab => {
                vec![
                    "mr",
                    "create",
                    "--source-branch",
                    from,
                    "--target-branch",
                    to,
                    &title,
                    &description,
                    "--yes",
                ]
            }
        };
        arguments.extend(
            self.fork
                .filter(|_| self.platform == Platform::Gitlab)
                .into_iter()
                .flat_map(|fork| ["--head", fork]),
        );
        arguments.extend(proposal.is_draft.then_some("--draft"));
        let printed = self.call(&arguments, body)?;
        Ok(printed.split_whitespace().rfind(|word| word.starts_with("http")).unwrap_or_default().to_owned())
    }

    /// The title stays, since a person may have improved it.
    pub fn update(&self, existing: &Existing, proposal: &Proposal) -> Result<()> {
        let (number, turns) = (&*existing.number, existing.is_draft != proposal.is_draft);
        match self.platform {
            Platform::Github => {
                self.call(&["pr", "edit", number, "--body-file", "-"], proposal.body)?;
                if turns {
                    let undo = proposal.is_draft.then_some("--undo");
                    self.call(&Vec::from_iter(["pr", "ready", number].into_iter().chain(undo)), "")?;
                }
            }
            Platform::Gitlab => {
                let description = format!("--description={}", proposal.body);
                let turn = turns.then_some(if proposal.is_draft { "--draft" } else { "--ready" });
                self.call(
                    &Vec::from_iter(["mr", "update", number, &description, "--yes"].into_iter().chain(turn)),
                    "",
                )?;
            }
        }
        Ok(())
    }

    /// Returns what the program printed.
    fn call(&self, arguments: &[&str], input: &str) -> Result<String> {
        let name = format!("`{} {}`", self.platform.program(), arguments[..2].join(" "));
        let mut command = process::command(&self.program, self.root);
        command.args(arguments).args(self.address.iter().flat_map(|address| ["--repo", address]));
        command.env("GH_NO_UPDATE_NOTIFIER", "1").env("GLAB_CHECK_UPDATE", "false");
        if let Some(token) = process::inherited_unless_empty(PUSH_TOKEN) {
            command.envs(["GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"].map(|name| (name, &token)));
        }
        let mut output = [Vec::new(), Vec::new()];
        let attempt = || {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(input.as_bytes())?;
            command.stdin(file.reopen()?);
            process::supervise(command, ChildRole::Step, Some(TIME_LIMIT), |stream, chunk| {
                output[usize::from(stream == Stream::Err)].extend_from_slice(chunk)
            })
        };
        let ending = attempt().trying_to(format_args!("run {name}"))?;
        let [printed, complaint] = output.map(|bytes| text::without_colour(&text::decode(&bytes)));
        if ending != Ending::Exited(0) {
            let message =
                format!("{name} {ending}: {}", text::shorten(&text::collapse_whitespace(&complaint), 400));
            return fail(Code::SystemError, message, "remove the cause");
        }
        Ok(printed)
    }
}
