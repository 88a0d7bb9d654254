//! Lets a run go on from a book that was pushed with its secrets masked. Nothing is ever run as it was masked: it is
//! given again, or the run does not start.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::directory::{self, RUNS, RunDir, RunLock, RunManifest, RunProgress, RunWriter};
use super::harness::HarnessChoice;
use super::masked_book::{MASKED, Masked, input_marker, replace_strings};
use super::{ResumeFrom, RunSettings, front_matter, inputs};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::pattern::machine::{RunPath, Task, Value};
use crate::pattern::sources::Sources;
use crate::{files, pattern, secrets, text};

/// Comes before each drive. `given` are the inputs on the command line, in order or as `name=value`.
pub fn prepare(
    project: &Repo,
    run_dir: &RunDir,
    _lock: &RunLock,
    settings: &RunSettings,
    given: &[String],
) -> Result<()> {
    let mut manifest = run_dir.manifest()?;
    let masked = files::read(&run_dir.folder.join(MASKED)).ok();
    let masked: Masked = masked.and_then(|list| serde_json::from_slice(&list).ok()).unwrap_or_default();
    let progress = run_dir.last_record()?.progress;
    if !progress.status.is_over() || settings.resume_from == ResumeFrom::EntryPattern {
        require_harness(run_dir, &manifest, settings)?;
        require_files(run_dir, &masked)?;
        if masked != Masked::default() {
            restore(project, run_dir, &mut manifest, progress, settings, given)?;
        }
    }
    // This process was not started with the run's first command line, and must mask what that one did.
    if let Some(HarnessChoice::Command(command)) = &manifest.harness {
        secrets::learn_command_line(std::slice::from_ref(command));
    }
    for (name, value) in &manifest.inputs {
        let Value::Text(text) = value else { continue };
        secrets::learn_command_line(&[format!("{name}={text}")]);
        // The secret in it may be one that only the first machine knew.
        if masked.inputs.contains(name) && *text != input_marker(name) {
            secrets::learn(text);
        }
    }
    Ok(())
}

/// A command that is given again is not written to the manifest, since this machine may not know which part of it
/// to mask in the next push.
fn require_harness(run_dir: &RunDir, manifest: &RunManifest, settings: &RunSettings) -> Result<()> {
    match settings.harness.as_ref().or(manifest.harness.as_ref()) {
        Some(HarnessChoice::Command(command)) if secrets::is_masked(command) => fail(
            Code::InvalidArgument,
            format!("the harness command of run {} held a secret, which was masked: {command}", run_dir.name),
            format!(
                "give the whole command again: `gantry resume {} --harness-command <SHELL>`",
                run_dir.name
            ),
        ),
        _ => Ok(()),
    }
}

fn require_files(run_dir: &RunDir, masked: &Masked) -> Result<()> {
    for path in masked.files.iter().filter(|path| pattern::machine::stays_inside(path).is_ok()) {
        if files::read(&run_dir.folder.join(path))
            .is_ok_and(|content| secrets::is_masked(&text::decode(&content)))
        {
            return fail(
                Code::InvalidArgument,
                format!(
                    "{RUNS}/{}/{path} held a secret, which was masked when the run was pushed",
                    run_dir.name
                ),
                "copy the original over that file, then resume",
            );
        }
    }
    Ok(())
}

