//! Snapshot files, in insta's format: a YAML header between `---` lines, then the text.

use std::path::{Path, PathBuf};

use crate::source::{Problem, Source, write_atomically};

const FOLDER: &str = "snapshots";

/// The snapshot of `a/q.sql` is `a/snapshots/q.sql.snap`.
pub struct Snapshot {
    query: String,
    pub path: PathBuf,
}

impl Snapshot {
    pub fn of(query: &Path) -> Self {
        let name = query.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { path: query.with_file_name(FOLDER).join(format!("{name}.snap")), query: name }
    }

    /// The snapshot at this path, if it is one of ours and its query is gone.
    pub fn stale_at(path: &Path) -> Option<Self> {
        let folder = path.parent().filter(|folder| folder.ends_with(FOLDER))?;
        let query = folder.with_file_name(path.file_name()?.to_str()?.strip_suffix(".snap")?);
        let snapshot = Self::of(&query);
        let is_ours = || snapshot.read().is_ok_and(|text| text.is_some_and(|text| text.starts_with("pick: ")));
        (!query.exists() && is_ours()).then_some(snapshot)
    }

    /// Its text without the header, or none if there is no such file.
    pub fn read(&self) -> Result<Option<String>, Problem> {
        if !self.path.exists() {
            return Ok(None);
        }
        let text = Source::read(&self.path)?.text;
        let header = text.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
        let body = header.map_or(text.as_str(), |(_, body)| body);
        Ok(Some(body.trim().lines().map(|line| format!("{}\n", line.trim_end())).collect()))
    }

    pub fn accept(&self, text: &str) -> Result<(), Problem> {
        self.write(&self.path, text).map(|()| self.withdraw())
    }

    /// Leaves the text beside the snapshot, for `cargo insta review`.
    pub fn propose(&self, text: &str) -> Result<(), Problem> {
        self.write(&self.proposal(), text)
    }

    /// Removes what an earlier run proposed.
    pub fn withdraw(&self) {
        let _ = std::fs::remove_file(self.proposal());
    }

    pub fn remove(&self) -> Result<(), Problem> {
        self.withdraw();
        std::fs::remove_file(&self.path)
            .map_err(|error| Problem::new(format!("cannot remove {}: {error}", self.path.display())))
    }

    fn proposal(&self) -> PathBuf {
        self.path.with_extension("snap.new")
    }

    fn write(&self, path: &Path, text: &str) -> Result<(), Problem> {
        // A JSON string is a YAML string, whatever the name holds.
        write_atomically(path, format!("---\nsource: {}\n---\n{text}", serde_json::Value::from(self.query.as_str())))
    }
}
