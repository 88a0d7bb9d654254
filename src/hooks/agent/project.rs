//! The work tree that a hook is called for.

use std::path::{Path, PathBuf};

use super::advice::{self, Approver, Tense};
use super::event::Event;
use super::session::{self, SessionNotes, Wish};
use super::{Program, settings};
use crate::authority::{Authority, MissionChoice, MissionSource, Request, WithoutLaw};
use crate::finding::{Finding, Reader, Result};
use crate::git::{Oid, Repo};
use crate::law::{Law, pin};
use crate::text;
use crate::verify::ChangeContext;

/// What the hook's process knows besides the event.
pub struct HookProcess {
    /// Where to look for the project if the agent's own directory lies in none. The last is the hook's.
    pub folders: Vec<PathBuf>,
    pub request: Request,
    /// `Planner` where a person may be there to ask.
    pub reader: Reader,
    /// A run verifies between its steps, and some of its agents only plan or review.
    pub is_in_run: bool,
    pub sandbox: crate::run::sandbox::SandboxChoice,
    /// What `gantry` would approve, with these arguments and in this folder.
    pub terms: fn(&Path, &[String]) -> Result<Option<String>>,
}

/// A work tree that is under Gantry, or whose own settings hold its hooks.
pub struct Project<'s> {
    pub is_governed: bool,
    pub repo: Repo,
    pub head: Oid,
    pub program: Program,
    pub approver: Approver,
    pub event: &'s Event,
    pub surroundings: &'s HookProcess,
}

/// The first of `folders` that lies in such a work tree, and whether it is under Gantry.
pub fn find<'f>(
    program: Program,
    folders: impl IntoIterator<Item = &'f PathBuf>,
) -> Result<Option<(Repo, bool)>> {
    for folder in folders {
        let Ok(Some(repo)) = Repo::around(folder) else { continue };
        let Ok(head) = repo.head() else { continue };
        let has_law = |commit| Law::is_in(&repo.snapshot(commit)?);
        // A branch that deletes the manifest is still judged by the base's.
        let is_governed =
            has_law(head)? || repo.branches()?.default().map_or(Ok(false), |base| has_law(base.id))?;
        // Hooks in the user's own settings are called in every repository, and most have not asked for them.
        if is_governed || repo.root().is_ok_and(|root| settings::state(root, program).is_active()) {
            return Ok(Some((repo, is_governed)));
        }
    }
    Ok(None)
}

impl<'s> Project<'s> {
    pub fn new(
        (repo, is_governed): (Repo, bool),
        program: Program,
        event: &'s Event,
        surroundings: &'s HookProcess,
    ) -> Result<Self> {
        let approver = match surroundings.reader {
            Reader::Agent => Approver::IsAbsent,
            Reader::Planner if program.can_ask() => Approver::IsAsked,
            Reader::Planner => Approver::Types,
        };
        Ok(Self { is_governed, head: repo.head()?, repo, program, approver, event, surroundings })
    }

    /// The work tree of this clone that holds `path`. Each has its own branch, and so its own mission.
    pub fn work_tree_around(&self, path: &Path) -> Result<Option<Self>> {
        match Repo::around(path) {
            Ok(Some(repo)) if repo.is_same_clone_as(&self.repo) => {
                Ok(Some(Self { head: repo.head()?, repo, ..*self }))
            }
            _ => Ok(None),
        }
    }

    /// That of a command of the agent's shell, after it has `entered` these folders.
    pub fn work_tree_of_command(&self, entered: &[String]) -> Result<Option<Self>> {
        self.work_tree_around(&self.folder_of_command(entered))
    }

    /// This work tree, and then each other one that holds one of `paths`.
    pub fn with_work_trees(&self, paths: Vec<PathBuf>) -> Result<Vec<Self>> {
        let mut trees: Vec<Self> = Vec::new();
        for path in [self.repo.root()?.to_owned()].into_iter().chain(paths) {
            let is_new =
                |tree: &Self| trees.iter().all(|known| known.repo.root().ok() != tree.repo.root().ok());
            trees.extend(self.work_tree_around(&path)?.filter(is_new));
        }
        Ok(trees)
    }

