//! Typed views of the operators that rule files declare.
//!
//! Rust names an operator, a field or a trait only through the tables in [`op`], [`field`] and [`Trait`]. Each
//! declaration is checked against them on loading, so from then on a name is an index.

pub mod field;
mod members;
pub mod op;
mod traits;

use field::{Common, CommonField};
pub use members::{BuildSide, JoinHint, KeyLists, ShuffleOrigin};
use op::Op;
use strum::EnumCount;
pub use traits::Trait;

use super::convert::Argument;
use super::{Operator, Plan, Type, Value};

/// Where one operator's declaration has the things that Rust knows by name.
#[derive(Debug, Clone, Default)]
pub struct Known {
    op: Op,
    /// The position of each field of its view.
    pub(super) viewed: Box<[usize]>,
    common: [Option<u16>; Common::NAMES.len()],
    traits: [Option<usize>; Trait::COUNT],
}

impl Known {
    /// `traits` are the operator's own, each with whether it has a condition. The error says what Rust cannot use.
    pub fn of<'a>(operator: &Operator, traits: impl Iterator<Item = (&'a str, bool)>) -> Result<Self, String> {
        let name = &operator.name;
        let position = |(field, ty): (&str, Type), because: &str| {
            let needs = || format!("`{name}` must have the field `{field}: {ty}`{because}");
            let position = operator.position(field).ok_or_else(needs)?;
            match &operator.fields[position].ty {
                declared if *declared == ty || *declared == Type::Unknown => Ok(position),
                declared => Err(format!("{}, but has `{field}: {declared}`", needs())),
            }
        };
        let inputs = operator.fields.iter().map(|field| &field.ty).filter(|ty| ty.holds_inputs());
        let has_one_input = inputs.eq([&Type::Plan]);
        let op: Op = name.parse().unwrap_or_default();
        let viewed = op.fields().into_iter().map(|field| position(field, ", which the planner uses"));
        let mut known = Self { op, viewed: viewed.collect::<Result<_, _>>()?, ..Self::default() };
        known.common = std::array::from_fn(|at| operator.position(Common::NAMES[at])?.try_into().ok());
        for (at, (word, is_conditional)) in traits.enumerate() {
            let Ok(stated) = word.parse::<Trait>() else { continue };
            if stated.is_logical() && (is_conditional || !has_one_input) {
                return Err(format!("`{name}` can be `{word}` only with no condition, and with one input"));
            }
            for field in stated.fields() {
                position(field.declaration(), &format!(", since it is `{word}`"))?;
            }
            known.traits[stated as usize] = Some(at);
        }
        Ok(known)
    }

    /// The position of a trait among the operator's own.
    pub fn stated(&self, wanted: Trait) -> Option<usize> {
        self.traits[wanted as usize]
    }

    pub(super) fn position(&self, field: Common) -> Option<usize> {
        self.common[field as usize].map(usize::from)
    }
}

impl Plan {
    pub fn op(&self) -> Op {
        self.operator().known.op
    }

    pub fn is(&self, op: Op) -> bool {
        self.op() == op
    }

    /// Whether its operator says `is` of a trait, under whatever condition. Those of logical operators have none.
    pub fn declares(&self, wanted: Trait) -> bool {
        self.operator().known.stated(wanted).is_some()
    }

    /// A field of whichever operator this is: none, empty or zero if it has no field of that name and type.
    pub fn get<'a, F: CommonField<'a>>(&'a self, _: F) -> F::Value {
        self.common(F::ID).and_then(Argument::from_value).unwrap_or_default()
    }

    /// The exchange or the subquery that this node reuses.
    pub fn original(&self) -> Option<&Plan> {
        self.common(Common::Original)?.as_plan()
    }

    /// Each field with its name, for code that writes or compares them all.
    pub fn named_fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.operator().fields.iter().map(|field| field.name.as_str()).zip(self.fields())
    }

    fn common(&self, field: Common) -> Option<&Value> {
        self.fields().get(self.operator().known.position(field)?)
    }

    fn viewed_fields(&self) -> impl Iterator<Item = &Value> {
        self.operator().known.viewed.iter().map(|position| &self.fields()[*position])
    }
}
