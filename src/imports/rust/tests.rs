use proptest::prelude::*;

use super::*;
use crate::imports::Specifier;
use crate::imports::names::NameSet;

/// The specifiers of the sites that one of `bans` covers.
fn banned(source: &str, bans: &str) -> String {
    let entries = Vec::from_iter(bans.split(' ').map(str::to_owned));
    let bans = NameSet::new(&entries, &Rust).unwrap();
    let wanted = |specifier: &Specifier| match specifier {
        Specifier::Literal(name) => Ok(bans.covering(name).is_some()),
        _ => Ok(true),
    };
    listed(sites::sites(source, &wanted).unwrap())
}

fn listed(sites: Vec<Site>) -> String {
    let name = |site: Site| match site.specifier {
        Specifier::Literal(name) => name.into_owned(),
        other => format!("{other:?}"),
    };
    Vec::from_iter(sites.into_iter().map(name)).join(" ")
}

#[test]
fn each_form_is_a_site() {
    for (source, expected) in [
        ("use a::{b, c::{self, d as e}, f::*,};", "a::b a::c a::c::d a::f::*"),
        ("pub(in crate::x) use ::r#a /* ; */ :: // }\n r#type as _;", "a::type"),
        ("use {a::b, ::c::d, e}; use f::{}; mod m { use g::{*}; }", "a::b c::d e g::*"),
        ("extern crate a; extern crate b as c; fn f() { c::d() }", "a b b::d"),
        ("#[a::b] #[derive(c::D)] struct S(e::F<g::H>);", "a::b c::D e::F g::H"),
        ("fn f() { let a::B { x: c::D } = 0..e::F; m!(g::h, [i::j!()]) }", "a::B c::D e::F g::h i::j"),
        ("fn f<'a>(_: &'a ::a::B) -> ::c::D { return ::e::f::<u8>() }", "a::B c::D e::f"),
        ("macro_rules! m { ($a:ident) => { $crate::b; $a::c::d; use e::{$a::f, g}; } }", "crate::b e e::g"),
        ("mod a { use super::super::b; use super::c; use self::d; }", "super::b self::c self::a::d"),
        ("mod a { pub mod b; } fn f() { a::b::c(); Self::d(); }", "self::a::b::c"),
        ("fn f() -> impl Sized + use<> { x.a::<b::C>() }", "b::C"),
        ("#[path = \"../a.rs\"] mod a; #[cfg_attr(unix, path = r\"b.rs\")] mod b;", "../a.rs ./b.rs"),
        (
            "mod a { #[path = \"../\\x62.rs\"] mod b; } #[path = \"c\"] mod d { mod e; }",
            "self/a/../b.rs ./c/e.rs",
        ),
        ("#[serde(path = \"a\")] mod a; #[path = \"b\"] fn b() {} mod c;", ""),
        (
            "include!(\"a.rs\"); include!(concat!(env!(\"OUT_DIR\"), \"/b.rs\")); include!(c!());",
            "./a.rs Computed",
        ),
        ("include!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", \"a.rs\"));", "$CARGO_MANIFEST_DIR/a.rs"),
        ("include!{::std::concat![stringify!(a), 2, '.', /* b */ concat!{r\"rs\"},]}", "./a2.rs std::concat"),
        ("#!/usr/bin/env a::b \"\nuse c::d;", "c::d"),
        ("#! /**/ [a::b] use c::d;", "a::b c::d"),
    ] {
        assert_eq!(listed(sites::suspects(source)), expected, "{source}");
    }
}

