//! `--memory` holds for the whole process.

use std::{fmt::Write, process::Stdio};

use super::SOLVERS;
use crate::sandbox::Sandbox;

/// The most memory that a successful command ever held, in megabytes.
#[expect(clippy::zombie_processes, reason = "wait4 reaps the child")]
fn peak(sandbox: &Sandbox, line: &str) -> f64 {
    let child = sandbox.command(line).stdout(Stdio::null()).spawn().unwrap();
    let mut status = 0;
    // SAFETY: zeros are a valid `rusage`, and the child is ours and has not been waited for.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{line}");
    usage.ru_maxrss as f64 * 1024.0 / 1e6
}

fn write_plume(sandbox: &Sandbox, side: usize) -> String {
    let mut text = String::new();
    for x in 0..side {
        for y in 0..side {
            let (along, across) = (x.abs_diff(side / 8) as f64, y.abs_diff(side / 2) as f64);
            let chance = 0.5 * (-across * across / (4.0 + along) - along / 90.0).exp();
            write!(text, "{chance:.4} ").unwrap();
        }
        text.push('\n');
    }
    sandbox.write("plume.txt", text);
    format!("plume.txt --axes xy --source-cell {},{}", side / 8, side / 2)
}

#[test]
fn every_solver_stays_within_its_memory_on_a_fine_map() {
    let sandbox = Sandbox::new();
    let model = write_plume(&sandbox, 128);
    for solver in SOLVERS.into_iter().chain(["auto --time 3"]) {
        let line = format!("solve {model} --solver {solver} --memory 100 --iterations 40 -o p.h5");
        let megabytes = peak(&sandbox, &format!("{line} --threads 4"));
        assert!(megabytes < 125.0, "{solver} took {megabytes} MB");
    }
}

#[test]
fn thousands_of_observations_stay_within_it_too() {
    let mut text = "discount: 0.95 states: 800 actions: 4 observations: 6561\n".to_owned();
    for state in 0..800 {
        for (action, shift) in [1, 799, 20, 780].into_iter().enumerate() {
            let row = format!("T: {action} : {state} :");
            writeln!(text, "{row} {} 0.8 {row} {state} 0.2", (state + shift) % 800).unwrap();
        }
        for seen in 0..100 {
            writeln!(text, "O: * : {state} : {} 0.01", (state * 8 + seen * 3) % 6561).unwrap();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("wide.pomdp", text + "R: * : * : * : * -1 R: * : 400 : * : * 20");
    let line = "solve wide.pomdp --solver sarsop --memory 60 --iterations 1 --threads 4 -o p.h5";
    let megabytes = peak(&sandbox, line);
    assert!(megabytes < 75.0, "it took {megabytes} MB");
}

#[test]
fn a_problem_that_cannot_fit_is_refused_with_advice() {
    let sandbox = Sandbox::new();
    let line = format!("solve {} -o p.h5", write_plume(&sandbox, 512));
    sandbox.fails(
        &format!("{line} --solver guided --memory 200"),
        1,
        &["at least", "--memory is 200", "--bin"],
    );
    sandbox.fails(&format!("{line} --memory 100"), 1, &["at least", "--memory is 100", "--bin"]);
    assert!(!sandbox.path("p.h5").exists());
}
