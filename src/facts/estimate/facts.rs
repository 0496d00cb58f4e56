//! What is believed about a plan's rows.

use smallvec::SmallVec;

use crate::facts::proof::Proof;
use crate::plan::{AttributeSet, DataType, Expr, ExprId};

/// The least and the greatest value.
pub type Interval = (f64, f64);

/// The variance, in the logarithm of a row count, that each kind of reasoning adds.
pub(super) mod doubt {
    pub const MEASURED: f64 = 0.005;
    pub const KEY_JOIN: f64 = 0.02;
    pub const MODELLED: f64 = 0.2;
    pub const GUESSED: f64 = 1.5;
}

#[derive(Debug, Clone, Default)]
pub struct Estimate {
    pub rows: f64,
    /// The bytes of an average row, in Spark's `UnsafeRow` format.
    pub width: f64,
    pub(super) doubt: f64,
    /// While aggregate functions are worked out over these rows: how many each takes in.
    pub(super) group_size: f64,
    pub(super) columns: Vec<(ExprId, Values)>,
    pub(super) combinations: Vec<Combination>,
}

/// The values of a column or an expression.
#[derive(Debug, Clone, Copy, Default)]
pub struct Values {
    /// How many occur, leaving out null. A join lowers it only for its keys, so it may exceed the rows.
    pub distinct: f64,
    /// How many could occur. A filter on another column thins `distinct`, and leaves this as it was.
    pub domain: f64,
    /// The fraction of rows that are null.
    pub nulls: f64,
    pub range: Option<Interval>,
    /// The bytes of an average value in an `UnsafeRow`.
    pub width: f64,
    /// Whether the counts are made up, for want of statistics.
    pub guessed: bool,
    /// For a boolean, the fraction of rows in which it is true.
    pub(super) true_share: Option<f64>,
    /// The fraction of the range that lies between the branches of an `OR`, and so is empty.
    pub(super) gaps: f64,
    /// Whether the values are whole numbers.
    pub(super) whole: bool,
    /// The column that these values come from. Aliases, functions of one column and equal join keys share it.
    pub(super) source: Option<ExprId>,
    /// Shared by the columns of one table that rise together, as a calendar's day, week and year do.
    pub(super) ascent: Option<ExprId>,
}

/// Columns, by source, that take fewer values together than the product of their own counts.
#[derive(Debug, Clone)]
pub(super) struct Combination {
    pub sources: AttributeSet,
    pub distinct: f64,
    pub domain: f64,
}

impl Values {
    /// Values of which nothing is known but that there are at most `count`.
    pub(super) fn guess(data_type: &DataType, count: f64) -> Self {
        let is_boolean = *data_type == DataType::Boolean;
        let count = if is_boolean { count.min(2.0) } else { count }.max(1.0);
        Self {
            distinct: count,
            domain: count,
            width: Self::stored_width(data_type, data_type.default_size().into()),
            guessed: !is_boolean,
            whole: is_boolean || data_type.is_integral() || *data_type == DataType::Date,
            ..Self::default()
        }
    }

    /// A field takes a word, and one that does not fit there takes its bytes too, padded to words.
    pub(super) fn stored_width(data_type: &DataType, bytes: f64) -> f64 {
        if data_type.is_mutable() && bytes <= 8.0 { 8.0 } else { 8.0 + (bytes / 8.0).ceil() * 8.0 }
    }

    pub(super) fn length(&self, (low, high): Interval) -> f64 {
        let step = match self.range {
            Some((first, last)) if !self.whole => (last - first) / (self.domain - 1.0).max(1.0),
            _ => 1.0,
        };
        if high < low { 0.0 } else { high - low + step }
    }

    /// The fraction of the values that lie in `interval`, if they are spread evenly. Without a range it is all.
    pub(super) fn share_within(&self, interval: Interval) -> f64 {
        let Some(own) = self.range else { return 1.0 };
        let shared = intersection(own, interval);
        if own.0 == own.1 { f64::from(shared.0 <= shared.1) } else { self.length(shared) / self.length(own) }
    }

    /// What is left when a test of these very values keeps `share` of them, none null.
    pub(super) fn narrowed(&self, share: f64, range: Option<Interval>) -> Self {
        let part = |count: f64| (count * share).max(1.0);
        Self { distinct: part(self.distinct), domain: part(self.domain), nulls: 0.0, range, gaps: 0.0, ..*self }
    }
}

pub(super) fn intersection(a: Interval, b: Interval) -> Interval {
    (a.0.max(b.0), a.1.min(b.1))
}

pub(super) fn hull(a: Option<Interval>, b: Option<Interval>) -> Option<Interval> {
    a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
}

/// How many of `distinct` values survive when `rows` are thinned at random to `kept`.
pub(super) fn surviving(distinct: f64, rows: f64, kept: f64) -> f64 {
    let all_copies_lost = (1.0 - (kept / rows).min(1.0)).powf((rows / distinct).max(1.0));
    (distinct * (1.0 - all_copies_lost)).max(1.0)
}

impl Estimate {
    /// From 0 to 1. The true count is likely between `rows * confidence` and `rows / confidence`.
    pub fn confidence(&self) -> f64 {
        (-self.doubt.sqrt()).exp()
    }

