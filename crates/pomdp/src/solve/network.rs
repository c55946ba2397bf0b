//! Solving a search problem with a value network.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result, bail};
use plumetrace_base::monitor::Monitor;
use plumetrace_search::{
    model::Model,
    policies::{Lookahead, Rule},
};

use super::{Resumed, Tuner, conclude, finals::Finals};
use crate::{
    network::{Trained, train},
    policy::{Origin, Policy},
    racing::{Candidate, Effort, Simulator, decision_work, pilot},
    search::SearchFrame,
    solvers::{Finish, Params, Run},
};

/// Shares of the time.
const TUNING_SHARE: f64 = 0.06;
const TRAINING_END: f64 = 0.96;
/// A decision by the network, where infotaxis has 1.
const NETWORK_COST: f64 = 8.0;
/// Its time is simulated for as many moves as this share of its samples.
const SIMULATED_SHARE: f64 = 0.04;

pub fn train_network(
    (model, tune): (&Model, Tuner),
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    let seconds = params.seconds;
    let params = Params { seconds: TRAINING_END * seconds, ..params };
    let run = Run { params, began, stop: monitor.stoppable(), monitor };
    let origin = Origin::of_search(model, 1.0);
    let resumed = resumed.map(|Resumed { policy, name }| {
        policy.on_lattice(model).with_context(|| format!("cannot resume from {name}"))?;
        let Some(network) = &policy.network else {
            bail!("cannot resume from {name}: it is no network")
        };
        if let Some(mismatch) = policy.mismatch(&origin, true) {
            monitor.warn(format!("{name} {mismatch}, so it is only a place to start from"));
        }
        Ok(network.perceptron.clone())
    });
    let resumed = resumed.transpose()?;
    let share = || Effort::new(f64::INFINITY, TUNING_SHARE * seconds);
    let (pilot, tuning) = (pilot(model, share(), monitor)?, tune(share())?);
    let Trained { network, reason, iterations, samples, curve } =
        train(model, (resumed, pilot.mean_time), &run)?;
    let network = Arc::new(network);
    let rule = Rule::Solved(Arc::new(Lookahead::new(network.clone(), 1, model)?));
    let work = SIMULATED_SHARE * samples as f64 * NETWORK_COST * decision_work(model);
    let estimate =
        Finals { simulator: Simulator::new(model, params.seed)?, tuning, pilot, monitor }
            .estimate(
                Some(Candidate { rule, cost: NETWORK_COST }),
                Effort::new(work, seconds - run.elapsed()),
            )?;
    let frame = Some(SearchFrame::of(model, 1));
    let policy = Policy { network: Some(network), frame, ..Policy::default() };
    let finish = Finish { reason, iterations, backups: samples, history: curve };
    Ok(conclude(&run, finish, policy, origin).with_estimate(estimate))
}
