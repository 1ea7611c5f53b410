"""All that a server answers over HTTP: MCP at /mcp, uploads, downloads, OAuth, its health and the pages."""

from starlette.requests import Request
from starlette.types import ASGIApp

from .all_tools import HTTP_TOOLS
from .downloads import download_routes
from .guard import Guard
from .health import health_route
from .oauth.routes import oauth_routes
from .pages.secret_path import without_secret_path
from .pages.serving import served_pages
from .protocol import mcp_server
from .remote_calls import remote_routes
from .request_log import RequestLog
from .served_store import ServedStore
from .site import Site
from .tool import Call
from .uploads import upload_routes

_REQUEST_MAX_BYTES = 4 << 20


def application(served: ServedStore, site: Site, *, public: bool, logs_requests: bool) -> ASGIApp:
    """With `public`, a visitor who has not signed in may see the pages of listed work."""

    def call_of(request: Request) -> Call:
        return Call(served.open_as(request.state.grant), served.kept, site, site.base_url(request))

    routes = [health_route(served), *upload_routes(served, site), *oauth_routes(served, site)]
    routes += [*download_routes(served, site), *remote_routes(served)]
    app = mcp_server(served, HTTP_TOOLS, call_of).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=_REQUEST_MAX_BYTES,
        transport_security=site.security,
        custom_starlette_routes=routes,
    )
    # Behind a TLS proxy, a redirect from /mcp/ would lead the client and its token to plain HTTP.
    app.router.redirect_slashes = False
    app.router.default = served_pages(served, site, public=public)
    guarded = Guard(app, served, site)
    return without_secret_path(RequestLog(guarded) if logs_requests else guarded)
