//! Names that stand for a path or another module, together with everything below them.

use super::join;

/// The first entry that matches is the one that counts.
#[derive(Debug, Default)]
pub struct Aliases(Vec<(String, Target)>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// Counted from the top of the repository.
    Path(String),
    /// A package or a URL.
    Module(String),
    /// Only running the project's config would tell.
    Unknown,
}

impl Aliases {
    /// `lib`, `lib/` and `lib/*` are one name here.
    pub fn add(&mut self, name: &str, target: Target) {
        let stem = |written: &str| written.trim_end_matches('*').trim_end_matches('/').to_owned();
        let target = match target {
            Target::Path(path) => Target::Path(stem(&path)),
            Target::Module(module) => Target::Module(stem(&module)),
            Target::Unknown => Target::Unknown,
        };
        // A name that ends in `/` keeps it, so that it leaves the name without one to another entry.
        self.0.push((name.trim_end_matches('*').to_owned(), target));
    }

    pub fn target_of(&self, specifier: &str) -> Option<Target> {
        self.0.iter().find_map(|(name, target)| {
            let after = specifier.strip_prefix(name)?;
            let below = match after.strip_prefix('/') {
                Some(below) => below,
                None if after.is_empty() => return Some(target.clone()),
                None if name.ends_with('/') => after,
                None => return None,
            };
            Some(match target {
                Target::Path(path) => Target::Path(join(path, &format!("./{below}"))),
                Target::Module(module) => Target::Module(format!("{module}/{below}")),
                Target::Unknown => Target::Unknown,
            })
        })
    }
}
