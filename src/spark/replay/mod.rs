//! Tells Spark how to run a chosen plan.
//!
//! Spark is given the chosen *logical* tree, and plans most of it as it always would. Where a rule decided something,
//! one of these operators says so, and `spark/plansmith/Replay.scala` acts on it:
//!
//! | Operator | Meaning |
//! |---|---|
//! | `Captured` | One of Spark's own nodes, with other children or other plans for its subqueries. |
//! | `Chosen` | A join or an aggregate, and the physical operators to build for it. |
//! | `Planned` | Physical operators that stand for no logical node that Spark could plan so. |
//! | `Shuffled` | A shuffle that a rule placed. |
//! | `Fenced` | A scan that must not take in the projection or the filter above it. |
//! | `Read` | A file relation, with a split size of its own or without its dictionary tests. |
//! | `Estimated` | The rows expected of a node, for `run` to show. |

mod steps;
mod table;

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use steps::{AGGREGATES, JOINS, operators, shuffled, stem};
use table::Table;

use crate::builtins::Context;
use crate::dsl::RuleKind;
use crate::plan::expr::Function;
use crate::plan::file::{Entry, FieldEntry};
use crate::plan::view::BuildSide;
use crate::plan::{Builder, Expr, Exprs, Handle, JoinType, Op, Plan, Value, field, op};
use crate::prepare;
use crate::search::{Choice, Planned};
use crate::source::Problem;

#[derive(Debug, Serialize)]
pub struct Replay {
    functions: Vec<Arc<Function>>,
    entries: Vec<(Entry, Option<Handle>)>,
    root: Handle,
    /// Whether any logical node differs from Spark's.
    rewritten: bool,
    outline: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Whether a pin chose the plan, so that AQE may change none of its joins.
    pub pinned: bool,
    /// Whether to send the rows expected of each node.
    pub estimates: bool,
}

impl Replay {
    /// Nothing if Spark would run the chosen plan without being told. `query` was bound from `captured` entries.
    pub fn of(
        cx: &Context,
        query: &Plan,
        captured: usize,
        planned: &Planned,
        options: Options,
    ) -> Result<Option<Self>, Problem> {
        let table = Table::new(query, captured);
        let mut writer = Writer { cx, planned, options, table, written: HashMap::default(), rewritten: false };
        let root = writer.input(query, &planned.choice)?;
        let Writer { table, rewritten, .. } = writer;
        Ok((Some(root) != query.origin().handle).then(|| Self {
            functions: table.functions.into_iter().collect(),
            entries: table.entries,
            root,
            rewritten,
            outline: outline(&planned.executed),
        }))
    }
}

/// The joins and aggregates of a prepared plan, parents first, for Spark to check its own against.
fn outline(plan: &Plan) -> Vec<String> {
    let decided = plan.walk().filter(|node| JOINS.iter().chain(&AGGREGATES).any(|op| node.is(*op)));
    let with_side = |node: &Plan| node.get(field::Build).map(|side| format!("{} {side}", stem(node)));
    decided.map(|node| with_side(node).unwrap_or_else(|| stem(node).to_owned())).collect()
}

struct Writer<'a, 'r> {
    cx: &'a Context,
    planned: &'a Planned<'r>,
    options: Options,
    table: Table,
    /// The entry and the columns of each choice that has been written.
    written: HashMap<*const Choice<'r>, (Handle, Exprs)>,
    rewritten: bool,
}

