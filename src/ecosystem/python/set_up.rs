//! The usual gate, and what must be installed for it.

use std::process::Stdio;

use super::environment;
use crate::ecosystem::description::{
    GateEnvironment, LacksSomething, Need, ProjectKind, Proposals, UsualGate,
};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::process;
use crate::shell::SimpleCommand;
use crate::text::has_word;

const fn kind(markers: &'static str, gate: &'static str, ci_setup: &'static str) -> ProjectKind {
    ProjectKind { markers, gate, image: "python:3-bookworm", ci_setup }
}

pub const PROPOSALS: Proposals = Proposals {
    kinds: &[
        kind("uv.lock", "uv run pytest", "pip install uv"),
        kind("poetry.lock", "poetry run pytest", "pip install poetry && poetry install"),
        kind("pyproject.toml setup.py", "python -m pytest", "pip install . pytest"),
        kind("manage.py", "python manage.py test", "pip install -r requirements.txt"),
    ],
    adjust,
    install,
};

fn adjust(proposal: &mut UsualGate, files: &Snapshot) -> Result<()> {
    if let Some(gate) = proposal.gate.as_mut().filter(|gate| gate.starts_with("python "))
        && let Some(folder) = inactive_environment(files)?
    {
        gate.insert_str(0, &format!("{folder}/bin/"));
        proposal.ci_setup =
            proposal.ci_setup.take().map(|pip| format!("python -m venv {folder} && {folder}/bin/{pip}"));
    }
    Ok(())
}

/// The project's virtual environment, if the gate must name it because it is not the active one.
fn inactive_environment(files: &Snapshot) -> Result<Option<&'static str>> {
    let root = files.repo.root()?;
    let active =
        environment::active_environment(&process::shell("", root)).and_then(|path| path.canonicalize().ok());
    let own = [".venv", "venv"].into_iter().find(|folder| environment::is_environment(&root.join(folder)));
    Ok(own.filter(|folder| root.join(folder).canonicalize().ok() != active))
}

/// `uv run` installs for itself. Poetry keeps an environment for each path, which a run's checkout lacks.
fn install(files: &Snapshot, gate: &str, lacks_something: LacksSomething) -> Result<Option<String>> {
    let root = files.repo.root()?;
    if gate.starts_with("poetry ") && !root.join(".venv").exists() {
        return Ok(Some("poetry install".to_owned()));
    }
    let has_environment = inactive_environment(files)?.is_some()
        || environment::active_environment(&process::shell("", root)).is_some();
    if gate.contains("pytest") && !gate.starts_with("uv ") && !has_environment && lacks_something()? {
        for (marker, packages) in
            [("pyproject.toml", "-e ."), ("setup.py", "-e ."), ("requirements.txt", "-r requirements.txt")]
        {
            if files.entry(marker)?.is_some() {
                return Ok(Some(format!("pip install {packages} pytest")));
            }
        }
    }
    Ok(None)
}

/// Only well-known tools are looked for, since any other module may be one that the agent is to write.
pub fn needs(command: &SimpleCommand, around: &GateEnvironment) -> Need {
    const TOOLS: &str = "pytest mypy ruff flake8 pylint coverage tox nox black";
    const NOT_FOUND: i32 = 3;
    let module = command.wrappers.get(1).unwrap_or(&command.program);
    if !command.wrappers.first().is_some_and(|name| name.starts_with("python")) || !has_word(TOOLS, module) {
        return Need::NoneSeen;
    }
    let mut probe = process::command(&around.program, around.root);
    probe.envs(around.shell.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let script = format!(
        "import importlib.util as u; raise SystemExit(0 if u.find_spec('{module}') else {NOT_FOUND})"
    );
    match probe.args(["-B", "-c", &script]).stdin(Stdio::null()).output() {
        Ok(output) if output.status.code() == Some(NOT_FOUND) => {
            Need::Unmet(format!("Python has no module `{module}`"))
        }
        _ => Need::NoneSeen,
    }
}
