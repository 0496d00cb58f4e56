//! Arithmetic.

use super::functions;

functions!(
    /// The lesser of two numbers.
    fn min(_: &Context, one: f64, other: f64) -> f64 {
        one.min(other)
    }

    /// The greater of two numbers.
    fn max(_: &Context, one: f64, other: f64) -> f64 {
        one.max(other)
    }

    /// The sum of a list.
    fn sum(_: &Context, numbers: Vec<f64>) -> f64 {
        numbers.into_iter().fold(0.0, |sum, number| sum + number)
    }

    /// The least whole number that is not below this one.
    fn ceil(_: &Context, number: f64) -> f64 {
        number.ceil()
    }

    /// The logarithm to base 2, and 0 for anything below 1.
    fn log2(_: &Context, number: f64) -> f64 {
        number.max(1.0).log2()
    }
);
