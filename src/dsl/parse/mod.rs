//! Rule text to [`syntax`](super::syntax).

mod error;
mod term;

use itertools::Itertools;
use pest::Parser as _;

use super::syntax::{
    self, Body, Clause, Declaration, Direction, Group, GuardKind, Item, Outline, Parameter, Pin, PinnedQuery, Step,
    TypeName,
};
use crate::plan::Phase;
use crate::source::{Problem, Source, Span};

/// The largest rule file.
pub const MAX_RULE_BYTES: usize = 1 << 20;
/// The deepest nesting of terms, patterns and types. The grammar's `deeper` has the same limit.
pub const MAX_RULE_NESTING: usize = 200;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/rules.pest"]
pub struct Grammar;

pub type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Parsed<T> = Result<T, Problem>;

pub fn parse(source: &Source) -> Parsed<Vec<Declaration>> {
    let reader = Reader { source, depth: 0.into() };
    tokens(source)?.filter(|pair| pair.as_rule() != Rule::EOI).map(|pair| reader.declaration(pair)).collect()
}

/// The file's parse tree, for tools that need its exact layout.
pub fn tokens(source: &Source) -> Parsed<pest::iterators::Pairs<'_, Rule>> {
    if source.text.len() > MAX_RULE_BYTES {
        return Err(Problem::new(format!("{} is larger than {} MiB", source.name, MAX_RULE_BYTES >> 20)));
    }
    Grammar::parse(Rule::file, &source.text).map_err(|_| error::explain(source))
}

/// Every keyword of the language.
pub fn keywords() -> impl Iterator<Item = String> {
    let named = Rule::all_rules().iter().filter_map(|rule| format!("{rule:?}").strip_prefix("kw_").map(str::to_owned));
    named.chain(["and", "or", "not", "true", "false", "always", "never"].map(str::to_owned))
}

/// The children of a parse node, taken in order.
struct Parts<'a>(std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn take(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar puts another part here")
    }

    /// The part after a keyword.
    fn after_keyword(&mut self) -> Pair<'a> {
        self.take();
        self.take()
    }

    fn take_if(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    /// The part after a keyword, if the keyword is next.
    fn after(&mut self, keyword: Rule) -> Option<Pair<'a>> {
        self.take_if(keyword).map(|_| self.take())
    }

    fn take_all(&mut self, rule: Rule) -> impl Iterator<Item = Pair<'a>> {
        std::iter::from_fn(move || self.take_if(rule))
    }
}

struct Reader<'a> {
    source: &'a Source,
    depth: std::cell::Cell<usize>,
}

