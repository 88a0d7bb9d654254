//! What the diff says about a change's tests, before anything is run.

use std::collections::BTreeSet;

use super::case::GateCase;
use super::file_edits::marked;
use crate::ecosystem::{self, FileRole, text_of};
use crate::finding::Result;
use crate::gate::GatePlan;
use crate::suite::{Alteration, Cause, CauseKind, Touched};
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Edits {
    /// The test files that the run with the base's tests takes back.
    pub touched: Vec<Touched>,
    /// Those that stay in that run, because the gate cannot start without them.
    pub kept: Vec<Touched>,
    /// The reasons to doubt that an old test still runs, even with those files taken back.
    pub causes: Vec<Cause>,
    /// The same for the change as it is.
    pub own_causes: Vec<Cause>,
    /// The test files that a Planner's stamp or reseal brought.
    pub from_planner: BTreeSet<String>,
}

/// Whether the file is a test, a fixture or a helper, and has no say in which tests run.
pub fn is_plain_test(file: &Touched) -> bool {
    file.role == FileRole::Test && !ecosystem::decides_what_runs(&file.path)
}

impl Edits {
    pub fn of(case: &GateCase) -> Result<Self> {
        let (suite, is_allowed) = (&case.suite, |path: &str| case.may_change.covers(path));
        let all = suite.touched(&case.base, case.subject)?;
        let is_added = |file: &Touched| file.how == Alteration::Added;
        // Without a new file or task that it names, a gate would stop before it reached the old tests. That file may need new
        // fixtures and helpers, so they stay with it. The first tests of a project stay too.
        let mut named = Vec::new();
        for file in &all {
            if (is_added(file) && is_named_by(&suite.plan, &file.path)) || brings_the_gates_task(case, file)?
            {
                named.push(file);
            }
        }
        let has_tests = || Result::Ok(!case.base.files(|_| true, ecosystem::is_plain_test)?.is_empty());
        let keeps_added_tests =
            !named.is_empty() || (!all.is_empty() && all.iter().all(is_added) && !has_tests()?);
        let mut edits = Self::default();
        for file in all.iter().filter(|file| !is_allowed(&file.path)) {
            let stays = named.contains(&file) || (keeps_added_tests && is_added(file) && is_plain_test(file));
            if stays { &mut edits.kept } else { &mut edits.touched }.push(file.clone());
        }
        let causes_in = |files| -> Result<Vec<Cause>> {
            Ok(suite
                .causes(&case.base, files)?
                .into_iter()
                .filter(|cause| !is_allowed(&cause.path))
                .collect())
        };
        edits.own_causes = causes_in(case.subject)?;
        if !edits.own_causes.is_empty() {
            edits.causes =
                causes_in(&suite.transplant(case.subject, &case.base, &|path| !edits.is_touched(path))?)?;
        }
        edits.from_planner =
            case.base.changes_since(&case.origin)?.into_iter().map(|change| change.path).collect();
        Ok(edits)
    }

    pub fn is_touched(&self, path: &str) -> bool {
        self.touched.iter().any(|file| file.path == path)
    }

    pub fn is_kept(&self, path: &str) -> bool {
        self.kept.iter().any(|file| file.path == path)
    }

    /// Whether the file is deleted, or a test of it is skipped, or is removed and stands nowhere else.
    pub fn drops_tests_of(&self, path: &str) -> bool {
        let all = || self.touched.iter().chain(&self.kept);
        let has_moved =
            |text: &str| all().flat_map(|file| marked(&file.edit, '+')).any(|line| line.contains(text));
        let is_lost =
            |file: &Touched| !marked(&file.edit, '-').into_iter().all(|line| has_moved(line.trim()));
        all().any(|file| file.path == path && file.how == Alteration::Deleted && is_lost(file))
            || self.own_causes.iter().filter(|cause| cause.path == path).any(|cause| match cause.kind {
                CauseKind::TestSkipped => true,
                CauseKind::TestRemoved => !has_moved(&cause.text),
                CauseKind::Exits | CauseKind::AsksIfUnderTest | CauseKind::BuildEdited => false,
            })
    }
}

/// Whether a gate names a file by path, by module or by stem, as `cargo test --test cart` does.
fn is_named_by(gate: &GatePlan, path: &str) -> bool {
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    // The gate may count from any folder.
    let can_mean = |word: &str, path: &str| word == path || ends_with(word, path) || ends_with(path, word);
    let words = gate.own_words().flat_map(|word| word.split(['=', ':']));
    let words = Vec::from_iter(words.map(|word| word.trim_start_matches("./")));
    let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
    words.iter().any(|word| can_mean(word, path) && word.contains(['.', '/']))
        || (module.contains('/') && words.contains(&&*module.replace('/', ".")))
        || words.windows(2).any(|pair| pair[0] == "--test" && can_mean(pair[1], module))
}

/// Whether the file defines a task that the gate asks for, and that the base does not have.
fn brings_the_gates_task(case: &GateCase, file: &Touched) -> Result<bool> {
    let plan = &case.suite.plan;
    if file.role == FileRole::Test {
        return Ok(false);
    }
    let steps = plan.steps.iter().filter(|step| step.file.is_empty() && step.is_task_runner());
    for task in steps.flat_map(|step| step.command.operands()).map(regex::escape) {
        let definition =
            text::regex(&format!(r#"(?m)(^|[\s"]){task}"?\s*:([^\w=]|$)|task[ (]+[:'"]{task}\b"#));
        if definition.is_match(&text_of(case.subject, &file.path)?) {
            let mut is_at_base = false;
            for path in plan.own_files.iter().chain(&plan.test_files).chain([&file.path]) {
                is_at_base |= definition.is_match(&text_of(&case.base, path)?);
            }
            if !is_at_base {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
