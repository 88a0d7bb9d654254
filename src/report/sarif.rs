//! SARIF 2.1.0, with what GitHub's code scanning requires.

use serde_json::{Value, json};

use super::located::LocatedFinding;
use crate::finding::{Code, Result};
use crate::text;
use crate::verify::Report;

pub fn log(verdict: &Result<Report>) -> Value {
    let rule = |code: &Code| {
        let meaning = json!({"text": code.meaning()});
        let cure = json!({"text": code.cure()});
        json!({"id": code.name(), "shortDescription": meaning, "fullDescription": meaning, "help": cure})
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "gantry",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(Code::ALL.iter().map(rule)),
            }},
            "invocations": [{"executionSuccessful": verdict.is_ok()}],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(LocatedFinding::all(verdict).iter().map(result)),
        }],
    })
}

/// In a message, brackets would make a link of a file's name, and braces a placeholder.
fn literal(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

fn result(located: &LocatedFinding) -> Value {
    let at = &located.at;
    let mut region = json!({"startLine": at.line.max(1)});
    for (key, number) in [("startColumn", at.column), ("endLine", at.end_line), ("endColumn", at.end_column)]
    {
        if number > 0 {
            region[key] = number.into();
        }
    }
    json!({
        "ruleId": located.finding.code.name(),
        "level": located.finding.severity,
        "message": {"text": literal(&located.message())},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": text::url_path(&at.path)},
            "region": region,
        }}],
        "partialFingerprints": {"gantry/v1": located.fingerprint},
    })
}
