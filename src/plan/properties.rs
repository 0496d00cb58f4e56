//! Physical properties: how rows are spread over partitions and sorted, and what a parent asks of that.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;

use super::expr::Kind;
use super::{Expr, Exprs};

/// How an operator's rows are spread.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Partitioning {
    Unknown(u32),
    Single,
    RoundRobin(u32),
    Hash(Exprs, u32),
    Range(Exprs, u32),
    /// Several descriptions of the same layout. None of them is a collection.
    Collection(Arc<[Partitioning]>),
}

/// What an operator requires of an input's partitioning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Distribution {
    Unspecified,
    AllTuples,
    Clustered(Exprs),
    Ordered(Exprs),
    Broadcast(BroadcastMode),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum BroadcastMode {
    Identity,
    /// The keys read their input by position.
    Hashed {
        keys: Exprs,
        null_aware: bool,
    },
}

impl Partitioning {
    /// What is known from these descriptions of one layout with so many partitions.
    pub fn any_of(descriptions: impl IntoIterator<Item = Partitioning>, partitions: u32) -> Self {
        let mut members: Vec<Self> = descriptions.into_iter().collect();
        match members.len() {
            0 | 1 => members.pop().unwrap_or(Self::Unknown(partitions)),
            _ => Self::Collection(members.iter().flat_map(Self::members).cloned().collect()),
        }
    }

    pub fn partitions(&self) -> u32 {
        match self {
            Self::Unknown(count) | Self::RoundRobin(count) | Self::Hash(_, count) | Self::Range(_, count) => *count,
            Self::Single => 1,
            Self::Collection(members) => members.first().map_or(0, Self::partitions),
        }
    }

    /// A collection's members, or else itself.
    pub fn members(&self) -> &[Partitioning] {
        if let Self::Collection(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// What is hashed, or the sort orders of the ranges.
    pub fn keys(&self) -> &[Expr] {
        if let Self::Hash(keys, _) | Self::Range(keys, _) = self { keys } else { &[] }
    }

    pub fn with_keys(&self, keys: impl IntoIterator<Item = Expr>) -> Self {
        match self {
            Self::Hash(_, count) => Self::Hash(keys.into_iter().collect(), *count),
            Self::Range(_, count) => Self::Range(keys.into_iter().collect(), *count),
            keyless => keyless.clone(),
        }
    }

    /// Whether both put every row in the same partition.
    pub fn same_layout(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Hash(keys, count), Self::Hash(others, other_count)) => {
                count == other_count && same_values(keys.iter(), others)
            }
            _ => *self == Self::Single && *other == Self::Single,
        }
    }

    /// With `all_keys`, clustering takes exactly the required keys, and not just some of them.
    pub fn satisfies(&self, required: &Distribution, all_keys: bool) -> bool {
        match (self, required) {
            (_, Distribution::Broadcast(_)) => false,
            (_, Distribution::Unspecified) | (Self::Single, _) => true,
            (Self::Collection(members), _) => members.iter().any(|member| member.satisfies(required, all_keys)),
            (_, Distribution::AllTuples) => self.partitions() == 1,
            (Self::Hash(keys, _) | Self::Range(keys, _), Distribution::Clustered(clustering)) => match all_keys {
                true => same_values(keys.iter().map(Expr::operand), clustering),
                false => {
                    let wanted = clustering.iter().filter(|key| key.deterministic()).map(Expr::meaning);
                    let wanted: smallvec::SmallVec<[u64; 8]> = wanted.collect();
                    keys.iter().all(|key| wanted.contains(&key.operand().meaning()))
                }
            },
            (Self::Range(order, _), Distribution::Ordered(wanted)) => {
                order.iter().zip(wanted.iter()).all(|(order, wanted)| order.same_value(wanted))
            }
            _ => false,
        }
    }
}

/// Whether two lists compute the same values, in the same order.
pub fn same_values<'a>(some: impl IntoIterator<Item = &'a Expr>, others: &[Expr]) -> bool {
    some.into_iter().zip_longest(others).all(|pair| pair.both().is_some_and(|(one, other)| one.same_value(other)))
}

/// Whether rows sorted by `known` are also sorted by `required`.
pub fn is_sorted_by(known: &[Expr], required: &[Expr]) -> bool {
    let gives = |(known, required): (&Expr, &Expr)| {
        matches!(known.kind(), Kind::SortOrder { .. })
            && known.kind() == required.kind()
            && known.args().iter().any(|key| key.same_value(required.operand()))
    };
    known.len() >= required.len() && known.iter().zip(required).all(gives)
}

fn listed(exprs: &[Expr]) -> impl Display {
    exprs.iter().format(", ")
}

impl Display for Partitioning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(count) => write!(f, "UnknownPartitioning({count})"),
            Self::Single => f.write_str("SinglePartition"),
            Self::RoundRobin(count) => write!(f, "RoundRobinPartitioning({count})"),
            Self::Hash(keys, count) => write!(f, "hashpartitioning({}, {count})", listed(keys)),
            Self::Range(order, count) => write!(f, "rangepartitioning({}, {count})", listed(order)),
            Self::Collection(members) => write!(f, "({})", members.iter().format(" or ")),
        }
    }
}

impl Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unspecified => f.write_str("any distribution"),
            Self::AllTuples => f.write_str("a single partition"),
            Self::Clustered(keys) => write!(f, "clustered({})", listed(keys)),
            Self::Ordered(order) => write!(f, "ordered({})", listed(order)),
            Self::Broadcast(mode) => mode.fmt(f),
        }
    }
}

impl Display for BroadcastMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity => f.write_str("IdentityBroadcastMode"),
            Self::Hashed { keys, null_aware } => {
                write!(f, "HashedRelationBroadcastMode(List({}),{null_aware})", as_hashed(keys))
            }
        }
    }
}

/// Spark packs integral keys into one long, if they fit.
fn as_hashed(keys: &[Expr]) -> String {
    let bits = |key: &Expr| 8 * key.data_type().default_size();
    let fit = keys.iter().all(|key| key.data_type().is_integral()) && keys.iter().map(bits).sum::<u32>() <= 64;
    let long = |key: &Expr| if bits(key) == 64 { key.to_string() } else { format!("cast({key} as bigint)") };
    match keys.split_first() {
        Some((first, rest)) if fit => rest.iter().fold(long(first), |packed, key| {
            format!("(shiftleft({packed}, {}) | ({} & {}))", bits(key), long(key), (1_u64 << bits(key)) - 1)
        }),
        _ => listed(keys).to_string(),
    }
}
