//! Spark's implicit casts. `ansi` is `spark.sql.ansi.enabled`, which changes what a string beside a number becomes.

use std::sync::Arc;

use super::result::{MAX_PRECISION, bounded};
use super::{Constant, cast};
use crate::plan::DataType::{self, *};
use crate::plan::{Expr, StructField};

/// Casts each argument to what its parameter takes.
pub(super) fn fit(parameters: &[&str], mut args: Vec<Expr>, ansi: bool) -> Option<Vec<Expr>> {
    if let ([kind @ ("C" | "N" | "D"), _], [left, right]) = (parameters, &args[..]) {
        return operands(kind, left, right, ansi).map(Vec::from);
    }
    let shared = args.iter().zip(parameters).filter(|(_, parameter)| **parameter == "T");
    let common = widest(shared.map(|(arg, _)| arg.data_type()), ansi)?;
    let first = args.first().map(|arg| arg.data_type().clone());
    for (arg, parameter) in args.iter_mut().zip(parameters) {
        let from = arg.data_type();
        let only = |fits: bool| fits.then(|| from.clone());
        let to = match *parameter {
            "any" => continue,
            lambda if lambda.starts_with("fn:") => only(arg.class() == "LambdaFunction")?,
            "order" => only(arg.class() == "SortOrder")?,
            "T" => common.clone(),
            "numeric" if matches!(from, String | Null) => Double,
            "numeric" => only(from.is_numeric())?,
            "integral" => only(from.is_integral())?,
            "decimal" => only(matches!(from, Decimal(..)))?,
            "array" | "=array" => only(matches!(from, Array(_)))?,
            "map" => only(matches!(from, Map(..)))?,
            "months" => only(matches!(from, YearMonthInterval(_)))?,
            "micros" => only(matches!(from, DayTimeInterval(_)))?,
            "element" | "key" => wider(first.as_ref()?.parts().next()?, from, ansi)?,
            "timestamp" | "=timestamp" if *from == TimestampNtz => continue,
            exact if exact.starts_with('=') => only(DataType::parse(&exact[1..])? == *from)?,
            name => DataType::parse(name).filter(|to| casts_implicitly(from, to))?,
        };
        *arg = cast(arg, &to);
    }
    Some(args)
}

fn casts_implicitly(from: &DataType, to: &DataType) -> bool {
    let atomic = from.parts().next().is_none();
    from == to
        || matches!(from, Null | String)
        || *to == String && atomic
        || from.is_numeric() && to.is_numeric()
        || is_datetime(from) && is_datetime(to)
}

fn is_datetime(data_type: &DataType) -> bool {
    matches!(data_type, Date | Timestamp | TimestampNtz)
}

/// The two sides of a comparison (`C`), a division (`D`) or other arithmetic (`N`).
fn operands(kind: &str, left: &Expr, right: &Expr, ansi: bool) -> Option<[Expr; 2]> {
    let beside = |one: &Expr, other: &Expr| match (one.data_type(), other.data_type()) {
        (ty, Decimal(..)) if ty.is_integral() => cast(one, &narrowest_decimal(one)),
        (String, ty) if !ansi && kind == "C" && !matches!(ty, Decimal(..) | Null) => cast(one, ty),
        (String, ty) if kind != "C" && !(ansi && ty.is_integral()) || !ansi && ty.is_numeric() => cast(one, &Double),
        _ => one.clone(),
    };
    let (left, right) = (beside(left, right), beside(right, left));
    let common = match (kind, wider(left.data_type(), right.data_type(), ansi)?) {
        ("C", common) => common,
        (_, Decimal(..)) if *left.data_type() != Null && *right.data_type() != Null => return Some([left, right]),
        (_, common @ Decimal(..)) | ("N", common @ (YearMonthInterval(_) | DayTimeInterval(_))) => common,
        ("N", common) if common.is_numeric() => common,
        (_, common) if common.is_numeric() || common == Null => Double,
        _ => return None,
    };
    Some([cast(&left, &common), cast(&right, &common)])
}

/// An integer literal takes only the digits that it needs.
fn narrowest_decimal(integer: &Expr) -> DataType {
    match Constant::of(integer) {
        Some(Constant::Exact(number)) => bounded(number.digits() as i32, 0),
        _ => as_decimal(integer.data_type()).map_or(Null, |(precision, scale)| bounded(precision, scale)),
    }
}

/// The precision and scale that hold every value of an exact numeric type.
pub(super) fn as_decimal(data_type: &DataType) -> Option<(i32, i32)> {
    Some(match *data_type {
        Byte => (3, 0),
        Short => (5, 0),
        Int => (10, 0),
        Long => (20, 0),
        Decimal(precision, scale) => (precision.into(), scale.into()),
        _ => return None,
    })
}

/// The type to which all of these are cast where they meet, as in a union or a `CASE`.
pub fn widest<'a>(types: impl IntoIterator<Item = &'a DataType>, ansi: bool) -> Option<DataType> {
    types.into_iter().try_fold(Null, |so_far, next| wider(&so_far, next, ansi))
}

fn wider(one: &DataType, other: &DataType, ansi: bool) -> Option<DataType> {
    let inner = |one: &DataType, other: &DataType| wider(one, other, ansi).map(Arc::new);
    Some(match (one, other) {
        _ if one == other => one.clone(),
        (Null, only) | (only, Null) => only.clone(),
        (String, ty) | (ty, String) => match ty {
            Array(_) | Map(..) | Struct(_) => return None,
            _ if !ansi => String,
            _ if ty.is_integral() => Long,
            _ if ty.is_numeric() => Double,
            _ => ty.clone(),
        },
        (Float, ty) | (ty, Float) if ty.is_integral() && !ansi => Float,
        (Float | Double, ty) | (ty, Float | Double) if ty.is_numeric() => Double,
        _ if one.is_integral() && other.is_integral() => {
            std::cmp::max_by_key(one, other, |ty| ty.default_size()).clone()
        }
        (Date, ty) | (ty, Date) if is_datetime(ty) => ty.clone(),
        (Timestamp, TimestampNtz) | (TimestampNtz, Timestamp) => Timestamp,
        (DayTimeInterval(_), DayTimeInterval(_)) => DayTimeInterval("day to second".into()),
        (YearMonthInterval(_), YearMonthInterval(_)) => YearMonthInterval("year to month".into()),
        (Array(one), Array(other)) => Array(inner(one, other)?),
        (Map(key, value), Map(other_key, other_value)) => Map(inner(key, other_key)?, inner(value, other_value)?),
        (Struct(one), Struct(other)) if one.len() == other.len() => {
            let field = |(one, other): (&StructField, &StructField)| {
                let data_type = wider(&one.data_type, &other.data_type, ansi)?;
                Some(StructField { name: one.name.clone(), data_type, nullable: one.nullable || other.nullable })
            };
            Struct(one.iter().zip(other.iter()).map(field).collect::<Option<_>>()?)
        }
        _ => {
            let ((p1, s1), (p2, s2)) = (as_decimal(one)?, as_decimal(other)?);
            let (whole, scale) = ((p1 - s1).max(p2 - s2), s1.max(s2));
            bounded(whole + scale, scale.min(MAX_PRECISION - whole))
        }
    })
}
