//! What a query asks of each of its tables, which is all that is worth sampling.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::plan::expr::Flags;
use crate::plan::{Expr, ExprId, Plan, Relation, View, field, op};

/// Columns are positions in the relation.
pub(super) struct Usage {
    pub relation: Arc<Relation>,
    pub attributes: Vec<Expr>,
    pub columns: BTreeSet<usize>,
    pub join_keys: BTreeSet<usize>,
    /// Each set of several columns that one join compares.
    pub joined_together: BTreeSet<Vec<usize>>,
    /// The columns that are joined on or grouped by together.
    pub key_sets: BTreeSet<Vec<usize>>,
    /// Each filter directly over the table: the leaf's attributes there, and the conjuncts.
    pub filters: Vec<(Plan, Vec<Expr>)>,
    /// Whether an equal leaf lists other files. What is known of a plan is shared with every plan that equals it.
    pub is_ambiguous: bool,
}

/// A table's position among the usages, and a column's position in it.
type Origin = (usize, usize);

#[derive(Default)]
struct Survey {
    usages: Vec<Usage>,
    /// The table columns that each column is, or is a function of.
    origins: HashMap<ExprId, Vec<Origin>>,
    visited: HashMap<u64, Plan>,
}

pub(super) fn survey(plan: &Plan) -> Vec<Usage> {
    let mut survey = Survey::default();
    survey.visit(plan);
    survey.read(plan.output().iter());
    // Rows that share one key often share the others, as a basket's items share its customer, day and shop.
    for usage in &mut survey.usages {
        let with_join_keys = |set: &Vec<usize>| usage.join_keys.iter().chain(set).copied().sorted().dedup().collect();
        usage.key_sets.extend(usage.key_sets.iter().map(with_join_keys).collect_vec());
    }
    survey.usages
}

impl Survey {
    fn visit(&mut self, plan: &Plan) {
        if let Some(twin) = self.visited.get(&plan.key()) {
            let relations = twin.relation().zip(plan.relation()).filter(|(one, other)| !Arc::ptr_eq(one, other));
            for relation in relations.map(|(one, other)| [one.clone(), other.clone()]).into_iter().flatten() {
                let table = self.table(&relation, plan);
                self.usages[table].is_ambiguous = true;
            }
            return;
        }
        self.visited.insert(plan.key(), plan.clone());
        plan.children().iter().for_each(|child| self.visit(child));
        for subquery in plan.subqueries() {
            self.visit(&subquery.plan);
            self.read(subquery.plan.output().iter());
        }
        if let Some(relation) = plan.relation() {
            let table = self.table(relation, plan);
            let ids = plan.output().iter().filter_map(Expr::id);
            return self.origins.extend(ids.enumerate().map(|(position, id)| (id, vec![(table, position)])));
        }
        self.read(plan.expressions());
        for alias in plan.expressions().into_iter().filter(|expr| !expr.is_attribute()) {
            if !alias.has(Flags::AGGREGATE) {
                self.derive(alias, alias);
            }
        }
        let conjuncts = plan.get(field::Condition).map(Expr::conjuncts).unwrap_or_default();
        match plan.view() {
            View::Filter(op::Filter { child: leaf, .. }) => {
                let Some(relation) = leaf.relation() else { return };
                let table = self.table(relation, leaf);
                self.usages[table].filters.push((leaf.clone(), conjuncts));
            }
            View::Join(_) => {
                let is_key = |conjunct: &&Expr| conjunct.as_comparison().is_some_and(|(_, test, _)| test.is_equality());
                for (table, keys) in self.by_table(conjuncts.iter().filter(is_key)) {
                    let usage = &mut self.usages[table];
                    usage.join_keys.extend(&keys);
                    usage.joined_together.extend((keys.len() > 1).then(|| keys.clone()));
                    usage.key_sets.insert(keys);
                }
            }
            View::Union(op::Union { children }) => {
                for child in children {
                    self.read(child.output().iter());
                    plan.output()
                        .iter()
                        .zip(child.output().iter())
                        .for_each(|(column, part)| self.derive(column, part));
                }
            }
            View::Expand(expand) => {
                for list in expand.projections {
                    plan.output().iter().zip(list).for_each(|(column, part)| self.derive(column, part));
                }
            }
            _ => {
                for (table, keys) in self.by_table(plan.get(field::Keys).iter().chain(plan.get(field::Partition))) {
                    self.usages[table].key_sets.insert(keys);
                }
            }
        }
    }

    fn table(&mut self, relation: &Arc<Relation>, leaf: &Plan) -> usize {
        self.usages.iter().position(|usage| Arc::ptr_eq(&usage.relation, relation)).unwrap_or_else(|| {
            self.usages.push(Usage {
                relation: relation.clone(),
                attributes: leaf.output().to_vec(),
                columns: BTreeSet::new(),
                join_keys: BTreeSet::new(),
                joined_together: BTreeSet::new(),
                key_sets: BTreeSet::new(),
                filters: Vec::new(),
                is_ambiguous: false,
            });
            self.usages.len() - 1
        })
    }

    fn trace<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> BTreeSet<Origin> {
        let ids = exprs.into_iter().flat_map(Expr::attributes).filter_map(Expr::id);
        ids.filter_map(|id| self.origins.get(&id)).flatten().copied().collect()
    }

    fn derive(&mut self, column: &Expr, from: &Expr) {
        let origins = self.trace([column, from]).into_iter().collect();
        self.origins.extend(column.id().map(|id| (id, origins)));
    }

    fn read<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        self.trace(exprs).into_iter().for_each(|(table, column)| self.usages[table].columns.extend([column]));
    }

    /// The columns of each table that some expressions read.
    fn by_table<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<(usize, Vec<usize>)> {
        let origins = Vec::from_iter(self.trace(exprs));
        let of_one_table = origins.chunk_by(|a, b| a.0 == b.0);
        of_one_table.map(|origins| (origins[0].0, origins.iter().map(|(_, column)| *column).collect())).collect()
    }
}
