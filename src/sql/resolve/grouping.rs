//! `GROUP BY`, with its grouping sets.

use itertools::Itertools;
use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier, Spanned};

use super::scope::{Names, Rows, Scope};
use super::{Resolved, Resolver, name_of, pretty};
use crate::plan::expr::Flags;
use crate::plan::functions::cast;
use crate::plan::{Builder, DataType, Expr, Name, Plan, op};

/// Spark's own limits.
const MAX_SET_KEYS: usize = 64;
const MAX_SETS: usize = 4096;

type Sets = Vec<Vec<Expr>>;

#[derive(Default)]
pub(super) struct Grouping {
    pub keys: Vec<Expr>,
    /// None for a plain `GROUP BY`.
    sets: Option<Sets>,
}

impl Grouping {
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| key == expr || key.same_value(expr))
    }
}

/// Whether only an `Aggregate` can work out this very node.
pub(super) fn is_aggregate(expr: &Expr) -> bool {
    matches!(expr.class(), "AggregateExpression" | "Grouping" | "GroupingID")
}

/// Whether an expression holds an aggregate that is not the function of a window.
pub(super) fn aggregates(expr: &Expr) -> bool {
    match expr.as_call("WindowExpression") {
        Some([function, window]) => function.args().iter().chain([window]).any(aggregates),
        None => is_aggregate(expr) || expr.args().iter().any(aggregates),
    }
}

