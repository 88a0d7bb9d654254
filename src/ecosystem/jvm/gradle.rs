//! Gradle's scripts, and what Gradle prints. The names of tests come from its JUnit files.

use std::ops::Range;

use serde_json::Value;

use super::lexer;
use crate::ecosystem::description::{PackageManifest, Requirement};
use crate::ecosystem::lexing::Lexed;
use crate::ecosystem::mixed::keyed::Notation;
use crate::ecosystem::mixed::nested::{DEEPEST, NestedFile, NestedPart, PartKind};
use crate::ecosystem::patterns;
use crate::file_path::file_name;
use crate::results::record::RunnerLog;
use crate::results::{Counts, OutputReader, Promise, TestRunner};
use crate::text;

pub const BUILD_SCRIPT: PackageManifest = PackageManifest {
    is_at: |path| matches!(file_name(path), "build.gradle" | "build.gradle.kts"),
    makes_a_package: true,
    is_needed_to_build: true,
    ..OTHER_SCRIPT
};

pub const OTHER_SCRIPT: PackageManifest = PackageManifest {
    is_at: |path| path.ends_with(".gradle") || path.ends_with(".gradle.kts"),
    is_a_program: true,
    test_parts: Some(&NestedFile { parse }),
    dependencies: |text| Some(dependencies(text)),
    ..PackageManifest::NONE
};

/// Libraries, as `"group:name:version"` or with a key for each part, and plugins that have a version.
fn dependencies(text: &str) -> Vec<Requirement> {
    let lexed = Lexed::new(text, lexer::pieces);
    let strings = lexed.strings.iter().map(|string| text[string.clone()].trim_matches(['"', '\'']));
    let in_words = patterns::regex(
        r#"\bgroup\s*[:=]\s*['"]([^'"\n]+)['"]\s*,\s*name\s*[:=]\s*['"]([^'"\n]+)['"](?:\s*,\s*version\s*[:=]\s*['"]([^'"\n]+))?
        | \bid[\ (]*['"]([^'"\n]+)['"]\)?\s*version[\ (]*['"]([^'"\n]+)"#,
    );
    let code = lexed.without_comments();
    let joined = in_words.captures_iter(&code).map(|found| {
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        if part(4).is_empty() {
            Requirement::new(&format!("{}:{}", part(1), part(2)), part(3))
        } else {
            Requirement::new(part(4), part(5))
        }
    });
    strings.filter_map(requirement).chain(joined).collect()
}

/// From `group:name` or `group:name:version`.
fn requirement(coordinates: &str) -> Option<Requirement> {
    let parts = patterns::regex(r"\A([\w.-]+:[\w.-]+)(?::(\S+))?\z").captures(coordinates)?;
    Some(Requirement::new(&parts[1], parts.get(2).map_or("", |version| version.as_str())))
}

/// The libraries of a version catalogue.
pub fn catalogue(text: &str) -> Option<Vec<Requirement>> {
    let data = Notation::Toml.parse(text)?;
    let library = |entry: &Value| {
        let Value::Object(_) = entry else { return requirement(entry.as_str()?) };
        let parts = [&entry["module"], &entry["group"], &entry["name"]];
        let version =
            entry["version"]["ref"].as_str().map_or(&entry["version"], |name| &data["versions"][name]);
        Some(Requirement::new(
            &Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join(":"),
            version.as_str().unwrap_or_default(),
        ))
    };
    Some(data["libraries"].as_object().into_iter().flat_map(|all| all.values()).filter_map(library).collect())
}

/// A script is a program, so this is a guess: a statement is a test part if its words before any block speak of
/// tests or checks. One that turns tests off in other words is not taken back in a
/// comparison, and shows only in the tests that no longer run.
fn parse(text: &str) -> Option<NestedPart<'_>> {
    let lexed = Lexed::new(text, lexer::pieces);
    let script = Script { text, code: lexed.code(), without_comments: lexed.without_comments(), lexed };
    Some(NestedPart { text, inside: script.statements(0..text.len(), 0)?, ..NestedPart::default() })
}

/// The three texts have the same offsets.
struct Script<'t> {
    text: &'t str,
    code: String,
    without_comments: String,
    lexed: Lexed<'t>,
}

