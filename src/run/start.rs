//! Starting a run only writes its directory. From there on it is resumed like any other.

use std::path::{Path, PathBuf};

use super::admission::Admitted;
use super::config::RunConfig;
use super::context::StepInput;
use super::directory::{
    self, Id, Marker, PullRequestTarget, RunDir, RunLock, RunManifest, RunProgress, RunWriter, Stage,
    WorkBetween,
};
use super::event::RunStatus;
use super::harness::HarnessChoice;
use super::work_tree::in_place;
use super::{RunSettings, admission, inputs, pull_request, sandbox, second_opinion};
use crate::authority::MissionChoice;
use crate::finding::{Code, Context, Result, fail};
use crate::git::{Oid, Repo};
use crate::law::{disk, plan_files};
use crate::pattern::LANGUAGE;
use crate::pattern::machine::RunPosition;
use crate::pattern::sources::Sources;
use crate::pattern::syntax::Program;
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
    pub mission: Option<MissionChoice>,
    pub in_place: bool,
    pub merge: bool,
}

/// Returns the run directory, its lock, and warnings for the operator.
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
    check_merge_pattern(&request.merge_program)?;
    let start_branch = repo.current_branch()?;
    let only_reviews = request.program.only_reviews();
    let Footing { start, governed, pull_request, mut warnings } =
        Footing::find(repo, request, settings, head, start_branch.as_deref())?;
    let commits = [&repo.snapshot(head)?, &repo.snapshot(start)?];
    let inputs = inputs::bind(&request.program, &request.inputs, &request.here, &files, commits)?;
    warnings.extend(inputs.warnings);
    let mut review = None;
    if only_reviews {
        review = Some(second_opinion::prepare(&files, head, request.mission.clone(), &config, settings)?);
        warnings.extend(review.as_ref().and_then(|review| review.warning.clone()));
    } else if governed.is_none() {
        warnings.extend(admission::admit_without_mission(
            repo,
            start,
            &request.program,
            inputs.plan.as_deref(),
        )?);
    }
    let merge = request.merge && !request.in_place && !only_reviews && pull_request.is_none();
    if merge && start_branch.is_none() {
        warnings.push("HEAD is detached, so the run's branch will not be merged".to_owned());
    }

    let stem = |path: &str| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let slug = |path: &str| Some(text::slug(&text::shorten(&stem(path), 48))).filter(|slug| !slug.is_empty());
    let about = (inputs.plan.as_deref().and_then(slug))
        .or(governed.as_ref().map(|admitted| admitted.id.to_string()))
        .or_else(|| slug(&request.pattern))
        .unwrap_or("run".to_owned());
    let manifest = RunManifest {
        marker: Marker {
            format_version: directory::FORMAT,
            pattern_language_compatibility: LANGUAGE.to_owned(),
        },
        pattern: stem(&request.pattern),
        started_at: text::now(),
        start_commit: Id(start),
        merge: merge && start_branch.is_some(),
        start_branch,
        in_place: request.in_place,
        plan: inputs.plan,
        mission: governed.as_ref().map(|admitted| admitted.path.clone()),
        may_change_tests: settings.may_change_tests.clone(),
        reviews: review.as_ref().map(|review| review.files.clone()),
        pull_request,
        harness: settings.harness.clone(),
        inputs: inputs.values,
    };
    if let Some(earlier) = same_pull_request(root, &manifest, &inputs.copies, request.name.as_deref()) {
        let warning =
            format!("run {} is for this very work, so it goes on; `--name` starts another", earlier.name);
        return Ok((earlier.clone(), earlier.lock()?, vec![warning]));
    }
    let run_dir = name(repo, request.name.as_deref(), &about)?;
    let position =
        RunPosition::new(&request.program, &manifest.inputs, &start.to_string(), start.to_string(), 1);
    let progress = RunProgress {
        status: RunStatus::Running,
        stop: None,
        in_flight: false,
        stage: Stage::Work,
        at: position.location(&request.program),
        position,
        is_set_up: false,
        setup_digest: None,
        tip: Id(start),
        merged: Id(start),
        base: governed.map(|admitted| Id(admitted.base)),
        verified: None,
        is_recorded: false,
        landing: Default::default(),
        state: None,
        plan: Vec::new(),
        tally: directory::Tally::default(),
        last_written: None,
        account: Default::default(),
        work_before_entry: review
            .as_ref()
            .map(|review| WorkBetween { before: Id(review.base), after: Id(start) }),
        gates_tried_at_start: Vec::new(),
    };
    let lock = run_dir.create(|draft| {
        request.program.sources.freeze(&draft.folder.join(directory::PATTERNS), None)?;
        freeze_merge_pattern(draft, &request.merge_program.sources)?;
        for (from, to) in &inputs.copies {
            files::copy(from, &draft.folder.join(directory::STATE).join(to))
                .trying_to(format_args!("copy {} into the book", from.display()))?;
        }
        if let Some(review) = &review {
            disk::write(&draft.folder, &StepInput::Brief.path_in_book(), &review.brief)?;
        }
        draft.write_manifest(&manifest)?;
        RunWriter::open(draft)?.append(&[], &manifest, &progress)
    })?;
    Ok((run_dir, lock, warnings))
}

