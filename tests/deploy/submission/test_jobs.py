import pytest
from ray.job_submission import JobDetails, JobStatus, JobType

from deploy.submission.jobs import exit_status
from trainers.errors import RunFailed


def job(status, **fields):
    return JobDetails(type=JobType.SUBMISSION, entrypoint="", status=status, **fields)


@pytest.mark.parametrize(
    ("status", "code", "expected"),
    [
        (JobStatus.SUCCEEDED, 0, 0),
        (JobStatus.FAILED, 2, 2),
        (JobStatus.FAILED, -9, 137),
        (JobStatus.STOPPED, None, 130),
    ],
)
def test_the_exit_status_is_the_jobs(status, code, expected):
    assert exit_status(job(status, driver_exit_code=code)) == expected


def test_a_job_that_never_ran_gives_rays_reason():
    with pytest.raises(RunFailed, match="runtime_env setup failed"):
        exit_status(job(JobStatus.FAILED, message="runtime_env setup failed"))
