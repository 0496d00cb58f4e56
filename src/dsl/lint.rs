//! Warnings about users' rules that load, but can never have an effect.

use itertools::Itertools;

use super::program::{Fields, Pattern, Program, Rule, RuleKind, Step, Term, TermKind};
use super::syntax::GuardKind;
use crate::plan::{Phase, Value};
use crate::source::Problem;

pub fn warnings(rules: &Program) -> Vec<Problem> {
    let certain = rules.active().filter(|rule| is_unconditional(rule)).collect_vec();
    let users = rules.active().filter(|rule| !rule.built_in);
    let found = users.filter_map(|rule| unreachable(rules, rule).or_else(|| shadowed(rules, &certain, rule)));
    found.map(Problem::warning).collect()
}

fn is_constant(term: &Term, truth: bool) -> bool {
    matches!(term.kind, TermKind::Constant(Value::Bool(constant)) if constant == truth)
}

fn unreachable(rules: &Program, rule: &Rule) -> Option<Problem> {
    let problem = |span, cause: &str| Some(Problem::at(span, format!("{} is unreachable: {cause}", rule.name)));
    let never = |wanted: GuardKind| {
        let terms = rule.guards().filter(|(kind, _)| *kind == wanted).flat_map(|(_, terms)| terms);
        terms.into_iter().find(|term| is_constant(term, false))
    };
    if let Some(term) = never(GuardKind::When) {
        return problem(&term.span, "this never holds");
    }
    let hidden_from_first = rule.kind == RuleKind::Rewrite || rule.best_preference().is_none();
    if let Some(term) = never(GuardKind::Limit).filter(|_| hidden_from_first && !rule.can_force()) {
        return problem(&term.span, "neither pick may take it");
    }
    let (unseen, cause) = match rule.kind {
        RuleKind::Forbid | RuleKind::Expect => (Phase::Logical, "it sees only physical operators, and this is logical"),
        RuleKind::Rewrite => return None,
        _ => (Phase::Physical, "it sees only logical operators, and this is physical"),
    };
    let is_unseen = |name: &str| rules.operator(name).is_some_and(|found| found.operator.phase == unseen);
    let roots = rules.roots(&rule.body.pattern).filter(|_| !rule.on_expressions)?;
    let problem = problem(&rule.body.pattern_span, cause).filter(|_| roots.iter().all(|name| is_unseen(name)))?;
    let twin = roots.first().map(|name| name.strip_suffix("Exec").map_or(format!("{name}Exec"), str::to_owned));
    Some(match twin.filter(|twin| rules.operator(twin).is_some()) {
        Some(twin) => problem.help(format!("did you mean `{twin}`?")),
        None => problem,
    })
}

/// Whether it fires wherever its pattern matches, as far as its steps go.
fn is_unconditional(rule: &Rule) -> bool {
    rule.body.steps.iter().all(|step| match step {
        Step::Guard(GuardKind::When, terms) => terms.iter().all(|term| is_constant(term, true)),
        Step::Guard(..) => true,
        Step::Let(pattern, _) => pattern.matches_anything(),
        Step::For { .. } => false,
    })
}

fn shadowed(rules: &Program, unconditional: &[&Rule], rule: &Rule) -> Option<Problem> {
    let rivals = unconditional.iter().filter(|rival| rival.kind == rule.kind && !std::ptr::eq(**rival, rule));
    let mut rivals =
        rivals.filter(|rival| covers(&rival.body.pattern, &rule.body.pattern) && !may_refuse(rules, rival, rule));
    rivals.find_map(|rival| {
        let problem =
            Problem::at(&rule.body.pattern_span, format!("{} is shadowed: {}", rule.name, defeat(rival, rule)?));
        Some(problem.help(format!("{} ({}) matches all that it does, and always wins", rival.name, rival.span)))
    })
}

