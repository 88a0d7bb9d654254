//! A run's folder: what it froze, what it has done, and who holds it.

pub mod journal;
pub mod ledger;
mod pen;
mod progress;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use pen::{FROZEN, Pen, live_state};
pub use progress::{FORMAT, Id, Marker, Pin, Progress, Stage, Status, Tally, commit_of};

use super::config;
use crate::finding::{Code, Context, Result, fail};
use crate::law::disk;
use crate::pattern::LANGUAGE;
use crate::text;
use journal::Record;

pub const RUNS: &str = ".gantry/runs";
const WORK_TREES: &str = ".gantry/worktrees";
pub const PIN: &str = "pin.toml";
pub const PATTERNS: &str = "patterns";
pub const MERGE_PATTERN: &str = "merge-pattern.toml";
/// What the merge pattern includes, and its prompts.
pub const MERGE_FOLDER: &str = "merge-pattern";
pub const STATE: &str = "state";
pub const LISTS: &str = "lists";
pub const STEPS: &str = "steps";
/// Folders of `state/` besides the numbered ones.
pub const INPUTS: &str = "inputs";
pub const GIVEN: &str = "given";
const LOCK: &str = ".git/holder";

#[derive(Debug, Clone)]
pub struct Book {
    pub name: String,
    pub folder: PathBuf,
    /// The top of the operator's checkout.
    pub project: PathBuf,
}

/// The lock goes with the process, however that ends.
pub struct Hold(File);

pub fn is_run_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(is_plain)
        && name.len() <= 100
        && !name.contains("..")
        && !name.ends_with('.')
        && !name.ends_with(".lock")
}

/// The checkout whose run has `root` as its work tree, if it is one.
pub fn project_of(root: &Path) -> Option<&Path> {
    root.ancestors().nth(3).filter(|project| root.parent() == Some(&project.join(WORK_TREES)))
}

/// Makes a folder that git overlooks, itself included.
fn ignored_folder(project: &Path, folder: &str) -> Result<PathBuf> {
    let ignore = format!("{folder}/.gitignore");
    if !fs::read(project.join(&ignore)).is_ok_and(|content| content == b"*\n") {
        fs::create_dir_all(project.join(folder))
            .and_then(|()| fs::write(project.join(&ignore), "*\n"))
            .trying_to(format_args!("write {ignore}"))?;
    }
    Ok(project.join(folder))
}

impl Book {
    pub fn new(project: &Path, name: &str) -> Self {
        Self { name: name.to_owned(), folder: project.join(RUNS).join(name), project: project.to_owned() }
    }

    pub fn all(project: &Path) -> Vec<Self> {
        let names = fs::read_dir(project.join(RUNS))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut books: Vec<Self> = names
            .filter(|name| is_run_name(name))
            .map(|name| Self::new(project, &name))
            .filter(Self::exists)
            .collect();
        books.sort_by_cached_key(|book| {
            (fs::metadata(book.folder.join(PIN)).and_then(|meta| meta.modified()).ok(), book.name.clone())
        });
        books
    }

    pub fn exists(&self) -> bool {
        self.folder.join(PIN).is_file()
    }

    /// The book appears whole or not at all, and is held from its first moment.
    pub fn create(&self, fill: impl FnOnce(&Book) -> Result<()>) -> Result<Hold> {
        let runs = ignored_folder(&self.project, RUNS)?;
        let mut folder =
            tempfile::Builder::new().prefix(".new-").tempdir_in(runs).trying_to("make the run's book")?;
        let draft = Book { folder: folder.path().to_owned(), ..self.clone() };
        crate::git::Store::init(&draft.folder)?;
        let hold = draft.hold()?;
        fill(&draft)?;
        if fs::rename(&draft.folder, &self.folder).is_err() {
            return fail(
                Code::RunBusy,
                format!("another run has just taken the name {}", self.name),
                "start again, or choose a `--name`",
            );
        }
        folder.disable_cleanup(true);
        Ok(hold)
    }

    pub fn work_tree(&self) -> PathBuf {
        self.project.join(WORK_TREES).join(&self.name)
    }

    pub fn prepare_work_trees(&self) -> Result<()> {
        ignored_folder(&self.project, WORK_TREES).map(drop)
    }

    /// The variable that every process of this run inherits.
    pub fn mark(&self) -> String {
        format!("GANTRY_RUN_{}", &text::sha256(self.folder.as_os_str().as_encoded_bytes())[..12])
    }

    pub fn chain_ref(&self) -> String {
        format!("refs/gantry/{}/boundary", self.name)
    }

    /// The plan that the run answers to, whatever its version.
    pub fn plan(&self) -> Option<String> {
        let table: toml::Table = disk::read_small(&self.folder.join(PIN)).ok()?.parse().ok()?;
        table.get("plan")?.as_str().map(str::to_owned)
    }

    /// Refuses a pin of another version, without reading further.
    pub fn pin(&self) -> Result<Pin> {
        let (label, text) =
            (format!("{RUNS}/{}/{PIN}", self.name), disk::read_small(&self.folder.join(PIN))?);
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
        let lines = File::open(self.folder.join(journal::FILE)).and_then(|file| journal::tail(&file, count));
        Ok(lines.trying_to(format_args!("read the journal of run {}", self.name))?.0)
    }

    pub fn last_record(&self) -> Result<Record> {
        serde_json::from_slice(&self.tail(1)?.pop().unwrap_or_default()).or_else(|cause| {
            let message =
                format!("the last line of {RUNS}/{}/{} is damaged: {cause}", self.name, journal::FILE);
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

    pub fn hold(&self) -> Result<Hold> {
        let file = self.lock_file()?;
        // `status` holds the lock for a moment, to see whether anyone else does.
        let is_free = (0..20)
            .any(|_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok());
        if !is_free {
            let message = format!("run {} is held by another process", self.name);
            return fail(
                Code::RunBusy,
                message,
                format!("watch it with `gantry status {0}`, or stop it with `gantry pause {0}`", self.name),
            );
        }
        let hold = Hold(file);
        std::os::unix::fs::FileExt::write_all_at(
            &hold.0,
            format!("{:<12}", std::process::id()).as_bytes(),
            0,
        )
        .trying_to("write the run's lock")?;
        Ok(hold)
    }

    /// The process that holds the run.
    pub fn holder(&self) -> Option<std::num::NonZeroU32> {
        let file = File::open(self.folder.join(LOCK)).ok()?;
        file.try_lock_shared().err()?;
        std::io::read_to_string(file).ok()?.trim().parse().ok()
    }
}
