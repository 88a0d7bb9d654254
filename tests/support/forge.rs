//! The real `gh` and `glab`, set up to talk to a mock of their platform on loopback.

use std::process::Child;

use serde_json::Value;

use super::Project;

pub struct Forge {
    /// Ends when its standard input is dropped.
    _server: Child,
    project: Project,
    /// Assignments to put before a command. They hold no token.
    pub variables: String,
}

/// The only one that the mock accepts.
pub const TOKEN: &str = "mock-token";

impl Forge {
    /// `platform` is `github` or `gitlab`. The project's `origin`, a folder, gets an address there.
    pub fn serve(p: &Project, platform: &str) -> Self {
        p.needs(if platform == "github" { "gh" } else { "glab" });
        p.write("../requests.json", "[]");
        let (server, url) = p.serve("mock-forge", "~/remote.git ~/requests.json");
        let address = format!("http://{platform}.localhost/shop/cart.git");
        // The programs ask git for the address, and must not be told of the folder that stands in for it.
        p.sh(&format!(
            "git remote set-url origin {address}; mkdir -p ~/shims; git=$(command -v git)
            printf '#!/bin/sh\\ncase \" $* \" in *\" push \"*|*\" fetch \"*|*\" ls-remote \"*) set -- -c url.%s/remote.git.insteadOf={address} \"$@\" ;; esac\\nexec %s \"$@\"\\n' ~ $git > ~/shims/git
            chmod +x ~/shims/git"
        ));
        let hosts =
            "check_update: false\ntelemetry: false\nhosts:\n  gitlab.localhost:\n    api_protocol: http\n";
        p.write("../.config/glab-cli/config.yml", hosts);
        p.sh("chmod 600 ~/.config/glab-cli/config.yml");
        let variables = format!(
            "PATH={}/shims:$PATH HTTP_PROXY={url} HTTPS_PROXY={url} GH_HOST=github.localhost GITLAB_HOST=gitlab.localhost",
            p.home().display()
        );
        Self { _server: server, project: p.clone(), variables }
    }

    pub fn requests(&self) -> Vec<Value> {
        serde_json::from_str(&self.project.read("../requests.json")).unwrap()
    }

    #[track_caller]
    pub fn only_request(&self) -> Value {
        let requests = self.requests();
        assert_eq!(requests.len(), 1, "{requests:?}");
        requests[0].clone()
    }
}
