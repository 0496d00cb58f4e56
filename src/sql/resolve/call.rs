//! Calls of functions by name.

use itertools::Itertools;
use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments, NullTreatment,
    Spanned,
};

use super::grouping::aggregates;
use super::literal::string;
use super::scope::{Names, Scope};
use super::{Resolved, Resolver, dotted, parts};
use crate::plan::expr::Flags;
use crate::plan::functions::{self, Family, build};
use crate::plan::{Builder, DataType, Expr, Name};
use crate::source::{Problem, Source};
use crate::sql::parse::parse;

/// Functions whose first argument is a bare word for a unit of time, if they have three.
const TAKE_A_UNIT: [(&str, &str); 6] = [
    ("timestampadd", "timestampadd"),
    ("dateadd", "timestampadd"),
    ("date_add", "timestampadd"),
    ("timestampdiff", "timestampdiff"),
    ("datediff", "timestampdiff"),
    ("date_diff", "timestampdiff"),
];

/// The name, the parameters and the meaning of each line of `shorthands.txt`.
fn shorthands() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("shorthands.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (name, rest) = line.split_once('(')?;
        rest.split_once(") = ").map(|(parameters, meaning)| (name, parameters, meaning))
    })
}

/// The arguments of `named_struct` for these fields. One without a name gets its number.
pub(super) fn with_field_names(fields: &[Expr]) -> Vec<Expr> {
    let name =
        |position: usize, field: &Expr| field.name().map_or_else(|| string(format!("col{}", position + 1)), string);
    fields.iter().enumerate().flat_map(|(position, field)| [name(position, field), field.operand().clone()]).collect()
}

