"""Ways to damage JSON data."""

import copy

from hypothesis import strategies as st

WORDS = ["0", "1", "-1", "1/2", "1e400", "", "X", "t", "symbol", "estimate", "indicator", "cases"]
WORDS += ["+", "*", "^", "exp", "log", "erf", "min", "choose", "=", "<", "and", "not", "number"]
LEAVES = st.sampled_from([None, True, False, 0, 1, 2, -1, 0.5, float("nan"), *WORDS])
JUNK = st.recursive(
    LEAVES | st.just(["symbol", "t"]),
    lambda inner: (
        st.builds(lambda head, rest: [head, *rest], LEAVES, st.lists(inner, max_size=3))
        | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=6,
)
REMOVED = object()


def places(data, place=()):
    """The path to every part of the data."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield (*place, key)
            yield from places(data[key], (*place, key))


def at(data, place):
    for key in place:
        data = data[key]
    return data


def replaced(data, place, value):
    """A copy with one part changed, or `REMOVED`."""
    data = copy.deepcopy(data)
    if value is REMOVED:
        del at(data, place[:-1])[place[-1]]
    else:
        at(data, place[:-1])[place[-1]] = value
    return data
