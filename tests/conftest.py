"""Fuzz tests are seeded and quick. For a long run with fresh examples, use

pytest -m hypothesis --hypothesis-profile long
"""

from hypothesis import settings

settings.register_profile("quick", max_examples=400, derandomize=True, deadline=None, database=None)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=10_000, derandomize=False
)
settings.load_profile("quick")
