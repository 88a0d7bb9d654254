//! The parts of an intent that name paths only to keep the work away from them.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// The paths must follow the verb directly. "Do not change the exports of a.ts" is about work on a.ts.
static PROHIBITION: LazyLock<Regex> = LazyLock::new(|| {
    let filler = r"(?:(?:the|any|anything|existing|files?|folder|code|tests?|in|under|inside)\s+)*";
    let path = format!(r"{filler}[^\s,;]*(?:/[^\s,;]*|\.[^\s,;.]+)(?: (?:file|folder|directory))?");
    let paths = format!(r"{path}(?:(?:,\s*|,?\s+(?:and|or|nor)\s+){path})*");
    let not = r"\b(?:(?:do|must|should|may|to)\s*(?:not|n['’]t)|never|without|avoid|no|no need to)\s+(?:(?:make|making)\s+)?(?:any\s+)?";
    let verb = r"(?:touch|chang|edit|modif|alter|updat|rewrit)[a-z]*";
    let change = format!(r"{verb}(?:\s+or\s+{verb})?(?:\s+to)?:?");
    let alone = r"(?:alone|untouched|unchanged|unmodified|as is|as it is|as they are)\b";
    let forms = [
        format!(r"{not}{change}(?:\s+[-*]\s+{path})+"),
        format!(r"{not}{change}\s+{paths}"),
        format!(r"\b(?:leave|leaving|keep|keeping)\s+{paths}\s+{alone}"),
        format!(r"\b(?:except(?: for)?|but not|stay out of|keep out of|hands off)\s+{paths}"),
        format!(r"{path}\s+(?:(?:must|should)\s+)?(?:stays?|remains?)\s+{alone}"),
        format!(r"{path}\s+(?:must|should|may)\s*(?:not|n['’]t|never)\s+be\s+{verb}"),
        format!(r"{path}\s+must\s+not\s+change\s*(?:[.,;!]|$)"),
        format!(r"{path}\s+is\s+(?:off[ -]limits|out of scope)"),
    ];
    text::regex(&format!("(?i){}", forms.join("|")))
});

pub struct Parted {
    /// The intent without its prohibitions.
    pub wanted: String,
    pub prohibited: String,
}

pub fn part(intent: &str) -> Parted {
    let (mut wanted, mut prohibited, mut end) = (String::new(), String::new(), 0);
    for found in PROHIBITION.find_iter(intent) {
        let before = &intent[end..found.start()];
        // "Change nothing except a.ts" and "do not touch anything except a.ts" ask for a.ts.
        let clause =
            before.rsplit([';', '\n']).next().unwrap_or_default().rsplit(". ").next().unwrap_or_default();
        let is_denial = |word: &str| {
            ["no", "not", "nothing", "never", "anything", "without"].contains(&word) || word.ends_with("n't")
        };
        let is_exception = found.as_str().to_lowercase().starts_with("except")
            && (clause.to_lowercase().split_whitespace().any(is_denial)
                || (end > 0 && before.trim_matches([' ', ',']).is_empty()));
        if is_exception {
            wanted += &intent[end..found.end()];
        } else {
            wanted += &format!("{before} ");
            prohibited += &format!("{} ", found.as_str());
        }
        end = found.end();
    }
    Parted { wanted: wanted + &intent[end..], prohibited }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_work_is_kept_from_is_prohibited() {
        for intent in [
            "Fix src/a.ts; do not touch src/b.ts",
            "Fix src/a.ts (don’t edit `src/b.ts`).",
            "Without changing src/b.ts, fix src/a.ts",
            "DO NOT MODIFY src/c.ts, src/d/ or the file b.ts. Fix src/a.ts.",
            "Fix src/a.ts and leave src/b.ts alone",
            "Fix src/a.ts with no changes to src/b.ts",
            "Fix src/a.ts but not src/b.ts",
            "Fix src/a.ts. src/b.ts must not be changed.",
            "Fix src/a.ts, src/b.ts stays as it is",
            "Do not touch:\n- src/c.ts\n- src/b.ts\n\nFix src/a.ts",
            "Do not touch src/b.ts, except src/a.ts",
            "Format src/a.ts and the rest except src/b.ts",
        ] {
            let Parted { wanted, prohibited } = part(intent);
            assert!(wanted.contains("a.ts") && !wanted.contains("b.ts"), "{intent}: {wanted}");
            assert!(prohibited.contains("b.ts") && !prohibited.contains("a.ts"), "{intent}: {prohibited}");
        }
        for intent in [
            "Do not change the exports of src/a.ts",
            "Do not touch anything outside src/a.ts",
            "Change nothing except src/a.ts",
            "src/a.ts should not change the total",
            "The total is not updated in src/a.ts",
            "The cart does not update in src/a.ts",
        ] {
            assert_eq!(part(intent).wanted, intent);
        }
    }
}
