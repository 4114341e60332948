"""schemathesis against the OpenAPI schema. CODEKEN_TEST_EXAMPLES sets how many requests each operation gets."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from codeken.app.http.server import create_app
from tests.support.served import serving

EXAMPLES = int(os.environ.get("CODEKEN_TEST_EXAMPLES", "5"))


def test_no_request_gets_a_server_error(kb):
    with serving(create_app(kb)) as address:
        operations = [
            each.ok() for each in schemathesis.openapi.from_url(f"{address}/openapi.json").get_all_operations()
        ]
        assert len(operations) > 20
        for operation in operations:

            @settings(
                max_examples=EXAMPLES,
                deadline=None,
                database=None,
                derandomize=True,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
            def fuzz(case):
                case.call_and_validate(checks=[not_a_server_error])

            fuzz()
