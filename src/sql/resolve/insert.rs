//! `INSERT`: fits a query's columns to a table's, and says how the rows must be sorted for writing.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast::{self, BinaryOperator, Ident, Spanned};

use super::{At, Resolved, Resolver, dotted, name_of, parts};
use crate::plan::functions::cast;
use crate::plan::{Builder, DataType, Expr, Name, Plan, Relation, op};
use crate::tables::catalog::{Found, Opened};

/// The table that is written.
struct Target {
    opened: Arc<Opened>,
    /// For each of its columns, the constant that the `PARTITION` clause gives it.
    fixed: Vec<Option<Expr>>,
}

impl Resolver<'_> {
    pub(super) fn insert(self, insert: &ast::Insert) -> Resolved<Plan> {
        let ast::Insert { table, columns, by_name, overwrite, source, partitioned, .. } = insert;
        let (ast::TableObject::TableName(name), Some(source)) = (table, source) else {
            return Err(self.unsupported(insert, "this form of INSERT"));
        };
        self.refuse(name, [(is_foreign(insert), "this form of INSERT")])?;
        let mut target = self.target(&parts(name))?;
        partitioned.iter().flatten().try_for_each(|item| self.fix_partition(&mut target, item))?;
        let query = self.query(source)?;
        let mut listed = columns.iter().flat_map(parts).collect_vec();
        if *by_name {
            listed = query.output().iter().map(|column| name_of(column).as_str().into()).collect();
        }
        let positions: Vec<usize> = match listed.is_empty() {
            true => target.fixed.iter().positions(Option::is_none).collect(),
            false => listed.iter().map(|column| self.position_in(&target.opened.relation, column)).try_collect()?,
        };
        if positions.len() != query.output().len() {
            let counts = (positions.len(), query.output().len());
            return Err(self.problem(name, format!("{name} takes {} columns here, not {}", counts.0, counts.1)));
        } else if !positions.iter().copied().chain(target.fixed.iter().positions(Option::is_some)).all_unique() {
            return Err(self.problem(name, format!("a column of {name} is given twice")));
        }
        let stored = |position: usize| {
            let given = positions.iter().position(|own| *own == position).map(|index| &query.output()[index]);
            self.stored(given, &target, position, name)
        };
        let rows = self.project((0..target.fixed.len()).map(stored).try_collect()?, query.clone())?;
        let (description, order) = (description(&target, &rows, *overwrite), self.write_order(&target, &rows, name)?);
        let child = self.cx.build(op::SortedWrite { order: &order, child: &rows })?;
        self.cx.build(op::DataWritingCommand { description: &description, planned: true, child: &child, output: &[] })
    }

    fn target(self, name: &[Ident]) -> Resolved<Target> {
        let at = At(&name[name.len() - 1]);
        let opened = match self.catalog.find(self.database, &dotted(name)) {
            Some(Found::Table(table)) => self.open(table, &at)?,
            Some(Found::View(view)) => match self.stored_table(view, &self.view_query(view, &at)?) {
                Some(table) => self.open(&table, &at)?,
                None => return Err(self.problem(&at, format!("`{}` is a view, and cannot be written", dotted(name)))),
            },
            None => return Err(self.unknown_table(name)),
        };
        Ok(Target { fixed: vec![None; opened.types.len()], opened })
    }

    fn position_in(self, table: &Relation, name: &Ident) -> Resolved<usize> {
        table.columns.iter().position(|column| column.name.eq_ignore_ascii_case(&name.value)).ok_or_else(|| {
            let problem = self.problem(&At(name), format!("{} has no column `{}`", table.short_name(), name.value));
            problem.suggest(&name.value, table.columns.iter().map(|column| column.name.as_str()))
        })
    }

    /// One item of the `PARTITION` clause: `day`, or `day = '2024-01-01'`.
    fn fix_partition(self, target: &mut Target, item: &ast::Expr) -> Resolved<()> {
        let (column, value) = match item {
            ast::Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => (&**left, Some(self.constant(right)?)),
            column => (column, None),
        };
        let ast::Expr::Identifier(name) = column else { return Err(self.problem(item, "expected a column's name")) };
        let position = self.position_in(&target.opened.relation, name)?;
        if !target.opened.relation.columns[position].partition {
            return Err(self.problem(item, format!("the table is not partitioned by `{}`", name.value)));
        }
        target.fixed[position] = value.map(|value| cast(&value, &target.opened.types[position].0));
        Ok(())
    }

    /// What is written to one column. One that the statement leaves out gets null.
    fn stored(self, given: Option<&Expr>, target: &Target, position: usize, at: &dyn Spanned) -> Resolved<Expr> {
        let (column, (to, length)) = (&target.opened.relation.columns[position], &target.opened.types[position]);
        let value = given.or(target.fixed[position].as_ref()).cloned().unwrap_or_else(|| Expr::null(to.clone()));
        if *value.data_type() == DataType::String && *to != DataType::String {
            let problem = self.problem(at, format!("a string cannot be stored in `{}`, which is {to}", column.name));
            return Err(problem.help("cast it"));
        }
        let mut value = cast(&value, to);
        if let Some(length) = length {
            value = self.call("_fit_length", vec![value, Expr::literal(length.most(), DataType::Int)], at)?;
        }
        if column.partition && *to == DataType::String && given.is_some() {
            value = self.call("_empty_to_null", vec![value], at)?;
        }
        Ok(self.named(&value, &column.name))
    }

    /// A task writes one file at a time, so its rows come by partition, then by bucket, then in the buckets' order.
    fn write_order(self, target: &Target, rows: &Plan, at: &dyn Spanned) -> Resolved<Vec<Expr>> {
        let table = &target.opened.relation;
        let varies = |position: &usize| table.columns[*position].partition && target.fixed[*position].is_none();
        let mut keys =
            (0..table.columns.len()).filter(varies).map(|position| rows.output()[position].clone()).collect_vec();
        let named = |names: &[Name]| {
            let column = |name: &Name| Ok(rows.output()[self.position_in(table, &name.as_str().into())?].clone());
            names.iter().map(column).collect::<Resolved<Vec<_>>>()
        };
        if let Some(buckets) = &table.buckets {
            let hash = self.call("hash", named(&buckets.columns)?, at)?;
            keys.push(self.call("pmod", vec![hash, Expr::literal(buckets.count, DataType::Int)], at)?);
            keys.extend(named(&buckets.sorted_by)?);
        }
        Ok(keys.iter().map(Expr::ascending).collect())
    }
}

