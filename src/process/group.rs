//! Runs a child in a process group of its own, which ends when the child does.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg, raise};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::sentinel;
use super::signals::Catcher;
use super::strays::Strays;
use super::terminal::Terminal;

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
struct Group(Pid);

impl Group {
    fn signal(&self, signal: Signal) {
        // The group may be empty already.
        let _ = killpg(self.0, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        sentinel::watch(None);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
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
    role: Role,
    timeout: Option<Duration>,
    mut sink: impl FnMut(Stream, &[u8]),
) -> io::Result<Ending> {
    let catcher = Catcher::new();
    let strays = (role != Role::Gate).then(|| Strays::of(&mut command));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    // The arguments are not logged: a user's shell command or prompt may hold a token anywhere.
    tracing::debug!(
        ?role,
        ?timeout,
        directory = ?command.get_current_dir(),
        "starting {}",
        command.get_program().display()
    );
    let mut child = command.process_group(0).spawn()?;
    let group = Group(Pid::from_raw(child.id() as i32));
    sentinel::watch(Some(group.0));
    let lend = || if role == Role::Worker { Terminal::lend(group.0) } else { None };
    let mut terminal = lend();
    let out = child.stdout.take().map(|out| (Stream::Out, out.into()));
    let err = child.stderr.take().map(|err| (Stream::Err, err.into()));
    let mut pipes = Pipes::new(out.into_iter().chain(err));

    let started = Instant::now();
    let mut cut_short: Option<(Ending, Instant)> = None;
    let own_ending = loop {
        pipes.pump(&mut sink)?;
        match waitpid(group.0, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, code) => break Ending::Exited(code),
            WaitStatus::Signaled(_, signal, _) => break Ending::Killed(signal as i32),
            // Ctrl-Z reached the worker alone. The shell is waiting for Gantry to stop.
            WaitStatus::Stopped(_, Signal::SIGTSTP) if terminal.is_some() => {
                drop(terminal.take());
                raise(Signal::SIGTSTP)?;
                terminal = lend();
                group.signal(Signal::SIGCONT);
            }
            WaitStatus::Stopped(_, Signal::SIGTTIN | Signal::SIGTTOU) if role != Role::Worker => {
                cut_short.get_or_insert((Ending::WantedTerminal, Instant::now()));
                group.signal(Signal::SIGKILL);
            }
            _ => {}
        }
        if let Some(signal) = catcher.take() {
            group.signal(signal);
            cut_short.get_or_insert((Ending::Interrupted(signal as i32), Instant::now()));
        }
        if cut_short.is_none() && super::cancellation::is_requested() {
            group.signal(Signal::SIGTERM);
            cut_short = Some((Ending::Interrupted(Signal::SIGTERM as i32), Instant::now()));
        }
        match (cut_short, timeout) {
            (Some((_, since)), _) if since.elapsed() > GRACE => group.signal(Signal::SIGKILL),
            (None, Some(limit)) if started.elapsed() > limit => {
                group.signal(Signal::SIGTERM);
                cut_short = Some((Ending::TimedOut(limit), Instant::now()));
            }
            _ => {}
        }
    };
    drop((terminal, group, strays));

    let ended = Instant::now();
    while !pipes.open.is_empty() && ended.elapsed() < DRAIN {
        pipes.pump(&mut sink)?;
    }
    let interruption = catcher.take().map(|signal| Ending::Interrupted(signal as i32));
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
    fn new(pipes: impl Iterator<Item = (Stream, OwnedFd)>) -> Self {
        Self {
            open: pipes.map(|(stream, fd)| (stream, fd.into())).collect(),
            buffer: vec![0; 64 * 1024],
            nap: Duration::from_micros(50),
        }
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
        let mut fds: Vec<PollFd> =
            (self.open.iter()).map(|(_, pipe)| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        match poll(&mut fds, PATIENCE_MS) {
            Err(nix::Error::EINTR) => return Ok(()),
            result => result?,
        };
        let ready: Vec<bool> = fds.iter().map(|fd| fd.any() != Some(false)).collect();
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
