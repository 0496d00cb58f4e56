//! Conditions as Spark hands them to a data source: its `sources.Filter` classes, as text.

use itertools::Itertools;

use super::functions;
use crate::plan::expr::Role;
use crate::plan::{DataType, Expr};

functions!(
    /// A condition as a data source sees it, if it has such a form. `nested` allows the fields of structs.
    fn source_filter(condition: &Expr, nested: bool) -> Option<String> {
        translate(condition, nested)
    }
);

fn translate(condition: &Expr, nested: bool) -> Option<String> {
    let column = |expr| column_path(expr, nested);
    // A source compares bytes, so it can test a collated column only for null.
    let compared = |expr| column(expr).filter(|_| Expr::data_type(expr).is_binary_stable());
    Some(match (condition.class(), condition.args()) {
        (class @ ("And" | "Or"), [left, right]) => {
            format!("{class}({},{})", translate(left, nested)?, translate(right, nested)?)
        }
        ("Not", [operand]) => format!("Not({})", translate(operand, nested)?),
        (class @ ("IsNull" | "IsNotNull"), [tested]) => format!("{class}({})", column(tested)?),
        ("In" | "InSet", [tested, members @ ..]) => {
            let members: Vec<String> = members.iter().map(value_of).collect::<Option<_>>()?;
            format!("In({}, [{}])", compared(tested)?, members.iter().sorted().format(","))
        }
        (class @ ("StartsWith" | "EndsWith" | "Contains"), [tested, part]) => {
            format!("String{class}({},{})", compared(tested)?, value_of(part)?)
        }
        ("Literal", []) => format!("Always{}()", if condition.literal_text()? == "true" { "True" } else { "False" }),
        (_, [_, _]) => {
            let (tested, comparison, value) = condition.as_comparison()?;
            format!("{comparison:?}({},{})", compared(tested)?, value_of(value)?)
        }
        _ => format!("EqualTo({},true)", column(condition)?),
    })
}

fn column_path(expr: &Expr, nested: bool) -> Option<String> {
    let quoted = |name: &str| {
        let plain = name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_');
        match !nested || plain && !name.starts_with(|char: char| char.is_ascii_digit()) {
            true => name.to_owned(),
            false => format!("`{}`", name.replace('`', "``")),
        }
    };
    match expr.as_call("GetStructField") {
        Some([whole]) if nested => {
            let field = expr.function()?.prints.strip_prefix("{0}.")?;
            Some(format!("{}.{}", column_path(whole, nested)?, quoted(field)))
        }
        _ => expr.name().filter(|name| expr.is_attribute() && (nested || !name.contains('.'))).map(|name| quoted(name)),
    }
}

/// How the Java object for a literal prints.
fn value_of(expr: &Expr) -> Option<String> {
    if let Some(subquery) = expr.as_subquery().filter(|subquery| subquery.role == Role::Scalar) {
        return Some(format!("ScalarSubquery#{}", subquery.id));
    }
    let literal = expr.as_literal()?;
    let Some(text) = &literal.text else { return Some("null".to_owned()) };
    Some(match (expr.data_type(), literal.stored) {
        (DataType::Timestamp, _) if !text.contains('.') => format!("{text}.0"),
        (DataType::TimestampNtz, _) => {
            let digits = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            let whole = text.strip_suffix(":00").unwrap_or(text).replace(' ', "T");
            whole + &"0".repeat(digits.next_multiple_of(3) - digits)
        }
        (DataType::DayTimeInterval(_), Some(micros)) => jiff::SignedDuration::from_micros(micros).to_string(),
        (DataType::YearMonthInterval(_), Some(months)) => match (months / 12, months % 12) {
            (0, 0) => "P0D".to_owned(),
            (0, months) => format!("P{months}M"),
            (years, 0) => format!("P{years}Y"),
            (years, months) => format!("P{years}Y{months}M"),
        },
        _ => text.to_string(),
    })
}
