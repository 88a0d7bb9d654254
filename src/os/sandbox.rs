//! Limits where a child and all of its descendants may write, with Linux's Landlock.

use std::path::PathBuf;

pub use system::{check_support, confine};

/// The special files that ordinary programs write to. A browser sets up its own sandbox through `/proc`.
pub const DEVICES: &[&str] = &[
    "/proc",
    "/dev/kvm",
    "/dev/dri",
    "/dev/kfd",
    "/dev/nvidiactl",
    "/dev/nvidia-uvm",
    "/dev/nvidia0",
    "/dev/nvidia1",
    "/dev/nvidia2",
    "/dev/nvidia3",
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];
pub const SHARED_TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// What a confined child may change. Reading, running programs and the network are not limited.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Grants {
    /// Files, and folders with all that lies in them. One that does not exist is left out.
    pub writable: Vec<PathBuf>,
    /// Where it may connect to Unix sockets that it has not made. With `None`, and before Linux 7.1, it may do so
    /// anywhere.
    pub sockets: Option<Vec<PathBuf>>,
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
        RulesetStatus, path_beneath_rules,
    };

    use super::Grants;

    /// Under an older Landlock a child could still empty any file.
    const OLDEST: ABI = ABI::V3;

    fn deny_all(limits_sockets: bool) -> io::Result<RulesetCreated> {
        let writes = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(OLDEST))
            .map_err(|_| io::Error::other("it needs Linux 6.2 or later, with Landlock turned on"))?;
        let writes = writes.set_compatibility(CompatLevel::BestEffort);
        let ruleset = if limits_sockets { writes.handle_access(AccessFs::ResolveUnix) } else { Ok(writes) };
        ruleset.and_then(Ruleset::create).map_err(io::Error::other)
    }

    /// An error says why this machine cannot confine a child.
    pub fn check_support() -> io::Result<()> {
        deny_all(false).map(drop)
    }

    /// After this, `command` either starts confined or fails to start.
    pub fn confine(command: &mut Command, grants: &Grants) -> io::Result<()> {
        // With a device file of its own, root could write to the disk directly.
        let write = AccessFs::from_write(OLDEST) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let ruleset = deny_all(grants.sockets.is_some())?
            .add_rules(path_beneath_rules(&grants.writable, write))
            .and_then(|ruleset| {
                ruleset.add_rules(path_beneath_rules(grants.sockets.iter().flatten(), AccessFs::ResolveUnix))
            })
            .map_err(io::Error::other)?;
        let mut ruleset = Some(ruleset);
        let enter = move || match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(io::Error::last_os_error()),
        };
        // SAFETY: `enter` runs between fork and exec. It only makes system calls (prctl,
        // landlock_restrict_self and close), and neither allocates nor takes a lock.
        unsafe { command.pre_exec(enter) };
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::process::Command;

    use super::Grants;

    pub fn check_support() -> io::Result<()> {
        Err(io::Error::other("it needs Landlock, which only Linux has"))
    }

    pub fn confine(_: &mut Command, _: &Grants) -> io::Result<()> {
        check_support()
    }
}
