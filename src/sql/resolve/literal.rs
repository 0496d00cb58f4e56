//! Numbers, strings, dates and intervals as they are written.

use bigdecimal::BigDecimal;
use itertools::Itertools;
use sqlparser::ast::{self, Spanned, Value};

use super::{Resolved, Resolver};
use crate::plan::functions::Constant;
use crate::plan::{DataType, Expr};
use crate::sql::interval::UNITS;

/// A whole number that is written out.
pub(super) fn ordinal(expr: &ast::Expr) -> Option<usize> {
    match expr {
        ast::Expr::Value(ast::ValueWithSpan { value: Value::Number(digits, false), .. }) => digits.parse().ok(),
        _ => None,
    }
}

pub(super) fn string(text: impl ToString) -> Expr {
    Expr::literal(text, DataType::String)
}

impl Resolver<'_> {
    pub(super) fn literal(self, literal: &ast::ValueWithSpan, sign: &str) -> Resolved<Expr> {
        match &literal.value {
            Value::Null => Ok(Expr::null(DataType::Null)),
            Value::Boolean(value) => Ok(Expr::boolean(*value)),
            Value::SingleQuotedString(text) => Ok(string(text)),
            Value::HexStringLiteral(digits) => {
                Ok(Expr::literal(format!("0x{}", digits.to_uppercase()), DataType::Binary))
            }
            Value::Number(digits, long) => number(&format!("{sign}{digits}{}", if *long { "L" } else { "" }))
                .ok_or_else(|| self.problem(literal, format!("`{digits}` is not a number that Spark can hold"))),
            Value::Placeholder(_) => Err(self.unsupported(literal, "a parameter marker")),
            _ => Err(self.unsupported(literal, "this kind of literal")),
        }
    }

    pub(super) fn data_type(self, written: &ast::DataType, at: &dyn Spanned) -> Resolved<DataType> {
        DataType::parse(&written.to_string()).ok_or_else(|| self.unsupported(at, format!("the type {written}")))
    }

    pub(super) fn typed_string(self, typed: &ast::TypedString) -> Resolved<Expr> {
        let ast::TypedString { data_type, value, uses_odbc_syntax: _ } = typed;
        let (text, to) = (self.literal(value, "")?, self.data_type(data_type, value)?);
        Constant::of(&text)
            .and_then(|text| text.literal(&to))
            .ok_or_else(|| self.unsupported(value, format!("{value} as a {to}")))
    }

    /// `INTERVAL 3 DAYS`, `INTERVAL '3' DAY` or `INTERVAL '1 hour 30 minutes'`.
    pub(super) fn interval(self, interval: &ast::Interval) -> Resolved<Expr> {
        let ast::Interval { value, leading_field, leading_precision, last_field, fractional_seconds_precision } =
            interval;
        let amount = self.constant(value)?;
        let amount = amount.literal_text().unwrap_or_default();
        let text = match (leading_field, last_field) {
            (Some(first), Some(last)) => written_out(amount, [first, last].map(|unit| unit.to_string().to_lowercase())),
            _ => Some(format!("{amount} {}", leading_field.iter().format("")).to_lowercase()),
        };
        text.and_then(|text| interval_literal(&text))
            .filter(|_| leading_precision.is_none() && fractional_seconds_precision.is_none())
            .ok_or_else(|| self.unsupported(&**value, "this form of interval"))
    }
}

/// `'1 2:30' DAY TO MINUTE` as `1 day 2 hour 30 minute`.
fn written_out(amounts: &str, [first, last]: [String; 2]) -> Option<String> {
    let units = ["year", "month", "day", "hour", "minute", "second"];
    let units =
        units.get(units.iter().position(|unit| *unit == first)?..=units.iter().position(|unit| *unit == last)?)?;
    let (sign, amounts) = amounts.strip_prefix('-').map_or(("", amounts), |rest| ("-", rest));
    let amounts = amounts.split([' ', ':', '-']).collect_vec();
    (amounts.len() == units.len())
        .then(|| amounts.iter().zip(units).map(|(amount, unit)| format!("{sign}{amount} {unit}")).join(" "))
}

fn number(written: &str) -> Option<Expr> {
    let digits = written.trim_end_matches(char::is_alphabetic);
    let types = match written[digits.len()..].to_uppercase().as_str() {
        "" if digits.contains(['e', 'E']) => {
            return Constant::Floating(digits.parse().ok()?).literal(&DataType::Double);
        }
        "D" => return Constant::Floating(digits.parse().ok()?).literal(&DataType::Double),
        "F" => return Constant::Floating(digits.parse().ok()?).literal(&DataType::Float),
        _ if digits.len() > 100 || digits.contains(['e', 'E']) => return None,
        "" if !digits.contains('.') => &[DataType::Int, DataType::Long][..],
        "" | "BD" => &[],
        "L" => &[DataType::Long],
        "S" => &[DataType::Short],
        "Y" => &[DataType::Byte],
        _ => return None,
    };
    let value: BigDecimal = digits.parse().ok()?;
    let scale = value.fractional_digit_count();
    let exact = || DataType::parse(&format!("decimal({},{scale})", scale.max(value.digits() as i64)));
    let constant = Constant::Exact(value.clone());
    types.iter().find_map(|data_type| constant.literal(data_type)).or_else(|| constant.literal(&exact()?))
}

fn interval_literal(text: &str) -> Option<Expr> {
    let (mut total, mut fields) = (0_i64, Vec::new());
    for pair in text.split_whitespace().collect_vec().chunks(2) {
        let [amount, unit] = pair else { return None };
        let (_, field, size) = UNITS.iter().find(|(name, ..)| *name == unit.trim_end_matches('s'))?;
        total = total.checked_add(amount.parse::<i64>().ok()?.checked_mul(*size)?)?;
        fields.push(*field);
    }
    let units = match fields.iter().all_equal_value() {
        Ok(field) => field,
        Err(_) if fields.iter().all(|field| ["year", "month"].contains(field)) => "year to month",
        Err(_) if fields.iter().all(|field| !["year", "month"].contains(field)) => "day to second",
        Err(_) => return None,
    };
    Constant::Span(total).literal(&DataType::parse(&format!("interval {units}"))?)
}
