//! Enough of a makefile to tell which commands a target runs.

use std::collections::HashSet;

use crate::ecosystem::description::{Chance, Lead, ProjectTask};
use crate::ecosystem::source_text::text_of;
use crate::file_path::join_normalised;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::shell::SimpleCommand;
use crate::text::{Words, has_word};

pub const PROGRAMS: Words = "make gmake just";

/// Follows the recipes of the targets that are named, and of their prerequisites.
pub fn follow(command: &SimpleCommand, folder: &str, files: &Snapshot) -> Result<Vec<Lead>> {
    let mut leads = Vec::new();
    if !has_word(PROGRAMS, command.name()) {
        return Ok(leads);
    }
    let folder = join_normalised(
        folder,
        command.value_of("-C").or(command.value_of("--directory")).unwrap_or_default(),
    );
    let usual = if command.name() == "just" {
        vec!["justfile", "Justfile", ".justfile"]
    } else {
        vec!["GNUmakefile", "makefile", "Makefile"]
    };
    for file in command.value_of("-f").map_or(usual, |name| vec![name]) {
        let file = join_normalised(&folder, file);
        leads.push(Lead::TaskFile(file.clone()));
        let mut text = text_of(files, &file)?;
        let included =
            text.lines().filter_map(|line| line.trim_start_matches(['-', 's']).strip_prefix("include "));
        for other in Vec::from_iter(
            included.flat_map(str::split_whitespace).map(|name| join_normalised(&folder, name)),
        ) {
            text = text + "\n" + &text_of(files, &other)?;
            leads.push(Lead::TaskFile(other));
        }
        for script in recipes(&text, &command.arguments) {
            // Conditions are not read, and a target may be up to date.
            leads.push(Lead::Task(ProjectTask {
                script,
                file: file.clone(),
                folder: folder.clone(),
                chance: Chance::Possible,
            }));
        }
    }
    Ok(leads)
}

struct Rule<'t> {
    targets: Vec<&'t str>,
    prerequisites: &'t str,
    recipe: Vec<&'t str>,
}

/// The recipe lines of the targets among `arguments`, or else of the first target, with their prerequisites'.
fn recipes(makefile: &str, arguments: &[String]) -> Vec<String> {
    let makefile = makefile.replace("\\\n", " ");
    let (mut rules, mut variables) = (Vec::<Rule>::new(), vec![("MAKE", "make"), ("SHELL", "sh")]);
    for line in makefile.lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with(['\t', ' ']) {
            if let Some(rule) = rules.last_mut() {
                rule.recipe.push(line);
            }
        } else if let Some((name, value)) = line.split_once('=').filter(|(name, _)| !name.contains(": ")) {
            variables.push((name.trim_end_matches([':', '?', ' ', '\t']), value.trim()));
        } else if let Some((targets, rest)) = line.split_once(':').filter(|_| !line.starts_with('.')) {
            let (prerequisites, recipe) = rest.split_once(';').unwrap_or((rest, ""));
            rules.push(Rule {
                targets: targets.split_whitespace().collect(),
                prerequisites,
                recipe: vec![recipe],
            });
        }
    }

    let is_target = |word: &&str| rules.iter().any(|rule| rule.targets.contains(word));
    let mut wanted = Vec::from_iter(arguments.iter().map(String::as_str).filter(is_target));
    if wanted.is_empty() {
        wanted.extend(rules.first().and_then(|rule| rule.targets.first()));
    }
    let (mut seen, mut lines) = (HashSet::new(), Vec::new());
    while let Some(target) = wanted.pop() {
        if seen.insert(target) {
            for rule in rules.iter().filter(|rule| rule.targets.contains(&target)) {
                wanted.extend(rule.prerequisites.split_whitespace());
                let all = expanded(rule.prerequisites, &variables);
                let first = all.split_whitespace().next().unwrap_or_default();
                let in_rule =
                    |line: &&str| line.replace("$<", first).replace("$^", &all).replace("$@", target);
                lines.extend(rule.recipe.iter().map(|line| expanded(&in_rule(line), &variables)));
            }
        }
    }
    lines
}

/// Variables are replaced once, and not within each other's values.
fn expanded(line: &str, variables: &[(&str, &str)]) -> String {
    let mut pieces = line.trim_start_matches(['\t', ' ', '@', '-', '+']).split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let reference = piece.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
        let value = |(name, rest)| Some((variables.iter().rfind(|(known, _)| *known == name)?.1, rest));
        match reference.and_then(value) {
            Some((value, rest)) => expanded.extend([value, rest]),
            // The shell would take `$(NAME)` for a command.
            None => match reference.filter(|(name, _)| !name.contains(' ')) {
                Some((name, rest)) => expanded.extend(["${", name, "}", rest]),
                None => expanded.extend(["$", piece]),
            },
        }
    }
    expanded.replace("$$", "$")
}
