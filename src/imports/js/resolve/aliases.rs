//! Names that stand for a path or another module, together with everything below them.

use super::paths::join;

/// The first entry that matches is the one that counts.
#[derive(Debug, Default)]
pub struct Aliases(Vec<(String, AliasTarget)>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AliasTarget {
    /// Counted from the top of the repository.
    Path(String),
    /// A package or a URL.
    Module(String),
    /// Only running the project's config would tell.
    Unknown,
}

impl Aliases {
    /// `lib`, `lib/` and `lib/*` are one name here.
    pub fn add(&mut self, name: &str, target: AliasTarget) {
        let stem = |written: &str| written.trim_end_matches('*').trim_end_matches('/').to_owned();
        let target = match target {
            AliasTarget::Path(path) => AliasTarget::Path(stem(&path)),
            AliasTarget::Module(module) => AliasTarget::Module(stem(&module)),
            AliasTarget::Unknown => AliasTarget::Unknown,
        };
        // A name that ends in `/` keeps it, so that it leaves the name without one to another entry.
        self.0.push((name.trim_end_matches('*').to_owned(), target));
    }

    pub fn target_of(&self, specifier: &str) -> Option<AliasTarget> {
        self.0.iter().find_map(|(name, target)| {
            let after = specifier.strip_prefix(name)?;
            let below = match after.strip_prefix('/') {
                Some(below) => below,
                None if after.is_empty() => return Some(target.clone()),
                None if name.ends_with('/') => after,
                None => return None,
            };
            Some(match target {
                AliasTarget::Path(path) => AliasTarget::Path(join(path, &format!("./{below}"))),
                AliasTarget::Module(module) => AliasTarget::Module(format!("{module}/{below}")),
                AliasTarget::Unknown => AliasTarget::Unknown,
            })
        })
    }
}
