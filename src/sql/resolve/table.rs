//! What a table's name stands for: a CTE, a view, a table of the catalog, or files.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast::{self, Ident, Spanned};

use super::{At, Resolved, Resolver, dotted, name_of};
use crate::plan::{Builder, DataType, Expr, Plan, Relation};
use crate::plan::{functions, op};
use crate::source::{Problem, Source};
use crate::sql::parse::parse;
use crate::tables::catalog::{Found, Length, Opened, Table, View};

/// Views may read views this deep. It also stops a view that reads itself.
const MAX_VIEW_DEPTH: usize = 100;

impl Resolver<'_> {
    pub(super) fn table(self, name: &[Ident]) -> Resolved<Plan> {
        let (written, at) = (dotted(name), At(&name[name.len() - 1]));
        if let Some(cte) = self.cte(&written) {
            return cte;
        }
        let table = match (self.catalog.find(self.database, &written), name) {
            (Some(Found::View(view)), _) => {
                let plan = self.view_query(view, &at)?;
                return self.stored_table(view, &plan).map_or(Ok(plan), |table| self.scan(&table, &at));
            }
            (Some(Found::Table(table)), _) => table,
            (None, [format, path])
                if path.quote_style.is_some() && path.value.contains(['/', '.']) || format.value == "parquet" =>
            {
                &Table::at_path(&format.value, &path.value)
            }
            (None, _) => return Err(self.unknown_table(name)),
        };
        self.scan(table, &at)
    }

    pub(super) fn unknown_table(self, name: &[Ident]) -> Problem {
        let written = dotted(name);
        let problem = self.problem(&At(&name[name.len() - 1]), format!("unknown table `{written}`"));
        let problem =
            if self.catalog.names().next().is_none() { problem.help("give its DDL with --catalog") } else { problem };
        problem.suggest(&written, self.catalog.names().chain(self.cte_names()))
    }

    pub(super) fn view_query(self, view: &View, at: &dyn Spanned) -> Resolved<Plan> {
        if self.views >= MAX_VIEW_DEPTH {
            return Err(self.problem(
                at,
                format!("views read views more than {MAX_VIEW_DEPTH} deep; does {} read itself?", view.name),
            ));
        }
        let source = Source::new(format!("the view {}", view.name), &view.query);
        let text = source.span(0..source.text.len());
        let query = parse(&text, |parser| parser.parse_query())?;
        let database = view.database.as_deref();
        let plan =
            Resolver { text: &text, views: self.views + 1, database, ctes: None, outer: None, ..self }.query(&query)?;
        self.renamed(plan, &view.columns, at)
    }

    /// The table that `CREATE TABLE ... AS` made, given its query.
    pub(super) fn stored_table(self, view: &View, query: &Plan) -> Option<Table> {
        let columns = query.output().iter().map(|column| (name_of(column), column.data_type().to_string()));
        Some(view.stored_as.as_ref()?.with_columns(columns))
    }

    pub(super) fn open(self, table: &Table, at: &dyn Spanned) -> Resolved<Arc<Opened>> {
        table.open().map_err(|problem| problem.located(&self.place(at)))
    }

    fn scan(self, table: &Table, at: &dyn Spanned) -> Resolved<Plan> {
        let opened = self.open(table, at)?;
        self.deeper(opened.types.len())?;
        if !opened.sized {
            self.note(format!(
                "{} has no files here and no stated size, so it is planned as a large table",
                table.name
            ));
        }
        let relation = self.scale.size_of(&opened.relation);
        let columns = relation.columns.iter().zip(&opened.types);
        let output = columns.map(|(column, (data_type, _))| {
            Expr::attribute(self.cx.fresh_id(), column.name.clone(), data_type.clone(), true)
        });
        let output = output.collect_vec();
        let (relation, output) = (&relation, &output[..]);
        let leaf = match relation.format == "hive" {
            true => self.cx.build(op::HiveRelation { relation, output })?,
            false => self.cx.build(op::FileRelation { relation, output })?,
        };
        let padded = |(column, (_, length)): (&Expr, &(DataType, Option<Length>))| {
            let Some(Length::Exactly(length)) = length else { return column.clone() };
            let padded = functions::call("StaticInvoke", vec![column.clone(), Expr::literal(length, DataType::Int)]);
            self.named(padded.as_ref().unwrap_or(column), name_of(column))
        };
        self.project(output.iter().zip(&opened.types).map(padded).collect(), leaf)
    }

    pub(super) fn sampled(self, plan: Plan, sample: &ast::TableSampleKind, at: &dyn Spanned) -> Resolved<Plan> {
        let (ast::TableSampleKind::BeforeTableAlias(sample) | ast::TableSampleKind::AfterTableAlias(sample)) = sample;
        let ast::TableSample { modifier: _, name: None, quantity, seed, bucket, offset: None } = &**sample else {
            return Err(self.unsupported(at, "this form of TABLESAMPLE"));
        };
        let number = |value: &ast::ValueWithSpan| self.literal(value, "").map(|literal| literal.as_number());
        let fraction = match (quantity.as_ref().map(|quantity| (&quantity.value, quantity.unit)), bucket) {
            (Some((rows, Some(ast::TableSampleUnit::Rows))), None) => return self.limit(self.count(rows)?, plan),
            (Some((percent, Some(ast::TableSampleUnit::Percent))), None) => {
                self.constant(percent)?.as_number().map(|percent| percent / 100.0)
            }
            (None, Some(ast::TableSampleBucket { bucket, total, on: None })) => {
                number(bucket)?.zip(number(total)?).map(|(part, whole)| part / whole)
            }
            _ => return Err(self.unsupported(at, "this form of TABLESAMPLE")),
        };
        let fraction = fraction.filter(|fraction| (0.0..=1.0).contains(fraction));
        let seed = seed.as_ref().map(|seed| number(&seed.value)).transpose()?.flatten();
        self.cx.build(op::Sample {
            lower_bound: 0.0,
            upper_bound: fraction.ok_or_else(|| self.problem(at, "a sample must be between 0 and 100 percent"))?,
            with_replacement: false,
            seed,
            variant: seed.map_or_else(|| f64::from(self.cx.fresh_id()), |_| 0.0),
            child: &plan,
        })
    }

    pub(super) fn range(self, args: &[&ast::Expr], at: &dyn Spanned) -> Resolved<Plan> {
        let number = |arg: &&ast::Expr| {
            self.constant(arg)?.as_number().ok_or_else(|| self.problem(*arg, "this must be a number"))
        };
        let (start, end, step, slices) = match args.iter().map(number).collect::<Resolved<Vec<_>>>()?[..] {
            [end] => (0.0, end, 1.0, None),
            [start, end] => (start, end, 1.0, None),
            [start, end, step] if step != 0.0 => (start, end, step, None),
            [start, end, step, slices] if step != 0.0 && slices >= 1.0 => (start, end, step, Some(slices)),
            _ => {
                return Err(self.problem(
                    at,
                    "range takes an end, or a start, an end, a step that is not zero and a number of slices",
                ));
            }
        };
        let identity = crate::plan::digest([start, end, step, slices.unwrap_or_default()].map(f64::to_bits)) as u32;
        let relation =
            Arc::new(Relation { identity, size: 8.0 * ((end - start) / step).ceil().max(0.0), ..Relation::default() });
        let output = vec![Expr::attribute(self.cx.fresh_id(), "id", DataType::Long, false)];
        self.cx.build(op::Range { relation: &relation, output: &output, start, end, step, num_slices: slices })
    }
}