/// Whether it has a clause from another dialect.
fn is_foreign(insert: &ast::Insert) -> bool {
    let clauses = [insert.or.is_some(), insert.on.is_some(), insert.returning.is_some(), insert.output.is_some()];
    let more = [insert.overriding.is_some(), insert.insert_alias.is_some(), insert.table_alias.is_some()];
    insert.ignore
        || !insert.after_columns.is_empty()
        || insert.replace_into
        || insert.priority.is_some()
        || clauses.contains(&true)
        || more.contains(&true)
}

/// Spark's command. Its location and options are left out, since they may hold a credential.
fn description(target: &Target, rows: &Plan, overwrite: bool) -> String {
    let table = &target.opened.relation;
    let command = if table.format == "hive" { "InsertIntoHiveTable" } else { "InsertIntoHadoopFsRelationCommand" };
    let fixed = rows.output().iter().zip(&target.fixed);
    let fixed = fixed.filter_map(|(column, value)| Some(format!("[{}={}], ", name_of(column), value.as_ref()?)));
    format!(
        "{command} {}{}, {}, [{}]",
        fixed.format(""),
        if overwrite { "Overwrite" } else { "Append" },
        table.name.split('.').map(|part| format!("`{part}`")).format("."),
        rows.output().iter().map(name_of).format(", "),
    )
}
