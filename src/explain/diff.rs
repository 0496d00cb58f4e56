//! Differences between plans.

use similar::TextDiff;

/// A unified diff of two texts, without file headers. It is empty if they are the same.
pub fn lines(before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().missing_newline_hint(false).to_string()
}
