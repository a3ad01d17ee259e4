"""A folder in S3, on any endpoint."""

import os
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import boto3
from botocore.config import Config
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_exponential

from trainers.s3_failures import FAILURES, answer_in, explained, is_outage
from trainers.store import Store, replacing
from trainers.terminal import say

Result = TypeVar("Result")

OUTAGE_SECONDS = 300
ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "MLFLOW_S3_ENDPOINT_URL")


class S3Object(NamedTuple):
    name: str
    size: int
    version: str


def share_endpoint() -> None:
    """Makes whichever endpoint variable is set serve boto3, pyarrow and MLflow alike."""
    if endpoint := _endpoint():
        for variable in ENDPOINT_VARIABLES:
            os.environ[variable] = os.environ.get(variable) or endpoint


def check_access(uri: str, write: bool) -> None:
    """Fails within seconds, where a store would wait for an outage to end."""
    store = S3Store(uri)
    try:
        client = _client(patient=False)
        client.list_objects_v2(Bucket=store.bucket, Prefix=store.key(""), MaxKeys=1)
        if write:
            probe = store.key(f".access-check-{uuid.uuid4().hex}")
            client.put_object(Bucket=store.bucket, Key=probe, Body=b"")
            client.delete_object(Bucket=store.bucket, Key=probe)
    except (*FAILURES, ValueError) as error:
        raise explained(error, uri, _endpoint()) from error


class S3Store(Store):
    """Holds no connection, so it can be pickled. Each call rides out an outage of OUTAGE_SECONDS."""

    def __init__(self, uri: str) -> None:
        super().__init__(uri)
        self.bucket, _, self.prefix = self.uri.removeprefix("s3://").partition("/")

    def key(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix else name

    def objects(self, starting: str = "") -> list[S3Object]:
        """The files at any depth whose names start so, sorted."""
        return sorted(
            S3Object(item["Key"].removeprefix(self.key("")), item["Size"], item["ETag"])
            for page in self._pages(Prefix=self.key(starting))
            for item in page.get("Contents", [])
            if not item["Key"].endswith("/")
        )

    def children(self) -> list[str]:
        """The names of the files and folders directly inside, sorted."""
        return sorted(
            item[field].removeprefix(self.key("")).rstrip("/")
            for page in self._pages(Prefix=self.key(""), Delimiter="/")
            for section, field in (("Contents", "Key"), ("CommonPrefixes", "Prefix"))
            for item in page.get(section, [])
        )

    def names(self) -> list[str]:
        return [item.name for item in self.objects() if not Path(item.name).name.startswith(".")]

    def read(self, name: str) -> bytes:
        return self._call(
            lambda s3: s3.get_object(Bucket=self.bucket, Key=self.key(name))["Body"].read(), name
        )

    def write(self, name: str, content: bytes) -> None:
        self._call(lambda s3: s3.put_object(Bucket=self.bucket, Key=self.key(name), Body=content), name)

    def download(self, name: str, target: Path) -> None:
        with replacing(target) as partial:
            self._call(lambda s3: s3.download_file(self.bucket, self.key(name), str(partial)), name)

    def upload(self, name: str, source: Path) -> None:
        self._call(lambda s3: s3.upload_file(str(source), self.bucket, self.key(name)), name)

    def delete(self, name: str) -> None:
        self._call(lambda s3: s3.delete_object(Bucket=self.bucket, Key=self.key(name)), name)

    def _pages(self, **query: str) -> list[Any]:
        return self._call(
            lambda s3: list(s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, **query)), ""
        )

    def _call(self, request: Callable[[Any], Result], name: str) -> Result:
        def announce(state: RetryCallState) -> None:
            if state.attempt_number == 2:
                say(f"{self.uri} is not answering. Trying again for up to {OUTAGE_SECONDS} seconds.")

        retrying = Retrying(
            retry=retry_if_exception(is_outage),
            wait=wait_exponential(0.25, max=10),
            stop=stop_after_delay(OUTAGE_SECONDS),
            before_sleep=announce,
            reraise=True,
        )
        try:
            return retrying(request, _client(patient=True))
        except FAILURES as error:
            if answer_in(error).code in ("NoSuchKey", "404"):
                raise FileNotFoundError(f"{self.uri}/{name}") from None
            raise explained(error, f"{self.uri}/{name}", _endpoint()) from error


def _endpoint() -> str | None:
    return next(filter(None, map(os.environ.get, ENDPOINT_VARIABLES)), None)


def _client(patient: bool) -> Any:
    aws_settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return _connect(_endpoint(), patient, (os.getpid(), aws_settings))


@cache
def _connect(endpoint: str | None, patient: bool, valid_for: object) -> Any:
    """A client takes a tenth of a second to make, and serves until a fork or a change of settings."""
    config = Config(
        connect_timeout=10 if patient else 3,
        read_timeout=60 if patient else 4,
        retries={"total_max_attempts": 2, "mode": "standard"},
        max_pool_connections=32,
    )
    return boto3.Session().client("s3", endpoint_url=endpoint, config=config)
