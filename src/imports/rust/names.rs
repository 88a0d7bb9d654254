//! What a specifier says by itself.

pub fn first_name(path: &str) -> &str {
    path.split([':', '/']).next().unwrap_or(path)
}

pub fn is_own_path(specifier: &str) -> bool {
    matches!(first_name(specifier), "crate" | "self" | "super")
}

pub fn is_file(specifier: &str) -> bool {
    specifier.contains('/')
}