/// How a rule loses to a rival that fires wherever it does, if it always loses.
fn defeat(rival: &Rule, rule: &Rule) -> Option<&'static str> {
    // Rules lie in one list, in the order in which they are tried.
    let is_earlier = std::ptr::from_ref(rival) < std::ptr::from_ref(rule);
    let beats = |theirs: u32, ours: u32| (rival.group_rank, theirs, !is_earlier) < (rule.group_rank, ours, true);
    let force = |kind| if let GuardKind::Force(rank) = kind { Some(rank) } else { None };
    let prefer = |kind| if let GuardKind::Prefer(rank) = kind { Some(rank) } else { None };
    let sure_rank = |rank: fn(GuardKind) -> Option<u32>| {
        let sure = rival.guards().filter(|(_, terms)| terms.iter().all(|term| is_constant(term, true)));
        sure.filter_map(|(kind, _)| rank(kind)).min()
    };
    let our_force = rule.guards().filter_map(|(kind, _)| force(kind)).min();
    let states_preference = rival.guards().any(|(kind, _)| prefer(kind).is_some());
    let their_preference = if states_preference { sure_rank(prefer) } else { Some(0) };
    match rule.kind {
        RuleKind::Optimizer if is_earlier && rival.group == rule.group => Some("it is never reached"),
        RuleKind::Strategy
            if sure_rank(force).is_some_and(|theirs| {
                our_force.is_none_or(|ours| beats(theirs, ours) && (theirs != ours || rival.group != rule.group))
            }) =>
        {
            Some("neither pick takes it")
        }
        RuleKind::Strategy if our_force.is_none() && beats(their_preference?, rule.best_preference()?) => {
            Some("`--pick first` never takes it")
        }
        _ => None,
    }
}

/// Whether the rival's operator may refuse its fields, so that the rule, which builds another, is a fallback.
fn may_refuse(rules: &Program, rival: &Rule, rule: &Rule) -> bool {
    let builds = |rule: &Rule| match rule.result.as_ref()?.kind {
        TermKind::Operator(operator, _) => Some(operator),
        _ => None,
    };
    match rival.result.as_ref().map(|result| &result.kind) {
        Some(TermKind::Operator(operator, _)) => {
            !rules.operators[*operator].accepts.is_empty() && builds(rule) != Some(*operator)
        }
        Some(TermKind::Variable(_) | TermKind::Builtin(..) | TermKind::Expression(..)) => false,
        _ => true,
    }
}

/// Whether `wide` matches everything that `narrow` does.
fn covers(wide: &Pattern, narrow: &Pattern) -> bool {
    match (wide, narrow) {
        _ if wide.matches_anything() => true,
        (Pattern::Bind(_, wide), _) => covers(wide, narrow),
        (_, Pattern::Bind(_, narrow)) => covers(wide, narrow),
        (_, Pattern::Either(choices)) => choices.iter().all(|narrow| covers(wide, narrow)),
        (Pattern::Either(choices), _) => choices.iter().any(|wide| covers(wide, narrow)),
        (Pattern::Constant(wide), Pattern::Constant(narrow)) => wide == narrow,
        (Pattern::Some(wide), Pattern::Some(narrow)) => covers(wide, narrow),
        (Pattern::Expression(one, wide), Pattern::Expression(other, narrow)) => one == other && covers(wide, narrow),
        (Pattern::Operator(one, wide), Pattern::Operator(other, narrow))
        | (Pattern::Named(one, wide), Pattern::Named(other, narrow)) => one == other && covers_fields(wide, narrow),
        (Pattern::Parts(wide), Pattern::Parts(narrow)) => covers_fields(wide, narrow),
        (Pattern::List(wide, None), Pattern::List(narrow, None)) => {
            wide.len() == narrow.len() && covers_fields(wide, narrow)
        }
        _ => false,
    }
}

fn covers_fields(wide: &Fields, narrow: &Fields) -> bool {
    wide.iter().all(|(position, wide)| {
        covers(wide, narrow.iter().find(|(at, _)| at == position).map_or(&Pattern::Any, |(_, narrow)| narrow))
    })
}
