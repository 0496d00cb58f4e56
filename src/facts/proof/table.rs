//! What a leaf holds, and what passes a filter directly over it.

use super::bytes::Length;
use super::{Bounds, Limits, Proof, UNBOUNDED};
use crate::facts::conditions::{condition_digest, is_exact};
use crate::plan::proven::{EXACT_IN_A_FLOAT, Proven, ProvenColumn, Selection};
use crate::plan::{AttributeSet, Expr, Plan, View, op};

pub(super) fn leaf(leaf: &Plan) -> Proof {
    let proof = match leaf.view() {
        View::OneRowRelation(_) => Some(Proof::of_rows(1)),
        View::LocalRelation(local) => Some(Proof::of_rows(local.rows as u64)),
        View::Range(numbers) => range(&numbers),
        _ => proven(leaf).map(|proven| table(leaf, proven)),
    };
    proof.unwrap_or(Proof::of_rows(UNBOUNDED))
}

fn table(leaf: &Plan, proven: &Proven) -> Proof {
    let limits = |(position, column): (&usize, &ProvenColumn)| {
        let length = Length { longest: column.longest.unwrap_or(UNBOUNDED), total: column.bytes.unwrap_or(UNBOUNDED) };
        Some((leaf.output().get(*position)?.id()?, Limits { bounds: column.bounds.map(Bounds::from), length }))
    };
    let key = |key: &Vec<usize>| key.iter().map(|position| leaf.output().get(*position)?.id()).collect();
    Proof {
        rows: proven.rows,
        columns: proven.columns.iter().filter_map(limits).collect(),
        keys: proven.keys.iter().filter(|key| !key.is_empty()).filter_map(key).collect(),
    }
}

/// A plan holds its numbers as floats, so nothing is proven of large ones.
fn range(range: &op::Range) -> Option<Proof> {
    let exact = |number: f64| (number.abs() < EXACT_IN_A_FLOAT).then_some(number as i128);
    let (start, end, step) = (exact(range.start)?, exact(range.end)?, exact(range.step).filter(|step| *step != 0)?);
    let rows = (((end - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs() as u64);
    let last = start + step * i128::from(rows.saturating_sub(1));
    let limits = Limits { bounds: Some(Bounds::whole(start.min(last), start.max(last))), ..Limits::default() };
    let id = range.output.first()?.id()?;
    Some(Proof { rows, columns: vec![(id, limits)], keys: vec![AttributeSet::from_iter([id])] })
}

/// Tightens a leaf's proof by what its rows were found to do under some of the conjuncts.
pub(super) fn select(proof: &mut Proof, leaf: &Plan, conjuncts: &[Expr]) {
    let Some((selection, _)) = selection(leaf, conjuncts) else { return };
    proof.rows = proof.rows.min(selection.rows.max(1));
    for (id, limits) in &mut proof.columns {
        let position = leaf.output().iter().position(|own| own.id() == Some(*id));
        let selected = position.and_then(|position| selection.bounds.get(&position));
        limits.bounds = selected.map(|extremes| Bounds::from(*extremes)).or(limits.bounds);
    }
}

/// Whether Spark reads a column just as it was written, and its footers can be believed.
pub fn is_faithful(leaf: &Plan, column: &Expr) -> bool {
    proven_column(leaf, column).is_some()
}

pub fn holds_no_null(leaf: &Plan, column: &Expr) -> bool {
    proven_column(leaf, column).is_some_and(|column| column.no_nulls)
}

pub fn none_pass(leaf: &Plan, conjuncts: &[Expr]) -> bool {
    selection(leaf, conjuncts).is_some_and(|(selection, _)| selection.rows == 0)
}

/// Exactly how many of a leaf's rows pass all the conjuncts.
pub fn rows_passing(leaf: &Plan, conjuncts: &[Expr]) -> Option<u64> {
    match all_tested(leaf, conjuncts)? {
        Some(selection) => Some(selection.rows),
        None => Some(proven(leaf)?.rows),
    }
}

/// The range of which each whole number occurs just once in `key`, among the leaf's rows that pass the conjuncts.
pub fn run_of_keys(leaf: &Plan, conjuncts: &[Expr], key: &Expr) -> Option<Bounds> {
    let (proven, position) = (proven(leaf)?, position(leaf, key)?);
    let (rows, extremes) = match all_tested(leaf, conjuncts)? {
        Some(selection) => (selection.rows, *selection.bounds.get(&position)?),
        None => (proven.rows, proven_column(leaf, key)?.bounds?),
    };
    let is_key = key.data_type().is_integral() && proven.keys.contains(&vec![position]);
    Some(Bounds::from(extremes)).filter(|bounds| is_key && bounds.span() == Some(rows))
}

/// The selection that stands for all the conjuncts. The inner option is empty if every row passes them.
fn all_tested<'a>(leaf: &'a Plan, conjuncts: &[Expr]) -> Option<Option<&'a Selection>> {
    let always_holds = |test: &Expr| {
        test.as_call("IsNotNull").is_some_and(|[column]| column.is_attribute() && holds_no_null(leaf, column))
    };
    if conjuncts.iter().all(always_holds) {
        return Some(None);
    }
    let (selection, untested) = selection(leaf, conjuncts)?;
    untested.into_iter().all(always_holds).then_some(Some(selection))
}

/// The selection that tested the most of these conjuncts and no others, and the conjuncts that it did not test.
fn selection<'a, 'e>(leaf: &'a Plan, conjuncts: &'e [Expr]) -> Option<(&'a Selection, Vec<&'e Expr>)> {
    let selections = Some(&proven(leaf)?.selections).filter(|selections| !selections.is_empty())?;
    let digests: Vec<_> = conjuncts.iter().map(|test| is_exact(test).then(|| condition_digest(test))).collect();
    let applies = |selection: &&Selection| selection.conditions.iter().all(|tested| digests.contains(&Some(*tested)));
    let selection = selections.iter().filter(applies).max_by_key(|selection| selection.conditions.len())?;
    let is_untested = |digest: &Option<u64>| digest.is_none_or(|digest| !selection.conditions.contains(&digest));
    let untested = conjuncts.iter().zip(&digests).filter(|(_, digest)| is_untested(digest));
    Some((selection, untested.map(|(test, _)| test).collect()))
}

fn proven(leaf: &Plan) -> Option<&Proven> {
    leaf.relation()?.proven.as_ref()
}

fn proven_column<'a>(leaf: &'a Plan, column: &Expr) -> Option<&'a ProvenColumn> {
    proven(leaf)?.columns.get(&position(leaf, column)?)
}

fn position(leaf: &Plan, column: &Expr) -> Option<usize> {
    leaf.output().iter().position(|own| own.id() == column.id())
}