impl Reader<'_> {
    fn span(&self, pair: &Pair) -> Span {
        let span = pair.as_span();
        self.source.span(span.start()..span.start() + code_length(pair))
    }

    fn words<'a>(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Vec<Span> {
        pairs.map(|pair| self.span(&pair)).collect()
    }

    /// Runs `read` some levels deeper, within the limit on nesting.
    fn nested<T>(&self, span: &Span, levels: usize, read: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth.replace(self.depth.get() + levels);
        if self.depth.get() > MAX_RULE_NESTING {
            return Err(error::too_deep(span));
        }
        let result = read();
        self.depth.set(outer);
        result
    }

    fn declaration(&self, pair: Pair) -> Parsed<Declaration> {
        let overrides = Parts::of(pair.clone()).take_if(Rule::kw_override).is_some();
        Ok(Declaration { span: self.span(&pair), overrides, item: self.item(pair)? })
    }

    fn item(&self, pair: Pair) -> Parsed<Item> {
        let kind = pair.as_rule();
        match kind {
            Rule::rewrite => return self.rule(pair).map(Item::Rewrite),
            Rule::forbid => return self.rule(pair).map(Item::Forbid),
            Rule::expectation => {
                let count = quantity(Parts::of(pair.clone()).after_keyword());
                return self.rule(pair).map(|rule| Item::Expect(rule, count));
            }
            _ => {}
        }
        let mut parts = Parts::of(pair);
        parts.take_if(Rule::kw_override);
        let public = parts.take_if(Rule::kw_pub).is_some();
        let keyword = parts.take().as_rule();
        match kind {
            Rule::expressions => return Ok(Item::Expressions(self.words(parts.0))),
            Rule::disable => return Ok(Item::Disable(self.words(parts.0))),
            _ => {}
        }
        let name = self.span(&parts.take());
        Ok(match kind {
            Rule::enumeration => Item::Enum { name, members: self.words(parts.0) },
            Rule::record => Item::Record { name, fields: self.parameters(parts.take())? },
            Rule::function => {
                let (parameters, returns) = (self.parameters(parts.take())?, self.type_name(parts.take())?);
                Item::Function { name, public, parameters, returns, body: self.term(parts.take())? }
            }
            Rule::named_pattern => {
                Item::Pattern { name, parameters: self.parameters(parts.take())?, body: self.body(parts.take())? }
            }
            Rule::operator => {
                let phase = if keyword == Rule::kw_logical { Phase::Logical } else { Phase::Physical };
                Item::Operator { name, phase, fields: self.parameters(parts.take())?, clauses: self.clauses(parts)? }
            }
            Rule::pin => {
                let query = self.pinned_query(parts.take(), parts.take())?;
                let subqueries =
                    parts.0.map(Parts::of).map(|mut parts| self.pinned_query(parts.after_keyword(), parts.take()));
                Item::Pin(Pin { name, query, subqueries: subqueries.try_collect()? })
            }
            Rule::operator_trait => Item::Trait { name, clauses: self.clauses(parts)? },
            _ => Item::Group(Group {
                name,
                is_optimizer: keyword == Rule::kw_optimizer,
                order: parts.after(Rule::kw_order).map(rank),
                once: parts.take_if(Rule::kw_once).is_some(),
                upward: parts.take_if(Rule::kw_upward).is_some(),
                late: parts.take_if(Rule::kw_late).is_some(),
                applies: parts
                    .take_if(Rule::applies)
                    .map(|list| self.words(list.into_inner().skip(1)))
                    .unwrap_or_default(),
                scope: parts.take_all(Rule::when).map(|step| self.step(step)).try_collect()?,
                rules: parts.0.map(|rule| self.rule(rule)).try_collect()?,
            }),
        })
    }

    fn pinned_query(&self, fingerprint: Pair, outline: Pair) -> Parsed<PinnedQuery> {
        Ok(PinnedQuery { fingerprint: self.constant(fingerprint)?.to_string(), outline: self.outline(outline)? })
    }

    fn outline(&self, pair: Pair) -> Parsed<Outline> {
        let mut parts = Parts::of(pair);
        let step = parts.take();
        parts.take_if(Rule::kw_by);
        Ok(Outline {
            span: self.span(&step),
            step: self.constant(step)?.to_string(),
            rewrites: self.words(parts.take_all(Rule::name)),
            inputs: parts.0.map(|input| self.outline(input)).try_collect()?,
        })
    }

    fn parameters(&self, pair: Pair) -> Parsed<Vec<Parameter>> {
        let parameter = |pair| {
            let mut parts = Parts::of(pair);
            let (name, ty) = (self.span(&parts.take()), self.type_name(parts.take())?);
            Ok(Parameter { name, ty, default: self.optional_term(parts.0.next())? })
        };
        pair.into_inner().map(parameter).collect()
    }

    fn type_name(&self, pair: Pair) -> Parsed<TypeName> {
        let mut parts = Parts::of(pair);
        let base = parts.take();
        let span = self.span(&base);
        let required = self.nested(&span, 1, || match base.as_rule() {
            Rule::list_type => Ok(TypeName::List(Box::new(self.type_name(Parts::of(base).take())?))),
            Rule::tuple_type => base.into_inner().map(|item| self.type_name(item)).try_collect().map(TypeName::Tuple),
            _ => Ok(TypeName::Named(span.clone())),
        })?;
        Ok(if parts.take_if(Rule::optional).is_some() { TypeName::Optional(Box::new(required)) } else { required })
    }

    fn clauses(&self, parts: Parts) -> Parsed<Vec<Clause>> {
        parts.0.flat_map(Pair::into_inner).map(|clause| self.clause(clause)).collect()
    }

    fn clause(&self, pair: Pair) -> Parsed<Clause> {
        let mut parts = Parts::of(pair);
        Ok(match parts.take().as_rule() {
            Rule::kw_accepts => Clause::Accepts(self.terms(parts.0)?),
            Rule::kw_delivers => Clause::Delivers(self.terms(parts.0)?),
            Rule::kw_requires => Clause::Requires(self.span(&parts.take()), self.terms(parts.0)?),
            Rule::kw_is => {
                Clause::Is(self.words(parts.take_all(Rule::name)), self.optional_term(parts.after(Rule::kw_when))?)
            }
            Rule::kw_output => Clause::Output(self.term(parts.take())?),
            Rule::kw_prints => Clause::Prints(self.term(parts.take())?),
            Rule::kw_rows => Clause::Rows(self.term(parts.take())?),
            Rule::kw_tasks => Clause::Tasks(self.term(parts.take())?),
            Rule::kw_cost => Clause::Cost(self.term(parts.take())?),
            _ => Clause::Class(self.term(parts.take())?),
        })
    }

    fn rule(&self, pair: Pair) -> Parsed<syntax::Rule> {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        parts.take();
        parts.take_if(Rule::quantity);
        let name = self.span(&parts.take());
        let word = parts.0.next_if(|next| next.as_rule() != Rule::body);
        let stage = word.and_then(|word| Some((word.as_str().parse().ok()?, self.span(&word))));
        let body = self.body(parts.take())?;
        Ok(syntax::Rule { name, stage, span, body, result: self.optional_term(parts.0.next())? })
    }

    fn body(&self, pair: Pair) -> Parsed<Body> {
        let mut parts = Parts::of(pair);
        let pattern = self.pattern(parts.take())?;
        // Each step runs inside those before it.
        let steps = parts.0.collect_vec();
        let steps = self.nested(&pattern.span, steps.len(), || steps.into_iter().map(|step| self.step(step)).collect());
        Ok(Body { steps: steps?, pattern })
    }

    fn step(&self, pair: Pair) -> Parsed<Step> {
        let mut parts = Parts::of(pair);
        let keyword = parts.take().as_rule();
        let rank = parts.take_if(Rule::rank).map_or(0, rank);
        let kind = match keyword {
            Rule::kw_let => return Ok(Step::Let(self.pattern(parts.take())?, self.term(parts.take())?)),
            Rule::kw_for => {
                let (pattern, items) = (self.pattern(parts.take())?, self.term(parts.after_keyword())?);
                let smallest = parts.after(Rule::kw_smallest).map(|key| (Direction::Smallest, key));
                let order = smallest.or_else(|| parts.after(Rule::kw_largest).map(|key| (Direction::Largest, key)));
                let order = order.map(|(direction, key)| self.term(key).map(|key| (direction, key))).transpose()?;
                return Ok(Step::For { pattern, items, order });
            }
            Rule::kw_prefer => GuardKind::Prefer(rank),
            Rule::kw_force => GuardKind::Force(rank),
            Rule::kw_limit => GuardKind::Limit,
            _ => GuardKind::When,
        };
        Ok(Step::Guard(kind, self.terms(parts.0)?))
    }
}

fn quantity(pair: Pair) -> std::ops::RangeInclusive<u32> {
    let mut parts = Parts::of(pair);
    parts.take_if(Rule::kw_at);
    match (parts.take().as_rule(), parts.0.next().map_or(0, rank)) {
        (Rule::kw_some, _) => 1..=u32::MAX,
        (Rule::kw_least, least) => least..=u32::MAX,
        (Rule::kw_most, most) => 0..=most,
        (_, exact) => exact..=exact,
    }
}

fn rank(pair: Pair) -> u32 {
    pair.as_str().parse().unwrap_or_default()
}

/// pest leaves blanks and comments in a node that ends with an absent optional part. This is its length without them.
fn code_length(pair: &Pair) -> usize {
    let text = pair.as_str();
    if !text.ends_with([' ', '\n', '\t']) {
        return text.len();
    }
    let last = pair.clone().into_inner().next_back();
    last.map_or(text.len(), |last| last.as_span().start() - pair.as_span().start() + code_length(&last))
}
