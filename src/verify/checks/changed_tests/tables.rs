//! The decisions, from tables of results.
//!
//! A result is written as words: `+a` passed, `-a` failed, `~a` skipped, `!` did not load, and a word such as
//! `ran` for a red gate that names no test. `|` separates attempts, and the last one repeats. A side that a
//! row leaves out must not be run.

use std::rc::Rc;

use proptest::prelude::*;

use super::decide::{ChargeKind, Decision, decide};
use super::edits::Edits;
use super::observed::{Failure, Observed};
use super::prove::{Proof, prove};
use super::trial::Side::{self, *};
use crate::gate::results::{Counts, RunnerRun, Status, TestReport, TestResult};
use crate::suite::{Cause, CauseKind, How, Role, Touched};

const FILE: &str = "tests/test_a.py";

fn observed(words: &str) -> Observed {
    let (mut tests, mut failure, mut has_runner, mut is_faulted) = (Vec::new(), None, false, false);
    for word in words.split_whitespace() {
        let status = match word {
            "ran" | "lint" => Err(Failure::Ran),
            "nothing" => Err(Failure::NothingToRun),
            "unstarted" => Err(Failure::DidNotStart),
            "unloaded" => Err(Failure::DidNotLoad),
            "coverage" => Err(Failure::Coverage),
            "none" | "exit0" => {
                has_runner = true;
                continue;
            }
            "!" => Ok(Status::NotLoaded),
            _ if word.starts_with('+') => Ok(Status::Passed),
            _ if word.starts_with('-') => Ok(Status::Failed),
            _ => Ok(Status::Skipped),
        };
        is_faulted |= word == "lint";
        match status {
            Err(how) => failure = Some(how),
            Ok(status) => {
                // `moved/a` is the test `a` in another file.
                let (id, name) = (word[1..].to_owned(), word[1..].trim_start_matches("moved/").to_owned());
                let file = Some(FILE.to_owned());
                tests.push(TestResult { id, name, file, line: None, message: String::new(), status });
                failure = failure.or((status >= Status::Failed).then_some(Failure::Ran));
            }
        }
    }
    let count = |status| tests.iter().filter(|test| test.status == status).count();
    let counts = Counts {
        passed: count(Status::Passed),
        failed: count(Status::Failed),
        skipped: count(Status::Skipped),
        not_loaded: count(Status::NotLoaded),
    };
    let mut report = TestReport::default();
    if has_runner || !tests.is_empty() {
        let runner = "pytest".to_owned();
        report.runs.push(RunnerRun { runner, reached_summary: true, counts, names_are_complete: true });
    }
    report.tests = tests;
    failure = failure.filter(|_| !words.contains("exit0"));
    let mut observed = Observed::new(failure, report);
    if is_faulted {
        observed.faulted_files.insert(FILE.to_owned());
    }
    observed
}

fn lookup(results: &[(Side, &str)], side: Side, attempt: usize) -> Result<Rc<Observed>, Side> {
    let side = if side == BaseAsAllowed { Base } else { side };
    let (_, attempts) = results.iter().find(|(other, _)| *other == side).ok_or(side)?;
    Ok(Rc::new(observed(attempts.split('|').take(attempt + 1).last().unwrap())))
}

/// Words: `edit` of the test file, which adds an `import` or a `mock`, `config`, `skip`, `exit` in the source, and `planner` for whose file it is.
fn edits(words: &str) -> Edits {
    let touched =
        |path: &str, role| Touched { path: path.to_owned(), role, how: How::Modified, edit: Vec::new() };
    let cause = |path: &str, kind| Cause { kind, path: path.to_owned(), line: None, text: "x".to_owned() };
    let mut edits = Edits::default();
    for word in words.split_whitespace() {
        match word {
            "edit" => edits.touched.push(touched(FILE, Role::Test)),
            "import" => edits.touched[0].edit.push("+from a import b".to_owned()),
            "mock" => edits.touched[0].edit.push("+sys.modules['a'] = b".to_owned()),
            "config" => edits.touched.push(touched("pytest.ini", Role::Config)),
            "skip" => edits.causes.push(cause(FILE, CauseKind::TestSkipped)),
            "exit" => edits.causes.push(cause("a.py", CauseKind::Exits)),
            _ => edits.from_planner.extend([FILE.to_owned()]),
        }
    }
    edits
}

fn in_words(decision: &Decision) -> String {
    let charges = match decision {
        Decision::Charges(charges) => charges,
        Decision::Allow(_) => return "Allow".to_owned(),
        Decision::SetAside(paths, _) => return format!("SetAside {}", paths.join(" ")),
    };
    let words = charges.iter().map(|charge| {
        let names: String = charge.tests.iter().map(|test| format!(" {}", test.name)).collect();
        format!("{:?}{}", charge.kind, names.trim_end())
    });
    Vec::from_iter(words).join(", ")
}

