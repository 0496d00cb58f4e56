//! The values of literals, which a plan holds as the text that Spark prints.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, civil};

use crate::plan::{DataType, Expr, Name};

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Debug, Clone, PartialEq)]
pub enum Constant {
    Null,
    Boolean(bool),
    /// An integer or a decimal.
    Exact(BigDecimal),
    Floating(f64),
    Text(Name),
    /// A date, or a timestamp in UTC.
    Moment(DateTime),
    /// An interval, in months or in microseconds.
    Span(i64),
}

impl Constant {
    pub const MICROS_PER_DAY: i64 = 86_400_000_000;

    /// The value of a literal of a simple type.
    pub fn of(expr: &Expr) -> Option<Self> {
        let literal = expr.as_literal()?;
        let Some(text) = &literal.text else { return Some(Self::Null) };
        let moment = |micros: i64| EPOCH.checked_add(SignedDuration::from_micros(micros)).ok().map(Self::Moment);
        match expr.data_type() {
            DataType::Boolean => text.parse().ok().map(Self::Boolean),
            DataType::String => Some(Self::Text(text.clone())),
            DataType::Date => moment(literal.stored?.checked_mul(Self::MICROS_PER_DAY)?),
            DataType::Timestamp | DataType::TimestampNtz => moment(literal.stored?),
            DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => literal.stored.map(Self::Span),
            ty if ty.is_floating() => text.parse().ok().map(Self::Floating),
            ty if ty.is_numeric() => text.parse().ok().map(Self::Exact),
            _ => None,
        }
    }

    pub fn to_f64(&self) -> Option<f64> {
        match self {
            Self::Exact(number) => number.to_string().parse().ok(),
            Self::Floating(number) => Some(*number),
            _ => None,
        }
    }

    pub fn to_i64(&self) -> Option<i64> {
        if let Self::Exact(number) = self { number.to_i64() } else { None }
    }

    /// The order of two values of one type.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Boolean(one), Self::Boolean(other)) => Some(one.cmp(other)),
            (Self::Exact(one), Self::Exact(other)) => Some(one.cmp(other)),
            (Self::Floating(one), Self::Floating(other)) => one.partial_cmp(other),
            (Self::Text(one), Self::Text(other)) => Some(one.cmp(other)),
            (Self::Moment(one), Self::Moment(other)) => Some(one.cmp(other)),
            (Self::Span(one), Self::Span(other)) => Some(one.cmp(other)),
            _ => None,
        }
    }

    /// This value cast to a type, unless the cast would fail or is not known here.
    pub fn literal(&self, to: &DataType) -> Option<Expr> {
        let written = |text: String| Some(Expr::literal(text, to.clone()));
        match (self, to) {
            (Self::Null, _) => Some(Expr::null(to.clone())),
            (Self::Boolean(value), DataType::Boolean | DataType::String) => written(value.to_string()),
            (Self::Text(text), DataType::String) => written(text.to_string()),
            (Self::Text(text), _) => Self::read(text.trim(), to)?.literal(to),
            (Self::Exact(number), DataType::String) => written(number.to_plain_string()),
            (Self::Exact(number), &DataType::Decimal(precision, scale)) => {
                let rounded = number.with_scale_round(scale.into(), RoundingMode::HalfUp);
                written(rounded.to_plain_string()).filter(|_| rounded.digits() <= precision.into())
            }
            (Self::Exact(number), _) if to.is_integral() => {
                let whole = number.with_scale_round(0, RoundingMode::Down).to_i64()?;
                written(whole.to_string()).filter(|_| matches!(whole >> (to.default_size() * 8 - 1), 0 | -1))
            }
            (Self::Exact(_) | Self::Floating(_), _) if to.is_floating() => written(java_double(self.to_f64()?)),
            (Self::Floating(number), _) if to.is_numeric() => Self::Exact(number.to_string().parse().ok()?).literal(to),
            (Self::Moment(moment), _) => moment_literal(*moment, to),
            (Self::Span(span), _) => Some(Expr::stored_literal(interval_text(*span, to)?, *span, to.clone())),
            _ => None,
        }
    }

    fn read(text: &str, to: &DataType) -> Option<Self> {
        match to {
            DataType::Boolean => text.to_lowercase().parse().ok().map(Self::Boolean),
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => read_moment(text).map(Self::Moment),
            _ if to.is_floating() => text.parse().ok().map(Self::Floating),
            _ if to.is_integral() => text.parse::<i64>().ok().map(|number| Self::Exact(number.into())),
            _ if to.is_numeric() && !text.contains(['e', 'E']) => text.parse().ok().map(Self::Exact),
            _ => None,
        }
    }
}

/// Spark takes a month or a day of one digit, and fills in one that is missing.
fn read_moment(text: &str) -> Option<DateTime> {
    let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let mut parts = day.splitn(3, '-');
    let year = parts.next().filter(|year| year.len() == 4)?.parse().ok()?;
    let mut part = || parts.next().map_or(Some(1), |part| part.parse().ok());
    let in_utc = time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    Some(Date::new(year, part()?, part()?).ok()?.to_datetime(time.parse().ok().filter(|_| in_utc)?))
}

fn moment_literal(moment: DateTime, to: &DataType) -> Option<Expr> {
    let micros = i64::try_from(moment.duration_since(EPOCH).as_micros()).ok()?;
    let (text, stored) = match to {
        DataType::Date => (moment.date().to_string(), micros.div_euclid(Constant::MICROS_PER_DAY)),
        DataType::Timestamp | DataType::TimestampNtz => (format!("{} {}", moment.date(), moment.time()), micros),
        _ => return None,
    };
    Some(Expr::stored_literal(text, stored, to.clone()))
}

fn interval_text(span: i64, data_type: &DataType) -> Option<String> {
    let (DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units)) = data_type else { return None };
    let (sign, size) = (if span < 0 { "-" } else { "" }, span.unsigned_abs());
    let seconds = size / 1_000_000;
    let value = match units.as_str() {
        "year" => (size / 12).to_string(),
        "month" => size.to_string(),
        "year to month" => format!("{}-{}", size / 12, size % 12),
        "day" => (seconds / 86_400).to_string(),
        "hour" => format!("{:02}", seconds / 3600),
        "minute" => format!("{:02}", seconds / 60),
        "second" => format!("{seconds:02}"),
        _ => format!("{} {:02}:{:02}:{:02}", seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60),
    };
    Some(format!("INTERVAL '{sign}{value}' {}", units.to_uppercase()))
}

/// As Java's `Double.toString`.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) || number.is_nan() {
        return format!("{number:?}");
    }
    match format!("{number:E}") {
        text if number.is_infinite() => text.replace("inf", "Infinity"),
        text if text.contains('.') => text,
        text => text.replace('E', ".0E"),
    }
}
