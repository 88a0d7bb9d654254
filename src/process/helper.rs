//! Another Gantry, which answers requests under limits. Each message is its length, then its text.

use std::io::{self, Read, Write};
use std::process::{Child, Stdio};

use crate::os;

/// Past any of these, the helper dies.
pub struct Limits {
    pub stack: usize,
    pub memory: u64,
    pub seconds_a_request: u32,
}

pub struct Helper(Child);

impl Helper {
    /// In a group of its own, so that Ctrl-C is not taken for a limit. It ends when its input does.
    pub fn start(flag: &str) -> io::Result<Self> {
        let mut own = super::command(std::env::current_exe()?, "/".as_ref());
        os::in_own_group(&mut own)
            .arg(flag)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        tracing::debug!("starting gantry {flag}");
        own.spawn().map(Self)
    }

    /// An error means that the helper has died.
    pub fn ask(&mut self, request: &str) -> io::Result<String> {
        let (requests, replies) = self.0.stdin.as_mut().zip(self.0.stdout.as_mut()).expect("both are piped");
        send(requests, request).and_then(|()| receive(replies))
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        // Waiting closes its input first.
        if let Ok(status) = self.0.wait() {
            tracing::debug!("the child gantry ended ({status})");
        }
    }
}

/// The helper's part. It returns when there are no more requests.
pub fn serve(
    limits: &Limits,
    mut requests: impl Read + Send,
    mut replies: impl Write + Send,
    answer: impl Fn(&str) -> String + Send,
) -> io::Result<()> {
    os::limits::limit_memory(limits.memory)?;
    os::limits::forbid_core_dumps()?;
    let answer_all = move || {
        while let Ok(request) = receive(&mut requests) {
            let reply = os::limits::within_seconds(limits.seconds_a_request, || answer(&request));
            send(&mut replies, &reply)?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits.stack).spawn_scoped(scope, answer_all)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn send(to: &mut impl Write, message: &str) -> io::Result<()> {
    to.write_all(&message.len().to_ne_bytes())?;
    to.write_all(message.as_bytes())?;
    to.flush()
}

fn receive(from: &mut impl Read) -> io::Result<String> {
    let mut length = [0; size_of::<usize>()];
    from.read_exact(&mut length)?;
    let mut message = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut message)?;
    String::from_utf8(message).map_err(io::Error::other)
}
