use std::path::PathBuf;

use serde_json::json;

use super::{Exit, context, environment, output};
use crate::file_path::file_name;
use crate::finding::{Code, Finding, Result, fail};
use crate::law::disk;
use crate::pattern::library::{Library, PROJECT_FOLDER};
use crate::pattern::syntax::Program;
use crate::pattern::{self, Loaded, graph};
use crate::report::text::{self as render, BOLD, DIM, GREEN, RED};
use crate::text::{count, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load a pattern and report every error; runs nothing
    Check {
        /// The pattern's name or file
        #[arg(value_name = "NAME|FILE")]
        pattern: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the project's patterns, your own, and those that come with Gantry, each with its inputs
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a pattern's file
    Show {
        /// The pattern's name or file
        #[arg(value_name = "NAME|FILE")]
        pattern: String,
    },
    /// Copy a pattern into .gantry/patterns/, where it takes the original's place
    Fork {
        /// The pattern's name or file
        #[arg(value_name = "NAME|FILE")]
        pattern: String,
        /// Another name for the copy
        name: Option<String>,
        /// Also copy the prompts that it names
        #[arg(long)]
        prompts: bool,
    },
    /// Print a pattern as a Mermaid flowchart
    Graph {
        /// The pattern's name or file
        #[arg(value_name = "NAME|FILE")]
        pattern: String,
    },
}

fn project() -> Result<PathBuf> {
    context::repo().and_then(|repo| repo.root().map(Into::into)).or_else(|_| context::current_dir())
}

fn library() -> Result<Library> {
    let home = environment::variable("HOME").map(|home| PathBuf::from(home).join(".config"));
    let global = environment::variable("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .or(home)
        .map(|config| ("global", config.join("gantry")));
    Ok(Library {
        tiers: [("project", project()?.join(PROJECT_FOLDER))].into_iter().chain(global).collect(),
        here: context::current_dir()?,
    })
}

/// Prints what is wrong with the pattern.
pub fn load(name: &str) -> Result<Option<Program>> {
    let Loaded { program, findings } = pattern::load(library()?.gather(name)?);
    output::err(&render::findings(&findings));
    Ok(program)
}

pub fn run(command: Command) -> Result<Exit> {
    let library = library()?;
    match command {
        Command::Check { pattern, json } => return Ok(check(pattern::load(library.gather(&pattern)?), json)),
        Command::List { json } => list(&library, json),
        Command::Show { pattern } => output::raw_out(library.read(&library.find(&pattern)?)?.text.as_bytes()),
        Command::Fork { pattern, name, prompts } => fork(&library, &pattern, name, prompts)?,
        Command::Graph { pattern } => match load(&pattern)? {
            Some(program) => output::raw_out(graph::mermaid(&program).as_bytes()),
            None => return Ok(2),
        },
    }
    Ok(0)
}

fn check(Loaded { program, findings }: Loaded, as_json: bool) -> Exit {
    let of_severity = |is_error: bool| findings.iter().filter(move |finding| finding.is_error() == is_error);
    if as_json {
        let describe = |finding: &Finding| {
            let at = finding.location.clone().unwrap_or_default();
            json!({"code": finding.code.name(), "file": at.path, "line": at.line, "column": at.column, "message": finding.message, "hint": finding.hint})
        };
        let [errors, warnings] =
            [true, false].map(|is_error| Vec::from_iter(of_severity(is_error).map(describe)));
        output::json(&json!({"ok": program.is_some(), "errors": errors, "warnings": warnings}));
    } else {
        output::out(&render::findings(&findings));
        match &program {
            Some(program) => say!(
                "{GREEN}OK{GREEN:#}: {} in {}",
                count(program.patterns.len(), "pattern"),
                count(program.sources.files.len(), "file")
            ),
            None => say!("{RED}FAILED{RED:#}: {}", count(of_severity(true).count(), "error")),
        }
    }
    if program.is_some() { 0 } else { 2 }
}

fn list(library: &Library, as_json: bool) {
    let mut rows = Vec::new();
    for (name, (tier, _)) in library.list() {
        let program = library.gather(&name).ok().and_then(|sources| pattern::load(sources).program);
        let parameters = program.iter().flat_map(|program| program.parameters(&program.header.entry.text));
        let description = program
            .as_ref()
            .map_or("(cannot be run; see `gantry pattern check`)", |program| &program.header.description);
        if !as_json {
            say!("{BOLD}{:12}{BOLD:#} {DIM}{tier:8}{DIM:#} {}", printable(&name), printable(description));
        }
        let mut inputs = Vec::new();
        for parameter in parameters {
            let default = parameter.default.as_ref().map(|default| &default.text);
            inputs.push(json!({"name": parameter.name.text, "kind": parameter.kind, "default": default, "description": parameter.description}));
            if !as_json {
                let input = parameter.usage();
                say!("{:22}{DIM}{} {}{DIM:#}", "", printable(&input), printable(&parameter.description));
            }
        }
        rows.push(json!({"name": name, "tier": tier, "ok": program.is_some(), "description": description, "parameters": inputs}));
    }
    if as_json {
        output::json(&json!({"patterns": rows}));
    }
}

fn fork(library: &Library, pattern: &str, name: Option<String>, with_prompts: bool) -> Result<()> {
    let (project, sources) = (project()?, library.gather(pattern)?);
    let name = name.unwrap_or_else(|| file_name(pattern).to_owned());
    let name = name.strip_suffix(".toml").unwrap_or(&name);
    let path = format!("{PROJECT_FOLDER}/patterns/{name}.toml");
    if !pattern::template::is_name(name) || project.join(&path).symlink_metadata().is_ok() {
        return fail(
            Code::InvalidArgument,
            format!("{path} exists already, or its name is not one that a pattern can have"),
            "edit that one, or give the copy another name",
        );
    }
    let entry = &sources.files[0];
    let bundled = sources
        .prompts
        .iter()
        .filter(|(id, _)| with_prompts && entry.text.contains(&format!("prompt = \"{id}\"")));
    let prompts = entry
        .prompts
        .iter()
        .chain(bundled)
        .map(|(id, text)| (format!("{PROJECT_FOLDER}/patterns/prompts/{id}.md"), text));
    for (path, text) in [(path, &entry.text)].into_iter().chain(prompts) {
        if !project.join(&path).exists() {
            disk::write(&project, &path, text)?;
            say!("{GREEN}Wrote{GREEN:#} {}", printable(&path));
        }
    }
    say!("\nNext: edit it, then run {BOLD}gantry pattern check {name}{BOLD:#}");
    Ok(())
}
