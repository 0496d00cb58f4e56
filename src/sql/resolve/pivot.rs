//! `PIVOT` and `UNPIVOT`.

use itertools::Itertools;
use sqlparser::ast::{self, ExprWithAlias, Ident, Spanned};

use super::grouping::is_aggregate;
use super::literal::string;
use super::scope::{Names, Rows, Scope};
use super::{At, Resolved, Resolver, name_of, pretty};
use crate::plan::expr::Kind;
use crate::plan::functions::{self, build, cast};
use crate::plan::{AttributeSet, Builder, DataType, Expr, Name, Plan, op};

/// An expression, and what a column that it gives rise to is called.
type Labelled = (Expr, Name);

impl Resolver<'_> {
    /// Every column that the clause does not read is a key. There is one more for each value and each aggregate.
    pub(super) fn pivot(
        self,
        input: Rows,
        aggregates: &[ExprWithAlias],
        by: &[ast::Expr],
        values: &[ExprWithAlias],
    ) -> Resolved<Plan> {
        let (names, at) = (Names::of(&input.scope), &by[0]);
        let selector = match by {
            [one] => self.expression(one, names)?,
            several => self.expression(&ast::Expr::Tuple(several.to_vec()), names)?,
        };
        let aggregates = self.labelled(aggregates, names)?;
        if !aggregates.iter().all(|(aggregate, _)| aggregate.walk().any(is_aggregate)) {
            return Err(self.problem(at, "PIVOT needs aggregate functions"));
        }
        let values = self.labelled(values, Names::of(&Scope::default()))?;
        let values = values.into_iter().map(|(value, name)| (cast(&value, selector.data_type()), name)).collect_vec();
        self.deeper(values.len() * aggregates.len())?;
        let keys = unread(&input, aggregates.iter().map(|(aggregate, _)| aggregate).chain([&selector]));
        let name = |value: usize, aggregate: usize| match &aggregates[..] {
            [_] => values[value].1.clone(),
            several => format!("{}_{}", values[value].1, several[aggregate].1).into(),
        };
        let cells = (0..values.len()).cartesian_product(0..aggregates.len());
        let is_fixed = |(aggregate, _): &Labelled| {
            aggregate.data_type().is_numeric() || *aggregate.data_type() == DataType::Boolean
        };
        if !aggregates.iter().all(is_fixed) {
            let cell = |(value, aggregate): (usize, usize)| {
                let chosen = selector.equal_null_safe(&values[value].0);
                self.named(&self.only_where(&chosen, &aggregates[aggregate].0), name(value, aggregate))
            };
            let results = keys.iter().cloned().chain(cells.map(cell)).collect_vec();
            return self.cx.build(op::Aggregate { keys: &keys, results: &results, child: &input.plan });
        }
        // Spark groups by the selector too, and then gathers each key's groups into an array.
        let column = self.named(&selector, selector.name().map_or("__pivot_col", Name::as_str));
        let partial = aggregates.iter().map(|(aggregate, _)| self.named(aggregate, pretty(aggregate))).collect_vec();
        let gather = |partial: &Expr| {
            let listed = values.iter().map(|(value, _)| value.clone());
            let args = [column.to_attribute(), partial.to_attribute()].into_iter().chain(listed).collect();
            let gathered = build::aggregate(&self.call("_pivot_first", args, at)?, false, None, self.cx.fresh_id());
            Ok(self.named(&gathered, format!("__pivot_{}", name_of(partial))))
        };
        let arrays = partial.iter().map(gather).collect::<Resolved<Vec<_>>>()?;
        let (inner_keys, results) = ([&keys[..], &[selector]].concat(), [&keys[..], &[column], &partial].concat());
        let plan = self.cx.build(op::Aggregate { keys: &inner_keys, results: &results, child: &input.plan })?;
        let plan =
            self.cx.build(op::Aggregate { keys: &keys, results: &[&keys[..], &arrays].concat(), child: &plan })?;
        let cell = |(value, aggregate): (usize, usize)| {
            let item =
                self.call("[]", vec![arrays[aggregate].to_attribute(), Expr::literal(value, DataType::Int)], at)?;
            Ok(self.named(&item, name(value, aggregate)))
        };
        self.project(keys.iter().cloned().map(Ok).chain(cells.map(cell)).collect::<Resolved<_>>()?, plan)
    }

    /// An expression whose aggregates see null in every row that is not `chosen`.
    fn only_where(self, chosen: &Expr, expr: &Expr) -> Expr {
        let masked = |value: &Expr| {
            let arms = vec![chosen.clone(), value.clone(), Expr::null(value.data_type().clone())];
            functions::call("If", arms).unwrap_or_else(|| value.clone())
        };
        expr.replace(&mut |part| {
            let [function, filter @ ..] = part.args() else { return None };
            let distinct = matches!(part.kind(), Kind::Aggregate { distinct: true, .. });
            let mut function = function.map_args(masked);
            if matches!(function.class(), "First" | "Last") {
                function = build::ignoring_nulls(&function);
            }
            is_aggregate(part).then(|| build::aggregate(&function, distinct, filter.first(), self.cx.fresh_id()))
        })
    }

    /// A row for each of `columns`, which holds that column's name and its value.
    pub(super) fn unpivot(
        self,
        input: Rows,
        [name, value]: [&Ident; 2],
        columns: &[ExprWithAlias],
        keeps_nulls: bool,
    ) -> Resolved<Plan> {
        let columns = self.labelled(columns, Names::of(&input.scope))?;
        let at = At(value);
        let rows = columns.iter().map(|(column, _)| (std::slice::from_ref(column), &at as &dyn Spanned)).collect_vec();
        let common = self.common_types(&rows)?.pop().unwrap_or(DataType::Null);
        let kept = unread(&input, columns.iter().map(|(column, _)| column));
        self.deeper(kept.len() * columns.len())?;
        let row = |(column, label): &Labelled| [&kept[..], &[string(label), cast(column, &common)]].concat();
        let name = Expr::attribute(self.cx.fresh_id(), &name.value, DataType::String, false);
        let value = Expr::attribute(self.cx.fresh_id(), &value.value, common.clone(), true);
        let (projections, output) =
            (columns.iter().map(row).collect_vec(), [&kept[..], &[name, value.clone()]].concat());
        let plan = self.cx.build(op::Expand {
            projections: projections.iter().map(Vec::as_slice).collect(),
            output: &output,
            child: &input.plan,
        })?;
        self.filter((!keeps_nulls).then(|| value.is_not_null()), plan)
    }

    fn labelled(self, items: &[ExprWithAlias], names: Names) -> Resolved<Vec<Labelled>> {
        let labelled = |ExprWithAlias { expr, alias }: &ExprWithAlias| {
            let value = self.expression(expr, names)?;
            Ok((value.clone(), alias.as_ref().map_or_else(|| pretty(&value), |alias| alias.value.as_str().into())))
        };
        items.iter().map(labelled).collect()
    }
}

fn unread<'a>(input: &Rows, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
    let read = AttributeSet::read_by(exprs);
    input.scope.visible().filter(|column| !read.holds(column)).cloned().collect()
}
