//! Functions on text and settings.

use itertools::Itertools;

use super::{T, functions};
use crate::builtins::Context;

functions!(
    /// The items as text, with `separator` between them.
    fn joined(items: Vec<T>, separator: &str) -> String {
        items.iter().join(separator)
    }

    /// Whether the user gave this setting a value.
    fn is_set(cx: &Context, key: &str) -> bool {
        cx.settings.given().contains_key(key)
    }
);
