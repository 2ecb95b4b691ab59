"""Fuzz tests are seeded and quick. For a long run with fresh examples, use

pytest -m hypothesis --hypothesis-profile long
"""

import linecache

from hypothesis import settings

settings.register_profile("quick", max_examples=400, derandomize=True, deadline=None, database=None)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=10_000, derandomize=False
)
settings.load_profile("quick")


def pytest_runtest_protocol():
    # SymPy deletes a lambdified function's source when it is collected. If that happens while a
    # doctest is starting, Python's walk over the cache can raise KeyError.
    for name in list(linecache.cache):
        if name.startswith("<lambdifygenerated"):
            linecache.cache.pop(name, None)
