//! Which values of variables are secrets.
//!
//! This is a guess from the name and the value. It misses a short password, and a common one: masking `test` or
//! `3000` would garble all output, and the gaps would give the value away.

/// No shorter value is masked.
pub const SHORTEST: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Suspicion {
    /// Only a variable whose name says so holds a secret. This is for the environment, and for files that git tracks.
    SecretNames,
    /// Any variable does, unless it looks like a plain setting. This is for `.env` files that are kept out of git.
    AllValues,
}

/// A word of a name may end in these, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "token tokens secret secrets password passwords passwd passphrase apikey accesskey \
    privatekey secretkey credential credentials";
const SECRET_WORDS: &str =
    "key keys pass pwd pw auth authorization bearer pat jwt salt cookie creds dsn webhook";
/// A name that ends in one of these is about a secret at most, as in `TOKEN_FILE` or `AUTH_TYPE`.
const SETTINGS: &str = "file path dir directory folder home sock socket host hostname domain port name username \
    email mode level region zone tz timezone lang locale version model type method provider driver backend format \
    algorithm alg scope scopes issuer audience prefix length size limit count ttl timeout expiry enabled title \
    branch command helper stdin";
/// These end the name of a setting too, but may also say which secret is meant, as in `PASSWORD_DB`.
const OWNERS: &str = "user env environment database db schema";
const COMMON_VALUES: &str = "password secret changeme example default testing development production staging \
    localhost postgres postgresql mariadb mongodb rabbitmq minioadmin enabled disabled required optional undefined \
    placeholder redacted masked passed failed unknown always";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The parts of `value` that must be masked wherever they appear.
pub fn secrets_in<'v>(name: &str, value: &'v str, suspicion: Suspicion) -> Vec<&'v str> {
    let (name, value) = (name.to_ascii_lowercase(), value.trim());
    let words =
        Vec::from_iter(name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()));
    let mut secrets = Vec::from_iter(url_password(value).filter(|password| could_be_secret(password)));
    let is_secret_word = |word: &&str| {
        is_in(SECRET_WORDS, word) || SECRET_ENDINGS.split_whitespace().any(|ending| word.ends_with(ending))
    };
    // A URL's query, or a connection string such as `Server=db;Password=…`.
    let fields = value.split(['?', '&', ';']).skip(1).filter_map(|field| field.split_once('='));
    let named = fields.filter(|(key, _)| is_secret_word(&key.trim().to_ascii_lowercase().as_str()));
    secrets.extend(named.map(|(_, field)| field).filter(|field| could_be_secret(field)));
    // The shell's `PWD` is a folder, and git's `GIT_CONFIG_KEY_0` is the name of a setting.
    let has_secret_name =
        words.iter().any(is_secret_word) && name != "pwd" && !name.starts_with("git_config_key_");
    if !has_secret_name && suspicion == Suspicion::SecretNames {
        return secrets;
    }
    let is_public = words.iter().any(|word| is_in("public publishable", word)) && !name.contains("secret");
    let is_setting = |last: &&str| is_in(SETTINGS, last) || (is_in(OWNERS, last) && !has_secret_name);
    if is_public || words.last().is_some_and(is_setting) {
        return secrets;
    }
    if is_url(value) {
        // The address itself is no secret, but a webhook's has one in its path or its query.
        let parts = value.split(['/', '?', '&', '=', ':', '@']).skip(4);
        secrets.extend(parts.filter(|part| looks_random(part) && !part.contains('.')));
    } else if could_be_secret(value) && (has_secret_name || !is_ordinary(value)) {
        secrets.push(value);
        // A program may print one line of a key, one field of a JSON document, or a header's token alone.
        let parts = value.split(|c: char| c.is_whitespace() || "\"',;".contains(c));
        secrets.extend(parts.filter(|part| part.len() < value.len() && looks_random(part) && !is_url(part)));
    }
    secrets
}

fn is_url(value: &str) -> bool {
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c));
    value.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split(['/', ' ', '?', '\n']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn could_be_secret(value: &str) -> bool {
    let is_small_number = value.len() < 8 && value.chars().all(|c| c.is_ascii_digit() || c == '.');
    let names_a_variable = value.starts_with("${")
        || value.starts_with("$(")
        || value
            .strip_prefix('$')
            .is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    value.len() >= SHORTEST
        && value.chars().any(char::is_alphanumeric)
        && !(is_small_number || names_a_variable || is_path(value) || is_in(COMMON_VALUES, value))
}

/// A key in base64 may start with `/` too, but it has no `.` or `-`, and it mixes cases and digits.
fn is_path(value: &str) -> bool {
    let is_base64 = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    let is_mixed = |part: &str| {
        [char::is_ascii_uppercase, char::is_ascii_lowercase].iter().all(|test| part.chars().any(|c| test(&c)))
            && part.len() >= 12
    };
    ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        && !(is_base64 && value.split('/').any(is_mixed))
}

/// Whether a value whose name says nothing reads like a setting: a word or two, a number, or a file's name.
fn is_ordinary(value: &str) -> bool {
    let words = Vec::from_iter(value.split([' ', '-', '_', '.', '/', ':', ',']));
    let is_plain = |word: &&str| {
        word.len() < 12 && (word.chars().all(char::is_alphabetic) || word.chars().all(|c| c.is_ascii_digit()))
    };
    value.len() < 8 || (words.iter().all(is_plain) && (value.len() < 16 || value.contains(['/', '.'])))
}

fn looks_random(word: &str) -> bool {
    let is_mixed_case = word.chars().filter(char::is_ascii_uppercase).count() >= 4
        && word.chars().any(|c| c.is_ascii_lowercase());
    word.len() >= 16 && (is_mixed_case || word.chars().any(|c| c.is_ascii_digit()))
}