    /// Claude Code starts a subagent's work tree from the default branch, which lacks the stamp. Such a tree lies inside
    /// that of the agent who has the mission, and to whose branch the work will come.
    pub fn lender(&self) -> Result<Option<Self>> {
        let above = self.repo.root()?.parent().filter(|_| self.event.subagent.is_some());
        let Some(outer) = above.map(|folder| self.work_tree_around(folder)).transpose()?.flatten() else {
            return Ok(None);
        };
        Ok((!self.authority()?.has_open_mission()? && outer.authority()?.has_open_mission()?)
            .then_some(outer))
    }

    /// Words that name this work tree to an agent that is in `here`. Empty if they are the same.
    pub fn place_seen_from(&self, here: &Self) -> String {
        match self.repo.root().ok().filter(|&root| here.repo.root().ok() != Some(root)) {
            Some(root) => format!(", in the work tree {}", text::printable(&root.to_string_lossy())),
            None => String::new(),
        }
    }

    /// Where the agent is, and from where the relative paths of its tools count.
    pub fn folder(&self) -> PathBuf {
        let own = self.surroundings.folders.last().cloned().unwrap_or_default();
        own.join(self.event.folder.clone().unwrap_or_default())
    }

    /// Where a command of the agent's shell runs, after it has `entered` these folders.
    pub fn folder_of_command(&self, entered: &[String]) -> PathBuf {
        let start = self.folder().join(self.event.command_folder.clone().unwrap_or_default());
        let enter = |folder: PathBuf, next: &String| {
            let below_top = next.strip_prefix("$(git rev-parse --show-toplevel)");
            match below_top.zip(self.repo.root().ok()) {
                Some((rest, root)) => root.join(rest.trim_start_matches('/')),
                None => folder.join(next),
            }
        };
        super::edit::real_path(&entered.iter().fold(start, enter))
    }

    pub fn remember<T>(&self, change: impl FnOnce(&mut SessionNotes) -> T) -> Result<T> {
        session::update(&self.repo, &self.event.session, change)
    }

    /// Tells the agent of `findings`. If the person must type a command for them, the end of the turn hands it over.
    pub fn explain(&self, mut findings: Vec<Finding>, tense: Tense) -> Result<String> {
        if self.approver == Approver::Types
            && let Some(command) = advice::widening_command(&mut findings)
        {
            let wish = Wish { command: command.to_string(), was_tried: false };
            self.remember(|session| _ = session.wish.get_or_insert(wish))?;
        }
        Ok(self.approver.explain(findings, tense))
    }

    /// The request for the work tree. A chosen mission that HEAD lacks is passed over, since it has no stamp
    /// and would otherwise turn every check into a warning.
    pub fn request(&self) -> Result<Request> {
        let mut request = Request { without_law: WithoutLaw::Judge, ..self.surroundings.request.clone() };
        let committed = self.repo.snapshot(self.head)?;
        let pinned =
            || Some(MissionChoice { name: pin::read_beside(&committed)?, source: MissionSource::Pin });
        request.mission = request
            .mission
            .or_else(pinned)
            .filter(|choice| choice.load(&Default::default(), &committed).is_ok());
        Ok(request)
    }

    /// What is approved at HEAD. It reads nothing of the work tree.
    pub fn authority(&self) -> Result<Authority<'_>> {
        let request = Request { head: Some(self.head), merging: self.repo.merge_heads()?, ..self.request()? };
        Authority::open(&self.repo, request)
    }

    pub fn work_tree(&self) -> Result<ChangeContext<'_>> {
        ChangeContext::open(&self.repo, self.request()?)
    }
}
