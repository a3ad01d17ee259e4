from tests.trainers.data.photos import own_cache  # noqa: F401 - a fixture for every test here
