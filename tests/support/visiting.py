"""Visit the pages over plain HTTP, as a browser with no script would: keep the cookie, and post their own forms."""

import json
import re
import ssl
import subprocess
from contextlib import contextmanager
from html import unescape
from html.parser import HTMLParser
from tempfile import TemporaryFile

import httpx2

from support.running import TFP_CAS
from tfp_cas.reconcile import Registry


class Elements(HTMLParser):
    """Each start tag with its attributes, and the hidden fields of each form."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.forms = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attributes := dict(attrs)))
        if tag == "form":
            self.forms.append({})
        if tag == "input" and attributes.get("type") == "hidden":
            self.forms[-1][attributes["name"]] = attributes["value"]


def words(response):
    return " ".join(unescape(re.sub("<[^>]*>", "", response.text)).split())


def next_page(response):
    return next((each["href"] for _, each in Elements(response.text).tags if each.get("rel") == "next"), None)


class Visitor(httpx2.Client):
    def __init__(self, base, **options):
        no_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        super().__init__(base_url=base, trust_env=False, verify=no_tls, follow_redirects=True, timeout=60, **options)

    def page(self, address, status=200):
        response = self.get(address)
        assert response.status_code == status, words(response)
        return response

    def form(self, address, action, **hidden):
        """The hidden fields of the page's first form that has this action and these values."""
        wanted = hidden | {"do": action}
        return next(each for each in Elements(self.page(address).text).forms if wanted.items() <= each.items())

    def submit(self, address, form, status=200, files=None, **typed):
        """`form` is an action's name, or what `form` gave earlier."""
        fields = self.form(address, form) if isinstance(form, str) else form
        response = self.post(address, data=fields | typed, files=files)
        assert response.status_code == status, words(response)
        return response


def invitation(server, name, *abilities):
    with Registry.open(server.store) as registry:
        for ability in abilities:
            registry.grant(name, ability)
        return registry.invite(name).url


@contextmanager
def browsing(*options, **how):
    """Runs `browse`, and gives its one-time link. Checks at the end that it stopped cleanly and logged nothing."""
    command = [*TFP_CAS, "browse", "--json", *map(str, options)]
    with TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, **how) as process:
            try:
                yield json.loads(process.stdout.readline())["url"]
            finally:
                process.terminate()
        log.seek(0)
        assert (process.returncode, log.read()) == (0, "")


def base_of(link):
    return link.partition("/sign-in")[0]
