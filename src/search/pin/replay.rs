//! Finds the choices that an outline describes.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::outline::{Outliner, without_sizes};
use crate::dsl::Ask;
use crate::dsl::syntax::Outline;
use crate::memo::{Candidate, ClassId};
use crate::plan::Plan;
use crate::search::explore::Explorer;
use crate::search::implement::{Wanted, implement};
use crate::search::seal::Seals;
use crate::search::{Choice, Chosen, Search};
use crate::source::Problem;

/// A choice that fits an outline, and the number of details in which it strays: sizes, and the rewrites behind it.
type Fit<'c> = (usize, Rc<Choice<'c>>);

/// How the rewrites that a pin names first run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// This finds the plan whatever the statistics have become, unless the budget runs out on other plans.
    Unlimited,
    /// As in the search that chose the plan.
    WithinLimits,
}

pub struct Replay<'s, 'c> {
    search: &'s Search<'c>,
    seals: &'s Seals<'c>,
    outliner: Outliner<'c>,
    candidates: HashMap<ClassId, Vec<Rc<Candidate<'c>>>>,
    /// By the class and the place of the step. A pair that is being worked on has none yet, which cuts cycles.
    fits: HashMap<(ClassId, usize), Option<Fit<'c>>>,
}

impl<'s, 'c> Replay<'s, 'c> {
    pub fn new(search: &'s Search<'c>, seals: &'s Seals<'c>, query: &Plan) -> Self {
        let (candidates, fits) = Default::default();
        Self { search, seals, outliner: Outliner::new(search.cx, query), candidates, fits }
    }

    pub fn run(mut self, answer: &Plan, outline: &Outline, start: Start) -> Chosen<'c> {
        let (steps, Search { cx, memo, orders, .. }) = (outline.walk(), self.search);
        orders.pinned.replace(steps.iter().map(|step| self.leaves_under(step)).collect());
        let named = steps.iter().flat_map(|step| &step.rewrites).map(|rewrite| rewrite.text().into()).collect_vec();
        let mut best = None;
        for unlimited in (start == Start::WithinLimits).then_some(&[][..]).into_iter().chain([&named[..]]) {
            Explorer::new(cx, memo, orders).without_limits_on(unlimited).explore(answer)?;
            (self.candidates, self.fits) = Default::default();
            best = self.fit(answer, outline).or(best);
            if matches!(best, Some((0, _))) {
                break;
            }
        }
        orders.pinned.take();
        best.map(|(_, choice)| choice).ok_or_else(|| {
            let step = self.first_lost(&steps);
            Problem::at(&step.span, format!("no rule gives {} here", step.span.text()))
        })
    }

    fn leaves_under(&self, outline: &Outline) -> HashSet<u64> {
        let steps = outline.walk();
        let is_named = |ending: &str| steps.iter().any(|step| step.step.ends_with(ending));
        self.outliner.leaves.iter().filter(|(_, ending)| is_named(ending)).map(|(key, _)| *key).collect()
    }

    /// The lowest step that was looked for and never found.
    fn first_lost<'o>(&self, steps: &[&'o Outline]) -> &'o Outline {
        let (found, tried): (HashSet<usize>, HashSet<usize>) = (
            self.fits.iter().filter(|(_, fit)| fit.is_some()).map(|((_, place), _)| *place).collect(),
            self.fits.keys().map(|(_, place)| *place).collect(),
        );
        let is_lost = |place: usize| tried.contains(&place) && !found.contains(&place);
        steps.iter().rfind(|step| is_lost(step.span.range.start)).unwrap_or(&steps[0])
    }

    fn fit(&mut self, plan: &Plan, outline: &Outline) -> Option<Fit<'c>> {
        let class = self.search.memo.borrow_mut().insert(plan);
        let key = (class, outline.span.range.start);
        if let Some(known) = self.fits.get(&key) {
            return known.clone();
        }
        self.fits.insert(key, None);
        let mut fits = Vec::new();
        for candidate in self.candidates(class) {
            let step = self.outliner.step(&candidate);
            if without_sizes(&step) == without_sizes(&outline.step) && candidate.holes.len() == outline.inputs.len() {
                let is_by_others =
                    self.outliner.rewrites(&candidate).into_iter().ne(outline.rewrites.iter().map(|name| name.text()));
                let strays = usize::from(step != outline.step) + usize::from(is_by_others);
                fits.extend(self.complete(&candidate, &outline.inputs, strays));
            }
            if Outliner::is_plumbing(&candidate) {
                let strays = usize::from(!self.outliner.is_unremarkable(&candidate));
                fits.extend(self.complete(&candidate, std::slice::from_ref(outline), strays));
            }
        }
        let best = fits.into_iter().min_by_key(|(strays, _)| *strays);
        self.fits.insert(key, best.clone());
        best
    }

    fn complete(&mut self, candidate: &Rc<Candidate<'c>>, outlines: &[Outline], strays: usize) -> Option<Fit<'c>> {
        let fits = candidate.holes.iter().zip(outlines).map(|(hole, outline)| self.fit(hole, outline));
        let (below, inputs): (Vec<usize>, _) = fits.collect::<Option<Vec<Fit>>>()?.into_iter().unzip();
        Some((strays + below.iter().sum::<usize>(), Choice::new(self.search.cx, candidate.clone(), inputs).into()))
    }

    /// Those within their limits come first, and so win ties.
    fn candidates(&mut self, class: ClassId) -> Vec<Rc<Candidate<'c>>> {
        let ask = |ask| {
            let mut memo = self.search.memo.borrow_mut();
            implement(self.search.cx, &mut memo, self.seals, class, Wanted { ask, ..Wanted::USUAL });
            memo[class].candidates().to_vec()
        };
        let all =
            || [Ask::Permitted, Ask::Valid].into_iter().flat_map(ask).unique_by(|found| found.fragment.key()).collect();
        self.candidates.entry(class).or_insert_with(all).clone()
    }
}
