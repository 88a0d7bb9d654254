//! What a secret is, and how it is kept out of what Gantry shows, commits and pushes.
//!
//! A secret is a known value, such as that of `API_TOKEN`, or text of a well-known shape. The values belong to the
//! whole process, as its environment does, so that no caller can forget to pass them on. Learning one is cheap:
//! the search is built when the first text is masked.

mod command_line;
mod dotenv;
mod escapes;
mod json;
mod masker;
mod private_key;
pub mod shapes;
mod stream;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use json::{is_name_or_id, mask_json};
use masker::Masker;
pub use masker::{could_be_masked_form, is_masked};
pub use stream::StreamMasker;
pub use variables::Suspicion;

/// In bytes. Whoever keeps only a part of a text keeps this much more on each side, for [`mask_part`]. The longest
/// private keys in use have about 13 KiB.
pub const MARGIN: usize = 16 << 10;

struct Known {
    values: BTreeSet<String>,
    /// `None` until it is needed, and again once a value has been added.
    masker: Option<Arc<Masker>>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { values: BTreeSet::new(), masker: None });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn masker() -> Arc<Masker> {
    let Known { values, masker } = &mut *known();
    masker.get_or_insert_with(|| Arc::new(Masker::new(values.iter().map(String::as_str)))).clone()
}

/// From now on `value` is masked, whatever it looks like.
pub fn learn(value: &str) {
    let mut known = known();
    if known.values.insert(value.to_owned()) {
        known.masker = None;
    }
}

/// Learns what is secret in a variable's value, which for most variables is nothing.
pub fn learn_variable(name: &str, value: &str, suspicion: Suspicion) {
    variables::secrets_in(name, value, suspicion).into_iter().for_each(learn);
}

pub fn learn_dotenv(content: &str, suspicion: Suspicion) {
    dotenv::variables(content).iter().for_each(|(name, value)| learn_variable(name, value, suspicion));
}

/// Whether a `.env` file that is kept out of git may hold a secret.
pub fn is_in_dotenv(content: &str) -> bool {
    let mut all = dotenv::variables(content).into_iter();
    all.any(|(name, value)| !variables::secrets_in(&name, &value, Suspicion::AllValues).is_empty())
}

/// The secrets of a `.env` file whose variables' names say that they are, each after that name.
pub fn named_in_dotenv(content: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (name, value) in dotenv::variables(content) {
        let secrets = variables::secrets_in(&name, &value, Suspicion::SecretNames);
        found.extend(secrets.into_iter().map(|secret| (name.clone(), secret.to_owned())));
    }
    found
}

/// Learns from words such as `API_TOKEN=…` and `--password …`. A word may itself be a command for the shell.
pub fn learn_command_line(words: &[String]) {
    for (name, value) in command_line::variables(words) {
        learn_variable(&name, &value, Suspicion::SecretNames);
    }
}

/// `text` with a marker such as `[masked secret]` in place of each secret. It keeps its number of lines.
///
/// Mask a text before cutting it or splitting it into lines, since a piece of a secret is not recognised.
pub fn mask(text: &str) -> Cow<'_, str> {
    match mask_part(text.as_bytes(), 0..text.len()) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
    }
}

/// Masks `bytes[part]`, and also a secret that lies only partly in it. Borrowed if nothing was masked.
pub fn mask_part(bytes: &[u8], part: Range<usize>) -> Cow<'_, [u8]> {
    masker().mask_part(bytes, part)
}

/// Masks lines that belong together, so that a private key is seen whole.
pub fn mask_lines(lines: Vec<String>) -> Vec<String> {
    match mask(&lines.join("\n")) {
        Cow::Borrowed(_) => lines,
        Cow::Owned(masked) => masked.split('\n').map(str::to_owned).collect(),
    }
}
