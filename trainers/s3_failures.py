"""What a failed S3 call means: an outage to wait out, or a mistake to explain."""

from typing import NamedTuple

from boto3.exceptions import RetriesExceededError, S3UploadFailedError
from botocore import exceptions

from trainers.errors import UserError

FAILURES = (exceptions.BotoCoreError, exceptions.ClientError, RetriesExceededError, S3UploadFailedError)
BROKEN_CONNECTION = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    RetriesExceededError,
)
BAD_KEY = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken"}


class Answer(NamedTuple):
    status: int
    code: str


def answer_in(error: BaseException) -> Answer:
    cause = error.__context__ if isinstance(error, S3UploadFailedError) else error
    if not isinstance(cause, exceptions.ClientError):
        return Answer(0, "")
    status = cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return Answer(status, cause.response.get("Error", {}).get("Code", ""))


def is_outage(error: BaseException) -> bool:
    status, code = answer_in(error)
    return isinstance(error, BROKEN_CONNECTION) or status >= 500 or status == 429 or code == "RequestTimeout"


def explained(error: Exception, uri: str, endpoint: str | None) -> UserError:
    code = answer_in(error).code
    server = endpoint or "AWS"
    if code == "NoSuchBucket":
        cause = f"there is no bucket {uri.split('/')[2]} at {server}. Check its name, or create it"
    elif code in BAD_KEY:
        cause = f"{server} refuses the key ({code}). Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    elif code in ("AccessDenied", "403"):
        cause = "access is denied. Give this key the rights to it, or use another"
    elif isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        cause = "no key was found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
    elif is_outage(error):
        cause = f"the endpoint, {server}, does not answer. Check AWS_ENDPOINT_URL and the network"
    else:
        cause = (
            f"{str(error).splitlines()[-1].rstrip('.')}. Check the address, and AWS_ENDPOINT_URL ({server})"
        )
    return UserError(f"Cannot use {uri}: {cause}.")
