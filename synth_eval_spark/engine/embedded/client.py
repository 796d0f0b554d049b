"""A Spark Connect client for the embedded engine."""

from typing import Any

import grpc
from pyspark.sql.connect.client import ChannelBuilder
from pyspark.sql.connect.client.retries import RetryPolicy
from pyspark.sql.connect.session import SparkSession

_OF_THE_CONNECTION = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.INTERNAL)
_OPTIONS = [
    ("grpc.enable_http_proxy", 0),  # gRPC would send even this machine's traffic to a proxy that the environment names.
    ("grpc.client_idle_timeout_ms", 2**31 - 1),  # Never: the engine takes no new connections.
    ("grpc.default_authority", "localhost"),  # Sail rejects a socket's path as the name of a host.
]


def connect(address: str) -> Any:
    channel: Any = _Channel(address)  # PySpark's annotation is narrower than what it takes.
    spark = SparkSession.Builder().channelBuilder(channel).create()
    spark.client.set_retry_policies([_BriefRetries()])
    spark.release_session_on_close = False
    return spark


class _Channel(ChannelBuilder):
    """PySpark's own can't name a Unix socket."""

    def __init__(self, address: str) -> None:
        super().__init__(_OPTIONS)
        self._address = address

    @property
    def host(self) -> str:
        return "localhost"

    def toChannel(self) -> grpc.Channel:
        return self._insecure_channel(self._address)


class _BriefRetries(RetryPolicy):
    """An answer can be lost on the way. But a dead engine won't be back, and PySpark would wait ten minutes."""

    def __init__(self) -> None:
        super().__init__(max_retries=3, initial_backoff=50, backoff_multiplier=3)

    def can_retry(self, exception: BaseException) -> bool:
        if not isinstance(exception, grpc.RpcError) or exception.code() not in _OF_THE_CONNECTION:
            return False
        # A query that failed is INTERNAL too, and comes with a status from the server.
        return not any(name == "grpc-status-details-bin" for name, _ in exception.trailing_metadata() or ())
