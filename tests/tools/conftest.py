def pytest_configure(config):
    # langchain-tests marks its chat model suite for plugins that this project switches off.
    for marker in ("benchmark", "vcr"):
        config.addinivalue_line("markers", f"{marker}: used inside langchain-tests")
