//! Enough of a makefile to tell which commands a target runs.

use std::collections::HashSet;

struct Rule<'t> {
    targets: Vec<&'t str>,
    prerequisites: &'t str,
    recipe: Vec<&'t str>,
}

/// The recipe lines of the targets among `arguments`, or else of the first target, with their prerequisites'.
pub fn recipes(makefile: &str, arguments: &[String]) -> Vec<String> {
    let makefile = makefile.replace("\\\n", " ");
    let (mut rules, mut variables) = (Vec::<Rule>::new(), Vec::new());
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
                lines.extend(rule.recipe.iter().map(|line| expanded(line, &variables)));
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
            None => expanded.extend(["$", piece]),
        }
    }
    expanded
}
