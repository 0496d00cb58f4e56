//! A rule file as it is written, before any name is resolved.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::plan::{Phase, Value};
use crate::source::Span;

/// A name, at the place where it is written.
pub type Word = Span;

#[derive(Debug, Clone)]
pub struct Declaration {
    pub item: Item,
    pub span: Span,
    /// Whether it says `override`.
    pub overrides: bool,
}

#[derive(Debug, Clone)]
pub enum Item {
    Enum {
        name: Word,
        members: Vec<Word>,
    },
    Record {
        name: Word,
        fields: Vec<Parameter>,
    },
    /// Catalyst classes that patterns may name.
    Expressions(Vec<Word>),
    Function {
        name: Word,
        /// Whether other files may call it.
        public: bool,
        parameters: Vec<Parameter>,
        returns: TypeName,
        body: Term,
    },
    Pattern {
        name: Word,
        parameters: Vec<Parameter>,
        body: Body,
    },
    Operator {
        name: Word,
        phase: Phase,
        fields: Vec<Parameter>,
        clauses: Vec<Clause>,
    },
    Trait {
        name: Word,
        clauses: Vec<Clause>,
    },
    Group(Group),
    Rewrite(Rule),
    Forbid(Rule),
    /// With the number of nodes that must match.
    Expect(Rule, RangeInclusive<u32>),
    Disable(Vec<Word>),
    Pin(Pin),
}

impl Item {
    /// The names and types by which a `def`, a pattern or an operator is used.
    pub fn interface(&self) -> String {
        match self {
            Self::Function { name, parameters, returns, .. } => {
                format!("def {}({}): {returns}", name.text(), parameters.iter().format(", "))
            }
            Self::Pattern { name, parameters, .. } => {
                format!("pattern {}({})", name.text(), parameters.iter().format(", "))
            }
            Self::Operator { name, phase, fields, .. } => {
                let keyword = if *phase == Phase::Logical { "logical" } else { "physical" };
                format!("{keyword} {}({})", name.text(), fields.iter().format(", "))
            }
            Self::Record { name, fields } => format!("record {}({})", name.text(), fields.iter().format(", ")),
            Self::Trait { name, .. } => format!("trait {}", name.text()),
            Self::Enum { name, members } => {
                format!("enum {} {{ {} }}", name.text(), members.iter().map(Word::text).format(", "))
            }
            Self::Rewrite(rule) => format!("rewrite {}", rule.name.text()),
            Self::Forbid(rule) => format!("forbid {}", rule.name.text()),
            Self::Group(Group { name, is_optimizer, .. }) => {
                format!("{} {}", if *is_optimizer { "optimizer" } else { "strategy" }, name.text())
            }
            Self::Expressions(_) | Self::Disable(_) | Self::Expect(..) | Self::Pin(_) => String::new(),
        }
    }
}

/// The plan that one query is to keep.
#[derive(Debug, Clone)]
pub struct Pin {
    pub name: Word,
    pub query: PinnedQuery,
    pub subqueries: Vec<PinnedQuery>,
}

#[derive(Debug, Clone)]
pub struct PinnedQuery {
    pub fingerprint: String,
    pub outline: Outline,
}

/// A step of a pinned plan, and the steps that give its inputs.
#[derive(Debug, Clone)]
pub struct Outline {
    pub step: String,
    pub span: Span,
    pub rewrites: Vec<Word>,
    pub inputs: Vec<Outline>,
}

impl Outline {
    /// This step and all beneath it, parents first.
    pub fn walk(&self) -> Vec<&Outline> {
        std::iter::once(self).chain(self.inputs.iter().flat_map(Self::walk)).collect()
    }
}

/// A `strategy`, or a batch of the `optimizer`.
#[derive(Debug, Clone)]
pub struct Group {
    pub name: Word,
    pub is_optimizer: bool,
    pub order: Option<u32>,
    pub once: bool,
    pub upward: bool,
    pub late: bool,
    /// The groups that run before its own rules.
    pub applies: Vec<Word>,
    /// Guards that all its rules share.
    pub scope: Vec<Step>,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub name: Word,
    /// The word by which a rewrite says when it runs.
    pub stage: Option<(Stage, Word)>,
    pub span: Span,
    pub body: Body,
    pub result: Option<Term>,
}

