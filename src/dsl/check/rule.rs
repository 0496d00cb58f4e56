//! Checks rules, settles which are in force, and puts them in order.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::names::{declared_twice, unknown};
use super::{Checker, Unit};
use crate::dsl::program::{Body, Program, Rule, RuleKind, Step};
use crate::dsl::syntax::{self, Group, Item, Pin, Stage, Word, documentation};
use crate::plan::{Phase, Type};
use crate::source::Problem;

impl Checker<'_> {
    pub(super) fn rules(&mut self, units: &[Arc<Unit>]) -> Vec<Rule> {
        let mut rules: Vec<(Rule, &Word)> = Vec::new();
        let (mut expectations, mut disabled) = (Vec::new(), Vec::new());
        for (item, built_in) in units.iter().flat_map(|unit| unit.items().map(|item| (item, unit.built_in))) {
            let (kind, group, members) = match item {
                Item::Group(group) if group.is_optimizer => (RuleKind::Optimizer, Some(group), &group.rules[..]),
                Item::Group(group) => (RuleKind::Strategy, Some(group), &group.rules[..]),
                Item::Rewrite(rule) => (RuleKind::Rewrite, None, std::slice::from_ref(rule)),
                Item::Forbid(rule) => (RuleKind::Forbid, None, std::slice::from_ref(rule)),
                Item::Expect(rule, count) => {
                    let expected = Some(count.clone());
                    expectations.push(Rule { expected, ..self.rule(rule, RuleKind::Expect, None, built_in) });
                    continue;
                }
                Item::Disable(names) => {
                    disabled.extend(names);
                    continue;
                }
                _ => continue,
            };
            rules.extend(members.iter().map(|rule| (self.rule(rule, kind, group, built_in), &rule.name)));
        }
        let mut rules = self.arrange(rules);
        rules.append(&mut expectations);
        for name in disabled {
            let named = rules.iter_mut().filter(|rule| rule.name == name.text() || rule.group == name.text());
            if named.map(|rule| rule.retired = true).count() == 0 {
                self.report(unknown("rule", name, rules.iter().flat_map(|rule| [&*rule.name, &*rule.group])));
            }
        }
        rules
    }

    pub(super) fn pins(&mut self, units: &[Arc<Unit>]) -> Vec<Pin> {
        let items = units.iter().flat_map(|unit| unit.items());
        let pins =
            items.filter_map(|item| if let Item::Pin(pin) = item { Some(pin.clone()) } else { None }).collect_vec();
        let mut pinned = HashMap::default();
        for pin in &pins {
            if let Some(other) = pinned.insert(&pin.query.fingerprint, &pin.name) {
                self.report(
                    Problem::at(&pin.name, "this query is pinned twice").help(format!("the other pin is at {other}")),
                );
            }
        }
        pins
    }

    /// A user's rule takes the place of the built-in rule of its name, and shares the order of its group.
    fn arrange(&mut self, mut rules: Vec<(Rule, &Word)>) -> Vec<Rule> {
        let mut places: HashMap<_, usize> = HashMap::default();
        let mut groups = HashMap::default();
        let mut keys = Vec::new();
        for index in 0..rules.len() {
            let place = *places.entry(rules[index].0.name.clone()).or_insert(index);
            if place != index {
                match rules[place].0.built_in && !rules[place].0.retired && !rules[index].0.built_in {
                    true => rules[place].0.retired = true,
                    false => self.report(declared_twice(rules[index].1, rules[place].1)),
                }
            }
            let rule = &mut rules[index].0;
            let (order, first) = *groups.entry(rule.group.clone()).or_insert((rule.order, index));
            rule.order = order;
            keys.push((rule.kind, rule.order, first, place));
        }
        let mut rules =
            rules.into_iter().zip(keys).sorted_by_key(|(_, key)| *key).map(|((rule, _), _)| rule).collect_vec();
        for (rank, group) in rules.chunk_by_mut(|one, other| one.group == other.group).enumerate() {
            group.iter_mut().for_each(|rule| rule.group_rank = rank);
        }
        rules
    }

    fn rule(&mut self, rule: &syntax::Rule, kind: RuleKind, group: Option<&Group>, built_in: bool) -> Rule {
        let subject =
            if kind == RuleKind::Optimizer { self.declared.subject_of(&rule.body.pattern) } else { Type::Plan };
        let scope = group.map_or(&[][..], |group| &group.scope);
        let mut body = self.body(&rule.body, scope, &subject, kind == RuleKind::Strategy);
        let result = rule.result.as_ref().map(|result| self.term_of(result, &subject));
        body.frame = self.frame;
        let own = rule.name.text();
        Rule {
            name: group.map_or(own.into(), |group| arcstr::format!("{}.{own}", group.name.text())),
            group: group.map_or(own, |group| group.name.text()).into(),
            kind,
            stated_stage: rule.stage.clone(),
            stage: None,
            position: 0,
            order: group.and_then(|group| group.order),
            group_rank: 0,
            span: rule.span.clone(),
            doc: documentation(&rule.name),
            built_in,
            retired: false,
            on_expressions: subject == Type::Expr,
            expected: None,
            body,
            result,
        }
    }

    /// Starts a frame, and leaves the body's variables in scope.
    pub(super) fn body(&mut self, body: &syntax::Body, scope: &[syntax::Step], subject: &Type, plans: bool) -> Body {
        self.start_frame();
        let pattern = self.pattern(&body.pattern, subject);
        for variable in &mut self.variables {
            variable.unplanned = plans && variable.ty.holds_inputs();
        }
        let steps = scope.iter().chain(&body.steps).map(|step| self.step(step)).collect();
        Body { pattern, pattern_span: body.pattern.span.clone(), steps, frame: self.frame }
    }

    fn step(&mut self, step: &syntax::Step) -> Step {
        match step {
            syntax::Step::Guard(kind, terms) => {
                let check = |checker: &mut Self| terms.iter().map(|term| checker.condition(term)).collect();
                // Only `when` stops the rule, so only what it binds is sure to be bound afterwards.
                Step::Guard(*kind, if *kind == syntax::GuardKind::When { check(self) } else { self.scoped(check) })
            }
            syntax::Step::Let(pattern, value) => {
                let (value, ty) = self.term(value);
                Step::Let(self.pattern(pattern, &ty), value)
            }
            syntax::Step::For { pattern, items, order } => {
                let (items, item) = self.items(items);
                let pattern = self.pattern(pattern, &item);
                let order = order.as_ref().map(|(direction, key)| (*direction, self.term_of(key, &Type::Number)));
                Step::For { pattern, items, order }
            }
        }
    }

    pub(super) fn require_planned(&mut self, input: &syntax::Term) {
        if let syntax::TermKind::Name(name) = &input.kind
            && self.variable(name).is_some_and(|variable| variable.unplanned)
        {
            let problem = Problem::at(name, format!("`{}` is still a logical plan", name.text()));
            self.report(problem.help(format!("write `later({})`", name.text())));
        }
    }
}

