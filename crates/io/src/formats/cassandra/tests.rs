use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use plumetrace_pomdp::{Labels, Pomdp, SparseRows};

use super::parse::parse;

const PREAMBLE: &str =
    "discount: 0.5\nvalues: reward\nstates: left right\nactions: stay go\nobservations: dim lit\n";
const DYNAMICS: &str = "T: * identity\nO: * uniform\n";

fn with(entries: &str) -> Pomdp {
    parse(&format!("{PREAMBLE}{DYNAMICS}{entries}")).unwrap()
}

fn error(text: &str) -> String {
    format!("{:#}", parse(text).unwrap_err())
}

#[test]
fn values_rows_and_matrices_say_the_same() {
    let by_value = with("T: go : * : * 0\nT: go : left : right 1\nT: 1:1:0 .25\nT: go:1:1 7.5e-1");
    assert_eq!(by_value.next_states(1, 1).collect::<Vec<_>>(), [(0, 0.25), (1, 0.75)]);
    for spelling in [
        "T: go : left\n0 1\nT: go : right\n0.25 0.75",
        "T: go\n0 1\n0.25 0.75",
        "T: go : * : * : 0\nT: go : left : right : 1\nT: go : right\n+ 0.25+75e-2",
        "T: go uniform # overridden\r\nT : go\r\n0 1 # a row\r\n0.25\r\n0.75\r\n",
        "T: go : * 0.25 0.75\nT: go : left : left 0\nT: go : left : right 1",
    ] {
        assert_eq!(with(spelling), by_value, "{spelling}");
    }
}

#[test]
fn every_form_of_start_is_read() {
    for (line, start) in [
        ("", [0.5, 0.5]),
        ("start: uniform", [0.5, 0.5]),
        ("start: 0.25 0.75", [0.25, 0.75]),
        ("start: 0 1", [0.0, 1.0]),
        ("start: right", [0.0, 1.0]),
        ("start: 1", [0.0, 1.0]),
        ("start include: left", [1.0, 0.0]),
        ("start include: 0 right", [0.5, 0.5]),
        ("start exclude: left", [0.0, 1.0]),
    ] {
        assert_eq!(parse(&format!("{PREAMBLE}{line}\n{DYNAMICS}")).unwrap().start, start, "{line}");
    }
}

#[test]
fn rewards_are_means_over_what_follows() {
    // The order is stay in each state, then go in each.
    for (entries, rewards) in [
        ("R: * : * : * : * 1\nR: go : left : * : * 3", [1.0, 1.0, 3.0, 1.0]),
        ("R: go : left : * : * 3\nR: * : * : * : * 1", [1.0; 4]),
        ("R: stay : * : right : lit 8", [0.0, 4.0, 0.0, 0.0]),
        ("R: go : left : * : * - 5", [0.0, 0.0, -5.0, 0.0]),
        ("R:go:left:*:*-5 R:0:0:*:1-4", [-2.0, 0.0, -5.0, 0.0]),
        ("R: go : left : * : * : -5e-1", [0.0, 0.0, -0.5, 0.0]),
        ("R: go : left : left\n2 6", [0.0, 0.0, 4.0, 0.0]),
        ("R: go : *\n1 3\n10 20", [0.0, 0.0, 2.0, 15.0]),
    ] {
        assert_eq!(with(entries).rewards, rewards, "{entries}");
    }
    let costs = format!("{}{DYNAMICS}R: * : * : * : * 2", PREAMBLE.replace("reward", "cost"));
    assert_eq!(parse(&costs).unwrap().rewards, [-2.0; 4]);
    assert_eq!(parse(&costs.replace("cost", "costs")).unwrap().rewards, [-2.0; 4]);
    assert_eq!(parse(&costs.replace("cost", "rewards")).unwrap().rewards, [2.0; 4]);
}

#[test]
fn a_state_may_be_named_like_a_keyword_or_a_number() {
    for name in ["Uniform", "Start", "T", "inf", "nan"] {
        let text = format!("{}start: {name}\n{DYNAMICS}", PREAMBLE.replace("left", name));
        assert_eq!(parse(&text).unwrap().start, [1.0, 0.0], "{name}");
    }
}

