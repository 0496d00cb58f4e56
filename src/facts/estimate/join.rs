//! The rows that a join makes.
//!
//! A key's values are taken to lie evenly over its range, and the sparser side's to be among the denser side's. The
//! chance that two rows match then rests on facts that no other join changes, so every join order agrees.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::facts::{Combination, doubt, intersection};
use super::{Estimate, Estimator, Values};
use crate::plan::readings::KeyPair;
use crate::plan::{AttributeSet, Expr, JoinType};

/// A key this many times sparser than its partner has outliers, such as -1 for "unknown", so its range misleads.
const OUTLIER_SPARSITY: f64 = 100.0;
/// A query that asks for unmatched rows expects some.
const LEAST_UNMATCHED: f64 = 0.25;
/// Counts that differ by less than this factor are the same, but for sampling error.
const NEARLY: f64 = 1.15;

const FAR_THINNED: f64 = 0.05;

/// A pair of keys, and their values in the rows that match.
struct Key {
    left: Values,
    right: Values,
    matched: Values,
}

/// What the keys alone say about a join.
struct Matching {
    keys: SmallVec<[Key; 2]>,
    /// The chance that a left row and a right row match.
    chance: f64,
    /// The distinct keys on each side.
    groups: (f64, f64),
    doubt: f64,
}

impl Estimator<'_> {
    /// A join of two inputs. Give all the equalities between them: one that others imply counts once.
    pub fn join(
        &self,
        left: &Estimate,
        right: &Estimate,
        join_type: JoinType,
        keys: &[KeyPair],
        residual: &[Expr],
    ) -> Estimate {
        use JoinType::*;
        let matching = self.matching(left, right, keys);
        let mut inner = matching.inner(left, right);
        let mut passing = 1.0;
        if !residual.is_empty() {
            let filtered = self.filter(&inner, residual);
            passing = (filtered.rows / inner.rows).min(1.0);
            inner = filtered;
        }
        let with_partner = |other: &Estimate, groups: f64| {
            let some_partner_passes = 1.0 - (1.0 - passing).powf((other.rows / groups).max(1.0));
            (matching.chance * groups).min(1.0) * some_partner_passes
        };
        let (left_found, right_found) = (with_partner(right, matching.groups.1), with_partner(left, matching.groups.0));
        let (left_alone, right_alone) = (left.rows * (1.0 - left_found), right.rows * (1.0 - right_found));
        let joined = match join_type {
            Inner | Cross => inner,
            LeftOuter => outer(left, right, &inner, left_alone, 0.0),
            RightOuter => outer(left, right, &inner, 0.0, right_alone),
            FullOuter => outer(left, right, &inner, left_alone, right_alone),
            LeftSingle => Estimate { rows: left.rows, ..outer(left, right, &inner, left_alone, 0.0) },
            Existence => left.clone(),
            LeftSemi => {
                let mut found = Estimate { doubt: inner.doubt, ..left.clone() };
                matching.keys.iter().for_each(|key| found.narrow(&key.left, &key.matched));
                Estimate { rows: left.rows * left_found, ..found }
            }
            LeftAnti => Estimate { doubt: inner.doubt + doubt::GUESSED, ..left.clone() }
                .thinned(left, left_alone.max(left.rows * LEAST_UNMATCHED)),
        };
        joined.settled()
    }

    /// The fraction of the input's rows whose `probes` are among the `keys` of `build`.
    pub(super) fn found_among(&self, input: &Estimate, probes: &[Expr], build: &Estimate, keys: &[Expr]) -> f64 {
        let pair =
            |(left, right): (&Expr, &Expr)| KeyPair { left: left.clone(), right: right.clone(), null_safe: false };
        let matching = self.matching(input, build, &probes.iter().zip(keys).map(pair).collect::<Vec<_>>());
        (matching.chance * matching.groups.1).min(1.0)
    }

    fn matching(&self, left: &Estimate, right: &Estimate, pairs: &[KeyPair]) -> Matching {
        let (mut keys, mut chance) = (SmallVec::<[Key; 2]>::new(), 1.0);
        let mut sides = [Cow::Borrowed(left), Cow::Borrowed(right)];
        for pair in pairs {
            let (ours, theirs) = (self.values(&sides[0], &pair.left), self.values(&sides[1], &pair.right));
            let sources = |a: &Values, b: &Values| a.source.zip(b.source);
            if keys
                .iter()
                .all(|key| sources(&key.left, &key.right).is_none_or(|seen| Some(seen) != sources(&ours, &theirs)))
            {
                let (equal, matched) = equality(&ours, &theirs);
                chance *= equal + if pair.null_safe { ours.nulls * theirs.nulls } else { 0.0 };
                keys.push(Key { left: ours, right: theirs, matched });
                // A match on a calendar's day leaves fewer weeks for the next key to match.
                for (side, key) in sides.iter_mut().zip([ours, theirs]).filter(|(_, key)| key.ascent.is_some()) {
                    if pairs.len() > 1 {
                        side.to_mut().narrow(&key, &matched);
                    }
                }
            }
        }
        let ours: SmallVec<[Values; 2]> = keys.iter().map(|key| key.left).collect();
        let theirs: SmallVec<[Values; 2]> = keys.iter().map(|key| key.right).collect();
        if keys.len() > 1 {
            // Of all the combinations of a composite key's parts, only those of the side with more can occur.
            let occurring = |side: &Estimate, keys: &[Values]| {
                (side.domain(keys) / keys.iter().map(|key| key.domain).product::<f64>()).min(1.0)
            };
            chance /= occurring(left, &ours).max(occurring(right, &theirs)).max(f64::MIN_POSITIVE);
        }
        let groups = (left.groups(&ours), right.groups(&theirs));
        let doubt = match &*keys {
            [] => 0.0,
            _ if keys.iter().any(|key| key.matched.guessed) => doubt::GUESSED,
            [_] if groups.0 * NEARLY >= left.rows || groups.1 * NEARLY >= right.rows => doubt::KEY_JOIN,
            _ => doubt::MODELLED * keys.len() as f64,
        };
        Matching { keys, chance: chance.min(1.0), groups, doubt }
    }
}

