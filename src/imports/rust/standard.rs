//! The names that come with Rust.

pub fn is_builtin_crate(name: &str) -> bool {
    is_standard_library(name) || matches!(name, "proc_macro" | "test")
}

pub fn is_standard_library(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

/// Whether a path that starts with `name` needs no import and no crate, as `u32::MAX` and `clippy::all` do.
pub fn is_primitive_or_tool(name: &str) -> bool {
    is_number(name)
        || matches!(name, "bool" | "char" | "str")
        || matches!(
            name,
            "clippy" | "diagnostic" | "miri" | "rust_analyzer" | "rustc" | "rustdoc" | "rustfmt"
        )
}

fn is_number(name: &str) -> bool {
    matches!(name.strip_prefix(['i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
        || matches!(name, "f16" | "f32" | "f64" | "f128")
}

/// The crate that the module `std::<module>` takes its items from, or some of them.
#[rustfmt::skip]
pub fn home_of(module: &str) -> Option<&'static str> {
    match module {
        "alloc" | "any" | "arch" | "array" | "ascii" | "borrow" | "cell" | "char" | "clone" | "cmp" | "convert"
        | "default" | "error" | "ffi" | "fmt" | "future" | "hash" | "hint" | "intrinsics" | "iter" | "marker"
        | "mem" | "net" | "num" | "ops" | "option" | "panic" | "pin" | "prelude" | "primitive" | "ptr" | "range"
        | "result" | "simd" | "slice" | "str" | "sync" | "task" | "time" => Some("core"),
        "boxed" | "collections" | "rc" | "string" | "vec" => Some("alloc"),
        "backtrace" | "env" | "fs" | "io" | "os" | "path" | "process" | "thread" => Some("std"),
        _ => is_number(module).then_some("core"),
    }
}

/// The built-in macros whose names a project may also give to a module.
#[rustfmt::skip]
pub fn is_standard_macro(name: &str) -> bool {
    matches!(
        name,
        "assert" | "cfg" | "column" | "concat" | "dbg" | "env" | "file" | "format" | "include" | "line" | "matches"
            | "panic" | "print" | "stringify" | "todo" | "vec" | "write"
    )
}

/// The keywords that cannot be part of a path. Those that are keywords in some places only are left out.
#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "as" | "async" | "await" | "become" | "box" | "break" | "const" | "continue" | "dyn" | "else" | "enum"
            | "extern" | "fn" | "for" | "if" | "impl" | "in" | "let" | "loop" | "match" | "mod" | "move" | "mut"
            | "pub" | "ref" | "return" | "static" | "struct" | "trait" | "type" | "unsafe" | "use" | "where"
            | "while" | "yield"
    )
}

/// By convention these are types, traits, variants and constants, and never modules.
pub fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}
