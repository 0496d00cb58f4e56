//! Rules after checking: every name is resolved, and every variable has a slot in a frame.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;

use super::syntax::{Direction, GuardKind, Infix, Pin, Stage, Word};
use super::{Signature, Vocabulary};
use crate::plan::{Name, Operator, Plan, Type, Value};
use crate::source::{Problem, Source, Span};

/// In a pattern, the class that every expression is of.
pub const ANY_EXPRESSION: &str = "Expression";

/// A variable's position in its frame.
pub type Slot = usize;

/// Everything that the loaded rule files declare.
#[derive(Debug)]
pub struct Program {
    pub vocabulary: &'static Vocabulary,
    /// By [`Operator::index`].
    pub operators: Vec<OperatorDefinition>,
    pub functions: Vec<Function>,
    pub patterns: Vec<NamedPattern>,
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
    pub pins: Vec<Pin>,
    /// In the order in which the batches among them run.
    pub optimizer: Vec<OptimizerGroup>,
    /// The constants of `cost.ron`.
    pub prices: std::collections::BTreeMap<String, f64>,
    pub sources: Vec<Source>,
    pub(super) operator_index: HashMap<Name, usize>,
    pub(super) function_index: HashMap<Name, usize>,
    /// For each operator, the rules whose pattern can match it.
    pub(super) rules_by_operator: Vec<Vec<usize>>,
}

impl Program {
    pub fn operator(&self, name: &str) -> Option<&OperatorDefinition> {
        self.operator_index.get(name).map(|index| &self.operators[*index])
    }

    /// The position of a `pub def`.
    pub fn function(&self, name: &str) -> Option<usize> {
        self.function_index.get(name).copied()
    }

    /// The position of the `def` that the host calls by this signature.
    pub fn hook(&self, hook: &Signature) -> Result<usize, Problem> {
        let lacking = || {
            Problem::new(format!("the rules lack `pub def {}`, which the search calls", hook.head()))
                .help("`plansmith rules export DIR` writes the built-in one")
        };
        let position = self.function(hook.name).ok_or_else(lacking)?;
        let Function { span, parameters, returns, .. } = &self.functions[position];
        match parameters.iter().eq(hook.parameters.iter().map(|parameter| &parameter.ty)) && *returns == hook.returns {
            true => Ok(position),
            false => Err(Problem::at(span, format!("the search calls `{}` as `{}`", hook.name, hook.head()))),
        }
    }

    pub fn definition(&self, plan: &Plan) -> &OperatorDefinition {
        &self.operators[plan.operator().index]
    }

    /// The rules that may match a node, in order. Retired rules are among them.
    pub fn rules_for(&self, plan: &Plan) -> impl Iterator<Item = &Rule> {
        self.rules_by_operator[plan.operator().index].iter().map(|index| &self.rules[*index])
    }

    /// The operators and expression classes that a pattern can match, or none if it can match any.
    pub fn roots<'a>(&'a self, pattern: &'a Pattern) -> Option<Vec<&'a Name>> {
        let (mut roots, mut entered, mut pending) = (Vec::new(), Vec::new(), vec![pattern]);
        while let Some(pattern) = pending.pop() {
            match pattern {
                Pattern::Operator(operator, _) => roots.push(&self.operators[*operator].operator.name),
                Pattern::Expression(class, _) => roots.push(class),
                Pattern::Named(named, _) if entered.contains(named) => {}
                Pattern::Named(named, _) => {
                    entered.push(*named);
                    pending.extend(self.patterns[*named].cases.iter().map(|(body, _)| &body.pattern));
                }
                Pattern::Bind(..) | Pattern::Either(_) => pending.extend(pattern.parts()),
                _ => return None,
            }
        }
        Some(roots)
    }

    /// Whether a rule's pattern does not name the operator that it starts at.
    pub fn matches_any_operator(&self, rule: &Rule) -> bool {
        self.roots(&rule.body.pattern).is_none()
    }

    /// The rules in force.
    pub fn active(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| !rule.retired)
    }

    pub fn has_forbids(&self) -> bool {
        self.active().any(|rule| rule.kind == RuleKind::Forbid)
    }

    pub fn has_forced_rewrites(&self) -> bool {
        self.active().any(|rule| rule.kind == RuleKind::Rewrite && rule.can_force())
    }

    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.active().find(|rule| rule.name == name)
    }
}