/// Puts the inputs and commands back into the manifest and the position.
fn restore(
    project: &Repo,
    run_dir: &RunDir,
    manifest: &mut RunManifest,
    progress: RunProgress,
    settings: &RunSettings,
    given: &[String],
) -> Result<()> {
    let sources = Sources::load_frozen(&run_dir.folder.join(directory::PATTERNS))?;
    let mut commands = strings_of(&sources);
    let inputs = given_again(run_dir, manifest, sources, given)?;
    let before = serde_json::to_value(&progress).trying_to("read the journal")?;
    commands.extend(tasks_in(&before).iter().filter_map(|task| gate_of(project, run_dir, &progress, task)));

    let (mut json, mut lost) = (before.clone(), None);
    replace_strings("", &mut json, &mut |key, text| {
        if !text::has_word("text gate command", key) {
            return None;
        }
        if let Some((_, value)) = inputs.iter().find(|(name, _)| input_marker(name) == text) {
            return Some(value.clone());
        }
        if !secrets::is_masked(text) {
            return None;
        }
        let fits = |whole: &&String| !secrets::is_masked(whole) && secrets::could_be_masked_form(text, whole);
        match Vec::from_iter(commands.iter().filter(fits))[..] {
            [whole] => return Some(whole.clone()),
            _ => lost = Some(text.to_owned()),
        }
        None
    });
    if let Some(command) = lost.filter(|_| settings.resume_from == ResumeFrom::Checkpoint) {
        let name = &run_dir.name;
        return fail(
            Code::InvalidArgument,
            format!("run {name} needs a command whose secret was masked when the run was pushed: {command}"),
            format!(
                "if it is the gate of a task in {RUNS}/{name}/{}, write it there again; or begin at the entry pattern: `gantry resume {name} --ignore-position-checkpoint`",
                directory::STATE
            ),
        );
    }
    // The manifest is written last, so that after a kill the inputs are asked for again.
    if json != before {
        let progress = serde_json::from_value(json).trying_to("read the journal")?;
        RunWriter::open(run_dir)?.append(&[], manifest, &progress)?;
    }
    if !inputs.is_empty() {
        manifest.inputs.extend(inputs.into_iter().map(|(name, value)| (name, Value::Text(value))));
        run_dir.write_manifest(manifest)?;
    }
    Ok(())
}

/// The name and the value of each input that is still masked.
fn given_again(
    run_dir: &RunDir,
    manifest: &RunManifest,
    sources: Sources,
    given: &[String],
) -> Result<Vec<(String, String)>> {
    let is_masked = |name: &&String| manifest.inputs[*name] == Value::Text(input_marker(name));
    let names = Vec::from_iter(manifest.inputs.keys().filter(is_masked));
    let program = (!names.is_empty()).then(|| pattern::load(sources).program).flatten();
    // The command that started the run gives every input, and `resume` only some, by name.
    let all = program
        .as_ref()
        .and_then(|program| inputs::assign(program.parameters(&program.header.entry.text), given).ok());
    let value_of = |name: &String| {
        let by_name = given.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        match by_name.or_else(|| all.as_ref()?.get(name).copied()) {
            Some(value) => Ok((name.clone(), value.to_owned())),
            None => {
                let flags: String = names.iter().map(|name| format!(" --input {name}=<VALUE>")).collect();
                fail(
                    Code::InvalidArgument,
                    format!(
                        "the input `{name}` of run {} held a secret, so it was masked when the run was pushed",
                        run_dir.name
                    ),
                    format!("give it again: `gantry resume {}{flags}`", run_dir.name),
                )
            }
        }
    };
    names.iter().copied().map(value_of).collect()
}

/// Every string in the patterns, any of which a step may have passed on as a command.
fn strings_of(sources: &Sources) -> BTreeSet<String> {
    let mut strings = BTreeSet::new();
    for mut json in sources.files.iter().filter_map(|file| toml::from_str::<Json>(&file.text).ok()) {
        replace_strings("", &mut json, &mut |_, text| {
            strings.insert(text.to_owned());
            None
        });
    }
    strings
}

fn tasks_in(json: &Json) -> Vec<Task> {
    match json {
        Json::Object(fields) if fields.contains_key("gate") => {
            Vec::from_iter(serde_json::from_value(json.clone()).ok())
        }
        Json::Object(fields) => fields.values().flat_map(tasks_in).collect(),
        Json::Array(items) => items.iter().flat_map(tasks_in).collect(),
        _ => Vec::new(),
    }
}

fn gate_of(project: &Repo, run_dir: &RunDir, progress: &RunProgress, task: &Task) -> Option<String> {
    let text = match &task.file {
        RunPath::Tree(path) => project.snapshot(progress.boundary().ok()?).ok()?.read_text(path).ok()??,
        RunPath::State(path) => {
            text::decode(&files::read(&run_dir.folder.join(directory::STATE).join(path)).ok()?).into_owned()
        }
    };
    front_matter::read(&task.name, &text::with_unix_line_ends(&text)).ok()?.gate
}
