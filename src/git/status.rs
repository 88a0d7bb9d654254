//! The work tree as a snapshot: HEAD, plus whatever is staged, unstaged or untracked.

use std::collections::BTreeMap;

use gix::index::entry::Flags;

use super::command::parse_id;
use super::ignored::without_slash;
use super::snapshot::Overlay;
use super::unpacked::Unpacked;
use super::{EntryKind, Oid, Repo, Snapshot, TreeEntry, path_text};
use crate::finding::{Context, Result};
use crate::os;

/// What is known of one path that may differ from HEAD.
#[derive(Default)]
struct Suspect {
    staged: Staged,
    /// Set when the disk must be read.
    on_disk: Option<OnDisk>,
}

/// How the index differs from HEAD.
#[derive(Clone, Copy, Default)]
enum Staged {
    #[default]
    Unchanged,
    Deleted,
    Changed(TreeEntry),
}

#[derive(Clone, Copy)]
enum OnDisk {
    /// Git has said what it would record, minding `core.fileMode` and `core.symlinks`.
    Known(EntryKind),
    Unknown,
    Deleted,
    /// A submodule whose own files were edited.
    DirtySubmodule,
}

/// What only the index tells.
#[derive(Default)]
struct Unlisted {
    paths: Vec<(Vec<u8>, OnDisk)>,
    is_sparse: bool,
    env_files: Vec<Vec<u8>>,
}

type Suspects = BTreeMap<Vec<u8>, Suspect>;

impl Repo {
    /// The work tree, and the commit under it unless the branch has none yet.
    pub fn work_tree(&self) -> Result<(Snapshot<'_>, Option<Oid>)> {
        let unpacked = Unpacked::new(self.root()?, jiff::Timestamp::now());
        let (status, hidden) = std::thread::scope(|scope| {
            let hidden = scope.spawn(|| self.hidden_from_status());
            let status = (self.git().args(["--no-optional-locks", "status", "-z"]))
                .args(["--porcelain=v2", "--branch", "--no-ahead-behind"])
                .args(["--untracked-files=all", "--ignored=matching", "--no-renames"])
                .arg("--ignore-submodules=untracked")
                .bytes();
            (status, hidden.join().expect("reading the index never panics"))
        });
        let status = status?;
        let (head, mut suspects) = parse_status(&status)?;
        let ignored = status.split(|&byte| byte == 0).filter_map(|record| record.strip_prefix(b"! "));
        let hidden = hidden?;
        let folders =
            status.split(|&byte| byte == 0).filter_map(|it| it.strip_prefix(b"? ")?.strip_suffix(b"/"));
        // Agents put further work trees of the clone inside this one. Each has its own branch, and is judged there.
        for folder in folders {
            if self.own_git_dir(&self.root()?.join(os::path_of_bytes(folder))).is_some() {
                suspects.remove(folder);
            }
        }
        let untracked = status.split(|&byte| byte == 0).filter_map(|record| record.strip_prefix(b"? "));
        self.learn_env_files(&hidden.env_files, untracked.chain(ignored.clone()));
        for (path, on_disk) in hidden.paths {
            suspects.entry(path).or_default().on_disk = Some(on_disk);
        }
        let committed = match head {
            Some(head) => self.snapshot(head)?,
            None => self.empty_snapshot(),
        };

        let mut on_disk = self.hash_from_disk(&suspects)?;
        let mut overlay = Overlay::new();
        for (raw_path, suspect) in &suspects {
            let path = path_text(raw_path);
            let in_head = committed.entry(&path)?;
            // An edit that is staged, then undone on disk, would still be committed.
            let staged = match suspect.staged {
                Staged::Unchanged => in_head,
                Staged::Deleted => None,
                Staged::Changed(entry) => Some(entry),
            };
            let mut versions = on_disk.remove(&raw_path[..]).into_iter().chain([staged]);
            if let Some(entry) = versions.find(|e| *e != in_head) {
                overlay.insert(path, entry);
            }
        }
        let mut snapshot = committed.patched(overlay).checked_out(unpacked);
        snapshot.is_sparse = hidden.is_sparse;
        snapshot.ignored = ignored.map(without_slash).collect();
        Ok((snapshot, head))
    }

    fn read_index(&self) -> Result<gix::index::File> {
        gix::index::File::at_or_default(&self.index, self.objects.hash, true, Default::default())
            .trying_to("read git's index")
    }

