//! Notes what a snapshot is asked. If no later change alters one of the answers, whatever was worked out from
//! them still holds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Symlinks need no question, since any change to one counts as altering every answer.
#[derive(Hash)]
pub(super) enum Question<'a> {
    /// Whether there is a file at this path, and of which kind.
    File(&'a str),
    /// Whether there is a folder at this path.
    Folder(&'a str),
    /// What the file at this path holds.
    Content(&'a str),
    /// Which files lie below this folder. The top is the empty path.
    Below(&'a str),
    /// Which files have this name, in any folder.
    Named(&'a str),
}

impl Question<'_> {
    /// Two questions with one number only make a change seem to matter when it does not.
    fn number(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

#[derive(Default)]
pub(super) struct Watch {
    asked: Mutex<Vec<u64>>,
    /// A file was edited while it was being read, so an answer may be that of other content.
    is_spoilt: AtomicBool,
}

impl Watch {
    pub fn note(&self, question: Question) {
        let number = question.number();
        self.asked.lock().expect("no holder panics").push(number);
    }

    pub fn spoil(&self) {
        self.is_spoilt.store(true, Ordering::Relaxed);
    }

    pub fn questions(&self) -> Option<Questions> {
        let asked = self.asked.lock().expect("no holder panics").clone();
        (!self.is_spoilt.load(Ordering::Relaxed)).then(|| Questions::default().and(Questions(asked)))
    }
}

/// Sorted. The numbers mean the same only to the same build of Gantry.
#[derive(Default)]
pub struct Questions(Vec<u64>);

impl Questions {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|number| number.to_le_bytes()).collect()
    }

    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self.0.sort_unstable();
        self.0.dedup();
        self
    }

    pub(super) fn has(&self, question: Question) -> bool {
        self.0.binary_search(&question.number()).is_ok()
    }
}
