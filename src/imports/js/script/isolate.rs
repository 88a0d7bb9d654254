//! Parsing in child processes.
//!
//! The parser recurses as deeply as the source nests, and backtracks. A few lines can take all the
//! stack, memory or time that there is, and then only a child dies.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Mutex;

use super::{Dialect, Site, Specifier, parse};
use crate::finding::{Context, Result};
use crate::process::helper::{self, Helper};

/// The argument that makes Gantry call `serve`.
pub const FLAG: &str = "--parse-for-parent";

const MAX_BYTES: usize = 16 << 20;
const LIMITS: helper::Limits = helper::Limits { stack: 128 << 20, memory: 2 << 30, seconds_a_request: 10 };

/// A site on its way from the child. No name means a computed one.
type Found = (Range<usize>, Option<String>);

/// The idle children. One starts whenever a thread finds none.
#[derive(Default)]
pub struct Parsers(Mutex<Vec<Helper>>);

impl Parsers {
    /// `None` if the source cannot be parsed, or is past a limit.
    pub fn sites(&self, source: &str, dialect: Dialect) -> Result<Option<Vec<Site<'static>>>> {
        if source.len() > MAX_BYTES {
            return Ok(None);
        }
        let idle = || self.0.lock().expect("never poisoned");
        let child = idle().pop();
        let mut child = child.map_or_else(|| Helper::start(FLAG), Ok).trying_to("start the parser")?;
        let Ok(reply) = child.ask(&format!("{dialect} {source}")) else { return Ok(None) };
        idle().push(child);
        let found: Option<Vec<Found>> = serde_json::from_str(&reply).trying_to("read the parser's reply")?;
        let site = |(span, name): Found| Site {
            span,
            specifier: name.map_or(Specifier::Computed, |name| Specifier::Literal(name.into())),
        };
        Ok(found.map(|found| found.into_iter().map(site).collect()))
    }
}

/// The child's part.
pub fn serve(requests: impl Read + Send, replies: impl Write + Send) -> io::Result<()> {
    let found = |site: Site| match site.specifier {
        Specifier::Literal(name) => (site.span, Some(name.into_owned())),
        _ => (site.span, None),
    };
    helper::serve(&LIMITS, requests, replies, |request| {
        let sites =
            request.split_once(' ').and_then(|(kind, source)| parse::sites(source, kind.parse().ok()?));
        let sites: Option<Vec<Found>> = sites.map(|sites| sites.into_iter().map(found).collect());
        serde_json::json!(sites).to_string()
    })
}
