//! Writing users' files, and the user's cache.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::Problem;

/// Replaces a file in one step, so that a reader never sees half of it, even if this process is killed.
/// A link stays a link, and the file keeps its permissions.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // Such as /dev/stdout, which must not be replaced.
            return fs::write(path, &contents);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
        existing.map_or(Ok(()), |existing| draft.as_file().set_permissions(existing.permissions()))?;
        draft.write_all(contents.as_ref())?;
        draft.persist(target)?;
        Ok(())
    };
    write().map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))
}

/// Where a part of the user's cache belongs. [`create_private_folder`] makes it.
pub fn cache_folder(part: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join(env!("CARGO_PKG_NAME")).join(part))
}

/// Makes a folder, and any above it that are missing, for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
