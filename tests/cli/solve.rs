mod choice;
mod experiments;
mod export;
mod memory;
mod network;
mod opening;
mod plain;
mod resume;
mod stored;

use std::{fs, process::Stdio, thread::sleep, time::Duration};

use crate::sandbox::{Sandbox, number};

/// The tiger problem of Kaelbling, Littman and Cassandra (1998).
const TIGER: &str = "discount: 0.95
values: reward
states: left right
actions: listen open-left open-right
observations: left right
T: * uniform
T: listen identity
O: * uniform
O: listen 0.85 0.15 0.15 0.85
R: * : * : * : * 10
R: listen : * : * : * -1
R: open-left : left : * : * -100
R: open-right : right : * : * -100
";
const TIGER_VALUE: f64 = 19.3713;
const SOLVERS: [&str; 3] = ["guided", "sarsop", "perseus"];

fn tiger() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tiger.pomdp", TIGER);
    sandbox
}

/// What a successful command says on stderr.
fn warnings(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.command(line).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "`{line}` failed: {stderr}");
    stderr
}

/// Searches `model` with `p.h5`, whose summary is `solved`.
fn assert_earns_its_bound(sandbox: &Sandbox, model: &str, flags: &str, solved: &serde_json::Value) {
    let earned =
        sandbox.json(&format!("search {model} {flags} --policy p.h5 --no-guard --episodes 3000"));
    let reward = number(&earned["mean_discounted_reward"]);
    let reach = 3.0 * number(&earned["mean_discounted_reward_stderr"]);
    assert!(reward > number(&solved["lower_bound"]) - reach, "{model}: {solved} {earned}");
    assert!(reward < number(&solved["upper_bound"]) + reach, "{model}: {solved} {earned}");
}

#[test]
fn every_solver_brackets_the_tigers_value_and_reaches_it() {
    let sandbox = tiger();
    for solver in SOLVERS {
        let solved = sandbox.json(&format!(
            "solve tiger.pomdp --solver {solver} --iterations 400 --beliefs 200 -o p.h5"
        ));
        assert!((number(&solved["lower_bound"]) - TIGER_VALUE).abs() < 3e-4, "{solver}: {solved}");
        assert!(number(&solved["upper_bound"]) > TIGER_VALUE - 1e-4, "{solver}: {solved}");
    }
}

#[test]
fn costs_are_negated_rewards() {
    let sandbox = tiger();
    let costs = TIGER.replace("reward", "cost").replace("* -", "* +").replace("* 10", "* -10");
    sandbox.write("costs.pomdp", costs);
    let solved = sandbox.json("solve costs.pomdp --precision 0.001 -o p.policy");
    assert_eq!(solved["stop_reason"], "precision");
    assert!((number(&solved["lower_bound"]) - TIGER_VALUE).abs() < 2e-3);
}

#[test]
fn a_stray_byte_in_a_comment_does_not_matter() {
    let sandbox = tiger();
    sandbox.write("latin.pomdp", [b"# caf\xe9\n", TIGER.as_bytes()].concat());
    for name in ["tiger", "latin"] {
        sandbox.json(&format!("export {name}.pomdp -o {name}-again.pomdp"));
    }
    assert_eq!(sandbox.read("latin-again.pomdp"), sandbox.read("tiger-again.pomdp"));
}

#[test]
fn each_stop_gives_its_reason_and_a_policy() {
    let sandbox = Sandbox::new();
    for (flag, reason) in [
        ("--time 0", "time"),
        ("--iterations 1", "iterations"),
        ("--target-lower 0.5", "target_lower"),
        ("--precision 0.3", "precision"),
        ("--memory 1", "memory"),
    ] {
        let solved = sandbox.json(&format!("solve isotropic-19 {flag} -o {reason}.h5"));
        assert_eq!(solved["stop_reason"], reason);
        sandbox.json(&format!("search isotropic-19 --policy {reason}.h5 --episodes 5"));
    }
}

