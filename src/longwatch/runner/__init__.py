"""Running pieces of work on this machine's threads, or on a cluster."""

from importlib.util import find_spec

from longwatch.errors import ClusterError
from longwatch.runner.threads import Runner

__all__ = ["Runner", "runner_for"]


def runner_for(jobs: int | None, cluster: str | None) -> Runner:
    if cluster is None:
        return Runner(jobs)
    if not isinstance(cluster, str):
        raise TypeError(
            f"`cluster` takes a scheduler's address as text, not a {type(cluster).__name__}. "
            "Give a Dask client's `scheduler.address`, or a cluster's `scheduler_address`."
        )
    if not find_spec("distributed"):
        raise ClusterError(
            "--cluster needs the extra longwatch[cluster]. In longwatch's checkout, run: pip install '.[cluster]'"
        )
    from longwatch.runner.cluster import ClusterRunner

    return ClusterRunner(jobs, cluster)
