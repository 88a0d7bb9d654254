//! What an agent's shell command asks of git and of Gantry. Text that only mentions a command goes through.

use crate::ecosystem::{self, ALL};
use crate::shell::SimpleCommand;
use crate::text::has_word;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Concern {
    SkipsHooks,
    /// It commits in place of the commits after the revision `kept`, as an amend or a squash does.
    Rewrites {
        entered: Vec<String>,
        kept: String,
    },
    MayApprove(GantryCall),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GantryCall {
    /// The folders that the shell has entered.
    pub entered: Vec<String>,
    pub arguments: Vec<String>,
    /// Gantry would get other arguments than these.
    pub is_expanded: bool,
}

pub struct Script<'t> {
    pub text: &'t str,
    pub commands: Vec<SimpleCommand>,
    pub git_calls: Vec<GitCall>,
}

/// Such as `git -C web commit -am Fix`.
#[derive(Default)]
pub struct GitCall {
    /// Its place among the script's commands.
    pub position: usize,
    pub entered: Vec<String>,
    pub name: String,
    /// Each with its value, if it takes one. `-am Fix` is the two options `-a` and `-m`.
    pub options: Vec<(String, String)>,
    pub operands: Vec<String>,
    has_separator: bool,
    sets_hooks_path: bool,
}

impl<'t> Script<'t> {
    pub fn parse(text: &'t str) -> Self {
        let mut commands = ecosystem::commands(text);
        commands.retain(|command| !command.has_argument("--help"));
        let calls = commands.iter().enumerate().filter(|(_, command)| command.name() == "git");
        Self {
            text,
            git_calls: calls.map(|(position, command)| GitCall::of(position, command)).collect(),
            commands,
        }
    }

    pub fn git_calls_before(&self, call: &GitCall) -> impl Iterator<Item = &GitCall> + Clone {
        self.git_calls.iter().filter(|it| it.position < call.position)
    }

    /// The folders that each command has entered.
    pub fn folders(&self) -> impl Iterator<Item = &[String]> {
        let of_git = self.git_calls.iter().map(|call| &call.entered[..]);
        self.commands
            .iter()
            .map(|command| &command.folders[..])
            .chain(of_git)
            .filter(|entered| !entered.is_empty())
    }

    pub fn concerns(&self) -> Vec<Concern> {
        let mut found = Vec::new();
        // What HEAD will be, as long as that is one of the commits that it has now.
        let mut head = Some("HEAD".to_owned());
        for call in &self.git_calls {
            let turns_manager_off =
                self.commands[call.position].prefix.iter().any(|word| turns_hook_manager_off(word));
            let skips = call.sets_hooks_path
                || turns_manager_off
                || call.has("--no-verify")
                || (call.name == "commit" && call.has("-n"));
            if (skips && has_word("commit push merge pull rebase am", &call.name)) || call.turns_hooks_off() {
                found.push(Concern::SkipsHooks);
            }
            if let Some(head) =
                head.as_ref().filter(|head| call.name == "commit" && (call.has("--amend") || *head != "HEAD"))
            {
                let kept = if call.has("--amend") { format!("{head}~") } else { head.clone() };
                found.push(Concern::Rewrites { entered: call.entered.clone(), kept });
            }
            head = call.head_after(head);
        }
        for command in &self.commands {
            let arguments = gantry_arguments(command).filter(|arguments| may_approve(arguments));
            found.extend(arguments.map(|arguments| {
                let (entered, is_expanded) = (command.folders.clone(), command.is_expanded);
                Concern::MayApprove(GantryCall { entered, arguments: arguments.to_vec(), is_expanded })
            }));
        }
        found
    }
}

/// `None` unless the command starts Gantry.
pub fn gantry_arguments(command: &SimpleCommand) -> Option<&[String]> {
    let arguments = if is_gantry(command.name()) {
        &command.arguments[..]
    } else {
        let named = command.arguments.iter().rposition(|word| is_gantry(word));
        &command.arguments[named.filter(|_| may_start_a_later_word(command))? + 1..]
    };
    Some(if arguments.first().is_some_and(|word| word == "--") { &arguments[1..] } else { arguments })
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

/// Only the command line itself knows for certain. This spares asking it about the others.
fn may_approve(arguments: &[String]) -> bool {
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["legislate", ..] => arguments.iter().any(|word| word == "--commit"),
        ["audit", ..] | ["hook", "uninstall", ..] | ["mission", "renumber", ..] => true,
        _ => false,
    }
}

