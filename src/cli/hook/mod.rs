mod agent;
mod judge;

use serde_json::json;

use super::{Exit, context, environment, output};
use crate::finding::Result;
use crate::git::Repo;
use crate::hooks::agent::Program;
use crate::hooks::install::{self, HookSlot, HookState};
use crate::report::text::{GREEN, RED};
use crate::text::{self, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install git hooks that verify every push, and every merge into a trusted branch such as main. Your existing hooks keep running
    Install(Which),
    /// Say which hooks call Gantry; exits with 1 unless all do
    Status {
        #[command(flatten)]
        which: Which,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove the hooks, and restore those that were there
    Uninstall(Which),
    /// Answer the event on standard input (a coding agent calls this)
    Agent {
        #[arg(value_enum, ignore_case = true)]
        program: Program,
    },
    /// Judge the commits that are being pushed (git calls this)
    PrePush { remote: Option<String>, url: Option<String> },
    /// Judge a merge into a trusted branch before it is committed (git calls this)
    #[command(visible_alias = "pre-merge")]
    PreMergeCommit,
    /// Judge a merge that `git commit` finishes, as after a conflict, and refuse an agent's commit that would count as an approval (git calls this)
    PreCommit,
    /// Judge a push that a server receives, without running the gate (git calls this)
    PreReceive,
}

#[derive(clap::Args)]
pub struct Which {
    /// Use the pre-receive hook of a git server, as happens anyway in a bare repository
    #[arg(long)]
    server: bool,
    /// Use the hooks of this coding agent instead of git's, so that it hears of a wrong edit at once; repeat for more
    #[arg(
        long,
        value_name = "PROGRAM",
        value_enum,
        ignore_case = true,
        value_delimiter = ',',
        conflicts_with = "server"
    )]
    agent: Vec<Program>,
}

impl Which {
    /// Completes "the hooks of".
    pub fn owner(&self) -> String {
        if self.agent.is_empty() {
            "git".to_owned()
        } else {
            text::list(self.agent.iter().map(Program::to_string))
        }
    }
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Agent { program } => Ok(agent::answer(program)),
        Command::Install(which) if !which.agent.is_empty() => agent::install(&context::repo()?, &which.agent),
        Command::Install(which) => install_for_git(&context::repo()?, which.server),
        Command::Status { which, json } => status(&context::repo()?, &which, json),
        Command::Uninstall(which) => uninstall(&context::repo()?, &which),
        Command::PrePush { remote, url } => judge::pre_push(&context::repo()?, remote, url),
        Command::PreMergeCommit | Command::PreCommit => judge::before_commit(&context::repo()?),
        Command::PreReceive => judge::pre_receive(&context::repo()?),
    }
}

fn uninstall(repo: &Repo, which: &Which) -> Result<Exit> {
    environment::refuse_executor("remove the hooks")?;
    if !which.agent.is_empty() {
        return agent::uninstall(repo.root()?, &which.agent);
    }
    for slot in install::slots(repo, which.server)? {
        match (slot.uninstall()?, slot.state()) {
            (true, _) => say!("removed {}", printable(&slot.path.to_string_lossy())),
            (false, HookState::Missing) => say!("{} was not installed", slot.hook.name),
            (false, _) => say!(
                "{} calls Gantry from a file of the project's own: remove the line there",
                slot.hook.name
            ),
        }
    }
    for (program, _) in repo.root().map(|root| agent::states(root, &[])).unwrap_or_default() {
        say!("{} still calls Gantry: `gantry hook uninstall --agent {program}` ends that", program.file());
    }
    Ok(0)
}

pub(super) fn install_for_git(repo: &Repo, on_server: bool) -> Result<Exit> {
    let slots = install::slots(repo, on_server)?;
    slots.iter().try_for_each(|slot| slot.install(repo))?;
    warn_about_set_up(repo)?;
    Ok(show(&slots))
}

fn status(repo: &Repo, which: &Which, as_json: bool) -> Result<Exit> {
    let (slots, agents) = if which.agent.is_empty() {
        let agents = repo.root().map(|root| agent::states(root, &[])).unwrap_or_default();
        (install::slots(repo, which.server)?, agents)
    } else {
        (Vec::new(), agent::states(repo.root()?, &which.agent))
    };
    if which.agent.is_empty() {
        warn_about_set_up(repo)?;
    }
    if !as_json {
        return Ok(agent::show(&agents).max(show(&slots)));
    }
    let is_active = |slot: &HookSlot| slot.state() != HookState::Missing;
    let describe = |slot: &HookSlot| json!({"name": slot.hook.name, "path": slot.path.to_string_lossy(), "active": is_active(slot)});
    let ok = slots.iter().all(is_active) && agents.iter().all(|(_, state)| state.is_active());
    let hooks = Vec::from_iter(slots.iter().map(describe));
    output::json(&json!({"ok": ok, "hooks": hooks, "agents": agent::as_json(&agents)}));
    Ok(u8::from(!ok))
}

fn warn_about_set_up(repo: &Repo) -> Result<()> {
    let setting = repo.hooks_setting()?;
    if setting.is_shared {
        output::warn(
            "core.hooksPath is set outside this repository, so these hooks run in all of your repositories. \
            For this one alone, run `gantry hook uninstall`, `git config core.hooksPath \"$PWD/.git/hooks\"`, and install again",
        );
    }
    if setting.is_off_here {
        output::warn(&format!("{}; {}", install::OFF_HERE, install::OFF_HERE_CURE));
    }
    if repo.is_shared_with_jujutsu() {
        output::warn(&format!("{}; {}", install::JUJUTSU, install::JUJUTSU_CURE));
    }
    if let Some(shim) = install::opengantry_shim(repo)? {
        output::warn(&format!("{shim}; {}", install::OPENGANTRY_SHIM_CURE));
    }
    Ok(())
}

fn show(slots: &[HookSlot]) -> Exit {
    for slot in slots {
        let (style, word) = match slot.state() {
            HookState::Installed => (GREEN, "installed"),
            HookState::Called => (GREEN, "called   "),
            HookState::Missing => (RED, "missing  "),
        };
        let runs_kept_hook = slot.state() == HookState::Installed && slot.kept().exists();
        let kept = if runs_kept_hook { " (first runs the hook that was there)" } else { "" };
        say!("{style}{word}{style:#} {}{kept}", printable(&slot.path.to_string_lossy()));
    }
    let missing: Vec<&HookSlot> = slots.iter().filter(|slot| slot.state() == HookState::Missing).collect();
    // The other work trees need the same lines.
    let here: Vec<&HookSlot> =
        missing.iter().copied().filter(|slot| slot.path.parent() == missing[0].path.parent()).collect();
    for group in here.chunk_by(|a, b| a.manager == b.manager) {
        match group[0].manager {
            Some(manager) => output::out(&format!("\n{}", manager.advice(group))),
            None => say!("\nNext: gantry hook install"),
        }
    }
    u8::from(!missing.is_empty())
}
