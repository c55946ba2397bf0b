//! Choosing an action with no map: avoid what was lately done after a history like the present one.

use plumetrace_base::random::Stream;
use rand::seq::IndexedRandom;

use crate::walk::{Action, Sizes, Step};

/// How far back visits are compared, and by how many of their steps.
const MEMORY: usize = 256;
const HISTORY: usize = 5;
/// The odds of being where one was n steps ago are about this over n.
const RETURN_ODDS: f64 = 0.15;
/// The power of that chance by which an action is drawn. Always taking the best falls into cycles.
const SAMPLING_EXPONENT: f64 = 3.0;

/// One of `actions`, the more likely the more likely it is to be untried in the present state.
pub(super) fn novel_action(
    actions: &[Action],
    walk: &[Step],
    sizes: Sizes,
    random: &mut Stream,
) -> Action {
    let now = walk.len() - 1;
    let mut doubt = vec![0.0; sizes.actions];
    for lag in 1..=MEMORY.min(now) {
        let then = now - lag;
        let Some(action) = walk[then + 1].action.filter(|_| walk[then].symbol == walk[now].symbol)
        else {
            continue;
        };
        let further = (0..HISTORY.min(then)).take_while(|back| {
            walk[then - back].action == walk[now - back].action
                && walk[then - back - 1].symbol == walk[now - back - 1].symbol
        });
        // A walk is often back where it just was, and each matching step adds to the odds.
        let prior_odds = RETURN_ODDS / lag as f64 + 1.0 / sizes.nodes().max(MEMORY) as f64;
        let surprise = (sizes.symbols * sizes.actions) as f64;
        let odds = prior_odds * sizes.symbols as f64 * surprise.powi(further.count() as i32);
        doubt[action.index()] += odds.ln_1p();
    }
    let least = actions.iter().map(|action| doubt[action.index()]).fold(f64::INFINITY, f64::min);
    let weight = |action: &Action| (SAMPLING_EXPONENT * (least - doubt[action.index()])).exp();
    *actions.choose_weighted(random, weight).expect("the best action has a weight of 1")
}
