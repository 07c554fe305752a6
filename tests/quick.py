"""The pytest plugin of `./dev quick`. A test with a parameter `seed` counts as slow from its third seed on."""

import pytest

N_SEEDS = 2


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        seed = item.callspec.params.get("seed") if hasattr(item, "callspec") else None
        if isinstance(seed, int) and seed >= N_SEEDS:
            item.add_marker(pytest.mark.slow)
