"""How long to keep asking the embedded engine for an answer."""

import grpc
from pyspark.sql.connect.client.retries import RetryPolicy

_OF_THE_CONNECTION = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.INTERNAL)


class BriefRetries(RetryPolicy):
    """An answer can be lost on the way. But a dead engine won't be back, and PySpark would wait ten minutes."""

    def __init__(self) -> None:
        super().__init__(max_retries=3, initial_backoff=50, backoff_multiplier=3)

    def can_retry(self, exception: BaseException) -> bool:
        if not isinstance(exception, grpc.RpcError) or exception.code() not in _OF_THE_CONNECTION:
            return False
        # A query that failed is INTERNAL too, and comes with a status from the server.
        return not any(name == "grpc-status-details-bin" for name, _ in exception.trailing_metadata() or ())
