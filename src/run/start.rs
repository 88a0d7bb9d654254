//! Starting a run only writes its directory. From there on it is resumed like any other.

use std::path::PathBuf;

use super::config::RunConfig;
use super::directory::{self, Id, Marker, RunDir, RunLock, RunManifest, RunProgress, RunWriter, Stage};
use super::event::RunStatus;
use super::harness::HarnessChoice;
use super::work_tree::in_place;
use super::{RunSettings, governance, inputs, sandbox};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::pattern::LANGUAGE;
use crate::pattern::machine::RunPosition;
use crate::pattern::sources::Sources;
use crate::pattern::syntax::{Program, Step, ValueSlot, Work};
use crate::{files, text};

pub struct StartRequest {
    /// As the operator named it.
    pub pattern: String,
    pub program: Program,
    pub merge_program: Program,
    pub inputs: Vec<String>,
    /// Where the inputs' paths count from.
    pub here: PathBuf,
    pub name: Option<String>,
    pub mission: Option<governance::MissionChoice>,
    pub in_place: bool,
    pub merge: bool,
}

/// Returns the new run directory, its lock, and warnings for the operator.
pub fn start(
    repo: &Repo,
    request: &StartRequest,
    settings: &RunSettings,
) -> Result<(RunDir, RunLock, Vec<String>)> {
    crate::git::require_supported_version()?;
    let root = repo.root()?;
    let config = RunConfig::read(root)?;
    if let Some(HarnessChoice::Name(name)) = &settings.harness {
        config
            .harness_named(name)
            .or_else(|message| fail(Code::InvalidArgument, message, "check `--harness`"))?;
    }
    sandbox::check(repo, &config, settings.sandbox)?;
    let (files, head) = repo.work_tree_on_head()?;
    if request.in_place {
        in_place::check_can_start(&files)?;
    }
    let merge_entry = &request.merge_program.header.entry.text;
    if let Some(unbound) = request
        .merge_program
        .parameters(merge_entry)
        .iter()
        .find(|parameter| parameter.default.is_none() && parameter.name.text != "conflicts")
    {
        return fail(
            Code::PatternInvalid,
            format!("the merge pattern needs {}, and is given only `conflicts`", unbound.name),
            "give the parameter a default",
        );
    }
    let mut inputs =
        inputs::bind(&request.program, &request.inputs, &request.here, &files, &repo.snapshot(head)?)?;
    let start_branch = repo.current_branch()?;
    governance::check_allowed_tests(request.mission.as_ref().map(|choice| &*choice.name), settings)?;
    let governed = request
        .mission
        .as_ref()
        .map(|choice| governance::admit(repo, choice, head, start_branch.as_deref(), settings))
        .transpose()?;

    if governed.is_none() {
        inputs.warnings.extend(governance::admit_without_mission(repo, head, inputs.plan.as_deref())?);
    }

    let may_need_gate = |step: &Step| match step.producer().map(|producer| &producer.work) {
        Some(Work::Gate { command: Some(ValueSlot::Reference(name)) }) => name.text == "task.gate",
        work => matches!(work, Some(Work::Gate { command: None })),
    };
    if governed.is_none() && config.gate.is_none() && request.program.all_steps().any(may_need_gate) {
        inputs.warnings.push(format!(
            "{} sets no `gate`, so the run will stop at the first gate step that has no command of its own",
            super::config::PATH
        ));
    }
    if start_branch.is_none() && request.merge && !request.in_place {
        inputs.warnings.push("HEAD is detached, so the run's branch will not be merged".to_owned());
    }

    let stem = |path: &str| {
        std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    let slug = |path: &str| Some(text::slug(&text::shorten(&stem(path), 48))).filter(|slug| !slug.is_empty());
    let about = (inputs.plan.as_deref().and_then(slug))
        .or(governed.as_ref().map(|admitted| admitted.id.to_string()))
        .or_else(|| slug(&request.pattern))
        .unwrap_or("run".to_owned());
    let run_dir = name(repo, request.name.as_deref(), &about)?;
    let manifest = RunManifest {
        marker: Marker {
            format_version: directory::FORMAT,
            pattern_language_compatibility: LANGUAGE.to_owned(),
        },
        pattern: stem(&request.pattern),
        started_at: text::now(),
        start_commit: Id(head),
        merge: request.merge && !request.in_place && start_branch.is_some(),
        start_branch,
        in_place: request.in_place,
        plan: inputs.plan,
        mission: governed.as_ref().map(|admitted| admitted.path.clone()),
        may_change_tests: settings.may_change_tests.clone(),
        harness: settings.harness.clone(),
        inputs: inputs.values,
    };
    let position =
        RunPosition::new(&request.program, &manifest.inputs, &head.to_string(), head.to_string(), 1);
    let progress = RunProgress {
        status: RunStatus::Running,
        stop: None,
        in_flight: false,
        stage: Stage::Work,
        at: position.location(&request.program),
        position,
        is_set_up: false,
        setup_digest: None,
        tip: Id(head),
        merged: Id(head),
        base: governed.map(|admitted| Id(admitted.base)),
        verified: None,
        is_recorded: false,
        landing: Default::default(),
        state: None,
        plan: Vec::new(),
        tally: directory::Tally::default(),
        last_written: None,
        account: Default::default(),
    };
    let lock = run_dir.create(|draft| {
        request.program.sources.freeze(&draft.folder.join(directory::PATTERNS), None)?;
        freeze_merge_pattern(draft, &request.merge_program.sources)?;
        for (from, to) in &inputs.copies {
            files::copy(from, &draft.folder.join(directory::STATE).join(to))
                .trying_to(format_args!("copy {} into the book", from.display()))?;
        }
        draft.write_manifest(&manifest)?;
        RunWriter::open(draft)?.append(&[], &manifest, &progress)
    })?;
    Ok((run_dir, lock, inputs.warnings))
}

pub(super) fn freeze_merge_pattern(run_dir: &RunDir, sources: &Sources) -> Result<()> {
    sources.freeze(
        &run_dir.folder.join(directory::MERGE_FOLDER),
        Some(&format!("../{}", directory::MERGE_PATTERN)),
    )
}

fn name(repo: &Repo, given: Option<&str>, about: &str) -> Result<RunDir> {
    let root = repo.root()?;
    let is_free = |name: &str| -> Result<bool> {
        let run_dir = RunDir::new(root, name);
        Ok(!run_dir.folder.exists()
            && repo.resolve(&format!("refs/heads/{}", directory::own_branch(name)))?.is_none()
            && repo.resolve(&run_dir.chain_ref())?.is_none())
    };
    if repo.resolve("refs/heads/gantry")?.is_some() {
        return fail(
            Code::InvalidArgument,
            "a branch called `gantry` leaves no room for branches called `gantry/<run>`",
            "rename it: `git branch -m gantry <name>`",
        );
    }
    match given {
        Some(name) if !directory::is_run_name(name) => fail(
            Code::InvalidArgument,
            format!("`{name}` cannot name a run"),
            "use letters, digits, `-`, `_` and `.`",
        ),
        Some(name) if !is_free(name)? => fail(
            Code::InvalidArgument,
            format!("there is a run called {name} already"),
            format!("continue it with `gantry resume {name}`, or choose another `--name`"),
        ),
        Some(name) => Ok(RunDir::new(root, name)),
        None => {
            let (mut name, mut number) = (about.to_owned(), 1);
            while !is_free(&name)? {
                number += 1;
                name = format!("{about}-{number}");
            }
            Ok(RunDir::new(root, &name))
        }
    }
}
