//! What an intent is about besides code. This is a guess from its words: a wrong one shows in the proposal, where
//! the Planner can mend it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::{ecosystem, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Docs,
    Dependencies,
    Release,
    Ci,
    /// The settings of tests, linters and type checkers.
    Gate,
}

#[derive(Debug, Default)]
pub struct Topics {
    pub all: BTreeSet<Topic>,
    /// The work is on docs or CI alone.
    pub spares_code: bool,
    /// The test runners and linters that it names.
    pub tools: Vec<String>,
}

/// Each pattern sees the intent's first line in lower case, with a tool's name replaced by `<tool>`, and that of
/// another of the project's dependencies by `<package>`.
macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| text::regex(&format!("(?x){}", $pattern)));)*
    };
}

const DOCUMENT: &str = r"(docs?|documentation|readme|change\ ?log|release\ notes|faq|guides?|tutorials?|contributing|licen[sc]e)(\.\w+)?";
const VERSION: &str = r"v?\d+\.\d+[\w.-]*";

patterns! {
    // The type and the scope of a conventional commit, or any other label before a colon.
    LABEL = r"^\W*([\w-]+)(?:\(([^)]*)\))?!?:\s*";
    DOCS = format!(r"\b({DOCUMENT}|^add\ \w+\.md|code\ of\ conduct|document\w*|typos?|spelling|grammar|wording|examples?|copyright|badges?|translat\w+|instructions)\b");
    // In "the README parser", the document is not what changes.
    EDITS_A_DOCUMENT = format!(
        r"^(document|proofread)\b | ^((update|fix|improve|add|write|rewrite|clarify|correct|edit|expand|revise|explain|describe
        |mention|note|tweak|polish|refresh|translate|reword|tidy|remove|delete)\b.*\b)?{DOCUMENT}
        (\W*$ | \s+(for|on|about|of|to|in|that|how|(section|page|entry|link|example|file|typo|update)s?)\b)"
    );
    DOCS_IN_CODE = r"\b(doc\ ?strings?|(js|ts|go|java|rust|k)docs?|comments?|help\ (text|message)s?)\b";
    // Such words show that "upgrade", "workflow" or "docs" is something in the product.
    ABOUT_THE_PRODUCT = r"\b(dialog|screen|menu|button|modal|endpoint|users|sign-?up|chat|payment|password|crash(es)?)\b
        | ^document\ \w+\ (fails|breaks|is)\b";
    // What the work must not touch, or only goes by.
    ASIDE = r"\b(do\ not|don['’]t|never|without|leave|no\ new|per|according\ to|introduced\ in|since)\b[^,;]*?(\.\s|[,;]|$)
        | \b(dependency\ injection|(circular|cyclic)\ dependenc\w+)";
    NEXT_CLAUSE = r"\s(and|with|then|plus|&|\+)\s | [,;] | \.\s";
    DEPENDENCIES = format!(
        r"\b(deps?|(dev|peer)?dependenc(y|ies)|requirements|lock\ ?files?|msrv|toolchain|sdist|packaging|classifiers|cve-\d+)\b
        | ^(bump|upgrade|downgrade|pin|unpin|install|uninstall)\b | ^(update|require)\b.*(\b{VERSION}|\bv\d+\b|\bto\ \d+\b|\blatest\b|\bpackages\b)
        | ^(add|remove|drop|replace|update)\b.*\b(package|crate|gem|library)$ | <tool>\ v?\d
        | ^(npm|pnpm|yarn|cargo|go|bundle|uv|poetry)\ (audit|update|upgrade|mod|get|lock|dedupe)\b
        | \b(instead\ of|migrate\ to|vulnerabilit\w+\ in)\ <package>
        | ^(update|remove|drop|replace|migrate|switch)\ (from\ |off\ )?(<tool>|<package>|\w+\.\w+/\S+)(\W*$|\ (to|with|for|from|and)\b)"
    );
    // Such work changes the manifest, the versions that CI tries, and the code that served the old one.
    PLATFORM = r"\b(drop|add|support|test|require|bump|use|upgrade|update|remove)\w*\b.*\b(python|py|node(\.?js)?|go|golang|rust|ruby|php|java|jdk)[\ @v]*\d[\d.x+]*
        (\W*$ | [,/] | \s+(support|compat\w*|and|or|to|in|on|from|as|for)\b)";
    RELEASE = format!(
        r"^([\w-]+[-@])?{VERSION}$ | \b(release[sd]?|prepare|publish|version|tag)\b.*\b{VERSION} | \b{VERSION}\b.*\brelease\b
        | \b(bump|raise|increase|update)\ (the\ )?version\b | \bversion\ (bump|packages)\b
        | \b(a|new|next|prepare|cut|prepare\ (for\ )?the)\ release\W*$ | ^release$"
    );
    CI = r"\b(ci|gha|(github|gh)[\ -](actions?|workflows?)|dependabot|renovate|codecov|codeql|travis|circleci|appveyor|jenkinsfile)\b
        | \bactions/[\w-]+\ v?\d | ^update\ dev\ dependencies$ | ^add\ (a\ )?workflow\b
        | \b(release|nightly|publish(ing)?|tests?|build|deploy|lint)\ workflows?\b
        | \b(bump|update|upgrade|pin)\ ([\w-]+/[\w./-]+\ (from|to|action|digest)\b|(the\ |all\ )?(workflows|actions)\b)";
    // "The test fails in CI" is about the test.
    FAILS_IN_CI = r"\b(fail|flak|crash|break|brok|hang|time|when)\w*\b.*\b(in|on|under)\ (the\ )?ci\b";
    // The work mends what the gate has found.
    OBEYS_THE_GATE = r"^(fix|resolve|address)\b.*\b(flaky|warnings|errors|violations)\b";
    GATE = r"(<tool>|\b(lint\w*|tests?|build|coverage|format\w*|type\ ?check\w*))[\ -](config\w*|settings?|rules?|set-?up|scripts?|commands?|runners?|hooks?|thresholds?)\b
        | (<tool>|\blinter\b).*\b(rules?|presets?|config\w*|settings)\b | \bstrict\ (typescript|type\ check)
        | \b(enable|disable|configure|set|tighten|relax|switch|migrate|replace|adopt|turn\ o(n|ff))\b.*(<tool>|\blint)
        | \b(add|use|drop|remove)\ (<tool>|a\ linter)(\W*$|\ (for|to|as|instead)\b) | \b(tsconfig|pre-commit|makefile|tox|nox|change\ the\ gate)\b";
}