impl Resolver<'_> {
    pub(super) fn grouping(self, clause: &GroupByExpr, list: &[Expr], input: &Scope) -> Resolved<Option<Grouping>> {
        let aliases = list.iter().map(|column| (name_of(column), column.operand().clone())).collect_vec();
        let key = |expr: &ast::Expr| self.listed_or(expr, list, Names { after: &aliases, ..Names::of(input) });
        let groups = |groups: &[Vec<ast::Expr>]| {
            groups.iter().map(|group| group.iter().map(key).collect()).collect::<Resolved<Sets>>()
        };
        // Each item gives the sets that it allows, and the keys in the order written.
        let item = |item: &ast::Expr| match item {
            ast::Expr::Rollup(items) => groups(items).map(|items| (items.concat(), Some(rollup(&items)))),
            ast::Expr::Cube(items) => groups(items).map(|items| (items.concat(), Some(cube(&items)))),
            ast::Expr::GroupingSets(sets) => groups(sets).map(|sets| (sets.concat(), Some(sets))),
            plain => key(plain).map(|key| (vec![key], None)),
        };
        let (items, modifiers): (Vec<(Vec<Expr>, Option<Sets>)>, _) = match clause {
            GroupByExpr::Expressions(items, modifiers) if items.is_empty() && modifiers.is_empty() => return Ok(None),
            GroupByExpr::Expressions(items, modifiers) => (items.iter().map(item).try_collect()?, modifiers),
            GroupByExpr::All(modifiers) => (
                list.iter()
                    .filter(|column| !aggregates(column))
                    .map(|column| (vec![column.operand().clone()], None))
                    .collect(),
                modifiers,
            ),
        };
        let keys = items.iter().flat_map(|(keys, _)| keys).unique_by(|key| key.meaning()).cloned().collect_vec();
        self.refuse_misplaced(&keys, clause, "GROUP BY")?;
        let singly = || keys.iter().map(|key| vec![key.clone()]).collect_vec();
        let sets = match &modifiers[..] {
            [] if items.iter().all(|(_, sets)| sets.is_none()) => None,
            [] => {
                let choices = items.iter().map(|(keys, sets)| sets.clone().unwrap_or_else(|| vec![keys.clone()]));
                Some(choices.multi_cartesian_product().map(|sets| sets.concat()).take(MAX_SETS + 1).collect())
            }
            [GroupByWithModifier::Rollup] => Some(rollup(&singly())),
            [GroupByWithModifier::Cube] => Some(cube(&singly())),
            [GroupByWithModifier::GroupingSets(sets)] => item(sets)?.1,
            _ => return Err(self.unsupported(clause, "this modifier of GROUP BY")),
        };
        if sets.as_ref().is_some_and(|sets| sets.len() > MAX_SETS || keys.len() >= MAX_SET_KEYS) {
            return Err(self.problem(
                clause,
                format!("grouping sets are limited to {MAX_SETS} sets of fewer than {MAX_SET_KEYS} keys"),
            ));
        }
        Ok(Some(Grouping { keys, sets }))
    }

    /// A call of `window` among the keys, which the other clauses can read by that name.
    pub(super) fn time_window(self, clause: &GroupByExpr, input: &Scope) -> Resolved<Option<(Name, Expr)>> {
        let GroupByExpr::Expressions(items, _) = clause else { return Ok(None) };
        let is_window = |item: &&ast::Expr| matches!(item, ast::Expr::Function(call) if call.name.to_string().eq_ignore_ascii_case("window"));
        items
            .iter()
            .find(is_window)
            .map(|call| Ok(("window".into(), self.expression(call, Names::of(input))?)))
            .transpose()
    }

    pub(super) fn aggregate(
        self,
        grouping: &Grouping,
        results: Vec<Expr>,
        input: &Rows,
        at: &dyn Spanned,
    ) -> Resolved<Plan> {
        if let Some(loose) = results.iter().find_map(|result| ungrouped(result, grouping, &input.plan)) {
            let message = format!("`{}` is neither grouped by nor inside an aggregate function", pretty(loose));
            return Err(self.problem(at, message).help("add it to GROUP BY"));
        }
        let Some(sets) = &grouping.sets else {
            if results.iter().flat_map(Expr::walk).any(|part| matches!(part.class(), "Grouping" | "GroupingID")) {
                return Err(self.problem(at, "grouping() needs ROLLUP, CUBE or GROUPING SETS"));
            }
            return self.cx.build(op::Aggregate { keys: &grouping.keys, results: &results, child: &input.plan });
        };
        let (keys, expanded) = self.expand(grouping, sets, &input.plan)?;
        let (id, mut problem) = (&keys[grouping.keys.len()], None);
        let mut over_expanded = |part: &Expr| match (part.class(), grouping.position(part)) {
            ("AggregateExpression", _) => Some(part.clone()),
            ("GroupingID", _) => Some(id.clone()),
            ("Grouping", _) => self.is_rolled_up(part, grouping, id, at).map_err(|error| problem = Some(error)).ok(),
            (_, position) => position.map(|position| keys[position].clone()),
        };
        let mut result = |result: &Expr| {
            let value = result.operand().replace(&mut over_expanded);
            value.alias(result.id().unwrap_or_default(), name_of(result))
        };
        let results = results.iter().map(&mut result).collect_vec();
        problem.map_or_else(|| self.cx.build(op::Aggregate { keys: &keys, results: &results, child: &expanded }), Err)
    }

    /// The keys to aggregate by, with the set's id last, and the plan that copies each row for each set.
    fn expand(self, grouping: &Grouping, sets: &Sets, input: &Plan) -> Resolved<(Vec<Expr>, Plan)> {
        self.deeper(sets.len() * input.output().len())?;
        let values = grouping
            .keys
            .iter()
            .map(|key| self.named(key, key.name().cloned().unwrap_or_else(|| pretty(key))))
            .collect_vec();
        let others = input.output().iter().filter(|column| !values.contains(column));
        let child =
            self.cx.build(op::Project { columns: &others.chain(&values).cloned().collect_vec(), child: input })?;
        let marker = |name: &str, data_type| Expr::attribute(self.cx.fresh_id(), name, data_type, false);
        let mut keys = values.iter().map(|value| self.copy_of(value, name_of(value)).with_nullable(true)).collect_vec();
        keys.push(marker("spark_grouping_id", DataType::Long));
        let present = |set: &Vec<Expr>| {
            grouping.keys.iter().map(|key| set.iter().any(|member| member.meaning() == key.meaning())).collect_vec()
        };
        let present = sets.iter().map(present).collect_vec();
        let repeats = !present.iter().all_unique();
        keys.extend(repeats.then(|| marker("_gen_grouping_pos", DataType::Int)));
        let projection = |(position, present): (usize, &Vec<bool>)| {
            let value = |(value, present): (&Expr, &bool)| {
                if *present { value.to_attribute() } else { Expr::null(value.data_type().clone()) }
            };
            let id = present.iter().fold(0_i64, |id, present| id << 1 | i64::from(!present));
            let markers = [Expr::literal(id, DataType::Long)]
                .into_iter()
                .chain(repeats.then(|| Expr::literal(position, DataType::Int)));
            input.output().iter().cloned().chain(values.iter().zip(present).map(value)).chain(markers).collect_vec()
        };
        let projections = present.iter().enumerate().map(projection).collect_vec();
        let plan = self.cx.build(op::Expand {
            projections: projections.iter().map(Vec::as_slice).collect(),
            output: &[&input.output()[..], &keys].concat(),
            child: &child,
        })?;
        Ok((keys, plan))
    }

    /// `grouping(key)` is that key's bit of the set's id.
    fn is_rolled_up(self, call: &Expr, grouping: &Grouping, id: &Expr, at: &dyn Spanned) -> Resolved<Expr> {
        let position = call.args().first().and_then(|key| grouping.position(key));
        let position =
            position.ok_or_else(|| self.problem(at, format!("{} must name a key of GROUP BY", pretty(call))))?;
        let shifted = self.call(
            "shiftright",
            vec![id.clone(), Expr::literal(grouping.keys.len() - 1 - position, DataType::Int)],
            at,
        )?;
        Ok(cast(&self.call("&", vec![shifted, Expr::literal(1, DataType::Long)], at)?, &DataType::Byte))
    }
}

/// A column of the input that a result reads outside every key and aggregate.
fn ungrouped<'a>(expr: &'a Expr, grouping: &Grouping, input: &Plan) -> Option<&'a Expr> {
    if !expr.has(Flags::ATTRIBUTE) || is_aggregate(expr) || grouping.position(expr).is_some() {
        return None;
    }
    let own = (expr.is_attribute() && input.columns().holds(expr)).then_some(expr);
    own.or_else(|| expr.args().iter().find_map(|arg| ungrouped(arg, grouping, input)))
}

fn rollup(groups: &[Vec<Expr>]) -> Sets {
    (0..=groups.len()).rev().map(|length| groups[..length].concat()).collect()
}

fn cube(groups: &[Vec<Expr>]) -> Sets {
    let choices = groups.iter().map(|group| [group.clone(), Vec::new()]);
    choices.multi_cartesian_product().map(|chosen| chosen.concat()).take(MAX_SETS + 1).collect()
}