    /// `git status` does not look at files marked assume-unchanged or skip-worktree.
    fn hidden_from_status(&self) -> Result<Unlisted> {
        let root = self.root()?;
        let index = self.read_index()?;
        let marked = index
            .entries()
            .iter()
            .filter(|entry| entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE));
        let paths = index.entries().iter().map(|entry| entry.path(&index));
        let env_files =
            paths.filter(|path| super::env_files::is_env_file(path)).map(|path| path.to_vec()).collect();
        let mut hidden = Unlisted { env_files, ..Unlisted::default() };
        for entry in marked {
            let path = entry.path(&index).to_vec();
            let is_on_disk =
                !entry.mode.is_sparse() && root.join(os::path_of_bytes(&path)).symlink_metadata().is_ok();
            if !is_on_disk && entry.flags.contains(Flags::SKIP_WORKTREE) {
                hidden.is_sparse = true;
            } else if !entry.mode.is_submodule() {
                hidden.paths.push((path, if is_on_disk { OnDisk::Unknown } else { OnDisk::Deleted }));
            }
        }
        Ok(hidden)
    }

    /// The entries that `git add` would make, without writing any object.
    fn hash_from_disk<'s>(&self, suspects: &'s Suspects) -> Result<BTreeMap<&'s [u8], Option<TreeEntry>>> {
        let root = self.root()?;
        let mut entries = BTreeMap::new();
        let mut regular = Vec::new();
        for (raw_path, suspect) in suspects {
            let Some(on_disk) = suspect.on_disk else {
                continue;
            };
            let path = root.join(os::path_of_bytes(raw_path));
            let null = Oid::null(self.objects.hash);
            let actual = path.symlink_metadata().ok().and_then(|meta| kind_on_disk(&meta));
            let (kind, actual) = match (on_disk, actual) {
                (OnDisk::Deleted, _) | (_, None) => {
                    entries.insert(&raw_path[..], None);
                    continue;
                }
                (OnDisk::Known(kind), Some(actual)) => (kind, actual),
                (_, Some(actual)) => (actual, actual),
            };
            let id = match actual {
                EntryKind::Symlink => {
                    let target = path.read_link().trying_to(format_args!("read {}", path.display()))?;
                    self.blob_id(os::bytes_of_path(&target))?
                }
                EntryKind::Submodule if matches!(on_disk, OnDisk::DirtySubmodule) => null,
                EntryKind::Submodule => Repo::open(&path)?.resolve("HEAD")?.unwrap_or(null),
                _ => {
                    regular.push((&raw_path[..], kind, path));
                    continue;
                }
            };
            self.objects.remember_unwritten(TreeEntry { kind: actual, id }, path);
            entries.insert(&raw_path[..], Some(TreeEntry { kind, id }));
        }
        if regular.is_empty() {
            return Ok(entries);
        }
        let paths: Vec<u8> = regular.iter().flat_map(|(path, ..)| quoted_line(path)).collect();
        for ((raw_path, kind, path), id) in regular.into_iter().zip(self.hash_files(paths)?) {
            self.objects.remember_unwritten(TreeEntry { kind: EntryKind::File, id }, path);
            entries.insert(raw_path, Some(TreeEntry { kind, id }));
        }
        Ok(entries)
    }

    /// The work tree, which must have a commit under it.
    pub fn work_tree_on_head(&self) -> Result<(Snapshot<'_>, Oid)> {
        match self.work_tree()? {
            (snapshot, Some(head)) => Ok((snapshot, head)),
            (_, None) => super::refs::no_commits(),
        }
    }
}

fn kind_on_disk(meta: &std::fs::Metadata) -> Option<EntryKind> {
    match meta.file_type() {
        kind if kind.is_symlink() => Some(EntryKind::Symlink),
        kind if kind.is_dir() => Some(EntryKind::Submodule),
        kind if !kind.is_file() => None,
        _ if os::owner_may_execute(meta) => Some(EntryKind::Executable),
        _ => Some(EntryKind::File),
    }
}

/// A path in git's C-style quotes, which may hold any byte.
fn quoted_line(path: &[u8]) -> Vec<u8> {
    let octal: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{octal}\"\n").into_bytes()
}

fn parse_status(status: &[u8]) -> Result<(Option<Oid>, Suspects)> {
    let mut head = None;
    let mut suspects = Suspects::new();
    for record in status.split(|&byte| byte == 0) {
        let count = match record.first() {
            Some(b'1') => 9,
            Some(b'u') => 11,
            Some(b'?') => 2,
            _ => 3,
        };
        let fields: Vec<&[u8]> = record.splitn(count, |&byte| byte == b' ').collect();
        match fields[..] {
            [b"#", b"branch.oid", id] => head = parse_id(id).ok(),
            [b"1", states, submodule, _, index_mode, disk_mode, _, index_id, path] => {
                let suspect = suspects.entry(path.to_vec()).or_default();
                if !states.starts_with(b".") {
                    let id = parse_id(index_id)?;
                    suspect.staged = EntryKind::of_mode(index_mode)
                        .map_or(Staged::Deleted, |kind| Staged::Changed(TreeEntry { kind, id }));
                }
                if !states.ends_with(b".") {
                    suspect.on_disk = Some(match EntryKind::of_mode(disk_mode) {
                        None => OnDisk::Deleted,
                        Some(_) if submodule.get(2) == Some(&b'M') => OnDisk::DirtySubmodule,
                        Some(kind) => OnDisk::Known(kind),
                    });
                }
            }
            [b"u", .., path] | [b"?", path] => {
                // A nested repository is listed as a folder.
                let path = path.strip_suffix(b"/").unwrap_or(path);
                suspects.entry(path.to_vec()).or_default().on_disk = Some(OnDisk::Unknown);
            }
            _ => {}
        }
    }
    Ok((head, suspects))
}
