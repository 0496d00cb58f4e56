//! `plansmith.ron`, which says for a folder what would otherwise be flags, and `spark-defaults.conf`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::plan::file::parse_versioned;
use crate::profile::{Settings, settings};
use crate::source::{Problem, Source};

const FILE_NAME: &str = "plansmith.ron";
const FORMAT_VERSION: u32 = 1;

/// Its paths are taken from its own folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    #[serde(rename = "version")]
    _version: u32,
    pub catalog: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub properties_file: Option<PathBuf>,
    pub conf: BTreeMap<String, String>,
}

impl Project {
    /// The one in the working folder or the nearest above it, or else an empty one.
    pub fn find() -> Result<Self, Problem> {
        let depth = std::env::current_dir().map_or(0, |folder| folder.ancestors().count());
        let mut candidates = (0..depth).map(|up| Path::new(&"../".repeat(up)).join(FILE_NAME));
        candidates.find(|path| path.is_file()).map_or(Ok(Self::default()), |path| Self::read(&path))
    }

    fn read(path: &Path) -> Result<Self, Problem> {
        let source = Source::read(path)?;
        let mut project: Self = parse_versioned(&source, "project file", FORMAT_VERSION).map_err(Problem::unquoted)?;
        Settings::default()
            .extend(&project.conf)
            .map_err(|problem| Problem::new(format!("{}: {problem}", source.name)))?;
        let paths = project.catalog.iter_mut().chain(&mut project.rules).chain(&mut project.properties_file);
        paths.for_each(|own| *own = path.with_file_name(&*own));
        Ok(project)
    }
}

/// The settings in a `spark-defaults.conf` that planning reads. The others may be secrets, and are dropped here.
pub fn read_properties(path: &Path) -> Result<Vec<(String, String)>, Problem> {
    let source = Source::read(path)?;
    let mut read = Vec::new();
    for (index, line) in source.text.lines().enumerate() {
        let separates = |char: char| char.is_whitespace() || char == '=' || char == ':';
        let (key, value) = line.trim().split_once(separates).unwrap_or((line.trim(), ""));
        if settings::lookup(key).is_some() {
            let value = value.trim_start_matches(separates);
            Settings::default()
                .set(key, value)
                .map_err(|problem| problem.located(&source.at(index + 1, 1)).unquoted())?;
            read.push((key.to_owned(), value.to_owned()));
        }
    }
    Ok(read)
}
