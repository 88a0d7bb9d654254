//! Where an agent, and any command that runs its code unasked, may write.

mod guarded;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::layout;
use crate::os::sandbox::{DEVICES, Grants, SHARED_TEMPORARY_FOLDERS};
use crate::{ecosystem, loan, os, process};
use guarded::{Guarded, expand, resolve};
use refusals::Refusals;

/// Set for a confined command, which may need other flags then.
pub const VARIABLE: &str = "GANTRY_SANDBOX";
const KEY_AGENT_VARIABLES: [&str; 4] = ["SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "GPG_TTY"];

#[derive(Debug, Clone)]
pub struct Sandbox {
    guarded: Guarded,
    /// The top of the user's checkout, from which relative entries count.
    project: PathBuf,
    /// Where the work is done.
    workplaces: Vec<PathBuf>,
    /// The config's `writable`.
    listed: Vec<PathBuf>,
    caches: Vec<PathBuf>,
    /// These lead tools to some of `caches`.
    variables: Vec<(&'static str, PathBuf)>,
    temporary_folders: Vec<PathBuf>,
}

/// Lasts as long as one confined command.
pub struct Confinement {
    /// The command's own temporary folder, which is removed with this value.
    temporary: TempDir,
    writable: Vec<PathBuf>,
    refusals: Refusals,
}

/// Refuses an entry of `writable` that is unclear, or that would open the user's repository.
pub fn check_entries(project: &Repo, entries: &[String]) -> Result<()> {
    let guarded = Guarded::of(project)?;
    entries.iter().try_for_each(|entry| guarded.admit(entry, project.root()?).map(drop))
}

impl Sandbox {
    /// The first of `workplaces` is the checkout. `listed` is the config's `writable`.
    pub fn new(project: &Repo, workplaces: Vec<PathBuf>, listed: &[String]) -> Result<Self> {
        let guarded = Guarded::of(project)?;
        let shared = SHARED_TEMPORARY_FOLDERS.map(PathBuf::from).into_iter().chain([std::env::temp_dir()]);
        let root = project.root()?;
        let mut variables =
            Vec::from_iter(ecosystem::ALL.iter().flat_map(|it| (it.installed.sandbox_folders)(root)));
        variables.retain(|(_, folder)| {
            folder.is_absolute() && !guarded.closes(&resolve(folder)) && fs::create_dir_all(folder).is_ok()
        });
        let mut caches = shared_caches(&guarded, &workplaces[0]);
        caches.extend(variables.iter().map(|(_, folder)| resolve(folder)));
        let mut sandbox = Self {
            temporary_folders: shared
                .map(|folder| resolve(&folder))
                .filter(|it| !guarded.closes(it))
                .collect(),
            caches,
            variables,
            project: root.to_owned(),
            listed: Vec::new(),
            guarded,
            workplaces,
        };
        sandbox.listed = sandbox.prepare(listed)?;
        Ok(sandbox)
    }

    /// The same, with one more folder.
    pub fn opening(&self, folder: &Path) -> Self {
        Self { workplaces: [&self.workplaces[..], &[folder.to_owned()]].concat(), ..self.clone() }
    }

    fn prepare(&self, entries: &[String]) -> Result<Vec<PathBuf>> {
        let prepare_one = |entry: &String| {
            let path = self.guarded.admit(entry, &self.project)?;
            // Only what exists can be granted. A name such as `.claude.json` is not meant as a folder.
            if !path.exists() && path.extension().is_none() {
                fs::create_dir_all(&path).trying_to(format_args!("make {}", path.display()))?;
            }
            Ok(path)
        };
        entries.iter().map(prepare_one).collect()
    }

    /// For a program with a sandbox of its own: returns the folders that it must open besides the checkout.
    pub fn leave_to<'s>(&'s self, program: &mut Command) -> impl Iterator<Item = &'s PathBuf> + use<'s> {
        program.envs(self.variables.iter().cloned());
        self.caches.iter().chain(&self.listed).filter(|path| path.is_dir())
    }

    /// Confines a gate, or a command like one, which may also write to `own`. Tests need Docker and databases, so
    /// it can connect to any socket.
    pub fn around_gate(&self, command: &mut Command, own: &[&Path]) -> Result<Confinement> {
        self.confine(command, own.iter().map(PathBuf::from).collect(), None)
    }

    /// Confines an agent, whose program may also write to its `folders`.
    pub fn around_agent(&self, command: &mut Command, folders: &[String]) -> Result<Confinement> {
        let confinement = self.confine(command, self.prepare(folders)?, Some(self.listed.clone()))?;
        for name in KEY_AGENT_VARIABLES {
            command.env_remove(name);
        }
        // GnuPG finds its agent by its home folder, so it gets an empty one.
        let home = confinement.temporary.path().join("gnupg");
        os::create_private_folder(&home).trying_to("make an empty folder for GnuPG")?;
        command.env("GNUPGHOME", home);
        // Without the user's keys, a commit that is to be signed would fail.
        process::add_git_settings(command, &[("commit.gpgSign", "false"), ("tag.gpgSign", "false")]);
        Ok(confinement)
    }

    fn confine(
        &self,
        command: &mut Command,
        mut writable: Vec<PathBuf>,
        sockets: Option<Vec<PathBuf>>,
    ) -> Result<Confinement> {
        let temporary = tempfile::Builder::new().prefix("gantry-").tempdir();
        let temporary = temporary.trying_to("make the sandbox's temporary folder")?;
        writable.extend(
            [&self.workplaces, &self.listed, &self.caches, &self.temporary_folders]
                .into_iter()
                .flatten()
                .cloned(),
        );
        writable.extend(DEVICES.iter().map(PathBuf::from).chain([resolve(temporary.path())]));
        // Tools keep caches in the usual temporary folder, so it is replaced only where it is closed.
        let usual =
            resolve(&loan::variable(command, "TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from));
        if !writable.iter().any(|folder| usual.starts_with(folder)) {
            command.env("TMPDIR", temporary.path());
        }
        let grants = Grants { writable, sockets };
        os::sandbox::confine(command, &grants).trying_to("make the sandbox")?;
        command.env(VARIABLE, "1").envs(self.variables.iter().cloned());
        Ok(Confinement { temporary, writable: grants.writable, refusals: Refusals::default() })
    }
}

impl Confinement {
    /// Takes the command's output as it comes.
    pub fn watch(&mut self, chunk: &[u8]) {
        self.refusals.push(chunk);
    }

    /// What the output shows that the sandbox refused, and how to allow it.
    pub fn refusal(self) -> Option<String> {
        let is_closed = |path: &PathBuf| {
            let real = resolve(path);
            let nearest = real.ancestors().find(|path| path.exists());
            !self.writable.iter().any(|open| real.starts_with(open)) && nearest.is_some_and(os::may_write)
        };
        let paths = Vec::from_iter(self.refusals.paths().into_iter().filter(is_closed));
        let list = crate::text::list_paths(&paths);
        (!paths.is_empty()).then(|| {
            format!(
                "the sandbox refused a write to {list}; to allow it, a person adds the folder to `writable` in {}",
                layout::RUN_CONFIG
            )
        })
    }
}

/// The download and build caches of the package managers that are installed.
fn shared_caches(guarded: &Guarded, checkout: &Path) -> Vec<PathBuf> {
    let shell = process::shell("", checkout);
    let mut paths = Vec::new();
    for cache in ecosystem::ALL.iter().flat_map(|it| it.installed.shared_caches) {
        let is_used =
            cache.programs.split_whitespace().any(|name| loan::find_program(&shell, name).is_some());
        for entry in cache.places.split_whitespace() {
            let path = expand(entry).ok().filter(|path| path.is_absolute()).map(|path| resolve(&path));
            let Some(path) = path.filter(|path| !guarded.closes(path)) else { continue };
            if is_used && entry.ends_with('/') {
                // If this fails, the tool could not have made the folder either.
                let _ = fs::create_dir_all(&path);
            }
            paths.push(path);
        }
    }
    paths.retain(|path| path.exists());
    paths
}
