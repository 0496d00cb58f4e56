//! Compares the plans that two workbenches give: for one query, two captures, or two folders.

use std::fmt::{self, Display};

use itertools::{EitherOrBoth, Itertools};

use super::{QueryFile, Review, Workbench};
use crate::explain::words::seconds;
use crate::explain::{columns, counted, diff};
use crate::source::Problems;

pub struct Comparison {
    /// By the query's name. A query may be in only one of two folders.
    pairs: Vec<(String, EitherOrBoth<Review>)>,
    /// Whether to leave out the trees.
    pub brief: bool,
}

impl Comparison {
    pub fn of(before: (&Workbench, &[QueryFile]), after: (&Workbench, &[QueryFile])) -> Result<Self, Problems> {
        let reviews = |(bench, queries): (&Workbench, &[QueryFile])| {
            let reviews =
                bench.for_each(queries, |bench, query| Ok((query.name.clone(), bench.review(&query.path)?)))?;
            let (reviews, problems): (Vec<(String, Review)>, Vec<_>) = reviews.into_iter().partition_result();
            let by_name = reviews.into_iter().sorted_by(|(one, _), (other, _)| one.cmp(other));
            if problems.is_empty() { Ok(by_name) } else { Err(Problems(problems)) }
        };
        let are_single = before.1.len() == 1 && after.1.len() == 1;
        let by_name = |one: &(String, _), other: &(String, _)| if are_single { 0.cmp(&0) } else { one.0.cmp(&other.0) };
        let pairs = reviews(before)?.merge_join_by(reviews(after)?, by_name);
        let named = pairs
            .map(|pair| (pair.as_ref().reduce(|_, after| after).0.clone(), pair.map_any(|one| one.1, |other| other.1)));
        Ok(Self { pairs: named.collect(), brief: false })
    }

    fn changed(&self) -> impl Iterator<Item = &(String, EitherOrBoth<Review>)> {
        self.pairs
            .iter()
            .filter(|(_, pair)| pair.as_ref().both().is_none_or(|(before, after)| before.shape != after.shape))
    }

    pub fn is_same(&self) -> bool {
        self.changed().next().is_none()
    }

    pub fn notes(&self) -> impl Iterator<Item = &String> {
        let reviews = self.pairs.iter().flat_map(|(_, pair)| [pair.as_ref().left(), pair.as_ref().right()]).flatten();
        reviews.flat_map(|review| review.notes.iter().chain(&review.failures)).unique()
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_single = self.pairs.len() == 1;
        for (name, pair) in self.changed().filter(|_| !self.brief) {
            if let EitherOrBoth::Both(before, after) = pair {
                let heading = if is_single { String::new() } else { format!("== {name} ==\n") };
                writeln!(f, "{heading}{}", diff::trees(&before.shape, &after.shape))?;
            }
        }
        if let [(_, pair)] = &self.pairs[..] {
            return writeln!(f, "{}{}", if self.is_same() { "the same plan; " } else { "" }, change_in_cost(pair));
        }
        write!(f, "{}", columns(self.changed().map(|(name, pair)| [name.clone(), change_in_cost(pair)])))?;
        writeln!(f, "{} of {} changed", self.changed().count(), counted(self.pairs.len(), "plan"))
    }
}

fn change_in_cost(pair: &EitherOrBoth<Review>) -> String {
    match pair {
        EitherOrBoth::Left(_) => "removed".to_owned(),
        EitherOrBoth::Right(_) => "added".to_owned(),
        EitherOrBoth::Both(before, after) => {
            let percent = 100.0 * (after.cost - before.cost) / before.cost.max(f64::MIN_POSITIVE);
            format!("cost {} -> {} ({percent:+.1}%)", seconds(before.cost), seconds(after.cost))
        }
    }
}
