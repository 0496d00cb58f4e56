//! `INSERT`.

use sqlparser::ast;

use super::{Resolved, Resolver};
use crate::plan::Plan;

impl Resolver<'_> {
    pub(super) fn insert(self, insert: &ast::Insert) -> Resolved<Plan> {
        Err(self.unsupported(insert, "INSERT"))
    }
}
