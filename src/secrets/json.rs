//! Masking the strings of a JSON value, so that it stays valid and its ids stay whole.

use std::borrow::Cow;

use serde_json::Value;

/// Whether a string is one that Gantry made and programs compare, such as a commit's id or a status. A variable may
/// happen to have that value, as `CACHE_KEY` may have a commit's id.
pub fn is_name_or_id(key: &str, text: &str) -> bool {
    const NAMES: &str = "status stage kind event outcome class role phase turn code anchor msn_id";
    const PROSE: &str = "text command gate message detail note reason failure title goal output";
    let is_in = |list: &str| list.split(' ').any(|listed| listed == key);
    let is_hash = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_in(NAMES) || (is_hash && !is_in(PROSE))
}

/// Masks each string in `value`, unless `keep` accepts it with the nearest key above it.
pub fn mask_json(value: &mut Value, keep: &dyn Fn(&str, &str) -> bool) {
    mask_under("", value, keep);
}

fn mask_under(key: &str, value: &mut Value, keep: &dyn Fn(&str, &str) -> bool) {
    match value {
        Value::String(text) if !keep(key, text) => {
            if let Cow::Owned(masked) = super::mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_under(key, item, keep)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| mask_under(key, field, keep)),
        _ => {}
    }
}