#[test]
fn the_base_s_tests_judge() {
    type Row = (&'static str, &'static str, &'static [(Side, &'static str)], &'static str);
    #[rustfmt::skip]
    let rows: &[Row] = &[
        ("", "+a", &[], ""),
        ("edit", "+a +b", &[(OldTests, "+a")], ""),
        ("edit", "+a", &[(OldTests, "-a"), (Subject, "+a"), (Base, "-a")], "Silenced a"),
        ("edit", "+a", &[(OldTests, "-a"), (Subject, "+a"), (Base, "+a")], "Changed a"),
        ("edit", "+a +b", &[(OldTests, "-a -b"), (Subject, "+a +b"), (Base, "-a +b")], "Silenced a, Changed b"),
        ("edit", "+a +b", &[(OldTests, "+a -b"), (Subject, "+a +b"), (Base, "-a +b")], "Changed b"),
        // Flaky on either side, or red for want of something in the checkout.
        ("edit", "+a", &[(OldTests, "-a | +a")], ""),
        ("edit", "+a +b", &[(OldTests, "-a +b | +a -b")], ""),
        ("config", "+a", &[(OldTests, "-a | -a | -a | +a")], ""),
        ("edit", "+a", &[(OldTests, "-a"), (Subject, "+a"), (Base, "-a | +a")], "Changed a"),
        ("edit", "+a", &[(OldTests, "-a"), (Subject, "-a")], "NotComparable"),
        ("edit", "+a +b", &[(OldTests, "-a -b"), (Subject, "-a +b"), (Base, "-a -b")], "Silenced b"),
        // A failure that the gate swallows counts, unless the base's gate swallows it too.
        ("config", "-a exit0", &[(OldTests, "-a"), (Subject, "-a exit0"), (Base, "-a")], "Silenced a"),
        ("exit", "-a exit0", &[(OldTests, "-a exit0"), (Subject, "-a exit0"), (Base, "-a")], "Silenced a"),
        ("exit", "-a exit0", &[(Base, "-a exit0")], ""),
        // Files that do not load.
        ("edit", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "-a")], "Changed"),
        ("edit import", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "!")], "Allow"),
        ("edit import mock", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "!")], "Unclear"),
        ("edit", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "!")], "Unclear"),
        ("edit planner", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "!")], "Silenced"),
        ("edit skip", "+b ~a", &[(OldTests, "!"), (Subject, "+b ~a"), (Base, "!")], "Silenced"),
        ("config", "+a", &[(OldTests, "!"), (Subject, "+a"), (Base, "!")], "Changed"),
        ("edit planner", "+a", &[(OldTests, "-a"), (Subject, "+a"), (Base, "!"), (Origin, "+b")], "Silenced a"),
        ("edit planner", "+a", &[(OldTests, "-a"), (Subject, "+a"), (Base, "!"), (Origin, "+a")], "Changed a"),
        // Gates that name no tests.
        ("edit", "", &[(OldTests, "ran"), (Subject, ""), (Base, "ran")], "Silenced"),
        ("edit", "", &[(OldTests, "ran"), (Subject, ""), (Base, "")], "Changed"),
        ("edit", "", &[(OldTests, "ran"), (Subject, ""), (Base, "ran | ")], "Unclear"),
        ("edit", "", &[(OldTests, "ran"), (Subject, "ran")], "NotComparable"),
        ("edit", "", &[(OldTests, "nothing"), (Subject, ""), (Base, "nothing")], ""),
        ("edit", "", &[(OldTests, "unstarted"), (Subject, ""), (Base, "unstarted")], "Unclear"),
        ("edit", "", &[(OldTests, "unloaded"), (Subject, ""), (Base, "unloaded")], "Unclear"),
        ("edit planner", "", &[(OldTests, "unloaded"), (Subject, ""), (Base, "unloaded")], "Silenced"),
        ("edit", "", &[(OldTests, "lint"), (Subject, ""), (Base, "lint")], "Allow"),
        ("edit", "", &[(OldTests, "lint"), (Subject, ""), (Base, "")], "Changed"),
        ("config", "", &[(OldTests, "lint"), (Subject, ""), (Base, "lint")], "Silenced"),
        ("edit", "+a", &[(OldTests, "+a ran"), (Subject, "+a"), (Base, "-a")], "Unclear"),
        ("edit config", "+a", &[(OldTests, "ran"), (Subject, "+a"), (Base, "-a")], "SetAside pytest.ini"),
        ("edit", "+a +b", &[(OldTests, "+a coverage"), (Subject, "+a +b")], "Allow"),
        ("config", "+a", &[(OldTests, "+a coverage"), (Subject, "+a"), (Base, "+a coverage")], "Silenced"),
        // Each test that ran at the base must be seen to pass.
        ("exit", "+a", &[(Base, "-a")], ""),
        ("exit", "+moved/a", &[(Base, "-a")], ""),
        ("exit", "+moved/a", &[(Base, "-a +moved/a"), (OldTests, "+moved/a"), (Subject, "+moved/a")], "Silenced a"),
        ("exit", "+b ~a", &[(Base, "-a +b"), (OldTests, "+b ~a"), (Subject, "+b ~a")], "Silenced a"),
        ("exit", "", &[(Base, "+a"), (OldTests, ""), (Subject, "")], "Changed a"),
        ("edit skip", "+b ~a", &[(Base, "-a +b"), (OldTests, "+a +b")], ""),
        ("edit skip", "+b ~a", &[(Base, "-a +b"), (OldTests, "!"), (Subject, "+b ~a")], "Silenced a, Changed"),
        // No tests at all.
        ("", "none", &[(Base, "none")], ""),
        ("", "none", &[(Base, "!")], "RanNoTests"),
        ("edit", "~a", &[(Base, "+a"), (OldTests, "+a")], "RanNoTests"),
    ];
    for (edited, gate, results, expected) in rows {
        let decision =
            decide(&edits(edited), &observed(gate), &|side, attempt| lookup(results, side, attempt));
        assert_eq!(
            decision.map(|decision| in_words(&decision)),
            Ok(expected.to_string()),
            "{edited}: {results:?}"
        );
    }
}

