//! The user's places that a sandbox never opens by the way, and the paths that settings name.
//!
//! Landlock grants a folder with all that lies in it, and cannot take a part back. So nothing is
//! granted that holds, or lies in, one of these places, other than the checkout that the work is done in.

use std::path::{Component, Path, PathBuf};

use crate::finding::{Code, Finding, Result};
use crate::git::Repo;
use crate::law::layout;
use crate::process;

/// The places that no agent may write to, with what each is to the user.
#[derive(Debug, Clone)]
pub struct Guarded(Vec<(PathBuf, &'static str)>);

impl Guarded {
    pub fn of(project: &Repo) -> Result<Self> {
        let root = project.root()?;
        let mut places = vec![
            (root.to_owned(), "your checkout"),
            (project.common_dir().to_owned(), "your repository"),
            (project.hooks_folder()?, "your git hooks"),
        ];
        places.extend(project.other_work_trees()?.into_iter().map(|path| (path, "another work tree")));
        for entry in
            ["~/.gitconfig", "${GIT_CONFIG_GLOBAL:-~/.gitconfig}", "${XDG_CONFIG_HOME:-~/.config}/git"]
        {
            // Without a home folder there is no such file to guard.
            places.extend(expand(entry).ok().map(|path| (root.join(path), "your git config")));
        }
        // A link can be replaced where it lies, and its target can be changed where that lies.
        let both_ends = |(path, what): (PathBuf, &'static str)| {
            let link = path.parent().zip(path.file_name()).map(|(folder, name)| resolve(folder).join(name));
            link.into_iter().chain([resolve(&path)]).map(move |path| (path, what))
        };
        Ok(Self(places.into_iter().flat_map(both_ends).collect()))
    }

    /// Whether granting `path` would open one of them, or all of the home folder.
    pub fn closes(&self, path: &Path) -> bool {
        self.met_by(path).is_some() || expand("~").is_ok_and(|home| resolve(&home).starts_with(path))
    }

    /// The first place that holds `path`, or lies in it.
    fn met_by(&self, path: &Path) -> Option<&(PathBuf, &'static str)> {
        self.0.iter().find(|(place, _)| place.starts_with(path) || path.starts_with(place))
    }

    /// The real path of an entry of a `writable` list. A relative one counts from `root`.
    pub fn admit(&self, entry: &str, root: &Path) -> Result<PathBuf> {
        let refuse = |why: String| {
            Finding::new(
                Code::InvalidArgument,
                format!("`{entry}` cannot be `writable` in the sandbox: {why}"),
                "name a folder that holds only what agents may change, such as `~/.cache/tool`",
            )
            .in_file(layout::RUN_CONFIG)
            .stop()
        };
        let path = match expand(entry) {
            Ok(path) => resolve(&root.join(path)),
            Err(why) => return refuse(why),
        };
        match self.met_by(&path) {
            Some((place, what)) => refuse(format!("agents could then change {what}, {}", place.display())),
            None => Ok(path),
        }
    }
}

/// Fills in the first part of a path, if that is `~`, `$NAME`, `${NAME}` or `${NAME:-default}`.
pub fn expand(entry: &str) -> std::result::Result<PathBuf, String> {
    let (variable, rest) = if let Some(braced) = entry.strip_prefix("${") {
        braced.split_once('}').ok_or("its `${` has no `}`")?
    } else if let Some(bare) = entry.strip_prefix('$') {
        bare.split_at(bare.find('/').unwrap_or(bare.len()))
    } else if let Some(rest) = entry.strip_prefix('~') {
        ("HOME", rest)
    } else {
        return Ok(entry.into());
    };
    if !rest.is_empty() && !rest.starts_with('/') {
        return Err("a `/` must follow `~` or a variable".to_owned());
    }
    let (name, default) = match variable.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (variable, None),
    };
    let start = match (process::inherited_unless_empty(name), default) {
        (Some(value), _) => PathBuf::from(value),
        (None, Some(default)) => expand(default)?,
        (None, None) => return Err(format!("the variable `{name}` is not set")),
    };
    Ok(start.join(rest.trim_start_matches('/')))
}

/// Follows the links in a path whose end need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}
