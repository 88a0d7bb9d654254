//! What an agent step may write to under `sandbox = true`.
//!
//! Landlock grants a folder with all that lies in it, and cannot take a part back. So nothing is
//! granted that holds, or lies in, one of the user's [`Guarded`] places.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::config::{self, RunConfig};
use super::context::RunContext;
use super::directory::STATE;
use super::harness::Harness;
use crate::finding::{Code, Context, Finding, Result, fail};
use crate::git::Repo;
use crate::os::sandbox::{DEVICES, Grants, SHARED_TEMPORARY_FOLDERS};
use crate::{os, process};

/// Added to the prompt, so that the agent does not spend its turns on what cannot work.
pub const INSTRUCTIONS: &str = "\n## Your sandbox\n\nYou can write only in your working directory, in $TMPDIR \
    and to the paths that you were given for results. `git status`, `git diff` and `git log` work. `git add`, \
    `git commit`, `git restore` and `git stash` do not, so just edit the files: Gantry commits them. \
    `gantry verify` needs `--no-gate` here, so run the tests by their own command.\n";

/// Set for a confined harness, whose command may need other flags then.
const VARIABLE: &str = "GANTRY_SANDBOX";
const KEY_AGENT_VARIABLES: [&str; 4] = ["SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "GPG_TTY"];

/// Refuses to start or resume a run whose agents could not be confined as the config asks.
pub fn check(project: &Repo, config: &RunConfig, is_in_place: bool) -> Result<()> {
    if !config.sandbox {
        return Ok(());
    }
    if let Err(cause) = os::sandbox::check_support() {
        return fail(
            Code::SystemError,
            format!("{} has `sandbox = true`, and this machine cannot make one: {cause}", config::PATH),
            "run on a machine that can, or remove the setting to run agents with all of your rights",
        );
    }
    if is_in_place {
        return fail(
            Code::InvalidArgument,
            "`sandbox = true` keeps agents out of your checkout, and a run with `--in-place` works in it",
            format!("start a run without `--in-place`, or remove the setting from {}", config::PATH),
        );
    }
    let guarded = Guarded::of(project)?;
    config.writable.iter().try_for_each(|entry| guarded.admit(entry, project.root()?).map(drop))
}

/// Lasts as long as one agent step.
pub struct Sandbox {
    /// The step's own temporary folder, which is removed with this value.
    _temporary: TempDir,
}

impl Sandbox {
    /// Confines `shell`, if the config asks for that.
    pub fn around(shell: &mut Command, context: &RunContext, harness: &Harness) -> Result<Option<Self>> {
        if !context.config.sandbox {
            shell.env_remove(VARIABLE);
            return Ok(None);
        }
        let temporary = tempfile::Builder::new().prefix("gantry-").tempdir();
        let temporary = temporary.trying_to("make the agent's temporary folder")?;
        let grants = grants(context, harness, temporary.path())?;
        os::sandbox::confine(shell, &grants).trying_to("make the sandbox")?;
        shell.env(VARIABLE, "1").env("TMPDIR", temporary.path());
        withhold_key_agents(shell, temporary.path())?;
        // Git LFS stores each changed file that `git status` or `git diff` looks at, and fails if it cannot.
        process::add_git_setting(shell, "lfs.storage", temporary.path().join("lfs"));
        Ok(Some(Self { _temporary: temporary }))
    }
}

fn grants(context: &RunContext, harness: &Harness, temporary: &Path) -> Result<Grants> {
    let guarded = Guarded::of(context.project)?.without(&context.root);
    let prepare = |entries: &[String]| -> Result<Vec<PathBuf>> {
        let prepare_one = |entry: &String| {
            let path = guarded.admit(entry, context.project.root()?)?;
            // Only what exists can be granted. A name such as `.claude.json` is not meant as a folder.
            if !path.exists() && path.extension().is_none() {
                fs::create_dir_all(&path).trying_to(format_args!("make {}", path.display()))?;
            }
            Ok(path)
        };
        entries.iter().map(prepare_one).collect()
    };
    let listed = prepare(&context.config.writable)?;

    let mut writable = vec![context.root.clone(), context.run_dir.folder.join(STATE), temporary.to_owned()];
    writable.extend(DEVICES.map(PathBuf::from));
    let shared = SHARED_TEMPORARY_FOLDERS.map(PathBuf::from).into_iter().chain([std::env::temp_dir()]);
    writable.extend(shared.map(|folder| resolve(&folder)).filter(|folder| guarded.met_by(folder).is_none()));
    writable.extend(prepare(&harness.writable)?);
    writable.extend(listed.iter().cloned());
    Ok(Grants { writable, sockets: listed })
}

fn withhold_key_agents(shell: &mut Command, temporary: &Path) -> Result<()> {
    for name in KEY_AGENT_VARIABLES {
        shell.env_remove(name);
    }
    // GnuPG finds its agent by its home folder, so it gets an empty one.
    let home = temporary.join("gnupg");
    os::create_private_folder(&home).trying_to("make an empty folder for GnuPG")?;
    shell.env("GNUPGHOME", home);
    Ok(())
}

/// The places that no agent may write to, with what each is to the user.
struct Guarded(Vec<(PathBuf, &'static str)>);

impl Guarded {
    fn of(project: &Repo) -> Result<Self> {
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

    fn without(mut self, own_work_tree: &Path) -> Self {
        self.0.retain(|(place, _)| place != own_work_tree);
        self
    }

    /// The first place that holds `path`, or lies in it.
    fn met_by(&self, path: &Path) -> Option<&(PathBuf, &'static str)> {
        self.0.iter().find(|(place, _)| place.starts_with(path) || path.starts_with(place))
    }

    /// The real path of an entry of a `writable` list. A relative one counts from `root`.
    fn admit(&self, entry: &str, root: &Path) -> Result<PathBuf> {
        let refuse = |why: String| {
            Finding::new(
                Code::InvalidArgument,
                format!("`{entry}` cannot be `writable` in the sandbox: {why}"),
                "name a folder that holds only what agents may change, such as `~/.npm`",
            )
            .in_file(config::PATH)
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
fn expand(entry: &str) -> std::result::Result<PathBuf, String> {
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
    let start = match (process::inherited(name).filter(|value| !value.is_empty()), default) {
        (Some(value), _) => PathBuf::from(value),
        (None, Some(default)) => expand(default)?,
        (None, None) => return Err(format!("the variable `{name}` is not set")),
    };
    Ok(start.join(rest.trim_start_matches('/')))
}

/// Follows the links in a path whose end need not exist.
fn resolve(path: &Path) -> PathBuf {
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
