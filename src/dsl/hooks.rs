//! The functions that the engine calls, and that a rule set must therefore declare.

use strum::IntoEnumIterator;

use super::RuleSet;
use super::program::Function;
use crate::source::Problem;

/// Each is named as its `def` is. The built-in rules say what it means.
#[derive(Debug, Clone, Copy, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Hook {
    ObservesOrder,
    ObservesLayout,
    KeepsItsPlan,
    DecidingReads,
    Movable,
    MemoryHeld,
    FitsInMemory,
    JoinInput,
    JoinedInput,
    RoughJoinCost,
    WorthOfLayout,
    ReusedShare,
    IsLongShot,
    IsSettled,
    WorthSwitching,
}

impl Hook {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// As [`Function::signature`] has it.
    fn signature(self) -> &'static str {
        use Hook::*;
        match self {
            ObservesOrder | ObservesLayout | KeepsItsPlan | Movable | IsLongShot | IsSettled => "(plan): bool",
            DecidingReads => "(plan): [expr]?",
            MemoryHeld => "(plan): (number, number)",
            FitsInMemory => "(number, number): bool",
            JoinInput => "(plan): JoinInput",
            JoinedInput => "(number, number, number?, number?): JoinInput",
            RoughJoinCost => "(JoinInput, JoinInput, JoinInput, join_type, bool): number",
            WorthOfLayout => "(plan): number",
            ReusedShare => "(plan, plan): number",
            WorthSwitching => "(number, number, number, number): bool",
        }
    }
}

impl RuleSet {
    pub(super) fn hook(&self, hook: Hook) -> Result<&Function, Problem> {
        let (name, signature) = (hook.name(), hook.signature());
        match self.function(name) {
            Some(function) if function.signature == signature => Ok(function),
            Some(other) => Err(Problem::at(&other.span, format!("the search calls `{name}` as `{name}{signature}`"))),
            None => Err(Problem::new(format!("the rules lack `def {name}{signature}`, which the search calls"))
                .help("`plansmith rules export DIR` writes the built-in one")),
        }
    }

    /// Refuses rules that lack a hook, since a guard that is missing would pass everything.
    pub fn require_hooks(&self) -> Result<(), Problem> {
        Hook::iter().try_for_each(|hook| self.hook(hook).map(drop))
    }
}
