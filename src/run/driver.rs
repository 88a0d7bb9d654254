//! The loop: ask the machine, write a checkpoint, do the action, hand back what came of it.

use std::path::PathBuf;
use std::rc::Rc;

use super::book::{self, Book, Hold, Id, Pen, Pin, Progress, Stage, Status};
use super::config::Config;
use super::event::{Event, Watcher};
use super::governance::Governance;
use super::limits::Budget;
use super::{Settings, control, recovery, travel};
use crate::finding::Result;
use crate::git::{Identity, Oid, Repo, Workspace};
use crate::law::disk;
use crate::law::mission::MissionId;
use crate::pattern::machine::{Action, Machine, Place, Reply, Stop};
use crate::pattern::syntax::{Closure, StopClass};
use crate::process::Catcher;
use crate::text;

/// Why the driver leaves off.
pub(super) enum Halt {
    /// For this reason. It can be resumed.
    Pause(String),
    /// No step or hook is offered this.
    Blocked(StopClass, String),
    Stop(Box<Stop>),
    Abort,
    Complete,
}

/// An action's result, unless the run halts instead.
pub(super) type Attempted<T> = Result<std::result::Result<T, Halt>>;

pub(super) struct Driver<'a> {
    pub project: &'a Repo,
    pub settings: &'a Settings,
    pub config: Config,
    pub pin: Pin,
    pub pen: Pen,
    /// The run's own closure, and the merge pattern's.
    pub closures: Rc<[Closure; 2]>,
    pub work: Workspace,
    pub root: PathBuf,
    pub progress: Progress,
    /// Not yet in the journal.
    pub events: Vec<Event>,
    pub watcher: &'a mut dyn Watcher,
    pub governance: Option<Governance>,
    pub budget: Budget,
    pub signals: Catcher,
    /// The book's last commit that went to the remote.
    pub pushed: Option<Oid>,
}

/// Runs until the run ends or halts. An error means that it could not start.
pub fn drive(
    project: &Repo,
    book: &Book,
    _hold: &Hold,
    settings: &Settings,
    watcher: &mut dyn Watcher,
) -> Result<Progress> {
    let mut progress = book.pin().and_then(|_| book.last_record())?.progress;
    if progress.status == Status::Complete && !settings.ignore_position {
        // The last holder may have been killed while tidying up.
        travel::publish(project, book, &progress, settings)?;
    } else {
        let mut driver = recovery::open(project, book, progress, settings, watcher)?;
        progress = match driver.recover().and_then(|()| driver.run()).and_then(|halt| driver.halt(halt)) {
            Ok(()) => driver.progress,
            Err(error) => driver.record_stop(&error.message)?,
        };
    }
    if progress.status == Status::Complete
        && let Ok(Some(holds)) = project.retire_work_tree(&book.work_tree())
    {
        let path = text::shell_word(&book.work_tree().to_string_lossy());
        watcher.event(&Event::Note {
            message: format!(
                "the work tree stays, since it holds {holds}; `git worktree remove --force {path}` deletes it"
            ),
        });
    }
    Ok(progress)
}