/// A position in [`OperatorDefinition::clauses`].
#[derive(Debug, Clone, Copy)]
pub struct Clause(pub usize);

/// Its frame holds the operator's fields, then `self`, then its own variables.
#[derive(Debug)]
pub struct ClauseTerm {
    pub term: Term,
    pub ty: Type,
    pub frame: usize,
}

#[derive(Debug)]
pub struct OperatorDefinition {
    pub operator: Arc<Operator>,
    pub span: Span,
    pub clauses: Vec<ClauseTerm>,
    pub accepts: Vec<Clause>,
    pub output: Option<Clause>,
    /// Each with the position of the field that it constrains.
    pub distributions: Vec<(usize, Clause)>,
    /// Each with the position of the field that it constrains.
    pub orderings: Vec<(usize, Clause)>,
    pub partitioning: Option<Clause>,
    pub ordering: Option<Clause>,
    pub traits: Vec<(Name, Option<Clause>)>,
    pub prints: Option<Clause>,
    pub rows: Option<Clause>,
    pub tasks: Option<Clause>,
    pub cost: Option<Clause>,
    /// The Scala class behind a user's operator.
    pub class: Option<Name>,
}

impl OperatorDefinition {
    pub fn frame_of(&self, clause: Clause) -> usize {
        self.clauses[clause.0].frame
    }
}

