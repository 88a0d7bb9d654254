//! The run directory as it goes to a remote: the same files, with their secrets masked.
//!
//! [`super::unmasking`] is the way back, for the parts that a run cannot go on without.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::RunSettings;
use super::directory::{self, RunDir, RunManifest, RunProgress, TreeWriter, journal_file, progress_page};
use super::harness::HarnessChoice;
use crate::finding::{Context, Result};
use crate::git::{EntryKind, Oid, Repo, TreeEntry};
use crate::pattern::machine::Value;
use crate::secrets::{self, StreamMasker};
use crate::{files, text};

/// Only a book in which something was masked has this file.
pub const MASKED: &str = "masked.json";
/// What the bundled pattern of that name writes.
const HANDOVER: &str = "handover.md";

/// What must be given again before the run goes on in another clone.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Masked {
    pub inputs: BTreeSet<String>,
    /// Patterns and copies of inputs, as paths from the run directory.
    pub files: BTreeSet<String>,
    /// Something in the journal was masked.
    pub journal: bool,
}

/// Stands for the whole of an input that holds a secret, wherever the run has passed it on.
pub fn input_marker(name: &str) -> String {
    format!("[masked input {name}]")
}

/// Replaces each string in `json` for which `replacement` has one. It is given the nearest key too.
pub fn replace_strings(
    key: &str,
    json: &mut Json,
    replacement: &mut dyn FnMut(&str, &str) -> Option<String>,
) {
    match json {
        Json::String(text) => *text = replacement(key, text).unwrap_or_else(|| std::mem::take(text)),
        Json::Array(items) => items.iter_mut().for_each(|item| replace_strings(key, item, replacement)),
        Json::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| replace_strings(key, field, replacement))
        }
        _ => {}
    }
}

/// Writes the book's tree to `repo`.
pub fn write(repo: &Repo, run_dir: &RunDir, progress: &RunProgress, settings: &RunSettings) -> Result<Oid> {
    let manifest = run_dir.manifest()?;
    // A step may have written a `.env` file. A checkout that is gone has none.
    if let Ok(Some(checkout)) = super::work_tree::repo_of(run_dir, &manifest) {
        checkout.learn_secrets();
    }
    let mut book = Book { repo, run_dir, manifest: &manifest, settings, masked: Masked::default() };
    let state = book.put_some(&run_dir.folder.join(directory::STATE), directory::live_state(progress))?;
    let mut entries = vec![(directory::STATE.into(), TreeEntry::folder(state))];
    let transcripts = settings.push_transcripts.then_some(directory::STEPS);
    let names = directory::FROZEN.into_iter().filter(|&name| name != directory::MANIFEST);
    for name in names.chain([directory::LISTS, progress_page::FILE]).chain(transcripts) {
        entries.extend(book.put(&run_dir.folder.join(name))?.map(|entry| (name.into(), entry)));
    }
    let mut add = |name: &str, id| entries.push((name.into(), TreeEntry { kind: EntryKind::File, id }));
    add(directory::MANIFEST, book.manifest()?);
    add(journal_file::FILE, book.journal()?);
    if book.masked != Masked::default() {
        add(MASKED, repo.write_blob(&serde_json::to_vec(&book.masked).trying_to("list what is masked")?)?);
    }
    repo.write_tree(entries)
}

struct Book<'a> {
    repo: &'a Repo,
    run_dir: &'a RunDir,
    manifest: &'a RunManifest,
    settings: &'a RunSettings,
    masked: Masked,
}

