//! The only code that reads a repository with gix, or starts git.
//!
//! Objects are read with gix, straight from the object store, so `refs/replace` and grafts have no
//! say. Refs, status and every write go through `git`, which knows reftable, sparse indexes and
//! the user's filters and signing set-up.

mod bare_folders;
mod cache_folder;
mod checkout;
mod command;
mod commit;
mod entry;
mod env_files;
mod exact_paths;
mod folder;
mod hashing;
mod head;
mod history;
mod ignored;
mod landing;
mod large_files;
mod links;
mod listing;
mod lock;
mod object_store;
mod object_writer;
mod objects;
mod old_merge;
mod own_repository;
mod places;
mod plain;
mod private_index;
mod refs;
mod remote;
mod repo;
mod same_answers;
mod search;
mod signature;
mod snapshot;
mod source;
mod spelling;
mod staging;
mod status;
mod submodule_work;
mod submodules;
mod three_way;
mod tree;
mod tree_id;
mod unpacked;
mod version;
mod view;
mod watch;
mod worktrees;
mod write;

pub use cache_folder::CacheFolder;
pub use command::require_supported_version;
pub use commit::{Commit, Mailmap};
pub use entry::{EntryKind, TreeEntry};
pub use env_files::is_env_file;
pub use exact_paths::ExactPaths;
pub use gix::ObjectId as Oid;
pub use history::{Fork, too_shallow};
pub use lock::Lock;
pub use object_writer::init_with_plain_refs;
pub use own_repository::OwnRepository;
pub use private_index::PrivateIndex;
pub use refs::{Branch, Branches};
pub use remote::push::PushError;
pub use repo::Repo;
pub use search::ListedCommit;
pub use signature::Keyring;
pub use snapshot::{Change, File, FolderVersion, Overlay, Snapshot};
pub use spelling::{literal_pathspec, short};
pub use three_way::Replayed;
pub use unpacked::FileContent;
pub use watch::Questions;
pub use worktrees::git_dir_of;
pub use write::{Identity, OWN_COMMIT, init};

use command::{Environment, Git};
use object_store::Objects;
use spelling::path_text;
