//! A set of files and folders, by their exact bytes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::os;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExactPaths(BTreeSet<PathBuf>);

impl ExactPaths {
    /// Reads paths that each end in a zero byte, as git prints them with `-z`.
    pub fn from_listing(listing: &[u8]) -> Self {
        let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        paths.map(|path| os::path_of_bytes(path.strip_suffix(b"/").unwrap_or(path)).into()).collect()
    }

    pub fn to_listing(&self) -> Vec<u8> {
        self.iter().flat_map(|path| [os::bytes_of_path(path), b"\0"]).flatten().copied().collect()
    }

    /// Whether the set has `path`, or a folder that it lies in.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.contains(path))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }
}

impl FromIterator<PathBuf> for ExactPaths {
    fn from_iter<I: IntoIterator<Item = PathBuf>>(paths: I) -> Self {
        Self(paths.into_iter().collect())
    }
}

impl Extend<PathBuf> for ExactPaths {
    fn extend<I: IntoIterator<Item = PathBuf>>(&mut self, paths: I) {
        self.0.extend(paths);
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn a_listing_keeps_any_name_and_covers_only_what_is_below(name in "[a-z*\\[ \n:é]{1,6}", other in "[a-z]{1,3}") {
        let set = ExactPaths::from_listing(&ExactPaths::from_iter([PathBuf::from(&name)]).to_listing());
        proptest::prop_assert!(set.covers(Path::new(&name)) && set.covers(&Path::new(&name).join(&other)));
        proptest::prop_assert!(!set.covers(Path::new(&(name + &other))));
    }
}
