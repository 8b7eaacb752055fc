"""Plays each command on two graphs of one folder, of which a cluster writes the second."""

import json
import shutil

from harness.program import WRITERS, Project
from harness.targets import Sqlite

_LOCAL_FLAGS = ("--threads", "--memory-limit")


def comparable(report):
    """Less what differs between any two runs, and what tells how the records were read."""
    kept = {k: v for k, v in report.items() if k not in ("run_id", "seconds", "work", "notes")}
    resources = report["resources"].items()
    return kept | {"resources": {name: own | {"source_version": ""} for name, own in resources}}


def passed_on(report):
    """How many records and unseen owners reached the committer."""
    (note,) = (note.split() for note in report["notes"] if note.startswith("the cluster read"))
    return tuple(int(word.rstrip(",")) for word in note if word[0].isdigit())[1:]


def has_note(report, text):
    return any(text in note for note in report["notes"])


class Twins(Project):
    """`run_on_cluster(mode, manifest, options)` gives a report. This project is the local twin."""

    def __init__(self, folder, run_on_cluster):
        super().__init__(folder, Sqlite(folder))
        (folder / "twin").mkdir()
        self.twin = Project(folder, Sqlite(folder / "twin"))
        self.run_on_cluster = run_on_cluster
        self.takes_cluster = lambda: True
        self.reports = []  # The cluster's.

    def options_for(self, flags):
        options, words = {"target": self.twin.target.url}, iter(map(str, flags))
        for flag in words:
            if flag in ("--prune", "--full"):
                options[flag[2:]] = True
            elif flag == "--resource":
                options.setdefault("resources", []).append(next(words))
            elif flag == "--max-delete":
                options["max_delete_share"] = int(next(words).rstrip("%")) / 100
            elif flag == "--max-rejects":
                options["max_rejects"] = int(next(words))
            elif flag == "--connection":
                options["connections"] = next(words)
            else:
                assert flag in _LOCAL_FLAGS
                next(words)
        return options

    def without_inputs(self, flags):
        """A cluster reads only connectors, so such a file takes the place of the resource's own."""
        flags = list(flags)
        while "--input" in flags:
            at = flags.index("--input")
            resource, _, file = flags[at + 1].partition("=")
            shutil.copy(self.folder / file, self.folder / f"{resource}.jsonl")
            del flags[at : at + 2]
        return flags

    def cluster_alone(self, command, *flags):
        manifest = str(self.folder / self.manifest)
        self.reports.append(self.run_on_cluster(command, manifest, self.options_for(flags)))
        return self.reports[-1]

    def run(self, command, *flags, code=0):
        # By its whole path, so that all runs give the same positions.
        self.twin.manifest = self.manifest = str(self.folder / self.manifest)
        flags = self.without_inputs(flags)
        result = super().run(command, *flags, code=code)
        if command not in WRITERS:
            return result
        if command in ("load", "sync") and self.takes_cluster():
            report = self.cluster_alone(command, *flags)
        else:
            report = self.twin.run(command, *flags, code=code).report
        assert comparable(report) == comparable(result.report), json.dumps(report["notes"])
        self.check_equal()
        return result

    def check_equal(self):
        assert self.twin.dump() == self.dump()
        assert self.twin.rejects("--show-values") == self.rejects("--show-values")