impl Topics {
    /// `packages` are the names of the project's dependencies, in lower case.
    pub fn of(intent: &str, packages: &BTreeSet<String>) -> Self {
        let title = intent.trim().lines().next().unwrap_or_default().to_lowercase().replace('`', "");
        let (mut words, mut tools) = (Vec::new(), Vec::new());
        for word in title.split_whitespace().filter(|word| !word.starts_with("(#")) {
            let bare = word.trim_end_matches(['.', ',', ';']);
            if ecosystem::is_checking_tool(bare) {
                tools.push(bare.to_owned());
                words.push(word.replacen(bare, "<tool>", 1));
            } else if packages.contains(bare) && !words.is_empty() {
                words.push(word.replacen(bare, "<package>", 1));
            } else {
                words.push(word.to_owned());
            }
        }
        let title = words.join(" ");
        let label = LABEL.captures(&title);
        let part = |index| label.as_ref().and_then(|found| found.get(index)).map_or("", |part| part.as_str());
        let (rest, labels) = (title[part(0).len()..].trim_end_matches('.'), [part(1), part(2)]);
        let is_labelled = |names: &str| labels.iter().any(|label| text::has_word(names, label));

        let of_label = labels.into_iter().filter(|label| ecosystem::is_checking_tool(label));
        let is_labelled_by_tool = part(1) == "chore" && of_label.clone().next().is_some();
        tools.extend(of_label.map(str::to_owned));

        let rest = ASIDE.replace_all(rest, "");
        let rest = rest.trim_end_matches([' ', ',', ';', '.']);
        let says = |pattern: &Regex| pattern.is_match(rest) && !ABOUT_THE_PRODUCT.is_match(rest);

        let mut clauses = NEXT_CLAUSE.split(rest).map(str::trim).filter(|clause| !clause.is_empty());
        let edits_only_documents = !is_labelled("feat refactor perf test build ci release deps")
            && !ABOUT_THE_PRODUCT.is_match(rest)
            && clauses.next().is_some_and(|first| EDITS_A_DOCUMENT.is_match(first))
            && clauses.all(|clause| DOCS.is_match(clause) || !starts_other_work(clause));
        // The docs may describe the linter or a workflow, and the work then changes neither.
        let is_docs = text::has_word("doc docs readme", part(1)) || edits_only_documents;
        let is_platform = says(&PLATFORM);
        let is_dependencies = is_labelled("deps deps-dev");
        let is_build = is_labelled("build") && !is_dependencies;
        let found = [
            (Topic::Docs, is_labelled("doc docs readme") || DOCS.is_match(rest)),
            (Topic::Dependencies, is_dependencies || is_build || is_platform || says(&DEPENDENCIES)),
            (Topic::Release, is_labelled("release") || says(&RELEASE)),
            (Topic::Ci, is_labelled("ci gha") || is_platform || (says(&CI) && !FAILS_IN_CI.is_match(rest))),
            (
                Topic::Gate,
                (is_build || is_labelled("lint") || part(1) == "dev" || is_labelled_by_tool)
                    || (is_platform || (says(&GATE) && !OBEYS_THE_GATE.is_match(rest))),
            ),
        ];
        let is_kept = |topic: &Topic| !is_docs || !matches!(topic, Topic::Ci | Topic::Gate);
        let all = found.into_iter().filter_map(|(topic, is_found)| is_found.then_some(topic));
        let all = BTreeSet::from_iter(all.filter(is_kept));
        let is_ci = text::has_word("ci gha", part(1)) && !all.contains(&Topic::Gate);
        let is_docs = is_docs && !DOCS_IN_CODE.is_match(rest) && !all.contains(&Topic::Release);
        Self { all, spares_code: is_docs || is_ci, tools }
    }
}