impl<'r> Writer<'_, 'r> {
    /// The plan chosen for a hole, with exactly the hole's columns.
    fn input(&mut self, hole: &Plan, choice: &Choice<'r>) -> Result<Handle, Problem> {
        let (handle, columns) = match self.written.get(&std::ptr::from_ref(choice)) {
            Some(known) => known.clone(),
            None => self.choice(choice)?,
        };
        self.written.insert(choice, (handle, columns.clone()));
        self.rewritten |= !self.table.is_captured(unanswered(&choice.candidate.logical));
        if columns.iter().map(Expr::id).eq(hole.output().iter().map(Expr::id)) {
            return Ok(handle);
        }
        let columns = FieldEntry::Exprs(self.table.exprs(hole.output().iter()));
        Ok(self.table.operator(Op::Project.into(), [("columns", columns), ("child", FieldEntry::Plan(handle))]))
    }

    fn choice(&mut self, choice: &Choice<'r>) -> Result<(Handle, Exprs), Problem> {
        let (cx, candidate) = (self.cx, &*choice.candidate);
        let (logical, fragment) = (unanswered(&candidate.logical), &candidate.fragment);
        let own = operators(fragment);
        let mut inputs = Vec::new();
        for (hole, input) in candidate.holes.iter().zip(&choice.inputs) {
            let handle = self.input(hole, input)?;
            // Spark would merge it into a scan that was chosen, priced and checked without it.
            let is_new = !self.table.is_captured(logical) || input.candidate.logical != *hole;
            let is_fenced = is_new && own.iter().any(|node| node.is_plumbing()) && is_scan(input);
            inputs.push(if is_fenced {
                self.table.operator("Fenced", [("child", FieldEntry::Plan(handle))])
            } else {
                handle
            });
        }
        if let ([], [input]) = (&own[..], &inputs[..]) {
            return Ok((*input, fragment.output().clone()));
        }
        own.iter().try_for_each(|node| self.subqueries(node))?;
        let cannot = || Problem::new(format!("Spark cannot be made to run the result of {}", candidate.rule.name));
        let treatment = self.treatment(choice, &own).ok_or_else(cannot)?;
        if treatment != Treatment::Sparks || !own.iter().any(|node| steps::is_requested(node)) {
            self.shuffle_inputs(fragment, &mut inputs.iter_mut());
        }
        let step =
            |table: &mut Table| steps::write(cx, table, fragment, &mut 0).map(FieldEntry::Query).ok_or_else(cannot);
        let holes: Vec<_> = candidate.holes.iter().zip(inputs.iter().copied()).collect();
        let scan = own.iter().find_map(|node| op::FileScan::of(node));
        let (handle, columns) = match treatment {
            Treatment::Sparks => (self.graft(logical, &mut &holes[..], scan.as_ref())?, logical.output()),
            Treatment::Chosen => {
                let child = FieldEntry::Plan(self.graft(logical, &mut &holes[..], scan.as_ref())?);
                let pinned = FieldEntry::Bool(self.options.pinned || self.is_pinned(choice));
                let fields = [("child", child), ("step", step(&mut self.table)?), ("pinned", pinned)];
                (self.table.operator("Chosen", fields), logical.output())
            }
            Treatment::Planned => {
                let fields = [
                    ("step", step(&mut self.table)?),
                    ("output", FieldEntry::Exprs(self.table.exprs(fragment.output().iter()))),
                    ("size", FieldEntry::Number(cx.facts.spark.size(logical).min(f64::MAX))),
                    ("children", FieldEntry::List(inputs.into_iter().map(FieldEntry::Plan).collect())),
                ];
                (self.table.operator("Planned", fields), fragment.output())
            }
        };
        Ok((self.estimated(logical, handle), columns.clone()))
    }

    /// Nothing if a user's operator is among others that cannot be built.
    fn treatment(&self, choice: &Choice, own: &[&Plan]) -> Option<Treatment> {
        let (cx, candidate) = (self.cx, &*choice.candidate);
        let deciding: Vec<_> = own.iter().filter(|node| shuffled(node).is_none()).map(|node| node.op()).collect();
        let in_place = *candidate.holes == *candidate.logical.children()
            && candidate.fragment.output().len() == candidate.logical.output().len();
        let is_customized = || cx.rules.rules.iter().any(|rule| !rule.built_in || rule.retired);
        let must_be_told = match (table::op_in_spark(&candidate.logical), &deciding[..]) {
            (Op::Join, [join]) if in_place && JOINS.contains(join) => return Some(Treatment::Chosen),
            (Op::Aggregate, stages) if in_place && stages.iter().all(|stage| AGGREGATES.contains(stage)) => {
                return Some(Treatment::Chosen);
            }
            (Op::Join, _) => true,
            // Left alone, Spark would use one of its special limits, which these rules may have ruled out.
            (_, [Op::GlobalLimitExec, ..]) => is_customized(),
            _ => {
                !candidate.rule.built_in
                    || own.iter().any(|node| shuffled(node).is_some() && !steps::shuffles_hole(node))
            }
        };
        let has_users = own.iter().any(|node| steps::user_class(cx, node).is_some());
        match own.iter().all(|node| steps::is_buildable(cx, node)) {
            true if must_be_told || has_users => Some(Treatment::Planned),
            _ => (!has_users).then_some(Treatment::Sparks),
        }
    }

    /// Puts each shuffle that is directly over a hole into the logical tree, where AQE can keep track of it.
    fn shuffle_inputs(&mut self, node: &Plan, inputs: &mut std::slice::IterMut<Handle>) {
        for child in node.children() {
            if !child.is_logical() {
                self.shuffle_inputs(child, inputs);
            } else if let Some(input) = inputs.next()
                && let Some(fields) = steps::shuffle_fields(self.cx, &mut self.table, node, *input)
            {
                *input = self.table.operator("Shuffled", fields);
            }
        }
    }

    /// A logical tree with the entries for its holes, which are used up from the left.
    fn graft(
        &mut self,
        plan: &Plan,
        holes: &mut &[(&Plan, Handle)],
        scan: Option<&op::FileScan>,
    ) -> Result<Handle, Problem> {
        if let Some(position) = holes.iter().position(|(hole, _)| *hole == plan) {
            let input = holes[position].1;
            *holes = &holes[usize::from(position == 0)..];
            return Ok(input);
        }
        self.subqueries(plan)?;
        let children = plan.children().iter().map(|child| self.graft(child, holes, scan));
        let children = children.collect::<Result<Vec<_>, _>>()?;
        let handle = self.table.logical(plan, &children);
        Ok(scan.filter(|_| plan.is(Op::FileRelation)).map_or(handle, |scan| self.read(handle, scan)))
    }

    /// A file relation, and how a rule would have it read if that is not Spark's way.
    fn read(&mut self, relation: Handle, scan: &op::FileScan) -> Handle {
        let (split, ignores) = (scan.split_bytes, scan.ignores_dictionaries);
        if split.is_none() && !ignores {
            return relation;
        }
        let fields = [("child", FieldEntry::Plan(relation)), ("ignores_dictionaries", FieldEntry::Bool(ignores))];
        let split = split.map(|bytes| ("split_bytes", FieldEntry::Number(bytes)));
        self.table.operator("Read", fields.into_iter().chain(split))
    }

    /// Writes the plans chosen for a node's subqueries, so that its expressions can refer to them.
    fn subqueries(&mut self, node: &Plan) -> Result<(), Problem> {
        for query in node.subqueries().into_iter().map(|subquery| &subquery.plan) {
            if let Some(choice) = self.planned.subqueries.get(query).filter(|_| !self.table.has_subquery(query)) {
                let chosen = self.input(query, choice)?;
                self.table.plan_subquery(query, chosen);
            }
        }
        Ok(())
    }

    fn estimated(&mut self, logical: &Plan, handle: Handle) -> Handle {
        if !self.options.estimates {
            return handle;
        }
        let rows = FieldEntry::Number(self.cx.facts.estimate(logical).rows.min(f64::MAX));
        self.table.operator("Estimated", [("child", FieldEntry::Plan(handle)), ("rows", rows)])
    }

    /// Whether AQE must leave a join alone: it is forced or settled, or what AQE could make of it is forbidden.
    fn is_pinned(&self, choice: &Choice) -> bool {
        let (cx, join) = (self.cx, &choice.physical);
        let is_forbidden = |(rival, side): (Op, BuildSide)| {
            let own = join.named_fields().map(|(name, value)| (name, value.clone()));
            let fields = [("type", JoinType::Inner.into())]
                .into_iter()
                .chain(own)
                .chain([("build", Value::symbol(side.to_string()))]);
            cx.build_named(rival.into(), fields).is_ok_and(|other| {
                let other = prepare::enforce(cx, other);
                other.children().iter().chain([&other]).any(|node| cx.forbidding(node).is_some())
            })
        };
        let rivals: &[Op] = match join.op() {
            Op::SortMergeJoin | Op::ShuffledHashJoin => &[Op::BroadcastHashJoin, Op::ShuffledHashJoin],
            Op::CartesianProduct => &[Op::BroadcastNestedLoopJoin],
            _ => &[],
        };
        let mut rivals = itertools::iproduct!(rivals.iter().copied(), [BuildSide::BuildLeft, BuildSide::BuildRight]);
        choice.candidate.standing.force.is_some()
            || cx.hooks().is_settled(&choice.candidate.fragment)
            || cx.rules.active().any(|rule| rule.kind == RuleKind::Forbid) && rivals.any(is_forbidden)
    }
}

/// How Spark comes to run one rule's result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    /// By its own strategies.
    Sparks,
    Chosen,
    Planned,
}

fn is_scan(choice: &Choice) -> bool {
    match &choice.inputs[..] {
        [passed_on] => choice.candidate.fragment.is_logical() && is_scan(passed_on),
        inputs => inputs.is_empty(),
    }
}

/// Spark adds `ReturnAnswer` itself.
fn unanswered(plan: &Plan) -> &Plan {
    op::ReturnAnswer::of(plan).map_or(plan, |answer| answer.child)
}
