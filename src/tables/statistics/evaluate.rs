//! Tries a query's conditions on a sample. It knows the common functions only.
//!
//! Its answers are estimates, but for the conditions that [`crate::facts::conditions::is_exact`] lists.

use itertools::Itertools;

use super::cell::{Cell, Cells};
use crate::plan::expr::Comparison;
use crate::plan::{DataType, Expr, Plan};

/// A larger condition is left to the model, since trying it on every row would take too long.
const LARGEST_CONDITION: usize = 2000;

/// A condition that can be tried on a leaf's rows.
pub(super) struct Test<'a> {
    pub condition: &'a Expr,
    /// Each attribute that it reads, and its position in the leaf.
    pub columns: Vec<(&'a Expr, usize)>,
}

impl<'a> Test<'a> {
    pub fn of(condition: &'a Expr, leaf: &Plan) -> Option<Self> {
        let placed = |column: &'a Expr| Some((column, leaf.output().iter().position(|own| own.id() == column.id())?));
        let columns = condition.attributes().unique_by(|column| column.id()).map(placed).collect::<Option<_>>()?;
        (condition.size() <= LARGEST_CONDITION && compile(condition, &[]).is_some())
            .then_some(Self { condition, columns })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|(_, position)| *position)
    }
}

/// Of these rows, those that pass. `columns` holds the cells of each attribute that the condition reads.
pub(super) fn passing(condition: &Expr, columns: &[(&Expr, &Cells)], mut rows: Vec<usize>) -> Option<Vec<usize>> {
    let test = compile(condition, columns)?;
    let passes = |row: usize| test(row) == Cell::Number(1.0);
    match columns {
        [(_, lone)] => {
            let mut known = vec![None; lone.values.len()];
            rows.retain(|row| *known[lone.rows[*row] as usize].get_or_insert_with(|| passes(*row)));
        }
        _ => rows.retain(|row| passes(*row)),
    }
    Some(rows)
}

/// An expression's value in a row.
type Compiled<'a> = Box<dyn Fn(usize) -> Cell + 'a>;

fn compile<'a>(expr: &Expr, columns: &[(&Expr, &'a Cells)]) -> Option<Compiled<'a>> {
    if expr.is_attribute() {
        let cells = columns.iter().find(|(column, _)| column.id() == expr.id()).map(|(_, cells)| *cells);
        let comparable = !matches!(expr.data_type(), DataType::Collated(_));
        return comparable.then(|| Box::new(move |row| cells.map_or(Cell::Null, |cells| cells.at(row).clone())) as _);
    }
    if expr.as_literal().is_some() {
        let cell = Cell::literal(expr)?;
        return Some(Box::new(move |_| cell.clone()));
    }
    if let Some((operand, members)) = expr.as_membership() {
        let members: foldhash::HashSet<Cell> = members.iter().map(Cell::literal).collect::<Option<_>>()?;
        let operand = compile(operand, columns)?;
        return Some(Box::new(move |row| match operand(row) {
            Cell::Null => Cell::Null,
            cell => truth(members.contains(&cell)),
        }));
    }
    let args: Vec<Compiled> = expr.args().iter().map(|arg| compile(arg, columns)).collect::<Option<_>>()?;
    let (function, sees_nulls) = match null_aware(expr) {
        Some(function) => (function, true),
        None => (strict(expr)?, false),
    };
    Some(Box::new(move |row| {
        let values: smallvec::SmallVec<[Cell; 3]> = args.iter().map(|arg| arg(row)).collect();
        if sees_nulls || !values.contains(&Cell::Null) { function(&values).unwrap_or(Cell::Null) } else { Cell::Null }
    }))
}

type Function = Box<dyn Fn(&[Cell]) -> Option<Cell>>;

fn truth(holds: bool) -> Cell {
    Cell::Number(holds.into())
}

/// `AND` or `OR`, as false or true settles it.
fn connective(args: &[Cell], settles: bool) -> Option<Cell> {
    if args.contains(&truth(settles)) { Some(truth(settles)) } else { args.iter().all_equal_value().ok().cloned() }
}

