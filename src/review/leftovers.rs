//! New files that were only of use while the work went on.

use std::collections::HashSet;

use super::work::{Edited, Work};
use crate::ecosystem;
use crate::ecosystem::outline::words;
use crate::file_path::{ending, file_name, folder_of, join, stem};
use crate::finding::{Code, Finding, Result};
use crate::text::{Words, has_word};

const BACKUP_ENDINGS: Words = "bak backup orig rej old swp swo tmp";
const LITTER: Words =
    ".DS_Store Thumbs.db nohup.out debug.log output.log test_output.txt npm-debug.log yarn-error.log";
/// After the name of a file that is there too, these make a copy of it.
const COPY_WORDS: Words = "old bak backup orig original copy fixed new v2";
/// A script that begins with one of these is scratch wherever it lies, unless something uses it.
const SCRATCH_WORDS: Words = "scratch tmp repro reproduce untitled";
/// These only at the top of the repository. Elsewhere they name modules.
const SCRATCH_WORDS_AT_THE_TOP: Words = "debug temp try quick fix foo";
const SCRIPT_ENDINGS: Words = "py js mjs cjs ts sh rb php";

pub fn find(work: &Work) -> Result<Vec<Finding>> {
    let mentioned = std::cell::LazyCell::new(|| {
        let others = work.files.iter().filter(|file| !is_named_like_scratch(file.path));
        let names = others
            .flat_map(Edited::new_text)
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
        HashSet::<&str>::from_iter(names)
    });
    let mut findings = Vec::new();
    for Edited { path, .. } in work.files.iter().filter(|file| file.is_added) {
        let name = file_name(path);
        let what = if has_word(LITTER, name) {
            "something that a tool has left behind"
        } else if name.ends_with('~')
            || ending(path).is_some_and(|it| has_word(BACKUP_ENDINGS, it))
            || is_a_copy(work, path)?
        {
            "a backup"
        } else if is_named_like_scratch(path) && !mentioned.contains(stem(path)) {
            "a scratch script"
        } else {
            continue;
        };
        if !ecosystem::is_test_data(path) && !path.split('/').any(ecosystem::is_installed_folder) {
            let message = format!("the change adds {path}, which looks like {what}");
            findings.push(
                Finding::new(Code::Leftover, message, "delete it, unless it is meant to stay")
                    .in_file(path)
                    .into_warning(),
            );
        }
    }
    Ok(findings)
}

/// Such as `cart_old.py` or `cart copy.js` beside the file that it was made from.
fn is_a_copy(work: &Work, path: &str) -> Result<bool> {
    let original = || {
        let (stem, ending) =
            file_name(path).rsplit_once('.').filter(|_| ecosystem::of_source(path).is_some())?;
        let (stem, last) = stem.rsplit_once(['_', '-', '.', ' '])?;
        has_word(COPY_WORDS, last).then(|| join(folder_of(path), &format!("{stem}.{ending}")))
    };
    let Some(original) = original() else { return Ok(false) };
    // A module such as `array_copy.rs` has other lines than its neighbour.
    let (theirs, ours) = (ecosystem::text_of(work.old, &original)?, ecosystem::text_of(work.new, path)?);
    let theirs = HashSet::<&str>::from_iter(theirs.lines());
    Ok(!theirs.is_empty()
        && 2 * ours.lines().filter(|line| theirs.contains(line)).count() >= ours.lines().count())
}

fn is_named_like_scratch(path: &str) -> bool {
    let first =
        words(file_name(path)).next().and_then(|(_, word)| word.split('_').next()).unwrap_or_default();
    let first = first.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
    ending(path).is_some_and(|it| has_word(SCRIPT_ENDINGS, it))
        && (has_word(SCRATCH_WORDS, &first)
            || (!path.contains('/') && has_word(SCRATCH_WORDS_AT_THE_TOP, &first)))
}
