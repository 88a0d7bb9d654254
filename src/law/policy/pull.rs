//! `gantry policy pull`: which policy to fetch, and who must vouch for a new one.

use super::{Bundle, Pointer};
use crate::finding::{Code, Result, fail};
use crate::git::{Repo, Snapshot};

pub struct PullOptions {
    /// Move the pin to what the source has now.
    pub update: bool,
    pub url: Option<String>,
    pub revision: Option<String>,
}

pub struct Pull<'r> {
    files: Snapshot<'r>,
    pointer: Pointer,
    /// The pins in force: this checkout's, and the default branch's, which is the one that verify uses.
    pinned: Vec<Pointer>,
}

pub struct Pulled {
    pub pointer: Pointer,
    pub bundle: Bundle,
    /// The pointer's file, if it was written.
    pub written: Option<String>,
}

impl<'r> Pull<'r> {
    pub fn plan(repo: &'r Repo, request: PullOptions) -> Result<Self> {
        let default = repo.default_branch()?.map(|branch| repo.snapshot(branch.id)).transpose()?;
        let (files, head) = match (repo.root(), &default) {
            (Err(_), Some(default)) => (default.clone(), None),
            _ => repo.work_tree()?,
        };
        let is_pinned = |pointer: &Pointer| pointer.pinned().is_some();
        // A pull is how a broken pointer gets mended, so a committed one that is broken must not stop it.
        let pin_in = |files: Snapshot| Pointer::read(&files).ok().flatten().filter(is_pinned);
        let on_default = default.and_then(pin_in);
        let committed = head.map(|head| repo.snapshot(head)).transpose()?.and_then(pin_in);
        let own = Pointer::read(&files)?;
        if own.is_none() && on_default.is_none() && request.url.is_none() {
            return fail(
                Code::InvalidArgument,
                "this repository points at no org policy",
                "a Planner runs `gantry policy pull --url <git URL>`",
            );
        }
        let here = own.clone().filter(is_pinned).or(committed);
        let mut pinned: Vec<Pointer> = here.into_iter().chain(on_default.clone()).collect();
        pinned.dedup();
        let mut pointer = own.or(on_default).unwrap_or_default();
        if request.update || request.url.is_some() || request.revision.is_some() {
            pointer.pinned_commit = None;
            pointer.source.url = request.url.or(pointer.source.url);
            pointer.source.revision = request.revision.or(pointer.source.revision);
        }
        Ok(Self { files, pointer, pinned })
    }

    /// Whether this pull chooses a version of the policy, which is for a Planner to do.
    pub fn moves_pin(&self) -> bool {
        self.pointer.pinned().is_none()
    }

    pub fn run(mut self) -> Result<Pulled> {
        let repo = self.files.repo;
        if !self.moves_pin() {
            let bundle = self.pointer.pull(repo)?;
            for other in self.pinned.iter().filter(|other| other.load(repo).is_err()) {
                other.pull(repo)?;
            }
            return Ok(Pulled { pointer: self.pointer, bundle, written: None });
        }
        let bundle = self.pointer.pin(repo, &self.pinned)?;
        // A bare repository only fills its cache, for a pin that is about to be pushed.
        let written = if repo.root().is_ok() { Some(self.pointer.write(&self.files)?) } else { None };
        Ok(Pulled { pointer: self.pointer, bundle, written })
    }
}