fn check_merge_pattern(program: &Program) -> Result<()> {
    let merge_entry = &program.header.entry.text;
    if let Some(unbound) = program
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
    Ok(())
}

/// The commit that a run starts from, and the mission that holds there.
struct Footing {
    start: Oid,
    governed: Option<Admitted>,
    pull_request: Option<PullRequestTarget>,
    warnings: Vec<String>,
}

impl Footing {
    fn find(
        repo: &Repo,
        request: &StartRequest,
        settings: &RunSettings,
        head: Oid,
        branch: Option<&str>,
    ) -> Result<Self> {
        admission::check_allowed_tests(request.mission.as_ref().map(|choice| &*choice.name), settings)?;
        let only_reviews = request.program.only_reviews();
        let admit = |commit| {
            let choice = request.mission.as_ref().filter(|_| !only_reviews);
            choice.map(|choice| admission::admit(repo, choice, commit, branch, settings)).transpose()
        };
        let governed = admit(head)?;
        if !settings.pull_request {
            return Ok(Self { start: head, governed, pull_request: None, warnings: Vec::new() });
        }
        pull_request::refuse_review(only_reviews)?;
        let work =
            pull_request::Work { head, branch, mission: governed.as_ref().map(|it| (it.id, &*it.path)) };
        let route =
            pull_request::route(repo, &work, settings, &|commit| !request.in_place && admit(commit).is_ok())?;
        Ok(Self {
            start: route.start,
            governed: admit(route.start)?,
            pull_request: Some(route.target),
            warnings: route.warnings,
        })
    }
}

/// An earlier run that has the pull request which the new one would open a second time.
fn same_pull_request(
    root: &Path,
    new: &RunManifest,
    copies: &[(PathBuf, String)],
    name: Option<&str>,
) -> Option<RunDir> {
    new.pull_request.as_ref()?;
    let is_same = |run_dir: &RunDir| {
        let (old, status) = (run_dir.manifest().ok()?, run_dir.last_record().ok()?.progress.status);
        let says_the_same = |(original, copy): &(PathBuf, String)| {
            let copy = plan_files::words(&run_dir.folder.join(directory::STATE).join(copy));
            copy.is_ok_and(|copy| plan_files::words(original).is_ok_and(|words| words == copy))
        };
        // An unfinished run takes in a mission's new stamp by itself.
        let has_same_start =
            old.start_commit == new.start_commit || (new.mission.is_some() && !status.is_over());
        Some(
            old.pull_request.is_some()
                && status != RunStatus::Aborted
                && (&old.pattern, &old.mission, &old.inputs) == (&new.pattern, &new.mission, &new.inputs)
                && has_same_start
                && copies.iter().all(says_the_same),
        )
    };
    let named = RunDir::all(root).into_iter().filter(|run_dir| name.is_none_or(|name| name == run_dir.name));
    named.rev().find(|run_dir| is_same(run_dir) == Some(true))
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
            // Someone else's run may have that branch on a remote.
            let branches = repo.branches()?;
            while !is_free(&name)?
                || branches.iter().any(|branch| branch.name == directory::own_branch(&name))
            {
                number += 1;
                name = format!("{about}-{number}");
            }
            Ok(RunDir::new(root, &name))
        }
    }
}
