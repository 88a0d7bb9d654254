//! Turns a failed gate's output into findings with a file and a line. It never alters the verdict.

use std::path::Path;

use crate::ecosystem::js::diagnostics::{Diagnostic, diagnostics};
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;
use crate::law::mission::Adapter;
use crate::law::paths;

pub const LONGEST_OUTPUT: usize = 20 << 20;
const MOST_FINDINGS: usize = 200;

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
