//! Statistics with no `ANALYZE`: from Parquet footers, dictionaries and small samples.

use xxhash_rust::xxh3::Xxh3;

use crate::plan::Expr;

/// Names a condition in a [`crate::plan::relation::Slice`]. It is the same in every query and every process.
pub fn condition_digest(condition: &Expr) -> u64 {
    let mut digest = Xxh3::new();
    for part in condition.walk() {
        let column = part.name().map(|name| name.to_lowercase());
        let text = part.literal_text().or(column.as_deref()).unwrap_or("\0");
        for bytes in [part.class().as_bytes(), text.as_bytes(), &[0xff, part.args().len() as u8]] {
            digest.update(bytes);
        }
    }
    digest.digest()
}
