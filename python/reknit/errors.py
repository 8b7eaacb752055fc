"""What a run raises. A bad record is not an error: the report counts it."""


class ReknitError(Exception):
    """The base of those below."""


class ManifestError(ReknitError, ValueError):
    """The manifest, a patch or an option was refused, and nothing was read."""


class UnknownNameError(ManifestError):
    """The only mistakes are names that refer to nothing."""


class SourceError(ReknitError, RuntimeError):
    """A source could not be read to its end, and nothing was written."""


class TargetError(ReknitError, RuntimeError):
    """The target or the ledger's disk failed. Running again resumes."""


class GuardError(ReknitError, RuntimeError):
    """A limit, the lock or the checkpoint refused the run, and nothing was written."""


class DocErrorBudgetExceeded(GuardError):
    """The run has more rejects than it allows."""


class SchemaExistsError(GuardError):
    """`define_and_ingest` found data in the target."""


class InternalError(ReknitError, RuntimeError):
    """A bug in Reknit."""
