"""Runs `phoenix serve` without its gRPC listener, which binds to every interface whatever PHOENIX_HOST says."""

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def do_not_listen(self: GrpcServer) -> None:
    pass


if __name__ == "__main__":
    GrpcServer.__aenter__ = do_not_listen
    main()