impl Driver<'_> {
    pub fn closure_index(&self) -> usize {
        usize::from(self.progress.stage.merging().is_some())
    }

    fn run(&mut self) -> Result<Halt> {
        if let Err(halt) = self.set_up()? {
            return Ok(halt);
        }
        let closures = self.closures.clone();
        loop {
            let closure = &closures[self.closure_index()];
            let action = match self.progress.stage {
                Stage::Land => None,
                _ => Some(Machine { closure, position: &mut self.progress.position }.next()),
            };
            self.progress.at = self.progress.position.whereabouts(closure);
            match action {
                Some(Action::Stop(stop)) => return Ok(Halt::Stop(stop.into())),
                Some(Action::Hooked(pattern)) => {
                    let stop = self.progress.position.handling.clone();
                    self.events.extend(stop.map(|stop| Event::Hook { pattern: pattern.to_owned(), stop }));
                    continue;
                }
                _ => {}
            }
            if let Some(halt) = self.requested_halt() {
                return Ok(halt);
            }
            self.checkpoint()?;
            let replied = match action {
                Some(Action::Finish) => self.finish_pattern()?.map(|()| None),
                Some(action) => self.perform(action)?.map(Some),
                None => self.land()?.map(|()| None),
            };
            match replied {
                Ok(Some(reply)) => Machine { closure, position: &mut self.progress.position }.apply(reply),
                Ok(None) => {}
                Err(halt) => return Ok(halt),
            }
        }
    }

    fn perform(&mut self, action: Action) -> Attempted<Reply> {
        Ok(Ok(match action {
            Action::Produce(step, producer) => return self.produce(step, producer),
            Action::Restore(boundary) => {
                self.restore(&boundary, "what `restore` discarded").map(|()| Reply::Done)?
            }
            Action::ObservePlan => Reply::Plan(self.observe_plan()?),
            Action::Reread { place, values } => {
                Reply::Value(super::outputs::read_value(&self.path_of(&place), values).ok().flatten())
            }
            Action::List { list, directory } => Reply::Listed(self.list_tasks(list, &directory)?),
            Action::OpenTask { list, index, directory } => {
                Reply::Opened(self.open_task(list, index, &directory)?)
            }
            Action::CloseTask { task, failure, began } => {
                self.close_task(task, failure, &began).map(|()| Reply::Done)?
            }
            Action::Hooked(_) | Action::Stop(_) | Action::Finish => unreachable!("the loop takes these"),
        }))
    }

    pub fn requested_halt(&self) -> Option<Halt> {
        let interruption = self.signals.take().map(|signal| Halt::Pause(format!("interrupted by {signal}")));
        control::requested(&self.pen.book)
            .or(interruption)
            .or_else(|| self.budget.out_of_time().map(Halt::Pause))
    }

    /// Once this has returned, what came before is never done again.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.progress.in_flight = self.progress.status == Status::Running;
        self.track_plan()?;
        self.progress.state = Some(self.pen.save_state(&self.progress)?);
        self.pen.append(&self.events, &self.pin, &self.progress)?;
        let is_worth_pushing = self.events.iter().any(|event| match event {
            Event::StepFinished { kind, .. } => kind != "command",
            event => {
                matches!(event, Event::Started { .. } | Event::TaskFinished { .. } | Event::Ended { .. })
            }
        });
        let (ending, events): (Vec<_>, Vec<_>) =
            self.events.drain(..).partition(|event| matches!(event, Event::Ended { .. }));
        events.iter().for_each(|event| self.watcher.event(event));
        if is_worth_pushing {
            self.pushed =
                travel::push(self.project, &self.pen.book, &self.progress, self.settings, self.pushed)?;
        }
        ending.iter().for_each(|event| self.watcher.event(event));
        Ok(())
    }

    fn halt(&mut self, halt: Halt) -> Result<()> {
        let closures = self.closures.clone();
        let here = |note: String| Some(Stop { class: None, note, at: self.progress.at.clone() });
        let (status, mut stop) = match halt {
            Halt::Complete => (Status::Complete, None),
            // `abort` writes its request before it sends its signal.
            Halt::Pause(note) if !matches!(control::requested(&self.pen.book), Some(Halt::Abort)) => {
                (Status::Paused, here(note))
            }
            Halt::Pause(_) | Halt::Abort => (Status::Aborted, here(control::ABORTED.to_owned())),
            Halt::Stop(stop) => (Status::Stopped, Some(*stop)),
            Halt::Blocked(class, note) => {
                let closure = &closures[self.closure_index()];
                (
                    Status::Stopped,
                    Some(Machine { closure, position: &mut self.progress.position }.blocked(class, note)),
                )
            }
        };
        if let (Stage::Merge { conflicts, .. }, Status::Stopped, Some(stop)) =
            (&self.progress.stage, status, &mut stop)
        {
            stop.class = Some(StopClass::Merge);
            stop.note = format!(
                "the conflicts in {} are not resolved, and both branches are intact: {}",
                text::list(conflicts),
                stop.note
            );
        }
        self.events.push(Event::Ended { status, stop: stop.clone() });
        (self.progress.status, self.progress.stop) = (status, stop);
        self.checkpoint()
    }

    /// The book or git could not be written. What the journal last held stands, marked as stopped if
    /// even that can be written.
    fn record_stop(mut self, cause: &str) -> Result<Progress> {
        let mut progress = self.pen.book.last_record()?.progress;
        let stop =
            Some(Stop { class: Some(StopClass::Record), note: cause.to_owned(), at: progress.at.clone() });
        (progress.status, progress.stop) = (Status::Stopped, stop.clone());
        let event = Event::Ended { status: Status::Stopped, stop };
        let _ = self.pen.append(std::slice::from_ref(&event), &self.pin, &progress);
        self.watcher.event(&event);
        Ok(progress)
    }

    pub fn note(&mut self, message: String) {
        self.events.push(Event::Note { message });
    }

    pub fn path_of(&self, place: &Place) -> PathBuf {
        self.base_of(place).join(place.path()).components().collect()
    }

    pub fn base_of(&self, place: &Place) -> PathBuf {
        match place {
            Place::Tree(_) => self.root.clone(),
            Place::State(_) => self.pen.book.folder.join(book::STATE),
        }
    }

    /// Makes the files as they are the boundary, and takes the branch back if a step has moved it.
    pub fn capture(&mut self, what: &str) -> Result<()> {
        self.reclaim()?;
        self.progress.position.boundary = self.work.capture(what)?.to_string();
        Ok(())
    }

    pub fn reclaim(&mut self) -> Result<()> {
        let stray = self.work.reclaim(self.progress.tip.0, self.closure_index() == 1)?;
        self.events.extend(stray.map(|commit| Event::Kept {
            why: "commits that were not Gantry's, off the branch".to_owned(),
            commit: commit.to_string(),
        }));
        Ok(())
    }

    /// Puts the files back to `tree`, and says where what they were is kept.
    pub fn put_back(&mut self, tree: Oid, why: Option<&str>) -> Result<()> {
        let (boundary, kept) = self.work.put_back(tree)?;
        self.progress.position.boundary = boundary.to_string();
        if let Some((kept, why)) = kept.zip(why) {
            disk::write(
                &self.pen.book.folder,
                &format!("kept/{kept}.patch"),
                self.work.repo.patch(boundary, kept)?,
            )?;
            self.events.push(Event::Kept { why: why.to_owned(), commit: kept.to_string() });
        }
        Ok(())
    }

    /// Undoes the action in flight, in the work tree and in `state/`.
    pub fn roll_back(&mut self) -> Result<()> {
        let tree = self.work.repo.commit(self.progress.boundary()?)?.tree;
        self.reclaim()?;
        self.put_back(tree, Some("the unfinished step's work"))?;
        self.pen.restore_state(&self.progress)
    }

    pub fn restore(&mut self, boundary: &str, why: &str) -> Result<()> {
        let earlier = book::commit_of(boundary)?;
        // What the run has taken in from its starting branch since, such as a new stamp, stays.
        let tree = match self.work.repo.contains(earlier, self.progress.merged.0)? {
            true => self.work.repo.commit(earlier)?.tree,
            false => self.work.repo.merged_tree(earlier, self.progress.merged.0)?.0,
        };
        self.progress.plan.retain(|(place, _)| matches!(place, Place::State(_)));
        self.put_back(tree, Some(why))
    }

    /// Commits the boundary's files on the run's branch, if they differ or `also` is to be merged.
    pub fn commit(&mut self, subject: &str, also: Option<Oid>) -> Result<Option<Oid>> {
        let tree = self.work.repo.commit(self.progress.boundary()?)?.tree;
        if also.is_none() && tree == self.work.repo.commit(self.progress.tip.0)?.tree {
            return Ok(None);
        }
        self.commit_tree(tree, subject, also).map(Some)
    }

    pub fn commit_tree(&mut self, tree: Oid, subject: &str, also: Option<Oid>) -> Result<Oid> {
        let subject = text::shorten(&text::printable(subject), 100);
        // An agent's work never gets the Planner's name or signature.
        let (author, subject, sign) = match &self.governance {
            Some(governance) => {
                (governance.identity.clone(), format!("[{}] {subject}", governance.id), false)
            }
            None => {
                let author = self.project.author()?.map_or(Identity::GANTRY, |(name, email)| Identity {
                    name: name.into(),
                    email: email.into(),
                });
                // A task's title must not pass for a stamp.
                let subject = if MissionId::of_subject(&subject).is_some() {
                    format!("Task {subject}")
                } else {
                    subject
                };
                (author, subject, self.project.is_set("commit.gpgSign")?)
            }
        };
        let parents: Vec<Oid> = [self.progress.tip.0].into_iter().chain(also).collect();
        let commit = self.project.commit_as(
            &author,
            tree,
            &parents,
            &format!("{subject}\n\nGantry-Run: {}", self.pen.book.name),
            sign,
        )?;
        self.work.settle(commit)?;
        self.progress.tip = Id(commit);
        Ok(commit)
    }
}
