//! Differences between plans.

use itertools::Itertools;
use similar::{Algorithm, ChangeTag, TextDiff};

/// The unchanged nodes shown on each side of a change.
const CONTEXT: usize = 2;

/// A unified diff of two texts, without file headers. It is empty if they are the same.
pub fn lines(before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().missing_newline_hint(false).to_string()
}

/// A diff of two drawn trees. It compares nodes, so a subtree that has only moved up or down is not a change.
pub fn trees(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|tree| tree.lines().collect_vec());
    let nodes = |tree| str::lines(tree).map(|line| line.trim_start_matches([' ', ':', '+', '-'])).collect_vec();
    let changes = similar::capture_diff_slices(Algorithm::Patience, &nodes(before), &nodes(after));
    let hunks = similar::group_diff_ops(changes, CONTEXT);
    if hunks.is_empty() {
        return lines(before, after);
    }
    let mut hunks = hunks.iter().map(|hunk| {
        let changes = hunk.iter().flat_map(|change| change.iter_changes(&old, &new));
        let line = |change: similar::Change<&str>| match (change.tag(), change.new_index()) {
            (ChangeTag::Equal, Some(position)) => format!("  {}\n", new[position]),
            (sign, _) => format!("{sign} {}\n", change.value()),
        };
        changes.map(line).join("")
    });
    hunks.join("  ...\n")
}
