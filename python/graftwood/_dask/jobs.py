"""Calls for Dask to run later.

`dask.delayed` does the same, but copies the graph so far at every call, which takes quadratic time
for the thousands of small tasks that we make.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import getitem
from typing import Any, Generic, TypeVar
from uuid import uuid4

import dask
import dask.threaded
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Job(Generic[_T]):
    """A value that `graph` computes under `key`, from the values of `needs`."""

    key: Hashable
    graph: Mapping[Hashable, Any]
    needs: Sequence["Job[Any]"] = ()

    def item(self, position: int) -> "Job[Any]":
        """One item of the value, which a worker can then send or free on its own."""
        return call(getitem, self, position)


def call(function: Callable[..., _T], *arguments: object) -> Job[_T]:
    """Each argument that is a `Job` is replaced by its value."""
    key = f"{function.__name__.strip('_')}-{uuid4().hex}"
    passed = (TaskRef(value.key) if isinstance(value, Job) else value for value in arguments)
    needs = [value for value in arguments if isinstance(value, Job)]
    return Job(key, {key: Task(key, function, *passed)}, needs)


def chunks_of(array: Any) -> list[Job[Any]]:
    """The chunks of a Dask array that is split by rows only."""
    (array,) = dask.optimize(array)
    graph = dict(array.__dask_graph__())
    return [Job(key, graph) for (key,) in array.__dask_keys__()]


def compute(jobs: Iterable[Job[_T]]) -> list[_T]:
    """Run the jobs, and bring their values here."""
    (values,) = dask.compute(_Collection(jobs))
    return list(values)


def persist(jobs: Iterable[Job[_T]]) -> list[Job[_T]]:
    """Start the jobs, and keep their values on the workers while the returned jobs live."""
    (started,) = dask.persist(_Collection(jobs))
    return list(started.jobs)


class _Collection:
    """Jobs under Dask's protocol for collections, so that any of its schedulers can run them."""

    __dask_scheduler__ = staticmethod(dask.threaded.get)
    __dask_optimize__ = staticmethod(lambda graph, keys, **options: graph)

    def __init__(self, jobs: Iterable[Job[Any]]) -> None:
        self.jobs = list(jobs)

    def __dask_keys__(self) -> list[Hashable]:
        return [job.key for job in self.jobs]

    __dask_tokenize__ = __dask_keys__

    def __dask_graph__(self) -> Any:
        seen, waiting = set(self.jobs), list(self.jobs)
        while waiting:
            unseen = set(waiting.pop().needs) - seen
            seen |= unseen
            waiting += unseen
        graphs = {id(job.graph): job.graph for job in seen}
        tasks = {key: task for graph in graphs.values() for key, task in graph.items()}
        layer = MaterializedLayer(tasks, annotations={"priority": _priority})
        return HighLevelGraph.from_collections(f"graftwood-{uuid4().hex}", layer)

    def __dask_postcompute__(self) -> tuple[Callable[..., Any], tuple[()]]:
        return list, ()

    def __dask_postpersist__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return _rebuild, (self.__dask_keys__(),)


def _priority(key: Hashable) -> int:
    # Items are taken at once. Later the whole value may be on disk, to be read again for each.
    return int(str(key).startswith(getitem.__name__))


def _rebuild(graph: Mapping[Hashable, Any], keys: list[Hashable]) -> _Collection:
    return _Collection(Job(key, {key: graph[key]}) for key in keys)
