//! Each operator's proof, from those of its inputs.

use std::sync::Arc;

use itertools::Itertools;

use super::{Limits, Proof, Prover, UNBOUNDED, table};
use crate::plan::readings::{KeyPair, branches, only_moves_rows, split_condition};
use crate::plan::{AttributeSet, DataType, Expr, JoinType, Plan, Trait, View, field, op};

/// The keys that are kept for a join. They would multiply along a chain of joins.
const MOST_KEYS: usize = 8;

impl Prover<'_> {
    pub(in crate::facts) fn operator(&self, plan: &Plan) -> Arc<Proof> {
        let Some(child) = plan.children().first() else { return Arc::new(table::leaf(plan)) };
        let input = self.0(child);
        Arc::new(match plan.view() {
            View::Project(project) => input.project(project.columns),
            View::Filter(filter) => {
                let conjuncts = filter.condition.conjuncts();
                let mut passing = input.filter(&conjuncts);
                table::select(&mut passing, child, &conjuncts);
                passing
            }
            View::Join(op::Join { left, right, join_type, condition, .. }) => {
                input.join(&self.0(right), join_type, &split_condition(left, right, condition).0)
            }
            View::Aggregate(aggregate) => input.aggregate(aggregate.keys, aggregate.results),
            View::GlobalLimit(op::GlobalLimit { limit, .. }) | View::Tail(op::Tail { limit }) => {
                Proof { rows: input.rows.min(limit as u64), ..Proof::clone(&input) }
            }
            View::Union(_) | View::Expand(_) => self.concatenate(plan),
            View::Generate(generate) => input.repeated(input.generated(generate.generator)),
            View::ReturnAnswer(_) | View::LocalLimit(_) | View::Offset(_) => return input,
            View::Window(_) | View::WindowGroupLimit(_) => return input,
            View::Sample(sample) if !sample.with_replacement => return input,
            _ if only_moves_rows(plan) || plan.declares(Trait::SameRows) => return input,
            _ if plan.declares(Trait::PartialAggregate) => {
                Proof { keys: Vec::new(), ..input.project(plan.get(field::Results)) }
            }
            _ => Proof::of_rows(UNBOUNDED),
        })
    }

    fn concatenate(&self, plan: &Plan) -> Proof {
        let (mut rows, mut columns) = (0_u64, Vec::<Limits>::new());
        for (child, list) in branches(plan).unwrap_or_default() {
            let input = self.0(child);
            rows = rows.saturating_add(input.rows);
            for (position, own) in list.iter().map(|column| input.limits(column)).enumerate() {
                match columns.get_mut(position) {
                    Some(all) => {
                        all.bounds = all.bounds.zip(own.bounds).and_then(|(all, own)| all.hull(own));
                        all.length = all.length.either(own.length);
                    }
                    None => columns.push(own),
                }
            }
        }
        let ids = plan.output().iter().filter_map(Expr::id);
        Proof { rows, columns: ids.zip(columns).collect(), keys: Vec::new() }
    }
}

impl Proof {
    /// The rows that pass all the conjuncts.
    pub fn filter(&self, conjuncts: &[Expr]) -> Self {
        let pinned = conjuncts.iter().filter_map(Expr::as_comparison).filter(|(column, comparison, value)| {
            column.is_attribute() && comparison.is_equality() && value.as_literal().is_some()
        });
        let is_one_row = self.is_unique_on(&pinned.filter_map(|(column, ..)| column.id()).collect());
        Self { rows: if is_one_row { self.rows.min(1) } else { self.rows }, ..self.clone() }
    }

    fn project(&self, list: &[Expr]) -> Self {
        let renamed = |id| list.iter().find(|column| column.operand().id() == Some(id)).and_then(Expr::id);
        Self {
            rows: self.rows,
            columns: list.iter().filter_map(|column| Some((column.id()?, self.limits(column)))).collect(),
            keys: self.keys.iter().filter_map(|key| key.iter().map(renamed).collect()).collect(),
        }
    }

