//! The id of a tree that is not stored.

use std::collections::BTreeMap;

use super::{Oid, Repo, TreeEntry};
use crate::finding::{Context, Result};

impl Repo {
    /// `replaced` holds paths from the top of `tree`. `None` deletes a file.
    pub(super) fn id_of_patched_tree(
        &self,
        tree: Oid,
        replaced: &[(&str, Option<TreeEntry>)],
    ) -> Result<Oid> {
        if replaced.is_empty() {
            return Ok(tree);
        }
        let stored = self.tree(tree)?;
        let mut entries = BTreeMap::from_iter(stored.entries().map(|(key, entry)| (key.to_owned(), entry)));
        let mut in_folders: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for &(path, entry) in replaced {
            match (path.split_once('/'), entry) {
                (Some((folder, rest)), _) => in_folders.entry(folder).or_default().push((rest, entry)),
                (None, Some(entry)) => drop(entries.insert(path.to_owned(), entry)),
                (None, None) => drop(entries.remove(path)),
            }
        }
        for (name, replaced) in in_folders {
            let key = format!("{name}/");
            let old = entries.remove(&key).map_or(Oid::empty_tree(self.objects.hash), |entry| entry.id);
            let id = self.id_of_patched_tree(old, &replaced)?;
            if !id.is_empty_tree() {
                entries.insert(key, TreeEntry::folder(id));
            }
        }
        let mut bytes = Vec::new();
        for (key, entry) in entries {
            bytes.extend(format!("{} {}\0", entry.kind.mode(), key.trim_end_matches('/')).bytes());
            bytes.extend(entry.id.as_bytes());
        }
        gix::objs::compute_hash(self.objects.hash, gix::objs::Kind::Tree, &bytes).trying_to("hash a tree")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process;

    #[test]
    fn a_work_tree_has_the_id_that_git_gives_it() {
        let folder = tempfile::tempdir().unwrap();
        let sh = |script: &str| {
            let output = process::shell(script, folder.path()).output().unwrap();
            assert!(output.status.success(), "{script}");
            String::from_utf8(output.stdout).unwrap()
        };
        sh("git init -q && mkdir -p a/b gone kept && touch a/b/c a.b a0 gone/x kept/y z && git add -A \
            && git -c user.name=A -c user.email=a@example.com -c commit.gpgSign=false commit -qm A");
        sh(
            "rm -r gone z a/b && mkdir -p z/y && echo 1 > z/y/x && echo 2 > a/b && ln -s a link && chmod +x a0",
        );
        let computed = Repo::open(folder.path()).unwrap().work_tree().unwrap().0.tree_id().unwrap();
        assert_eq!(computed.to_string(), sh("git add -A && git write-tree").trim());
    }
}
