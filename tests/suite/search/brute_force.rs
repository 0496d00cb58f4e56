//! The top K against every plan that the memo holds.

use std::rc::Rc;

use itertools::Itertools;
use plansmith::builtins::Context;
use plansmith::dsl::Ask;
use plansmith::memo::{Candidate, ClassId, Memo};
use plansmith::plan::properties::Partitioning;
use plansmith::plan::{Op, Plan, Trait, field};
use plansmith::search::{Choice, Planned, Search};

use super::queries::{random_query, rules};

const TOP: usize = 6;
const MOST_PLANS: usize = 4000;

/// The memo also holds what `first` looked at and passed over, whatever its limits.
fn is_permitted(search: &Search, candidate: &Candidate) -> bool {
    let results = search.cx.fire(candidate.rule, &candidate.logical.clone().into(), Ask::Permitted, None);
    let kind = |plan: &Plan| (plan.name().to_owned(), plan.get(field::Build));
    results.iter().filter_map(|firing| firing.result.as_plan()).any(|result| kind(result) == kind(&candidate.fragment))
}

/// Whether one task would build the hash tables of several partitions.
fn piles_up_tables(cx: &Context, plan: &Plan) -> bool {
    fn builds(plan: &Plan) -> bool {
        plan.is(Op::ShuffledHashJoin) || !plan.name().ends_with("Exchange") && plan.children().iter().any(builds)
    }
    let mut merged = plan.walk().filter(|node| cx.is_a(node, Trait::MergesPartitions)).flat_map(Plan::children);
    merged.any(|input| cx.partitioning(input) != Partitioning::Single && builds(input))
}

/// None if there are too many.
fn every_choice<'c>(
    search: &Search<'c>,
    memo: &Memo<'c>,
    class: ClassId,
    above: &[ClassId],
) -> Option<Vec<Rc<Choice<'c>>>> {
    let mut choices = Vec::new();
    for candidate in
        memo[class].candidates().iter().filter(|candidate| !above.contains(&class) && is_permitted(search, candidate))
    {
        let holes = candidate
            .holes
            .iter()
            .map(|hole| every_choice(search, memo, memo.class_of(hole)?, &[above, &[class]].concat()));
        let filled = holes.collect::<Option<Vec<_>>>()?.into_iter().multi_cartesian_product().take(MOST_PLANS + 1);
        choices.extend(filled.map(|inputs| Rc::new(Choice::new(search.cx, candidate.clone(), inputs.into()))));
        if choices.len() > MOST_PLANS {
            return None;
        }
    }
    Some(choices)
}

#[test]
fn the_top_candidates_are_the_cheapest_of_all() {
    // A whole plan is priced after code generation, whose adapters hide the shuffles that this charge looks for.
    let rules = rules("override def waiting(left: plan, right: plan): number = 0");
    let mut compared = 0;
    for seed in 0..40 {
        let mut query = random_query(seed, 3);
        query.rules = rules.clone();
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let listed = search.top(TOP + 1).unwrap();
        let best = &listed[0].priced.planned;
        let root = search.memo(best).class_of(&best.choice.candidate.logical).unwrap();
        let Some(choices) = every_choice(&search, &search.memo(best), root, &[]) else { continue };
        let priced = choices.into_iter().map(|choice| {
            search
                .price(&Planned { executed: choice.physical.clone(), choice, subqueries: Default::default() })
                .unwrap()
        });
        let safe = priced.filter(|priced| !piles_up_tables(&cx, &priced.planned.executed));
        let distinct = safe.unique_by(|priced| cx.canonical.of(&priced.planned.executed));
        let expected = distinct.map(|priced| priced.cost).sorted_by(f64::total_cmp).take(TOP).collect_vec();
        let found = listed.iter().map(|listed| listed.priced.cost).take(TOP).collect_vec();
        let agree =
            expected.len() == found.len() && expected.iter().zip(&found).all(|(a, b)| (a - b).abs() <= a * 1e-9);
        assert!(agree, "seed {seed}: brute force gives {expected:?}, and the search {found:?}");
        compared += 1;
    }
    assert!(compared >= 25, "only {compared} queries were small enough");
}