impl Book<'_> {
    fn manifest(&mut self) -> Result<Oid> {
        let mut manifest = self.manifest.clone();
        if let Some(HarnessChoice::Command(command)) = &mut manifest.harness {
            *command = secrets::mask(command).into_owned();
        }
        for (name, value) in &mut manifest.inputs {
            if let Value::Text(text) = value
                && secrets::mask(text) != *text
            {
                *text = input_marker(name);
                self.masked.inputs.insert(name.clone());
            }
        }
        self.repo.write_blob(toml::to_string(&manifest).trying_to("write the pin")?.as_bytes())
    }

    /// Comes after [`Book::manifest`], which finds the inputs that hold secrets.
    fn journal(&mut self) -> Result<Oid> {
        let (manifest, inputs) = (self.manifest, &self.masked.inputs);
        let input_with = |text: &str| {
            inputs.iter().find(|&name| matches!(&manifest.inputs[name], Value::Text(own) if own == text))
        };
        // The position refers to steps and files by these.
        let keep = |key: &str, text: &str| {
            secrets::is_name_or_id(key, text)
                || text::has_word("tree state pattern step log closing_words claims", key)
        };
        let mut is_masked = false;
        let id = copy(self.repo, &self.run_dir.folder.join(journal_file::FILE), |journal, copy| {
            for line in BufReader::new(journal).split(b'\n') {
                let mut line = line?;
                if let Cow::Owned(masked) = secrets::mask_part(&line, 0..line.len()) {
                    is_masked = true;
                    line = match serde_json::from_slice::<Json>(&line) {
                        Ok(mut json) => {
                            replace_strings("", &mut json, &mut |key, text| {
                                input_with(text).filter(|_| !keep(key, text)).map(|name| input_marker(name))
                            });
                            secrets::mask_json(&mut json, &keep);
                            serde_json::to_vec(&json)?
                        }
                        Err(_) => masked,
                    };
                }
                copy.write_all(&line).and_then(|()| copy.write_all(b"\n"))?;
            }
            Ok(())
        });
        self.masked.journal = is_masked;
        id
    }

    /// The push takes the project's commits along. To mask the copy of a file of theirs would hide nothing, and would
    /// keep a job from going on by itself.
    fn is_committed(&self, content: &[u8]) -> Result<bool> {
        let (id, start) = (self.repo.blob_id(content)?, self.repo.snapshot(self.manifest.start_commit.0)?);
        let files = start.files(|_| true, |path| path.ends_with(".toml") || path.ends_with(".md"))?;
        Ok(files.iter().any(|file| file.entry.id == id))
    }
}

impl TreeWriter for Book<'_> {
    fn objects(&self) -> &Repo {
        self.repo
    }

    fn put_file(&mut self, file: &Path, _: &fs::Metadata) -> Result<Oid> {
        const LARGEST_IN_MEMORY: u64 = 4 << 20;
        let Ok(mut content) = files::read_at_most(file, LARGEST_IN_MEMORY) else {
            return copy(self.repo, file, |mut file, copy| {
                let (mut masker, mut chunk) = (StreamMasker::new(), vec![0; 1 << 20]);
                loop {
                    match file.read(&mut chunk)? {
                        0 => return copy.write_all(&masker.finish()),
                        length => copy.write_all(&masker.push(&chunk[..length]))?,
                    }
                }
            });
        };
        // An agent's output goes only with the transcripts.
        if !self.settings.push_transcripts
            && [progress_page::FILE, HANDOVER].iter().any(|name| file.ends_with(name))
        {
            content = progress_page::without_closing_words(&text::decode(&content)).into_bytes();
        }
        let Cow::Owned(masked) = secrets::mask_part(&content, 0..content.len()) else {
            return self.repo.write_blob(&content);
        };
        let path = file.strip_prefix(&self.run_dir.folder).unwrap_or(file);
        let is_pattern = directory::FROZEN.iter().any(|folder| path.starts_with(folder));
        if is_pattern && self.is_committed(&content)? {
            return self.repo.write_blob(&content);
        }
        if is_pattern || path.starts_with(Path::new(directory::STATE).join(directory::INPUTS)) {
            self.masked.files.insert(path.to_string_lossy().into_owned());
        }
        self.repo.write_blob(&masked)
    }
}

/// Writes what `rewrite` makes of a file as a blob, without holding either in memory.
fn copy(
    repo: &Repo,
    file: &Path,
    rewrite: impl FnOnce(File, &mut dyn Write) -> io::Result<()>,
) -> Result<Oid> {
    let attempt = || {
        let mut copy = BufWriter::new(tempfile::tempfile()?);
        rewrite(File::open(file)?, &mut copy)?;
        let mut copy = copy.into_inner()?;
        let size = copy.stream_position()?;
        copy.rewind().map(|()| (size, copy))
    };
    let (size, mut copy) = attempt().trying_to(format_args!("copy {}", file.display()))?;
    repo.write_blob_from(size, &mut copy)
}