#[derive(Debug)]
pub struct OptimizerGroup {
    pub name: Name,
    /// Whether it runs in its own right, and not only where another group applies it.
    pub is_batch: bool,
    /// Whether the batch runs once, and not until nothing changes.
    pub once: bool,
    /// Whether its rules see a node's inputs before the node.
    pub upward: bool,
    /// Whether the batch waits for a subquery to become a join.
    pub late: bool,
    pub applies: Vec<Applied>,
    /// Positions in [`Program::rules`].
    pub rules: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
pub enum Applied {
    /// A position in [`Program::optimizer`].
    Group(usize),
    Subqueries,
}

#[derive(Debug)]
pub struct Function {
    pub span: Span,
    pub parameters: Vec<Type>,
    pub returns: Type,
    pub frame: usize,
    pub body: Term,
}

#[derive(Debug, Default)]
pub struct NamedPattern {
    /// Each declaration of the name, with the slots of its fields.
    pub cases: Vec<(Body, Vec<Slot>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RuleKind {
    Strategy,
    Rewrite,
    Forbid,
    Optimizer,
    Expect,
}

#[derive(Debug)]
pub struct Rule {
    /// `Group.rule`; a rewrite or a forbid has no group.
    pub name: Name,
    pub group: Name,
    pub kind: RuleKind,
    /// Its place in [`Program::rules`].
    pub position: usize,
    /// When it runs, if it is a rewrite.
    pub stage: Option<Stage>,
    pub(super) stated_stage: Option<(Stage, Word)>,
    /// Its group's place. Users' strategies have none, which puts them first.
    pub order: Option<u32>,
    /// How many groups are tried before its own.
    pub group_rank: usize,
    pub span: Span,
    pub doc: String,
    pub built_in: bool,
    /// Disabled or replaced by a user's file. It still serves to find Spark's own plan.
    pub retired: bool,
    /// Whether its pattern matches expressions, and not plans.
    pub on_expressions: bool,
    /// For an `expect`, how many nodes of a plan must match.
    pub expected: Option<RangeInclusive<u32>>,
    pub body: Body,
    pub result: Option<Term>,
}

impl Rule {
    pub fn guards(&self) -> impl Iterator<Item = (GuardKind, &[Term])> {
        let guard = |step| if let &Step::Guard(kind, ref terms) = step { Some((kind, &terms[..])) } else { None };
        self.body.steps.iter().filter_map(guard)
    }

    pub fn can_force(&self) -> bool {
        self.guards().any(|(kind, _)| matches!(kind, GuardKind::Force(_)))
    }

    pub fn has_preference(&self) -> bool {
        self.guards().any(|(kind, _)| matches!(kind, GuardKind::Prefer(_)))
    }

    /// The best rank at which `first` could prefer it, or none if it says `prefer never`.
    pub fn best_preference(&self) -> Option<u32> {
        let never = |terms: &[Term]| matches!(terms, [Term { kind: TermKind::Constant(Value::Bool(false)), .. }]);
        let stated = self.guards().filter_map(|(kind, terms)| match kind {
            GuardKind::Prefer(rank) => Some((!never(terms)).then_some(rank)),
            _ => None,
        });
        let mut stated = stated.peekable();
        if stated.peek().is_none() { Some(0) } else { stated.flatten().min() }
    }
}

#[derive(Debug)]
pub struct Body {
    pub pattern: Pattern,
    pub pattern_span: Span,
    pub steps: Vec<Step>,
    pub frame: usize,
}

#[derive(Debug)]
pub enum Step {
    Guard(GuardKind, Vec<Term>),
    Let(Pattern, Term),
    For { pattern: Pattern, items: Term, order: Option<(Direction, Term)> },
}

#[derive(Debug, Clone)]
pub enum Pattern {
    Any,
    Variable(Slot),
    Bind(Slot, Box<Pattern>),
    Constant(Value),
    Some(Box<Pattern>),
    Operator(usize, Fields),
    Named(usize, Fields),
    /// A Catalyst class, and a pattern for the list of its arguments.
    Expression(Name, Box<Pattern>),
    /// A record or a tuple.
    Parts(Fields),
    /// The leading items and, if the list may be longer, the rest.
    List(Fields, Option<Box<Pattern>>),
    Either(Vec<Pattern>),
}

/// Patterns by the position that they match.
pub type Fields = Vec<(usize, Pattern)>;

impl Pattern {
    /// The patterns directly inside it.
    pub fn parts(&self) -> Vec<&Pattern> {
        match self {
            Self::Any | Self::Variable(_) | Self::Constant(_) => Vec::new(),
            Self::Bind(_, inner) | Self::Some(inner) | Self::Expression(_, inner) => vec![inner],
            Self::Operator(_, fields) | Self::Named(_, fields) | Self::Parts(fields) => {
                fields.iter().map(|(_, field)| field).collect()
            }
            Self::List(items, rest) => items.iter().map(|(_, item)| item).chain(rest.as_deref()).collect(),
            Self::Either(choices) => choices.iter().collect(),
        }
    }

    /// Whether it is a list that may match one of so many items.
    pub fn suits_length(&self, length: usize) -> bool {
        matches!(self, Self::List(leading, rest) if length == leading.len() || length > leading.len() && rest.is_some())
    }

    /// Whether it matches every value of its type.
    pub fn matches_anything(&self) -> bool {
        match self {
            Self::Any | Self::Variable(_) => true,
            Self::Bind(..) | Self::Parts(_) => self.parts().into_iter().all(Self::matches_anything),
            _ => false,
        }
    }
}

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

impl Term {
    pub fn as_constant(&self) -> Option<&Value> {
        if let TermKind::Constant(value) = &self.kind { Some(value) } else { None }
    }
}

#[derive(Debug)]
pub enum TermKind {
    Constant(Value),
    Variable(Slot),
    /// A position in the vocabulary, as is a built-in function's.
    Setting(usize),
    Format(Vec<Term>),
    Builtin(usize, Vec<Term>),
    Call(usize, Vec<Term>),
    Operator(usize, Vec<Term>),
    Expression(Name, Vec<Term>),
    /// A list, a tuple or a record.
    List(Vec<Term>),
    Part(Box<Term>, usize),
    Comprehension(Box<Term>, Vec<Generator>),
    /// A comprehension that is run only as far as its answer needs.
    Fold(Fold, Box<Term>, Vec<Generator>),
    Not(Box<Term>),
    Binary(Infix, Box<Term>, Box<Term>),
    Matches(Box<Term>, Pattern),
    If(Box<[Term; 3]>),
    Match(Box<Term>, Vec<Arm>),
}

/// The built-in functions that make one value of a comprehension's items as they come.
#[derive(Debug, Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Fold {
    Any,
    All,
    First,
    Count,
    Sum,
}

#[derive(Debug)]
pub struct Generator {
    pub pattern: Pattern,
    pub items: Term,
    pub filter: Option<Term>,
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Term>,
    pub result: Term,
}