#[test]
fn a_name_means_what_its_file_makes_it_mean() {
    for (source, bans, expected) in [
        (
            "use std::process as p; fn f() { p::Command::new() }",
            "std::process::Command",
            "std::process::Command::new",
        ),
        ("use std::process as p; fn f() { p::exit(0); p::id() }", "std::process", "std::process"),
        ("use std::*; fn f() { process::exit(0); env!(\"A\") }", "std::{process,env}", "std::process::exit"),
        (
            "use std::*; use process::*; fn f() { exit(0); exit(1) }",
            "std::process::exit",
            "std::process::exit",
        ),
        (
            "use std::process::*; fn exit() { exit() } enum E { Command(u8) }",
            "std::process::{exit,Command}",
            "",
        ),
        ("use std::*; fn f() { time::Instant::now() }", "time", ""),
        ("use a::b as c; use c::*; use c::d::*; fn f() { e() }", "a::b::d::e c", "a::b::d::e"),
        ("use b::*; use d::*; use a as b; use b::c as d; fn f() { e() }", "a::c::e b d", "a::c::e"),
        ("use a::*; impl A { fn b() -> impl C { b() } }", "a::b", "a::b"),
        ("use a::*; #[b(c(d))] fn f() { format!(); x.e(); g != 1 }", "a::{b,c,format,e,g}", ""),
        ("fn f() { match x { 0...a::B => {} } }", "a", "a::B"),
        ("use a::*; fn f() { b::c() }", "a::b", "a::b::c"),
        ("use std as s; mod t { use super::*; fn f() { s::fs::read() } }", "std::fs", "std::fs::read"),
        ("mod t { pub use std as s; } fn f() { t::s::fs::read() }", "std::fs", "std::fs::read"),
        ("mod log; fn f() { log::a() }", "log", ""),
        ("mod log; fn f() { ::log::a() } mod t { fn f() { log::b() } }", "log", "log::a log::b"),
        ("fn f() { mod log {} log::a() } fn g() { log::b() }", "log", "log::b"),
        ("mod t { use a as log; } use t::*; fn f() { log::a() }", "log", "log::a"),
        ("#[cfg(any())] mod log {} fn f() { log::a() }", "log", "log::a"),
        ("skip! { mod log {} } fn log() { log::a() }", "log", "log::a"),
        ("use crate::log; fn f() { log::a() }", "log", ""),
        ("use crate::log; fn f() { log!(); log::a() }", "log", "log::a"),
        ("use a::a; fn f() { a::B }", "a::B", "a::B"),
        ("#[cfg(a)] use a as c; #[cfg(b)] use b as c; fn f() { c::d() }", "b::d", "b::d"),
        ("use a as b; use b as a; fn f() { a::c() }", "x", ""),
        ("use {core::mem, alloc::vec::Vec, core::db};", "std::{mem,vec,db}", "core::mem alloc::vec::Vec"),
        ("use {core::mem, std::ptr};", "std", "std::ptr"),
        ("use {std::mem, std::fs};", "core::mem core::fs", "std::mem"),
        ("use {serde_json::Value, serde::de};", "serde-json", "serde_json::Value"),
        (
            "impl<T> ::a::B for T { fn f() { <T>::a::c(); <T as U>::a::D::e(); 1 > ::a::F } }",
            "a",
            "a::B a::F",
        ),
        ("impl<T> ::a::B for T { fn f() { new syntax ? ! <T>::new() } } use a::c;", "a", "a::B a::c"),
    ] {
        assert_eq!(banned(source, bans), expected, "{source}");
    }
}

#[test]
fn a_file_past_a_limit_is_unreadable() {
    let chain: String = (0..1000).map(|n| format!("use a{} as a{n};", n + 1)).collect();
    let doubling: String =
        (0..60).map(|n| format!("use a{0} as a{n}; use a{0}::b as a{n};", n + 1)).collect();
    for source in ["(".repeat(5000), "a".repeat(5000), chain, doubling] {
        assert_eq!(listed(sites::suspects(&source)), "Unreadable");
    }
}

/// Whole pieces of source that name `bad::x` and import nothing.
const DECOYS: &[&str] = &[
    "// use bad::x; \" /*\n",
    "/// bad::x '\n",
    "/* /* bad::x */ \" bad::x */",
    "const A: &str = \"\\\" bad::x \\\\\";",
    "const B: &str = r##\"\"# bad::x \\\"##;",
    "const C: (char, char, u8) = ('\"', '\\'', b'\"');",
    "const D: &CStr = cr\"\\\"; /* bad::x */",
    "fn e<'a, 'b>(_: &'a &'b u8) { 'l: loop { break 'l } }",
    "fn f<T>() { <T>::bad::x() }",
    "mod g { mod bad {} use bad::x; }",
    "const É: char = 'é';",
];
/// Each has one site in `bad`. Any white space or comment may stand in place of a space.
const SITES: &[&str] = &[
    "use bad :: x ;",
    "use :: r#bad :: { x as _ , } ;",
    "extern crate bad as _ ;",
    "fn h ( ) { m ! ( bad :: x ) }",
    "impl < T > :: bad :: X for T { }",
    "# [ derive ( bad :: X ) ] struct S ;",
];
const GAPS: &[&str] = &[" ", "\r\n", "/* \" */", "// '\n", "\t"];

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn the_filter_loses_no_site_and_none_is_invented(
        pieces in prop::collection::vec((0..DECOYS.len() + SITES.len(), prop::sample::select(GAPS)), 0..12),
    ) {
        let piece = |&(index, gap): &(usize, &str)| match SITES.get(index) {
            Some(site) => site.replace(' ', gap),
            None => DECOYS[index - SITES.len()].to_owned(),
        };
        let source: String = pieces.iter().map(piece).collect();
        let expected = pieces.iter().filter(|(index, _)| *index < SITES.len()).count();
        check(&source);
        prop_assert_eq!(banned(&source, "bad").split_whitespace().count(), expected, "{}", source);
    }

    #[test]
    fn any_text_can_be_read(source in r##"(use |mod |as |include!|path=|self|super|::|[abré'"#$*!;,=>/\\\(\)\{\}\[\] \n]){0,40}"##) {
        check(&source);
    }
}
