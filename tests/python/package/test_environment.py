"""The Gymnasium environments."""

import gymnasium
import numpy as np
import plumetrace as pt
import pytest
from gymnasium.utils.env_checker import check_env

NAME = "plumetrace/Search-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("world", ["windy-medium", "isotropic:n=1", "isotropic:n=3", "movie"])
def test_gymnasiums_checker_passes(world, tables, movie):
    settings = {"model": world}
    if world == "movie":
        settings = {"model": tables, "movie": movie, "frames": slice(1000, None), "max_time": 50}
    env = gymnasium.make(NAME, render_mode="rgb_array", **settings)
    check_env(env.unwrapped)
    env.reset(seed=0)
    picture = env.render()
    assert picture.dtype == np.uint8 and picture.shape[2] == 3 and picture.std() > 0


def greedy(policy, observation):
    return policy.move(observation["belief"], observation["position"])


@pytest.fixture(scope="module")
def trials(tables, policy):
    def asked(batch):
        return greedy(policy, vars(batch))

    return pt.search(tables, asked, episodes=40, seed=5, max_time=15)


def test_the_episodes_are_those_of_a_search(tables, policy, trials):
    env = gymnasium.make(NAME, model=tables, max_time=15)
    assert 0 < trials.found.sum() < 40
    for number in range(40):
        observation, _ = env.reset(seed=5 if number == 0 else None)
        total, terminated, truncated = 0.0, False, False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(greedy(policy, observation))
            assert observation in env.observation_space
            total += reward
        assert -total == trials.time[number]
        assert terminated == trials.found[number] or total == -15


def test_a_batch_takes_the_same_episodes_in_order(tables, policy, trials):
    envs = gymnasium.make_vec(NAME, 4, model=tables, max_time=15)
    assert not isinstance(envs, gymnasium.vector.SyncVectorEnv)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    observation, _ = envs.reset(seed=5)
    numbers, lengths = list(range(4)), {}
    for _ in range(100):
        observation, _, terminated, truncated, info = envs.step(greedy(policy, observation))
        assert observation in envs.observation_space
        for slot in np.flatnonzero(terminated | truncated):
            lengths[numbers[slot]] = -info["episode"]["r"][slot]
            numbers[slot] = max(numbers) + 1
    assert len(lengths) > 20
    assert all(trials.time[number] == length for number, length in lengths.items())


def test_a_move_into_a_wall_stays():
    env = gymnasium.make(NAME, model="windy-medium")
    env.reset(seed=0)
    for _ in range(20):
        observation, _, _, _, info = env.step(1)
    assert observation["position"].tolist() == [80, 20]
    assert info["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [1, 0, 1, 1]
    assert env.action_space.sample(mask=info["action_mask"]) != 1


def test_an_arrival_on_the_last_step_terminates(tables, policy, trials):
    number = int(np.argmax(trials.found & (trials.time > 2)))
    time = int(trials.time[number])
    for limit in [time - 1, time]:
        envs = gymnasium.make_vec(NAME, 1, model=tables, max_time=99, max_episode_steps=limit)
        observation, info = envs.reset(seed=5, options={"episode": number})
        assert info["action_mask"].dtype == np.int8 and envs.action_masks().shape == (1, 4)
        for _ in range(limit):
            observation, _, terminated, truncated, _ = envs.step(greedy(policy, observation))
        assert (terminated[0], truncated[0]) == (limit == time, limit < time)


def test_wrong_actions_and_settings_are_refused():
    env, envs = gymnasium.make(NAME).unwrapped, gymnasium.make_vec(NAME, 2)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset()
    envs.reset()
    for action in [4, -1, 0.5, None, [0, 1]]:
        with pytest.raises((ValueError, TypeError)):
            env.step(action)
    for actions in [[0], [0, 4], [-1, 0], [0.0, 1.0], [[0, 1]], "ab"]:
        with pytest.raises((ValueError, TypeError)):
            envs.step(actions)
    with pytest.raises(pt.SettingsError, match="takes no team"):
        gymnasium.make(NAME, team=["greedy", "greedy"])
