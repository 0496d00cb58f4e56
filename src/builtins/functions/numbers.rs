//! Arithmetic.

use super::functions;

functions!(
    /// The lesser of two numbers.
    fn min(one: f64, other: f64) -> f64 {
        one.min(other)
    }

    /// The greater of two numbers.
    fn max(one: f64, other: f64) -> f64 {
        one.max(other)
    }

    /// The sum of a list.
    fn sum(numbers: Vec<f64>) -> f64 {
        numbers.into_iter().fold(0.0, |sum, number| sum + number)
    }

    /// The least whole number that is not below this one.
    fn ceil(number: f64) -> f64 {
        number.ceil()
    }

    /// The logarithm to base 2, and 0 for anything below 1.
    fn log2(number: f64) -> f64 {
        number.max(1.0).log2()
    }
);
