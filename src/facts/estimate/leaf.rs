//! Tables and other leaves, from whatever statistics they have.

use super::facts::{Combination, doubt};
use super::{Estimate, Estimator, Values};
use crate::facts::conditions::condition_digest;
use crate::plan::readings::listed_rows;
use crate::plan::relation::{Column, Slice};
use crate::plan::{AttributeSet, Expr, Plan, field, op};

/// How much smaller than its rows a file may be. It is generous, so that a table of unknown rows never looks small.
const COMPRESSION: f64 = 4.0;
/// A sample that fewer rows than this passed shows only that a filter is selective.
const TRUSTED_MATCHES: f64 = 3.0;

impl Estimator<'_> {
    pub(super) fn leaf(&self, leaf: &Plan) -> Estimate {
        let relation = leaf.relation();
        let proof = self.0.proof(leaf);
        let exact = proof.most_rows().map(|rows| rows as f64);
        let counted = relation.and_then(|relation| relation.rows.or(relation.catalog_rows)).or(listed_rows(leaf));
        let (rows, doubt) = match (exact, counted) {
            (Some(rows), _) => (rows, 0.0),
            (_, Some(rows)) => (rows, doubt::KEY_JOIN),
            _ => {
                let size =
                    relation.map(|relation| relation.size).or(leaf.get(field::Size)).unwrap_or(self.0.default_size);
                let width: u32 = leaf.output().iter().map(|column| column.data_type().default_size()).sum();
                (size * COMPRESSION / f64::from(width.max(1)), doubt::GUESSED)
            }
        };
        let described = |position: usize| relation.and_then(|relation| relation.columns.get(position));
        let mut estimate = Estimate { rows, doubt, ..Estimate::default() };
        for (position, attribute) in leaf.output().iter().enumerate() {
            let mut values = column_values(attribute, described(position), rows);
            let gathered = described(position).and_then(|column| column.gathered).unwrap_or_default();
            values.ascent = leaf.output()[0].id().filter(|_| gathered.ascending);
            if let Some(numbers) = op::Range::of(leaf) {
                values = Values { range: Some(numbers.ends()), guessed: false, ..values };
            }
            if exact.is_some() && proof.is_unique_on(&AttributeSet::of([attribute])) {
                values = Values { distinct: rows.max(1.0), domain: rows.max(1.0), ..values };
            }
            estimate.columns.extend(attribute.id().map(|id| (id, values)));
        }
        estimate.combinations.push(Combination { sources: leaf.columns().clone(), distinct: rows, domain: rows });
        if let Some(whole) = slices(leaf).iter().find(|slice| slice.conditions.is_empty()) {
            let sets = whole.distinct.iter().map(|(columns, count)| (sources(leaf, columns), *count));
            estimate.combinations.extend(sets.map(|(sources, count)| Combination {
                sources,
                distinct: count,
                domain: count,
            }));
        }
        estimate.settled()
    }

    /// The plan's rows that pass all the conjuncts. Over a table, a measurement replaces the model where there is one.
    pub(super) fn filter_plan(&self, plan: &Plan, conjuncts: &[Expr]) -> Estimate {
        let input = self.estimate(plan);
        let Some((slice, measured, rest)) = measurement(plan, conjuncts) else { return self.filter(&input, conjuncts) };
        let (mut passing, modelled) = self.narrow(&input, &measured);
        let fraction = slice.passed / slice.sampled;
        if slice.passed < TRUSTED_MATCHES && slice.sampled < input.rows {
            let kept = input.rows * modelled.clamp(fraction / TRUSTED_MATCHES, TRUSTED_MATCHES / slice.sampled);
            return self.filter(&passing.thinned(&input, kept), &rest);
        }
        passing = Estimate { doubt: input.doubt + doubt::MEASURED, ..passing.thinned(&input, input.rows * fraction) };

        for &(position, range) in &slice.ranges {
            if let Some(((_, column), (_, whole))) = passing.columns.get_mut(position).zip(input.columns.get(position))
            {
                column.domain = (whole.domain * whole.share_within(range)).max(1.0);
                column.range = Some(range);
            }
        }
        for (columns, count) in &slice.distinct {
            let distinct = count.max(1.0);
            match columns.as_slice() {
                &[position] if position < passing.columns.len() => {
                    let column = &mut passing.columns[position].1;
                    (column.distinct, column.domain) = (distinct, column.domain.max(distinct));
                }
                _ => {
                    let sources = sources(plan, columns);
                    let known = passing.combinations.iter_mut().rfind(|known| known.sources == sources);
                    known.into_iter().for_each(|known| known.distinct = distinct);
                }
            }
        }
        passing = self.filter(&passing, &rest);
        if slice.passed == 0.0 {
            // The estimate stays at one row, which must not find partners in a join.
            passing.columns.iter_mut().for_each(|(_, column)| column.nulls = 1.0);
        }
        passing
    }
}

fn column_values(attribute: &Expr, column: Option<&Column>, rows: f64) -> Values {
    let gathered = column.and_then(|column| column.gathered).unwrap_or_default();
    let (found, listed) = (gathered.values, column.and_then(|column| column.catalog).unwrap_or_default());
    let mut values = Values { source: attribute.id(), ..Values::guess(attribute.data_type(), rows) };
    values.range = found.range.or(listed.range).filter(|(low, high)| low <= high && (high - low).is_finite());
    values.nulls = found.nulls.or(listed.nulls).map_or(0.0, |nulls| (nulls / rows.max(1.0)).clamp(0.0, 1.0));
    if let Some(bytes) = found.width.or(listed.width) {
        values.width = Values::stored_width(attribute.data_type(), bytes);
    }
    let span = values.range.filter(|_| values.whole).map(|range| values.length(range));
    if let Some(distinct) = found.distinct.or(listed.distinct).or(span) {
        let distinct = distinct.min(rows).max(1.0);
        values = Values { distinct, domain: distinct, guessed: false, ..values };
    }
    values
}

fn slices(plan: &Plan) -> &[Slice] {
    plan.relation().map_or(&[], |relation| &relation.slices)
}

fn sources(leaf: &Plan, positions: &[usize]) -> AttributeSet {
    AttributeSet::of(positions.iter().filter_map(|position| leaf.output().get(*position)))
}

/// The slice that measured the most of these conjuncts and no others, then the conjuncts that it did and did not.
fn measurement<'a>(plan: &'a Plan, conjuncts: &[Expr]) -> Option<(&'a Slice, Vec<Expr>, Vec<Expr>)> {
    let mut slices = slices(plan).iter().filter(|slice| !slice.conditions.is_empty() && slice.sampled > 0.0).peekable();
    slices.peek()?;
    let digests: Vec<u64> = conjuncts.iter().map(condition_digest).collect();
    let applicable = slices.filter(|slice| slice.conditions.iter().all(|condition| digests.contains(condition)));
    let slice = applicable.max_by_key(|slice| slice.conditions.len())?;
    let mut digests = digests.iter();
    let is_measured = |_: &Expr| digests.next().is_some_and(|digest| slice.conditions.contains(digest));
    let (measured, rest) = conjuncts.iter().cloned().partition(is_measured);
    Some((slice, measured, rest))
}
