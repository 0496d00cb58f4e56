//! The tables and views that SQL text can name. A catalog is read from Spark's DDL or from RON.

mod ddl;
mod listing;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub use self::listing::{Length, Opened, listing_of};
use crate::plan::file::ron_options;
use crate::plan::relation::Buckets;
use crate::plan::{DataType, Name, Relation};
use crate::source::{Problem, Source};

pub const FORMAT_VERSION: u32 = 1;
pub const DEFAULT_DATABASE: &str = "default";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    pub version: u32,
    /// Where a name without a database is looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    #[serde(default)]
    pub tables: Vec<Table>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<View>,
    /// From a script's `SET` statements.
    #[serde(skip)]
    pub settings: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// `orders`, or `sales.orders`.
    pub name: String,
    /// What follows `USING`, or `hive`. Parquet if empty.
    pub format: String,
    /// Each name with its type as DDL writes it. If there are none, they are read from the files.
    pub columns: Vec<(Name, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitioned_by: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buckets: Option<Buckets>,
    /// A URL may hold a credential, so it is never written.
    #[serde(skip_serializing)]
    pub location: Option<PathBuf>,
    /// In bytes. It takes the place of the files' own size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<f64>,
    /// What a capture recorded. It takes the place of the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captured: Option<Relation>,
    /// Whether Spark's catalog knows the size, as it does after `ANALYZE TABLE`.
    #[serde(skip)]
    analyzed: bool,
    /// What puts it outside the subset. That stops only the queries that read it.
    #[serde(skip)]
    refusal: Option<&'static str>,
    #[serde(skip)]
    opened: OnceLock<Result<Arc<Opened>, Problem>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    pub name: String,
    /// Where its query looks for a name without a database, if not where the catalog does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    /// Names for the query's columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Name>,
    pub query: String,
    #[serde(skip)]
    temporary: bool,
    /// For `CREATE TABLE ... AS`: the table, which takes only its columns from the query.
    #[serde(skip)]
    pub stored_as: Option<Box<Table>>,
}

pub enum Found<'a> {
    Table(&'a Table),
    View(&'a View),
}

impl Catalog {
    /// A location that is not absolute is taken from the catalog's own folder.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let source = Source::read(path)?;
        let is_ron = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("ron"));
        let mut catalog =
            if is_ron { Self::from_ron(&source) } else { ddl::read(&source) }.map_err(Problem::unquoted)?;
        for location in catalog.tables_mut().filter_map(|table| table.location.as_mut()) {
            *location = listing::beside(path, location);
        }
        Ok(catalog)
    }

    /// Its tables, with those that take their columns from a query.
    fn tables_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Table> {
        self.tables.iter_mut().chain(self.views.iter_mut().filter_map(|view| view.stored_as.as_deref_mut()))
    }

    fn from_ron(source: &Source) -> Result<Self, Problem> {
        let mut catalog: Self = crate::plan::file::parse_versioned(source, "catalog", FORMAT_VERSION)?;
        for table in &catalog.tables {
            let place = source.text.find(&format!("\"{}\"", table.name)).unwrap_or_default();
            table.check().map_err(|message| Problem::at(&source.span(place..place), message))?;
        }
        catalog.tables.iter_mut().filter_map(|table| table.captured.as_mut()).for_each(Relation::migrate);
        Ok(catalog)
    }

    pub fn to_ron(&self) -> Result<String, Problem> {
        let layout = ron::ser::PrettyConfig::new().depth_limit(4).indentor("  ").new_line("\n");
        let text = ron_options().to_string_pretty(self, layout);
        text.map(|text| text + "\n").map_err(|error| Problem::new(format!("cannot write a catalog: {error}")))
    }

    /// A name with its database, in lower case.
    pub fn qualified(&self, name: &str) -> String {
        self.qualified_in(None, name)
    }

    /// The same, within a view that has a database of its own.
    pub fn qualified_in(&self, database: Option<&str>, name: &str) -> String {
        let name = name.to_lowercase();
        match name.strip_prefix("spark_catalog.").unwrap_or(&name) {
            qualified if qualified.contains('.') => qualified.to_owned(),
            bare => format!("{}.{bare}", database.or(self.database.as_deref()).unwrap_or(DEFAULT_DATABASE)),
        }
    }

    /// A temporary view has no database, and hides any table of its name.
    pub fn find(&self, database: Option<&str>, name: &str) -> Option<Found<'_>> {
        if let Some(temporary) = self.views.iter().rfind(|view| view.temporary && view.name.eq_ignore_ascii_case(name))
        {
            return Some(Found::View(temporary));
        }
        let wanted = self.qualified_in(database, name);
        let bare = wanted.rsplit('.').next().unwrap_or_default();
        let is_wanted = |known: &str| {
            known.eq_ignore_ascii_case(&wanted) || known.eq_ignore_ascii_case(bare) && self.qualified(known) == wanted
        };
        let view = self.views.iter().rfind(|view| !view.temporary && is_wanted(&view.name)).map(Found::View);
        view.or_else(|| self.tables.iter().rfind(|table| is_wanted(&table.name)).map(Found::Table))
    }

    /// Every name, with and without its database.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.tables.iter().map(|table| &table.name).chain(self.views.iter().map(|view| &view.name));
        names.flat_map(|name| [name, name.strip_prefix("default.").unwrap_or(name)])
    }
}

impl Table {
    /// Files that a query names by their path.
    pub fn at_path(format: &str, path: &str) -> Self {
        Self {
            format: format.to_lowercase(),
            location: Some(listing::beside(Path::new(""), Path::new(path))),
            ..Self::default()
        }
    }

    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn with_columns(&self, columns: impl IntoIterator<Item = (Name, String)>) -> Self {
        Self { columns: columns.into_iter().collect(), opened: OnceLock::new(), ..self.clone() }
    }

    /// Its columns and its facts. The files are listed once, when it is first read.
    pub fn open(&self) -> Result<Arc<Opened>, Problem> {
        if let Some(construct) = self.refusal {
            return Err(Problem::outside_subset(construct));
        }
        self.opened.get_or_init(|| listing::open(self).map(Arc::new)).clone()
    }

    /// Whether tables of this format can be planned from SQL text.
    pub fn can_read(format: &str) -> bool {
        format == "hive" || listing::FORMATS.iter().any(|(known, ..)| format.eq_ignore_ascii_case(known))
    }

    /// Says what is wrong with its declaration, if anything is.
    pub fn check(&self) -> Result<(), String> {
        let mut seen = foldhash::HashSet::default();
        for (name, type_name) in &self.columns {
            DataType::parse(type_name)
                .ok_or_else(|| format!("the column `{name}` has an unknown type, `{type_name}`"))?;
            if !seen.insert(name.to_lowercase()) {
                return Err(format!("{} has two columns named `{name}`", self.name));
            }
        }
        let bucketing = self.buckets.iter().flat_map(|buckets| buckets.columns.iter().chain(&buckets.sorted_by));
        match self.partitioned_by.iter().chain(bucketing).find(|name| !seen.contains(&name.to_lowercase())) {
            Some(name) if !seen.is_empty() => Err(format!("{} has no column `{name}`", self.name)),
            _ if self.buckets.as_ref().is_some_and(|buckets| buckets.count == 0) => {
                Err("a table needs at least one bucket".into())
            }
            _ if [self.size, self.rows].iter().flatten().any(|count| !count.is_finite() || *count < 0.0) => {
                Err(format!("the size and the rows of {} must be zero or more", self.name))
            }
            _ => Ok(()),
        }
    }
}
