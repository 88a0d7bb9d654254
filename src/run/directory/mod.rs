//! A run's directory: what the run froze, what it has done, and which process has locked it.
//!
//! Messages and the manual call this directory the run's book.

pub mod journal_file;
mod location;
mod progress;
pub mod progress_page;
mod store;
mod tree_writer;
mod writer;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use location::project_of;
pub use progress::{
    Account, Answer, ChangedFiles, ClosingGate, FORMAT, Id, Marker, PullRequestTarget, RunManifest,
    RunProgress, Stage, Tally, TaskReview, WorkBetween, commit_of, own_branch,
};
pub use store::Store;
pub use tree_writer::TreeWriter;
pub use writer::{FROZEN, RunWriter, live_state};

use super::config;
use super::wait::wait_until;
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::law::disk;
use crate::loan::copy::names_in;
use crate::pattern::LANGUAGE;
use crate::{files, os, text};
use journal_file::JournalLine;

pub const RUNS: &str = ".gantry/runs";
pub const MANIFEST: &str = "pin.toml";
pub const PATTERNS: &str = "patterns";
pub const MERGE_PATTERN: &str = "merge-pattern.toml";
/// What the merge pattern includes, and its prompts.
pub const MERGE_FOLDER: &str = "merge-pattern";
pub const STATE: &str = "state";
pub const LISTS: &str = "lists";
pub const STEPS: &str = "steps";
/// Folders of `state/` besides the numbered ones.
pub const INPUTS: &str = "inputs";
pub const STEP_INPUTS: &str = "given";
const DRAFT_PREFIX: &str = ".new-";
const LOCK: &str = ".git/holder";

#[derive(Debug, Clone)]
pub struct RunDir {
    pub name: String,
    pub folder: PathBuf,
    /// The top of the operator's checkout.
    pub project: PathBuf,
}

/// Only the process that has this may write in the run directory. The system releases it when that
/// process ends, even by a kill.
pub struct RunLock(File);

pub fn is_run_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(is_plain)
        && name.len() <= 100
        && !name.contains("..")
        && !name.ends_with('.')
        && !name.ends_with(".lock")
}

/// Makes the folder of all runs, which git overlooks, itself included.
fn make_runs_folder(project: &Path) -> Result<PathBuf> {
    let ignore = format!("{RUNS}/.gitignore");
    if !files::read(&project.join(&ignore)).is_ok_and(|content| content == b"*\n") {
        // An empty file that a kill left here would be a change, and keep a run in place from starting.
        crate::atomic::write(&project.join(&ignore), b"*\n").trying_to(format_args!("write {ignore}"))?;
    }
    Ok(project.join(RUNS))
}

impl RunDir {
    pub fn new(project: &Path, name: &str) -> Self {
        Self { name: name.to_owned(), folder: project.join(RUNS).join(name), project: project.to_owned() }
    }

    pub fn all(project: &Path) -> Vec<Self> {
        let names = fs::read_dir(project.join(RUNS))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut run_dirs: Vec<Self> = names
            .filter(|name| is_run_name(name))
            .map(|name| Self::new(project, &name))
            .filter(Self::exists)
            .collect();
        run_dirs.sort_by_cached_key(|run_dir| (run_dir.started(), run_dir.name.clone()));
        run_dirs
    }

    /// When the run came to this clone, by the clock of the file system.
    pub fn started(&self) -> Option<std::time::SystemTime> {
        fs::metadata(self.folder.join(MANIFEST)).and_then(|meta| meta.modified()).ok()
    }

    pub fn exists(&self) -> bool {
        self.folder.join(MANIFEST).is_file()
    }

