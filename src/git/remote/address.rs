//! Where a remote is on the web.

use crate::finding::Result;
use crate::git::Repo;

impl Repo {
    /// Such as `https://github.com/shop/cart`. `None` for a remote that is a folder.
    pub fn web_address(&self, remote: &str) -> Result<Option<String>> {
        Ok(self.config(&format!("remote.{remote}.url"))?.and_then(|url| web_address(&url)))
    }
}

/// Without any password that the URL holds.
fn web_address(url: &str) -> Option<String> {
    let url = gix::url::parse(url).ok()?;
    let (scheme, port) = match url.scheme {
        gix::url::Scheme::Http => ("http", url.port),
        gix::url::Scheme::Https => ("https", url.port),
        _ => ("https", None),
    };
    let (port, path) = (port.map(|port| format!(":{port}")).unwrap_or_default(), url.path.to_string());
    Some(format!("{scheme}://{}{port}/{}", url.host()?, path.trim_matches('/').trim_end_matches(".git")))
}

#[cfg(test)]
#[test]
fn each_form_of_a_remotes_url_gives_its_page_and_no_password() {
    for (url, page) in [
        ("git@github.com:shop/cart.git", Some("https://github.com/shop/cart")),
        ("ssh://git@git.example.com:2222/a/b/cart.git", Some("https://git.example.com/a/b/cart")),
        ("https://me:secret@gitlab.com/shop/cart.git/", Some("https://gitlab.com/shop/cart")),
        ("http://git.example.com:8080/shop/cart", Some("http://git.example.com:8080/shop/cart")),
        ("../cart.git", None),
        ("file:///srv/cart.git", None),
    ] {
        assert_eq!(web_address(url).as_deref(), page, "{url}");
    }
}
