import pytest
from starlette.testclient import TestClient

from codeken.app.http.server import create_app
from tests.support.served import PROJECT


def client_for(kb, model=None, **options):
    return TestClient(create_app(kb, model, **options), base_url="http://localhost:8765")


@pytest.fixture(scope="package")
def kb(make_kb):
    return make_kb(PROJECT, vectors=True)


@pytest.fixture(scope="package")
def client(kb):
    return client_for(kb)
