//! What release 0.1.0 wrote still works. It wrote the plan file, the pin and the snapshots in `tests/released/`.

use crate::support::{Run, command_in, repository};

#[test]
fn a_released_pin_still_gives_its_released_snapshots() {
    let run = |arguments: &[&str]| Run::of(command_in(&repository("tests/released")).args(arguments));
    run(&["test", "plans", "--rules", "pin.rules"]).succeeds();
    // The pin keeps the third cheapest plan, so the snapshots do rest on it.
    run(&["test", "plans"]).fails();
}
