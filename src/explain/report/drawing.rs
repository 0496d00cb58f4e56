//! Lays a tree out as a line with branches. The largest streamed input carries it on, so a deep plan stays narrow.

use serde::Serialize;

use crate::plan::Name;

/// What a node does, which gives it its colour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Scan,
    Shuffle,
    Broadcast,
    Sort,
    Join,
    Aggregate,
    #[default]
    Other,
}

impl Kind {
    /// By the first word of a node's line, which is all that is known of an operator that Spark ran.
    pub fn of(line: &str) -> Self {
        let marks = [
            ("Join", Self::Join),
            ("Product", Self::Join),
            ("Aggregate", Self::Aggregate),
            ("Window", Self::Aggregate),
            ("Broadcast", Self::Broadcast),
            ("Exchange", Self::Shuffle),
            ("Shuffle", Self::Shuffle),
            ("Sort", Self::Sort),
            ("TakeOrdered", Self::Sort),
            ("Scan", Self::Scan),
        ];
        marks.iter().find(|(mark, _)| split(line).0.contains(mark)).map_or(Self::Other, |(_, kind)| *kind)
    }
}

/// An operator's name, and the rest of its line.
fn split(line: &str) -> (&str, &str) {
    line.split_at(line.find([' ', '(']).unwrap_or(line.len()))
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Node {
    pub parent: Option<usize>,
    pub name: String,
    pub details: String,
    pub kind: Kind,
    pub table: Option<String>,
    pub rows: String,
    pub cost: String,
    /// Its cost as a percentage of the dearest node's.
    pub share: f64,
    pub note: String,
    pub rules: Vec<Name>,
    pub is_marked: bool,
    pub is_subquery: bool,
    /// Whether it is left out until the reader asks for everything.
    pub is_minor: bool,
}

impl Node {
    pub fn new(line: &str, parent: Option<usize>) -> Self {
        let (name, details) = split(line);
        let is_minor = matches!(name, "Project" | "ColumnarToRow" | "InputAdapter" | "WholeStageCodegen");
        Self {
            parent,
            name: name.into(),
            details: details.trim().into(),
            kind: Kind::of(line),
            is_minor,
            ..Self::default()
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub node: Node,
    /// Whether a branch starts here, and how many end here.
    opens: bool,
    closes: usize,
}

/// `nodes` has parents before their children.
pub fn lay_out(nodes: Vec<Node>) -> Vec<Row> {
    let (mut children, mut sizes) = (vec![Vec::new(); nodes.len()], vec![1; nodes.len()]);
    for (child, parent) in nodes.iter().enumerate().rev().filter_map(|(child, node)| Some((child, node.parent?))) {
        children[parent].insert(0, child);
        sizes[parent] += sizes[child];
    }
    let (mut rows, tree) = (Vec::new(), Tree { nodes: &nodes, children, sizes });
    (0..nodes.len()).filter(|root| nodes[*root].parent.is_none()).for_each(|root| tree.branch(root, &mut rows));
    rows
}

struct Tree<'a> {
    nodes: &'a [Node],
    children: Vec<Vec<usize>>,
    sizes: Vec<usize>,
}

impl Tree<'_> {
    fn branch(&self, top: usize, rows: &mut Vec<Row>) {
        let mut next = Some(top);
        while let Some(node) = next {
            rows.push(Row { node: self.nodes[node].clone(), opens: node == top, closes: 0 });
            let inputs = self.children[node].iter().copied().filter(|child| !self.nodes[*child].is_subquery);
            next = inputs.max_by_key(|child| (self.nodes[*child].kind != Kind::Broadcast, self.sizes[*child]));
            self.children[node]
                .iter()
                .filter(|child| Some(**child) != next)
                .for_each(|child| self.branch(*child, rows));
        }
        rows.last_mut().into_iter().for_each(|last| last.closes += 1);
    }
}
