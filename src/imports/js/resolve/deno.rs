//! Import maps, in deno.json or in the file that it names.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;

use super::Resolver;
use super::aliases::{AliasTarget, Aliases};
use super::paths::{is_path, join};
use super::settings::{Placed, Setting};
use crate::file_path::folder_of;
use crate::finding::Result;

impl Resolver<'_> {
    pub(super) fn read_import_map(&self, folder: &str, config: &Value, placed: &mut Placed) -> Result<()> {
        place_map(config, folder, folder, placed);
        if let Some(written) = config["importMap"].as_str() {
            let path = join(folder, written);
            if let Some(map) = self.read_setting(&path, folder, placed)? {
                place_map(&map, folder_of(&path), folder, placed);
            }
        }
        Ok(())
    }
}

/// The paths in `map` count from `base`, and it holds for the files in `folder`.
fn place_map(map: &Value, base: &str, folder: &str, placed: &mut Placed) {
    let scopes = map["scopes"].as_object().into_iter().flatten();
    for (scope, imports) in scopes.filter(|(scope, _)| is_path(scope)) {
        // A scope without a final `/` is one file. Its folder stands in for it.
        placed.push((folder_of(&join(base, scope)).to_owned(), aliases(imports, base)));
    }
    placed.push((folder.to_owned(), aliases(&map["imports"], base)));
}

fn aliases(imports: &Value, base: &str) -> Setting {
    let mut entries = Vec::from_iter(imports.as_object().into_iter().flatten());
    entries.sort_by_key(|(name, _)| Reverse(name.len()));
    let mut aliases = Aliases::default();
    for (name, target) in entries {
        match target.as_str() {
            Some(path) if is_path(path) => aliases.add(name, AliasTarget::Path(join(base, path))),
            Some(url) => aliases.add(name, AliasTarget::Module(url.to_owned())),
            None => {}
        }
    }
    Setting::Aliases(Arc::new(aliases))
}
