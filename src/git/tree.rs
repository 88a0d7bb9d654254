//! One folder as git stores it.

use gix::objs::TreeRefIter;

use super::{EntryKind, Oid, TreeEntry, path_text, short};
use crate::finding::{Code, Context, Result, fail};

/// The entries are in git's order, in which a folder sorts as if its name ended in a slash. So a walk that
/// goes down into each folder as it meets it gives the paths in order.
#[derive(Default)]
pub(super) struct Tree {
    /// Every entry's key: its name, and a slash if it is a folder. One string spares an allocation for each.
    keys: String,
    items: Vec<Item>,
    folders: usize,
}

struct Item {
    key_start: u32,
    key_end: u32,
    /// For a folder: how many folders the tree listed before it.
    folder_number: u32,
    entry: TreeEntry,
}

impl Tree {
    pub fn parse(id: Oid, bytes: &[u8]) -> Result<Self> {
        /// A mode, a short name and an id.
        const SHORT_ENTRY: usize = 36;
        let mut tree = Self {
            keys: String::with_capacity(bytes.len() / 2),
            items: Vec::with_capacity(bytes.len() / SHORT_ENTRY),
            folders: 0,
        };
        let mut has_odd_name = false;
        for entry in TreeRefIter::from_bytes(bytes, id.kind()) {
            let entry = entry.trying_to(format_args!("read tree {id}"))?;
            let name: &[u8] = entry.filename;
            has_odd_name |= matches!(name, b"" | b"." | b"..") || name.contains(&b'/');
            tree.push(name, TreeEntry { kind: entry.mode.kind().into(), id: entry.oid.to_owned() })?;
        }
        // Such names would let one path pass for another.
        if has_odd_name || !tree.sort() {
            return fail(
                Code::ParseError,
                format!("tree {} holds a repeated or illegal name", short(id)),
                "`git fsck` shows the damage",
            );
        }
        Ok(tree)
    }

    fn push(&mut self, name: &[u8], entry: TreeEntry) -> Result<()> {
        let (key_start, folder_number) = (self.keys.len() as u32, self.folders as u32);
        match std::str::from_utf8(name) {
            Ok(name) => self.keys.push_str(name),
            Err(_) => self.keys.push_str(&path_text(name)),
        }
        if entry.kind == EntryKind::Directory {
            self.keys.push('/');
            self.folders += 1;
        }
        let key_end = u32::try_from(self.keys.len()).trying_to("read a tree")?;
        self.items.push(Item { key_start, key_end, folder_number, entry });
        Ok(())
    }

    /// Old tools wrote trees in other orders. Returns whether no name is repeated.
    fn sort(&mut self) -> bool {
        let is_in_order = |tree: &Self| tree.items.is_sorted_by(|a, b| tree.key(a) < tree.key(b));
        if !is_in_order(self) {
            let key = |item: &Item| &self.keys[item.key_start as usize..item.key_end as usize];
            self.items.sort_by(|a, b| key(a).cmp(key(b)));
            if !is_in_order(self) {
                return false;
            }
        }
        let mut folders = self.items.iter().filter(|item| item.entry.kind == EntryKind::Directory);
        folders.all(|folder| self.file(self.key(folder).trim_end_matches('/')).is_none())
    }

    fn key(&self, item: &Item) -> &str {
        &self.keys[item.key_start as usize..item.key_end as usize]
    }

    fn find(&self, key: &str) -> Option<&Item> {
        let (keys, key) = (self.keys.as_bytes(), key.as_bytes());
        let compare = |item: &Item| keys[item.key_start as usize..item.key_end as usize].cmp(key);
        self.items.binary_search_by(compare).ok().map(|index| &self.items[index])
    }

    /// The file, symlink or submodule called `name`.
    pub fn file(&self, name: &str) -> Option<TreeEntry> {
        self.find(name).map(|item| item.entry)
    }

    pub fn folder(&self, name: &str) -> Option<TreeEntry> {
        self.find(&[name, "/"].concat()).map(|item| item.entry)
    }

    /// Each entry with its key.
    pub fn entries(&self) -> impl Iterator<Item = (&str, TreeEntry)> {
        self.items.iter().map(|item| (self.key(item), item.entry))
    }

