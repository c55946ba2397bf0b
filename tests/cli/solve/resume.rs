//! What pruning keeps, and what a resumed run may believe.

use super::{TIGER_VALUE, assert_earns_its_bound, tiger};
use crate::sandbox::{Sandbox, number};

#[test]
fn perseus_keeps_its_vectors_though_they_tie() {
    let line = "solve isotropic-19 --solver perseus --beliefs 6000 --iterations 16 -o p.h5";
    let solved = Sandbox::new().json(line);
    assert!(number(&solved["alpha_vectors"]) > 1000.0, "{solved}");
    assert!(number(&solved["lower_bound"]) > 0.63, "{solved}");
}

#[test]
fn a_resumed_policy_keeps_its_vectors_and_earns_its_bound() {
    let sandbox = Sandbox::new();
    let first = sandbox.json("solve isotropic-19 --iterations 14 -o first.h5");
    for more in [1, 9] {
        let line = format!("solve isotropic-19 --resume first.h5 --iterations {more} -o p.h5");
        let resumed = sandbox.json(&line);
        for key in ["alpha_vectors", "lower_bound"] {
            assert!(number(&resumed[key]) >= number(&first[key]), "{first} {resumed}");
        }
        assert_earns_its_bound(&sandbox, "isotropic-19", "--first-hit 1", &resumed);
    }
}

#[test]
fn vectors_solved_for_anything_else_count_toward_no_bound() {
    let sandbox = Sandbox::new();
    let fresh = sandbox.json("solve isotropic-19 --discount 0.98 --iterations 0 -o p.h5");
    for (policy, doubt) in [("far.policy", "does not say"), ("far.h5", "discount 0.99")] {
        sandbox.json(&format!("solve isotropic-19 --discount 0.99 --iterations 8 -o {policy}"));
        let line =
            format!("solve isotropic-19 --discount 0.98 --resume {policy} -o p.h5 --iterations");
        assert!(super::warnings(&sandbox, &format!("{line} 0")).contains(doubt));
        assert_eq!(sandbox.json(&format!("{line} 0"))["lower_bound"], fresh["lower_bound"]);
        let guided = sandbox.json(&format!("{line} 8"));
        assert!((0.7..0.796).contains(&number(&guided["lower_bound"])), "{guided}");
    }

    let fresh = sandbox.json("solve windy-low --discount 0.98 --iterations 0 -o p.h5");
    sandbox.json("solve windy-medium --discount 0.98 --iterations 2 -o other.h5");
    let resumed = sandbox.json("solve windy-low --resume other.h5 --iterations 0 -o p.h5");
    assert_eq!(resumed["lower_bound"], fresh["lower_bound"]);
}

#[test]
fn a_policy_with_inflated_values_does_not_lift_the_tigers_value() {
    let sandbox = tiger();
    let vector = r#"<Vector action="0" obsValue="0">50 50</Vector>"#;
    let list = format!(r#"<AlphaVector vectorLength="2" numObsValue="1">{vector}</AlphaVector>"#);
    sandbox.write("boast.policy", format!("<Policy>{list}</Policy>"));
    let solved = sandbox.json("solve tiger.pomdp --resume boast.policy --precision 0.001 -o p.h5");
    assert!((number(&solved["lower_bound"]) - TIGER_VALUE).abs() < 2e-3, "{solved}");
}