    /// The run directory appears whole or not at all, and is locked from its first moment.
    pub fn create(&self, fill: impl FnOnce(&RunDir) -> Result<()>) -> Result<RunLock> {
        let runs = make_runs_folder(&self.project)?;
        // No other draft is being made while this is held, so any that is there was left by a kill.
        let _only_draft = crate::atomic::LockedFolder::lock(&runs).trying_to("make the run's book")?;
        for name in names_in(&runs).iter().filter(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX)) {
            let _ = files::remove(&runs.join(name));
        }
        let mut folder = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .tempdir_in(&runs)
            .trying_to("make the run's book")?;
        let draft = RunDir { folder: folder.path().to_owned(), ..self.clone() };
        Store::init(&draft.folder)?;
        let lock = draft.lock()?;
        fill(&draft)?;
        files::sync_all_in(&draft.folder).trying_to("sync the run's book")?;
        if fs::rename(&draft.folder, &self.folder).is_err() {
            return fail(
                Code::RunBusy,
                format!("another run has just taken the name {}", self.name),
                "start again, or choose a `--name`",
            );
        }
        folder.disable_cleanup(true);
        runs.ancestors().take(3).try_for_each(files::sync).trying_to("sync the run's book")?;
        Ok(lock)
    }

    /// The variable that every process of this run inherits.
    pub fn mark(&self) -> String {
        format!("GANTRY_RUN_{}", &text::sha256(self.folder.as_os_str().as_encoded_bytes())[..12])
    }

    /// The repository at `folder`, whose git processes carry this run's mark.
    pub fn open_repo(&self, folder: &Path) -> Result<Repo> {
        Ok(Repo::open(folder)?.marked(&self.mark()))
    }

    /// Where the run's steps work.
    pub fn checkout(&self, manifest: &RunManifest) -> PathBuf {
        if manifest.in_place { self.project.clone() } else { self.work_tree() }
    }

    pub fn write_manifest(&self, manifest: &RunManifest) -> Result<()> {
        disk::write(&self.folder, MANIFEST, toml::to_string(manifest).trying_to("write the pin")?)
    }

    pub fn chain_ref(&self) -> String {
        format!("refs/gantry/{}/boundary", self.name)
    }

    /// The run's plan, by which it can be addressed. This reads a manifest of any version.
    pub fn plan(&self) -> Option<String> {
        let table: toml::Table = disk::read_small(&self.folder.join(MANIFEST)).ok()?.parse().ok()?;
        table.get("plan")?.as_str().map(str::to_owned)
    }

    /// Refuses a manifest of another version, without reading further.
    pub fn manifest(&self) -> Result<RunManifest> {
        let (label, text) =
            (format!("{RUNS}/{}/{MANIFEST}", self.name), disk::read_small(&self.folder.join(MANIFEST))?);
        let table: toml::Table = config::parse(&label, &text)?;
        let stated = |key: &str| {
            table.get(key).map_or("none".to_owned(), |value| {
                value.as_str().map_or_else(|| value.to_string(), str::to_owned)
            })
        };
        let (format, language) = (stated("format_version"), stated("pattern_language_compatibility"));
        if format != FORMAT.to_string() || language != LANGUAGE {
            let message = format!(
                "run {} is incompatible: it has book format {format} and pattern language {language}, and this gantry has {FORMAT} and {LANGUAGE}",
                self.name
            );
            return fail(
                Code::PatternIncompatible,
                message,
                format!(
                    "resume it with the gantry that started it, or start a new run; its files are in {RUNS}/{}",
                    self.name
                ),
            );
        }
        config::parse(&label, &text)
    }

    fn tail(&self, count: usize) -> Result<Vec<Vec<u8>>> {
        let lines = File::open(self.folder.join(journal_file::FILE))
            .and_then(|file| journal_file::tail(&file, count));
        Ok(lines.trying_to(format_args!("read the journal of run {}", self.name))?.0)
    }

    pub fn last_record(&self) -> Result<JournalLine> {
        serde_json::from_slice(&self.tail(1)?.pop().unwrap_or_default()).or_else(|cause| {
            let message =
                format!("the last line of {RUNS}/{}/{} is damaged: {cause}", self.name, journal_file::FILE);
            fail(Code::ParseError, message, "delete that line, and the run goes on from the one before it")
        })
    }

    fn lock_file(&self) -> Result<File> {
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(LOCK))
            .trying_to("open the run's lock")
    }

    pub fn lock(&self) -> Result<RunLock> {
        let file = self.lock_file()?;
        // `status` holds the lock for a moment, to see whether anyone else does.
        if !wait_until(Duration::from_millis(200), || file.try_lock().is_ok()) {
            let message = format!("run {} is held by another process", self.name);
            return fail(
                Code::RunBusy,
                message,
                format!("watch it with `gantry status {0}`, or stop it with `gantry pause {0}`", self.name),
            );
        }
        let lock = RunLock(file);
        os::write_all_at(&lock.0, format!("{:<12}", std::process::id()).as_bytes(), 0)
            .trying_to("write the run's lock")?;
        Ok(lock)
    }

    /// The process that holds the run.
    pub fn holder(&self) -> Option<std::num::NonZeroU32> {
        let file = File::open(self.folder.join(LOCK)).ok()?;
        file.try_lock_shared().err()?;
        text::decode(&files::read_stream_at_most(file, 64).ok()?).trim().parse().ok()
    }
}
