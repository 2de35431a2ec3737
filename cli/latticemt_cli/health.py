"""`latticemt health`: a server's health check, for scripts and containers."""

from typing import Annotated

import typer

from latticemt_cli.options import Remote
from latticemt_cli.output import complain
from latticemt_client import ClientError
from latticemt_client.wire import LIVENESS, SERVICE

_TIMEOUT = 3.0


def health(
    *,
    live: Annotated[bool, typer.Option("--live", help="Ask only whether it runs, ready or not.")] = False,
    remote: Remote,
) -> None:
    """Exit with status 0 if a server is ready, and 1 if not."""
    from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

    request = HealthCheckRequest(service=LIVENESS if live else SERVICE)
    with remote.client() as client:
        path = "/grpc.health.v1.Health/Check"
        check = client.channel.unary_unary(path, request.SerializeToString, HealthCheckResponse.FromString)
        try:
            status = client.call(check, request, _TIMEOUT).status
        except ClientError as error:
            complain(str(error))
            raise typer.Exit(1) from None
    print(HealthCheckResponse.ServingStatus.Name(status))
    raise typer.Exit(0 if status == HealthCheckResponse.SERVING else 1)
