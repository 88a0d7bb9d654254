//! Paths as the bytes that git prints and stores.

use std::ffi::OsStr;
use std::path::Path;

const ALWAYS_ON_UNIX: &str = "on Unix, a path is any bytes";

pub fn path_of_bytes(bytes: &[u8]) -> &Path {
    gix::path::from_byte_slice(bytes).expect(ALWAYS_ON_UNIX)
}

pub fn bytes_of_path(path: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    gix::path::os_str_into_bstr(path.as_ref()).expect(ALWAYS_ON_UNIX)
}
