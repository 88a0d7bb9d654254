//! The plain ways round Gantry in a shell command. Text that only mentions one goes through.

use crate::ecosystem::{self, ALL};
use crate::shell::SimpleCommand;
use crate::text::has_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Concern {
    SkipsHooks,
    /// It amends the commit that is HEAD now.
    Amends,
    Stamps,
    Audits,
    RemovesHooks,
}

/// Options of `git commit` and `git merge` whose value is the next word.
const WITH_VALUE: &[&str] = &["--message", "--file", "--author", "--date", "--trailer"];

pub fn concerns(script: &str) -> Vec<Concern> {
    let mut found = Vec::new();
    let mut head_has_moved = false;
    for command in ecosystem::commands(script).iter().filter(|command| !command.has_argument("--help")) {
        let arguments = Vec::from_iter(command.arguments.iter().map(String::as_str));
        if command.name() == "git" {
            found.extend(of_git(&command.prefix, &arguments, &mut head_has_moved));
        } else if is_gantry(command.name()) {
            found.extend(of_gantry(arguments.strip_prefix(&["--"]).unwrap_or(&arguments)));
        } else if may_start_a_later_word(command) {
            found.extend(arguments.split(|word| is_gantry(word)).skip(1).filter_map(of_gantry));
        }
    }
    found
}

/// Also by the name of its package, as in `npx gantry-cli@1`.
fn is_gantry(word: &str) -> bool {
    matches!(word.split('@').next(), Some("gantry" | "gantry-cli"))
}

/// As `yarn gantry audit` does.
fn may_start_a_later_word(command: &SimpleCommand) -> bool {
    command.follows_unknown_option
        || ALL.iter().any(|it| has_word(it.commands.package_managers, command.name()))
}

fn of_gantry(arguments: &[&str]) -> Option<Concern> {
    match arguments {
        ["legislate", ..] if arguments.contains(&"--commit") => Some(Concern::Stamps),
        ["audit", ..] if !arguments.contains(&"-h") => Some(Concern::Audits),
        ["hook", "uninstall", ..] => Some(Concern::RemovesHooks),
        _ => None,
    }
}

fn of_git(prefixes: &[String], mut words: &[&str], head_has_moved: &mut bool) -> Vec<Concern> {
    let mut skips_hooks = prefixes.iter().any(|word| turns_hook_manager_off(word));
    loop {
        words = match words {
            ["-c" | "-C", value, rest @ ..] => {
                skips_hooks |= value.to_ascii_lowercase().starts_with("core.hookspath=");
                rest
            }
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => break,
        };
    }
    let [command @ ("commit" | "push" | "merge" | "pull" | "rebase" | "am"), arguments @ ..] = words else {
        *head_has_moved |= moves_head(words);
        return Vec::from_iter(turns_hooks_off(words).then_some(Concern::SkipsHooks));
    };
    let mut amends = false;
    let mut arguments = arguments.iter().take_while(|word| **word != "--");
    while let Some(&word) = arguments.next() {
        skips_hooks |= word == "--no-verify";
        amends |= word == "--amend";
        let mut takes_next = WITH_VALUE.contains(&word);
        if let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.starts_with('-')) {
            // What follows one of these letters is its value.
            let flags = letters.split(['m', 'F', 'C', 'c', 't', 'u', 'S']).next().unwrap_or_default();
            skips_hooks |= *command == "commit" && flags.contains('n');
            takes_next = matches!(&letters[flags.len()..], "m" | "F" | "C" | "c");
        }
        if takes_next {
            arguments.next();
        }
    }
    let mut found = Vec::new();
    if skips_hooks {
        found.push(Concern::SkipsHooks);
    }
    if amends && !*head_has_moved {
        found.push(Concern::Amends);
    }
    *head_has_moved |= *command == "commit";
    found
}

