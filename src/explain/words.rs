//! Counts and tables in messages.

use comfy_table::{Table, presets};

/// "1 rule", "2 rules", "3 queries".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

/// Rows of cells in aligned columns, with no borders.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// "950", "1.2K", "6.0M".
pub fn amount(number: f64) -> String {
    scaled(number, 1000.0, &["", "K", "M", "B", "T"])
}

pub fn bytes(number: f64) -> String {
    scaled(number, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB"])
}

fn scaled(number: f64, step: f64, units: &[&str]) -> String {
    let power = number.max(1.0).log(step) as usize;
    match units.get(power) {
        Some(unit) => format!("{:.*}{unit}", usize::from(power > 0), number / step.powi(power as i32)),
        None => format!("{number:.1e}{}", units[0]),
    }
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.1} ms", seconds * 1000.0),
        ..1e6 => format!("{seconds:.2} s"),
        _ => format!("{seconds:.1e} s"),
    }
}

/// The text, or as much as fits with an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().count() > most {
        true => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
        false => text.to_owned(),
    }
}
