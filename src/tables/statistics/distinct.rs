//! Distinct counts, from a sample to the whole table.

use foldhash::HashMap;
use itertools::Itertools;

use super::cell::{Cell, Cells, mix};
use super::sample::{Sample, Sampled};

/// Neighbouring rows often share a value, as an order's lines do. Within this many rows, a value counts once.
const NEIGHBOURHOOD: usize = 512;

/// The distinct combinations of `columns` in the table, judged by these rows of a sample of `fraction` of it.
/// A null in a lone column is left out.
pub(super) fn scaled(columns: &[&Cells], rows: &[usize], fraction: f64) -> f64 {
    // Null is often far commoner than any value, which would mislead an estimate that took it for one.
    let nulls = columns.iter().filter_map(|column| Some((column, column.values.get_index_of(&Cell::Null)? as u32)));
    let nulls = nulls.collect_vec();
    let (with_null, without): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| nulls.iter().any(|(column, null)| column.rows[**row] == *null));
    jackknife(columns, &without, fraction)
        + if columns.len() > 1 { jackknife(columns, &with_null, fraction) } else { 0.0 }
}

pub(super) fn key_of(columns: &[&Cells], row: usize) -> u64 {
    columns.iter().fold(0, |key, column| mix(key, column.rows[row].into()))
}

/// Haas and Stokes's first-order jackknife: the more values were seen only once, the more were not seen.
fn jackknife(columns: &[&Cells], rows: &[usize], fraction: f64) -> f64 {
    let mut seen: HashMap<u64, (usize, u32)> = HashMap::default();
    for &row in rows {
        let (last_counted, sightings) = seen.entry(key_of(columns, row)).or_insert((row, 1));
        if row - *last_counted >= NEIGHBOURHOOD {
            (*last_counted, *sightings) = (row, *sightings + 1);
        }
    }
    let sightings: u32 = seen.values().map(|(_, sightings)| sightings).sum();
    let once = seen.values().filter(|(_, sightings)| *sightings == 1).count();
    (seen.len() as f64 / (1.0 - (1.0 - fraction) * once as f64 / f64::from(sightings.max(1)))).round()
}

/// What the layout shows of the values that a sample of a sorted or clustered column has missed.
pub(super) fn by_layout(sample: &Sample, column: &Sampled, range: Option<(f64, f64)>, ascending: bool) -> f64 {
    let entries = || column.dictionaries.iter().map(|(entries, _)| *entries);
    let span = |(low, high): (f64, f64)| high - low + 1.0;
    let spans: Option<f64> = column.dictionaries.iter().map(|(_, range)| range.map(span)).sum();
    let density = spans.filter(|spans| *spans > 0.0).map(|spans| entries().sum::<f64>() / spans);
    let by_density = density.zip(range).map_or(0.0, |(density, range)| density * span(range));
    let steps = column.cells.values.len().saturating_sub(sample.blocks.len());
    let by_steps = if ascending { steps as f64 / sample.fraction() } else { 0.0 };
    entries().fold(by_density.max(by_steps), f64::max).round()
}
