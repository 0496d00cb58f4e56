//! The part of `EnsureRequirements` that makes matching rows of several inputs meet in the same partition.

use std::cmp::Reverse;

use itertools::Itertools;
use smallvec::SmallVec;

use super::distribution::needs_all_keys;
use super::over;
use crate::builtins::{Context, Requirement};
use crate::plan::properties::{Distribution, Partitioning, same_values};
use crate::plan::view::KeyLists;
use crate::plan::{Builder, Expr, Exprs, Op, Plan, Trait, field, op};

/// Puts a shuffled join's key pairs in the order in which one of its inputs is hashed already.
pub fn align_keys(cx: &Context, join: &Plan) -> Option<Plan> {
    let (KeyLists(left_keys, right_keys), [left, right]) = (join.get(field::JoinKeys), join.children()) else {
        return None;
    };
    let paired = left_keys.len() > 1 && left_keys.len() == right_keys.len();
    if !paired || !cx.is_a(join, Trait::ShuffledJoin) || !left_keys.iter().chain(right_keys).all(Expr::deterministic) {
        return None;
    }
    let mut sides = [(cx.partitioning(left), left_keys), (cx.partitioning(right), right_keys)];
    sides.sort_by_key(|(partitioning, _)| partitioning.members().len() > 1);
    let order = sides.iter().find_map(|(partitioning, keys)| {
        let hashed = partitioning.members().iter().filter(|layout| matches!(layout, Partitioning::Hash(..)));
        { hashed }.find_map(|layout| permutation(keys, layout.keys()))
    })?;
    let permuted = |keys: &[Expr]| order.iter().map(|position| keys[*position].clone()).collect_vec();
    Some(cx.set(join, field::JoinKeys, KeyLists(&permuted(left_keys), &permuted(right_keys))))
}

/// The positions in `keys` of each of `wanted`, if that uses every key once.
fn permutation(keys: &[Expr], wanted: &[Expr]) -> Option<Vec<usize>> {
    let mut unused: Vec<usize> = (0..keys.len()).collect();
    let take = |wanted: &Expr| Some(unused.remove(unused.iter().position(|next| keys[*next].same_value(wanted))?));
    wanted.iter().map(take).collect::<Option<_>>().filter(|_| wanted.len() == keys.len())
}

/// An input that must be clustered on `keys`, and is.
struct Input<'a> {
    position: usize,
    keys: &'a Exprs,
    /// Of each key, side by side, since thousands may be searched for each other.
    meanings: SmallVec<[u64; 4]>,
    /// The descriptions of its layout that cluster the keys.
    layouts: SmallVec<[Partitioning; 2]>,
    /// Whether it is a shuffle whose layout may be changed. One that a rule chose for its layout is not.
    is_shuffle: bool,
}

/// Picks one clustered input to lead, and shuffles again each one that is not laid out as the leader is.
pub fn co_partition(cx: &Context, children: &mut [Plan], requirements: &[Requirement]) {
    let clustered = |(position, needs)| Input::new(cx, position, &children[position], needs);
    let inputs: SmallVec<[Input; 2]> = match requirements.len() {
        0 | 1 => return,
        _ => requirements.iter().enumerate().filter_map(clustered).collect(),
    };
    if inputs.len() < 2 || inputs.iter().all(|input| is_one_small_partition(cx, &children[input.position])) {
        return;
    }
    let leader = leader(cx, &inputs);
    for input in &inputs {
        let partitioning = match leader {
            Some((leader, layout)) if input.follows(leader, layout) => continue,
            Some((leader, layout)) => {
                let counterpart = |key| input.keys.get(leader.positions(key).next()?).cloned();
                layout.with_keys(layout.keys().iter().filter_map(counterpart))
            }
            None => Partitioning::Hash(input.keys.clone(), cx.settings.shuffle_partitions()),
        };
        let child = &mut children[input.position];
        *child = match op::Exchange::of(child).filter(|_| input.is_shuffle) {
            Some(exchange) => cx.update(child, op::Exchange { partitioning: &partitioning, ..exchange }),
            None => over(cx, op::Exchange { partitioning: &partitioning, child }),
        };
    }
}

fn is_one_small_partition(cx: &Context, plan: &Plan) -> bool {
    let is_small = |logical| cx.facts.spark.size(logical) <= cx.settings.number("spark.sql.maxSinglePartitionBytes");
    cx.is_a(plan, Trait::OneTask)
        || cx.partitioning(plan) == Partitioning::Single && plan.origin().link.as_ref().is_none_or(is_small)
}

/// An input that needs no shuffle leads if it can, and then the one with the most partitions.
fn leader<'a>(cx: &Context, inputs: &'a [Input<'a>]) -> Option<(&'a Input<'a>, &'a Partitioning)> {
    let all_keys = cx.settings.flag("spark.sql.requireAllClusterKeysForCoPartition");
    let can_lead = move |(input, layout): &(&Input, &Partitioning)| matches!(layout, Partitioning::Hash(keys, _) if !all_keys || same_values(keys.iter(), input.keys));
    let able = inputs.iter().flat_map(|input| input.layouts.iter().map(move |layout| (input, layout))).filter(can_lead);
    // If every input is to be shuffled anyway, none may lower the parallelism.
    let all_shuffled = able.clone().all(|(input, _)| input.is_shuffle);
    let fewest = if all_shuffled { cx.settings.number("spark.sql.shuffle.partitions") as u32 } else { 0 };
    able.filter(|(_, layout)| layout.partitions() >= fewest).min_by_key(|(leader, layout)| {
        let followers = inputs.iter().filter(|input| input.follows(leader, layout)).count();
        (leader.is_shuffle, Reverse(layout.partitions()), leader.position, Reverse(followers))
    })
}

impl<'a> Input<'a> {
    fn new(cx: &Context, position: usize, plan: &Plan, needs: &'a Requirement) -> Option<Self> {
        let Distribution::Clustered(keys) = &needs.distribution else { return None };
        let mut layouts: SmallVec<_> = cx.partitioning(plan).members().into();
        layouts.retain(|layout: &mut Partitioning| layout.satisfies(&needs.distribution, needs_all_keys(cx)));
        let meanings = keys.iter().map(Expr::meaning).collect();
        Some(Self { position, keys, meanings, layouts, is_shuffle: plan.is(Op::Exchange) && !plan.is_placed_by_rule() })
    }

    /// Where a hashed expression is among the keys.
    fn positions(&self, hashed: &Expr) -> impl Iterator<Item = usize> {
        let wanted = hashed.meaning();
        self.meanings.iter().positions(move |meaning| *meaning == wanted)
    }

    /// Whether its rows are in the partitions where the leader has the same keys.
    fn follows(&self, leader: &Input, led: &Partitioning) -> bool {
        let pair_up = |(own, leaders)| self.positions(own).any(|own| leader.positions(leaders).any(|at| at == own));
        self.layouts.iter().filter(|own| own.partitions() == led.partitions()).any(|own| match own {
            Partitioning::Hash(own, _) => own.len() == led.keys().len() && own.iter().zip(led.keys()).all(pair_up),
            other => *other == Partitioning::Single,
        })
    }
}
