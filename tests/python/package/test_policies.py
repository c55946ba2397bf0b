"""Policies written in Python, and questions to solved ones."""

import threading
from itertools import pairwise

import h5py
import numpy as np
import plumetrace as pt
import pytest

STEPS = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])


def beeline(batch):
    """Walks toward the likeliest cell."""
    flat = batch.belief.reshape(len(batch), -1).argmax(axis=1)
    target = np.stack(np.unravel_index(flat, batch.belief.shape[1:]), axis=1)
    distance = np.abs(batch.position[:, None] + STEPS - target[:, None]).sum(axis=2)
    return np.where(batch.allowed, distance, np.inf).argmin(axis=1)


def test_a_solved_policy_asked_from_python_repeats_its_own_search(tables, movie, policy):
    settings = {"movie": movie, "frames": slice(1000, None), "episodes": 200, "max_time": 80}
    own = pt.search(tables, policy, guard=False, **settings)
    asked = pt.search(tables, lambda batch: policy.move(batch.belief, batch.position), **settings)
    assert np.array_equal(asked.start_frame, own.start_frame)
    # Rounding may break a tie between mirror images the other way.
    assert (asked.time == own.time).mean() > 0.97


def test_the_value_at_the_start_is_the_lower_bound(tables, policy):
    trace = pt.search(tables, policy, episodes=1, traces=1).traces[0]
    belief, position = trace.belief[0], trace.position[0, 0]
    assert policy.value(belief, position) == pytest.approx(policy.lower_bound, rel=1e-4)
    assert policy.value(7 * belief.astype(float), position) == pytest.approx(
        policy.lower_bound, rel=1e-4
    )
    certain = np.zeros((4, *policy.shape))
    certain[range(4), *(STEPS + (5, 5)).T] = 1
    assert policy.move(certain, [(5, 5)] * 4).tolist() == [0, 1, 2, 3]


def test_a_batch_holds_bayes_posterior_and_nothing_of_the_source(tables):
    seen = []

    def recording(batch):
        assert threading.current_thread() is threading.main_thread()
        seen.append(batch)
        return beeline(batch)

    pt.search(tables, recording, episodes=1, seed=2)
    assert len(seen) > 3 and [batch.step[0] for batch in seen] == list(range(len(seen)))
    assert list(vars(seen[0])) == [
        "belief",
        "position",
        "allowed",
        "observation",
        "episode",
        "step",
        "searcher",
        "last_move",
        "concentration",
        "wind",
    ]
    for before, after in pairwise(seen):
        x, y = after.position[0][:, None, None] - np.indices((16, 9)) + [[[2]], [[4]]]
        inside = (0 <= x) & (x < 16) & (0 <= y) & (y < 9)
        hit = np.where(inside, tables.hit[x % 16, y % 9], 0)
        expected = before.belief[0] * (hit if after.observation[0] else 1 - hit)
        expected[*after.position[0]] = 0
        np.testing.assert_allclose(after.belief[0], expected / expected.sum(), atol=2e-3)


def test_a_python_policy_is_paired_with_ours_in_a_report(tables, policy):
    searches = {
        name: pt.search(tables, rule, episodes=300, seed=1, max_time=200, guard=True)
        for name, rule in [("solved", policy), ("mine", beeline)]
    }
    report = pt.report(searches, "report", title="Two searchers")
    assert "mine" in report.index.read_text() and len(report.table("arrival-times")) == 2
    difference = searches["mine"].time.mean() - searches["solved"].time.mean()
    margins = report.table("margins").row(0, named=True)
    sign = 1 if margins["policy"] == "solved" else -1
    low, high = (margins[f"difference_with_failures_{end}"] for end in ("low", "high"))
    assert low < sign * difference < high
    # A table keeps the digits that its interval warrants.
    assert margins["difference_with_failures"] == pytest.approx(
        sign * difference, abs=(high - low) / 4
    )


def test_python_policies_in_a_team_and_in_three_dimensions():
    places = set()

    def upward(batch):
        places.update(batch.searcher.tolist())
        assert batch.belief.ndim == 4 and batch.allowed.shape == (len(batch), 6)
        return np.where(batch.allowed[:, 5], 5, 4)

    team = [upward, "infotaxis", upward]
    trials = pt.search("isotropic:n=3,lambda=1,rate=2", team=team, episodes=5, max_time=6)
    assert places == {0, 2} and len(trials.start_z) == 5


