//! A commit, and whose it is.

use super::Oid;

#[derive(Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author_name: String,
    pub author_email: String,
    pub committer_name: String,
    pub committer_email: String,
    pub subject: String,
    /// The rest of the message.
    pub body: String,
    /// The author's date, which an amend, a rebase and a cherry-pick all keep.
    pub author_time: i64,
    pub(super) time: i64,
    pub(super) has_signature: bool,
}

impl Commit {
    /// The subject and the body. [`Repo::message`] gives the exact text, but reads the commit again.
    pub fn message(&self) -> String {
        format!("{}\n{}", self.subject, self.body)
    }

    /// Whether this looks like a cherry-pick of `original`: written at the same moment, and committed since.
    pub fn is_copy_of(&self, original: &Self) -> bool {
        self.id != original.id
            && (&self.author_email, self.author_time) == (&original.author_email, original.author_time)
            && self.subject == original.subject
            && self.time >= original.time
    }

    /// The author's email in lower case, through a `.mailmap`.
    pub fn email(&self, mailmap: &Mailmap) -> String {
        mailmap.email(&self.author_name, &self.author_email)
    }
}

pub struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    pub fn parse(text: &str) -> Self {
        Self(gix::mailmap::Snapshot::from_bytes(text.as_bytes()))
    }

    pub fn email(&self, name: &str, email: &str) -> String {
        let author = gix::actor::SignatureRef { name: name.into(), email: email.into(), time: "0 +0000" };
        self.0.resolve_cow(author).email.to_string().to_lowercase()
    }
}
