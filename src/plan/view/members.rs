//! Enums and records of the rule files that fields hold.

use crate::plan::convert::{Argument, Typed};
use crate::plan::{Expr, Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
pub enum BuildSide {
    BuildLeft,
    BuildRight,
}

/// Who asked for a shuffle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ShuffleOrigin {
    EnsureRequirements,
    RepartitionByCol,
    RepartitionByNum,
    RebalancePartitionsByCol,
    RebalancePartitionsByNone,
}

/// The name of a member of `join_hint`. Only the rules tell them apart.
#[derive(Clone, Copy)]
pub struct JoinHint<'a>(pub &'a str);

/// The record `Keys`: a join's left keys and its right keys.
#[derive(Default)]
pub struct KeyLists<'a>(pub &'a [Expr], pub &'a [Expr]);

macro_rules! named {
    ($($rust:ty = $name:literal, $value:pat => $read:expr;)*) => {$(
        impl<'a> Typed for $rust {
            fn ty() -> Type {
                Type::Named($name.into())
            }
        }

        impl<'a> Argument<'a> for $rust {
            fn from_value(value: &'a Value) -> Option<Self> {
                if let $value = value { $read } else { None }
            }
        }
    )*};
}

named! {
    BuildSide = "build_side", Value::Symbol(name) => name.parse().ok();
    ShuffleOrigin = "shuffle_origin", Value::Symbol(name) => name.parse().ok();
    JoinHint<'a> = "join_hint", Value::Symbol(name) => Some(JoinHint(name));
    KeyLists<'a> = "Keys", Value::List(sides) => Some(KeyLists(sides.first()?.as_exprs(), sides.get(1)?.as_exprs()));
}

impl From<JoinHint<'_>> for Value {
    fn from(hint: JoinHint) -> Value {
        Value::symbol(hint.0)
    }
}

impl From<KeyLists<'_>> for Value {
    fn from(keys: KeyLists) -> Value {
        Value::list([keys.0.into(), keys.1.into()])
    }
}
