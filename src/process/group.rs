//! Runs a child in a process group of its own, which ends when the child does.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::sentinel;
use super::signals::Catcher;
use super::strays::Strays;
use crate::os::{self, ChildState, ProcessGroup, Signal, Terminal};

/// How long a child has to tidy up between a polite signal and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long to go on reading after the group has ended, if an escaped process holds the pipes.
const DRAIN: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Killed(i32),
    TimedOut(Duration),
    WantedTerminal,
    /// Gantry itself got this signal, and passed it on.
    Interrupted(i32),
}

impl Ending {
    /// Whether it is how a shell ends when a program is missing, or may not be run.
    pub fn is_failure_to_start(self) -> bool {
        matches!(self, Self::Exited(126 | 127))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "exited with {code}"),
            Ending::Killed(signal) => write!(f, "was killed by signal {signal}"),
            Ending::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Ending::WantedTerminal => write!(f, "tried to use the terminal, where nobody can answer it"),
            Ending::Interrupted(signal) => write!(f, "was interrupted by signal {signal}"),
        }
    }
}

/// Ends the group on every way out, errors included.
struct GroupGuard(ProcessGroup);

impl Drop for GroupGuard {
    fn drop(&mut self) {
        self.0.signal(Signal::KILL);
        sentinel::watch(None);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChildRole {
    /// May leave a build daemon running, if that makes a session of its own.
    Gate,
    /// Leaves nothing running that `Strays` can find, which on Linux is everything.
    Step,
    /// May read the terminal, and otherwise is like a step.
    Worker,
}

/// Runs `command` to its end, handing its output to `sink` as it comes.
pub fn supervise(
    mut command: Command,
    role: ChildRole,
    timeout: Option<Duration>,
    mut sink: impl FnMut(Stream, &[u8]),
) -> io::Result<Ending> {
    let catcher = Catcher::new();
    let strays = (role != ChildRole::Gate).then(|| Strays::of(&mut command));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    // The arguments are not logged: a user's shell command or prompt may hold a token anywhere.
    tracing::debug!(
        ?role,
        ?timeout,
        directory = ?command.get_current_dir(),
        "starting {}",
        command.get_program().display()
    );
    let mut child = os::in_own_group(&mut command).spawn()?;
    let group = ProcessGroup::of(&child);
    let guard = GroupGuard(group);
    sentinel::watch(Some(group));
    let lend = || if role == ChildRole::Worker { Terminal::lend(group) } else { None };
    let mut terminal = lend();
    let out = child.stdout.take().map(|out| (Stream::Out, os::pipe_file(out)));
    let err = child.stderr.take().map(|err| (Stream::Err, os::pipe_file(err)));
    let mut pipes = Pipes::new(out.into_iter().chain(err));

    let started = Instant::now();
    let mut cut_short: Option<(Ending, Instant)> = None;
    let own_ending = loop {
        pipes.pump(&mut sink)?;
        match group.leader_state()? {
            ChildState::Exited(code) => break Ending::Exited(code),
            ChildState::Killed(signal) => break Ending::Killed(signal.number()),
            // Ctrl-Z reached the worker alone. The shell is waiting for Gantry to stop.
            ChildState::Suspended if terminal.is_some() => {
                drop(terminal.take());
                os::suspend_self()?;
                terminal = lend();
                group.signal(Signal::CONTINUE);
            }
            ChildState::WantsTerminal if role != ChildRole::Worker => {
                cut_short.get_or_insert((Ending::WantedTerminal, Instant::now()));
                group.signal(Signal::KILL);
            }
            _ => {}
        }
        if let Some(signal) = catcher.take() {
            group.signal(signal);
            cut_short.get_or_insert((Ending::Interrupted(signal.number()), Instant::now()));
        }
        if cut_short.is_none() && super::cancellation::is_requested() {
            group.signal(Signal::TERMINATE);
            cut_short = Some((Ending::Interrupted(Signal::TERMINATE.number()), Instant::now()));
        }
        match (cut_short, timeout) {
            (Some((_, since)), _) if since.elapsed() > GRACE => group.signal(Signal::KILL),
            (None, Some(limit)) if started.elapsed() > limit => {
                group.signal(Signal::TERMINATE);
                cut_short = Some((Ending::TimedOut(limit), Instant::now()));
            }
            _ => {}
        }
    };
    drop((terminal, guard, strays));

    let ended = Instant::now();
    while !pipes.open.is_empty() && ended.elapsed() < DRAIN {
        pipes.pump(&mut sink)?;
    }
    let interruption = catcher.take().map(|signal| Ending::Interrupted(signal.number()));
    let ending = cut_short.map(|(ending, _)| ending).or(interruption).unwrap_or(own_ending);
    tracing::debug!(?role, took = ?started.elapsed(), "{} {ending}", command.get_program().display());
    Ok(ending)
}

struct Pipes {
    open: Vec<(Stream, File)>,
    buffer: Vec<u8>,
    nap: Duration,
}

impl Pipes {
    fn new(pipes: impl Iterator<Item = (Stream, File)>) -> Self {
        Self { open: pipes.collect(), buffer: vec![0; 64 * 1024], nap: Duration::from_micros(50) }
    }

    /// Waits a moment for output, and passes on what there is.
    fn pump(&mut self, sink: &mut impl FnMut(Stream, &[u8])) -> io::Result<()> {
        const PATIENCE_MS: u8 = 20;
        if self.open.is_empty() {
            // Pipes close just before their process can be reaped, so start with short naps.
            std::thread::sleep(self.nap);
            self.nap = Duration::from_millis(PATIENCE_MS.into()).min(self.nap * 2);
            return Ok(());
        }
        let ready = os::wait_for_input(self.open.iter().map(|(_, pipe)| pipe), PATIENCE_MS)?;
        let mut still_open = Vec::new();
        for ((stream, mut pipe), ready) in self.open.drain(..).zip(ready) {
            if ready {
                match pipe.read(&mut self.buffer)? {
                    0 => continue,
                    length => sink(stream, &self.buffer[..length]),
                }
            }
            still_open.push((stream, pipe));
        }
        self.open = still_open;
        Ok(())
    }
}
