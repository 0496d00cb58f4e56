//! Finds the cheapest ways to compute each class.
//!
//! Spark places exchanges from the bottom up, by what each child happens to deliver. So winners are kept for each
//! delivered layout, and a parent is priced over each of them by the code that will prepare it.

use std::cell::{LazyCell, RefCell};
use std::ops::Add;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Choice;
use super::implement::{Wanted, implement};
use super::layout::{complete, layout};
use super::memory::Held;
use super::seal::Seals;
use crate::builtins::{Budget, Context};
use crate::memo::{Candidate, ClassId, Memo};
use crate::plan::properties::Distribution;
use crate::plan::{Name, Op, Plan, Trait, digest};

/// The seconds that each use of a favoured rewrite is taken to save.
const FAVOUR: f64 = 1e6;

/// One way to compute a class.
pub struct Winner<'c> {
    pub cost: f64,
    pub held: Held,
    candidate: Rc<Candidate<'c>>,
    inputs: SmallVec<[Rc<Winner<'c>>; 2]>,
}

/// The cheapest ways that deliver one layout, in order. A parent costs the same over any of them.
struct Layout<'c> {
    key: u64,
    /// One of them, with its exchanges and sorts in place.
    exemplar: Plan,
    winners: Vec<Rc<Winner<'c>>>,
}

impl Layout<'_> {
    fn cost(&self) -> f64 {
        self.winners[0].cost
    }
}

pub struct Extractor<'s, 'c> {
    cx: &'c Context,
    memo: &'s RefCell<Memo<'c>>,
    seals: &'s Seals<'c>,
    /// Winners kept for each layout.
    keep: usize,
    /// Whether the query is so small that no shortcut is taken.
    exhaustive: bool,
    layouts_kept: usize,
    /// A candidate with more holes than this is priced over their best layouts alone.
    most_varied: usize,
    /// Whether to leave out the logical plans that normalizing has replaced.
    skips_outdated: bool,
    has_forbids: bool,
    favoured: &'s [Name],
    /// Cheapest first. A class that is being worked on has none yet, which cuts cycles.
    layouts: HashMap<ClassId, Rc<[Layout<'c>]>>,
}

impl<'s, 'c> Extractor<'s, 'c> {
    pub fn new(cx: &'c Context, memo: &'s RefCell<Memo<'c>>, seals: &'s Seals<'c>, query: &Plan, keep: usize) -> Self {
        let exhaustive = query.walk().nth(cx.rules.budget(Budget::SmallQueryNodes)).is_none();
        Self {
            cx,
            memo,
            seals,
            keep,
            exhaustive,
            layouts_kept: cx.rules.budget(Budget::LayoutsKept).max(1),
            most_varied: cx.rules.budget(Budget::MostInputsVaried),
            skips_outdated: !exhaustive,
            has_forbids: cx.rules.has_forbids(),
            favoured: &[],
            layouts: HashMap::default(),
        }
    }

    pub fn favouring(self, favoured: &'s [Name]) -> Self {
        Self { favoured, ..self }
    }

    /// The cheapest ways to compute a query, in order. Ties go to the candidate that entered the memo first.
    ///
    /// A rewrite of the whole query has winners of its own, since what it saves by reuse shows only in a whole plan.
    pub fn winners(&mut self, query: &Plan) -> Vec<Rc<Winner<'c>>> {
        let class = self.memo.borrow_mut().insert(query);
        let candidates = self.candidates(class).into_iter();
        let (plain, rewritten) = candidates.partition(|candidate| candidate.logical.origin().rule.is_none());
        let by_cost = |one: &Rc<Winner>, other: &Rc<Winner>| one.cost.total_cmp(&other.cost);
        let best = |candidates| {
            let layouts = self.cheapest_layouts(query, candidates);
            layouts.into_iter().flat_map(|layout| layout.winners).sorted_by(by_cost).take(self.keep)
        };
        let winners = [plain, rewritten].into_iter().flat_map(best).sorted_by(by_cost).collect_vec();
        // The normalized query may need a plan that is beyond the limits, which only the original's nodes are allowed.
        if winners.is_empty() && std::mem::take(&mut self.skips_outdated) {
            self.layouts.clear();
            return self.winners(query);
        }
        winners
    }

