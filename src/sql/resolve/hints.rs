//! The hints in a `/*+ ... */` comment.

use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Token;

use super::literal::ordinal;
use super::scope::{Names, Rows};
use super::{Resolved, Resolver};
use crate::plan::view::JoinHint;
use crate::plan::{Builder, Expr, Plan, op};
use crate::source::{Problem, Source};
use crate::sql::parse::parse;

/// Each hint's name in upper case, and its arguments.
#[derive(Default)]
pub(super) struct Hints(Vec<(String, Vec<ast::Expr>)>);

fn join_strategy(hint: &str) -> Option<&'static str> {
    Some(match hint {
        "BROADCAST" | "BROADCASTJOIN" | "MAPJOIN" => "Broadcast",
        "MERGE" | "SHUFFLE_MERGE" | "MERGEJOIN" => "ShuffleMerge",
        "SHUFFLE_HASH" => "ShuffleHash",
        "SHUFFLE_REPLICATE_NL" => "ShuffleReplicateNl",
        _ => return None,
    })
}

impl Resolver<'_> {
    pub(super) fn hints(self, comments: &[ast::OptimizerHint], at: &dyn Spanned) -> Resolved<Hints> {
        let mut hints = Vec::new();
        for comment in comments
            .iter()
            .filter(|comment| comment.prefix.is_empty() && comment.style == ast::OptimizerHintStyle::MultiLine)
        {
            let source = Source::new("a hint", &comment.text);
            let read = parse(&source.span(0..source.text.len()), |parser| {
                while parser.peek_token_ref().token != Token::EOF {
                    let (name, mut args) = (parser.parse_identifier()?.value.to_uppercase(), Vec::new());
                    if parser.consume_token(&Token::LParen) {
                        args = parser.parse_comma_separated0(|parser| parser.parse_expr(), Token::RParen)?;
                        parser.expect_token(&Token::RParen)?;
                    }
                    hints.push((name, args));
                    let _ = parser.consume_token(&Token::Comma);
                }
                Ok(())
            });
            read.map_err(|problem| self.problem(at, format!("in a hint: {}", problem.message)))?;
        }
        Ok(Hints(hints))
    }

    /// Marks a table that a join hint names. With no `table`, it is the whole query, which a hint with no names marks.
    pub(super) fn hinted_join(self, plan: Plan, table: Option<&str>, hints: &Hints) -> Resolved<Plan> {
        let names = |written: &ast::Expr, table: &str| {
            let written = written.to_string().replace(['`', '\''], "").to_lowercase();
            format!(".{}", table.to_lowercase()).ends_with(&format!(".{written}"))
        };
        let applies =
            |args: &[ast::Expr]| table.map_or(args.is_empty(), |table| args.iter().any(|arg| names(arg, table)));
        match hints.0.iter().filter(|(_, args)| applies(args)).find_map(|(name, _)| join_strategy(name)) {
            Some(strategy) => self.cx.build(op::Hint { strategy: JoinHint(strategy), child: &plan }),
            None => Ok(plan),
        }
    }

    /// Applies the hints that concern the whole of a `SELECT`. The first written is the outermost.
    pub(super) fn hinted(self, plan: Plan, hints: &Hints) -> Resolved<Plan> {
        let mut others = hints.0.iter().rev().filter(|(name, _)| join_strategy(name).is_none());
        others.try_fold(self.hinted_join(plan, None, hints)?, |plan, (name, args)| {
            // A hint's own places are counted from the start of its comment.
            let in_hint = |problem: Problem| Problem::at(&self.start(), format!("in the hint {name}: {problem}"));
            self.repartitioned(plan, name, args).map_err(in_hint)
        })
    }

    fn repartitioned(self, plan: Plan, hint: &str, args: &[ast::Expr]) -> Resolved<Plan> {
        if !["COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE"].contains(&hint) {
            self.note(format!("Spark has no hint {hint}, and ignores it"));
            return Ok(plan);
        }
        let count = args.first().and_then(ordinal).map(|count| count as f64);
        let Rows { plan, scope } = Rows::named(plan, "");
        let keys = self.expressions(&args[usize::from(count.is_some())..], Names::of(&scope))?;
        match (hint, count, &keys[..]) {
            (_, Some(0.0), _) => Err(Problem::new("there must be at least one partition")),
            ("COALESCE" | "REPARTITION", Some(count), []) => {
                self.cx.build(op::Repartition { partitions: count, shuffle: hint != "COALESCE", child: &plan })
            }
            ("REPARTITION", ..) => {
                self.cx.build(op::RepartitionByExpression { keys: &keys, partitions: count, child: &plan })
            }
            ("REPARTITION_BY_RANGE", _, [_, ..]) => self.cx.build(op::RepartitionByExpression {
                keys: &keys.iter().map(Expr::ascending).collect::<Vec<_>>(),
                partitions: count,
                child: &plan,
            }),
            // Without adaptive execution, nothing could act on it.
            ("REBALANCE", ..) if !self.cx.settings.flag("spark.sql.adaptive.enabled") => Ok(plan),
            ("REBALANCE", ..) => {
                self.cx.build(op::RebalancePartitions { keys: &keys, partitions: count, child: &plan })
            }
            _ => Err(Problem::new("these are not its arguments")),
        }
    }
}