    fn aggregate(&self, keys: &[Expr], results: &[Expr]) -> Self {
        let mut grouped = self.project(results);
        let result_of = |key: &Expr| results.iter().find(|result| result.operand().same_value(key))?.id();
        grouped.keys.extend(keys.iter().map(result_of).collect::<Option<AttributeSet>>());
        let values = |key: &Expr| match key.data_type() {
            DataType::Boolean => Some(2),
            whole if whole.is_integral() || *whole == DataType::Date => self.bounds(key)?.span(),
            _ => None,
        };
        let with_null = keys.iter().map(|key| values(key).unwrap_or(UNBOUNDED).saturating_add(1));
        let groups = with_null.fold(1, u64::saturating_mul);
        Self { rows: if keys.is_empty() { 1 } else { groups.min(self.rows) }, ..grouped }
    }

    /// The most rows that a generator makes of one.
    fn generated(&self, generator: &Expr) -> Option<u64> {
        let [array] = generator.as_call("Explode").or(generator.as_call("PosExplode"))?;
        match (array.class(), array.args()) {
            ("CreateArray", items) => Some(items.len() as u64),
            ("Sequence", [from, to, ..]) if from.data_type().is_integral() => {
                self.bounds(from)?.hull(self.bounds(to)?)?.span()
            }
            _ => None,
        }
    }

    /// When each row may come out up to `times` times, or once beside a null.
    fn repeated(&self, times: Option<u64>) -> Self {
        let times = times.unwrap_or(UNBOUNDED).max(1);
        let longer = |&(id, limits): &(_, Limits)| (id, Limits { length: limits.length.repeated(times), ..limits });
        Self { columns: self.columns.iter().map(longer).collect(), ..Self::of_rows(self.rows.saturating_mul(times)) }
    }

    /// The join of these rows, as its left input, with `right`.
    pub fn join(&self, right: &Self, join_type: JoinType, pairs: &[KeyPair]) -> Self {
        use JoinType::*;
        if matches!(join_type, LeftSemi | LeftAnti | Existence) {
            return self.clone();
        }
        let (left_keys, right_keys) = (pairs.iter().map(|pair| &pair.left), pairs.iter().map(|pair| &pair.right));
        let left_once = join_type == LeftSingle || right.is_unique_on(&AttributeSet::of(right_keys.clone()));
        let right_once = self.is_unique_on(&AttributeSet::of(left_keys.clone()));
        let ours = self.repeated(Some(if left_once { 1 } else { right.rows }));
        let theirs = right.repeated(Some(if right_once { 1 } else { self.rows }));
        let matches = ours.rows.min(theirs.rows);
        let rows = match join_type {
            LeftOuter | LeftSingle => ours.rows.min(matches.saturating_add(self.rows)),
            RightOuter => theirs.rows.min(matches.saturating_add(right.rows)),
            FullOuter => matches.saturating_add(self.rows).saturating_add(right.rows),
            _ => matches,
        };
        let keeps_ours = left_once && matches!(join_type, Inner | Cross | LeftOuter | LeftSingle);
        let keeps_theirs = right_once && matches!(join_type, Inner | Cross | RightOuter);
        let kept = self.keys.iter().filter(|_| keeps_ours).chain(right.keys.iter().filter(|_| keeps_theirs));
        let mut keys = kept.cloned().collect_vec();
        if join_type == Inner {
            keys.extend(left_once.then(|| self.through_lookup(left_keys, right)).into_iter().flatten());
            keys.extend(right_once.then(|| right.through_lookup(right_keys, self)).into_iter().flatten());
        }
        keys.truncate(MOST_KEYS);
        Self { rows, columns: [ours.columns, theirs.columns].concat(), keys }
    }

    /// In an inner join, any key of the table that is looked up decides the columns that it was looked up by.
    fn through_lookup<'e>(&self, by: impl Iterator<Item = &'e Expr>, table: &Self) -> Vec<AttributeSet> {
        let decided = AttributeSet::of(by.filter(|key| key.data_type().is_integral()));
        let own = self.keys.iter().filter(|key| key.intersects(&decided));
        let swap = |(own, other): (&AttributeSet, &AttributeSet)| {
            own.iter().filter(|id| !decided.contains(*id)).chain(other.iter()).collect()
        };
        itertools::iproduct!(own, &table.keys).map(swap).collect()
    }
}
