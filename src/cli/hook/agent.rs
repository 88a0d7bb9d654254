//! The hooks of coding agents.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::authority::Request;
use crate::cli::{Exit, approving, context, environment, output};
use crate::finding::Result;
use crate::git::Repo;
use crate::hooks::agent::settings::{self, State};
use crate::hooks::agent::{self, HookProcess, Program};
use crate::law::layout;
use crate::report::text::{GREEN, RED};
use crate::run::config::RunConfig;
use crate::run::sandbox;

/// Always exits with 0, so that no failure of Gantry's keeps the person from working.
pub fn answer(program: Program) -> Exit {
    let answer = || Result::Ok(agent::answer(program, &context::read_stdin()?, &surroundings()?));
    let reply = answer().unwrap_or_else(|error| agent::fail_open(program, &error));
    if let Some(warning) = reply.warning {
        output::warn(&warning);
    }
    if let Some(json) = reply.json {
        output::json_line(&json);
    }
    0
}

fn surroundings() -> Result<HookProcess> {
    let mission = context::mission_from_variable();
    // Cursor and Gemini CLI set this variable too.
    let project = environment::variable("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    Ok(HookProcess {
        folders: project.into_iter().chain(context::current_dir().ok()).collect(),
        request: Request { mission, ..context::plain_request()? },
        reader: environment::reader(),
        sandbox: environment::sandbox(),
        terms: approving::terms_of_arguments,
        is_in_run: environment::variable("GANTRY_RUN").is_some(),
    })
}

pub fn install(repo: &Repo, programs: &[Program]) -> Result<Exit> {
    let root = repo.root()?;
    programs.iter().try_for_each(|&program| settings::install(root, program))?;
    let exit = show(&states(root, programs));
    for program in programs {
        let Some(script) = program.script() else { continue };
        say!("Its entries run {script}, which finds Gantry.");
        if repo.ignores(script)? && !repo.ignores(program.file())? {
            output::warn(&format!(
                "git ignores {script}, and other clones need it: commit it with `git add -f {script}`"
            ));
        }
    }
    if root.join(layout::FOREMAN).is_dir() {
        say!(
            "\nOnly a Planner may change these hooks. Next, a Planner commits them, in a commit that holds only Gantry's files."
        );
    } else {
        say!(
            "\nGantry is not set up here, so these hooks apply the standing checks at the end of each turn."
        );
    }
    for program in programs {
        say!("{}", program.trust());
    }
    if let Some(obstacle) =
        sandbox::obstacle(&RunConfig::read(root).unwrap_or_default(), environment::sandbox())
    {
        output::warn(&format!(
            "{obstacle}, so the gate at the end of a turn runs the agent's code with all of your rights, and nobody is asked"
        ));
    }
    Ok(exit)
}

pub fn uninstall(root: &Path, programs: &[Program]) -> Result<Exit> {
    for &program in programs {
        if settings::uninstall(root, program)? {
            say!("removed Gantry's entries from {}; a Planner commits that", program.file());
        } else {
            say!("the hooks of {program} were not installed");
        }
    }
    Ok(0)
}

/// The state of `programs`, or with none named, of those whose settings call Gantry.
pub fn states(root: &Path, programs: &[Program]) -> Vec<(Program, State)> {
    if programs.is_empty() {
        return settings::present(root);
    }
    programs.iter().map(|&program| (program, settings::state(root, program))).collect()
}

pub fn as_json(states: &[(Program, State)]) -> Vec<Value> {
    let describe = |&(program, state): &(Program, State)| json!({"name": program, "path": program.file(), "active": state.is_active(), "state": state});
    states.iter().map(describe).collect()
}

pub fn show(states: &[(Program, State)]) -> Exit {
    for &(program, state) in states {
        let style = if state.is_active() { GREEN } else { RED };
        let cure = state.cure(program).map(|cure| format!(": {cure}")).unwrap_or_default();
        say!("{style}{state:9}{style:#} {} ({program}){cure}", program.file());
    }
    u8::from(!states.iter().all(|(_, state)| state.is_active()))
}