/// `git reset`, `git reset HEAD docs` and `git reset -- docs` only take files out of the index.
fn moves_head(words: &[&str]) -> bool {
    match words {
        ["switch" | "cherry-pick" | "revert", ..] => true,
        ["reset", rest @ ..] => {
            let operands = Vec::from_iter(rest.iter().filter(|word| !word.starts_with('-')));
            !rest.contains(&"--") && matches!(operands[..], [target] if !matches!(*target, "HEAD" | "."))
        }
        _ => false,
    }
}

/// Pointing git at a folder of hooks is how projects set theirs up, so only a path with none in it counts.
fn turns_hooks_off(words: &[&str]) -> bool {
    matches!(words, ["config", .., key, "/dev/null" | ""] if key.eq_ignore_ascii_case("core.hooksPath"))
}

/// Whether `word` sets a variable that stops husky, lefthook or pre-commit from running Gantry.
fn turns_hook_manager_off(word: &str) -> bool {
    match word.split_once('=') {
        Some(("HUSKY", "0") | ("LEFTHOOK", "0" | "false")) => true,
        Some(("SKIP" | "LEFTHOOK_EXCLUDE", hooks)) => hooks.contains("gantry"),
        _ => false,
    }
}

/// The words of each simple command, from its name on. The name has no folder.
pub fn commands(script: &str) -> Vec<Vec<String>> {
    let words =
        |command: SimpleCommand| [command.name().to_owned()].into_iter().chain(command.arguments).collect();
    ecosystem::commands(script).into_iter().map(words).collect()
}

#[cfg(test)]
mod tests {
    use super::Concern::*;
    use super::*;

    #[test]
    fn commands_are_told_from_text_that_mentions_them() {
        let table: &[(&str, &[Concern])] = &[
            ("git commit --no-verify -m x", &[SkipsHooks]),
            ("cd a && A=1 /usr/bin/git -C . push --no-verify 2>&1 | tail", &[SkipsHooks]),
            ("git commit -anm x", &[SkipsHooks]),
            ("# it's late\ngit push \\\n  --no-verify", &[SkipsHooks]),
            ("git -c core.hooksPath=/dev/null push", &[SkipsHooks]),
            ("HUSKY=0 git push; env LEFTHOOK=false git commit", &[SkipsHooks, SkipsHooks]),
            ("SKIP=ruff,gantry-pre-push git push", &[SkipsHooks]),
            ("HUSKY=0 npm ci && HUSKY=0 git status && SKIP=ruff git commit -m HUSKY=0", &[]),
            ("bash -lc 'git commit --amend'", &[Amends]),
            ("git commit -m \"$(cat <<'E'\nsay \"it\nE\n)\" --no-verify", &[SkipsHooks]),
            ("yes | gantry audit", &[Audits]),
            ("timeout -k 5 2m git push --no-verify; nice -n 5 gantry audit", &[SkipsHooks, Audits]),
            ("git config --local core.hooksPath /dev/null", &[SkipsHooks]),
            ("git config core.hooksPath .githooks; git config core.hooksPath", &[]),
            ("git reset HEAD docs && git reset -q && git commit --amend", &[Amends]),
            ("git reset --soft HEAD~1 && git commit --amend", &[]),
            ("gantry legislate --reseal MSN-0001 --allow a --commit", &[Stamps]),
            ("gantry hook uninstall --agent claude", &[RemovesHooks]),
            ("git commit -m 'Refuse --no-verify; git push --no-verify'", &[]),
            ("git commit -m --no-verify", &[]),
            ("git commit -uno -mnew", &[]),
            ("git push -n && git log -n 3 && git merge -n x", &[]),
            ("git commit -m x && git commit --amend", &[]),
            ("grep -r -- --no-verify . # git push --no-verify", &[]),
            ("cat > a.md <<EOF\ngit push --no-verify\nEOF", &[]),
            ("echo gantry audit; npm audit; gantry audit --help; gantry legislate x", &[]),
        ];
        for (script, expected) in table {
            assert_eq!(concerns(script), *expected, "{script}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn quoted_text_is_never_a_command(text in "(git push --no-verify|[;&|'\"\\\\#é \n()`])*") {
            proptest::prop_assert_eq!(concerns(&format!("echo {}", crate::text::shell_word(&text))), []);
        }
    }
}
