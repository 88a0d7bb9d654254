//! The problems that tsc and ESLint print.

use regex::Regex;
use serde::Deserialize;

use crate::finding::Location;
use crate::law::mission::Adapter;
use crate::text;

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub location: Location,
    pub rule: Option<String>,
    pub message: String,
    pub is_warning: bool,
}

pub fn diagnostics(adapter: Adapter, stdout: &str) -> Vec<Diagnostic> {
    match adapter {
        Adapter::Generic => Vec::new(),
        Adapter::Tsc => tsc(stdout),
        Adapter::Eslint => eslint_json(stdout).unwrap_or_else(|| eslint_stylish(stdout)),
    }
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
