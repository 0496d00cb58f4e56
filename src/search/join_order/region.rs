//! A tree of joins, flattened: its inputs, and the conditions that tie them together.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Set, members, only, within};
use crate::builtins::Context;
use crate::plan::readings::KeyPair;
use crate::plan::{Expr, ExprId, Exprs, JoinType, Op, Plan, field};

pub struct Region {
    /// Left to right.
    pub inputs: Vec<Input>,
    pub predicates: Vec<Predicate>,
    pub output: Exprs,
    /// Each class of equal terms, and the inputs that it spans.
    classes: BTreeMap<usize, Set>,
    owners: HashMap<ExprId, usize>,
    /// The inputs of all the conditions that read each column; none for a column of the output.
    readers: HashMap<ExprId, Option<Set>>,
}

pub struct Input {
    pub plan: Plan,
    /// Present for the far side of a semi, anti or outer join, which only that join can bring in.
    pub attachment: Option<Attachment>,
    /// What must be there before it joins, alone: the tables that its attachment reads, or whose partitions it prunes.
    pub needs: Set,
}

pub struct Attachment {
    pub join_type: JoinType,
    pub condition: Option<Expr>,
    pub exists: Option<Expr>,
}

/// A conjunct of an inner join's condition, or of a filter between the joins.
pub struct Predicate {
    pub expr: Expr,
    pub inputs: Set,
    pub equality: Option<Equality>,
}

/// An equality between two inputs. All the terms of one class are equal, so any two can be joined on.
pub struct Equality {
    pub terms: [(Expr, usize); 2],
    pub class: usize,
}

/// What the walk down from the top collects.
struct Flattened<'a> {
    cx: &'a Context,
    /// Dynamic pruning needs these subtrees to stay whole.
    pruners: Vec<&'a Plan>,
    inputs: Vec<Input>,
    conjuncts: Vec<Expr>,
}

impl<'a> Flattened<'a> {
    fn add(&mut self, plan: &'a Plan) {
        if self.pruners.contains(&plan) || !self.holds_a_join(plan) {
            return self.inputs.push(Input { plan: plan.clone(), attachment: None, needs: 0 });
        }
        match (plan.get(field::JoinType).filter(|join_type| !join_type.is_inner()), plan.children()) {
            (Some(JoinType::RightOuter), [far, near]) => self.attach(plan, JoinType::LeftOuter, near, far),
            (Some(join_type), [near, far]) => self.attach(plan, join_type, near, far),
            (_, children) => {
                children.iter().for_each(|child| self.add(child));
                self.conjuncts.extend(plan.get(field::Condition).map(Expr::conjuncts).unwrap_or_default());
            }
        }
    }

    fn attach(&mut self, join: &Plan, join_type: JoinType, near: &'a Plan, far: &Plan) {
        self.add(near);
        let (condition, exists) = (join.get(field::Condition).cloned(), join.get(field::Exists).cloned());
        self.inputs.push(Input {
            plan: far.clone(),
            attachment: Some(Attachment { join_type, condition, exists }),
            needs: 0,
        });
    }

    fn holds_a_join(&self, plan: &Plan) -> bool {
        let passable = |node: &Plan| !self.cx.facts.is_sealed(node) && self.cx.hooks().movable(node);
        let reaches_a_join = std::iter::successors(Some(plan), |node| node.child()).any(|node| node.is(Op::Join));
        reaches_a_join && passable(plan) && plan.child().is_none_or(|child| self.holds_a_join(child))
    }
}

