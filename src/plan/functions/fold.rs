//! Works out the values of the common functions. The value of any other call stays unknown.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use itertools::Itertools;
use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Span};

use super::Constant::{self, Boolean, Exact, Floating, Moment, Null, Text};
use crate::plan::expr::{Comparison, Flags};
use crate::plan::{DataType, Expr};

/// An expression's value as a literal, if it can be known. `column` gives the literal that an attribute holds.
pub fn evaluate(expr: &Expr, column: &impl Fn(&Expr) -> Option<Expr>) -> Option<Expr> {
    if expr.as_literal().is_some() {
        return Some(expr.clone());
    } else if expr.is_attribute() {
        return column(expr);
    }
    let function =
        expr.function().filter(|_| super::family(expr).is_none_or(|family| family == super::Family::Scalar))?;
    let args: Vec<Option<Constant>> = expr.args().iter().map(|arg| Constant::of(&evaluate(arg, column)?)).collect();
    let value = match (expr.class(), &args[..]) {
        _ if function.flags.contains(Flags::NULL_INTOLERANT) && args.contains(&Some(Null)) => Null,
        ("And", _) if args.contains(&Some(Boolean(false))) => Boolean(false),
        ("Or", _) if args.contains(&Some(Boolean(true))) => Boolean(true),
        (class, _) => apply(class, &args.into_iter().collect::<Option<Vec<_>>>()?, expr.data_type())?,
    };
    value.literal(expr.data_type())
}

/// An expression with the present time, in UTC, in place of `current_date` and `current_timestamp`.
pub fn as_of_now(expr: &Expr) -> Expr {
    let now = Moment(jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()));
    let is_clock = |part: &Expr| matches!(part.class(), "CurrentDate" | "CurrentTimestamp");
    expr.replace(&mut |part| is_clock(part).then(|| now.literal(part.data_type()))?)
}

/// A time in a pattern of `date_format` that has only fields of digits.
fn formatted(moment: DateTime, pattern: &str) -> Option<String> {
    let fields = [("yyyy", "%Y"), ("MM", "%m"), ("dd", "%d"), ("HH", "%H"), ("mm", "%M"), ("ss", "%S")];
    let field = |(count, char): (usize, char)| {
        let run = char.to_string().repeat(count);
        let known = fields.iter().find(|(own, _)| *own == run).map(|(_, field)| moment.strftime(field).to_string());
        known.or(run.starts_with(['-', '/', ':', ' ', '_', '.']).then_some(run))
    };
    pattern.chars().dedup_with_count().map(field).collect()
}

fn apply(class: &str, args: &[Constant], result: &DataType) -> Option<Constant> {
    Some(match (class, args) {
        ("Cast", [value]) => value.clone(),
        ("And" | "Or", [one, other]) => {
            if one == other {
                one.clone()
            } else {
                Null
            }
        }
        ("Not", [Boolean(value)]) => Boolean(!value),
        ("IsNull", [value]) => Boolean(*value == Null),
        ("IsNotNull", [value]) => Boolean(*value != Null),
        ("EqualNullSafe", [one, other]) => Boolean(one == other),
        ("In" | "InSet", [Null, ..]) => Null,
        ("In" | "InSet", [value, members @ ..]) if !members.contains(value) && members.contains(&Null) => Null,
        ("In" | "InSet", [value, members @ ..]) => Boolean(members.contains(value)),
        ("Coalesce", _) => args.iter().find(|arg| **arg != Null).cloned().unwrap_or(Null),
        ("If" | "CaseWhen", _) => {
            let taken = args.chunks(2).find(|branch| matches!(branch, [_] | [Boolean(true), _]));
            taken.and_then(<[Constant]>::last).cloned().unwrap_or(Null)
        }
        ("Concat", _) if args.contains(&Null) => Null,
        (_, [one, other]) if class.parse::<Comparison>().is_ok() => {
            Boolean(class.parse::<Comparison>().ok()?.holds(one.compare(other)?))
        }
        (_, [Text(_), ..]) if class != "TruncTimestamp" => on_text(class, args)?,
        (_, [Moment(moment), rest @ ..] | [rest @ .., Moment(moment)]) => on_moment(class, *moment, rest)?,
        _ => on_numbers(class, args, result)?,
    })
}

