//! Finds the factor by which to scale each price.

/// How strongly a price keeps its old value when the times say little about it.
const INERTIA: f64 = 0.05;
/// What each query takes whatever its plan, before fitting. It is no part of any cost.
const OVERHEAD_SECONDS: f64 = 0.05;
const STEPS: [f64; 5] = [2.0, 1.4, 1.15, 1.05, 1.01];
const SWEEPS: usize = 50;

pub struct Observation {
    /// The seconds that each price adds to the plan's cost.
    pub shares: Vec<f64>,
    pub seconds: f64,
}

pub struct Fit {
    pub factors: Vec<f64>,
    /// The typical factor between cost and time, before and after.
    pub errors: (f64, f64),
}

/// Least squares on logarithms, by coordinate descent: short and long queries count alike, and no price turns negative.
pub fn fit(observations: &[Observation], prices: usize) -> Fit {
    let squared_error = |factors: &[f64]| -> f64 {
        let predicted = |shares: &[f64]| {
            shares.iter().chain([&OVERHEAD_SECONDS]).zip(factors).map(|(share, factor)| share * factor).sum::<f64>()
        };
        observations.iter().map(|seen| (predicted(&seen.shares) / seen.seconds).ln().powi(2)).sum()
    };
    let loss = |factors: &[f64]| {
        squared_error(factors) + INERTIA * factors.iter().map(|factor| factor.ln().powi(2)).sum::<f64>()
    };
    let typical = |factors: &[f64]| (squared_error(factors) / observations.len().max(1) as f64).sqrt().exp();
    let mut factors = vec![1.0; prices + 1];
    let before = typical(&factors);
    for (step, _, price) in itertools::iproduct!(STEPS, 0..SWEEPS, 0..=prices) {
        for change in [step, step.recip()] {
            let mut tried = factors.clone();
            tried[price] *= change;
            if loss(&tried) < loss(&factors) {
                factors = tried;
            }
        }
    }
    Fit { errors: (before, typical(&factors)), factors }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_true_factors_and_leaves_an_unused_price_alone() {
        let observe = |(one, other): (u32, u32)| {
            let (one, other) = (f64::from(one), f64::from(other));
            Observation { shares: vec![one, other, 0.0], seconds: 3.0 * one + 0.5 * other + OVERHEAD_SECONDS }
        };
        let fitted = fit(&itertools::iproduct!(0..5, 0..5).map(observe).collect::<Vec<_>>(), 3);
        for (factor, expected) in fitted.factors.iter().zip([3.0, 0.5, 1.0]) {
            assert!((factor / expected - 1.0).abs() < 0.05, "{factor} is not {expected}");
        }
        assert!(fitted.errors.0 > 1.5 && fitted.errors.1 < 1.05);
    }
}