impl Region {
    /// None if there is nothing to reorder, or too much.
    pub fn under(cx: &Context, top: &Plan) -> Option<Region> {
        let pruning = top.pruning_filters().map(|(filter, subquery)| (filter, &subquery.plan)).collect_vec();
        let pruners = pruning.iter().map(|(_, build)| *build).collect();
        let mut flattened = Flattened { cx, pruners, inputs: Vec::new(), conjuncts: Vec::new() };
        flattened.add(top);
        let Flattened { inputs, conjuncts, .. } = flattened;
        if !(3..=Set::BITS as usize).contains(&inputs.len()) {
            return None;
        }
        let mut region = Region {
            inputs,
            predicates: Vec::new(),
            output: top.output().clone(),
            classes: BTreeMap::new(),
            owners: HashMap::default(),
            readers: HashMap::default(),
        };
        for (position, input) in region.inputs.iter().enumerate() {
            let exists = input.attachment.iter().flat_map(|attachment| &attachment.exists);
            for id in input.plan.output().iter().chain(exists).filter_map(Expr::id) {
                // A column in two inputs would be ambiguous in some orders.
                if region.owners.insert(id, position).is_some_and(|other| other != position) {
                    return None;
                }
            }
        }
        for position in 0..region.inputs.len() {
            let input = &region.inputs[position];
            let pruned = pruning.iter().filter(|(_, build)| **build == input.plan).map(|(key, _)| *key);
            let read = input.attachment.iter().flat_map(|attachment| &attachment.condition).chain(pruned);
            region.inputs[position].needs = read.fold(0, |needs, expr| needs | region.read_by(expr)) & !(1 << position);
        }
        region.predicates = conjuncts.into_iter().map(|expr| region.predicate(expr)).collect();
        region.merge_classes();
        region.find_readers();
        Some(region)
    }

    fn read_by(&self, expr: &Expr) -> Set {
        expr.attributes()
            .filter_map(|attribute| self.owners.get(&attribute.id()?))
            .fold(0, |set, input| set | 1 << input)
    }

    fn predicate(&self, expr: Expr) -> Predicate {
        let term = |side: &Expr| {
            only(self.read_by(side))
                .filter(|input| self.inputs[*input].attachment.is_none())
                .map(|input| (side.clone(), input))
        };
        let terms = expr.as_call("EqualTo").and_then(|[left, right]| Some([term(left)?, term(right)?]));
        let equality = terms.filter(|[(_, left), (_, right)]| left != right).map(|terms| Equality { terms, class: 0 });
        Predicate { inputs: self.read_by(&expr), equality, expr }
    }

    fn merge_classes(&mut self) {
        let mut classes: HashMap<u64, usize> = HashMap::default();
        for (position, equality) in
            self.predicates.iter().filter_map(|predicate| predicate.equality.as_ref()).enumerate()
        {
            let [kept, merged] =
                equality.terms.each_ref().map(|(term, _)| *classes.entry(term.meaning()).or_insert(position));
            if kept != merged {
                classes.values_mut().filter(|class| **class == merged).for_each(|class| *class = kept);
            }
        }
        for Predicate { inputs, equality, .. } in &mut self.predicates {
            if let Some(equality) = equality {
                equality.class = classes[&equality.terms[0].0.meaning()];
                *self.classes.entry(equality.class).or_default() |= *inputs;
            }
        }
    }

    pub fn all(&self) -> Set {
        Set::MAX >> (Set::BITS as usize - self.inputs.len())
    }

    pub fn equalities(&self) -> impl Iterator<Item = (&Predicate, &Equality)> {
        self.predicates.iter().filter_map(|predicate| Some((predicate, predicate.equality.as_ref()?)))
    }

    /// For each input, those that some condition ties it to.
    pub fn neighbours(&self) -> Vec<Set> {
        let attached = self.inputs.iter().enumerate().map(|(position, input)| input.needs | 1 << position);
        let ties = self.predicates.iter().map(|predicate| predicate.inputs).chain(self.classes.values().copied());
        let mut neighbours = vec![0; self.inputs.len()];
        for tie in ties.chain(attached) {
            members(tie).for_each(|input| neighbours[input] |= tie & !(1 << input));
        }
        neighbours
    }

    /// The predicates, other than equalities, that a join of these sets is the first to be able to test.
    pub fn newly_testable(&self, left: Set, right: Set) -> impl Iterator<Item = &Predicate> {
        let tested = |predicate: &Predicate, side: Set| only(side).is_none() && within(predicate.inputs, side);
        self.predicates.iter().filter(move |predicate| {
            predicate.equality.is_none()
                && within(predicate.inputs, left | right)
                && !tested(predicate, left)
                && !tested(predicate, right)
        })
    }

