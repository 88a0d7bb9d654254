//! The built-in modules of Node, for which `fs` and `node:fs` are one name, and those of Bun.

/// Those that load without the prefix. `node:test` and `node:sqlite` do not, so `test` is a package.
const UNPREFIXED: &str = "_http_agent _http_client _http_common _http_incoming _http_outgoing \
    _http_server _stream_duplex _stream_passthrough _stream_readable _stream_transform _stream_wrap \
    _stream_writable _tls_common _tls_wrap assert assert/strict async_hooks buffer child_process \
    cluster console constants crypto dgram diagnostics_channel dns dns/promises domain events fs \
    fs/promises http http2 https inspector inspector/promises module net os path path/posix \
    path/win32 perf_hooks process punycode querystring readline readline/promises repl stream \
    stream/consumers stream/promises stream/web string_decoder sys timers timers/promises tls \
    trace_events tty url util util/types v8 vm wasi worker_threads zlib";

pub fn loads_unprefixed(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| UNPREFIXED.split_whitespace().collect());
    NAMES.contains(name)
}

pub fn is_builtin(specifier: &str) -> bool {
    specifier.starts_with("node:")
        || loads_unprefixed(specifier)
        || specifier == "bun"
        || specifier.starts_with("bun:")
}

/// One spelling for each module.
pub fn canonical(specifier: &str) -> &str {
    let bare = specifier.strip_prefix("node:");
    bare.filter(|name| loads_unprefixed(name)).unwrap_or(specifier)
}
