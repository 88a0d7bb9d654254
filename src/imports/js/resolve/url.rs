//! Specifiers that are URLs, as Deno, Bun, browsers and Node take them.

use percent_encoding::percent_decode_str;

use super::settings::Settings;
use super::{Resolution, Resolver, package};
use crate::finding::Result;
use crate::imports::js::builtins::is_builtin;
use crate::imports::js::script;
use crate::imports::{Depth, Specifier};

/// Addresses at which the path starts with the name of a package.
const PACKAGE_HOSTS: &[&str] = &[
    "cdn.jsdelivr.net/npm/",
    "cdn.skypack.dev/",
    "deno.land/x/",
    "deno.land/",
    "esm.run/",
    "esm.sh/jsr/",
    "esm.sh/",
    "ga.jspm.io/npm:",
    "jspm.dev/",
    "jsr.io/",
    "unpkg.com/",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Url<'s> {
    /// `npm:` or `jsr:`, with the package and its subpath, and no version.
    Registry(String),
    Remote {
        origin: &'s str,
        package: Option<String>,
    },
    File(&'s str),
    /// What follows `data:`.
    Data(&'s str),
}

impl<'s> Url<'s> {
    pub fn parse(specifier: &'s str) -> Option<Self> {
        let (scheme, rest) = specifier.split_once(':')?;
        Some(match scheme.to_ascii_lowercase().as_str() {
            "npm" | "jsr" => Self::Registry(package::without_version(rest.trim_start_matches('/'))),
            "http" | "https" => {
                let address = rest.trim_start_matches('/');
                let path_length = address.find('/').map_or(0, |slash| address.len() - slash);
                let package = PACKAGE_HOSTS.iter().find_map(|host| address.strip_prefix(host));
                Self::Remote {
                    origin: &specifier[..specifier.len() - path_length],
                    package: package.map(|name| package::without_version(after_build_number(name))),
                }
            }
            "file" => {
                Self::File(rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest))
            }
            "data" => Self::Data(rest),
            _ => return None,
        })
    }
}

/// esm.sh takes `v135/` and `*` before the name.
fn after_build_number(path: &str) -> &str {
    let is_build = |first: &str| first.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let after = path.split_once('/').filter(|(first, _)| is_build(first)).map_or(path, |(_, rest)| rest);
    after.trim_start_matches('*')
}

impl Resolver<'_> {
    /// False if nothing says what lies at the address.
    pub(super) fn follow_url(
        &self,
        settings: &Settings,
        url: Url,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        match url {
            Url::Registry(name) => {
                let is_member = depth == Depth::Files && self.follow_member(&name, resolution)?;
                // Otherwise an allowlist may name either the package or the specifier as it is written.
                resolution.is_package = is_builtin(&name) || is_member;
                resolution.packages.push(name);
            }
            Url::Remote { package, .. } => {
                resolution.is_package = true;
                let Some(package) = package else { return Ok(false) };
                resolution.packages.push(package);
            }
            Url::File(path) if path.starts_with('/') => self.follow_path("", path, resolution)?,
            Url::File(_) => {
                resolution.is_package = true;
                return Ok(false);
            }
            Url::Data(content) => self.follow_data(settings, content, depth, resolution)?,
        }
        Ok(true)
    }

    /// A `data:` URL holds a module, so it leads wherever the imports of that module do. These are only
    /// searched for, never parsed or decoded from base64, so the URL stays unknown.
    pub(super) fn follow_data(
        &self,
        settings: &Settings,
        content: &str,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let (kind, body) = content.split_once(',').unwrap_or((content, ""));
        if !kind.starts_with("application/json") {
            resolution.is_unknown = true;
            let source = percent_decode_str(body).decode_utf8_lossy();
            for site in script::suspects(&source) {
                match site.specifier {
                    Specifier::Literal(name) => match Url::parse(&name) {
                        Some(Url::Data(_)) => {}
                        Some(url) => drop(self.follow_url(settings, url, depth, resolution)?),
                        None => resolution.packages.push(name.into_owned()),
                    },
                    Specifier::Computed | Specifier::Unreadable => {}
                }
            }
        }
        resolution.is_package = true;
        Ok(())
    }
}
