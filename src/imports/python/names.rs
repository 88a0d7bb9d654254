//! The parts of a specifier such as `..a.b:c`.

pub const SEPARATORS: [char; 2] = ['.', ':'];

pub fn full_name(module: &str, member: &str) -> String {
    let dot = if module.ends_with('.') { "" } else { "." };
    [module, dot, member].concat()
}

/// `..a.b` as `..` and `a.b`.
pub fn split_dots(name: &str) -> (&str, &str) {
    name.split_at(name.len() - name.trim_start_matches('.').len())
}

/// The names in a specifier, without the dots that make it relative.
pub fn names_in(specifier: &str) -> Vec<&str> {
    specifier.split(SEPARATORS).filter(|name| !name.is_empty()).collect()
}