fn on_numbers(class: &str, args: &[Constant], result: &DataType) -> Option<Constant> {
    let rounded = |number: &BigDecimal, scale: i64, mode| Exact(number.with_scale_round(scale.clamp(-99, 99), mode));
    Some(match (class, args) {
        ("UnaryMinus", [Constant::Span(span)]) => Constant::Span(span.checked_neg()?),
        ("Add", [Constant::Span(one), Constant::Span(other)]) => Constant::Span(one.checked_add(*other)?),
        ("UnaryMinus", [Exact(number)]) => Exact(-number),
        ("UnaryMinus", [Floating(number)]) => Floating(-number),
        ("Abs", [Exact(number)]) => Exact(number.abs()),
        ("Floor", [Exact(number)]) => rounded(number, 0, RoundingMode::Floor),
        ("Ceil", [Exact(number)]) => rounded(number, 0, RoundingMode::Ceiling),
        ("Round", [Exact(number), places]) => rounded(number, places.to_i64()?, RoundingMode::HalfUp),
        ("MakeDate", [year, month, day]) => {
            let [year, month, day] = [year, month, day].map(Constant::to_i64);
            Moment(Date::new(year?.try_into().ok()?, month?.try_into().ok()?, day?.try_into().ok()?).ok()?.into())
        }
        ("Add", [Exact(one), Exact(other)]) => Exact(one + other),
        ("Subtract", [Exact(one), Exact(other)]) => Exact(one - other),
        ("Multiply", [Exact(one), Exact(other)]) => Exact(one * other),
        ("Divide" | "IntegralDivide", [Exact(one), Exact(other)]) if !other.is_zero() => Exact(one / other),
        ("Remainder", [Exact(one), Exact(other)]) if !other.is_zero() => Exact(one % other),
        (_, [Floating(one), Floating(other)]) if *result == DataType::Double => Floating(match class {
            "Add" => one + other,
            "Subtract" => one - other,
            "Multiply" => one * other,
            "Divide" if *other != 0.0 => one / other,
            "Pow" => one.powf(*other),
            _ => return None,
        }),
        _ => return None,
    })
}

fn on_text(class: &str, args: &[Constant]) -> Option<Constant> {
    let text = |arg: &Constant| if let Text(text) = arg { Some(text.to_string()) } else { None };
    Some(match (class, args) {
        ("Concat", _) => Text(args.iter().map(text).collect::<Option<String>>()?.into()),
        ("Upper", [Text(text)]) => Text(text.to_uppercase().into()),
        ("Lower", [Text(text)]) => Text(text.to_lowercase().into()),
        ("StringTrim", [Text(text)]) => Text(text.trim_matches(' ').into()),
        ("Length", [Text(text)]) => Exact((text.chars().count() as u64).into()),
        ("StartsWith", [Text(text), Text(part)]) => Boolean(text.starts_with(part.as_str())),
        ("EndsWith", [Text(text), Text(part)]) => Boolean(text.ends_with(part.as_str())),
        ("Contains", [Text(text), Text(part)]) => Boolean(text.contains(part.as_str())),
        ("StringLPad", [Text(text), length, Text(padding)]) => {
            let length = usize::from(u8::try_from(length.to_i64()?).ok()?);
            let padding = padding.chars().cycle().take(length.saturating_sub(text.chars().count()));
            Text(padding.chain(text.chars()).take(length).collect::<String>().into())
        }
        ("StringReplace", [Text(text), Text(old), Text(new)]) if !old.is_empty() && new.len() <= old.len() => {
            Text(text.replace(old.as_str(), new).into())
        }
        ("Substring", [Text(text), start, length]) => {
            let (start, length) = (usize::try_from(start.to_i64()?).ok()?, usize::try_from(length.to_i64()?).ok()?);
            Text(text.chars().skip(start.saturating_sub(1)).take(length).collect::<String>().into())
        }
        _ => return None,
    })
}

fn on_moment(class: &str, moment: DateTime, rest: &[Constant]) -> Option<Constant> {
    let amount = || match rest {
        [Constant::Span(span)] => Some(*span),
        _ => rest.first()?.to_i64(),
    };
    let day = moment.date();
    Some(match (class, rest) {
        ("Year", _) => Exact(day.year().into()),
        ("Month", _) => Exact(day.month().into()),
        ("DayOfMonth", _) => Exact(day.day().into()),
        ("Quarter", _) => Exact(((day.month() + 2) / 3).into()),
        ("DayOfWeek", _) => Exact(day.weekday().to_sunday_one_offset().into()),
        ("DateFormatClass", [Text(pattern)]) => Text(formatted(moment, pattern)?.into()),
        ("LastDay", _) => Moment(moment.last_of_month()),
        ("DateDiff", [Moment(start)]) => Exact((day.duration_since(start.date()).as_hours() / 24).into()),
        ("DateAdd", _) => Moment(moment.checked_add(Span::new().try_days(amount()?).ok()?).ok()?),
        ("DateSub", _) => Moment(moment.checked_sub(Span::new().try_days(amount()?).ok()?).ok()?),
        ("TimestampAddInterval", _) => Moment(moment.checked_add(SignedDuration::from_micros(amount()?)).ok()?),
        ("AddMonths" | "DateAddYMInterval" | "TimestampAddYMInterval", _) => {
            Moment(moment.checked_add(Span::new().try_months(amount()?).ok()?).ok()?)
        }
        ("TruncDate" | "TruncTimestamp", [Text(unit)]) => Moment(DateTime::from(match unit.to_lowercase().as_str() {
            "year" | "yyyy" | "yy" => day.first_of_year(),
            "month" | "mon" | "mm" => day.first_of_month(),
            _ => return None,
        })),
        _ => return None,
    })
}
