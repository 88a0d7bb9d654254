//! Checks commit signatures against given keys only, whatever the user's own set-up trusts.

use std::process::Stdio;

use tempfile::TempDir;

use super::{Commit, Repo};
use crate::finding::{Context, Result};
use crate::process;

const PGP_BLOCK: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

pub struct Keyring {
    directory: TempDir,
}

impl Keyring {
    /// `keys` holds SSH public keys, `allowed_signers` lines and armoured OpenPGP keys, in any mix.
    pub fn new(keys: &str) -> Result<Self> {
        let directory = tempfile::tempdir().trying_to("make a temporary keyring")?;
        let path = directory.path();
        let is_key_type = |word: &str| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start));
        let mut signers = String::new();
        for line in keys.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let words: Vec<&str> = line.split_whitespace().collect();
            match words.windows(2).position(|pair| is_key_type(pair[0]) && pair[1].starts_with("AAAA")) {
                Some(0) => signers.push_str(&format!("planner {line}\n")),
                Some(_) => signers.push_str(&format!("{line}\n")),
                None => {}
            }
        }
        std::fs::write(path.join("allowed_signers"), signers).trying_to("write a keyring")?;
        if keys.contains(PGP_BLOCK) {
            std::fs::write(path.join("keys.asc"), keys).trying_to("write a keyring")?;
            // A key that cannot be imported vouches for nothing, which fails closed.
            let import = process::command("gpg", path)
                .args(["--batch", "--no-autostart", "--homedir", ".", "--import", "keys.asc"])
                .stdin(Stdio::null())
                .output()
                .trying_to("start gpg to check signatures")?;
            tracing::debug!("gpg --import ({})", import.status);
        }
        Ok(Self { directory })
    }
}

impl Commit {
    pub fn has_signature(&self) -> bool {
        self.has_signature
    }
}

impl Repo {
    pub fn is_signed_by(&self, commit: &Commit, keyring: &Keyring) -> Result<bool> {
        let home = keyring.directory.path();
        let signers = home.join("allowed_signers");
        let settings = [
            &format!("gpg.ssh.allowedSignersFile={}", signers.display()),
            "gpg.ssh.program=ssh-keygen",
            "gpg.program=gpg",
            "gpg.x509.program=false",
            "gpg.minTrustLevel=undefined",
        ];
        let verdict = (self.git().args(settings.iter().flat_map(|setting| ["-c", setting])))
            .args(["log", "-1", "--no-show-signature", "--format=%G? %GF"])
            .arg(commit.id.to_string())
            .env("GNUPGHOME", home)
            .answer()?
            .unwrap_or_default();
        // `U` is a key in the keyring for OpenPGP, but for SSH any key at all.
        Ok(match verdict.split_once(' ') {
            Some(("G", _)) => true,
            Some(("U", fingerprint)) => {
                !fingerprint.is_empty() && fingerprint.bytes().all(|b| b.is_ascii_hexdigit())
            }
            _ => false,
        })
    }
}