fn null_aware(call: &Expr) -> Option<Function> {
    let function: fn(&[Cell]) -> Option<Cell> = match call.class() {
        "And" => |args| connective(args, false),
        "Or" => |args| connective(args, true),
        "IsNull" => |args| Some(truth(args.contains(&Cell::Null))),
        "IsNotNull" => |args| Some(truth(!args.contains(&Cell::Null))),
        "EqualNullSafe" => |args| Some(truth(args.iter().all_equal())),
        "Coalesce" => |args| args.iter().find(|arg| **arg != Cell::Null).cloned(),
        "If" | "CaseWhen" => {
            |args| args.chunks(2).find(|branch| branch.len() == 1 || branch[0] == truth(true))?.last().cloned()
        }
        _ => return None,
    };
    Some(Box::new(function))
}

/// A function that is null when an argument is.
fn strict(call: &Expr) -> Option<Function> {
    let numbers = |operation: fn(f64, f64) -> f64| -> Function {
        Box::new(move |args| Some(Cell::float(operation(args.first()?.number()?, args.last()?.number()?))))
    };
    let texts = |test: fn(&str, &str) -> bool| -> Function {
        Box::new(move |args| Some(truth(test(text(args.first()?)?, text(args.get(1)?)?))))
    };
    let mapped = |map: fn(&str) -> String| -> Function {
        Box::new(move |args| Some(Cell::text(map(text(args.first()?)?).as_bytes())))
    };
    let dated = |part: fn(jiff::civil::Date) -> i16| -> Function {
        Box::new(move |args| {
            let days = jiff::Span::new().try_days(args.first()?.number()? as i64).ok()?;
            Some(Cell::Number(part(jiff::civil::date(1970, 1, 1).checked_add(days).ok()?).into()))
        })
    };
    if let Ok(comparison) = call.class().parse::<Comparison>() {
        return Some(Box::new(move |args| Some(truth(comparison.holds(args.first()?.partial_cmp(args.get(1)?)?)))));
    }
    let is_numeric = call.args().iter().chain([call]).all(|expr| expr.data_type().is_numeric());
    Some(match call.class() {
        "Not" => numbers(|holds, _| 1.0 - holds),
        "Cast" if is_numeric && call.data_type().is_integral() => numbers(|number, _| number.trunc()),
        "Cast" if is_numeric => numbers(|number, _| number),
        "Abs" => numbers(|number, _| number.abs()),
        class if class == "DateAdd" || (class == "Add" && is_numeric) => numbers(|a, b| a + b),
        class if class == "DateSub" || (class == "Subtract" && is_numeric) => numbers(|a, b| a - b),
        "Multiply" => numbers(|a, b| a * b),
        "Divide" => numbers(|a, b| a / b),
        "Remainder" => numbers(|a, b| a % b),
        "Year" => dated(|date| date.year()),
        "Month" => dated(|date| date.month().into()),
        "StartsWith" => texts(|text, part| text.starts_with(part)),
        "EndsWith" => texts(|text, part| text.ends_with(part)),
        "Contains" => texts(|text, part| text.contains(part)),
        "Upper" => mapped(str::to_uppercase),
        "Lower" => mapped(str::to_lowercase),
        "Substring" => Box::new(substring),
        "Like" => matches(&like_as_regex(call.args().get(1)?.literal_text()?))?,
        "RLike" => matches(call.args().get(1)?.literal_text()?)?,
        _ => return None,
    })
}

fn text(cell: &Cell) -> Option<&str> {
    let Cell::Text(bytes) = cell else { return None };
    Some(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}

fn substring(args: &[Cell]) -> Option<Cell> {
    let [whole, start, length] = args else { return None };
    let (whole, start) = (text(whole)?, start.number()?);
    let skipped = if start < 0.0 { whole.chars().count() as f64 + start } else { start - 1.0 };
    let part: String = whole.chars().skip(skipped as usize).take(length.number()? as usize).collect();
    Some(Cell::text(part.as_bytes()))
}

fn like_as_regex(pattern: &str) -> String {
    let (mut regex, mut escaped) = (String::from("(?s)^"), false);
    for symbol in pattern.chars() {
        match (std::mem::take(&mut escaped), symbol) {
            (false, '\\') => escaped = true,
            (false, '%') => regex.push_str(".*"),
            (false, '_') => regex.push('.'),
            _ => regex.push_str(&regex::escape(&symbol.to_string())),
        }
    }
    regex + "$"
}

fn matches(pattern: &str) -> Option<Function> {
    let regex = regex::Regex::new(pattern).ok()?;
    Some(Box::new(move |args| Some(truth(regex.is_match(text(args.first()?)?)))))
}
