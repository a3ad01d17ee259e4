from tests.deploy.prediction.conftest import model, own_cache, plain, run  # noqa: F401