impl Resolver<'_> {
    /// A call by a lower-case SQL name or operator.
    pub(super) fn call(self, name: &str, args: Vec<Expr>, at: &dyn Spanned) -> Resolved<Expr> {
        let signatures = functions::named(name);
        let ansi = self.ansi();
        let listed = signatures.iter().find_map(|signature| signature.call(Some(name), &args, ansi));
        listed.map(Ok).or_else(|| self.shorthand(name, &args, at)).unwrap_or_else(|| {
            let known = functions::names().chain(shorthands().map(|(name, ..)| name)).collect_vec();
            if !known.contains(&name) {
                let problem = self.problem(at, format!("unknown function `{name}`"));
                let guess = crate::source::closest(name, known.into_iter().filter(|known| !known.starts_with('_')))
                    .map(|similar| format!("did you mean `{similar}`? "));
                return Err(problem.help(format!(
                    "{}If Spark knows it, plan the query with `plansmith capture`",
                    guess.unwrap_or_default()
                )));
            }
            let problem =
                self.problem(at, format!("`{name}` cannot take ({})", args.iter().map(Expr::data_type).format(", ")));
            Err(problem.help("if Spark accepts it, plan the query with `plansmith capture`"))
        })
    }

    fn shorthand(self, name: &str, args: &[Expr], at: &dyn Spanned) -> Option<Resolved<Expr>> {
        let fits = |(parameter, arg): (&str, &Expr)| match parameter.strip_prefix('\'') {
            Some(words) => arg.literal_text().is_some_and(|text| {
                words.trim_end_matches('\'').split('|').any(|word| word.eq_ignore_ascii_case(text))
            }),
            None => true,
        };
        let (_, parameters, meaning) = shorthands().find(|(known, parameters, _)| {
            *known == name
                && parameters.split_terminator(", ").count() == args.len()
                && parameters.split(", ").zip(args).all(fits)
        })?;
        let bound = parameters.split(", ").map(Name::from).zip(args.iter().cloned()).collect_vec();
        let source = Source::new(name, meaning);
        let expand = || {
            let meaning = parse(&source.span(0..meaning.len()), |parser| parser.parse_expr())?;
            // An argument is copied for each use.
            let size = args.iter().map(Expr::size).sum();
            self.deeper(size)?.expression(&meaning, Names { after: &bound, ..Names::of(&Scope::default()) })
        };
        Some(expand().map_err(|problem: Problem| problem.located(&self.place(at))))
    }

    pub(super) fn function(self, function: &ast::Function, names: Names) -> Resolved<Expr> {
        let (call, _) = self.any_function(function, names)?;
        match functions::family(&call) {
            Some(Family::Generator) => Err(self.unsupported(&function.name, "a generator inside an expression")),
            _ => Ok(call),
        }
    }

    /// A call that makes rows, if this is one, and whether it makes a row of nulls where it would make none.
    pub(super) fn generator(self, expr: &ast::Expr, names: Names) -> Resolved<Option<(Expr, bool)>> {
        let ast::Expr::Function(function) = expr else { return Ok(None) };
        let name = dotted(&parts(&function.name)).to_lowercase();
        let makes_rows = functions::named(name.trim_end_matches("_outer"))
            .iter()
            .any(|signature| signature.family == Family::Generator);
        makes_rows.then(|| self.any_function(function, names)).transpose()
    }

    fn any_function(self, function: &ast::Function, names: Names) -> Resolved<(Expr, bool)> {
        let ast::Function {
            name: at,
            uses_odbc_syntax: _,
            parameters,
            args,
            within_group,
            filter,
            null_treatment,
            over,
        } = function;
        let (distinct, args, clauses) = match args {
            FunctionArguments::None => (false, &[][..], &[][..]),
            FunctionArguments::List(ast::FunctionArgumentList { duplicate_treatment, args, clauses }) => {
                (*duplicate_treatment == Some(DuplicateTreatment::Distinct), &args[..], &clauses[..])
            }
            FunctionArguments::Subquery(_) => return Err(self.unsupported(at, "a query as an argument")),
        };
        let null_treatment = match clauses {
            [] => null_treatment.as_ref(),
            [FunctionArgumentClause::IgnoreOrRespectNulls(treatment)] => Some(treatment),
            [clause, ..] => return Err(self.unsupported(at, format!("`{clause}` among a function's arguments"))),
        };
        self.refuse(at, [(*parameters != FunctionArguments::None, "a second list of arguments")])?;
        let written = dotted(&parts(at)).to_lowercase();
        let (name, outer) = written.strip_suffix("_outer").map_or((written.as_str(), false), |plain| (plain, true));
        let (name, args) = self.arguments(name, args, over.is_some(), names, at)?;
        let mut call = match &within_group[..] {
            [] => self.call(name, args, at)?,
            order => {
                let order = self.sort_orders(order, &[], Names { before: &[], ..names })?;
                let known = functions::named(&format!("{name}_within"));
                let call =
                    known.iter().find_map(|signature| signature.call(None, &[&order[..], &args].concat(), self.ansi()));
                call.ok_or_else(|| self.unsupported(at, format!("this use of `{name}` with WITHIN GROUP")))?
            }
        };
        if call.function().is_some_and(|function| function.flags.contains(Flags::NONDETERMINISTIC)) {
            call = build::apart(&call, self.cx.fresh_id());
        }
        if null_treatment == Some(&NullTreatment::IgnoreNulls) {
            call = build::ignoring_nulls(&call);
        }
        let filter = filter.as_deref().map(|condition| self.condition(condition, names, "FILTER")).transpose()?;
        let call = match (functions::family(&call), over) {
            (Some(Family::Aggregate), None) if call.args().iter().any(aggregates) => {
                Err("cannot hold another aggregate function")
            }
            (Some(Family::Aggregate), Some(_)) if distinct => Err("cannot be DISTINCT over a window"),
            (Some(Family::Aggregate), _) => Ok(build::aggregate(&call, distinct, filter.as_ref(), self.cx.fresh_id())),
            _ if distinct || filter.is_some() => Err("takes neither DISTINCT nor FILTER"),
            (Some(Family::Window), None) => Err("needs an OVER clause"),
            (Some(Family::Window), _) | (_, None) => Ok(call),
            _ if call.class() == "AggregateExpression" => Ok(call),
            _ => Err("cannot be called over a window"),
        };
        let call = call.map_err(|cause| self.problem(at, format!("`{name}` {cause}")))?;
        Ok((over.as_ref().map_or(Ok(call.clone()), |window| self.over(call, window, names, at))?, outer))
    }

    /// The function that is meant, and its arguments.
    fn arguments<'n>(
        self,
        name: &'n str,
        args: &[FunctionArg],
        windowed: bool,
        names: Names,
        at: &dyn Spanned,
    ) -> Resolved<(&'n str, Vec<Expr>)> {
        // An aggregate reads the input's rows, whatever the select list calls its own columns.
        let aggregates =
            !windowed && functions::named(name).iter().any(|signature| signature.family == Family::Aggregate);
        let names = if aggregates || name.starts_with("grouping") { Names { before: &[], ..names } } else { names };
        if let ("count", [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)]) = (name, args) {
            return Ok((name, vec![Expr::literal(1, DataType::Int)]));
        }
        let unit = TAKE_A_UNIT.iter().find(|(written, _)| *written == name).filter(|_| args.len() == 3);
        let mut values = Vec::new();
        for arg in args {
            match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => values.extend(names.input.visible().cloned()),
                FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(table)) => {
                    values.extend(self.star(table, names)?)
                }
                _ => values.push(match self.plain_arguments(std::slice::from_ref(arg), at)?[0] {
                    ast::Expr::Identifier(word) if unit.is_some() && values.is_empty() => {
                        string(word.value.to_uppercase())
                    }
                    ast::Expr::Lambda(lambda) => self.lambda(lambda, (name, &values), names, at)?,
                    ast::Expr::Named { expr, name: field } if name == "struct" => {
                        self.expression(expr, names)?.alias(0, &field.value)
                    }
                    plain => self.expression(plain, names)?,
                }),
            }
        }
        Ok(match (name, &values[..]) {
            ("struct", fields) => ("named_struct", with_field_names(fields)),
            ("decode", [tested, choices @ ..]) if choices.len() > 1 => {
                let branch = |pair: &[Expr]| match pair {
                    [key, result] => Ok(vec![self.call("<=>", vec![tested.clone(), key.clone()], at)?, result.clone()]),
                    otherwise => Resolved::Ok(otherwise.to_vec()),
                };
                ("case", choices.chunks(2).map(branch).flatten_ok().try_collect()?)
            }
            _ => (unit.map_or(name, |(_, meant)| meant), values),
        })
    }

    pub(super) fn plain_arguments<'s>(self, args: &'s [FunctionArg], at: &dyn Spanned) -> Resolved<Vec<&'s ast::Expr>> {
        let plain = |arg: &'s FunctionArg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Ok(expr),
            FunctionArg::Unnamed(_) => Err(self.unsupported(at, "`*` as an argument")),
            FunctionArg::Named { .. } | FunctionArg::ExprNamed { .. } => Err(self.unsupported(at, "a named argument")),
        };
        args.iter().map(plain).collect()
    }
}
