"""A real HDFS, Hive Metastore and S3 server on loopback, each started when a check first needs it."""

from __future__ import annotations

import fcntl
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CONTROL = Path(__file__).with_name("ref-services")
# The checks empty the services, so they use only a folder that this script has made.
MARKER = "made-by-check-cluster"


class Failure(Exception):
    """A check did not hold, or could not be made."""


@dataclass(frozen=True)
class S3:
    endpoint: str
    # The AWS_* variables: the endpoint, the keys and the region.
    environment: dict[str, str]

    @contextmanager
    def bucket(self) -> Iterator[str]:
        """The URI of a new, empty bucket."""
        name = f"check-{uuid.uuid4().hex}"
        self._request("PUT", name)
        try:
            yield f"s3a://{name}"
        finally:
            self._request("DELETE", name)

    def _request(self, method: str, bucket: str) -> None:
        keys = "{AWS_ACCESS_KEY_ID}:{AWS_SECRET_ACCESS_KEY}".format_map(self.environment)
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-H", "x-amz-content-sha256:UNSIGNED-PAYLOAD", "-K", "-"]
        command = ["curl", "-qsSf", "-m", "60", "--noproxy", "*", *signed, "-X", method, f"{self.endpoint}/{bucket}"]
        subprocess.run(command, input=f'user = "{keys}"', text=True, stdout=subprocess.DEVNULL, check=True)


class Services:
    """Keeps the services' data in a folder, where a later run finds those that were left running."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / MARKER).exists():
            raise Failure(f"{folder} is not empty, and this script did not make it")
        self.folder = folder
        # Runs that share the services take turns.
        self._lock = (folder / MARKER).open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def hdfs(self) -> str:
        return self._start("hdfs")[0]

    def metastore(self) -> str:
        """Its warehouse is /user/hive/warehouse on the HDFS."""
        self.hdfs()
        return self._start("metastore")[0]

    def s3(self) -> S3:
        endpoint, *variables = self._start("s3")
        return S3(endpoint, dict(variable.split("=", 1) for variable in variables))

    def stop(self) -> None:
        subprocess.run([CONTROL, "stop", self.folder], check=True)

    def _start(self, service: str) -> list[str]:
        return subprocess.check_output([CONTROL, "start", service, self.folder], text=True).splitlines()
