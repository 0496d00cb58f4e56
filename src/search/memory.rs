//! Adds up the memory that a plan's joins and aggregates need, since tables that each fit may not fit together.

use super::layout::flows_into;
use super::seal::Seals;
use crate::builtins::Context;
use crate::memo::Candidate;
use crate::plan::properties::Partitioning;
use crate::plan::{Plan, Trait};

/// The most memory that a plan can hold in ways that cannot be spilled.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Held {
    /// The bytes of the broadcasts that the search chose. They stay until the query ends.
    broadcast: f64,
    /// The bytes of the hash tables that it has one task of the last stage build.
    built: f64,
    /// The pages of memory that such a task's operators take however few their rows, whoever chose them.
    pages: f64,
}

impl Held {
    /// What a candidate's own operators hold. A strategy with no `order` is a user's, and answers for its own bytes.
    pub fn by(cx: &Context, seals: &Seals, candidate: &Candidate) -> Self {
        let is_given =
            seals.taken.get(&candidate.logical.key()).is_some_and(|taken| taken.fragment == candidate.fragment);
        let is_excused = is_given || candidate.rule.order.is_none() || candidate.standing.force.is_some();
        let holders = candidate.nodes().filter(|node| node.children().len() > 1 || node.declares(Trait::Aggregate));
        holders.fold(Self::default(), |held, node| {
            let (broadcast, built, pages) = cx.hooks().memory_held(node);
            held + if is_excused { Self { pages, ..Self::default() } } else { Self { broadcast, built, pages } }
        })
    }

    /// What an input's holdings come to in the candidate above it. An exchange between them ends its tasks.
    pub fn carried(self, cx: &Context, input: &Plan, candidate: &Candidate, above: &Plan) -> Self {
        if self == self.lasting() || !flows_into(cx, input, above) {
            return self.lasting();
        }
        // Spark frees a hash table only when its task ends, and each takes whole pages however few its rows.
        let piles_up = self.built > 0.0
            && cx.partitioning(input) != Partitioning::Single
            && candidate.nodes().any(|node| cx.is_a(node, Trait::MergesPartitions));
        Self { built: if piles_up { f64::INFINITY } else { self.built }, ..self }
    }

    /// What two inputs of a union hold. No task reads both at once, but it frees neither's hash tables.
    pub fn beside(self, other: Self) -> Self {
        Self { pages: self.pages.max(other.pages), ..self + other }
    }

    pub fn lasting(self) -> Self {
        Self { broadcast: self.broadcast, ..Self::default() }
    }

    pub fn fits(self, cx: &Context) -> bool {
        self == Self::default() || cx.hooks().fits_in_memory(self.broadcast, self.built, self.pages)
    }
}

impl std::ops::Add for Held {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            broadcast: self.broadcast + other.broadcast,
            built: self.built + other.built,
            pages: self.pages + other.pages,
        }
    }
}
