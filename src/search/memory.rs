//! Adds up the memory that a plan's joins need, since tables that each fit may not fit together.

use super::layout::flows_into;
use super::seal::Seals;
use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::properties::Partitioning;
use crate::plan::{Plan, Trait};

/// The most bytes that the search's own choices can hold. What `first` chose is not counted.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Held {
    /// Broadcasts stay until the query ends.
    broadcast: f64,
    /// The hash tables that one task of the last stage builds.
    built: f64,
}

impl Held {
    /// What a candidate's own operators hold. A strategy with no `order` is a user's, and answers for itself.
    pub fn by(cx: &Context, seals: &Seals, candidate: &Candidate) -> Self {
        let is_given =
            seals.taken.get(&candidate.logical.key()).is_some_and(|taken| taken.fragment == candidate.fragment);
        if is_given || candidate.rule.order.is_none() || candidate.standing.force.is_some() {
            return Self::default();
        }
        let joins = candidate.nodes().filter(|node| node.children().len() > 1);
        joins.fold(Self::default(), |held, join| {
            let (broadcast, built) = cx.hooks().memory_held(join);
            held + Self { broadcast, built }
        })
    }

    /// What an input's holdings come to in the candidate above it. An exchange between them ends its tasks.
    pub fn carried(self, cx: &Context, input: &Plan, candidate: &Candidate, above: &Plan) -> Self {
        if self.built == 0.0 || !flows_into(cx, input, above) {
            return self.lasting();
        }
        // Spark frees a hash table only when its task ends, and each takes whole pages however few its rows.
        let piles_up = cx.partitioning(input) != Partitioning::Single
            && candidate.nodes().any(|node| cx.is_a(node, Trait::MergesPartitions));
        Self { built: if piles_up { f64::INFINITY } else { self.built }, ..self }
    }

    pub fn lasting(self) -> Self {
        Self { built: 0.0, ..self }
    }

    pub fn fits(self, cx: &Context) -> bool {
        self == Self::default() || cx.hooks().fits_in_memory(self.broadcast, self.built)
    }
}

impl std::ops::Add for Held {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { broadcast: self.broadcast + other.broadcast, built: self.built + other.built }
    }
}