    fn candidates(&self, class: ClassId) -> Vec<Rc<Candidate<'c>>> {
        let (long_shots, outdated) = (!self.is_thrifty(), !self.skips_outdated);
        let (wanted, mut memo) =
            (Wanted { long_shots, outdated, favoured: self.favoured, ..Wanted::USUAL }, self.memo.borrow_mut());
        implement(self.cx, &mut memo, self.seals, class, wanted);
        memo[class].candidates().to_vec()
    }

    /// Whether only the best plan of a large query is wanted, and no `forbid` may rule out the likely ones.
    fn is_thrifty(&self) -> bool {
        !self.exhaustive && self.keep == 1 && !self.has_forbids && self.favoured.is_empty()
    }

    fn layouts(&mut self, plan: &Plan) -> Rc<[Layout<'c>]> {
        let class = self.memo.borrow_mut().insert(plan);
        if let Some(known) = self.layouts.get(&class) {
            return known.clone();
        }
        self.layouts.insert(class, Rc::default());
        let candidates = self.candidates(class);
        let mut found = self.cheapest_layouts(plan, candidates);
        // Every reader of a shared plan must get the same one.
        found.truncate(if plan.declares(Trait::PlannedOnce) { 1 } else { usize::MAX });
        let found: Rc<[Layout]> = found.into();
        self.layouts.insert(class, found.clone());
        found
    }

    fn cheapest_layouts(&mut self, plan: &Plan, candidates: Vec<Rc<Candidate<'c>>>) -> Vec<Layout<'c>> {
        let cx = self.cx;
        let slack = LazyCell::new(|| cx.hooks().worth_of_layout(plan));
        let mut found: Vec<Layout> = Vec::new();
        for candidate in candidates {
            let inputs: SmallVec<[Rc<[Layout]>; 2]> = candidate.holes.iter().map(|hole| self.layouts(hole)).collect();
            let tried = inputs.iter().zip(&candidate.holes).map(|(layouts, hole)| {
                let is_moot = layouts.len() > 1
                    && (inputs.len() > self.most_varied || self.is_thrifty() && always_moves(cx, &candidate, hole));
                &layouts[..if is_moot { 1 } else { layouts.len() }]
            });
            let held = LazyCell::new(|| Held::by(cx, self.seals, &candidate));
            each_combination(&tried.collect::<SmallVec<[_; 2]>>(), &mut SmallVec::new(), &mut |combination| {
                self.price(&candidate, &|| *held, combination, self.bound(&found, || *slack), &mut found);
            });
        }
        let bound = if found.len() > 1 { self.bound(&found, || *slack) } else { f64::INFINITY };
        found.sort_by(|one, other| one.cost().total_cmp(&other.cost()));
        found.retain(|layout| layout.cost() <= bound);
        if !self.exhaustive && found.len() > self.layouts_kept {
            // The work above may need more tasks than any of the cheapest has.
            let tasks = |layout: &Layout| cx.tasks(&layout.exemplar);
            let dearer = found.split_off(self.layouts_kept);
            let most = found.iter().map(tasks).fold(0.0, f64::max);
            found.extend(dearer.into_iter().find(|layout| tasks(layout) > most));
        }
        found
    }

    /// The most that a way to compute a class may cost, given those found. A dearer layout is worth keeping only while
    /// it may save its parent more than it costs.
    fn bound(&self, found: &[Layout], slack: impl Fn() -> f64) -> f64 {
        let last_wanted = found.iter().filter_map(|layout| Some(layout.winners.get(self.keep - 1)?.cost));
        let least = last_wanted.min_by(f64::total_cmp).filter(|_| !self.exhaustive && self.favoured.is_empty());
        least.map_or(f64::INFINITY, |least| least + slack())
    }

    /// Adds a candidate over one layout of each input to the layout that it then delivers, unless it is beyond `bound`.
    fn price(
        &self,
        candidate: &Rc<Candidate<'c>>,
        held: &dyn Fn() -> Held,
        inputs: &[&Layout<'c>],
        bound: f64,
        found: &mut Vec<Layout<'c>>,
    ) {
        let (cx, beneath) = (self.cx, inputs.iter().map(|layout| layout.cost()).sum::<f64>());
        if beneath > bound {
            return;
        }
        let exemplar = complete(cx, candidate, inputs.iter().map(|input| &input.exemplar));
        let own = self.own_cost(&exemplar, inputs)
            - self.saved_by_reuse(candidate, &exemplar, inputs)
            - self.favour(candidate);
        if beneath + own > bound {
            return;
        }
        let delivered = layout(cx, &exemplar);
        let key = digest((delivered, cx.tasks(&exemplar).to_bits(), cx.is_a(&exemplar, Trait::Exchange)));
        let position = found.iter().position(|layout| layout.key == key);
        let is_beaten =
            position.and_then(|at| found[at].winners.get(self.keep - 1)).is_some_and(|last| last.cost <= beneath + own);
        let sealed = self.seals.nodes.get(&candidate.logical.key()).and_then(|seal| seal.layout);
        if is_beaten
            || sealed.is_some_and(|sealed| sealed != delivered)
            || self.has_forbids && self.is_forbidden(&exemplar, inputs)
        {
            return;
        }
        let winner = |(cost, chosen): (f64, SmallVec<[Rc<Winner<'c>>; 2]>)| {
            let carried = chosen
                .iter()
                .zip(inputs)
                .map(|(way, input)| way.held.carried(cx, &input.exemplar, candidate, &exemplar));
            let held = held()
                + carried.fold(Held::default(), if exemplar.is(Op::UnionExec) { Held::beside } else { Add::add });
            held.fits(cx).then(|| Rc::new(Winner { cost, held, candidate: candidate.clone(), inputs: chosen }))
        };
        let ways = self.cheapest_sums(own, inputs).into_iter().filter_map(winner).collect_vec();
        if ways.is_empty() {
            return;
        }
        let position = position.unwrap_or_else(|| {
            found.push(Layout { key, exemplar, winners: Vec::new() });
            found.len() - 1
        });
        let winners = &mut found[position].winners;
        winners.extend(ways);
        winners.sort_by(|one, other| one.cost.total_cmp(&other.cost));
        winners.truncate(self.keep);
    }

    fn cheapest_sums(&self, own: f64, inputs: &[&Layout<'c>]) -> Vec<(f64, SmallVec<[Rc<Winner<'c>>; 2]>)> {
        let mut sums = vec![(own, SmallVec::new())];
        for input in inputs {
            // The pair of ranks (i, j) is dearer than i * j others, so most pairs need not be made.
            let pairs = sums.iter().enumerate().flat_map(|(rank, sum)| {
                input.winners.iter().take(self.keep / (rank + 1)).map(move |winner| (sum, winner))
            });
            let extended = pairs
                .map(|((cost, chosen), winner)| (cost + winner.cost, chosen.iter().chain([winner]).cloned().collect()));
            sums = extended.sorted_by(|(one, _), (other, _)| one.total_cmp(other)).take(self.keep).collect();
        }
        sums
    }

    /// The cost of the nodes above the inputs.
    fn own_cost(&self, node: &Plan, inputs: &[&Layout]) -> f64 {
        if inputs.iter().any(|input| input.exemplar == *node) {
            return 0.0;
        }
        self.cx.cost(node) + node.children().iter().map(|child| self.own_cost(child, inputs)).sum::<f64>()
    }

    /// Only a whole plan shows which broadcasts are reused, but a large query has too few finalists to leave it at that.
    fn saved_by_reuse(&self, candidate: &Candidate, join: &Plan, inputs: &[&Layout]) -> f64 {
        let cx = self.cx;
        let sides = itertools::izip!(&candidate.holes, join.children(), inputs).filter(|_| !self.exhaustive);
        let broadcasts = sides.filter(|(_, side, _)| side.is(Op::BroadcastExchange));
        let share = |hole: &Plan| cx.hooks().reused_share(hole, &candidate.logical);
        broadcasts.map(|(hole, broadcast, input)| share(hole) * (cx.cost(broadcast) + input.cost())).sum()
    }

    fn favour(&self, candidate: &Candidate) -> f64 {
        let is_used = |name: &&Name| candidate.rewrites(self.cx).contains(*name);
        FAVOUR * self.favoured.iter().filter(is_used).count() as f64
    }

    fn is_forbidden(&self, node: &Plan, inputs: &[&Layout]) -> bool {
        inputs.iter().all(|input| input.exemplar != *node)
            && (self.cx.forbidding(node).is_some()
                || node.children().iter().any(|child| self.is_forbidden(child, inputs)))
    }
}

/// Visits each way of taking one item from every list, after those `taken`.
fn each_combination<'a, T>(lists: &[&'a [T]], taken: &mut SmallVec<[&'a T; 2]>, visit: &mut impl FnMut(&[&'a T])) {
    let Some((items, rest)) = lists.split_first() else { return visit(taken) };
    for item in *items {
        taken.push(item);
        each_combination(rest, taken, visit);
        taken.pop();
    }
}

/// Whether a candidate shuffles or broadcasts an input however that is laid out.
fn always_moves(cx: &Context, candidate: &Candidate, hole: &Plan) -> bool {
    candidate.nodes().any(|node| {
        node.children().iter().position(|child| child == hole).is_some_and(|position| {
            cx.is_a(node, Trait::Exchange)
                || node.children().len() > 1
                    && matches!(cx.requirements(node)[position].distribution, Distribution::Broadcast(_))
        })
    })
}

impl<'c> Winner<'c> {
    /// `known` may have a choice for a hole already, which is then taken in place of the winner's own.
    pub fn choice(&self, cx: &Context, known: &dyn Fn(&Plan) -> Option<Rc<Choice<'c>>>) -> Rc<Choice<'c>> {
        let holes = self.candidate.holes.iter().zip(&self.inputs);
        let inputs = holes.map(|(hole, input)| known(hole).unwrap_or_else(|| input.choice(cx, &|_| None))).collect();
        Choice::new(cx, self.candidate.clone(), inputs).into()
    }
}
