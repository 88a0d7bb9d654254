//! Installs again those of an agent's packages that the project declares.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::pyproject;
use crate::ecosystem::{installing, text_of};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text::shell_word;

/// What was installed into one environment.
#[derive(Default)]
struct Installs {
    names: BTreeSet<String>,
    has_local_project: bool,
}

/// An installer takes a package for whole while its `RECORD` is there, so none can repair an edit.
pub fn commands(files: &Snapshot, changed: &[&Path], _: bool) -> Result<Vec<String>> {
    let mut environments = BTreeMap::<PathBuf, Installs>::new();
    for path in changed {
        let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy()));
        if let [environment @ .., _, _, packages, info, file] = &names[..]
            && packages == "site-packages"
            && let Some((name, _)) = info.strip_suffix(".dist-info").and_then(|stem| stem.split_once('-'))
        {
            let installs = environments.entry(environment.join("/").into()).or_default();
            installs.names.insert(pyproject::normal_name(name));
            installs.has_local_project |= file == "direct_url.json";
        }
    }
    let mut commands = Vec::new();
    for (environment, installs) in environments {
        let project =
            environment.parent().filter(|_| !environment.starts_with(".git")).unwrap_or(Path::new(""));
        let has =
            |name: &str| files.entry(&project.join(name).to_string_lossy()).map(|entry| entry.is_some());
        let environment = format!(
            "\"$PWD\"/{}",
            shell_word(&environment.strip_prefix(project).unwrap_or(&environment).to_string_lossy())
        );
        let command = if has("uv.lock")? {
            format!("UV_PROJECT_ENVIRONMENT={environment} uv sync --frozen --inexact")
        } else if has("poetry.lock")? {
            "poetry install --no-interaction".to_owned()
        } else {
            let arguments = declared(files, project, &installs)?.join(" ");
            if arguments.is_empty() {
                continue;
            }
            // An environment that uv has made has no pip.
            format!(
                "{{ test -e {environment}/pyvenv.cfg || python3 -m venv {environment}; }} && \
                if {environment}/bin/python -m pip --version; then {environment}/bin/python -m pip install {arguments}; \
                else uv pip install --python {environment} {arguments}; fi"
            )
        };
        commands.push(installing::in_folder(project, &command));
    }
    Ok(commands)
}

/// pip's arguments for what the manifests in `project` say of the installed packages.
fn declared(files: &Snapshot, project: &Path, installs: &Installs) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    let is_manifest = |path: &str| (pyproject::REQUIREMENTS.is_at)(path) && path.ends_with(".txt");
    for file in files.files(|_| true, is_manifest)? {
        let listed = (pyproject::REQUIREMENTS.dependencies)(&text_of(files, &file.path)?).unwrap_or_default();
        // A line with a path or a URL does not say what its package is called.
        let is_wanted = listed.iter().any(|it| {
            installs.names.contains(&it.name) || (installs.has_local_project && it.name.contains('/'))
        });
        if is_wanted && let Ok(path) = Path::new(&file.path).strip_prefix(project) {
            arguments.push(format!("-r {}", shell_word(&path.to_string_lossy())));
        }
    }
    let text = |name: &str| text_of(files, &project.join(name).to_string_lossy());
    let data = pyproject::parse(&text("pyproject.toml")?).unwrap_or_default();
    for requirement in pyproject::dependencies(&data).filter(|it| installs.names.contains(&it.name)) {
        let version = requirement.wanted.split(';').next().unwrap_or_default();
        arguments.push(shell_word(&format!("{}{version}", requirement.name)));
    }
    let name = data["project"]["name"].as_str().map(pyproject::normal_name);
    // What `setup.py` requires cannot be read, so the project itself is installed.
    let is_installed = name.map_or(!text("setup.py")?.is_empty(), |name| installs.names.contains(&name));
    arguments.extend(is_installed.then(|| "-e .".to_owned()));
    Ok(arguments)
}
