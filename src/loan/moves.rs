//! Where each of the user's paths lies in a checkout.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Pairs of a folder and what stands for it, longest first. A pair of equal folders exempts that folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.0.retain(|(other, _)| other != from);
        self.0.push((from.to_owned(), to.to_owned()));
        self.0.sort_by_key(|(from, _)| std::cmp::Reverse(from.as_os_str().len()));
    }

    /// Has what `earlier` moved go on to where these moves lead, for a checkout of a checkout.
    pub fn follow(&mut self, earlier: &Moves) {
        for (from, to) in earlier.0.iter().filter(|(from, to)| from != to) {
            self.add(from, &self.of(to).unwrap_or(to.clone()));
        }
    }

    /// `None` if the path stays where it is.
    pub fn of(&self, path: &Path) -> Option<PathBuf> {
        let find = |path: &Path| {
            let (from, to) = self.0.iter().find(|(from, _)| path.starts_with(from))?;
            Some(normalise(&to.join(path.strip_prefix(from).ok()?)))
        };
        if path.is_relative() {
            return None;
        }
        let path = normalise(path);
        find(&path).or_else(|| find(&path.canonicalize().ok()?)).filter(|moved| *moved != path)
    }

    /// Replaces whole paths only: a move of `/a/shop` leaves `/a/shop2` and `/b/a/shop` alone.
    pub fn in_text(&self, text: &str) -> String {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_.+@~".contains(c);
        let (mut moved, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices('/') {
            if at < done || text[..at].ends_with(is_in_name) {
                continue;
            }
            let found = self.0.iter().find_map(|(from, to)| {
                let rest = text[at..].strip_prefix(from.to_str()?)?;
                (!rest.starts_with(is_in_name)).then_some((rest, to.to_str()?))
            });
            if let Some((rest, to)) = found {
                moved.extend([&text[done..at], to]);
                done = text.len() - rest.len();
            }
        }
        moved + &text[done..]
    }
}

/// Removes `.` and `..` without asking the file system.
pub fn normalise(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            part => plain.push(part),
        }
    }
    plain
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn only_whole_paths_move_and_only_once(quote in "['\" :=\n]", rest in "(/[a-zé]{1,4}){0,3}", more in "[a-z.-]") {
        let mut moves = Moves::default();
        moves.add(Path::new("/a/shop"), Path::new("/a/shop/tree"));
        moves.add(Path::new("/a/shop/tree"), Path::new("/a/shop/tree"));
        let others = format!("{quote}/a/shop{more}{rest}{quote}/{more}/a/shop");
        let moved = moves.in_text(&format!("{quote}/a/shop/x{rest}{others}"));
        proptest::prop_assert_eq!(&moved, &format!("{quote}/a/shop/tree/x{rest}{others}"));
        proptest::prop_assert_eq!(moves.in_text(&moved), moved);
    }
}
