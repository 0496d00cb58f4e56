//! Conditions as Spark hands them to a data source: its `sources.Filter` classes, as text.

use itertools::Itertools;

use super::functions;
use crate::plan::expr::Role;
use crate::plan::{DataType, Expr};

functions!(
    /// A condition as a data source sees it, if it has such a form. `nested` allows the fields of structs.
    fn source_filter(_: &Context, condition: &Expr, nested: bool) -> Option<String> {
        translate(condition, nested)
    }
);

fn translate(condition: &Expr, nested: bool) -> Option<String> {
    let column = |expr| column_path(expr, nested);
    let comparison = || {
        let (tested, comparison, value) = condition.as_comparison()?;
        Some(format!("{comparison:?}({},{})", column(tested)?, value_of(value)?))
    };
    let filter = match (condition.class(), condition.args()) {
        (class @ ("And" | "Or"), [left, right]) => {
            return Some(format!("{class}({},{})", translate(left, nested)?, translate(right, nested)?));
        }
        ("Not", [operand]) => return Some(format!("Not({})", translate(operand, nested)?)),
        (class @ ("IsNull" | "IsNotNull"), [tested]) => return Some(format!("{class}({})", column(tested)?)),
        ("In" | "InSet", [tested, members @ ..]) => {
            let members: Vec<String> = members.iter().map(value_of).collect::<Option<_>>()?;
            format!("In({}, [{}])", column(tested)?, members.iter().sorted().format(","))
        }
        (class @ ("StartsWith" | "EndsWith" | "Contains"), [tested, part]) => {
            format!("String{class}({},{})", column(tested)?, value_of(part)?)
        }
        ("Literal", []) if condition.literal_text()? == "true" => "AlwaysTrue()".to_owned(),
        ("Literal", []) => "AlwaysFalse()".to_owned(),
        (_, [_, _]) => comparison()?,
        _ => format!("EqualTo({},true)", column(condition)?),
    };
    Some(match condition.args().first().map(Expr::data_type) {
        Some(collated @ DataType::Collated(_)) => collated_form(&filter, collated),
        _ => filter,
    })
}

fn collated_form(filter: &str, data_type: &DataType) -> String {
    let DataType::Collated(collation) = data_type else { return filter.to_owned() };
    format!("Collated{},StringType({collation}))", filter.strip_suffix(')').unwrap_or(filter))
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
    let text = expr.as_literal()?.text.as_deref().unwrap_or("null");
    Some(match expr.data_type() {
        DataType::Timestamp if !expr.nullable() && !text.contains('.') => format!("{text}.0"),
        _ => text.to_owned(),
    })
}
