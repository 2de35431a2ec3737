"""The library's results and errors as the schema's messages."""

from latticemt.errors import GuaranteeError, LabelError, LatticeError, LimitError
from latticemt.results import Result
from latticemt_client.v1 import translator_pb2 as pb

_KINDS: dict[type[Exception], pb.ErrorKind.ValueType] = {
    LatticeError: pb.ERROR_KIND_LATTICE,
    LabelError: pb.ERROR_KIND_LATTICE,
    GuaranteeError: pb.ERROR_KIND_GUARANTEE,
    LimitError: pb.ERROR_KIND_LIMIT,
}


def result_message(result: Result) -> pb.Result:
    message = pb.Result(
        origin=pb.Origin.Value(f"ORIGIN_{result.origin.upper() or 'UNSPECIFIED'}"),
        size_before=pb.LatticeSize(**vars(result.size_before)) if result.size_before else None,
        size_after=pb.LatticeSize(**vars(result.size_after)) if result.size_after else None,
        lattice_weight=result.lattice_weight,
        settings=pb.Settings(**result.settings) if result.settings else None,
        terms=[pb.Term(**each._asdict()) for each in result.terms],
        broken_terms=[pb.Term(**each._asdict()) for each in result.broken_terms],
        rows=result.rows,
        match=result.match,
        domain_version=result.domain_version,
        read_seconds=result.read_seconds,
        search_seconds=result.search_seconds,
    )
    for hypothesis in result.hypotheses:
        message.hypotheses.add(**vars(hypothesis))
    for each in result.stacks:
        message.stacks.add(
            offered=each.offered, kept=each.kept, pruned=each.pruned, best_score=each.best_score
        )
    return message


def error_message(error: Exception) -> pb.Result:
    """The text of an unforeseen error stays in the server."""
    if type(error) in _KINDS:
        return pb.Result(error=pb.Error(kind=_KINDS[type(error)], message=str(error)))
    return internal_error(f"the server failed on this item with {type(error).__name__}; its log says where")


def internal_error(message: str) -> pb.Result:
    return pb.Result(error=pb.Error(kind=pb.ERROR_KIND_INTERNAL, message=message))
