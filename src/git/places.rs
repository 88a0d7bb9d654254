//! Where git keeps things, and what it tracks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Git, Repo};
use crate::atomic::LockedFolder;
use crate::finding::{Context, Result};
use crate::{os, text};

/// What the places that may set `core.hooksPath` say.
#[derive(Default)]
pub struct HooksSetting {
    /// The value in git's config files.
    stored: Option<PathBuf>,
    /// That value is the user's or the machine's, and names one folder for all of their repositories.
    pub is_shared: bool,
    /// The environment turns hooks off, as Gemini CLI does in its shell.
    pub is_off_here: bool,
}

impl Repo {
    /// The folder that git runs this work tree's hooks from, in a shell that does not turn them off.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        let ask = |git: Git| {
            let path = git.args(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).bytes()?;
            Ok(os::path_of_bytes(path.trim_ascii_end()).to_owned())
        };
        match ask(self.git()) {
            Ok(folder) if folder != Path::new("/dev/null") => Ok(folder),
            _ => {
                let mut setting = OsString::from("core.hooksPath=");
                setting.push(self.hooks_setting()?.stored.unwrap_or_else(|| self.common_dir.join("hooks")));
                ask(self.git().arg("-c").arg(setting))
            }
        }
    }

    pub fn hooks_setting(&self) -> Result<HooksSetting> {
        let config = ["config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"];
        let listing = self.git().args(config).output()?.stdout;
        let mut fields = listing.split(|&byte| byte == 0);
        let mut setting = HooksSetting::default();
        while let (Some(scope), Some(value)) = (fields.next(), fields.next()) {
            if scope == b"command" {
                setting.is_off_here = matches!(value, b"" | b"/dev/null");
            } else {
                setting.is_shared = matches!(scope, b"global" | b"system") && value.starts_with(b"/");
                setting.stored = Some(os::path_of_bytes(value).into());
            }
        }
        Ok(setting)
    }

    /// The folder with this work tree's HEAD and index.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The top of the first work tree; in a bare repository, the repository itself.
    pub fn home(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.common_dir)
    }

    /// `path` from the top of the work tree, if git would list a file there.
    pub fn path_in_work_tree(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(self.root.as_ref()?).ok()?;
        (!path.starts_with(&self.common_dir)).then(|| inside.to_string_lossy().into_owned())
    }

    pub fn tracks(&self, path: &str) -> Result<bool> {
        Ok(!self.git().args(["ls-files", "--", &format!(":(literal){path}")]).bytes()?.is_empty())
    }

    /// The files in the index that are, or lie below, one of `places`.
    pub fn tracked_under(&self, places: &[&str]) -> Result<Vec<String>> {
        let pathspecs = places.iter().map(|place| super::literal_pathspec(place));
        self.git().args(["ls-files", "-z", "--"]).args(pathspecs).paths()
    }

    /// The files of this name in the index, below the top.
    pub fn tracked_with_name(&self, name: &str) -> Result<Vec<String>> {
        self.git().args(["--no-literal-pathspecs", "ls-files", "-z", "--", &format!("*/{name}")]).paths()
    }

    /// Whether Jujutsu works in this clone too. It runs none of git's hooks.
    pub fn is_shared_with_jujutsu(&self) -> bool {
        self.root.as_ref().is_some_and(|root| root.join(".jj").is_dir())
    }

    /// Whether `git add -A` would leave out an untracked file at `path`.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.git().args(["check-ignore", "--quiet", "--", path]).answer()?.is_some())
    }

    /// Like [`Repo::ignores`], for a path that is known to be untracked. It does not read the index.
    pub fn has_ignore_rule_for(&self, path: &str) -> Result<bool> {
        let git = self.git().args(["check-ignore", "--quiet", "--no-index", "--"]);
        Ok(git.arg(format!("./{path}")).answer()?.is_some())
    }

    pub fn is_set(&self, flag: &str) -> Result<bool> {
        Ok(self.git().args(["config", "--type=bool", flag]).answer()?.is_some_and(|value| value == "true"))
    }

    /// Has git overlook an untracked file, in this clone only.
    pub fn exclude(&self, path: &str) -> Result<()> {
        let line = rule_for(path);
        let file = self.common_dir.join("info/exclude");
        // The user may keep this file elsewhere, behind a link. No commit can put a link here.
        let file = file.canonicalize().unwrap_or(file);
        let add_line = || {
            let (folder, name) = LockedFolder::around(&file)?;
            let before = folder.read_or_empty(name)?;
            if text::decode(&before).lines().any(|other| other == line) {
                return Ok(());
            }
            folder.write(name, &[&before, format!("\n{line}\n").as_bytes()].concat())
        };
        add_line().trying_to("add to git's info/exclude")
    }
}

/// The ignore rule that matches only `path`.
pub(super) fn rule_for(path: &str) -> String {
    let escape = |c: char| if "\\*?[ ".contains(c) { format!("\\{c}") } else { c.into() };
    format!("/{}", path.chars().map(escape).collect::<String>())
}
