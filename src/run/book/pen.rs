//! Writing in a book that is held.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::FileExt;

use serde::de::IgnoredAny;

use super::journal::{Journal, Record};
use super::ledger::{self, Ledger};
use super::{Book, GIVEN, INPUTS, Id, MERGE_FOLDER, MERGE_PATTERN, PATTERNS, PIN, Pin, Progress, STATE};
use crate::finding::{Context, Result};
use crate::git::{Entry, Oid, Repo, Store};
use crate::run::event::Event;
use crate::text;

/// What a run has frozen.
pub const FROZEN: [&str; 4] = [PIN, PATTERNS, MERGE_PATTERN, MERGE_FOLDER];

pub struct Pen {
    pub book: Book,
    pub store: Store,
    /// The number of the last journal line.
    pub seq: u64,
    journal: Journal,
    ledger: Ledger,
    head: Option<Oid>,
    frozen: Vec<(Vec<u8>, Entry)>,
}

pub fn live_state(progress: &Progress) -> BTreeSet<String> {
    progress.position.live_state().into_iter().chain([INPUTS, GIVEN].map(str::to_owned)).collect()
}

impl Pen {
    pub fn open(book: &Book) -> Result<Self> {
        let mut store = Store::new(Repo::open(&book.folder)?.marked(&book.mark()));
        let journal = Journal::open(&book.folder).trying_to("open the journal")?;
        let (mut ledger, mut seq) = (Ledger::default(), 0);
        for record in book
            .tail(ledger::MOST_LINES)?
            .iter()
            .filter_map(|line| serde_json::from_slice::<Record<IgnoredAny>>(line).ok())
        {
            ledger.push(&record.time, &record.events);
            seq = record.seq;
        }
        let mut frozen = Vec::new();
        for name in FROZEN {
            frozen.extend(store.put(&book.folder.join(name))?.map(|entry| (name.into(), entry)));
        }
        Ok(Self {
            book: book.clone(),
            head: store.repo.resolve("HEAD")?,
            store,
            seq,
            journal,
            ledger,
            frozen,
        })
    }

    /// Commits the live part of `state/` in the book, so that a step in flight can be undone there too.
    pub fn save_state(&mut self, progress: &Progress) -> Result<Id> {
        let state = self.store.put_some(&self.book.folder.join(STATE), live_state(progress))?;
        let tree = self
            .store
            .repo
            .write_tree([&self.frozen[..], &[(STATE.into(), Entry::folder(state))]].concat())?;
        Ok(Id(*self.head.insert(self.store.advance(self.head, tree, &format!("Before {}", progress.at))?)))
    }

    /// What is there now stays in the book's history.
    pub fn restore_state(&mut self, progress: &Progress) -> Result<()> {
        // A book that has travelled has its files, but not their history.
        let Some(saved) = progress.state.filter(|saved| self.store.repo.commit(saved.0).is_ok()) else {
            return Ok(());
        };
        self.save_state(progress)?;
        let saved = self.store.repo.snapshot(saved.0)?;
        for name in live_state(progress) {
            let (inside, path) = (format!("{STATE}/{name}"), self.book.folder.join(STATE).join(&name));
            crate::run::outputs::remove(&path).trying_to(format_args!("clear {inside}"))?;
            saved.stored(&inside)?.map(|entry| self.store.repo.unpack_entry(entry, &path)).transpose()?;
        }
        Ok(())
    }

    pub fn append(&mut self, events: &[Event], pin: &Pin, progress: &Progress) -> Result<()> {
        let record = Record { seq: self.seq + 1, time: text::now(), events: events.to_vec(), progress };
        self.journal.append(&record).trying_to("write the journal")?;
        self.seq += 1;
        self.ledger.push(&record.time, events);
        // In place, since a rename would wait for the disk. If this fails, the next checkpoint mends it.
        let page = self.ledger.render(&self.book.name, pin, progress);
        let file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.book.folder.join(ledger::FILE));
        let _ = file.and_then(|file| {
            file.write_all_at(page.as_bytes(), 0).and_then(|()| file.set_len(page.len() as u64))
        });
        Ok(())
    }
}
