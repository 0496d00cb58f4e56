//! The rules by which a call's type follows from its arguments'.

use itertools::Itertools;

use crate::plan::DataType::{self, Array, Decimal, Long, Map, Struct};
use crate::plan::{Expr, StructField};

pub(super) const MAX_PRECISION: i32 = 38;

/// `rule` is a type in which the names of these rules may stand. `common` is the type that `T` came to.
pub(super) fn evaluate(rule: &str, args: &[Expr], common: Option<&DataType>) -> Option<DataType> {
    DataType::parse_with(rule, &|word| named(word, args, common))
}

fn named(word: &str, args: &[Expr], common: Option<&DataType>) -> Option<DataType> {
    let ty = |position: usize| args.get(position).map(Expr::data_type);
    let digits = |position| match ty(position) {
        Some(&Decimal(precision, scale)) => Some((i32::from(precision), i32::from(scale))),
        _ => None,
    };
    Some(match (word, digits(0), digits(1)) {
        ("T", ..) => common.cloned().unwrap_or(DataType::Null),
        ("element", ..) => ty(0)?.parts().last().filter(|_| matches!(ty(0), Some(Array(_) | Map(..))))?.clone(),
        ("other_element", ..) => named("element", args.get(1..)?, None)?,
        ("last", ..) => args.last()?.data_type().clone(),
        ("zipped", ..) => zipped(args)?,
        ("entries", ..) => ty(0)?
            .parts()
            .next()?
            .parts()
            .collect_tuple()
            .map(|(key, value)| Map(key.clone().into(), value.clone().into()))?,
        ("parsed", ..) => {
            let schema = args.get(1)?.literal_text()?;
            DataType::parse(schema).or_else(|| DataType::parse(&format!("struct<{schema}>")))?
        }
        ("texts", ..) => numbered("c", args.iter().skip(1).map(|_| DataType::String)),
        ("stacked", ..) => {
            let rows = args.first()?.as_number().filter(|rows| *rows >= 1.0)? as usize;
            numbered("col", args[1..].iter().take((args.len() - 1).div_ceil(rows)).map(Expr::data_type).cloned())
        }
        ("formatted", ..) => {
            let format = args.get(1)?.literal_text()?;
            let digits = |part: &str| part.matches(['0', '9']).count() as i32;
            bounded(digits(format), format.split_once(['.', 'D', 'd']).map_or(0, |(_, fraction)| digits(fraction)))
        }
        ("key", ..) => ty(0)?.parts().next()?.clone(),
        ("fields", ..) => Struct(args.chunks(2).map(field).collect::<Option<_>>()?),
        ("added", Some((p1, s1)), Some((p2, s2))) => adjusted((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2)),
        ("multiplied", Some((p1, s1)), Some((p2, s2))) => adjusted(p1 + p2 + 1, s1 + s2),
        ("divided", Some((p1, s1)), Some((p2, s2))) => {
            let scale = (s1 + p2 + 1).max(6);
            adjusted(p1 - s1 + s2 + scale, scale)
        }
        ("remainder", Some((p1, s1)), Some((p2, s2))) => adjusted((p1 - s1).min(p2 - s2) + s1.max(s2), s1.max(s2)),
        ("summed", Some((precision, scale)), _) => bounded(precision + 10, scale),
        ("averaged", Some((precision, scale)), _) => bounded(precision + 4, scale + 4),
        ("whole", Some((precision, scale)), _) => bounded(precision - scale + scale.min(1), 0),
        ("whole", ..) => Long,
        ("rounded", Some((precision, scale)), _) => match args.get(1)?.as_number()?.clamp(-99.0, 99.0) as i32 {
            places @ ..0 => bounded((precision - scale + 1).max(1 - places), 0),
            places => bounded(precision - scale + 1 + scale.min(places), scale.min(places)),
        },
        ("added" | "multiplied" | "divided" | "remainder" | "rounded", ..) => ty(0)?.clone(),
        _ => ty(word.strip_prefix('$')?.parse().ok()?)?.clone(),
    })
}

fn numbered(prefix: &str, types: impl Iterator<Item = DataType>) -> DataType {
    let field =
        |(position, data_type)| StructField { name: format!("{prefix}{position}").into(), data_type, nullable: true };
    Struct(types.enumerate().map(field).collect())
}

fn zipped(arrays: &[Expr]) -> Option<DataType> {
    let field = |(position, array): (usize, &Expr)| {
        let name = array.name().cloned().unwrap_or_else(|| position.to_string().into());
        Some(StructField { name, data_type: array.data_type().parts().next()?.clone(), nullable: true })
    };
    arrays.iter().enumerate().map(field).collect::<Option<_>>().map(Struct)
}

fn field(pair: &[Expr]) -> Option<StructField> {
    let [name, value] = pair else { return None };
    Some(StructField {
        name: name.literal_text()?.into(),
        data_type: value.data_type().clone(),
        nullable: value.nullable(),
    })
}

pub(super) fn bounded(precision: i32, scale: i32) -> DataType {
    Decimal(precision.clamp(1, MAX_PRECISION) as u8, scale.clamp(0, MAX_PRECISION) as u8)
}

/// A result too wide to hold gives up digits after the point, down to six of them.
fn adjusted(precision: i32, scale: i32) -> DataType {
    let excess = (precision - MAX_PRECISION).max(0);
    bounded(precision, (scale - excess).max(scale.min(6)))
}
