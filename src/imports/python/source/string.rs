//! The value of a string literal.

/// `literal` is given with its prefix and quotes. `None` if it is not constant text, or has an escape that
/// the name of a module has no need of, such as `\n` or `\N{...}`.
pub fn value(literal: &str) -> Option<String> {
    let (prefix, quoted) = literal.split_at(literal.find(['"', '\''])?);
    let prefix = prefix.to_ascii_lowercase();
    let quotes = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
    let mut rest = quoted.get(quotes..quoted.len().checked_sub(quotes)?)?;
    if prefix.contains(['b', 't']) || (prefix.contains('f') && rest.contains('{')) {
        return None;
    }
    let mut value = String::new();
    while let Some((plain, escape)) = rest.split_once('\\').filter(|_| !prefix.contains('r')) {
        value.push_str(plain);
        let (digits, radix) = match escape.as_bytes() {
            [b'\r', b'\n', ..] => {
                rest = &escape[2..];
                continue;
            }
            [b'\n', ..] => {
                rest = &escape[1..];
                continue;
            }
            [b'x', ..] => (1..3, 16),
            [b'u', ..] => (1..5, 16),
            [b'U', ..] => (1..9, 16),
            octal => (0..octal.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count(), 8),
        };
        value.push(char::from_u32(u32::from_str_radix(escape.get(digits.clone())?, radix).ok()?)?);
        rest = &escape[digits.end..];
    }
    Some(value + rest)
}
