//! Spark's analyzer, for the subset: finds what each name means, casts each argument, and builds a logical plan.
//!
//! sqlparser's nodes are taken apart field by field, so that no clause can be passed over in silence.

mod call;
mod cte;
mod expression;
mod from;
mod generate;
mod grouping;
mod hints;
mod insert;
mod lambda;
mod literal;
mod pivot;
mod query;
mod scope;
mod select;
mod table;
mod window;

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Token;

use self::cte::Ctes;
use self::scope::Outer;
use super::parse;
use crate::builtins::Context;
use crate::plan::{Builder, DataType, Expr, Name, Plan, op};
use crate::source::{Problem, Span};
use crate::tables::catalog::Catalog;
use crate::tables::scale::Scale;

/// The deepest nesting of expressions and of queries, counting each link of a chain such as `a + b + c`.
pub const MAX_DEPTH: usize = 5_000;
/// The most expressions and columns in a query, counting a view's or a CTE's at each use.
pub const MAX_PARTS: usize = 1_000_000;

/// The first words of the statements that are not queries.
const COMMANDS: &str = "ALTER ANALYZE BEGIN CACHE CALL CREATE DECLARE DELETE DESC DESCRIBE DROP EXECUTE EXPLAIN LOAD MERGE \
                        MSCK REFRESH REPLACE SET SHOW TABLE TRUNCATE UNCACHE UPDATE USE";

type Resolved<T> = Result<T, Problem>;

/// What holds for one part of a statement.
#[derive(Clone, Copy)]
struct Resolver<'a> {
    cx: &'a Context,
    catalog: &'a Catalog,
    scale: &'a Scale,
    progress: &'a Progress,
    /// The text that the syntax tree was read from.
    text: &'a Span,
    depth: usize,
    /// How many views the part lies within.
    views: usize,
    /// That of the innermost view.
    database: Option<&'a str>,
    ctes: Option<&'a Ctes<'a>>,
    /// The query around a subquery.
    outer: Option<&'a Outer<'a>>,
}

#[derive(Default)]
struct Progress {
    parts: Cell<usize>,
    notes: RefCell<Vec<String>>,
}

/// A statement's logical plan, and what its author should know about it.
pub fn statement(cx: &Context, catalog: &Catalog, scale: &Scale, text: &Span) -> Resolved<(Plan, Vec<String>)> {
    let progress = Progress::default();
    let resolver = Resolver {
        cx,
        catalog,
        scale,
        progress: &progress,
        text,
        depth: 0,
        views: 0,
        database: None,
        ctes: None,
        outer: None,
    };
    let keyword = text.text().split(|char: char| !char.is_alphabetic()).next().unwrap_or_default().to_uppercase();
    let is_command = COMMANDS.split(' ').any(|command| command == keyword);
    let statement = parse::parse(text, |parser| {
        if is_command && !parse::skip_table_definition(parser) {
            while parser.next_token().token != Token::EOF {}
            return Ok(None);
        }
        parser.parse_statement().map(Some)
    })?;
    let refusal = || Problem::outside_subset(format!("the statement {keyword}")).located(&resolver.start());
    let plan = resolver.statement(&statement.ok_or_else(refusal)?)?;
    if is_command {
        resolver.note("Spark plans the query of CREATE TABLE AS on its own, and this is that plan".to_owned());
    }
    Ok((plan, progress.notes.into_inner()))
}

impl Resolver<'_> {
    fn statement(self, statement: &ast::Statement) -> Resolved<Plan> {
        match statement {
            ast::Statement::Query(query) => self.query(query),
            ast::Statement::Insert(insert) => self.insert(insert),
            _ => Err(Problem::outside_subset("this statement").located(&self.start())),
        }
    }

    fn start(self) -> Span {
        self.text.source.span(self.text.range.start..self.text.range.start)
    }

    fn place(self, at: &dyn Spanned) -> Span {
        let span = at.span();
        parse::place(self.text, span.start, span.end)
    }

    fn problem(self, at: &dyn Spanned, message: impl Into<String>) -> Problem {
        Problem::at(&self.place(at), message)
    }

    fn unsupported(self, at: &dyn Spanned, construct: impl Display) -> Problem {
        Problem::outside_subset(construct).located(&self.place(at))
    }

    /// Fails with the name of the first construct that is present.
    fn refuse<const N: usize>(self, at: &dyn Spanned, constructs: [(bool, &str); N]) -> Resolved<()> {
        constructs.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(self.unsupported(at, name)))
    }

    fn note(self, note: String) {
        self.progress.notes.borrow_mut().push(note);
    }

    /// Goes one level down and counts what is built there, which bounds the stack and the work.
    fn deeper(self, parts: usize) -> Resolved<Self> {
        self.progress.parts.set(self.progress.parts.get() + parts);
        let excess = match () {
            () if self.depth >= MAX_DEPTH => format!("is nested more than {MAX_DEPTH} deep"),
            () if self.progress.parts.get() > MAX_PARTS => format!("has more than {MAX_PARTS} expressions and columns"),
            () => return Ok(Self { depth: self.depth + 1, ..self }),
        };
        Err(Problem::at(&self.start(), format!("the query {excess}, with its views and CTEs written out")))
    }

    fn ansi(self) -> bool {
        self.cx.settings.flag("spark.sql.ansi.enabled")
    }

    /// A column of this name that holds the value. A column that has the name already is not copied.
    fn named(self, value: &Expr, name: impl Into<Name>) -> Expr {
        let name = name.into();
        if value.is_attribute() && value.name() == Some(&name) {
            value.clone()
        } else {
            value.alias(self.cx.fresh_id(), name)
        }
    }

    /// A new column like another.
    fn copy_of(self, column: &Expr, name: Name) -> Expr {
        Expr::attribute(self.cx.fresh_id(), name, column.data_type().clone(), column.nullable())
    }

    fn project(self, columns: Vec<Expr>, child: Plan) -> Resolved<Plan> {
        if columns[..] == child.output()[..] {
            Ok(child)
        } else {
            self.cx.build(op::Project { columns: &columns, child: &child })
        }
    }

    fn filter(self, condition: Option<Expr>, child: Plan) -> Resolved<Plan> {
        condition
            .map_or(Ok(child.clone()), |condition| self.cx.build(op::Filter { condition: &condition, child: &child }))
    }
}

/// sqlparser gives an identifier its place, but not through its trait.
struct At<'a>(&'a ast::Ident);

impl Spanned for At<'_> {
    fn span(&self) -> sqlparser::tokenizer::Span {
        self.0.span
    }
}

fn name_of(column: &Expr) -> Name {
    column.name().cloned().unwrap_or_default()
}

/// The name that Spark gives a column that has none: its expression, without ids and casts.
fn pretty(value: &Expr) -> Name {
    let plain = value.transform_up(&mut |part| match (part.name(), part.as_call("Cast")) {
        (Some(name), _) => Expr::literal(name, DataType::String),
        (_, Some([operand])) => operand.clone(),
        _ if part.as_subquery().is_some() => Expr::literal("scalarsubquery()", DataType::String),
        _ => part,
    });
    plain.to_string().replace("(distinct ", "(DISTINCT ").into()
}

/// The parts of a dotted name.
fn parts(name: &ast::ObjectName) -> Vec<ast::Ident> {
    name.0.iter().filter_map(ast::ObjectNamePart::as_ident).cloned().collect()
}

fn dotted(parts: &[ast::Ident]) -> String {
    parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".")
}