    pub fn bytes(&self) -> f64 {
        self.rows * self.width
    }

    pub fn column(&self, id: ExprId) -> Option<&Values> {
        self.columns.iter().find(|(own, _)| *own == id).map(|(_, values)| values)
    }

    /// The same estimate, with no more rows than are possible.
    pub fn within(self, proof: &Proof) -> Self {
        Self { rows: proof.most_rows().map_or(self.rows, |most| self.rows.min(most as f64)), ..self }
    }

    /// Makes the parts agree. An estimate is never under one row, unless a proof says so.
    pub(super) fn settled(mut self) -> Self {
        self.rows = self.rows.max(1.0).min(f64::MAX.sqrt());
        self.width = 8.0 + self.columns.iter().map(|(_, values)| values.width).sum::<f64>();
        self
    }

    pub(super) fn sources(&self) -> AttributeSet {
        self.columns.iter().filter_map(|(_, values)| values.source).collect()
    }

    /// The distinct combinations of some values among the rows. Null counts as a value.
    pub(super) fn groups(&self, keys: &[Values]) -> f64 {
        let with_null = |key: &Values| key.distinct + f64::from(key.nulls * self.rows >= 0.5);
        self.together(keys, with_null, |combination| combination.distinct).min(self.rows).max(1.0)
    }

    /// The combinations of some values that could occur.
    pub(super) fn domain(&self, keys: &[Values]) -> f64 {
        self.together(keys, |key| key.domain, |combination| combination.domain)
    }

    /// The product of the keys' counts, with each [`Combination`] standing for its members where that is less.
    fn together(&self, keys: &[Values], alone: impl Fn(&Values) -> f64, joint: fn(&Combination) -> f64) -> f64 {
        let mut total = 1.0;
        let mut open: SmallVec<[(ExprId, f64); 8]> = SmallVec::new();
        for key in keys {
            match (key.source, open.iter_mut().find(|(source, _)| Some(*source) == key.source)) {
                (_, Some((_, count))) => *count = count.max(alone(key)),
                (Some(source), None) => open.push((source, alone(key))),
                (None, None) => total *= alone(key),
            }
        }
        while !open.is_empty() {
            let saving = |combination: &Combination| {
                let members = open.iter().filter(|(source, _)| combination.sources.contains(*source));
                members.map(|(_, count)| count).product::<f64>() / joint(combination).max(1.0)
            };
            let savings = self.combinations.iter().map(|combination| (saving(combination), combination));
            let Some((1.001.., best)) = savings.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            total *= joint(best).max(1.0);
            open.retain(|(source, _)| !best.sources.contains(*source));
        }
        open.iter().fold(total, |total, (_, count)| total * count)
    }

    /// Changes `old` to `new` in every column that holds it, and carries that over to those that rise with it.
    pub(super) fn narrow(&mut self, old: &Values, new: &Values) {
        let share = (new.domain / old.domain).min(1.0);
        for (_, column) in &mut self.columns {
            if old.source.is_some() && (column.source, column.range) == (old.source, old.range) {
                let Values { distinct, domain, nulls, range, guessed, gaps, .. } = *new;
                *column =
                    Values { distinct: distinct.min(column.distinct), domain, nulls, range, guessed, gaps, ..*column };
            } else if old.ascent.is_some() && column.ascent == old.ascent && share < 1.0 {
                let range = corresponding_range(old, new, column);
                *column = Values { nulls: column.nulls, ..column.narrowed(share, range) };
            }
        }
    }

    /// The same estimate with `kept` rows. Since `before`, some columns may have been narrowed; the rest are thinned.
    pub(super) fn thinned(mut self, before: &Estimate, kept: f64) -> Self {
        for ((_, column), (_, old)) in self.columns.iter_mut().zip(&before.columns) {
            column.distinct = surviving(column.distinct, before.rows * column.domain / old.domain, kept);
        }
        for combination in &mut self.combinations {
            // A test of one of its members drops whole combinations, where any other drops their rows at random.
            let members =
                self.columns.iter().zip(&before.columns).filter(|((_, column), _)| {
                    column.source.is_some_and(|source| combination.sources.contains(source))
                });
            let share = members.map(|((_, column), (_, old))| column.domain / old.domain).fold(1.0, f64::min);
            combination.distinct = surviving((combination.distinct * share).max(1.0), before.rows * share, kept);
        }
        Self { rows: kept, ..self }.settled()
    }

    pub(super) fn column_of(&self, attribute: &Expr) -> Option<&Values> {
        self.column(attribute.id()?)
    }
}

/// The stretch of `other` that lies beside the stretch `new` of `old`, when both rise evenly.
fn corresponding_range(old: &Values, new: &Values, other: &Values) -> Option<Interval> {
    let (whole, part, target) = (old.range?, new.range?, other.range?);
    let place = |offset: f64| target.0 + offset / old.length(whole) * other.length(target);
    let (low, high) = (place(part.0 - whole.0), place(part.0 - whole.0 + old.length(part)));
    let range = if other.whole { (low.floor(), high.ceil() - 1.0) } else { (low, high) };
    Some(intersection(range, target)).filter(|(low, high)| low <= high && range.0.is_finite())
}
