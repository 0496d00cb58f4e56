//! Functions for `requires` and `delivers`: distributions, partitionings and orderings.

use foldhash::HashMap;
use itertools::Itertools;

use super::functions;
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::properties::{BroadcastMode, Distribution, Partitioning, is_sorted_by};
use crate::plan::{Expr, Exprs, Op, Plan, Synonyms};

functions!(
    /// Rows with equal keys must be in one partition. With no keys, all rows must.
    fn clustered(keys: &Exprs) -> Distribution {
        if keys.is_empty() { Distribution::AllTuples } else { Distribution::Clustered(keys.clone()) }
    }

    /// All rows must be in one partition.
    fn all_tuples() -> Distribution {
        Distribution::AllTuples
    }

    /// Each partition's rows must sort before those of the next.
    fn ordered(order: &Exprs) -> Distribution {
        Distribution::Ordered(order.clone())
    }

    /// Rows may be anywhere.
    fn any_distribution() -> Distribution {
        Distribution::Unspecified
    }

    /// Every task must have all the rows.
    fn broadcast_rows() -> Distribution {
        Distribution::Broadcast(BroadcastMode::Identity)
    }

    /// Every task must have all of `input`, as a hash table on `keys`.
    fn broadcast_table(input: &Plan, keys: &[Expr], null_aware: bool) -> Distribution {
        let keys = keys.iter().map(|key| key.bound_to(input.output())).collect();
        Distribution::Broadcast(BroadcastMode::Hashed { keys, null_aware })
    }

    /// The ascending order of these keys.
    fn sorted(keys: &[Expr]) -> Exprs {
        keys.iter().map(Expr::ascending).collect()
    }

    /// The descending order of these keys.
    fn sorted_descending(keys: &[Expr]) -> Exprs {
        keys.iter().map(|key| key.sort_order(false, false)).collect()
    }

    /// How a physical plan's rows are spread.
    fn partitioning(cx: &Context, plan: &Plan) -> Partitioning {
        cx.partitioning(plan)
    }

    /// The sort orders that hold within each of a physical plan's partitions.
    fn ordering(cx: &Context, plan: &Plan) -> Exprs {
        cx.ordering(plan)
    }

    /// The partitions of a shuffle that asks for no particular number.
    fn shuffle_partitions(cx: &Context) -> f64 {
        cx.settings.shuffle_partitions().into()
    }

    /// The number of partitions, or 0 if it is not known.
    fn partitions(partitioning: &Partitioning) -> f64 {
        partitioning.partitions().into()
    }

    /// Each row goes to the partition that the hash of its keys selects.
    fn hash_partitioning(keys: &Exprs, partitions: f64) -> Partitioning {
        Partitioning::Hash(keys.clone(), partitions as u32)
    }

    /// Each partition holds one range of a sort order.
    fn range_partitioning(order: &Exprs, partitions: f64) -> Partitioning {
        Partitioning::Range(order.clone(), partitions as u32)
    }

    /// Rows are dealt out evenly.
    fn round_robin(partitions: f64) -> Partitioning {
        Partitioning::RoundRobin(partitions as u32)
    }

    /// All rows are in one partition.
    fn single_partition() -> Partitioning {
        Partitioning::Single
    }

    /// Nothing is known but the number of partitions.
    fn unknown_partitioning(partitions: f64) -> Partitioning {
        Partitioning::Unknown(partitions as u32)
    }

    /// One layout that both of these describe.
    fn both_partitionings(one: &Partitioning, other: &Partitioning) -> Partitioning {
        Partitioning::any_of([one.clone(), other.clone()], one.partitions())
    }

    /// A partitioning in terms of a projection's columns.
    fn projected_partitioning(cx: &Context, input: &Partitioning, columns: &[Expr]) -> Partitioning {
        if is_keyed(input) { aliases(cx, columns).partitioning(input) } else { input.clone() }
    }

    /// As much of an ordering as a projection's columns can express.
    fn projected_ordering(cx: &Context, input: &Exprs, columns: &[Expr]) -> Exprs {
        if input.is_empty() { input.clone() } else { aliases(cx, columns).ordering(input) }
    }

    /// A hash partitioning, written also with each of `keys` replaced by its counterpart in `equal`.
    fn with_equal_keys(cx: &Context, input: &Partitioning, keys: &[Expr], equal: &[Expr]) -> Partitioning {
        if !is_keyed(input) {
            return input.clone();
        }
        let limit = cx.settings.number("spark.sql.execution.broadcastHashJoin.outputPartitioningExpandLimit");
        let synonyms = Synonyms::from_pairs(keys, equal, (limit as usize).max(1));
        let expanded = input.members().iter().map(|member| match member {
            Partitioning::Hash(..) => synonyms.partitioning(member),
            other => other.clone(),
        });
        Partitioning::any_of(expanded, input.partitions())
    }

    /// The ascending order of `keys`, with whatever else `input` is known to hold in the same order.
    fn key_ordering(cx: &Context, input: &Plan, keys: &[Expr]) -> Exprs {
        let (by_keys, known) = (sorted(keys), cx.ordering(input));
        if is_sorted_by(&known, &by_keys) { both_orderings(&by_keys, &known) } else { by_keys }
    }

    /// One ordering that both of these describe, key by key.
    fn both_orderings(one: &[Expr], other: &[Expr]) -> Exprs {
        let merged = |(one, other): (&Expr, &Expr)| {
            one.with_args(one.args().iter().chain(other.args()).cloned().unique_by(Expr::meaning).collect_vec())
        };
        one.iter().zip(other).map(merged).collect()
    }

    /// The hash or single partitioning that all of a union's inputs share, in terms of the first one's columns.
    fn shared_partitioning(cx: &Context, inputs: Vec<&Plan>) -> Partitioning {
        let Some((first, rest)) = inputs.split_first() else { return Partitioning::Unknown(0) };
        let mut shared = cx.partitioning(first).members().to_vec();
        shared.retain(|layout| matches!(layout, Partitioning::Hash(..) | Partitioning::Single));
        // Spark compares the keys' very attributes, which a shuffle that a rule placed may spell otherwise.
        if first.walk_until(|node| node.is(Op::Exchange)).any(Plan::is_placed_by_rule) {
            shared.retain(|layout| *layout == Partitioning::Single);
        }
        for input in rest {
            if shared.is_empty() {
                break;
            }
            let renamed: HashMap<_, _> = input.output().iter().map(Expr::id).zip(first.output().iter()).collect();
            let rename = |key: &Expr| key.replace(&mut |part| renamed.get(&part.id()).copied().cloned());
            let layouts = cx.partitioning(input);
            let layouts = layouts.members().iter().map(|layout| layout.with_keys(layout.keys().iter().map(rename)));
            shared.retain(|wanted| layouts.clone().any(|layout| layout.same_layout(wanted)));
        }
        Partitioning::any_of(shared, 0)
    }

    /// Whether a node's operator has a trait.
    fn has_trait(cx: &Context, plan: &Plan, name: &str) -> bool {
        cx.has_trait(plan, name)
    }

    /// Whether a plan computes anything that depends on the number of its partition, as `rand` does.
    fn reads_partition_number(plan: &Plan) -> bool {
        let is_seeded = |expr: &Expr| {
            expr.function()
                .is_some_and(|call| call.flags.contains(Flags::NONDETERMINISTIC) && !call.name.starts_with("InputFile"))
        };
        let nodes = plan.walk_until(|node| !node.flags().contains(Flags::NONDETERMINISTIC));
        nodes.flat_map(Plan::expressions).flat_map(Expr::walk).any(is_seeded)
    }
);

fn is_keyed(partitioning: &Partitioning) -> bool {
    partitioning.members().iter().any(|member| !member.keys().is_empty())
}

fn aliases(cx: &Context, columns: &[Expr]) -> Synonyms {
    let limit = cx.settings.number("spark.sql.optimizer.expressionProjectionCandidateLimit");
    Synonyms::from_projection(columns, limit as usize)
}
