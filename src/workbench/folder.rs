//! The queries in a folder, and the files that go with each.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::Workbench;
use crate::query::{describes_tables, is_capture};
use crate::source::{Problem, Problems};

#[derive(Debug, Clone)]
pub struct QueryFile {
    /// Its path within the folder.
    pub name: String,
    pub path: PathBuf,
    /// For SQL, the nearest catalog: in its own folder, or in one above it.
    catalog: Option<PathBuf>,
}

/// The files at any depth in a folder, in order of name. Hidden ones are left out.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries =
        walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    let files = entries.filter_ok(|entry| !entry.file_type().is_dir()).map_ok(walkdir::DirEntry::into_path);
    files.try_collect().map_err(|error| Problem::new(format!("cannot read {}: {error}", folder.display())))
}

/// The `.sql` and `.ron` queries at any depth in a folder, but for `catalog`. A file stands for itself.
pub fn queries_in(folder: &Path, catalog: Option<&Path>) -> Result<Vec<QueryFile>, Problem> {
    if folder.is_file() {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(vec![QueryFile { name, path: folder.to_owned(), catalog: None }]);
    }
    let given = catalog.and_then(|catalog| catalog.canonicalize().ok());
    let is_sql = |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("sql"));
    let is_settings = |path: &Path| crate::dsl::is_rule_file(path) || path.ends_with("plansmith.ron");
    let files = files_in(folder)?.into_iter().filter(|path| is_sql(path) || is_capture(path) && !is_settings(path));
    let files = files.filter(|path| given.is_none() || path.canonicalize().ok() != given);
    let (mut catalogs, queries): (Vec<_>, Vec<_>) = files.partition(|path| describes_tables(path));
    catalogs.retain(|_| catalog.is_none());
    let nearest = |query: &Path| {
        let beside = |folder| catalogs.iter().filter(move |catalog| catalog.parent() == Some(folder));
        let is_named_so = |catalog: &&PathBuf| catalog.file_stem().is_some_and(|stem| stem == "catalog");
        query.ancestors().find_map(|folder| beside(folder).find(is_named_so).or(beside(folder).next())).cloned()
    };
    let query = |path: PathBuf| QueryFile {
        name: path.strip_prefix(folder).unwrap_or(&path).display().to_string(),
        catalog: nearest(&path).filter(|_| is_sql(&path)),
        path,
    };
    match queries.is_empty() {
        true => Err(Problem::new(format!("there are no .sql or .ron queries in {}", folder.display()))),
        false => Ok(queries.into_iter().map(query).collect()),
    }
}

impl Workbench {
    /// Does `work` for each query, in parallel, on a workbench that has the query's catalog.
    pub(super) fn for_each<T: Send>(
        &self,
        queries: &[QueryFile],
        work: impl Fn(&Workbench, &QueryFile) -> T + Sync,
    ) -> Result<Vec<T>, Problems> {
        let mut benches = BTreeMap::new();
        for catalog in queries.iter().map(|query| &query.catalog).unique() {
            let with_catalog = |path| self.clone().with_catalog(path).map(Cow::Owned);
            benches.insert(catalog, catalog.as_ref().map_or(Ok(Cow::Borrowed(self)), with_catalog)?);
        }
        Ok(queries.par_iter().map(|query| work(&benches[&query.catalog], query)).collect())
    }
}
