//! Exact interval arithmetic. Rounding is always outward, and whatever would overflow has no bounds.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use itertools::Itertools;

use crate::plan::DataType;
use crate::plan::proven::{EXACT_IN_A_FLOAT, Extremes};

/// The digits after the point that are kept of a `double`.
const DOUBLE_SCALE: u8 = 6;
/// A `double`'s bounds move out by one part in this many. That covers the rounding of a sum of 2^43 values.
const DOUBLE_SLACK: i128 = 1024;

/// Every value that is not null lies from `low` to `high`, of whose digits `scale` follow the point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    low: i128,
    high: i128,
    scale: u8,
}

impl From<Extremes> for Bounds {
    fn from(Extremes(low, high, scale): Extremes) -> Self {
        Self { low: low.into(), high: high.into(), scale }
    }
}

fn ten_to(power: u8) -> Option<i128> {
    10_i128.checked_pow(power.into())
}

impl Bounds {
    pub(super) fn whole(low: i128, high: i128) -> Self {
        Self { low, high, scale: 0 }
    }

    pub(super) fn around(number: &BigDecimal) -> Option<Self> {
        let scale = number.fractional_digit_count().clamp(0, 18);
        let digits = |mode| number.with_scale_round(scale, mode).into_bigint_and_scale().0.to_i128();
        Some(Self { low: digits(RoundingMode::Floor)?, high: digits(RoundingMode::Ceiling)?, scale: scale as u8 })
    }

    /// The whole numbers around them.
    pub fn whole_ends(self) -> Option<(i128, i128)> {
        self.at_scale(0).map(|whole| (whole.low, whole.high))
    }

    /// The same as floats, which are all that rules have. One that a float cannot hold moves outward.
    pub fn as_floats(self) -> Option<(f64, f64)> {
        let (low, high) = self.whole_ends().map(|(low, high)| (low as f64, high as f64))?;
        let outward = |end: f64, next: fn(f64) -> f64| if end.abs() < EXACT_IN_A_FLOAT { end } else { next(end) };
        Some((outward(low, f64::next_down), outward(high, f64::next_up)))
    }

    /// How many whole numbers lie within them.
    pub(super) fn span(self) -> Option<u64> {
        let (low, high) = self.whole_ends()?;
        high.checked_sub(low)?.checked_add(1)?.try_into().ok()
    }

    pub(super) fn is_positive(self) -> bool {
        self.low > 0
    }

    fn at_scale(self, scale: u8) -> Option<Self> {
        let factor = ten_to(scale.abs_diff(self.scale))?;
        let (low, high) = match scale >= self.scale {
            true => (self.low.checked_mul(factor)?, self.high.checked_mul(factor)?),
            false => (self.low.div_euclid(factor), divided_up(self.high, factor)?),
        };
        Some(Self { low, high, scale })
    }

    fn aligned(self, other: Self) -> Option<(Self, Self)> {
        let scale = self.scale.max(other.scale);
        self.at_scale(scale).zip(other.at_scale(scale))
    }

    pub(super) fn hull(self, other: Self) -> Option<Self> {
        let (a, b) = self.aligned(other)?;
        Some(Self { low: a.low.min(b.low), high: a.high.max(b.high), ..a })
    }

    /// There are none if no value lies within both.
    pub(super) fn overlap(self, other: Self) -> Option<Self> {
        let (a, b) = self.aligned(other)?;
        Some(Self { low: a.low.max(b.low), high: a.high.min(b.high), ..a }).filter(|both| both.low <= both.high)
    }

    pub(super) fn negated(self) -> Option<Self> {
        Some(Self { low: self.high.checked_neg()?, high: self.low.checked_neg()?, ..self })
    }

    pub(super) fn plus(self, other: Self) -> Option<Self> {
        let (a, b) = self.aligned(other)?;
        Some(Self { low: a.low.checked_add(b.low)?, high: a.high.checked_add(b.high)?, ..a })
    }

    pub(super) fn times(self, other: Self) -> Option<Self> {
        let corners = itertools::iproduct!([self.low, self.high], [other.low, other.high]);
        let products: Vec<i128> = corners.map(|(a, b)| a.checked_mul(b)).collect::<Option<_>>()?;
        let (low, high) = products.into_iter().minmax().into_option()?;
        Some(Self { low, high, scale: self.scale.checked_add(other.scale)? })
    }

    /// There are none unless the divisor is above zero.
    pub(super) fn over(self, divisor: Self) -> Option<Self> {
        let Self { low, high, .. } = self.at_scale(DOUBLE_SCALE.checked_add(divisor.scale)?)?;
        let ends = Some([divisor.low, divisor.high]).filter(|_| divisor.is_positive())?;
        let [near, far] = ends.map(|end| divided_up(high, end));
        Some(Self {
            low: ends.map(|end| low.div_euclid(end)).into_iter().min()?,
            high: near?.max(far?),
            scale: DOUBLE_SCALE,
        })
    }

    /// What `%` or `pmod` leaves of these values. There are none unless the divisor is above zero.
    pub(super) fn modulo(self, divisor: Self) -> Option<Self> {
        let most = divisor.is_positive().then_some(divisor.whole_ends()?.1)?;
        Some(Self::whole(if self.low < 0 { -most } else { 0 }, most))
    }

    /// The digits of a decimal with `scale` of them after the point, as a whole number.
    pub(super) fn unscaled(self, scale: u8) -> Option<Self> {
        self.at_scale(scale).map(|digits| Self { scale: 0, ..digits })
    }

    /// The reverse.
    pub(super) fn with_point(self, scale: u8) -> Option<Self> {
        self.at_scale(0).map(|digits| Self { scale, ..digits })
    }

    /// The bounds of these values once rounded to a type. There are none if one might not fit it.
    pub(super) fn as_type(self, data_type: &DataType) -> Option<Self> {
        let (rounded, limit) = match *data_type {
            DataType::Decimal(precision, scale) => (self.at_scale(scale)?, ten_to(precision)?),
            DataType::Byte | DataType::Short | DataType::Int | DataType::Long | DataType::Date => {
                (self.at_scale(0)?, 1 << (8 * data_type.default_size() - 1))
            }
            DataType::Double => {
                let Self { low, high, scale } = self.at_scale(DOUBLE_SCALE)?;
                let slack = |end: i128| (end / DOUBLE_SLACK).abs() + i128::from(end != 0);
                return Some(Self { low: low.checked_sub(slack(low))?, high: high.checked_add(slack(high))?, scale });
            }
            _ => return None,
        };
        (-limit < rounded.low && rounded.high < limit).then_some(rounded)
    }
}

fn divided_up(number: i128, divisor: i128) -> Option<i128> {
    number.checked_neg()?.div_euclid(divisor).checked_neg()
}
