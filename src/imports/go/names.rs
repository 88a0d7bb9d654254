//! What an import path says by itself.

/// The first names of the standard library's import paths, and `C`, which is cgo.
const STANDARD: &str = "C archive bufio builtin bytes cmp compress container context crypto database debug \
    embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net \
    os path plugin reflect regexp runtime simd slices sort strconv strings structs sync syscall testing \
    text time unicode unique unsafe uuid weak";

pub fn is_standard(specifier: &str) -> bool {
    let first = specifier.split('/').next().unwrap_or(specifier);
    STANDARD.split_whitespace().any(|name| name == first)
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}