impl GitCall {
    fn of(position: usize, command: &SimpleCommand) -> Self {
        /// Options of `git commit`, `git merge` and `git push` whose value is the next word.
        const WITH_VALUE: &str = "-m -F -C -c -o --message --file --author --date --trailer --push-option";
        let mut call = Self { position, entered: command.folders.clone(), ..Self::default() };
        let mut words = command.arguments.iter().cloned();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-C" => call.entered.extend(words.next()),
                "-c" => {
                    let setting = words.next().unwrap_or_default().to_ascii_lowercase();
                    call.sets_hooks_path |= setting.starts_with("core.hookspath=");
                }
                option if option.starts_with('-') => {}
                _ => {
                    call.name = word;
                    break;
                }
            }
        }
        let takes_value =
            |option: &str| has_word(WITH_VALUE, option) && (option != "-o" || call.name == "push");
        while let Some(word) = words.next() {
            if call.has_separator || !word.starts_with('-') || word == "-" {
                call.operands.push(word);
            } else if word == "--" {
                call.has_separator = true;
            } else if word.starts_with("--") {
                let (name, value) =
                    word.split_once('=').map_or((&*word, None), |(name, it)| (name, Some(it.to_owned())));
                let value = value.or_else(|| takes_value(name).then(|| words.next()).flatten());
                call.options.push((name.to_owned(), value.unwrap_or_default()));
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    // What follows one of these letters is its value.
                    let ends_the_word =
                        takes_value(&name) || (call.name == "commit" && "tuS".contains(letter));
                    let value = match rest {
                        "" if takes_value(&name) => words.next().unwrap_or_default(),
                        _ if ends_the_word => rest.to_owned(),
                        _ => String::new(),
                    };
                    call.options.push((name, value));
                    if ends_the_word {
                        break;
                    }
                }
            }
        }
        call
    }

    /// Whether it has one of these options.
    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |(name, _)| has_word(names, name)).map(|(_, value)| value.as_str())
    }

    /// `git reset`, `git reset HEAD docs` and `git reset -- docs` only take files out of the index.
    fn head_after(&self, head: Option<String>) -> Option<String> {
        match (self.name.as_str(), &self.operands[..]) {
            ("commit" | "switch" | "cherry-pick" | "revert", _) => None,
            ("reset", [target]) if !self.has_separator && !matches!(target.as_str(), "HEAD" | ".") => {
                head.filter(|head| head == "HEAD" && !self.has("--hard")).map(|_| target.clone())
            }
            _ => head,
        }
    }

    /// Pointing git at a folder of hooks is how projects set theirs up, so only a path with none in it counts.
    fn turns_hooks_off(&self) -> bool {
        let is_off = |key: &str, path: &str| {
            key.eq_ignore_ascii_case("core.hooksPath") && matches!(path, "/dev/null" | "")
        };
        self.name == "config" && matches!(&self.operands[..], [.., key, path] if is_off(key, path))
    }
}

/// Whether `word` sets a variable that stops husky, lefthook or pre-commit from running Gantry.
fn turns_hook_manager_off(word: &str) -> bool {
    match word.split_once('=') {
        Some(("HUSKY", "0") | ("LEFTHOOK", "0" | "false")) => true,
        Some(("SKIP" | "LEFTHOOK_EXCLUDE", hooks)) => hooks.contains("gantry"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    #[derive(Debug, PartialEq)]
    enum Kind {
        SkipsHooks,
        Rewrites,
        MayApprove,
    }

    fn concerns(text: &str) -> Vec<Kind> {
        let kind = |concern| match concern {
            Concern::SkipsHooks => SkipsHooks,
            Concern::Rewrites { .. } => Rewrites,
            Concern::MayApprove(_) => MayApprove,
        };
        Script::parse(text).concerns().into_iter().map(kind).collect()
    }

    #[test]
    fn commands_are_told_from_text_that_mentions_them() {
        let table: &[(&str, &[Kind])] = &[
            ("git commit --no-verify -m x", &[SkipsHooks]),
            ("cd a && A=1 /usr/bin/git -C . push --no-verify 2>&1 | tail", &[SkipsHooks]),
            ("git commit -anm x", &[SkipsHooks]),
            ("# it's late\ngit push \\\n  --no-verify", &[SkipsHooks]),
            ("git -c core.hooksPath=/dev/null push", &[SkipsHooks]),
            ("HUSKY=0 git push; env LEFTHOOK=false git commit", &[SkipsHooks, SkipsHooks]),
            ("SKIP=ruff,gantry-pre-push git push", &[SkipsHooks]),
            ("HUSKY=0 npm ci && HUSKY=0 git status && SKIP=ruff git commit -m HUSKY=0", &[]),
            ("bash -lc 'git commit --amend'", &[Rewrites]),
            ("git commit -m \"$(cat <<'E'\nsay \"it\nE\n)\" --no-verify", &[SkipsHooks]),
            ("yes | gantry audit", &[MayApprove]),
            ("timeout -k 5 2m git push --no-verify; nice -n 5 gantry audit", &[SkipsHooks, MayApprove]),
            ("git config --local core.hooksPath /dev/null", &[SkipsHooks]),
            ("git config core.hooksPath .githooks; git config core.hooksPath", &[]),
            ("git reset HEAD docs && git reset -q && git commit --amend", &[Rewrites]),
            ("git reset --soft HEAD~1 && git commit --amend", &[Rewrites]),
            ("git reset --hard main && git commit -am Other", &[]),
            ("gantry legislate --reseal MSN-0001 --allow a --commit", &[MayApprove]),
            ("gantry hook uninstall --agent claude", &[MayApprove]),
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
