//! The numbers in `cost.ron` that bound the search's work. They count steps, never time, so a plan is the same everywhere.

use strum::IntoEnumIterator;

use crate::dsl::RuleSet;
use crate::source::Problem;

/// Each is `tuning.NAME` in `cost.ron`, which says what it means.
#[derive(Debug, Clone, Copy, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "tuning.")]
pub enum Budget {
    NormalizingStepsPerNode,
    ExploringRounds,
    AddedNodes,
    AddedNodesPerOriginal,
    JoinPairsPerQuery,
    JoinPairsAlwaysTried,
    MostVariants,
    SmallQueryNodes,
    LayoutsKept,
    MostInputsVaried,
}

impl RuleSet {
    /// It is 0 if the rules lack it, and then [`RuleSet::require_search`] fails.
    pub fn budget(&self, budget: Budget) -> usize {
        self.prices.get(<&str>::from(budget)).map_or(0, |amount| *amount as usize)
    }

    /// Refuses rules that lack a hook or a budget, since a guard that is missing would pass everything.
    pub fn require_search(&self) -> Result<(), Problem> {
        self.vocabulary.hooks.values().try_for_each(|hook| self.hook(hook).map(drop))?;
        match Budget::iter().map(<&str>::from).find(|name| !self.prices.contains_key(*name)) {
            Some(name) => Err(Problem::new(format!("cost.ron lacks `{name}`, which the search reads"))
                .help("`plansmith rules export DIR` writes the built-in one")),
            None => Ok(()),
        }
    }
}
