//! Writing in a run directory, which the caller has locked.

use std::collections::BTreeSet;
use std::fs;

use serde::de::IgnoredAny;

use super::journal_file::{JournalFile, JournalLine};
use super::progress_page::{self, ProgressPage};
use super::{
    INPUTS, Id, MANIFEST, MERGE_FOLDER, MERGE_PATTERN, PATTERNS, RunDir, RunManifest, RunProgress, STATE,
    STEP_INPUTS, Store, TreeWriter,
};
use crate::finding::{Context, Result};
use crate::git::{Oid, TreeEntry};
use crate::run::event::RunEvent;
use crate::{os, text};

/// What a run has frozen.
pub const FROZEN: [&str; 4] = [MANIFEST, PATTERNS, MERGE_PATTERN, MERGE_FOLDER];

pub struct RunWriter {
    run_dir: RunDir,
    store: Store,
    /// The number of the last journal line.
    seq: u64,
    journal: JournalFile,
    progress_page: ProgressPage,
    head: Option<Oid>,
    frozen: Vec<(Vec<u8>, TreeEntry)>,
}

/// The folders of `state/` that a step could still change.
pub fn live_state(progress: &RunProgress) -> BTreeSet<String> {
    progress.position.live_state().into_iter().chain([INPUTS, STEP_INPUTS].map(str::to_owned)).collect()
}

impl RunWriter {
    pub fn open(run_dir: &RunDir) -> Result<Self> {
        let mut store = Store::new(run_dir.open_repo(&run_dir.folder)?);
        let journal = JournalFile::open(&run_dir.folder).trying_to("open the journal")?;
        let (mut progress_page, mut seq) = (ProgressPage::default(), 0);
        for record in run_dir
            .tail(progress_page::MOST_LINES)?
            .iter()
            .filter_map(|line| serde_json::from_slice::<JournalLine<IgnoredAny>>(line).ok())
        {
            progress_page.push(&record.time, &record.events);
            seq = record.seq;
        }
        let mut frozen = Vec::new();
        for name in FROZEN {
            frozen.extend(store.put(&run_dir.folder.join(name))?.map(|entry| (name.into(), entry)));
        }
        Ok(Self {
            run_dir: run_dir.clone(),
            head: store.repo().resolve("HEAD")?,
            store,
            seq,
            journal,
            progress_page,
            frozen,
        })
    }

    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    pub fn last_line_number(&self) -> u64 {
        self.seq
    }

    /// Commits the live part of `state/` in the run directory, so that a step in flight can be undone there too.
    pub fn save_state(&mut self, progress: &RunProgress) -> Result<Id> {
        let state = self.store.put_some(&self.run_dir.folder.join(STATE), live_state(progress))?;
        let tree = self
            .store
            .repo()
            .write_tree([&self.frozen[..], &[(STATE.into(), TreeEntry::folder(state))]].concat())?;
        let commit = self.store.commit(self.head, tree, &format!("Before {}", progress.at))?;
        self.head = Some(commit);
        Ok(Id(commit))
    }

    /// Puts the live part of `state/` back as it was saved. What is there now stays in the run directory's history.
    pub fn restore_state(&mut self, progress: &RunProgress) -> Result<()> {
        // A run that was fetched from a remote has its files, but not their history.
        let Some(saved) = progress.state.filter(|saved| self.store.repo().commit(saved.0).is_ok()) else {
            return Ok(());
        };
        self.save_state(progress)?;
        let saved = self.store.repo().snapshot(saved.0)?;
        for name in live_state(progress) {
            let (inside, path) = (format!("{STATE}/{name}"), self.run_dir.folder.join(STATE).join(&name));
            crate::files::remove(&path).trying_to(format_args!("clear {inside}"))?;
            if let Some(entry) = saved.stored(&inside)? {
                self.store.repo().unpack_entry(entry, &path)?;
            }
        }
        Ok(())
    }

    pub fn append(
        &mut self,
        events: &[RunEvent],
        manifest: &RunManifest,
        progress: &RunProgress,
    ) -> Result<()> {
        let record = JournalLine { seq: self.seq + 1, time: text::now(), events: events.to_vec(), progress };
        self.store.repo().sync_objects()?;
        self.journal.append(&record).trying_to("write the journal")?;
        self.seq += 1;
        self.progress_page.push(&record.time, events);
        // The page is overwritten in place, since a rename would wait for the disk. If this fails, the
        // next checkpoint mends it.
        let page = self.progress_page.render(&self.run_dir, manifest, progress);
        let file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.run_dir.folder.join(progress_page::FILE));
        let _ = file.and_then(|file| {
            os::write_all_at(&file, page.as_bytes(), 0).and_then(|()| file.set_len(page.len() as u64))
        });
        Ok(())
    }
}
