//! From a book, in whatever state its last holder left it, to a driver that can go on.

use std::rc::Rc;

use super::book::{self, Book, Id, Pen, Pin, Progress, Stage, Status};
use super::config::Config;
use super::driver::Driver;
use super::event::{Event, Watcher};
use super::limits::Budget;
use super::{Settings, control, start, travel};
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{Repo, Workspace};
use crate::pattern::library::Library;
use crate::pattern::machine::Position;
use crate::pattern::sources::Sources;
use crate::pattern::syntax::Closure;
use crate::pattern::{self, Loaded};
use crate::process::{self, Catcher};

fn thaw(book: &Book, folder: &str) -> Result<Closure> {
    match pattern::load(Sources::thaw(&book.folder.join(folder))?) {
        Loaded { closure: Some(closure), .. } => Ok(closure),
        Loaded { findings, .. } => {
            findings.into_iter().find(Finding::is_error).expect("only an error withholds a closure").stop()
        }
    }
}

pub(super) fn open<'a>(
    project: &'a Repo,
    book: &Book,
    mut progress: Progress,
    settings: &'a Settings,
    watcher: &'a mut dyn Watcher,
) -> Result<Driver<'a>> {
    let signals = Catcher::new();
    let pin = book.pin()?;
    if progress.status == Status::Aborted {
        return fail(
            Code::InvalidArgument,
            format!("run {} was aborted", book.name),
            format!("start a new run; this one's work is in {}", book.chain_ref()),
        );
    }
    let config = Config::read(&book.project)?;
    control::clear(book);
    process::end_leftovers(&book.mark());
    // Runs from before the merge pattern was frozen get the bundled one, once.
    if !book.folder.join(book::MERGE_PATTERN).exists() {
        start::freeze_merge_pattern(book, &Library::default().gather("merge")?)?;
    }
    let closures = [thaw(book, book::PATTERNS)?, thaw(book, book::MERGE_FOLDER)?];
    let fits = match progress.stage {
        Stage::Work => progress.position.fits(&closures[0]),
        Stage::Merge { .. } => progress.position.fits(&closures[1]),
        Stage::Land => true,
    };
    if !fits && !settings.ignore_position {
        let hint =
            format!("begin at the entry pattern: `gantry resume {} --ignore-position-checkpoint`", book.name);
        return fail(Code::PatternInvalid, "the recorded position is not in the frozen pattern", hint);
    }
    let work = workspace(project, book, &pin, &mut progress)?;
    Ok(Driver {
        project,
        settings,
        budget: Budget::new(&settings.limits, config.backoff),
        config,
        pin,
        pen: Pen::open(book)?,
        closures: Rc::new(closures),
        root: work.repo.root()?.to_owned(),
        work,
        progress,
        events: Vec::new(),
        watcher,
        governance: None,
        signals,
        pushed: project.resolve(&travel::book_ref(&book.name))?,
    })
}

/// Makes the work tree if it is not there: at the start, in a new clone, or after it was deleted.
pub(super) fn workspace(
    project: &Repo,
    book: &Book,
    pin: &Pin,
    progress: &mut Progress,
) -> Result<Workspace> {
    let (mark, branch) = (book.mark(), pin.branch(&book.name));
    let path = if pin.in_place { book.project.clone() } else { book.work_tree() };
    // Until the first checkpoint, a work tree may be half made, and holds nothing of value.
    let is_new = !pin.in_place && (progress.state.is_none() || !project.has_work_tree(&path));
    if is_new {
        book.prepare_work_trees()?;
        if progress.state.is_some() && path.exists() {
            let message = format!("{} is no longer a work tree of this repository", path.display());
            return fail(
                Code::SystemError,
                message,
                "move it away, and the run makes a new one from its last boundary",
            );
        }
        Repo::open(&book.project)?.marked(&mark).add_work_tree(&path, progress.boundary()?)?;
        progress.is_set_up = false;
    }
    let repo = Repo::open(&path)?.marked(&mark);
    if pin.in_place && !progress.in_flight && repo.current_branch()? != branch {
        let branch = branch.unwrap_or(format!("--detach {}", progress.tip.0));
        return fail(
            Code::InvalidArgument,
            format!("run {} works in this checkout, which is on another branch now", book.name),
            format!("run `git switch {branch}`"),
        );
    }
    // While the run is halted, the operator may commit on its branch.
    let own =
        repo.resolve(&branch.as_ref().map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}")))?;
    if let Some(own) = own.filter(|&own| !progress.in_flight && !is_new && own != progress.tip.0) {
        if pin.in_place && !repo.contains(own, progress.tip.0)? {
            let message = format!("the branch no longer has the commits of run {}", book.name);
            return fail(
                Code::InvalidArgument,
                message,
                format!("start a new run, or merge {} again", progress.tip.0),
            );
        }
        progress.tip = Id(own);
    }
    let work = Workspace::open(repo, branch, book.chain_ref(), progress.boundary()?)?;
    if is_new {
        work.settle(progress.tip.0)?;
    }
    Ok(work)
}

impl Driver<'_> {
    pub fn recover(&mut self) -> Result<()> {
        self.events.push(Event::Started { resumed: self.progress.state.is_some() });
        match self.progress.in_flight {
            true => self.roll_back()?,
            false => self.capture("The operator's changes")?,
        }
        (self.progress.status, self.progress.stop) = (Status::Running, None);
        self.store_plan()?;
        self.checkpoint()?;
        self.drop_outdated_merge()?;
        self.follow_mission()?;
        if self.settings.ignore_position {
            let Position { boundary, counter, .. } = self.progress.position.clone();
            let start = self.pin.start_commit.0.to_string();
            self.progress.position =
                Position::new(&self.closures[0], &self.pin.inputs, &start, boundary, counter);
            self.progress.stage = Stage::Work;
            self.progress.plan.clear();
        }
        self.checkpoint()
    }
}
