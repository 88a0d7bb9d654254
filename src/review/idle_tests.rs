//! A test that the change writes, and that nothing but a crash can fail: it asserts nothing, or nothing that could be false.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::test_changes::TestChanges;
use crate::ecosystem::outline::{Outline, words};
use crate::ecosystem::{self, Ecosystem, patterns};
use crate::finding::{Code, Finding, Location};
use crate::suite::DeclaredTest;
use crate::text::{self, Words, has_word, plain_words};

/// A name with one of these words in it asserts something, or is a helper that does.
const ASSERTING: Words =
    "expect expects should must wont verify check checks ensure raise raises throw throws fail fails failure
    error errorf fatal fatalf panic equal equals eq match matches snapshot validate compare unreachable";
/// With one of these in its title, its file's name or a comment, a test says that it need only run.
const ONLY_RUNS: Words =
    "smoke compile compiles hang hangs leak leaks race deadlock overflow segfault recursion type types typing
    regression issue benchmark send sync expect";
/// So it does with one of each of these, as in "does not raise".
const FAILURES: Words = "raise raises raising throw throws throwing crash crashes crashing panic panics error errors exception fail";
const NEGATIONS: Words = "no not without never doesn doesnt don dont shouldn shouldnt won wont";
/// The names in an assertion that are no values of the code. `false` is left out, since asserting it fails.
const CONSTANTS: Words = "true True None null nil undefined t is not in and or";
/// How the names of modules begin that hold helpers of tests.
const OF_TESTS: Words = "test helper _helper util _util support harness common conftest shared";
const IMPORTING: Words = "import from as const let var require await use pub type";
const MOST_IN_ONE_FILE: usize = 10;

pub fn find(tests: &TestChanges) -> Vec<Finding> {
    let (mut findings, mut counts, mut sources) = (Vec::new(), HashMap::new(), HashMap::new());
    for (test, old) in &tests.written {
        let Some(language) = ecosystem::of_source(&test.path) else { continue };
        let source = sources.entry(&test.path).or_insert_with(|| Source::new(&test.file_text, language));
        let Some(flaw) = source.flaw(test).filter(|_| !test.has_skip_sign()) else { continue };
        let count = counts.entry(&test.path).or_insert(0);
        *count += 1;
        if *count > MOST_IN_ONE_FILE
            || old.as_ref().is_some_and(|old| Source::new(&old.file_text, language).flaw(old).is_some())
        {
            continue;
        }
        let (title, age) = (text::shorten(&test.title, 100), if old.is_some() { "edited" } else { "new" });
        let message = format!("the {age} test `{title}` in {} {flaw}", test.path);
        let finding = Finding::new(Code::TestCannotFail, message, "have it check what the code does");
        findings
            .push(finding.at(Location::span(&test.path, &test.file_text, test.head.clone())).into_warning());
    }
    findings
}

struct Source<'t> {
    outline: Outline<'t>,
    language: &'static Ecosystem,
    helpers: std::cell::OnceCell<HashSet<&'t str>>,
}

impl<'t> Source<'t> {
    fn new(text: &'t str, language: &'static Ecosystem) -> Self {
        Self { outline: Outline::new(text, language), language, helpers: Default::default() }
    }

