//! Each operator's estimate, from those of its inputs.

use std::sync::Arc;

use itertools::Itertools;

use super::facts::{Combination, doubt};
use super::value::either;
use super::{Estimate, Estimator, Values};
use crate::plan::readings::{branches, only_moves_rows, split_condition};
use crate::plan::{AttributeSet, Expr, JoinType, Plan, Trait, View, field, op};

/// The rows that a generator is taken to make of one, when its input does not show how many.
const GENERATED_ROWS: f64 = 10.0;

impl Estimator<'_> {
    pub(in crate::facts) fn operator(&self, plan: &Plan) -> Arc<Estimate> {
        let settled = |estimate: Estimate| Arc::new(estimate.settled().within(&self.0.proof(plan)));
        let Some(child) = plan.children().first() else { return settled(self.leaf(plan)) };
        let input = self.estimate(child);
        let first = |rows: f64| Estimate::clone(&input).thinned(&input, rows.min(input.rows));
        let estimate = match plan.view() {
            View::Project(project) => self.project(&input, project.columns),
            View::Filter(filter) => self.filter_plan(child, &filter.condition.conjuncts()),
            View::Join(join) => self.join_node(plan, &join, &input),
            View::Aggregate(_) => self.aggregate(plan, child),
            View::Window(window) => self.window(plan, &window),
            View::WindowGroupLimit(top) => first(top.limit * self.groups(child, top.partition)),
            View::GlobalLimit(op::GlobalLimit { limit, .. }) | View::Tail(op::Tail { limit }) => first(limit),
            View::Offset(skip) => first((input.rows - skip.offset).max(0.0)),
            View::Sample(sample) if !sample.with_replacement => first(input.rows * sample.fraction()),
            View::Union(_) | View::Expand(_) => self.concatenate(plan),
            View::ReturnAnswer(_) | View::LocalLimit(_) => return input,
            _ if only_moves_rows(plan) || plan.declares(Trait::SameRows) => return input,
            _ if plan.declares(Trait::PartialAggregate) => {
                let whole = self.aggregate(plan, child);
                Estimate { rows: input.rows.min(whole.rows * plan.get(field::Copies)), ..whole }
            }
            _ => self.unknown(plan),
        };
        settled(estimate)
    }

    fn join_node(&self, plan: &Plan, node: &op::Join, left: &Estimate) -> Estimate {
        let (right, (keys, residual)) =
            (self.estimate(node.right), split_condition(node.left, node.right, node.condition));
        let join = |join_type| self.join(left, &right, join_type, &keys, &residual);
        let mut joined = with_output(join(node.join_type), plan);
        if let Some((_, exists)) = joined.columns.last_mut().filter(|_| node.exists.is_some()) {
            exists.true_share = Some(join(JoinType::LeftSemi).rows / left.rows.max(1.0));
        }
        joined
    }

    fn project(&self, input: &Estimate, list: &[Expr]) -> Estimate {
        let column = |column: &Expr| {
            let values = self.values(input, column);
            Some((column.id()?, Values { source: values.source.or(column.id()), ..values }))
        };
        let columns = list.iter().filter_map(column).collect();
        let Estimate { rows, doubt, .. } = *input;
        let mut projected = Estimate { rows, doubt, columns, ..Estimate::default() };
        let sources = projected.sources();
        let kept = |known: &Combination| {
            let sources: AttributeSet = known.sources.iter().filter(|id| sources.contains(*id)).collect();
            (!sources.is_empty()).then_some(Combination { sources, ..*known })
        };
        projected.combinations = input.combinations.iter().filter_map(kept).collect();
        projected
    }

    fn aggregate(&self, plan: &Plan, child: &Plan) -> Estimate {
        let (input, keys, results) = (self.estimate(child), plan.get(field::Keys), plan.get(field::Results));
        let key_values = self.all_values(&input, keys);
        let rows = self.groups(child, keys);
        let mut grouped = self.project(&in_groups(&input, rows), results);
        for (_, column) in &mut grouped.columns {
            column.distinct = column.distinct.min(rows);
            column.nulls = column.nulls.min(1.0 / (column.distinct + 1.0));
        }
        let domain = input.domain(&key_values).max(rows);
        grouped.combinations.push(Combination { sources: grouped.sources(), distinct: rows, domain });
        let doubt = match &*key_values {
            [] => 0.0,
            _ if key_values.iter().any(|key| key.guessed) => input.doubt + 2.0 * doubt::GUESSED,
            _ => input.doubt + doubt::MODELLED,
        };
        Estimate { rows, doubt, ..grouped }
    }

    fn window(&self, plan: &Plan, window: &op::Window) -> Estimate {
        let (child, input) = (window.child, self.estimate(window.child));
        let mut estimate = with_output(in_groups(&input, self.groups(child, window.partition)), plan);
        let longest = estimate.group_size.ceil();
        let computed = |(position, function): (usize, &Expr)| {
            let (call, unknown) = (function.operand().args().first()?, estimate.columns.get(position)?.1);
            let values = match call.class() {
                "RowNumber" | "Rank" | "DenseRank" => Values {
                    distinct: longest,
                    domain: longest,
                    range: Some((1.0, longest)),
                    guessed: false,
                    ..unknown
                },
                _ => Values { range: self.values(&estimate, call).range, ..unknown },
            };
            Some((position, values))
        };
        for (position, values) in (child.output().len()..).zip(window.functions).filter_map(computed).collect_vec() {
            estimate.columns[position].1 = values;
        }
        estimate
    }

    /// The groups of a union or an expansion, if no two branches share one.
    pub(super) fn groups_by_branch(&self, plan: &Plan, keys: &[Expr]) -> Option<f64> {
        let groups = |(child, columns): (&Plan, &[Expr])| {
            let own = |part: &Expr| {
                let position = plan.output().iter().position(|column| part.is_attribute() && column.id() == part.id());
                columns.get(position?).cloned()
            };
            self.groups(child, &keys.iter().map(|key| key.replace(&mut { own })).collect_vec())
        };
        Some(branches(plan)?.into_iter().map(groups).sum::<f64>().max(1.0))
    }

    fn concatenate(&self, plan: &Plan) -> Estimate {
        let mut whole = Estimate::default();
        let mut columns: Vec<Values> = Vec::new();
        let branches = branches(plan).unwrap_or_default().into_iter().map(|(child, list)| {
            let input = self.estimate(child);
            (self.all_values(&input, list), input)
        });
        let branches = branches.collect_vec();
        for (list, input) in &branches {
            let share = whole.rows / (whole.rows + input.rows).max(1.0);
            for (position, values) in list.iter().enumerate() {
                let values = Values { distinct: values.distinct.min(input.rows.max(1.0)), ascent: None, ..*values };
                match columns.get_mut(position) {
                    Some(column) => *column = either(column, share, &values),
                    None => columns.push(values),
                }
            }
            whole.rows += input.rows;
            whole.doubt = whole.doubt.max(input.doubt);
        }
        let named = |(column, values): (&Expr, Values)| Some((column.id()?, Values { source: column.id(), ..values }));
        whole.columns = plan.output().iter().zip(columns).filter_map(named).collect();

        // Columns that go together in the first branch are likely to in the others.
        let Some((first, input)) = branches.first() else { return whole };
        let members = |known: &Combination| {
            first.iter().positions(|values| values.source.is_some_and(|id| known.sources.contains(id))).collect_vec()
        };
        for positions in input.combinations.iter().map(members).filter(|positions| positions.len() > 1).unique() {
            let total = |count: fn(&Estimate, &[Values]) -> f64| {
                let picked = |list: &[Values]| positions.iter().filter_map(|at| list.get(*at).copied()).collect_vec();
                branches.iter().map(|(list, input)| count(input, &picked(list))).sum()
            };
            let sources = AttributeSet::of(positions.iter().filter_map(|at| plan.output().get(*at)));
            whole.combinations.push(Combination {
                sources,
                distinct: total(Estimate::groups),
                domain: total(Estimate::domain),
            });
        }
        whole
    }

    /// An operator that may do anything is taken to keep its inputs' rows.
    fn unknown(&self, plan: &Plan) -> Estimate {
        let inputs = plan.children().iter().map(|child| self.estimate(child)).collect_vec();
        let listed = |generator: &Expr| {
            generator
                .args()
                .first()
                .filter(|array| array.class() == "CreateArray")
                .map(|array| array.args().len() as f64)
        };
        let copies = plan.get(field::Generator).map_or(1.0, |generator| listed(generator).unwrap_or(GENERATED_ROWS));
        let estimate = Estimate {
            rows: copies * inputs.iter().map(|input| input.rows).sum::<f64>(),
            doubt: doubt::GUESSED + inputs.iter().map(|input| input.doubt).sum::<f64>(),
            columns: inputs.iter().flat_map(|input| &input.columns).copied().collect(),
            ..Estimate::default()
        };
        with_output(estimate, plan)
    }
}

fn in_groups(input: &Estimate, groups: f64) -> Estimate {
    Estimate { group_size: (input.rows / groups).max(1.0), ..input.clone() }
}

/// Leaves the estimate with exactly the plan's columns, guessing at any that are new.
fn with_output(mut estimate: Estimate, plan: &Plan) -> Estimate {
    if !plan.output().iter().map(Expr::id).eq(estimate.columns.iter().map(|(id, _)| Some(*id))) {
        let new = |column: &Expr| Values { source: column.id(), ..Values::guess(column.data_type(), estimate.rows) };
        let values = |column: &Expr| estimate.column_of(column).copied().unwrap_or_else(|| new(column));
        estimate.columns = plan.output().iter().filter_map(|column| Some((column.id()?, values(column)))).collect();
    }
    estimate
}
