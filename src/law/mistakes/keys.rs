//! Keys that a format does not have, found by comparing a file with the format's JSON Schema.

use schemars::JsonSchema;
use serde_json::Value;

use crate::finding::Error;
use crate::text::letters;

pub struct UnknownKey {
    pub name: String,
    /// With the keys above it, as in `skills.ui.banned-imports`.
    pub path: String,
    /// The keys that may stand in its place.
    pub known: Vec<String>,
}

impl UnknownKey {
    pub fn near(&self) -> Option<&str> {
        nearest(&self.name, self.known.iter().map(String::as_str))
    }

    pub fn hint(&self) -> String {
        match self.near() {
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                format!("the keys here are {}; a key of your own can start with `x-`", self.known.join(", "))
            }
        }
    }
}

/// The one among `known` that `name` is probably a misspelling or a part of.
pub fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    const LEAST_SIMILARITY: f64 = 0.65;
    const LONGEST_KEY: usize = 64;
    let name = Some(letters(name)).filter(|name| name.len() <= LONGEST_KEY)?;
    let similarity = |key: &str| {
        let key = letters(key);
        let is_part = name.len() > 3 && key.contains(&name);
        strsim::normalized_damerau_levenshtein(&name, &key).max(if is_part { LEAST_SIMILARITY } else { 0.0 })
    };
    let scored = known.map(|key| (similarity(key), key)).filter(|(score, _)| *score >= LEAST_SIMILARITY);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, key)| key)
}

/// The keys in `data`, at any depth, that the format `T` does not have.
pub fn unknown<T: JsonSchema>(data: &Value) -> Vec<UnknownKey> {
    let settings =
        schemars::generate::SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let mut found = Vec::new();
    walk(data, schema.as_value(), "", &mut found);
    found
}

fn walk(data: &Value, schema: &Value, above: &str, found: &mut Vec<UnknownKey>) {
    for item in data.as_array().into_iter().flatten() {
        walk(item, &schema["items"], above, found);
    }
    for (name, value) in data.as_object().into_iter().flatten() {
        let path = if above.is_empty() { name.clone() } else { format!("{above}.{name}") };
        match schema["properties"].as_object() {
            // A map, such as `skills`, whose keys the user chooses.
            None => walk(value, &schema["additionalProperties"], &path, found),
            Some(known) if known.contains_key(name) => walk(value, &known[name], &path, found),
            Some(_) if name.starts_with("x-") || name.starts_with(['$', '_', '.']) => {}
            Some(known) => {
                found.push(UnknownKey { name: name.clone(), path, known: known.keys().cloned().collect() })
            }
        }
    }
}

/// Where a misspelt key is why a file could not be read, makes the error's hint say so.
pub fn explain(mut error: Error, unknown_keys: impl FnOnce() -> Vec<UnknownKey>) -> Error {
    if !error.message.contains("field `") {
        return error;
    }
    for key in unknown_keys() {
        let is_cause = |near: &&str| {
            [&*key.name, near].iter().any(|name| error.message.contains(&format!("field `{name}`")))
        };
        if let Some(near) = key.near().filter(is_cause) {
            error.hint = format!("the file has `{}`; did you mean `{near}`?", key.path);
            break;
        }
    }
    error
}
