//! Draws a plan's tree as Spark does, for any text to go beside.

use crate::plan::{Op, Plan, op};

pub struct Line<'p> {
    /// The branches to the left of the node.
    pub margin: String,
    /// The generated stage that it is in.
    pub stage: Option<f64>,
    pub plan: &'p Plan,
}

impl Line<'_> {
    /// Whether a node drawn directly beneath this one is an input, and not a subquery.
    pub fn reads(&self, node: &Plan) -> bool {
        self.plan.children().iter().any(|child| std::ptr::eq(unwrapped(child), node))
    }
}

/// For each line, the position of its parent's.
pub fn parents(lines: &[Line]) -> Vec<Option<usize>> {
    parents_by(lines.iter().map(|line| line.margin.len()))
}

/// The same for any list of a tree's nodes, parents first, by how far each is indented.
pub fn parents_by(indents: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let mut above: Vec<(usize, usize)> = Vec::new();
    let parent = |(position, indent)| {
        above.truncate(above.partition_point(|(_, outer)| *outer < indent));
        let parent = above.last().map(|(parent, _)| *parent);
        above.push((position, indent));
        parent
    };
    indents.enumerate().map(parent).collect()
}

/// One for each node, subqueries included. The wrappers of generated stages have none.
pub fn lines(plan: &Plan) -> Vec<Line<'_>> {
    let mut tree = Tree { lines: Vec::new(), margin: String::new() };
    tree.node(plan, None, None);
    tree.lines
}

/// The first node at or beneath this one that has a line.
pub fn unwrapped(plan: &Plan) -> &Plan {
    match (plan.op(), plan.child()) {
        (Op::WholeStageCodegen | Op::InputAdapter, Some(child)) => unwrapped(child),
        _ => plan,
    }
}

struct Tree<'p> {
    lines: Vec<Line<'p>>,
    /// What the ancestors of the node in hand draw to its left.
    margin: String,
}

impl<'p> Tree<'p> {
    /// `is_last` is none for the root.
    fn node(&mut self, plan: &'p Plan, is_last: Option<bool>, stage: Option<f64>) {
        if let (Op::WholeStageCodegen | Op::InputAdapter, Some(child)) = (plan.op(), plan.child()) {
            return self.node(child, is_last, op::WholeStageCodegen::of(plan).map(|stage| stage.id));
        }
        let branch = is_last.map_or("", |is_last| if is_last { "+- " } else { ":- " });
        self.lines.push(Line { margin: [&self.margin, branch].concat(), stage, plan });
        let outer = self.margin.len();
        self.margin.push_str(is_last.map_or("", indent));
        self.margin.push_str(indent(plan.children().is_empty()));
        self.nodes(plan.inner_plans(), None);
        self.margin.truncate(self.margin.len() - indent(true).len());
        self.nodes(plan.children().iter().collect(), stage);
        self.margin.truncate(outer);
    }

    fn nodes(&mut self, plans: Vec<&'p Plan>, stage: Option<f64>) {
        for (position, plan) in plans.iter().enumerate() {
            self.node(plan, Some(position + 1 == plans.len()), stage);
        }
    }
}

fn indent(is_last: bool) -> &'static str {
    if is_last { "   " } else { ":  " }
}