pub(super) fn index_by_operator(program: &Program) -> Vec<Vec<usize>> {
    let mut index = vec![Vec::new(); program.operators.len()];
    for (position, rule) in program.rules.iter().enumerate().filter(|(_, rule)| !rule.on_expressions) {
        let operators = match program.roots(&rule.body.pattern) {
            Some(names) => names.into_iter().filter_map(|name| program.operator_index.get(name).copied()).collect(),
            None => (0..index.len()).collect_vec(),
        };
        operators.into_iter().unique().for_each(|operator| index[operator].push(position));
    }
    index
}

/// When a rewrite runs. One that does not say runs at the only stage that its pattern and its guards suit.
pub(super) fn stage(program: &Program, rule: &Rule) -> Result<Stage, Problem> {
    let roots = program.roots(&rule.body.pattern).unwrap_or_default();
    let phases = roots.iter().filter_map(|name| program.operator(name)).map(|found| found.operator.phase).collect_vec();
    let suited = match () {
        () if phases.contains(&Phase::Physical) => Stage::Tune,
        () if roots.iter().any(|name| **name == program.vocabulary.root) => Stage::Once,
        () if rule.has_preference() => Stage::Normalize,
        () => Stage::Explore,
    };
    let Some((stated, word)) = &rule.stated_stage else { return Ok(suited) };
    let cause = match (*stated, suited) {
        _ if phases.is_empty() && *stated != Stage::Explore || *stated == suited => return Ok(*stated),
        (Stage::Normalize, Stage::Explore) => return Ok(*stated),
        (_, Stage::Tune) => "its pattern is a physical operator".to_owned(),
        (_, Stage::Once) => "its pattern is the whole query".to_owned(),
        (Stage::Tune, _) => "its pattern is a logical operator".to_owned(),
        (Stage::Once, _) => format!("its pattern is not `{}`", program.vocabulary.root),
        _ => "it says `prefer`".to_owned(),
    };
    Err(Problem::at(word, format!("this rewrite cannot run at `{stated}`: {cause}")).help(format!("write `{suited}`")))
}
