//! The refs of a checkout's own repository.

use std::collections::BTreeMap;
use std::io;

use gix::refs::Target;
use gix::refs::file::Store;

use super::OwnRepository;
use crate::finding::{Context, Result};
use crate::git::{Oid, Repo, plain};
use crate::os;

const COPIED: [&str; 5] = ["refs/heads", "refs/remotes", "refs/tags", "refs/notes", "refs/gantry"];
/// What these refs lead to is on a remote too.
const FETCHED: &[u8] = b"refs/remotes/";

impl OwnRepository {
    /// Makes each of the user's refs what it is in `source`. Commits that were made here keep a ref.
    pub fn copy_refs(&self, source: &Repo) -> Result<()> {
        let list = source.git().args(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
        // A broken ref in `source` is no reason to fail.
        let listing = list.args(COPIED).output()?.stdout;
        let (mut packed, mut symbolic) = (BTreeMap::new(), BTreeMap::new());
        for line in listing.split(|&byte| byte == b'\n') {
            match line.split(|&byte| byte == b' ').collect::<Vec<_>>()[..] {
                [name, id, b""] => _ = packed.insert(name.to_vec(), id.to_vec()),
                [name, _, target] => _ = symbolic.insert(name, target),
                _ => {}
            }
        }
        let mut overriding = Vec::new();
        for (mut name, id) in self.refs(source) {
            let (is_copied, is_fetched) = (packed.contains_key(&name), name.starts_with(FETCHED));
            if is_copied {
                overriding.push(std::mem::replace(&mut name, format!("refs/kept/{id}").into_bytes()));
            }
            if !source.objects.has(id) && !is_fetched {
                packed.insert(name, id.to_string().into_bytes());
            }
        }
        let attempt = || {
            let lines = packed.iter().flat_map(|(name, id)| [id, &b" "[..], name, b"\n"]);
            self.replace("packed-refs", lines.collect::<Vec<_>>().concat())?;
            let is_loose = |name: &&Vec<u8>| self.file("").join(os::path_of_bytes(name)).is_file();
            overriding.iter().filter(is_loose).try_for_each(|name| self.make_way(os::path_of_bytes(name)))?;
            for (name, target) in symbolic {
                self.replace(&String::from_utf8_lossy(name), [b"ref: ", target, b"\n"].concat())?;
            }
            io::Result::Ok(())
        };
        attempt().trying_to("copy the branches and tags")
    }

    pub fn detach_head(&self, commit: Oid) -> Result<()> {
        self.replace("HEAD", format!("{commit}\n")).trying_to("make the checkout's repository")
    }

    /// Whether HEAD is on `refname`, and that is at `commit`.
    pub fn is_at(&self, source: &Repo, refname: &str, commit: Oid) -> bool {
        self.read("HEAD").is_some_and(|head| head.trim_ascii_end() == format!("ref: {refname}").as_bytes())
            && self.tip(source, refname) == Some(commit)
    }

    pub fn head(&self, source: &Repo) -> Option<Oid> {
        plain::id_of(&self.store(source), &self.head_target(source)?)
    }

    pub fn tip(&self, source: &Repo, refname: &str) -> Option<Oid> {
        plain::id_of(&self.store(source), &Target::Symbolic(refname.try_into().ok()?))
    }

    /// The refs, such as the stash, that lead to something which `source` does not have.
    pub fn refs_of_its_own(&self, source: &Repo) -> Vec<String> {
        let head = self.head(source).map(|id| (b"HEAD".to_vec(), id));
        let own = self
            .refs(source)
            .into_iter()
            .chain(head)
            .filter(|(name, id)| !name.starts_with(FETCHED) && !source.objects.has(*id));
        own.map(|(name, _)| String::from_utf8_lossy(&name).into_owned()).collect()
    }

    pub(super) fn head_target(&self, source: &Repo) -> Option<Target> {
        Some(self.store(source).find_loose("HEAD").ok()?.target)
    }

    /// Those that can be read, and are not symbolic.
    fn refs(&self, source: &Repo) -> Vec<(Vec<u8>, Oid)> {
        let store = self.store(source);
        let Ok(refs) = store.iter() else { return Vec::new() };
        let all = refs.all().into_iter().flatten().flatten();
        all.filter_map(|it| Some((it.name.as_bstr().to_vec(), it.target.try_id()?.to_owned()))).collect()
    }

    fn store(&self, source: &Repo) -> Store {
        Store::at(self.file(""), source.objects.hash)
    }
}
