//! What the quick filter found in each blob. That depends on nothing else, so it holds under every contract,
//! and on every branch.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::{HashMap, HashSet};

use super::fields::{push_field, take_field};
use crate::git::{CacheFolder, File, Snapshot};
use crate::imports::source::FileSyntax;
use crate::imports::{Site, Specifier};

const NAME: &str = "suspects";

/// A blob's id, whether it was read from the checkout, and the ending that says how to read it.
#[derive(PartialEq, Eq, Hash)]
pub struct Key(Vec<u8>);

impl Key {
    pub fn of(snapshot: &Snapshot, file: &File, by_name: Option<FileSyntax>) -> Self {
        let is_unpacked = u8::from(snapshot.is_unpacked(&file.path));
        Self([file.entry.id.as_bytes(), &[is_unpacked], ending(by_name)].concat())
    }
}

fn ending(syntax: Option<FileSyntax>) -> &'static [u8] {
    syntax.map_or("", |syntax| syntax.ending).as_bytes()
}

/// [`Suspects`] as bytes: the ending, and then a letter for each specifier's kind, with the text of a literal one.
#[derive(Clone)]
pub struct EncodedSuspects(Vec<u8>);

pub struct Suspects<'a> {
    /// `None` for a file that is no script.
    pub syntax: Option<FileSyntax>,
    pub specifiers: Vec<Specifier<'a>>,
}

impl EncodedSuspects {
    pub fn of(syntax: Option<FileSyntax>, suspects: &[Site]) -> Self {
        let mut bytes = Vec::with_capacity(16 + 32 * suspects.len());
        push_field(&mut bytes, ending(syntax));
        for suspect in suspects {
            match &suspect.specifier {
                Specifier::Computed => bytes.push(b'c'),
                Specifier::Unreadable => bytes.push(b'u'),
                Specifier::Literal(name) => {
                    bytes.push(b'l');
                    push_field(&mut bytes, name.as_bytes());
                }
            }
        }
        Self(bytes)
    }

    pub fn suspects(&self) -> Option<Suspects<'_>> {
        decode(&self.0)
    }
}

fn decode<'a>(mut bytes: &'a [u8]) -> Option<Suspects<'a>> {
    let text = |bytes: &mut &'a [u8]| std::str::from_utf8(take_field(bytes)?).ok();
    let syntax = match text(&mut bytes)? {
        "" => None,
        ending => Some(FileSyntax::of_ending(ending)?),
    };
    let mut specifiers = Vec::new();
    while let Some(kind) = bytes.split_off_first() {
        specifiers.push(match kind {
            b'c' => Specifier::Computed,
            b'u' => Specifier::Unreadable,
            b'l' => Specifier::Literal(text(&mut bytes)?.into()),
            _ => return None,
        });
    }
    Some(Suspects { syntax, specifiers })
}

/// The stored records. Each is a key and a [`EncodedSuspects`], and those that were used most recently come first.
pub struct SuspectTable {
    bytes: Vec<u8>,
    records: HashMap<Key, Stored>,
}

struct Stored {
    place: Range<usize>,
    is_used: AtomicBool,
}

impl SuspectTable {
    pub fn read(store: &CacheFolder) -> Self {
        let bytes = store.read(NAME).unwrap_or_default();
        let mut records = HashMap::default();
        let mut rest = &bytes[..];
        while let (Some(key), Some(record)) = (take_field(&mut rest), take_field(&mut rest)) {
            let end = bytes.len() - rest.len();
            let stored = Stored { place: end - record.len()..end, is_used: AtomicBool::new(false) };
            records.insert(Key(key.to_vec()), stored);
        }
        tracing::debug!(blobs = records.len(), "read the cache of suspects");
        Self { bytes, records }
    }

    pub fn has(&self, key: &Key) -> bool {
        self.records.contains_key(key)
    }

    pub fn get(&self, key: &Key) -> Option<Suspects<'_>> {
        let stored = self.records.get(key)?;
        stored.is_used.store(true, Ordering::Relaxed);
        decode(&self.bytes[stored.place.clone()])
    }

    /// Stores what this command has learnt or used, and then some of the rest.
    pub fn write_with(&self, learnt: &[(Key, EncodedSuspects)], store: &CacheFolder) {
        /// Every later command would pay for reading more than this, and it may never be needed again.
        const MOST_UNUSED_BYTES: usize = 2 << 20;
        let mut stored = Vec::from_iter(&self.records);
        stored.sort_by_key(|(_, stored)| stored.place.start);
        let (used, unused): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|(_, it)| it.is_used.load(Ordering::Relaxed));
        let [used, unused] =
            [used, unused].map(|list| list.into_iter().map(|(key, it)| (key, &self.bytes[it.place.clone()])));

        let (mut bytes, mut written) = (Vec::new(), HashSet::default());
        for (key, record) in learnt.iter().map(|(key, record)| (key, &record.0[..])).chain(used) {
            if written.insert(key) {
                append(&mut bytes, key, record, CacheFolder::MOST_BYTES_IN_A_FILE);
            }
        }
        let limit = CacheFolder::MOST_BYTES_IN_A_FILE.min(bytes.len() + MOST_UNUSED_BYTES);
        for (key, record) in unused {
            append(&mut bytes, key, record, limit);
        }
        store.write(NAME, &bytes);
    }
}

fn append(bytes: &mut Vec<u8>, key: &Key, record: &[u8], limit: usize) {
    let before = bytes.len();
    push_field(bytes, &key.0);
    push_field(bytes, record);
    if bytes.len() > limit {
        bytes.truncate(before);
    }
}