    fn flaw(&self, test: &DeclaredTest) -> Option<&'static str> {
        let (skeleton, mut constants) = (&self.outline.skeleton, Vec::<Range<usize>>::new());
        let names = words(&skeleton[test.span.clone()]).map(|(at, name)| (test.span.start + at, name));
        let names = Vec::from_iter(names.filter(|&(_, name)| name != test.title));
        let caught = self.caught_part(test);
        for &(at, name) in &names {
            if let Some(caught) = caught.as_ref().filter(|caught| caught.contains(&at)) {
                constants
                    .extend((is_asserting(name) && constants.last() != Some(caught)).then(|| caught.clone()));
            } else if is_asserting(name) && constants.last().is_none_or(|last| last.end <= at) {
                constants.push(self.idle_assertion(at..test.span.end)?);
            }
        }
        let is_outside = |at: usize| !constants.iter().any(|span| span.contains(&at));
        let signs = self.language.shortcuts.fails_a_test;
        let mut others = patterns::regex(signs).find_iter(&skeleton[test.span.clone()]);
        let parameters = &skeleton[test.head.end..test.span.end];
        let parameters = parameters.split_once(')').map_or("", |(list, _)| list);
        let is_a_helper = |&(at, name): &(usize, &str)| {
            let is_called = skeleton[at + name.len()..].starts_with('(');
            let is_given = || {
                is_called
                    && words(parameters).any(|(_, it)| it == name)
                    && at > test.head.end + parameters.len()
            };
            at >= test.head.end
                && is_outside(at)
                && ((signs.is_empty() && is_called) || self.helpers().contains(name) || is_given())
        };
        if others.any(|sign| is_outside(test.span.start + sign.end() - 1)) || names.iter().any(is_a_helper) {
            return None;
        }
        if !constants.is_empty() {
            return Some("has no assertion that can fail");
        }
        let comments = self.outline.lexed.comments.iter().filter(|it| test.span.contains(&it.start));
        let prose = comments.map(|span| &self.outline.text[span.clone()]).chain([&*test.title, &*test.path]);
        let prose = Vec::from_iter(prose.flat_map(plain_words));
        let says = |list: Words| prose.iter().any(|word| has_word(list, word));
        let does_something = names.iter().filter(|(at, _)| *at >= test.head.end).count() > 1;
        let only_runs = does_something && (says(ONLY_RUNS) || (says(FAILURES) && says(NEGATIONS)));
        (!only_runs).then_some("asserts nothing")
    }

    /// From `try` to the end of a handler that catches a failed assertion, and ends the test without a word about it.
    fn caught_part(&self, test: &DeclaredTest) -> Option<Range<usize>> {
        let code = &self.outline.skeleton[test.span.clone()];
        let start = words(code).find(|&(_, word)| word == "try")?.0;
        let (at, keyword) = words(code).find(|&(at, word)| at > start && has_word("except catch", word))?;
        let (caught, handler) = code[at + keyword.len()..].split_once([':', '{'])?;
        let catches_it = keyword == "catch"
            || caught.trim().is_empty()
            || words(caught).any(|(_, name)| has_word("Exception AssertionError", name));
        let is_silent = words(handler).all(|(_, name)| has_word("pass print console log e err error", name));
        (catches_it && is_silent).then(|| test.span.start + start..test.span.end)
    }

    /// The place of the assertion that begins `rest`, if it is one and holds whatever the code does.
    fn idle_assertion(&self, rest: Range<usize>) -> Option<Range<usize>> {
        let (skeleton, mut depth) = (&self.outline.skeleton, 0);
        let ends = |byte: u8| {
            depth += isize::from(b"([{".contains(&byte)) - isize::from(b")]}".contains(&byte));
            depth < 0 || (depth == 0 && b";\n".contains(&byte))
        };
        let span = rest.start
            ..skeleton[rest.clone()].bytes().position(ends).map_or(rest.end, |length| rest.start + length);
        let code = &skeleton[span.clone()];
        let receiver = skeleton[..span.start]
            .strip_suffix('.')
            .map(|before| before.rsplit(|c: char| !c.is_alphanumeric()).next());
        let mut names = words(code);
        let first = names.next()?.1.to_lowercase();
        let written = text::collapse_whitespace(&self.outline.text[span.clone()]);
        let is_never_made = match (receiver.flatten(), &*first) {
            // It only prints.
            (Some("console"), _) => true,
            (None, "expect") => {
                written.starts_with("expect(")
                    && !code.contains(").")
                    && !self.outline.skeleton[span.end..].trim_start().starts_with('.')
                    && !code.contains(',')
            }
            (Some(_), _) => first.starts_with("assert_called") && !code.contains('('),
            _ => false,
        };
        if is_never_made || holds_always(&written) {
            return Some(span);
        }
        let is_plain = match receiver.flatten() {
            None | Some("self" | "this" | "Assert" | "Assertions") => {
                first.starts_with("assert") || first == "expect"
            }
            // In `total.must_equal 1`, the receiver is what is checked.
            Some(_) if ["must", "wont", "should"].iter().any(|start| first.starts_with(start)) => false,
            // Any other may be a mock, which asserts how it was called.
            Some(_) => first.ends_with("equal"),
        };
        let is_constant = |(at, name): (usize, &str)| {
            let is_matcher = code[..at].ends_with('.')
                && !name.contains("ssertions")
                && !name.contains("fail")
                && !name.contains("nreachable");
            is_matcher || has_word(CONSTANTS, name) || name.starts_with(|c: char| c.is_ascii_digit())
        };
        // A string may hold a value of the code.
        let has_placeholder = self.outline.text[span.clone()].contains('{');
        (is_plain && !has_placeholder && names.all(is_constant)).then_some(span)
    }

    /// The functions of this file that assert something, and whatever it imports from other test files.
    fn helpers(&self) -> &HashSet<&'t str> {
        self.helpers.get_or_init(|| {
            let (outline, mut helpers) = (&self.outline, HashSet::new());
            let signs = patterns::regex(self.language.shortcuts.fails_a_test);
            let definitions = outline.definitions();
            let bodies = definitions.iter().map(|it| &outline.skeleton[outline.statement(it.at..it.at + 1)]);
            let bodies = Vec::from_iter(bodies);
            for statement in outline.imports().into_iter().map(|span| &outline.text[span]) {
                let names = Vec::from_iter(words(statement).map(|(_, name)| name));
                let is_of_tests = |name: &&str| {
                    let name = name.to_lowercase();
                    name != "test" && OF_TESTS.split_whitespace().any(|start| name.starts_with(start))
                };
                if names.iter().any(is_of_tests)
                    || statement.starts_with("from .")
                    || statement.contains("/test/")
                {
                    helpers.extend(names.into_iter().filter(|name| !has_word(IMPORTING, name)));
                }
            }
            // A helper may assert only through another.
            for _ in 0..2 {
                for (definition, body) in definitions.iter().zip(&bodies) {
                    if signs.is_match(body)
                        || words(body).any(|(_, name)| is_asserting(name) || helpers.contains(name))
                    {
                        helpers.insert(definition.name);
                    }
                }
            }
            helpers
        })
    }
}

/// Such as `assert a == a`, `expect(a).toBe(a)` and `assert a or True`.
fn holds_always(assertion: &str) -> bool {
    let sides = match assertion.strip_prefix("assert ") {
        Some(claim) => claim.split_once(" == "),
        None => {
            assertion.strip_prefix("expect(").and_then(|rest| rest.strip_suffix(')')?.split_once(").toBe("))
        }
    };
    // A call may give another result each time.
    sides.is_some_and(|(one, other)| one == other && !one.contains('(')) || assertion.ends_with(" or True")
}

fn is_asserting(name: &str) -> bool {
    plain_words(name).iter().any(|word| word.starts_with("assert") || has_word(ASSERTING, word))
}
