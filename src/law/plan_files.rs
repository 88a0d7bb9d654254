//! A plan, which says in a person's own words what to build: one file, or a folder of them.

use std::path::Path;

use super::{disk, document};
use crate::finding::Result;

/// The regular files that are not hidden, in the order in which they are to be done.
pub fn names_in(folder: &Path) -> std::io::Result<Vec<String>> {
    let files = std::fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let names = files.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names = Vec::from_iter(names.filter(|name| !name.starts_with('.')));
    names.sort_by_cached_key(|name| natural_key(name));
    Ok(names)
}

/// All that the plan says, without front matter.
pub fn words(path: &Path) -> Result<String> {
    let files = match names_in(path) {
        Ok(names) => names.iter().map(|name| path.join(name)).collect(),
        Err(_) => vec![path.to_owned()],
    };
    let body = |file: &Path| Ok(document::front_matter(&disk::read_small(file)?).1.trim().to_owned());
    Ok(files.iter().map(|file| body(file)).collect::<Result<Vec<_>>>()?.join("\n\n"))
}

/// Runs of digits compare as numbers, so `2-x` comes before `10-x`.
fn natural_key(name: &str) -> (Vec<(usize, Vec<u8>)>, String) {
    let lower = name.to_lowercase();
    let part = |run: &[u8]| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run.to_vec());
        }
        let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (digits.len(), digits)
    };
    (
        lower.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(part).collect(),
        name.to_owned(),
    )
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn numbers_in_names_sort_by_value(stem in "[a-zé]{0,3}", a: u64, b: u64, zeros in "0{0,3}") {
        let order = natural_key(&format!("{stem}{zeros}{a}-z.md")).cmp(&natural_key(&format!("{stem}{b}-A.md")));
        proptest::prop_assert_eq!(order, a.cmp(&b).then(std::cmp::Ordering::Greater));
    }
}
