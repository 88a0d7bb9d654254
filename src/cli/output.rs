//! Printing and asking.
//!
//! A command goes on when its standard output cannot be written, so that its work is not left half
//! done, and [`finish`] reports the failure at the end. A closed pipe is no failure: the reader has
//! had what it wanted.

use std::borrow::Cow;
use std::io::{self, BufRead, IsTerminal, Read, Write, stderr, stdin, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde::Serialize;

use crate::finding::{Code, Context, Finding, Result, fail};
use crate::report::github;
use crate::report::json::{self, Envelope};
use crate::secrets::{self, StreamMasker};

/// A line on standard output.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::output::out(&(format!($($format)*) + "\n")) };
}

static PRINTED_JSON: AtomicBool = AtomicBool::new(false);
static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Takes the result of a write to standard output.
pub fn note_result(written: io::Result<()>) {
    if let Err(cause) = ignore_closed_pipe(written) {
        FIRST_FAILURE.get_or_init(|| cause);
    }
}

pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Fails if anything that was meant for standard output did not get there.
pub fn finish() -> Result<()> {
    note_result(stdout().flush());
    FIRST_FAILURE.get().map_or(Ok(()), Err).trying_to("write to standard output")
}

/// Text for a person. Its colours are kept only where they are wanted.
pub fn out(text: &str) {
    note_result(anstream::stdout().write_all(inert(text).as_bytes()));
}

pub fn err(text: &str) {
    let _ = anstream::stderr().write_all(inert(text).as_bytes());
}

fn inert(text: &str) -> Cow<'_, str> {
    let text = secrets::mask(text);
    if super::environment::is_github() { github::disarm(&text).into() } else { text }
}

pub fn warn(message: &str) {
    err(&crate::report::text::warning(message));
}

pub fn raw_out(bytes: &[u8]) {
    note_result(stdout().write_all(bytes).and_then(|()| stdout().flush()));
}

pub fn raw_err(bytes: &[u8]) {
    let _ = stderr().write_all(bytes);
}

pub fn json(value: &impl Serialize) {
    PRINTED_JSON.store(true, Relaxed);
    raw_out(json::pretty(value).as_bytes());
}

pub fn json_line(value: &serde_json::Value) {
    PRINTED_JSON.store(true, Relaxed);
    raw_out(json::line(value).as_bytes());
}

/// Whoever asked for JSON gets one document, even if the arguments could not be parsed.
pub fn error_as_json(error: &Finding) {
    let args: Vec<_> = std::env::args_os().take_while(|arg| arg != "--").collect();
    let asked = args.iter().any(|arg| arg == "--json" || arg == "--format=json")
        || args.windows(2).any(|pair| pair == ["--format", "json"]);
    if asked && !PRINTED_JSON.load(Relaxed) {
        json(&Envelope::of_error(error));
    }
}

/// Where a gate's output goes as it runs: to a person watching, if there is one. Some CI systems give a job a
/// terminal and keep all that it shows, so this is masked too.
pub fn live() -> Option<fn(&[u8])> {
    static OUTPUT: Mutex<StreamMasker> = Mutex::new(StreamMasker::new());
    stderr().is_terminal().then_some(|chunk| {
        let mut output = OUTPUT.lock().unwrap_or_else(PoisonError::into_inner);
        raw_err(&if chunk.is_empty() { output.finish() } else { output.push(chunk) });
    })
}

pub fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Asks a question to which anything but a yes is a no.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(matches!(&*ask(&format!("{question} [y/N]"))?.to_lowercase(), "y" | "yes"))
}

pub fn ask(question: &str) -> Result<String> {
    err(&format!("{question} "));
    let mut answer = String::new();
    if stdin().lock().take(crate::files::LARGEST_READ).read_line(&mut answer).trying_to("read the answer")?
        == 0
    {
        return fail(
            Code::InvalidArgument,
            "the input ended before an answer, so nothing was written",
            "run the command again",
        );
    }
    Ok(answer.trim().to_owned())
}
