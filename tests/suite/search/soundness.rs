//! The engine refuses rules that lack a guard, and results that are malformed or that break a seal.

use plansmith::dsl::RuleFiles;
use plansmith::plan::expr::Flags;
use plansmith::plan::{Builder, DataType, op};
use plansmith::query::Environment;
use plansmith::search::{Pick, Search};
use plansmith::source::Source;

use super::queries::{Maker, long};
use super::safety::{function, plans};
use crate::support::repository;

#[test]
fn rules_that_lack_a_hook_are_refused_with_its_name() {
    let edits = [
        ("observes_order", "sees_order"),
        ("def keeps_its_plan(node: plan)", "def keeps_its_plan(node: plan, unused: bool = true)"),
        ("def fits_in_memory", "def has_room"),
    ];
    let refusals = edits.map(|(old, new)| {
        let mut files = RuleFiles::built_in().without_optimizer();
        for source in &mut files.built_in {
            *source = Source::new(source.name.to_string(), &source.text.replace(old, new));
        }
        let query = Environment::new(files.load().unwrap()).open(&repository("examples/coastal_fares.ron")).unwrap();
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        assert!(search.pick(Pick::First).is_ok());
        search.pick(Pick::Cheapest).unwrap_err().message
    });
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_malformed_result_is_refused_with_its_rule_and_its_flaw() {
    let results = [
        "Filter(condition, Project([], child))",
        "Project(child.output, Filter(condition, Project([], child)))",
        "Project([redefined(column, literal(1)) for column in child.output], child)",
        "Aggregate([], child.output, child)",
        "Union([whole, Project([], whole)])",
        "Join(whole, child, LeftSemi)",
    ];
    let refusals = results.map(|result| {
        let maker = Maker::new(&format!("rewrite mine {{ whole @ Filter(condition, child) => {result} }}"), &[]);
        let table = maker.table("t", 1e6);
        let query = maker.query(maker.filter(&table, table.output()[2].equal_to(&long(3))));
        let cx = query.context();
        Search::new(&cx, &query.plan).pick(Pick::Cheapest).unwrap_err().message
    });
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn no_rewrite_takes_a_sealed_node_apart_even_if_it_forgets_to_ask() {
    let careless = "rewrite careless { Sort(order, global, child: Project(columns, child))
        prefer always
        => Project(columns, Sort(order, global, child)) }";
    let is_rewritten = |flags| {
        let maker = Maker::new(careless, &[("spark.sql.shuffle.partitions", "200")]);
        let table = maker.table("t", 1e6);
        let key = table.output()[0].clone();
        let columns = vec![key.clone(), function(flags, &[], DataType::String).alias(maker.cx.fresh_id(), "drawn")];
        let drawn = maker.node(op::Project { columns: &columns, child: &table });
        let [_, cheapest] =
            plans(&maker, maker.node(op::Sort { order: &[key.ascending()], global: true, child: &drawn }));
        cheapest.find("drawn") < cheapest.find("Sort")
    };
    assert!(is_rewritten(Flags::empty()) && !is_rewritten(Flags::NONDETERMINISTIC));
}
