//! How package managers and task runners pass on what their scripts print.

use crate::ecosystem::description::{RunsAny, TaskOutput};
use crate::results::syntax::is_number;

pub const OUTPUT: TaskOutput = TaskOutput {
    labelled,
    echoed: |line| line.strip_prefix("> ").or_else(|| line.strip_prefix("$ ")),
    folder_in,
    replayed,
    // The key of a cached task need not cover the packages that it imports.
    variables: &[("TURBO_FORCE", "true"), ("NX_SKIP_NX_CACHE", "true")],
};

fn labelled(line: &str, gate_runs: RunsAny) -> Option<(String, String)> {
    // pnpm announces a script as `packages/a test$ jest`, and then prints `packages/a test: …`.
    if let Some((label, command)) = line.split_once("$ ").filter(|(label, _)| is_pnpm_label(label)) {
        return Some((label.to_owned(), format!("$ {command}")));
    }
    // concurrently prints `[0] …`, or a name in place of the number.
    if let Some((label, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
        let is_label =
            (is_number(label) && label.len() < 3) || gate_runs("concurrently conc run-p run-s npm-run-all");
        return is_label
            .then(|| (label.trim().to_owned(), rest.strip_prefix(' ').unwrap_or(rest).to_owned()));
    }
    // Turborepo starts each task with `web:test: cache miss, executing …`.
    let (label, rest) = line.split_once(": ")?;
    (rest.starts_with("cache ") && label.contains(':') && !label.contains(' '))
        .then(|| (label.to_owned(), rest.to_owned()))
}

fn is_pnpm_label(label: &str) -> bool {
    label.split_once(' ').is_some_and(|(folder, script)| {
        folder.starts_with(|c: char| c.is_alphanumeric() || c == '.')
            && !folder.ends_with(':')
            && !script.is_empty()
            && script.chars().all(|c| c.is_alphanumeric() || ":-_".contains(c))
    })
}

/// From npm's banner, or Vitest's.
fn folder_in(line: &str) -> Option<&str> {
    if let Some(banner) = line.strip_prefix("> ") {
        let (package, rest) = banner.split_once(' ')?;
        let name = package.rsplit_once('@')?.0;
        return Some(rest.find(" /").map_or(name, |at| &rest[at + 1..]));
    }
    Some(line.strip_prefix(" RUN  v")?.split_once(' ')?.1.trim_end())
}

fn replayed(line: &str) -> Option<&str> {
    // Turborepo: `cache hit, replaying logs 3814cc55eb366dfa`.
    if let Some((words, hash)) = line.strip_prefix("cache hit").and_then(|rest| rest.rsplit_once(' ')) {
        return (words.contains(" logs") && hash.len() == 16).then_some("");
    }
    // Nx: `> nx run web:test  [local cache]`.
    let (task, note) = line.strip_prefix("> nx run ")?.split_once(" [")?;
    note.contains("cache").then_some(task.trim())
}
