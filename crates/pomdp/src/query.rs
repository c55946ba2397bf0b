//! Asking a policy for its move and its value at any belief, without its model.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Indices, Move},
    usage::UsageError,
};
use plumetrace_plume::likelihood::DetectionMap;
use plumetrace_search::{
    model::{Belief, Model, Noise, Protocol, Searcher},
    policies::{BeliefPolicy, Tuned},
};
use rayon::prelude::*;

use super::{
    network::Network,
    policy::Policy,
    problem::AlphaVector,
    search::{Opening, SearchFrame, SearchProblem, SolvedPolicy},
};

/// Questions that are answered by one matrix product.
const BATCH: usize = 96;

/// A policy made ready for questions. Making one takes a pass over all its vectors.
pub struct PreparedPolicy(Kind);

enum Kind {
    Search(Box<Search>),
    Network(Box<Model>, Arc<Network>),
    States(Vec<AlphaVector>),
}

struct Search {
    model: Model,
    opening: Arc<Opening>,
    heuristic: Option<Tuned>,
    vectors: Option<SolvedPolicy>,
}

#[derive(Clone, Copy, Default)]
pub struct Question<'a> {
    /// For each cell of the arena in row-major order, or each state. They need not sum to 1.
    pub weights: &'a [f32],
    /// The searcher's cell, in a search.
    pub position: &'a [usize],
    /// The latest observations, the oldest first, for a policy with a history.
    pub observations: &'a [usize],
    /// The moves between those observations.
    pub moves: &'a [usize],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    pub action: usize,
    /// The vectors' discounted reward from there, or the moves that a network expects to need.
    pub value: f32,
}

impl PreparedPolicy {
    pub fn new(policy: &Policy) -> Result<Self> {
        let Some(SearchFrame { lattice, contexts, symmetries }) = policy.frame else {
            return Ok(Self(Kind::States(policy.vectors.clone())));
        };
        // A belief needs a model, but choosing a vector uses only its arena, contexts and protocol.
        let hits = std::iter::repeat_n(0.5, lattice.arena.size());
        let map = DetectionMap::binary(lattice.arena, Cell::default(), hits, 0.5);
        let protocol =
            policy.origin.as_ref().map(|origin| origin.protocol.clone()).unwrap_or_default();
        let (source_radius, source_shift) = (protocol.source_radius, protocol.source_shift.clone());
        let ending = Protocol { source_radius, source_shift, ..Protocol::default() };
        let mut model = Model::new(map.into(), 0, ending, Noise::default())?;
        (model.contexts, model.protocol) = (contexts, protocol);
        if let Some(network) = &policy.network {
            return Ok(Self(Kind::Network(Box::new(model), network.clone())));
        }
        if policy.heuristic.is_some() {
            model.set_likelihoods(&policy.likelihoods);
        }
        let vectors = (policy.len() > 0).then(|| {
            let problem = SearchProblem::new(&model, policy.discount(), symmetries);
            SolvedPolicy::new(&problem, &policy.vectors, policy.rounded.as_ref())
        });
        let (opening, heuristic) = (policy.followed_opening(), policy.heuristic);
        Ok(Self(Kind::Search(Box::new(Search { model, opening, heuristic, vectors }))))
    }

    /// The moves are those of a search without the loop guard.
    pub fn answer(&self, questions: &[Question]) -> Result<Vec<Answer>> {
        let Search { model, opening, heuristic, vectors } = match &self.0 {
            Kind::Search(search) => &**search,
            Kind::Network(model, network) => {
                let answer = |asked: &Question| {
                    let (step, value) = network.decide_by_own_likelihood(&asked.belief(model)?);
                    Ok(Answer { action: step.index(), value })
                };
                return questions.par_iter().map(answer).collect();
            }
            Kind::States(vectors) => {
                return questions
                    .par_iter()
                    .map(|asked| best_vector(vectors, asked.weights))
                    .collect();
            }
        };
        let together = |questions: &[Question]| {
            let beliefs = questions.iter().map(|asked| asked.belief(model));
            let beliefs: Vec<_> = beliefs.collect::<Result<_>>()?;
            let beliefs = Vec::from_iter(&beliefs);
            let decisions = match vectors {
                Some(vectors) => vectors.decide(&beliefs),
                None => vec![(Move::MinusX, f32::NAN); beliefs.len()],
            };
            let answer = |((step, value), belief): ((Move, f32), &Belief)| {
                let unplanned =
                    || heuristic.map_or(step, |heuristic| heuristic.moves(&[belief])[0]);
                Answer { action: opening.step(belief).unwrap_or_else(unplanned).index(), value }
            };
            Ok(decisions.into_iter().zip(beliefs).map(answer).collect())
        };
        let parts: Result<Vec<Vec<_>>> = questions.par_chunks(BATCH).map(together).collect();
        Ok(parts?.concat())
    }
}

/// Their sum, if they can be a belief over `count` places.
fn total(weights: &[f32], count: usize) -> Result<f64> {
    ensure_usage!(weights.len() == count, "a belief has {} values, not {count}", weights.len());
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    ensure_usage!(
        total.is_normal() && weights.iter().all(|&weight| weight >= 0.0),
        "a belief's values must be finite, none negative and not all zero"
    );
    Ok(total)
}

fn best_vector(vectors: &[AlphaVector], weights: &[f32]) -> Result<Answer> {
    let total = total(weights, vectors[0].values.len())?;
    let answer = |vector: &AlphaVector| {
        let terms = vector.values.iter().zip(weights).map(|(&v, &w)| f64::from(v) * f64::from(w));
        Answer { action: vector.action, value: (terms.sum::<f64>() / total) as f32 }
    };
    let best = vectors.iter().map(answer).reduce(|a, b| if b.value > a.value { b } else { a });
    Ok(best.expect("a policy has a vector"))
}

