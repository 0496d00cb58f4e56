//! What the benchmarks share: a folder of queries, and the Spark that has their tables.

use std::collections::BTreeSet;
use std::path::PathBuf;

use indexmap::IndexMap;
use itertools::Itertools;
use miette::Result;
use plansmith::cli::options::ConfOptions;
use plansmith::cli::spark::{SessionOptions, read_queries};
use plansmith::source::Source;
use plansmith::spark::Session;
use plansmith::sql_script::QueryScript;

pub type Queries = IndexMap<String, QueryScript>;

#[derive(clap::Args)]
pub struct Workload {
    /// SQL files, or folders of them
    #[arg(required = true)]
    pub queries: Vec<PathBuf>,
    #[command(flatten)]
    pub session: SessionOptions,
    #[command(flatten)]
    pub conf: ConfOptions,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Workload {
    pub fn start(&self) -> Result<(Session, Queries)> {
        let queries = read_queries(&self.queries, &self.session)?;
        Ok((self.session.start(&self.conf, true)?, queries))
    }
}

/// Runs `ANALYZE` on every column of every table that the queries read.
#[allow(dead_code, reason = "each benchmark compiles this module, and not all of them compare with CBO")]
pub fn analyze<'a>(spark: &mut Session, queries: impl IntoIterator<Item = &'a QueryScript>) -> Result<()> {
    let mut tables = BTreeSet::new();
    for query in queries {
        tables.extend(
            spark.capture(query)?.relations.iter().map(|table| table.name.clone()).filter(|name| !name.is_empty()),
        );
    }
    for table in tables {
        let name = table.split('.').map(|part| format!("`{}`", part.replace('`', "``"))).join(".");
        spark.execute(&Source::new("analysis", &format!("ANALYZE TABLE {name} COMPUTE STATISTICS FOR ALL COLUMNS")))?;
    }
    Ok(())
}
