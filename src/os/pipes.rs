//! Reading from several pipes on one thread.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use nix::poll::{PollFd, PollFlags, poll};

/// A child's standard output or standard error, as one type.
pub fn pipe_file(pipe: impl Into<OwnedFd>) -> File {
    pipe.into().into()
}

/// Says of each pipe whether a read would return at once. Waits for one that would, until the time is up or a
/// signal arrives.
pub fn wait_for_input<'p>(pipes: impl Iterator<Item = &'p File>, milliseconds: u8) -> io::Result<Vec<bool>> {
    let mut fds = Vec::from_iter(pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)));
    match poll(&mut fds, milliseconds) {
        Ok(_) => Ok(fds.iter().map(|fd| fd.any() != Some(false)).collect()),
        Err(nix::Error::EINTR) => Ok(vec![false; fds.len()]),
        Err(cause) => Err(cause.into()),
    }
}
