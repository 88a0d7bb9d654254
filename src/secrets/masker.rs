//! Finds known values and shapes in a text, however they are escaped, and puts markers in their place.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::escapes::Unescaped;
use super::shapes::{self, Found};

const MARKER_START: &str = "[masked ";
/// The kind of every known value.
const VALUE: &str = "secret";
/// A shorter value could be a part of an unrelated word or hash, so it counts only as a word of its own.
const UNMISTAKABLE: usize = 12;
/// An agent's event, in JSON, may quote a tool's JSON, which may hold colour codes.
const MOST_LEVELS_OF_ESCAPES: usize = 3;

pub struct Masker {
    values: AhoCorasick,
}

pub fn search_for(needles: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    // This kind is the quickest to build, and most commands mask only a few lines.
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(needles)
        .expect("the needles are far below 2 GiB")
}

impl Masker {
    pub fn new<'v>(values: impl IntoIterator<Item = &'v str>) -> Self {
        let forms = BTreeSet::from_iter(values.into_iter().flat_map(forms).filter(|form| !form.is_empty()));
        Self { values: search_for(forms) }
    }

    fn find(&self, text: &[u8], levels: usize) -> Vec<Found> {
        let mut found = shapes::find(text);
        let is_inside_a_word = |at: usize| {
            at > 0 && text.get(at - 1..=at).is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
        };
        for span in self.values.find_overlapping_iter(text).map(|value| value.range()) {
            if span.len() >= UNMISTAKABLE || !(is_inside_a_word(span.start) || is_inside_a_word(span.end)) {
                found.push(Found { kind: VALUE, span });
            }
        }
        if let Some(plain) = (levels > 0).then(|| Unescaped::of(text)).flatten() {
            let inner = self.find(&plain.bytes, levels - 1).into_iter();
            found.extend(inner.map(|found| Found { span: plain.origin(found.span), ..found }));
        }
        found
    }

    /// See [`super::mask_part`].
    pub fn mask_part<'t>(&self, text: &'t [u8], part: Range<usize>) -> Cow<'t, [u8]> {
        let mut found = self.find(text, MOST_LEVELS_OF_ESCAPES);
        found.retain(|Found { span, .. }| span.start.max(part.start) < span.end.min(part.end));
        if found.is_empty() {
            return text[part].into();
        }
        found.sort_by_key(|found| found.span.start);
        let (mut masked, mut done) = (Vec::new(), part.start);
        for (index, Found { kind, span }) in found.into_iter().enumerate() {
            let (start, end) = (span.start.max(done), span.end.clamp(done, part.end));
            masked.extend_from_slice(&text[done..start]);
            // Secrets that overlap share one marker.
            if index == 0 || span.start >= done {
                masked.extend_from_slice(marker(kind).as_bytes());
            }
            masked.extend(text[start..end].iter().filter(|byte| b"\r\n".contains(byte)));
            done = end;
        }
        masked.extend_from_slice(&text[done..part.end]);
        masked.into()
    }
}

/// The ways of writing `value` that undoing escapes does not lead back from.
fn forms(value: &str) -> Vec<Vec<u8>> {
    // The shells quote a `'` in two ways, and a form's data has `+` for a space.
    let spellings = [
        value.to_owned(),
        value.replace('\'', r"'\''"),
        value.replace('\'', r#"'"'"'"#),
        value.replace(' ', "+"),
    ];
    let mut forms = Vec::from(spellings.map(String::into_bytes));
    // A value may hold what looks like an escape, which is then undone along with the real ones.
    let unescaped =
        std::iter::successors(Unescaped::of(value.as_bytes()), |plain| Unescaped::of(&plain.bytes));
    let is_distinct = |form: &Vec<u8>| form.len() >= super::variables::SHORTEST;
    forms.extend(unescaped.take(MOST_LEVELS_OF_ESCAPES).map(|plain| plain.bytes).filter(is_distinct));
    // In base64 a value may start at any of three places in a group. The digits at each end depend on its neighbours.
    for offset in 0..3 {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], value.as_bytes()].concat());
        let own = encoded.get((offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6).unwrap_or_default();
        forms.extend((own.len() >= UNMISTAKABLE).then(|| own.into()));
    }
    forms
}

fn marker(kind: &str) -> String {
    format!("{MARKER_START}{kind}]")
}

/// The pieces of `text` between its markers.
fn unmasked_pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (at, _) in text.match_indices(MARKER_START) {
        if let Some(marker) =
            shapes::kinds().chain([VALUE]).map(marker).find(|marker| text[at..].starts_with(marker))
        {
            pieces.push(&text[from..at]);
            from = at + marker.len();
        }
    }
    pieces.push(&text[from..]);
    pieces
}

/// Whether `text` holds a marker in place of a secret.
pub fn is_masked(text: &str) -> bool {
    unmasked_pieces(text).len() > 1
}

/// Whether masking could have made `masked` of `whole`, on a machine that knows other secrets than this one.
pub fn could_be_masked_form(masked: &str, whole: &str) -> bool {
    let [first, middle @ .., last] = &unmasked_pieces(masked)[..] else { return masked == whole };
    let inner = whole.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}