/// The chance that a value of `a` equals one of `b`, and the values that then remain.
fn equality(a: &Values, b: &Values) -> (f64, Values) {
    let range = a.range.zip(b.range).map(|(a, b)| intersection(a, b));
    let share = |side: &Values| range.map_or(1.0, |range| side.share_within(range));
    let inside = |side: &Values, other: &Values| {
        let density = |values: &Values| Some(values.domain / values.length(values.range?));
        let has_outliers = density(side).zip(density(other)).is_some_and(|(own, other)| own * OUTLIER_SPARSITY < other);
        let by_count = if has_outliers { (other.domain * share(other) / side.domain).min(1.0) } else { 0.0 };
        share(side).max(by_count)
    };
    let (a, b) = &same_subset(a, b).unwrap_or((*a, *b));
    let (share_a, share_b) = (inside(a, b), inside(b, a));
    let (count_a, count_b) = ((a.domain * share_a).max(1.0), (b.domain * share_b).max(1.0));
    let candidates = match (a.guessed, b.guessed) {
        (false, false) => count_a.max(count_b),
        // Without statistics, the smaller table is taken to hold the key to which the larger refers.
        _ => count_a.min(count_b),
    };
    let domain = count_a.min(count_b);
    let distinct = (domain * (a.distinct / a.domain).min(1.0) * (b.distinct / b.domain).min(1.0)).max(1.0);
    let range = range.filter(|(low, high)| low <= high);
    let matched = Values { distinct, domain, nulls: 0.0, range, guessed: a.guessed || b.guessed, ..*a };
    ((1.0 - a.nulls) * (1.0 - b.nulls) * share_a * share_b / candidates, matched)
}

/// Two keys that were thinned far, and equally, most likely passed the same filter, as in a correlated subquery.
fn same_subset(a: &Values, b: &Values) -> Option<(Values, Values)> {
    let alike = |a: f64, b: f64| a.max(b) <= a.min(b) * NEARLY.powi(2);
    let left_of = |key: &Values| key.distinct / key.domain;
    let is_same = alike(a.domain, b.domain) && alike(left_of(a), left_of(b)) && left_of(a) < FAR_THINNED;
    is_same.then_some((Values { domain: a.distinct, ..*a }, Values { domain: b.distinct, ..*b }))
}

impl Matching {
    fn inner(&self, left: &Estimate, right: &Estimate) -> Estimate {
        let mut joined = side_by_side(left, right, left.rows * right.rows * self.chance);
        joined.doubt += self.doubt;
        for key in &self.keys {
            joined.narrow(&key.left, &key.matched);
            joined.narrow(&key.right, &key.matched);
            let (Some(kept), Some(merged)) = (key.left.source, key.right.source) else { continue };
            let renamed = joined.columns.iter_mut().filter(|(_, column)| column.source == Some(merged));
            renamed.for_each(|(_, column)| column.source = Some(kept));
            let mut implied = AttributeSet::from_iter([kept]);
            let on_key =
                |combination: &&mut Combination| [kept, merged].iter().any(|id| combination.sources.contains(*id));
            for combination in joined.combinations.iter_mut().filter(on_key) {
                let own = if combination.sources.contains(kept) { &key.left } else { &key.right };
                // Where the key decides the other columns, it goes on deciding them in the other side's rows.
                if combination.distinct <= own.distinct * NEARLY {
                    implied = implied.union(&combination.sources);
                }
                combination.distinct *= (key.matched.distinct / own.distinct).min(1.0);
                combination.domain *= (key.matched.domain / own.domain).min(1.0);
            }
            for combination in joined.combinations.iter_mut().filter(on_key) {
                combination.sources = combination.sources.union(&implied);
            }
        }
        joined.settled()
    }
}

fn side_by_side(left: &Estimate, right: &Estimate, rows: f64) -> Estimate {
    Estimate {
        rows,
        doubt: left.doubt + right.doubt,
        columns: [&*left.columns, &*right.columns].concat(),
        combinations: [&*left.combinations, &*right.combinations].concat(),
        ..Estimate::default()
    }
}

/// The matches, and the rows of each side that stand alone with nulls beside them.
fn outer(left: &Estimate, right: &Estimate, inner: &Estimate, left_alone: f64, right_alone: f64) -> Estimate {
    let mut joined = side_by_side(left, right, inner.rows + left_alone + right_alone);
    let (ours, theirs) = joined.columns.split_at_mut(left.columns.len());
    for (columns, padded) in [(ours, right_alone), (theirs, left_alone)] {
        columns.iter_mut().for_each(|(_, column)| column.nulls += (1.0 - column.nulls) * padded / joined.rows);
    }
    joined
}