#[test]
fn errors_name_the_line_or_the_row() {
    for (entries, message) in [
        ("T: go : left : right 0.5", "the row `T: go : left` sums to 1.5"),
        ("O: stay : right\n0.1 0.1", "the row `O: stay : right` sums to 0.2"),
        ("\nT: go : lefd : left 1", "line 9: no state is named `lefd`"),
        ("T: go : 2 : left 1", "line 8: no state 2"),
        ("T: go : left : left -1", "line 8: expected a probability"),
        ("R: go : left : * : * nan", "line 8: expected a value"),
        ("R: go : left : * : * - -1", "line 8: expected a value"),
        ("T: go\n1 0\n0", "the file ends"),
    ] {
        let found = error(&format!("{PREAMBLE}{DYNAMICS}{entries}"));
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let sized = |states, actions, entries| {
        error(&format!("discount: 1 states: {states} actions: {actions} observations: 2 {entries}"))
    };
    assert!(sized("99999999999999", 2, "").contains("a count from 1 to 1000000"));
    assert!(sized("1000000", 1_000_000, "").contains("the limit is"));
    assert!(sized("100000", 1, "T: * uniform").contains("the limit is"));
}

/// Rows of eighths, which sum to 1 without rounding.
fn stochastic(rows: usize, columns: usize) -> impl Strategy<Value = SparseRows> {
    vec(vec(0..columns, 8), rows).prop_map(move |draws| {
        let mut matrix = SparseRows::default();
        for row in draws {
            let share = |column| row.iter().filter(|&&drawn| drawn == column).count() as f32 / 8.0;
            matrix.push((0..columns).map(|column| (column, share(column))));
        }
        matrix
    })
}

fn any_pomdp() -> impl Strategy<Value = Pomdp> {
    (1..6usize, 1..4usize, 1..4usize, any::<bool>()).prop_flat_map(|(n, actions, seen, named)| {
        let labels = move |count, stem: &str| Labels {
            count,
            names: (0..count).filter(|_| named).map(|index| format!("{stem}-{index}")).collect(),
        };
        let rows = actions * n;
        let parts = (stochastic(1, n), stochastic(rows, n), stochastic(rows, seen));
        (0.0..1.0, parts, vec(-1e6..1e6f32, rows)).prop_map(move |(discount, parts, rewards)| {
            let mut start = vec![0.0; n];
            parts.0.row(0).for_each(|(state, mass)| start[state] = mass);
            Pomdp {
                discount,
                states: labels(n, "state"),
                actions: labels(actions, "action"),
                observations: labels(seen, "seen"),
                start,
                transitions: parts.1,
                emissions: parts.2,
                rewards,
            }
        })
    })
}

fn any_word() -> impl Strategy<Value = &'static str> {
    let words = ": : : * * T O R start include exclude uniform identity reset left go lit 0 1 2 \
                 0.5 -1 1e999 nan # states é 18446744073709551616";
    proptest::sample::select(words.split(' ').chain(["\n", "\r", ""]).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(pomdp in any_pomdp()) {
        prop_assert_eq!(parse(&super::write::Text(&pomdp).to_string()).unwrap(), pomdp);
    }

    #[test]
    fn a_damaged_file_is_refused_or_is_a_model(
        pomdp in any_pomdp(),
        damage in vec((any::<proptest::sample::Index>(), any_word()), 1..4),
    ) {
        let text = super::write::Text(&pomdp).to_string();
        let mut words: Vec<&str> = text.split(' ').collect();
        damage.into_iter().for_each(|(place, word)| *place.get_mut(&mut words) = word);
        if let Ok(read) = parse(&words.join(" ")) {
            for row in 0..read.rewards.len() {
                let sum: f32 = read.transitions.row(row).map(|(_, chance)| chance).sum();
                prop_assert!((sum - 1.0).abs() < 1e-5 && read.rewards[row].is_finite());
            }
        }
    }
}
