//! A ban goes by name. In JavaScript the project's own module has other names too, such as a relative path.

use crate::file_path::{file_name, folder_of, is_under};
use crate::finding::Result;
use crate::git::File;
use crate::imports::{Depth, Found, Import, Scanner};
use crate::law::module_entry::{self, LanguageName};

pub struct Ban<'b> {
    pub entry: &'b str,
    /// It can mean nothing but these files. A ban on a package's name may be meant for the name alone, as where a
    /// package must not import itself, and one on `crypto` is not meant for `src/crypto.ts`.
    pub is_alias: bool,
}

/// The imports in `files` that lead into a module of the project which one of `bans` names, each with that ban.
pub fn imports_of_banned_files<'b>(
    scanner: &Scanner,
    files: &[File],
    bans: &'b [String],
) -> Result<Vec<Found<Ban<'b>>>> {
    let modules = Vec::from_iter(bans.iter().filter_map(|ban| match module_entry::split(ban) {
        (None | Some(LanguageName::JavaScript), module) => {
            Some((&**ban, module.trim_end_matches(['/', '*'])))
        }
        _ => None,
    }));
    scanner.find_literal(files, &|import, name| {
        for &(ban, module) in modules.iter().filter(|_| import.language.name() == LanguageName::JavaScript) {
            if !is_under(name, module) && leads_into(import, name, module)? {
                let banned = import.resolve(module, Depth::Files)?;
                let may_be_package = banned.is_package
                    || !banned.packages.is_empty()
                    || import.language.is_builtin(module)
                    || (module.starts_with(char::is_alphanumeric) && !module.contains('/'));
                return Ok(Some(Ban { entry: ban, is_alias: !may_be_package }));
            }
        }
        Ok(None)
    })
}

fn leads_into(import: &Import, name: &str, module: &str) -> Result<bool> {
    let banned = import.resolve(module, Depth::Files)?;
    // An index file stands for its folder.
    let places =
        banned.paths().map(|path| if file_name(path).starts_with("index.") { folder_of(path) } else { path });
    let places = Vec::from_iter(places);
    let is_inside = |path: &str| places.iter().any(|place| is_under(path, place));
    Ok(!places.is_empty()
        && !is_inside(import.importer)
        && import.resolve(name, Depth::Files)?.paths().any(|it| is_inside(it)))
}