    pub fn has_keys(&self, left: Set, right: Set) -> bool {
        self.classes.values().any(|span| span & left != 0 && span & right != 0)
            || self.newly_testable(left, right).any(|predicate| self.key_pair(&predicate.expr, left, right).is_some())
    }

    /// A conjunct as a key, if it equates something of one set with something of the other.
    pub fn key_pair(&self, conjunct: &Expr, left: Set, right: Set) -> Option<KeyPair> {
        let [one, other] = conjunct.as_call("EqualTo").or(conjunct.as_call("EqualNullSafe"))?;
        let is_of = |term: &Expr, side: Set| self.read_by(term) != 0 && within(self.read_by(term), side);
        let (of_left, of_right) =
            [(one, other), (other, one)].into_iter().find(|(a, b)| is_of(a, left) && is_of(b, right))?;
        Some(KeyPair { left: of_left.clone(), right: of_right.clone(), null_safe: conjunct.class() == "EqualNullSafe" })
    }

    /// The equalities that join two sets: for each class, a written one if there is one, or else an implied one.
    pub fn keys(&self, left: Set, right: Set) -> Vec<Expr> {
        let mut keys = Vec::new();
        for (&class, span) in self.classes.iter().filter(|(_, span)| *span & left != 0 && *span & right != 0) {
            let in_class = || self.equalities().filter(|(_, equality)| equality.class == class);
            // Terms whose equalities all lie within a side are no longer in its output.
            let terms = |side: Set| {
                let open = in_class().filter(|(predicate, _)| !within(predicate.inputs, side));
                let terms = open.flat_map(|(_, equality)| &equality.terms).filter(|(_, input)| side >> input & 1 == 1);
                terms.map(|(term, _)| term).unique_by(|term| term.meaning()).collect_vec()
            };
            let (lefts, rights) = (terms(left), terms(right));
            let crossing =
                |(predicate, _): &(&Predicate, _)| predicate.inputs & left != 0 && predicate.inputs & right != 0;
            match (in_class().find(crossing), &lefts[..], &rights[..]) {
                (Some((written, _)), ..) => keys.push(written.expr.clone()),
                (None, [one, ..], [other, ..]) => keys.push(one.equal_to(other)),
                _ => continue,
            }
            // Terms of one input have not been compared with each other until that input meets another of the class.
            let used: Vec<Expr> = keys.last().map(|key| key.args().to_vec()).unwrap_or_default();
            let is_used = |term: &&&Expr| used.iter().any(|used| used.same_value(term));
            for (side, own, others) in [(left, &lefts, &rights), (right, &rights, &lefts)] {
                if let (Some(_), Some(partner)) = (only(span & side), others.iter().find(is_used)) {
                    keys.extend(own.iter().filter(|term| !is_used(term)).map(|term| term.equal_to(partner)));
                }
            }
        }
        keys
    }

    /// Whether a column must still be carried once `set` is joined.
    pub fn is_pending(&self, column: ExprId, set: Set) -> bool {
        self.readers.get(&column).is_some_and(|readers| readers.is_none_or(|readers| !within(readers, set)))
    }

    fn find_readers(&mut self) {
        let attached = self.inputs.iter().enumerate().filter_map(|(position, input)| {
            Some((input.attachment.as_ref()?.condition.as_ref()?, input.needs | 1 << position))
        });
        for (condition, inputs) in
            self.predicates.iter().map(|predicate| (&predicate.expr, predicate.inputs)).chain(attached)
        {
            for column in condition.attributes().filter_map(Expr::id) {
                *self.readers.entry(column).or_default().get_or_insert(0) |= inputs;
            }
        }
        self.readers.extend(self.output.iter().filter_map(Expr::id).map(|column| (column, None)));
    }

    /// The nodes of a tree over this region's inputs, without the inputs themselves.
    pub fn nodes_of<'p>(&self, tree: &'p Plan) -> impl Iterator<Item = &'p Plan> {
        let is_input = |node: &Plan| self.inputs.iter().any(|input| input.plan == *node);
        tree.walk_until(is_input).filter(move |node| !is_input(node))
    }
}
