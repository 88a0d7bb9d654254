//! Starting a run is writing its book. From there on it is resumed like any other.

use std::path::PathBuf;

use super::book::{self, Book, Hold, Id, Marker, Pen, Pin, Progress, Stage, Status};
use super::config::Config;
use super::harness::{Choice, Harness};
use super::{Settings, governance, inputs};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::law::{disk, layout};
use crate::pattern::LANGUAGE;
use crate::pattern::machine::Position;
use crate::pattern::sources::Sources;
use crate::pattern::syntax::{Closure, Slot, Step, Work};
use crate::{text, verify};

pub struct Order {
    /// As the operator named it.
    pub pattern: String,
    pub closure: Closure,
    pub merge_closure: Closure,
    pub inputs: Vec<String>,
    /// Where the inputs' paths count from.
    pub here: PathBuf,
    pub name: Option<String>,
    pub mission: Option<verify::Choice>,
    pub in_place: bool,
    pub merge: bool,
}

/// The book, held, and what the operator should know.
pub fn start(repo: &Repo, order: &Order, settings: &Settings) -> Result<(Book, Hold, Vec<String>)> {
    let root = repo.root()?;
    let config = Config::read(root)?;
    if let Some(Choice::Name(name)) = &settings.harness {
        Harness::named(&config, name)
            .or_else(|message| fail(Code::InvalidArgument, message, "check `--harness`"))?;
    }
    let (files, head) = repo.work_tree_on_head()?;
    let loose = text::list(files.uncommitted().filter(|path| !layout::is_scratch(path)));
    if order.in_place && !loose.is_empty() {
        return fail(
            Code::InvalidArgument,
            format!("`--in-place` needs a clean checkout, and this has changes: {loose}"),
            "commit them, or leave `--in-place` out",
        );
    }
    if let Some(other) = Book::all(root)
        .iter()
        .find(|other| order.in_place && other.holder().is_some() && other.pin().is_ok_and(|pin| pin.in_place))
    {
        return fail(
            Code::RunBusy,
            format!("run {} is working in this checkout", other.name),
            "wait for it, or leave `--in-place` out",
        );
    }
    let merge_entry = &order.merge_closure.header.entry.text;
    if let Some(unbound) = order
        .merge_closure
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
    let mut inputs = inputs::bind(&order.closure, &order.inputs, &order.here, &files, &repo.snapshot(head)?)?;
    let start_branch = repo.current_branch()?;
    let governed = order
        .mission
        .as_ref()
        .map(|choice| governance::admit(repo, choice, head, start_branch.as_deref(), &settings.request))
        .transpose()?;

    let may_need_gate = |step: &Step| match step.producer().map(|producer| &producer.work) {
        Some(Work::Gate { command: Some(Slot::Reference(name)) }) => name.text == "task.gate",
        work => matches!(work, Some(Work::Gate { command: None })),
    };
    if governed.is_none() && config.gate.is_none() && order.closure.all_steps().any(may_need_gate) {
        inputs.warnings.push(format!(
            "{} sets no `gate`, so the run will stop at the first gate step that has no command of its own",
            super::config::PATH
        ));
    }
    if start_branch.is_none() && order.merge && !order.in_place {
        inputs.warnings.push("HEAD is detached, so the run's branch will not be merged".to_owned());
    }

    let stem = |path: &str| {
        std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    let slug = |path: &str| Some(text::slug(&text::shorten(&stem(path), 48))).filter(|slug| !slug.is_empty());
    let about = (inputs.plan.as_deref().and_then(slug))
        .or(governed.as_ref().map(|admitted| admitted.id.to_string()))
        .or_else(|| slug(&order.pattern))
        .unwrap_or("run".to_owned());
    let book = name(repo, order.name.as_deref(), &about)?;
    let pin = Pin {
        marker: Marker { format_version: book::FORMAT, pattern_language_compatibility: LANGUAGE.to_owned() },
        pattern: stem(&order.pattern),
        started_at: text::now(),
        start_commit: Id(head),
        merge: order.merge && !order.in_place && start_branch.is_some(),
        start_branch,
        in_place: order.in_place,
        plan: inputs.plan,
        mission: governed.as_ref().map(|admitted| admitted.path.clone()),
        harness: settings.harness.clone(),
        inputs: inputs.values,
    };
    let position = Position::new(&order.closure, &pin.inputs, &head.to_string(), head.to_string(), 1);
    let progress = Progress {
        status: Status::Running,
        stop: None,
        in_flight: false,
        stage: Stage::Work,
        at: position.whereabouts(&order.closure),
        position,
        is_set_up: false,
        tip: Id(head),
        merged: Id(head),
        base: governed.map(|admitted| Id(admitted.base)),
        verified: None,
        is_recorded: false,
        state: None,
        plan: Vec::new(),
        tally: book::Tally::default(),
        last_written: None,
    };
    let hold = book.create(|draft| {
        order.closure.sources.freeze(&draft.folder.join(book::PATTERNS), None)?;
        freeze_merge_pattern(draft, &order.merge_closure.sources)?;
        for (from, to) in &inputs.copies {
            inputs::copy(from, &draft.folder.join(book::STATE).join(to))
                .trying_to(format_args!("copy {} into the book", from.display()))?;
        }
        disk::write(&draft.folder, book::PIN, toml::to_string(&pin).trying_to("write the pin")?)?;
        Pen::open(draft)?.append(&[], &pin, &progress)
    })?;
    Ok((book, hold, inputs.warnings))
}

pub(super) fn freeze_merge_pattern(book: &Book, sources: &Sources) -> Result<()> {
    sources.freeze(&book.folder.join(book::MERGE_FOLDER), Some(&format!("../{}", book::MERGE_PATTERN)))
}

fn name(repo: &Repo, given: Option<&str>, about: &str) -> Result<Book> {
    let root = repo.root()?;
    let is_free = |name: &str| -> Result<bool> {
        let book = Book::new(root, name);
        Ok(!book.folder.exists()
            && repo.resolve(&format!("refs/heads/gantry/{name}"))?.is_none()
            && repo.resolve(&book.chain_ref())?.is_none())
    };
    if repo.resolve("refs/heads/gantry")?.is_some() {
        return fail(
            Code::InvalidArgument,
            "a branch called `gantry` leaves no room for branches called `gantry/<run>`",
            "rename it: `git branch -m gantry <name>`",
        );
    }
    match given {
        Some(name) if !book::is_run_name(name) => fail(
            Code::InvalidArgument,
            format!("`{name}` cannot name a run"),
            "use letters, digits, `-`, `_` and `.`",
        ),
        Some(name) if !is_free(name)? => fail(
            Code::InvalidArgument,
            format!("there is a run called {name} already"),
            format!("continue it with `gantry resume {name}`, or choose another `--name`"),
        ),
        Some(name) => Ok(Book::new(root, name)),
        None => {
            let (mut name, mut number) = (about.to_owned(), 1);
            while !is_free(&name)? {
                number += 1;
                name = format!("{about}-{number}");
            }
            Ok(Book::new(root, &name))
        }
    }
}
