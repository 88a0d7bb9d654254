//! Finding a run, and telling it from outside to pause or to give up.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::book::{Book, Pen, Status};
use super::driver::Halt;
use super::event::Event;
use super::{inputs, recovery};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::pattern::machine::Stop;
use crate::{process, text};

const REQUEST: &str = ".git/request";
pub(super) const ABORTED: &str = "the operator aborted the run";

/// By name, plan path or plan directory. With no address, the one run that is unfinished.
pub fn find(root: &Path, here: &Path, address: Option<&str>) -> Result<Book> {
    let mut books = Book::all(root);
    if let Some(address) = address {
        if let Some(book) = books.iter().find(|book| book.name == address) {
            return Ok(book.clone());
        }
        let typed = here.join(address);
        let wanted =
            inputs::address(root, &typed.canonicalize().unwrap_or_else(|_| typed.components().collect()));
        let is_for = |plan: &String| *plan == wanted || Path::new(plan).parent() == Some(Path::new(&wanted));
        books.retain(|book| book.plan().as_ref().is_some_and(is_for));
        if books.is_empty() {
            let hint = match typed.exists() {
                true => format!("start a fresh run with `gantry {}`", text::shell_word(address)),
                false => "`gantry status` lists the runs, and `gantry <plan>` starts a fresh one".to_owned(),
            };
            return fail(Code::InvalidArgument, format!("no run has the name or the plan {address}"), hint);
        }
    }
    let is_over = |book: &&Book| {
        book.last_record()
            .is_ok_and(|record| matches!(record.progress.status, Status::Complete | Status::Aborted))
    };
    match (&books.iter().filter(|book| !is_over(book)).collect::<Vec<_>>()[..], books.last()) {
        (&[book], _) | ([], Some(book)) => Ok(book.clone()),
        ([], None) => fail(Code::InvalidArgument, "there are no runs here", "start one with `gantry <plan>`"),
        (open, _) => fail(
            Code::InvalidArgument,
            format!("several runs are unfinished: {}", text::list(open.iter().map(|book| &book.name))),
            "name one",
        ),
    }
}

pub(super) fn requested(book: &Book) -> Option<Halt> {
    match &fs::read(book.folder.join(REQUEST)).ok()?[..] {
        b"abort" => Some(Halt::Abort),
        _ => Some(Halt::Pause("the operator paused the run".to_owned())),
    }
}

pub(super) fn clear(book: &Book) {
    let _ = fs::remove_file(book.folder.join(REQUEST));
}

/// The step at hand is allowed to finish. False if nothing is running.
pub fn pause(book: &Book) -> Result<bool> {
    let is_running = book.holder().is_some();
    if is_running {
        fs::write(book.folder.join(REQUEST), "pause").trying_to("ask the run to pause")?;
    }
    Ok(is_running)
}

/// Ends the run for good, and its step with it. All its work is kept. Returns how it ended.
pub fn abort(project: &Repo, book: &Book) -> Result<Status> {
    let pin = book.pin()?;
    if let Some(holder) = book.holder() {
        fs::write(book.folder.join(REQUEST), "abort").trying_to("ask the run to abort")?;
        process::terminate(holder);
        (0..3000)
            .take_while(|_| book.holder().is_some())
            .for_each(|_| std::thread::sleep(Duration::from_millis(20)));
    }
    let _hold = book.hold()?;
    let mut progress = book.last_record()?.progress;
    if !matches!(progress.status, Status::Complete | Status::Aborted) {
        process::end_leftovers(&book.mark());
        if progress.in_flight && !pin.in_place {
            recovery::workspace(project, book, &pin, &mut progress)?.capture("Abort")?;
        }
        let stop = Some(Stop { class: None, note: ABORTED.to_owned(), at: progress.at.clone() });
        (progress.status, progress.stop) = (Status::Aborted, stop.clone());
        Pen::open(book)?.append(&[Event::Ended { status: Status::Aborted, stop }], &pin, &progress)?;
    }
    Ok(progress.status)
}
