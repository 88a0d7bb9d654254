//! The `.env` files of a checkout, whose values are secrets.

use std::path::Path;

use super::Repo;
use crate::secrets::{self, Suspicion};
use crate::{files, os, text};

const NAMES: [&str; 5] = [".env", ".env.*", "*.env", ".envrc", ".dev.vars"];
/// A tracked file with one of these words in its name holds placeholders.
const EXAMPLES: &str = "example examples sample template tpl dist defaults";
/// In bytes. A larger file of such a name holds something other than variables.
const LARGEST: u64 = 1 << 20;

impl Repo {
    /// Has the values of the work tree's `.env` files masked from now on, and in a linked work tree or a run's
    /// checkout those of the main one too. This takes about as long as `git status`, so the agents' hooks do without it before an edit.
    pub fn learn_secrets(&self) {
        self.learn_own_secrets();
        if self.git_dir != self.common_dir
            && self.common_dir.ends_with(".git")
            && let Some(Ok(main)) = self.common_dir.parent().map(Repo::open)
        {
            main.learn_own_secrets();
        }
        let owner = self.root.as_deref().and_then(|root| super::OwnRepository::at(root).owner());
        if let Some(Ok(owner)) = owner.filter(|owner| owner != self.home()).as_deref().map(Repo::open) {
            owner.learn_own_secrets();
        }
    }

    fn learn_own_secrets(&self) {
        let Ok(root) = self.root() else { return };
        // Such a file is listed although git ignores it. An ignored folder is not entered, and neither is a
        // virtual environment called `.env`.
        let rules =
            NAMES.iter().flat_map(|name| [format!("--exclude=!{name}"), format!("--exclude={name}/")]);
        let list = self.git().args(["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]);
        let listing = list.args(rules).arg("--").args(NAMES.map(|name| format!(":(glob)**/{name}"))).bytes();
        let mut listing = listing.unwrap_or_default();
        // A folder at the top, such as `secrets`, may be ignored as a whole.
        for folder in std::fs::read_dir(root).into_iter().flatten().flatten() {
            let entry = [b" ", os::bytes_of_path(&folder.file_name()), b"/.env\0"].concat();
            if folder.path().join(".env").is_file() && memchr::memmem::find(&listing, &entry).is_none() {
                listing.extend([b"?", &entry[..]].concat());
            }
        }
        for entry in listing.split(|&byte| byte == 0) {
            let [tag, b' ', path @ ..] = entry else { continue };
            let file = root.join(os::path_of_bytes(path));
            let suspicion = match tag {
                b'?' => Suspicion::AllValues,
                _ if is_example(&file) => continue,
                _ => Suspicion::SecretNames,
            };
            // To open a pipe would wait for a writer.
            if file.is_file()
                && let Ok(content) = files::read_at_most(&file, LARGEST)
            {
                secrets::learn_dotenv(&text::decode(&content), suspicion);
            }
        }
    }
}

fn is_example(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.split(['.', '-', '_']).any(|word| text::has_word(EXAMPLES, word))
}
