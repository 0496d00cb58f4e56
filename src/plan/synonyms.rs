//! Other ways to write a partitioning or an ordering, given that some expressions equal others.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::properties::Partitioning;
use super::{AttributeSet, Expr, Exprs};

type Spellings = SmallVec<[Expr; 2]>;

pub struct Synonyms {
    /// By [`Expr::meaning`].
    known: HashMap<u64, Spellings>,
    /// The columns that a spelling may read, if it may not read all.
    kept: Option<AttributeSet>,
    /// The most spellings of anything, since they multiply.
    limit: usize,
}

impl Synonyms {
    /// What a projection calls the values of its input. Its last alias for a value comes first.
    pub fn from_projection(columns: &[Expr], limit: usize) -> Self {
        let mut known: HashMap<u64, Spellings> = HashMap::default();
        for alias in columns.iter().rev().filter(|column| !column.is_attribute()) {
            known.entry(alias.operand().meaning()).or_default().push(alias.to_attribute());
        }
        Self { known, kept: Some(AttributeSet::of(columns)), limit }
    }

    /// Each key may also be written as its counterpart in `equal`.
    pub fn from_pairs(keys: &[Expr], equal: &[Expr], limit: usize) -> Self {
        let mut known: HashMap<u64, Spellings> = HashMap::default();
        for (key, equal) in keys.iter().zip(equal) {
            known.entry(key.meaning()).or_insert_with(|| smallvec![key.clone()]).push(equal.clone());
        }
        Self { known, kept: None, limit }
    }

    pub fn partitioning(&self, partitioning: &Partitioning) -> Partitioning {
        let respelled = |member| self.lists(Partitioning::keys(member)).into_iter().map(|keys| member.with_keys(keys));
        let members = partitioning.members().iter().flat_map(respelled);
        Partitioning::any_of(members.take(self.limit), partitioning.partitions())
    }

    /// It ends before the first sort order that cannot be written.
    pub fn ordering(&self, ordering: &[Expr]) -> Exprs {
        let respelled = |order: &Expr| {
            let keys = self.few(order.args().iter().flat_map(|key| self.spellings(key)));
            (!keys.is_empty()).then(|| order.with_args(keys.into_vec()))
        };
        ordering.iter().map_while(respelled).collect()
    }

    fn spellings(&self, expr: &Expr) -> Spellings {
        let known = self.known.get(&expr.meaning()).into_iter().flatten().cloned();
        if expr.args().is_empty() {
            let lost = expr.is_attribute() && self.kept.as_ref().is_some_and(|kept| !kept.holds(expr));
            return self.few(known.chain((!lost).then(|| expr.clone())));
        }
        self.few(known.chain(self.lists(expr.args()).into_iter().map(|args| expr.with_args(args))))
    }

    /// The ways to write a list. Its first item varies fastest.
    fn lists(&self, exprs: &[Expr]) -> Vec<Vec<Expr>> {
        let choices: SmallVec<[Spellings; 4]> = exprs.iter().map(|expr| self.spellings(expr)).collect();
        let count = choices.iter().fold(1_usize, |count, spellings| count.saturating_mul(spellings.len()));
        let numbered = |mut number: usize| {
            let pick = |spellings: &Spellings| {
                let choice = number % spellings.len();
                number /= spellings.len();
                spellings[choice].clone()
            };
            choices.iter().map(pick).collect()
        };
        (0..count.min(self.limit)).map(numbered).collect()
    }

    fn few(&self, spellings: impl Iterator<Item = Expr>) -> Spellings {
        let all: Spellings = spellings.collect();
        if all.len() < 2 { all } else { all.into_iter().unique_by(Expr::meaning).take(self.limit).collect() }
    }
}