    /// Each key at which `self` differs from `old`, in order, with the old entry and the new one.
    pub fn differences<'t>(&'t self, old: &'t Self) -> Vec<(&'t str, Option<TreeEntry>, Option<TreeEntry>)> {
        let mut differences = Vec::new();
        let (mut before, mut after) = (&old.items[..], &self.items[..]);
        loop {
            match (before, after) {
                ([], []) => return differences,
                ([one, olds @ ..], [other, news @ ..]) if old.key(one) == self.key(other) => {
                    if one.entry != other.entry {
                        differences.push((old.key(one), Some(one.entry), Some(other.entry)));
                    }
                    (before, after) = (olds, news);
                }
                ([one, olds @ ..], _) if after.first().is_none_or(|other| old.key(one) < self.key(other)) => {
                    differences.push((old.key(one), Some(one.entry), None));
                    before = olds;
                }
                _ => {
                    differences.push((self.key(&after[0]), None, Some(after[0].entry)));
                    after = &after[1..];
                }
            }
        }
    }

    /// The entries between the first and the last in which two stored trees differ. A folder may list thousands of
    /// missions, and a commit changes one of them, so only this part is parsed.
    pub fn differing_parts(ids: [Oid; 2], [old, new]: [&[u8]; 2]) -> Result<[Self; 2]> {
        // What is damaged counts as one entry, and is left to the parser.
        let first_entry = |bytes: &[u8]| {
            let end = memchr::memchr(0, bytes).map(|name_end| name_end + 1 + ids[0].as_bytes().len());
            end.unwrap_or(bytes.len()).min(bytes.len())
        };
        let (same_start, mut start) = (common_length(old.chunks(64).zip(new.chunks(64))), 0);
        while let next = start + first_entry(&old[start..])
            && next < same_start
        {
            start = next;
        }
        let (old, new) = (&old[start..], &new[start..]);
        let same_end = common_length(old.rchunks(64).zip(new.rchunks(64)));
        let (mut old_rest, mut new_rest) = (old, new);
        while old_rest.len() != new_rest.len() || old_rest.len() > same_end {
            let longer = if old_rest.len() > new_rest.len() { &mut old_rest } else { &mut new_rest };
            *longer = &longer[first_entry(longer)..];
        }
        let part = |id, bytes: &[u8]| Self::parse(id, &bytes[..bytes.len() - old_rest.len()]);
        Ok([part(ids[0], old)?, part(ids[1], new)?])
    }

    pub fn folder_count(&self) -> usize {
        self.folders
    }

    /// How many folders are listed before the one that has `key`, and its id.
    pub fn subfolder(&self, key: &str) -> Option<(usize, Oid)> {
        self.find(key).map(|item| (item.folder_number as usize, item.entry.id))
    }
}

fn common_length<'b>(chunks: impl Iterator<Item = (&'b [u8], &'b [u8])>) -> usize {
    chunks.take_while(|(one, other)| one == other).map(|(one, _)| one.len()).sum()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    fn entry(kind: EntryKind, content: u8) -> TreeEntry {
        TreeEntry { kind, id: Oid::from([content; 20]) }
    }

    fn stored<'n>(entries: impl IntoIterator<Item = (&'n [u8], TreeEntry)>) -> Vec<u8> {
        let line = |(name, entry): (&[u8], TreeEntry)| {
            [entry.kind.mode().as_bytes(), b" ", name, b"\0", entry.id.as_bytes()].concat()
        };
        entries.into_iter().flat_map(line).collect()
    }

    fn parse<'n>(entries: impl IntoIterator<Item = (&'n [u8], TreeEntry)>) -> Result<Tree> {
        Tree::parse(Oid::from([0; 20]), &stored(entries))
    }

    #[test]
    fn a_name_that_could_pass_for_another_is_refused() {
        let (file, folder) = (entry(EntryKind::File, 1), entry(EntryKind::Directory, 1));
        for entries in [
            &[(&b"a"[..], file), (b"a", file)][..],
            &[(b"a", file), (b"a.b", file), (b"a", folder)],
            &[(b"a", folder), (b"b", file), (b"a", folder)],
            &[(b"a/b", file)],
            &[(b"..", folder)],
            &[(br"\xff", file), (b"\xff", file)],
        ] {
            assert!(parse(entries.iter().copied()).is_err(), "{entries:?}");
        }
    }

    fn folder_contents() -> impl Strategy<Value = BTreeMap<String, TreeEntry>> {
        let kind = prop::sample::select(&[EntryKind::File, EntryKind::Symlink, EntryKind::Directory][..]);
        prop::collection::btree_map("[ab][.0é]?", (kind, 0..2u8).prop_map(|(kind, id)| entry(kind, id)), 0..8)
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_differing_parts_hold_every_difference(
            old in prop::collection::btree_map("[a-f]{1,2}", 0..2u8, 0..30),
            edits in prop::collection::vec(("[a-f]{1,2}", prop::option::of(0..2u8)), 0..3),
        ) {
            let mut new = old.clone();
            for (name, content) in edits {
                match content {
                    Some(content) => new.insert(name, content),
                    None => new.remove(&name),
                };
            }
            let [old, new] = [&old, &new].map(|map| stored(map.iter().map(|(name, &id)| (name.as_bytes(), entry(EntryKind::File, id)))));
            let id = Oid::from([0; 20]);
            let [old_part, new_part] = Tree::differing_parts([id; 2], [&old, &new]).unwrap();
            let [old, new] = [&old, &new].map(|bytes| Tree::parse(id, bytes).unwrap());
            prop_assert_eq!(new_part.differences(&old_part), new.differences(&old));
        }

        #[test]
        fn lookups_and_differences_agree_with_a_map(old in folder_contents(), new in folder_contents()) {
            let key = |name: &str, entry: TreeEntry| name.to_owned() + if entry.kind == EntryKind::Directory { "/" } else { "" };
            let [old_tree, new_tree] =
                [&old, &new].map(|map| parse(map.iter().map(|(name, entry)| (name.as_bytes(), *entry))).unwrap());
            let mut expected: BTreeMap<String, (Option<TreeEntry>, Option<TreeEntry>)> = BTreeMap::new();
            for (name, &entry) in &old {
                expected.entry(key(name, entry)).or_default().0 = Some(entry);
                prop_assert_eq!(new_tree.file(name).or(new_tree.folder(name)), new.get(name).copied());
            }
            for (name, &entry) in &new {
                expected.entry(key(name, entry)).or_default().1 = Some(entry);
            }
            let expected = expected.iter().filter(|(_, (old, new))| old != new).map(|(key, &(old, new))| (&**key, old, new));
            prop_assert_eq!(new_tree.differences(&old_tree), Vec::from_iter(expected));
        }
    }
}