/// When a rewrite runs, in the order in which they do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum Stage {
    /// On the whole query, before anything has changed it.
    Once,
    /// In place and from the leaves up. Later stages start from the result.
    Normalize,
    /// On every logical plan that is known. Its results are further candidates.
    Explore,
    /// On the physical operators that strategies give.
    Tune,
}

#[derive(Debug, Clone)]
pub struct Body {
    pub pattern: Pattern,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub enum Step {
    Guard(GuardKind, Vec<Term>),
    Let(Pattern, Term),
    For { pattern: Pattern, items: Term, order: Option<(Direction, Term)> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuardKind {
    When,
    /// With its rank.
    Prefer(u32),
    /// With its rank.
    Force(u32),
    Limit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Smallest,
    Largest,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Word,
    pub ty: TypeName,
    pub default: Option<Term>,
}

#[derive(Debug, Clone)]
pub enum TypeName {
    Named(Word),
    List(Box<TypeName>),
    Tuple(Vec<TypeName>),
    Optional(Box<TypeName>),
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name.text(), self.ty)?;
        self.default.iter().try_for_each(|default| write!(f, " = {}", default.span.text()))
    }
}

impl Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name.text()),
            Self::List(item) => write!(f, "[{item}]"),
            Self::Tuple(parts) => write!(f, "({})", parts.iter().format(", ")),
            Self::Optional(inner) => write!(f, "{inner}?"),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Clause {
    Accepts(Vec<Term>),
    Output(Term),
    Requires(Word, Vec<Term>),
    Delivers(Vec<Term>),
    Is(Vec<Word>, Option<Term>),
    Prints(Term),
    Rows(Term),
    Tasks(Term),
    Cost(Term),
    Class(Term),
}

#[derive(Debug, Clone)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum PatternKind {
    Constant(Value),
    /// `_`, a variable, or a member of an enum.
    Name(Word),
    /// `name @ pattern`
    Bind(Word, Box<Pattern>),
    /// An operator, an expression, a record, a named pattern, or `some`.
    Apply(Word, Vec<(Option<Word>, Pattern)>),
    List(Vec<Pattern>),
    Tuple(Vec<Pattern>),
    Either(Vec<Pattern>),
    /// `..` or `..name`, last in a list.
    Rest(Option<Word>),
}

#[derive(Debug, Clone)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum TermKind {
    Constant(Value),
    /// Text with holes.
    Format(Vec<Term>),
    Name(Word),
    Call(Word, Vec<Argument>),
    /// `value.name`: a record's field, or a call with one argument.
    Dot(Box<Term>, Word),
    List(Vec<Term>),
    Tuple(Vec<Term>),
    Comprehension(Box<Term>, Vec<Generator>),
    Not(Box<Term>),
    Binary(Infix, Box<Term>, Box<Term>),
    Matches(Box<Term>, Pattern),
    If(Box<[Term; 3]>),
    Match(Box<Term>, Vec<Arm>),
}

/// Its label may be `..`: the value then supplies every field that is not given.
pub type Argument = (Option<Word>, Term);

#[derive(Debug, Clone)]
pub struct Generator {
    pub pattern: Pattern,
    pub items: Term,
    pub filter: Option<Term>,
}

#[derive(Debug, Clone)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Term>,
    pub result: Term,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum Infix {
    Or,
    And,
    In,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    Unequal,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    AtMost,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    AtLeast,
    #[strum(serialize = "??")]
    OrElse,
    #[strum(serialize = "++")]
    Append,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
}

/// The `///` lines above the line on which a name is declared.
pub fn documentation(name: &Word) -> String {
    let above = name.source.text[..name.range.start].rsplit('\n').skip(1);
    let mut lines: Vec<&str> = above.map_while(|line| line.trim().strip_prefix("///")).map(str::trim).collect();
    lines.reverse();
    lines.join("\n")
}
