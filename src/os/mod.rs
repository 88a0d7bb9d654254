//! What the operating system does in its own way, with one file for each job. Linux and macOS are supported.
//!
//! These are only the system's calls. What to do with them, such as when to end a child, is decided above.

mod files;
mod group;
pub mod limits;
mod path_bytes;
mod pipes;
pub mod processes;
pub mod sandbox;
mod signals;
mod terminal;

pub use files::{
    anyone_may_execute, changed_at, create_private_folder, executable_permissions, inode, lock_folder,
    may_write, open_without_following, owner_may_execute, read_exact_at, symlink, sync_file_system,
    with_owner_access, write_all_at,
};
pub use group::{ChildState, ProcessGroup, in_own_group};
pub use path_bytes::{bytes_of_path, path_of_bytes};
pub use pipes::{pipe_file, wait_for_input};
pub use signals::{Signal, catch_terminating_signals, suspend_self};
pub use terminal::Terminal;

/// The POSIX shell.
pub const SHELL: &str = "/bin/sh";