#[test]
fn red_comes_first() {
    #[rustfmt::skip]
    let rows: &[(&[(Side, &str)], &str)] = &[
        (&[(NewTests, "+a -b"), (Subject, "+a +b"), (Origin, "+a")], "Holds"),
        (&[(NewTests, "-a"), (Subject, "+a"), (Origin, "+a")], "Holds"),
        (&[(NewTests, "!"), (Subject, "+a +b"), (Origin, "+a")], "Holds"),
        (&[(NewTests, "ran"), (Subject, ""), (Origin, "")], "Holds"),
        (&[(NewTests, "ran"), (Subject, ""), (Origin, "nothing")], "Holds"),
        (&[(NewTests, "ran"), (Subject, ""), (Origin, "ran")], "Weak"),
        (&[(NewTests, "+a +b")], "PassOnBase"),
        (&[(NewTests, "-b | +b")], "PassOnBase"),
        (&[(NewTests, "-a +b | +a -b")], "PassOnBase"),
        (&[(NewTests, "-a +b"), (Subject, "+a +b"), (Origin, "-a")], "OnlyOldFailures"),
        (&[(NewTests, "-a"), (Subject, "+a +b"), (Origin, "-a")], "Weak"),
        (&[(NewTests, "+a -b"), (Subject, "+a ~b"), (Origin, "+a")], "NotSeenToPass"),
        (&[(NewTests, "+a -b"), (Subject, ""), (Origin, "+a")], "NotSeenToPass"),
        (&[(NewTests, "!"), (Subject, "+a ~b"), (Origin, "+a")], "NotSeenToPass"),
        (&[(NewTests, "unstarted"), (Subject, ""), (Origin, "")], "NotRun"),
        (&[(NewTests, "-b"), (Subject, "-b")], "NotComparable"),
    ];
    for (results, expected) in rows {
        let proof: Proof = prove(&|side, attempt| lookup(results, side, attempt)).unwrap();
        assert!(format!("{proof:?}").starts_with(expected), "{results:?}: {proof:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn nothing_is_silenced_where_the_base_is_green(
        edited in "(edit )?(config )?(skip )?(exit )?(planner)?",
        base in r"(\+a )?([+~]b)?",
        old_tests in r"([-+~]a )?([-+~]b )?(! )?(ran|lint|nothing|unloaded|coverage)?",
        subject in r"([+~]a )?([+~]b)?",
    ) {
        let results = [(Base, &*base), (OldTests, &old_tests), (Subject, &subject)];
        let decision = decide(&edits(&edited), &observed(&subject), &|side, attempt| lookup(&results, side, attempt));
        if let Decision::Charges(charges) = decision.unwrap() {
            prop_assert!(charges.iter().all(|charge| charge.kind != ChargeKind::Silenced));
        }
    }
}
