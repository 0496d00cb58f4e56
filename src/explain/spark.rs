//! The text of Spark's `executedPlan`.

use crate::dsl::Context;
use crate::plan::{Plan, Value};

pub fn spark(cx: &Context, plan: &Plan) -> String {
    let mut tree = Tree { cx, text: String::new(), margin: String::new() };
    tree.node(plan, None, "");
    tree.text
}

struct Tree<'a> {
    cx: &'a Context,
    text: String,
    /// What the ancestors of the node in hand draw to its left.
    margin: String,
}

impl Tree<'_> {
    /// `is_last` is none for the root. `stage` marks the operators of a generated stage.
    fn node(&mut self, plan: &Plan, is_last: Option<bool>, stage: &str) {
        match (plan.name(), plan.child()) {
            ("WholeStageCodegen", Some(child)) => {
                return self.node(child, is_last, &format!("*({}) ", plan.field("id")));
            }
            ("InputAdapter", Some(child)) => return self.node(child, is_last, ""),
            _ => {}
        }
        let branch = is_last.map_or("", |is_last| if is_last { "+- " } else { ":- " });
        self.text.extend([&self.margin, branch, stage, &self.cx.describe(plan), "\n"]);
        let outer = self.margin.len();
        self.margin.push_str(is_last.map_or("", indent));
        self.margin.push_str(indent(plan.children().is_empty()));
        self.nodes(inner_plans(plan), "");
        self.margin.truncate(self.margin.len() - indent(true).len());
        self.nodes(plan.children().iter().collect(), stage);
        self.margin.truncate(outer);
    }

    fn nodes(&mut self, plans: Vec<&Plan>, stage: &str) {
        for (position, plan) in plans.iter().enumerate() {
            self.node(plan, Some(position + 1 == plans.len()), stage);
        }
    }
}

fn indent(is_last: bool) -> &'static str {
    if is_last { "   " } else { ":  " }
}

/// The plans that a node holds but does not read as inputs. One that it reuses is printed where it first appears.
fn inner_plans(plan: &Plan) -> Vec<&Plan> {
    let held = plan.operator().fields.iter().zip(plan.fields()).filter(|(field, _)| field.name != "original");
    let queries = held.filter_map(|(_, value)| if let Value::Query(query) = value { Some(query) } else { None });
    queries.chain(plan.subqueries().into_iter().map(|subquery| &subquery.plan)).collect()
}
