//! Turns a failed gate's output into findings with a file and a line. It never alters the verdict.

use std::path::Path;

use regex::Regex;
use serde::Deserialize;

use crate::finding::{Code, Finding, Location, Result};
use crate::git::Snapshot;
use crate::law::mission::Adapter;
use crate::law::paths;
use crate::text;

pub const LONGEST_OUTPUT: usize = 20 << 20;
const MOST_FINDINGS: usize = 200;

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    location: Location,
    rule: Option<String>,
    message: String,
    is_warning: bool,
}

pub fn diagnostics(adapter: Adapter, stdout: &str) -> Vec<Diagnostic> {
    match adapter {
        Adapter::Generic => Vec::new(),
        Adapter::Tsc => tsc(stdout),
        Adapter::Eslint => eslint_json(stdout).unwrap_or_else(|| eslint_stylish(stdout)),
    }
}

pub fn findings(
    adapter: Adapter,
    stdout: &str,
    directory: &Path,
    subject: &Snapshot,
) -> Result<Vec<Finding>> {
    let mut diagnostics = diagnostics(adapter, stdout);
    for Diagnostic { location, .. } in &mut diagnostics {
        let path = Path::new(&location.path);
        match path.strip_prefix(directory) {
            Ok(inside) => location.path = inside.to_string_lossy().into_owned(),
            Err(_) if path.is_relative() => location.path = paths::clean(&location.path),
            Err(_) => {}
        }
    }
    // Errors come first, so that the cap never leaves only warnings.
    diagnostics.sort_by(|a, b| a.is_warning.cmp(&b.is_warning).then_with(|| a.cmp(b)));
    diagnostics.dedup();
    let left_out = diagnostics.len().saturating_sub(MOST_FINDINGS);
    diagnostics.truncate(MOST_FINDINGS);
    diagnostics.sort();

    let mut findings = Vec::new();
    for Diagnostic { location, rule, message, is_warning } in diagnostics {
        let source = subject.read_text(&location.path)?.unwrap_or_default();
        let location = location.with_line_of(&source);
        let mut finding = Finding::new(Code::GateFailed, message, "");
        finding.rule = rule;
        finding.location = (!location.path.is_empty()).then_some(location);
        findings.push(if is_warning { finding.into_warning() } else { finding });
    }
    if left_out > 0 {
        let message = format!("{adapter} reported {left_out} more problems");
        let mut finding = Finding::new(Code::GateFailed, message, "").into_warning();
        finding.rule = Some(format!("{adapter}/findings-capped"));
        findings.push(finding);
    }
    Ok(findings)
}

fn at(path: &str, line: Option<regex::Match>, column: Option<regex::Match>) -> Location {
    let number = |digits: Option<regex::Match>| digits.and_then(|d| d.as_str().parse().ok()).unwrap_or(0);
    Location { line: number(line), column: number(column), ..Location::file(path) }
}

/// `file(1,2): error TS1: …`, or with `--pretty`, `file:1:2 - error TS1: …`.
fn tsc(stdout: &str) -> Vec<Diagnostic> {
    let pattern = r"^(?:(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) )?(error|warning) (TS\d+): (.*)$";
    let pattern = Regex::new(pattern).expect("a valid pattern");
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    let mut continues = false;
    for line in text::plain_lines(stdout) {
        if let Some(parts) = pattern.captures(&line) {
            let path = parts.get(1).map_or("", |path| path.as_str());
            diagnostics.push(Diagnostic {
                location: at(path, parts.get(2).or(parts.get(4)), parts.get(3).or(parts.get(5))),
                rule: Some(parts[7].to_owned()),
                message: parts[8].to_owned(),
                is_warning: &parts[6] == "warning",
            });
            continues = true;
        } else if let Some(last) = diagnostics.last_mut().filter(|_| continues && line.starts_with("  ")) {
            last.message.extend([" ", line.trim()]);
        } else {
            continues = false;
        }
    }
    diagnostics
}

fn eslint_json(stdout: &str) -> Option<Vec<Diagnostic>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct FileResult {
        file_path: String,
        messages: Vec<Message>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Message {
        rule_id: Option<String>,
        severity: u8,
        fatal: bool,
        message: String,
        line: Option<usize>,
        column: Option<usize>,
        end_line: Option<usize>,
        end_column: Option<usize>,
    }

    // npm prints a banner before the report, and more after it.
    let starts = stdout.match_indices('[').filter(|(at, _)| stdout[at + 1..].trim_start().starts_with('{'));
    let files: Vec<FileResult> = (starts.take(20))
        .find_map(|(at, _)| serde_json::Deserializer::from_str(&stdout[at..]).into_iter().next()?.ok())?;
    let diagnostics = files.into_iter().flat_map(|file| {
        file.messages.into_iter().map(move |message| Diagnostic {
            location: Location {
                line: message.line.unwrap_or(0),
                column: message.column.unwrap_or(0),
                end_line: message.end_line.unwrap_or(0),
                end_column: message.end_column.unwrap_or(0),
                ..Location::file(&file.file_path)
            },
            rule: message.rule_id,
            message: message.message,
            is_warning: message.severity < 2 && !message.fatal,
        })
    });
    Some(diagnostics.collect())
}

/// ESLint's default format: a path, then one indented line a problem.
fn eslint_stylish(stdout: &str) -> Vec<Diagnostic> {
    let pattern = Regex::new(r"^\s+(\d+):(\d+)\s+(error|warning)\s+(.*?)(?:\s{2,}(\S+))?\s*$")
        .expect("a valid pattern");
    let mut diagnostics = Vec::new();
    let mut path = String::new();
    for line in text::plain_lines(stdout) {
        match pattern.captures(&line) {
            Some(parts) => diagnostics.push(Diagnostic {
                location: at(&path, parts.get(1), parts.get(2)),
                rule: parts.get(5).map(|rule| rule.as_str().to_owned()),
                message: parts[4].to_owned(),
                is_warning: &parts[3] == "warning",
            }),
            None if line.starts_with('/') => path = line,
            None => {}
        }
    }
    diagnostics
}
