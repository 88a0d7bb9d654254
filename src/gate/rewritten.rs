//! Notices a gate that overwrites what its tests expect, as `jest --updateSnapshot` does. Such tests cannot fail.

use std::collections::HashSet;
use std::time::SystemTime;

use rayon::prelude::*;

use super::{Checkout, GatePlan};
use crate::ecosystem::outline::words_of;
use crate::ecosystem::{self, FileRole, LARGEST_TEXT, patterns, text_of};
use crate::finding::Result;
use crate::git::{File, Snapshot};
use crate::{files, text};

/// The tracked files of expected output from which the gate has taken or changed a line since `start`. It may add the
/// snapshot of a new test. In a source file, only an inline snapshot counts, since a gate may format its tests.
pub fn expectations(plan: &GatePlan, checkout: &Checkout, start: SystemTime) -> Result<Vec<String>> {
    if !plan.may_write_files() {
        return Ok(Vec::new());
    }
    let (tracked, top) = (checkout.files(), checkout.directory());
    let is_written = |file: &File| {
        top.join(&file.path)
            .symlink_metadata()
            .and_then(|meta| meta.modified())
            .is_ok_and(|time| time >= start)
    };
    let written: Vec<File> = possible_tests(tracked)?.into_par_iter().filter(is_written).collect();
    let mut rewritten = Vec::new();
    for file in written.into_iter().filter(|file| ecosystem::role(&file.path) == Some(FileRole::Test)) {
        let (path, on_disk) = (&file.path, top.join(&file.path));
        let Ok(now) = files::read_at_most(&on_disk, LARGEST_TEXT) else { continue };
        let (before, now) = (text_of(tracked, path)?, text::decode(&now));
        let is_output = patterns::regex(r"snap | golden | expected | approved | \.ambr$").is_match(path);
        let has_lost = if is_output {
            let lines = HashSet::<&str>::from_iter(now.lines());
            before.lines().any(|line| !lines.contains(line))
        } else {
            let inline = patterns::regex(r"(?:InlineSnapshot|\bsnapshot)\(\s*(?:`([^`]*)|([^`\s)][^)]*))");
            let kept =
                HashSet::<Vec<&str>>::from_iter(inline.find_iter(&now).map(|found| words_of(found.as_str())));
            inline.find_iter(&before).any(|found| !kept.contains(&words_of(found.as_str())))
        };
        rewritten.extend(has_lost.then_some(file.path));
    }
    Ok(rewritten)
}

fn possible_tests(files: &Snapshot) -> Result<Vec<File>> {
    let words = ["test", "spec", "snap", "golden", "expected", "approved"];
    files.files(|_| true, |path| words.iter().any(|word| path.contains(word)))
}
