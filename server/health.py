"""The route that tells a load balancer whether this server can read its store."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..reconcile import TfpCasError
from .served_store import ServedStore

HEALTH_PATH = "/health"


def health_route(served: ServedStore) -> Route:
    def health(request: Request) -> Response:
        """Anyone may ask, so the answer says nothing about the store. The request log has the error's code."""
        try:
            served.ask(lambda registry: registry.identity())
        except TfpCasError as error:
            request.state.error = error.code
            return JSONResponse({"ok": False}, 503)
        return JSONResponse({"ok": True}, headers={"Cache-Control": "no-store"})

    return Route(HEALTH_PATH, health)
