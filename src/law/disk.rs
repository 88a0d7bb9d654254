//! Writing law and evidence in the work tree, so that nothing is lost halfway.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::mission::MissionFile;
use super::{document, layout};
use crate::finding::{Code, Context, Finding, Result};

const BOM: &str = "\u{feff}";

/// Gantry reads UTF-16, but what it writes is UTF-8, and a file cannot be both.
pub fn require_utf8(path: &str, bytes: &[u8]) -> Result<()> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => not_utf8(path),
        _ => Ok(()),
    }
}

fn not_utf8<T>(path: &str) -> Result<T> {
    let message = format!("{path} is not UTF-8, so Gantry cannot add to it");
    let hint = "save the file as UTF-8, then run the command again";
    Finding::new(Code::ParseError, message, hint).in_file(path).stop()
}

/// Replaces a file in one step, keeping its permissions.
pub fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let target = root.join(path);
    let attempt = || -> std::io::Result<()> {
        let folder = target.parent().unwrap_or(root);
        fs::create_dir_all(folder)?;
        let permissions = fs::metadata(&target).map(|meta| meta.permissions());
        let mut temporary = tempfile::Builder::new()
            .permissions(permissions.unwrap_or_else(|_| fs::Permissions::from_mode(0o666)))
            .tempfile_in(folder)?;
        temporary.write_all(content.as_ref())?;
        temporary.persist(&target)?;
        Ok(())
    };
    attempt().trying_to(format_args!("write {path}"))
}

/// Rewrites a mission from its bytes on disk, which keeps its line ends and byte order mark.
pub fn edit_mission(
    root: &Path,
    path: &str,
    edit: impl FnOnce(&MissionFile) -> Result<String>,
) -> Result<()> {
    let bytes = fs::read(root.join(path)).trying_to(format_args!("read {path}"))?;
    let text = String::from_utf8(bytes).or_else(|_| not_utf8(path))?;
    let (mark, text) = text.strip_prefix(BOM).map_or(("", &*text), |rest| (BOM, rest));
    let edited = edit(&MissionFile::parse(path, text.to_owned())?)?;
    write(root, path, format!("{mark}{edited}"))
}

/// A folder inside `.gitagent/tmp` or `.gitagent/history`, which ignore themselves in git.
pub fn scratch_folder(root: &Path, top: &str, name: &str) -> Result<PathBuf> {
    debug_assert!(layout::is_scratch(top));
    let ignore = format!("{top}/.gitignore");
    if !root.join(&ignore).exists() {
        write(root, &ignore, "*\n")?;
    }
    let folder = root.join(top).join(name);
    fs::create_dir_all(&folder).trying_to(format_args!("make {top}/{name}"))?;
    Ok(folder)
}

/// A file that people write, as text with plain line ends: a shell would take a CR for part of a word.
pub fn read_small(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let limit = 2 * document::MAX_BYTES as u64 + 4;
    if let Err(cause) = fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
        return Finding::new(
            Code::ParseError,
            format!("could not read {}: {cause}", path.display()),
            "check the path",
        )
        .stop();
    }
    let text = crate::text::decode(&bytes).replace("\r\n", "\n");
    document::require_small(&path.to_string_lossy(), &text, Code::ParseError)?;
    Ok(text)
}
