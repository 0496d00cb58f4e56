//! A live Spark's tables as a catalog, so that their queries can be planned without it.

use std::sync::Arc;

use itertools::Itertools;

use super::Session;
use crate::dsl::RuleSet;
use crate::plan::proven::Proven;
use crate::plan::{DataType, Relation};
use crate::query::Environment;
use crate::source::{Problem, Source};
use crate::sql_script::QueryScript;
use crate::tables::catalog::{Catalog, FORMAT_VERSION, Table, View};

/// The catalog of the databases that match a pattern, and a note on each table or view that is left out.
pub fn catalog(session: &mut Session, pattern: &str, rules: RuleSet) -> Result<(Catalog, Vec<String>), Problem> {
    let Catalog { tables, views, .. } = session.tables(pattern)?;
    let left_out = |name: &str, problem: Problem| format!("{name} is left out: {problem}");
    let (tables, mut notes): (Vec<_>, Vec<_>) = tables
        .iter()
        .map(|table| measured(session, table).map_err(|why| left_out(&table.name, why)))
        .partition_result();
    let whole = Catalog { version: FORMAT_VERSION, tables, views, ..Catalog::default() };
    let environment = Environment { catalog: Arc::new(whole.clone()), ..Environment::new(rules) };
    // A view outside the subset is of no use, and may call a function that takes a key.
    let mut plannable = |view: &View| {
        let planned = script(&format!("SELECT * FROM {}", quoted(&view.name)))
            .and_then(|script| environment.optimize(&view.name, &script));
        planned.map_err(|problem| notes.push(left_out(&view.name, problem))).is_ok()
    };
    let views = whole.views.into_iter().filter(|view| plannable(view)).collect();
    Ok((Catalog { views, ..whole }, notes))
}

/// The table with its sizes and statistics.
fn measured(session: &mut Session, table: &Table) -> Result<Table, Problem> {
    table.check().map_err(Problem::new)?;
    // Only a join's keys are checked for repeats, and only a full join filters neither side.
    let keys = table.columns.iter().filter(|(_, written)| DataType::parse(written).is_some_and(|ty| ty.is_integral()));
    let on = keys.map(|(name, _)| format!(" AND a.{0} = b.{0}", quoted_part(name))).join("");
    let sql = format!("SELECT * FROM {0} a FULL JOIN {0} b ON true{on}", quoted(&table.name));
    let file = session.capture(&script(&sql)?)?;
    let relation = file.relations.first().filter(|relation| Table::can_read(&relation.format));
    let relation = relation.ok_or_else(|| Problem::new("it is neither a table of plain files nor a Hive table"))?;
    let mut table = table.clone();
    table.format = relation.format.to_lowercase();
    let proven = relation.proven.clone().map(|proven| Proven { selections: Vec::new(), ..proven });
    table.captured = Some(Relation { slices: Vec::new(), proven, identity: 0, ..Relation::clone(relation) });
    Ok(table)
}

fn script(sql: &str) -> Result<QueryScript, Problem> {
    QueryScript::parse(&Source::new("the export", sql))
}

fn quoted(name: &str) -> String {
    name.splitn(2, '.').map(quoted_part).join(".")
}

fn quoted_part(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
