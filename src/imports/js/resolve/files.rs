//! The files that a path means.

use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;
use percent_encoding::percent_decode_str;

use super::paths::join;
use super::{Resolution, Resolver};
use crate::finding::Result;
use crate::imports::language::in_checkout;

const ENDINGS: &[&str] =
    &[".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json", ".vue", ".svelte"];
const SCRIPT_ENDINGS: &[&str] = &[".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];
/// In TypeScript, an import names the file that the compiler will write.
const SOURCES_OF: &[(&str, &[&str])] = &[
    (".js", &[".ts", ".tsx", ".d.ts"]),
    (".jsx", &[".tsx", ".ts"]),
    (".mjs", &[".mts", ".d.mts"]),
    (".cjs", &[".cts", ".d.cts"]),
];

/// What a path leads to.
pub struct PathTarget {
    /// As in [`Resolution::targets`].
    targets: Vec<Arc<[String]>>,
    exists: bool,
}

impl Resolver<'_> {
    /// Follows a relative or absolute specifier from a file in `folder`.
    pub(super) fn follow_path(&self, folder: &str, written: &str, resolution: &mut Resolution) -> Result<()> {
        self.follow_plain_path(folder, written, resolution)?;
        // `require` takes a path as it is. For `import` it is a URL, with escapes and a fragment.
        if memchr::memchr2(b'%', b'#', written.as_bytes()).is_some() {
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
            if self.exists(&other)? {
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
            && self.exists(&in_package)?
        {
            self.add_target(&in_package, resolution)?;
            if in_package == path || !self.exists(&path)? {
                return Ok(());
            }
        }
        self.add_target(&path, resolution).map(drop)
    }

    /// Adds what `path` leads to, and says whether that exists.
    pub(super) fn add_target(&self, path: &str, resolution: &mut Resolution) -> Result<bool> {
        if let Some(package) = below_node_modules(path) {
            resolution.packages.push(package.to_owned());
            return Ok(false);
        }
        let place = self.place(path)?;
        resolution.targets.extend(place.targets.iter().cloned());
        Ok(place.exists)
    }

    pub(super) fn exists(&self, path: &str) -> Result<bool> {
        Ok(self.place(path)?.exists)
    }

    /// Whether `path` leads only to types or data, although it does not end as their files do.
    pub(super) fn leads_to_no_script(&self, path: &str) -> Result<bool> {
        let place = self.place(path)?;
        let is_types_or_data =
            |file: &String| file.ends_with(".d.ts") || (file.ends_with(".json") && file != path);
        Ok(place.targets.iter().flat_map(|files| files.iter()).all(is_types_or_data))
    }

    fn place(&self, path: &str) -> Result<Arc<PathTarget>> {
        self.places.get(path, || {
            let files = self.files_at(path)?;
            if !files.is_empty() {
                return Ok(PathTarget {
                    targets: files.into_iter().map(|file| [file].into()).collect(),
                    exists: true,
                });
            }
            let spellings =
                self.snapshot.real_path(path)?.map(|real| likely_spellings(&real)).unwrap_or_default();
            Ok(PathTarget { targets: vec![spellings.into()], exists: false })
        })
    }

    /// The file that the compiler takes for `path`, the one of that very name if it is another, and for a
    /// folder the ones that its package.json names.
    fn files_at(&self, path: &str) -> Result<Vec<String>> {
        let mut files = Vec::from_iter(self.as_file(path)?);
        if files.is_empty() {
            files.extend(self.as_folder(path)?);
            let package = self.package_at(path.trim_end_matches('/'))?;
            for main in package.iter().flat_map(|package| package.main_files()) {
                files.extend(match self.as_file(&main)? {
                    None => self.as_folder(&main)?,
                    file => file,
                });
            }
        } else if SOURCES_OF.iter().any(|(written, _)| path.ends_with(written)) && files[0] != path {
            files.extend(self.real_file(path)?);
        } else if is_no_script(&files[0]) && files[0] != path {
            // Some tools take this file, and others pass over it.
            files.extend(match self.snapshot.first_real_file(path, SCRIPT_ENDINGS)? {
                None => self.as_folder(path)?,
                script => script,
            });
        }
        files.dedup();
        Ok(files)
    }

    fn as_file(&self, path: &str) -> Result<Option<String>> {
        let found = file_spellings(path).map(|(stem, endings)| self.snapshot.first_real_file(stem, endings));
        found.filter_map(Result::transpose).next().transpose()
    }

    fn as_folder(&self, path: &str) -> Result<Option<String>> {
        self.snapshot.first_real_file(&join(path, "index"), ENDINGS)
    }

    pub(super) fn real_file(&self, path: &str) -> Result<Option<String>> {
        if path.ends_with('/') { Ok(None) } else { self.snapshot.first_real_file(path, &[""]) }
    }
}

pub(super) fn mentions_node_modules(path: &str) -> bool {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new("node_modules"));
    FINDER.find(path.as_bytes()).is_some()
}

fn below_node_modules(path: &str) -> Option<&str> {
    if !mentions_node_modules(path) {
        return None;
    }
    path.rsplit_once("/node_modules/").map(|(_, package)| package).or(path.strip_prefix("node_modules/"))
}

/// The files that `path` may mean if it is no folder, in the order in which they are tried. Each item is the
/// start of a path, and the endings that may follow it.
fn file_spellings(path: &str) -> impl Iterator<Item = (&str, &'static [&'static str])> {
    let sources =
        SOURCES_OF.iter().filter_map(|&(written, sources)| Some((path.strip_suffix(written)?, sources)));
    let is_folder = path.is_empty() || path.ends_with('/');
    sources.chain([(path, &[""][..]), (path, ENDINGS)].into_iter().filter(move |_| !is_folder))
}

fn is_no_script(file: &str) -> bool {
    [".d.ts", ".json", ".vue", ".svelte"].iter().any(|ending| file.ends_with(ending))
}

/// The paths that a file which git does not hold may have. With every ending, a generated module such as
/// `./$types` would lie in any layer or zone that is given by an ending, such as `**/*.svelte`.
fn likely_spellings(path: &str) -> Vec<String> {
    let written_as =
        |ending: &str| path.strip_suffix(ending).map(|stem| [stem, &ending.replace('j', "t")].concat());
    let source = SOURCES_OF.iter().find_map(|(ending, _)| written_as(ending));
    let index = join(path, "index");
    let stems = [path, &index].into_iter().filter(|stem| !stem.is_empty() && !stem.ends_with('/'));
    let with_endings = stems.flat_map(|stem| ["", ".ts", ".js"].map(|ending| [stem, ending].concat()));
    source.into_iter().chain(with_endings).collect()
}
