//! Prints expressions as Spark does.

use std::fmt::{self, Debug, Display};

use itertools::Itertools;

use super::{Expr, Kind, Mode};
use crate::plan::DataType;

/// Text with holes: `{0}` is the first argument, `{1..}` is the rest joined by commas, and `{{` is a brace.
pub struct Template<'a> {
    pub text: &'a str,
    pub args: &'a [Expr],
}

impl Display for Template<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.text;
        while let Some((before, after)) = rest.split_once('{') {
            f.write_str(before)?;
            rest = match after.split_once('}').and_then(|(hole, after)| Some((self.fill(hole)?, after))) {
                Some((args, after)) => write!(f, "{}", args.iter().format(", ")).map(|()| after)?,
                None => f.write_str("{").map(|()| after.strip_prefix('{').unwrap_or(after))?,
            };
        }
        f.write_str(rest)
    }
}

impl Template<'_> {
    fn fill(&self, hole: &str) -> Option<&[Expr]> {
        match hole.strip_suffix("..") {
            Some(start) => self.args.get(start.parse().ok()?..),
            None => self.args.get(hole.parse::<usize>().ok()?).map(std::slice::from_ref),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args = self.args();
        let suffix = if *self.data_type() == DataType::Long { "L" } else { "" };
        match (self.kind(), args) {
            (Kind::Attribute { id, name }, _) => write!(f, "{name}#{id}{suffix}"),
            (Kind::Literal(literal), _) => f.write_str(literal.text.as_deref().unwrap_or("null")),
            (Kind::Call(function), _) => Display::fmt(&Template { text: &function.prints, args }, f),
            (Kind::Subquery(subquery), _) => Display::fmt(&Template { text: &subquery.prints, args }, f),
            (Kind::Alias { id, name }, [operand, ..]) => write!(f, "{operand} AS {name}#{id}{suffix}"),
            (Kind::SortOrder { ascending, nulls_first }, [operand, ..]) => {
                let direction = if *ascending { "ASC" } else { "DESC" };
                write!(f, "{operand} {direction} NULLS {}", if *nulls_first { "FIRST" } else { "LAST" })
            }
            (Kind::Aggregate { mode, distinct, .. }, [call, filter @ ..]) => {
                let prefix = match mode {
                    Mode::Partial => "partial_",
                    Mode::PartialMerge => "merge_",
                    Mode::Final | Mode::Complete => "",
                };
                match distinct {
                    true => write!(f, "{prefix}{}", call.to_string().replacen('(', "(distinct ", 1))?,
                    false => write!(f, "{prefix}{call}")?,
                }
                filter.iter().try_for_each(|condition| write!(f, " FILTER (WHERE {condition})"))
            }
            (_, []) => f.write_str(self.class()),
        }
    }
}

impl Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