def test_a_policy_with_a_history_is_told_it(tables):
    aware = pt.solve(tables, history=1, iterations=1)
    belief = np.ones(aware.shape)
    with pytest.raises(pt.SettingsError, match="history of 1"):
        aware.move(belief, (3, 3))
    values = aware.value([belief, belief], [(3, 3)] * 2, observations=[0, 1])
    assert values.tolist() == [aware.value(belief, (3, 3), level) for level in (0, 1)]


def network_input(belief, position, reach):
    """As docs/formats.md lays it out, for a model without a history."""
    sides, levels = belief.shape, [0]
    while reach << levels[-1] < max(sides) - 1:
        levels.append(levels[-1] + 1)
    parts = []
    for spacing in 2 ** np.array(levels):
        sums = belief
        for side, here in zip(sides, position, strict=True):
            most = min(reach, -(-(side - 1) // spacing))
            gaps = here - np.arange(side)[:, None] - spacing * np.arange(-most, most + 1)
            sums = np.tensordot(sums, np.maximum(0, 1 - abs(gaps) / spacing), (0, 0))
        parts.append(np.sqrt(sums).ravel())
    distance = np.abs(np.moveaxis(np.indices(sides), 0, -1) - position).sum(axis=-1)
    entropy = -(belief * np.log2(belief)).sum()
    return np.concatenate([*parts, [entropy / 4, np.log1p((belief * distance).sum()), 1]])


def test_a_network_runs_in_numpy_by_its_documented_layout(tables):
    network = pt.solve(tables, solver="network", iterations=3)
    network.save("network.h5")
    with h5py.File("network.h5") as file:
        stored = {name: dataset[()] for name, dataset in file["network"].items()}
    layers, shape = sum(name.startswith("weights") for name in stored), np.array(network.shape)

    def moves_needed(belief, position):
        x = network_input(belief, position, reach=4)
        for n in range(layers):
            x = x @ stored[f"weights_{n}"] + stored[f"biases_{n}"]
            x = (x + np.sqrt(x * x + 0.04)) / 2 if n < layers - 1 else np.exp(x)
        return x.item()

    belief, here = np.random.default_rng(0).random(shape), np.array([9, 3])
    belief[tuple(here)] = 0
    belief, costs = belief / belief.sum(), np.ones(4)
    for move, there in enumerate(here + STEPS):
        offsets = tuple(
            np.moveaxis(there - np.moveaxis(np.indices(shape), 0, -1) + shape - 1, -1, 0)
        )
        for table in stored["likelihood"][0]:
            mass = belief * table.reshape(2 * shape - 1)[offsets] + 1e-30
            costs[move] += mass.sum() * moves_needed(mass / mass.sum(), there)
    assert network.move(belief, here) == costs.argmin()
    assert network.value(belief, here) == pytest.approx(costs.min(), rel=1e-3)


def test_a_move_into_the_arenas_wall_stays_put_as_in_the_environment():
    places = []

    def leftward(batch):
        places.append(int(batch.position[0, 0]))
        return np.zeros(len(batch), int)

    settings = {"start": "cell:9,0", "episodes": 1, "max_time": 14}
    assert not pt.search("isotropic-19", leftward, **settings).found[0]
    assert places == [9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("team", [1, 2])
def test_a_guarded_policy_sees_every_step_and_the_move_that_was_made(tables, team):
    seen = {}

    def upwind(batch):
        rows = zip(
            batch.episode,
            batch.searcher,
            batch.step,
            batch.observation,
            batch.last_move,
            strict=False,
        )
        for episode, searcher, *row in rows:
            seen.setdefault((episode, searcher), []).append(row)
        return np.zeros(len(batch), int)

    trials = pt.search(tables, team=[upwind] * team, guard=True, walls=True, episodes=30, traces=30)
    assert trials.summary["guard_share"] > 0.2
    for (episode, searcher), rows in seen.items():
        trace = trials.traces[episode]
        steps, observations, moves = np.transpose(rows)
        assert steps.tolist() == list(range(trials.time[episode]))
        assert np.array_equal(observations, trace.observation[:-1, searcher])
        strides = np.where(moves[:, None] < 0, 0, STEPS[moves])
        path = trace.position[:-1, searcher]
        assert np.array_equal(path[0] + strides.cumsum(0), path) and moves[0] == -1