impl<'t> Script<'t> {
    fn statements(&self, block: Range<usize>, level: usize) -> Option<Vec<NestedPart<'t>>> {
        let (mut parts, mut start, mut depth, mut last_block) = (Vec::new(), block.start, 0_usize, None);
        for at in block.start..=block.end {
            let ends_statement = match self.code.as_bytes().get(at).filter(|_| at < block.end) {
                None => true,
                Some(&bracket @ (b'(' | b'[' | b'{')) => {
                    last_block = if depth == 0 && bracket == b'{' { Some(at) } else { last_block };
                    depth += 1;
                    false
                }
                Some(b')' | b']' | b'}') => {
                    depth = depth.checked_sub(1)?;
                    false
                }
                Some(b';') => depth == 0,
                Some(b'\n') => depth == 0 && !self.goes_on(start..at, block.end),
                Some(_) => false,
            };
            if ends_statement {
                let written = &self.without_comments[start..at];
                let span = at - written.trim_start().len()..start + written.trim_end().len();
                if !span.is_empty() {
                    parts.push(self.statement(span, last_block.take(), level)?);
                }
                start = (at + 1).min(block.end);
            }
        }
        (depth == 0 && level < DEEPEST).then_some(parts)
    }

    /// Whether a statement continues after the end of its line.
    fn goes_on(&self, so_far: Range<usize>, end: usize) -> bool {
        let written = self.without_comments[so_far.clone()].trim_end();
        let next = || self.without_comments[so_far.end..end].trim_start();
        let is_in_string = self.lexed.is_in_string(so_far.end);
        !written.is_empty()
            && (is_in_string
                || written.ends_with([',', '=', '+', '&', '|', '.', '\\']) && !written.ends_with(".*")
                || [".", "?", "{", "else", "catch", "finally"].iter().any(|word| next().starts_with(word)))
    }

    fn statement(
        &self,
        span: Range<usize>,
        last_block: Option<usize>,
        level: usize,
    ) -> Option<NestedPart<'t>> {
        let never = patterns::regex(
            r"\A(?:dependencies|plugins|repositories|include(?:Build|Flat)?|description|rootProject\.name|group)\b
            | \A[^=\n]*[Vv]ersion[^=\n]*=",
        );
        let about_tests = patterns::regex(
            r"(?:\b|_)(?i:test|check|jacoco|spotless|spotbugs|pmd|detekt|kover|ktlint|lint) | [a-z](?:Test|Check|Lint)
            | ignoreFailures | startParameter | taskGraph | \b(?:isE|e)nabled\b | onlyIf | Werror | [Ww]arningsAsErrors",
        );
        let block = last_block.filter(|_| self.code[span.clone()].ends_with('}'));
        let head = &self.without_comments[span.start..block.unwrap_or(span.end)];
        let mut part = NestedPart {
            key: text::collapse_whitespace(head),
            text: &self.text[span.clone()],
            ..NestedPart::default()
        };
        if never.is_match(head) {
        } else if about_tests.is_match(head) {
            part.kind = PartKind::Test;
        } else if let Some(opening) = block {
            part.frame = [self.text[span.start..=opening].to_owned(), "}".to_owned()];
            part.inside = self.statements(opening + 1..span.end - 1, level + 1)?;
        }
        Some(part)
    }
}

pub const RUNNER: TestRunner = TestRunner {
    name: "Gradle",
    started_by: |command| matches!(command.name(), "gradle" | "gradlew").then_some(Promise::Nothing),
    readers: || vec![Box::new(Gradle)],
    names_tests_in_reports: true,
    ..TestRunner::PLAIN
};

struct Gradle;

impl OutputReader for Gradle {
    /// Reads `> Task :app:test UP-TO-DATE`.
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let Some((path, outcome)) = line.strip_prefix("> Task ").and_then(|rest| rest.split_once(' ')) else {
            return;
        };
        let Some((project, task)) = path.rsplit_once(':') else { return };
        let runs_tests = task == "test" || (task.ends_with("Test") && !task.starts_with("compile"));
        match outcome {
            _ if !runs_tests => {}
            "NO-SOURCE" | "SKIPPED" => record.summary(Some(Counts::default())),
            // Gradle's key covers the whole class path, so the earlier results are those of this code.
            "UP-TO-DATE" | "FROM-CACHE" if record.budget.take(line.len() + 64) => {
                record.standing_reports.push(format!(
                    "{}/{}/build/test-results/{task}",
                    record.folder,
                    project.replace(':', "/")
                ));
            }
            _ => {}
        }
    }
}