impl Question<'_> {
    fn belief<'m>(&self, model: &'m Model) -> Result<Belief<'m>> {
        let arena = model.arena();
        total(self.weights, arena.size())?;
        let position =
            Indices::try_from(self.position.to_vec()).ok().and_then(|at| at.cell_in(arena));
        let position = position.ok_or_else(|| {
            UsageError(format!("the position {:?} is no cell of the {arena} arena", self.position))
        })?;
        let searcher = Searcher { position, last_hits: 0, context: self.context(model)? };
        Ok(Belief::from_weights(model, searcher, self.weights))
    }

    fn context(&self, model: &Model) -> Result<usize> {
        let contexts = model.contexts;
        if contexts.history == 0 {
            return Ok(0);
        }
        ensure_usage!(
            self.observations.len() == self.moves.len() + 1,
            "this policy has a history of {}, so it needs the latest observations, and one move \
             fewer between them",
            contexts.history
        );
        ensure_usage!(
            self.observations.iter().all(|&level| level < contexts.levels)
                && self.moves.iter().all(|&step| step < contexts.moves),
            "observations must be below {}, and moves below {}",
            contexts.levels,
            contexts.moves
        );
        let later = self.moves.iter().zip(&self.observations[1..]);
        let first = contexts.fresh(self.observations[0]);
        Ok(later.fold(first, |context, (&step, &level)| {
            contexts.after(context, Move::ALL[step], level)
        }))
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_search::policies::space_aware_move;
    use rand::RngExt;

    use super::*;
    use crate::{
        SolverKind,
        fixtures::{model, solved, solved_by},
    };

    #[test]
    fn a_policy_answers_without_its_model_as_it_does_in_a_search() {
        let mut random = plumetrace_base::random::stream(1, "query", 0);
        for (name, alpha) in
            [("isotropic:n=1", None), ("isotropic:n=3", None), ("windy-medium", Some(0.5))]
        {
            let model = model(name, alpha);
            let policy = solved(&model, 1, Some(0.98), false);
            let problem = SearchProblem::new(&model, policy.discount(), model.symmetries());
            let (prepared, planner) = (
                PreparedPolicy::new(&policy).unwrap(),
                SolvedPolicy::new(&problem, &policy.vectors, policy.rounded.as_ref()),
            );
            let (mut belief, mut weights) =
                (Belief::first(&model, 1), vec![0.0; model.arena().size()]);
            for time in 0..8 {
                belief.write_probabilities(&mut weights);
                weights.iter_mut().for_each(|weight| *weight *= 4.0);
                let (position, observations) =
                    (&model.arena().indices(belief.position()), &[belief.last_hits()]);
                let question = Question { weights: &weights, position, observations, moves: &[] };
                let (answer, (step, value)) =
                    (prepared.answer(&[question]).unwrap()[0], planner.decide(&[&belief])[0]);
                assert!((answer.value - value).abs() < 1e-5);
                if time == 0 {
                    assert!(
                        f64::from(value)
                            > policy.summary.as_ref().unwrap().lower_bound.unwrap() - 1e-5
                    );
                } else {
                    assert_eq!(answer.action, step.index());
                }
                for bad in [
                    Question { position: &[999], ..question },
                    Question { weights: &[1.0], ..question },
                ] {
                    assert!(prepared.answer(&[bad]).unwrap_err().is::<UsageError>());
                }
                belief.update(step, usize::from(random.random_bool(0.2)));
            }
        }
    }

    #[test]
    fn a_policy_that_chose_a_heuristic_answers_as_that_does() {
        let mut random = plumetrace_base::random::stream(2, "query", 0);
        for (name, alpha) in [("isotropic-19", None), ("windy-medium", Some(0.5))] {
            let model = model(name, alpha);
            let policy = solved_by(SolverKind::Auto, &model, 0, None, false);
            assert_eq!(policy.description(), "space-aware");
            let (prepared, mut belief) =
                (PreparedPolicy::new(&policy).unwrap(), Belief::first(&model, 1));
            let mut weights = vec![0.0; model.arena().size()];
            // Symmetric beliefs have ties.
            [Move::MinusX, Move::PlusY].into_iter().for_each(|step| _ = belief.update(step, 0));
            for _ in 0..20 {
                belief.write_probabilities(&mut weights);
                let (position, observations) =
                    (&model.arena().indices(belief.position()), &[belief.last_hits()]);
                let question = Question { weights: &weights, position, observations, moves: &[] };
                let step = space_aware_move(&belief);
                assert_eq!(prepared.answer(&[question]).unwrap()[0].action, step.index());
                belief.update(step, usize::from(random.random_bool(0.1)));
            }
        }
    }

    #[test]
    fn over_states_the_best_vector_answers() {
        let vector = |(action, values): (usize, [f32; 2])| AlphaVector {
            context: 0,
            action,
            values: values.to_vec().into(),
        };
        let prepared =
            PreparedPolicy(Kind::States([(7, [4.0, 0.0]), (9, [1.0, 2.0])].map(vector).into()));
        let ask =
            |weights: &[f32]| prepared.answer(&[Question { weights, ..Question::default() }]).ok();
        assert_eq!(ask(&[1.0, 1.0]), Some(vec![Answer { action: 7, value: 2.0 }]));
        assert_eq!(ask(&[0.25, 0.75]), Some(vec![Answer { action: 9, value: 1.75 }]));
        assert_eq!(
            [ask(&[0.0, 0.0]), ask(&[2.0, -1.0]), ask(&[f32::NAN, 1.0])],
            [None, None, None]
        );
    }
}
