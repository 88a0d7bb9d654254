//! The files that a path means.

use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::{Resolution, Resolver, join};
use crate::finding::Result;
use crate::imports::language::in_checkout;

const ENDINGS: &[&str] =
    &[".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".vue", ".svelte"];
/// In TypeScript, an import names the file that the compiler will write.
const SOURCES_OF: &[(&str, &[&str])] = &[
    (".js", &[".ts", ".tsx", ".d.ts"]),
    (".jsx", &[".tsx", ".ts"]),
    (".mjs", &[".mts", ".d.mts"]),
    (".cjs", &[".cts", ".d.cts"]),
];

impl Resolver<'_> {
    /// Follows a relative or absolute specifier from a file in `folder`.
    pub(super) fn follow_path(&self, folder: &str, written: &str, resolution: &mut Resolution) -> Result<()> {
        self.follow_plain_path(folder, written, resolution)?;
        // `require` takes a path as it is. For `import` it is a URL, with escapes and a fragment.
        if written.contains(['%', '#']) {
            let before_fragment = written.split('#').next().unwrap_or(written);
            let decoded = percent_decode_str(before_fragment).decode_utf8_lossy();
            // In `./#internal/x`, the mark is part of a name.
            if decoded != written && !(written.contains("/#") && before_fragment == decoded) {
                self.follow_plain_path(folder, &decoded, resolution)?;
            }
        }
        Ok(())
    }

    fn follow_plain_path(&self, folder: &str, written: &str, resolution: &mut Resolution) -> Result<()> {
        if written.starts_with('/') {
            return self.follow_absolute_path(folder, written, resolution);
        }
        let path = join(folder, written);
        if self.add_target(&path, resolution)? {
            return Ok(());
        }
        let settings = self.settings_of(folder)?;
        resolution.is_unknown |= settings.has_broken_file;
        for other in settings.compiler.iter().flat_map(|config| config.in_other_root_dirs(&path)) {
            if !self.existing(&other)?.is_empty() {
                self.add_target(&other, resolution)?;
            }
        }
        Ok(())
    }

    /// Node counts such a path from the top of the disk, and Vite from the folder of the package.
    fn follow_absolute_path(&self, folder: &str, written: &str, resolution: &mut Resolution) -> Result<()> {
        let inside = in_checkout(self.snapshot, written);
        let path = join("", inside.unwrap_or(written));
        if inside.is_none()
            && let Some(package) = self.settings_of(folder)?.packages.first()
            && let in_package = join(&package.folder, &path)
            && !self.existing(&in_package)?.is_empty()
        {
            self.add_target(&in_package, resolution)?;
            if in_package == path || self.existing(&path)?.is_empty() {
                return Ok(());
            }
        }
        self.add_target(&path, resolution).map(drop)
    }

    /// Adds what `path` leads to, and says whether that exists.
    pub(super) fn add_target(&self, path: &str, resolution: &mut Resolution) -> Result<bool> {
        let inner = path.rsplit_once("/node_modules/").map(|(_, package)| package);
        if let Some(package) = inner.or(path.strip_prefix("node_modules/")) {
            resolution.packages.push(package.to_owned());
            return Ok(false);
        }
        let files = self.existing(path)?;
        resolution.targets.extend(files.iter().map(|file| vec![file.clone()]));
        if files.is_empty() {
            let real = self.snapshot.real_path(path)?;
            resolution.targets.push(real.map(|real| spellings(&real).collect()).unwrap_or_default());
        }
        Ok(!files.is_empty())
    }

    /// The file that the compiler takes for `path`, the one of that very name if it is another, and for a
    /// folder the ones that its package.json names.
    pub(super) fn existing(&self, path: &str) -> Result<Arc<Vec<String>>> {
        self.files.get(path, || {
            let mut files = Vec::from_iter(self.first_file(file_spellings(path))?);
            if files.is_empty() {
                files.extend(self.first_file(index_spellings(path))?);
                let package = self.package_at(path.trim_end_matches('/'))?;
                for main in package.iter().flat_map(|package| package.main_files()) {
                    files.extend(self.first_file(spellings(&main))?);
                }
            } else if SOURCES_OF.iter().any(|(written, _)| path.ends_with(written)) && files[0] != path {
                files.extend(self.first_file([path.to_owned()])?);
            }
            files.dedup();
            Ok(files)
        })
    }

    pub(super) fn first_file(&self, paths: impl IntoIterator<Item = String>) -> Result<Option<String>> {
        for path in paths.into_iter().filter(|path| !path.ends_with('/')) {
            if let Some(real) = self.snapshot.real_file(path)? {
                return Ok(Some(real));
            }
        }
        Ok(None)
    }
}

/// The files that `path` may mean, in the order in which they are tried.
fn spellings(path: &str) -> impl Iterator<Item = String> {
    file_spellings(path).chain(index_spellings(path))
}

fn file_spellings(path: &str) -> impl Iterator<Item = String> {
    let sources = SOURCES_OF.iter().flat_map(move |(written, sources)| {
        let stem = path.strip_suffix(written);
        stem.into_iter().flat_map(|stem| sources.iter().map(move |ending| [stem, ending].concat()))
    });
    let is_folder = path.is_empty() || path.ends_with('/');
    let endings = [""].iter().chain(ENDINGS).filter(move |_| !is_folder);
    sources.chain(endings.map(move |ending| [path, ending].concat()))
}

fn index_spellings(path: &str) -> impl Iterator<Item = String> {
    let index = join(path, "index");
    ENDINGS.iter().map(move |ending| [&index, *ending].concat())
}
