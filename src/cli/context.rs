//! What every command shares: the repository, the files that it is given, and how a mission is chosen.

use std::path::{Path, PathBuf};

use super::environment::{planner_emails, variable};
use crate::authority::{Base, MissionChoice, MissionSource, Request, WithoutLaw};
use crate::file_path::is_under;
use crate::finding::{Code, Context, Result, fail};
use crate::gate;
use crate::git::{Oid, Repo};
use crate::law::{layout, paths, pin};
use crate::verify::ChangeContext;
use crate::{files, text};

pub fn repo() -> Result<Repo> {
    let repo = Repo::discover(&current_dir()?)?;
    gate::clear_abandoned(&repo);
    Ok(repo)
}

pub fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().trying_to("find the current directory")
}

pub fn read_file(path: &Path) -> Result<String> {
    match files::read(path) {
        Ok(bytes) => Ok(text::decode(&bytes).into_owned()),
        Err(cause) => {
            fail(Code::ParseError, format!("could not read {}: {cause}", path.display()), "check the path")
        }
    }
}

pub fn read_stdin() -> Result<String> {
    // An agent's event may hold the old and the new text of a file that is at the limit.
    let bytes = files::read_stream_at_most(std::io::stdin(), 2 * files::LARGEST_READ)
        .trying_to("read standard input")?;
    Ok(text::decode(&bytes).into_owned())
}

pub fn commit(repo: &Repo, revision: &str) -> Result<Oid> {
    match repo.resolve(revision)? {
        Some(commit) => Ok(commit),
        None => fail(
            Code::InvalidArgument,
            format!("`{revision}` is not a commit in this repository"),
            "check the name",
        ),
    }
}

/// A path that the user typed, counted from the top of the repository.
pub fn repository_path(repo: &Repo, typed: &str) -> Result<String> {
    let absolute = current_dir()?.join(typed);
    let real = absolute.parent().and_then(|folder| folder.canonicalize().ok()).zip(absolute.file_name());
    let absolute = real.map(|(folder, name)| folder.join(name)).unwrap_or_else(|| absolute.clone());
    let inside = repo.root().ok().and_then(|root| absolute.strip_prefix(root).ok());
    Ok(paths::clean(&inside.map_or(typed.into(), Path::to_string_lossy)))
}

/// A path or a pattern that counts from the top of the repository, unless it is absolute or exists only from here.
pub fn path_from_top(repo: &Repo, typed: &str) -> Result<String> {
    let is_from_here = Path::new(typed).exists() && !repo.root()?.join(typed).exists();
    if typed.starts_with('/') || is_from_here { repository_path(repo, typed) } else { Ok(typed.to_owned()) }
}

/// A mission's id as it is, or its file from the top of the repository, however it was typed.
pub fn mission_name(repo: &Repo, typed: &str) -> Result<String> {
    let typed = typed.trim();
    let from_here = repository_path(repo, typed)?;
    let is_id = typed.to_ascii_uppercase().parse::<crate::law::mission::MissionId>().is_ok();
    Ok(match paths::clean(typed) {
        _ if is_id => typed.to_owned(),
        _ if is_under(&from_here, layout::MISSIONS) => from_here,
        name if !typed.contains('/') && typed.contains('.') => format!("{}/{name}", layout::MISSIONS),
        from_top if !typed.starts_with('/') => from_top,
        _ => typed.to_owned(),
    })
}

/// The mission that `$GANTRY_MISSION` names. A hook or a server may start outside a repository, and takes it as written.
pub fn mission_from_variable() -> Option<MissionChoice> {
    let typed = variable("GANTRY_MISSION").or_else(|| variable("GANTRY_MISSION_FILE"))?;
    let name =
        repo().and_then(|repo| mission_name(&repo, &typed)).unwrap_or_else(|_| typed.trim().to_owned());
    Some(MissionChoice { name, source: MissionSource::Env })
}

/// The request that hooks and CI start from: no mission, the default base, the work tree.
pub fn plain_request() -> Result<Request> {
    let scan_depth = match variable("GANTRY_MSN_SCAN_DEPTH").map(|depth| (depth.trim().parse(), depth)) {
        None => Request::SCAN_DEPTH,
        Some((Ok(depth @ 1..), _)) => depth,
        Some((_, depth)) => {
            let message = format!("GANTRY_MSN_SCAN_DEPTH is `{depth}`, which is not a number of commits");
            return fail(Code::InvalidArgument, message, "set it to 1 or more, or unset it");
        }
    };
    Ok(Request {
        mission: None,
        base: None,
        head: None,
        merging: Vec::new(),
        squashed: Vec::new(),
        scan_depth,
        planner_emails: planner_emails(),
        without_law: WithoutLaw::Refuse,
    })
}

#[derive(clap::Args, Default)]
pub struct CaseArgs {
    /// The mission's file or id [default: $GANTRY_MISSION, else the pinned mission, else those that the branch's commits name]
    #[arg(long, value_name = "FILE|MSN-ID")]
    pub mission: Option<String>,
    /// The branch or commit to compare with, whose rules apply [default: the default branch, or the nearest of the config's trusted_branches]
    #[arg(long, visible_alias = "base-ref", value_name = "REV")]
    pub base: Option<String>,
    /// How many commits to search for the one that approved the mission [default: $GANTRY_MSN_SCAN_DEPTH, or 200]
    #[arg(long, value_name = "N")]
    pub scan_depth: Option<std::num::NonZeroUsize>,
}

#[derive(clap::Args)]
pub struct QueryArgs {
    #[command(flatten)]
    pub case: CaseArgs,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl CaseArgs {
    pub fn choice(&self, repo: &Repo) -> Result<Option<MissionChoice>> {
        if repo.root().is_ok_and(|root| root.join(layout::PIN).is_file())
            && let Err(reason) = pin::check(repo)
        {
            super::output::warn(&format!("{}; {}", reason.message, reason.hint));
        }
        let named = |name: &str, source| Ok(MissionChoice { name: mission_name(repo, name)?, source });
        let flag = self.mission.as_ref().map(|name| named(name, MissionSource::Flag));
        (flag.or_else(|| mission_from_variable().map(Ok)))
            .or_else(|| Some(named(&pin::read(repo)?, MissionSource::Pin)))
            .transpose()
    }

    pub fn request(&self, repo: &Repo) -> Result<Request> {
        let plain = plain_request()?;
        Ok(Request {
            mission: self.choice(repo)?,
            base: self.base.as_ref().map(|base| Base::named(repo, base)).transpose()?,
            scan_depth: self.scan_depth.map_or(plain.scan_depth, Into::into),
            ..plain
        })
    }

    pub fn open<'r>(&self, repo: &'r Repo) -> Result<ChangeContext<'r>> {
        ChangeContext::open(repo, self.request(repo)?)
    }
}

/// Reads a flag's value as a path or a glob from the top of the repository.
pub fn path_pattern(text: &str) -> std::result::Result<String, String> {
    let pattern = text.trim().replace('\\', "/");
    if pattern.is_empty() || pattern.starts_with('/') || pattern.split('/').any(|name| name == "..") {
        return Err("write a path from the top of the repository, such as tests/test_cart.py".to_owned());
    }
    crate::law::paths::PathSet::new(std::slice::from_ref(&pattern)).map_err(|error| error.message)?;
    Ok(pattern)
}
