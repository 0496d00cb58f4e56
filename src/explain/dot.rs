//! Plans and e-graphs in Graphviz's DOT.

use foldhash::HashSet;
use itertools::Itertools;

use super::shape::without_ids;
use super::{tree, words};
use crate::builtins::Context;
use crate::memo::Memo;
use crate::plan::Plan;
use crate::search::Planned;

/// The most characters in a line of a label.
const LABEL_WIDTH: usize = 60;

const PREAMBLE: &str =
    "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=10];\n";

/// A quoted label, in which nothing that a user wrote can act as an escape or an entity.
fn label(lines: &[&str]) -> String {
    let escape = |line: &&str| {
        let line = words::shortened(line, LABEL_WIDTH).replace(char::is_control, " ");
        line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", lines.iter().filter(|line| !line.is_empty()).map(escape).join(r"\n"))
}

/// Rows flow upwards. A dashed edge leads from a subquery.
pub fn plan(cx: &Context, plan: &Plan) -> String {
    let (lines, mut dot) = (tree::lines(plan), format!("digraph plan {{\n{PREAMBLE}  edge [dir=back];\n"));
    for (position, (line, parent)) in lines.iter().zip(tree::parents(&lines)).enumerate() {
        let node = line.plan;
        let figures = format!("{} rows, {}", words::amount(cx.rows(node)), words::seconds(cx.cost(node)));
        let rule = node.origin().rule.as_deref().unwrap_or_default();
        dot += &format!("  n{position} [label={}];\n", label(&[&without_ids(cx, node), &figures, rule]));
        if let Some(parent) = parent {
            let style = if lines[parent].reads(node) { "" } else { " [style=dashed]" };
            dot += &format!("  n{parent} -> n{position}{style};\n");
        }
    }
    dot + "}\n"
}

/// Each class is a box of logical plans (ovals) and candidates. The chosen candidates are filled.
pub fn egraph(cx: &Context, memo: &Memo, planned: &Planned) -> String {
    let choices = planned.choices().map(|choice| &choice.candidate);
    let chosen: HashSet<_> = choices.map(|chosen| (memo.class_of(&chosen.logical), chosen.fragment.key())).collect();
    let (mut boxes, mut edges) = (String::new(), String::new());
    for class in memo.classes() {
        let logical = memo[class].members().map(|member| {
            let maker = cx.rewrite_behind(member).unwrap_or_default();
            (format!("{}, shape=oval", label(&[&without_ids(cx, member), &maker])), member.children().to_vec())
        });
        let physical = memo[class].candidates().iter().map(|candidate| {
            let fill = if chosen.contains(&(Some(class), candidate.fragment.key())) { "palegreen" } else { "white" };
            let text = label(&[&super::candidates::wording(cx, candidate), &candidate.rule.name]);
            (format!("{text}, fillcolor={fill}"), candidate.holes.to_vec())
        });
        boxes += &format!("  subgraph cluster_{class} {{\n    style=\"dashed,rounded\";\n");
        for (position, (attributes, inputs)) in logical.chain(physical).enumerate() {
            boxes += &format!("    c{class}_{position} [label={attributes}];\n");
            for input in inputs.iter().filter_map(|input| memo.class_of(input)) {
                let head = if input == class { String::new() } else { format!(" [lhead=cluster_{input}]") };
                edges += &format!("  c{class}_{position} -> c{input}_0{head};\n");
            }
        }
        boxes += "  }\n";
    }
    format!("digraph egraph {{\n  compound=true;\n{PREAMBLE}{boxes}{edges}}}\n")
}
