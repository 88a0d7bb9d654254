//! The variables and options that a command line sets.

/// Each `NAME=value`, `--name=value` and `--name value` among `words`, and inside a word that is a command itself.
pub fn variables(words: &[String]) -> Vec<(String, String)> {
    /// As in `--harness-command 'sh -c "agent --token …"'`.
    const DEEPEST: usize = 3;
    let mut variables = Vec::new();
    collect(words, DEEPEST, &mut variables);
    variables
}

fn collect(words: &[String], depth: usize, variables: &mut Vec<(String, String)>) {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    for (index, word) in words.iter().enumerate() {
        let assignment = word.split_once('=').filter(|(name, _)| is_name(name));
        let option = || {
            let value =
                words.get(index + 1).filter(|next| word.starts_with("--") && !next.starts_with('-'))?;
            // The words may be prose, as in the intent "Add a --token option".
            let is_prose = value.len() < 16 && !value.contains(|c: char| c.is_ascii_digit());
            (!is_prose).then_some((word.as_str(), value.as_str()))
        };
        // `--skill-key` and `--sort-key` name no secret, so for an option `key` alone is not enough.
        let is_other_key = |name: &str| {
            name.strip_suffix("-key").is_some_and(|start| {
                !["-", "api", "access", "secret", "private", "license"].iter().any(|end| start.ends_with(end))
            })
        };
        // A value with spaces is more likely the rest of a command, which is split below.
        let pair =
            assignment.or_else(option).filter(|(name, value)| !is_other_key(name) && !value.contains(' '));
        variables.extend(pair.map(|(name, value)| (name.to_owned(), value.trim_end_matches(';').to_owned())));
        if depth > 0 && word.contains(char::is_whitespace) {
            let split = |command: &str| {
                shlex::split(command)
                    .unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect())
            };
            collect(&split(word), depth - 1, variables);
            if let Some((_, command)) = assignment {
                collect(&split(command), depth - 1, variables);
            }
        }
    }
}
