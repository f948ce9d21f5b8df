"""What every check uses: the binary, the services, and an empty warehouse on each of them."""

from __future__ import annotations

import difflib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from .services import Failure, Services

CASES = Path(__file__).resolve().parents[2] / "tests" / "cases"
TIMEOUT = 900
# With none of these inherited, a check reaches only the services that it names.
FOREIGN_PREFIXES = ("AWS_", "HADOOP_", "HIVE_", "HIVESH_")


@dataclass(frozen=True)
class Place:
    """Where a warehouse is. The default is the embedded one."""

    settings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    def flags(self) -> list[str]:
        return [word for pair in self.settings.items() for word in ("--hiveconf", "=".join(pair))]


EMBEDDED = Place()


def expect(what: str, got: Sequence[str], wanted: Sequence[str]) -> None:
    if list(got) != list(wanted):
        raise Failure("\n".join([what, *difflib.unified_diff(wanted, got, "expected", "got", lineterm="")]))


@dataclass
class Harness:
    binary: Path
    services: Services
    # Check less, to finish in a few minutes.
    short: bool
    work: Path

    def folder(self) -> Path:
        """A new, empty folder that lasts as long as the run."""
        return Path(tempfile.mkdtemp(dir=self.work))

    def environment(self, place: Place = EMBEDDED, home: Path | None = None) -> dict[str, str]:
        """For a process whose $HIVESH_HOME is `home`, or else a new one."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_PREFIXES)}
        return {**inherited, "TZ": "UTC", "HIVESH_HOME": str(home or self.folder()), **place.environment}

    def run(self, command: Sequence[str | Path], place: Place = EMBEDDED, home: Path | None = None) -> list[str]:
        """The lines that a program prints. It must succeed."""
        words, environment = [*command, *place.flags()], self.environment(place, home)
        done = subprocess.run(words, env=environment, text=True, capture_output=True, timeout=TIMEOUT, check=False)
        if done.returncode != 0:
            raise Failure(f"{Path(command[0]).name} ended with status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout.splitlines()

    def hive(self, script: str, place: Place = EMBEDDED, home: Path | None = None) -> list[str]:
        return self.run([self.binary, "-S", "-i", os.devnull, "-e", script], place, home)

    def transcript(self, path: Path, place: Place) -> None:
        """Checks a transcript, or a folder of them, with `scratch` on the place's file system if it has one."""
        root = place.settings.get("fs.defaultFS")
        self.run([self.binary, "--test", path, *([f"--hivevar=scratch={root}/scratch"] if root else [])], place)

    def through_site_files(self, place: Place) -> Place:
        """The same place, named as a cluster names it."""
        folder = self.folder()
        for name, is_hive in [("hive-site.xml", True), ("core-site.xml", False)]:
            properties = "".join(
                f"<property><name>{key}</name><value>{escape(value)}</value></property>"
                for key, value in place.settings.items()
                if key.startswith("hive.") == is_hive
            )
            (folder / name).write_text(f"<configuration>{properties}</configuration>")
        return Place({}, {**place.environment, "HIVE_CONF_DIR": str(folder), "HADOOP_CONF_DIR": str(folder)})

    @contextmanager
    def on_hdfs(self) -> Iterator[Place]:
        """The embedded metastore, over an HDFS that holds no file."""
        place = Place({"fs.defaultFS": self.services.hdfs()})
        self.hive("dfs -rm -r -f -skipTrash /*; dfs -mkdir -p /tmp /scratch /user/hive/warehouse", place)
        yield place

    @contextmanager
    def on_s3(self) -> Iterator[Place]:
        """The embedded metastore, over a new bucket."""
        s3 = self.services.s3()
        with s3.bucket() as bucket:
            yield Place({"fs.defaultFS": bucket}, s3.environment)

    @contextmanager
    def on_metastore(self) -> Iterator[Place]:
        """A Hive Metastore that holds no table, over an HDFS that holds no file."""
        with self.on_hdfs() as hdfs:
            place = Place({**hdfs.settings, "hive.metastore.uris": self.services.metastore()})
            databases = [name for name in self.hive("show databases", place) if name != "default"]
            drops = [f"drop database `{name}` cascade;" for name in databases]
            drops += [f"drop view if exists `{name}`; drop table `{name}`;" for name in self.hive("show tables", place)]
            left = self.hive("".join(drops) + "show databases; show tables", place)
            expect("the emptied Metastore", left, ["default"])
            yield place
