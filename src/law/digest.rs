//! OpenGantry's digests: SHA-256 over JSON with no white space and with sorted keys.

use std::cmp::Ordering;

use serde::Serialize;
use serde_json::Value;

use crate::text;

/// The order in which JavaScript sorts strings.
pub fn utf16_order(a: &str, b: &str) -> Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}

pub fn data(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("law has only string keys")
}

pub fn of(value: &impl Serialize) -> String {
    text::sha256(sorted(data(value)).to_string())
}

fn sorted(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(sorted).collect(),
        Value::Object(map) => {
            let mut pairs: Vec<_> = map.into_iter().collect();
            pairs.sort_by(|a, b| utf16_order(&a.0, &b.0));
            pairs.into_iter().map(|(key, v)| (key, sorted(v))).collect()
        }
        scalar => scalar,
    }
}

#[test]
fn keys_sort_by_utf16_and_only_controls_are_escaped() {
    let value = serde_json::json!({"\u{ff5e}": 1, "😀": [{"b": null, "B": "é\u{1}\n\u{7f}/"}]});
    let canonical = "{\"😀\":[{\"B\":\"é\\u0001\\n\u{7f}/\",\"b\":null}],\"\u{ff5e}\":1}";
    assert_eq!(of(&value), text::sha256(canonical));
}
