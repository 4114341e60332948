from functools import partial

import pytest

from . import scripted, shop


@pytest.fixture(scope="session")
def shop_kb(make_kb):
    return make_kb(shop.FILES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def convert_shop(shop_kb, out):
    return partial(scripted.run, shop_kb, output=out, max_output_tokens=shop.OUTPUT_TOKENS)