/// As "fix the total" does after "Update the README and", and "the options" does not.
fn starts_other_work(clause: &str) -> bool {
    let verbs = "add change fix implement make refactor remove rename support update";
    clause.split(' ').next().is_some_and(|word| text::has_word(verbs, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intent_has_the_topics_that_it_is_about() {
        for (intent, expected) in [
            ("Update the README", "Docs alone"),
            ("docs(api): explain retries", "Docs alone"),
            ("Fix typos in the docs and the changelog.", "Docs alone"),
            ("Document the fee", "Docs alone"),
            ("docs: clarify the jsdocs", "Docs"),
            ("Add a dark theme with docs", "Docs"),
            ("Update the README and fix the total", "Docs"),
            ("Fix the README parser", "Docs"),
            ("Upgrade vitest to the latest version", "Dependencies"),
            ("chore(deps): update all non-major dependencies (#312)", "Dependencies"),
            ("Bump codecov/codecov-action from 5.5.2 to 6.0.0", "Dependencies Ci"),
            ("Replace moment with dayjs", "Dependencies"),
            ("Update the moment of payment", ""),
            ("Drop Python 3.9", "Dependencies Ci Gate"),
            ("chore(release): v1.0.1", "Release"),
            ("Prepare v7.0.4.", "Release"),
            ("ci: cache the build", "Ci alone"),
            ("Enable the no-shadow rule in eslint", "Gate"),
            ("Change the test script to use vitest", "Gate"),
            ("Modernize tox", "Gate"),
            ("build(deps): bump lodash from 4.17.20 to 4.17.21", "Dependencies"),
            ("Fix the total, do not change CI", ""),
            ("Fix the total. Don't touch the eslint config or CI", ""),
            ("Fix the total without adding dependencies", ""),
            ("docs: explain how to configure eslint", "Docs alone"),
            ("Add CI badge to the README", "Docs alone"),
            ("Remove outdated section from the README", "Docs alone"),
            ("Add SECURITY.md", "Docs"),
            ("Add rate limiting per the docs", ""),
            ("Add an endpoint that serves the docs", "Docs"),
            ("Fix the eslint warnings from the no-unused-vars rule", ""),
            ("Add tests for the Python 3 parser", ""),
            ("Disable colours when running in CI", ""),
            ("Upgrade users to the premium plan", ""),
            ("Fix circular dependency between cart and api", ""),
            ("Fix the overflow introduced in version 1.2", ""),
            ("go mod tidy", "Dependencies"),
            ("Use dayjs instead of moment", "Dependencies"),
            ("Set ruff line length to 100", "Gate"),
            ("fix(dev): reload the page", ""),
            ("Fix the test that fails in CI", ""),
            ("Fix the lint errors", ""),
            ("Make the tests pass", ""),
            ("Add pytest tests for the cart", ""),
            ("Release the lock after a timeout", ""),
            ("Add an upgrade button to the approval workflow", ""),
            ("Use dependency injection in the pipeline", ""),
        ] {
            let topics = Topics::of(intent, &["moment".to_owned()].into());
            let names = topics.all.iter().map(|topic| format!("{topic:?}"));
            let names = Vec::from_iter(names.chain(topics.spares_code.then(|| "alone".to_owned())));
            assert_eq!(names.join(" "), expected, "{intent}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn code_is_spared_only_for_a_topic(intent in r"(\PC|docs|ci|[:() ]|readme){0,12}") {
            let topics = Topics::of(&intent, &BTreeSet::new());
            proptest::prop_assert!(!topics.spares_code || !topics.all.is_empty());
        }
    }
}