#[test]
fn an_interrupted_solver_writes_its_best_policy() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("solve isotropic-19 --time 60 -o p.h5 --json");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    sleep(Duration::from_millis(1500));
    // SAFETY: the signal goes to our own child, which has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    let solved: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(solved["stop_reason"], "interrupted");
    let resumed = sandbox.json("solve isotropic-19 --resume p.h5 --iterations 0 -o q.h5");
    assert_eq!(resumed["lower_bound"], solved["lower_bound"]);
    sandbox.fails("solve isotropic-53 --resume p.h5 -o q.h5", 1, &["p.h5", "another model"]);
}

#[test]
fn a_policy_earns_its_bound() {
    let sandbox = Sandbox::new();
    for solver in SOLVERS {
        let solved = sandbox.json(&format!(
            "solve isotropic-19 --solver {solver} --iterations 12 --beliefs 1000 -o p.h5"
        ));
        assert_earns_its_bound(&sandbox, "isotropic-19", "--first-hit 1", &solved);
    }
}

#[test]
fn shaping_leaves_a_valid_bound() {
    let sandbox = Sandbox::new();
    let solved = sandbox.json(
        "solve isotropic-19 --solver perseus --shaping 0.01 --beliefs 500 --iterations 30 -o p.h5",
    );
    assert!((0.5..0.8).contains(&number(&solved["lower_bound"])), "{solved}");
    sandbox.fails("solve isotropic-19 --shaping 0.01 -o p.h5", 2, &["perseus"]);
}

#[test]
fn threads_do_not_change_a_policy() {
    let sandbox = Sandbox::new();
    for threads in [1, 3] {
        sandbox.json(&format!(
            "solve isotropic-19 --iterations 6 --threads {threads} -o {threads}.policy"
        ));
    }
    assert!(sandbox.read("1.policy") == sandbox.read("3.policy"));
}

#[test]
fn bad_input_leaves_no_policy() {
    let sandbox = tiger();
    sandbox.write("cut.pomdp", TIGER.replace("0.15 0.85", "0.15 0.8"));
    sandbox.write("cut.policy", "<Policy><AlphaVector vectorLength=\"2\" numObsValue=\"1\">");
    sandbox.fails("solve cut.pomdp -o p.h5", 1, &["cut.pomdp", "O: listen : right", "0.95"]);
    sandbox.fails("solve tiger.pomdp --resume cut.policy -o p.h5", 1, &["cut.policy", "cut short"]);
    sandbox.fails("solve windy-lo -o p.h5", 1, &["windy-low"]);
    sandbox.fails("solve tiger.pomdp --discount 1 -o p.h5", 2, &["--discount"]);
    assert!(!fs::exists(sandbox.path("p.h5")).unwrap());
}

#[test]
#[ignore = "needs the reference data"]
fn the_reference_files_reach_appls_lower_bounds() {
    let sandbox = Sandbox::with_reference();
    for (name, lower, upper) in [
        ("Tiger", 19.3712, 19.3714),
        ("Hallway", 0.9895, 1.2095),
        ("TagAvoid", -6.2419, -1.7241),
        ("2dsearch_19x19", 0.7441, 0.9080),
        ("2dsearch_53x53", 0.3150, 0.8373),
        ("2dsearch_windy", 0.3004, 0.6524),
        ("2dsearch_windy_low_emission", 0.2622, 0.6696),
    ] {
        let solved = sandbox.json(&format!(
            "solve reference/pomdp/{name}.pomdp --target-lower {lower} --iterations 500 -o p.h5"
        ));
        assert!((lower..upper).contains(&number(&solved["lower_bound"])), "{name}: {solved}");
    }
    let line = "solve reference/pomdp/Tiger.pomdp --resume reference/pomdp/Tiger.policy";
    let resumed = sandbox.json(&format!("{line} --precision 0.0001 -o p.h5"));
    assert!((number(&resumed["lower_bound"]) - TIGER_VALUE).abs() < 1e-3);
}
