from datetime import timedelta

import pytest

from support.running import refused, run
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.manage import sign_ins

URL = "https://team.example"


def code_for(registry, name):
    return registry.invite(name, url=URL).url.partition("code=")[2]


def test_an_invitation_works_once_and_its_session_follows_the_users_abilities(registry):
    code = code_for(registry, "ada")
    assert registry.invited_user(code) == "ada" and registry.browser_session(code) is None
    secret = registry.redeem_invitation(code).secret
    for spent in (code, secret):
        with refused("forbidden"):
            registry.redeem_invitation(spent)
    registry.grant("ada", "author")
    assert registry.browser_session(secret).abilities == ["author"] and registry.authenticate(secret) is None
    registry.end_browser_session(secret)
    assert registry.browser_session(secret) is None


def test_an_invitation_leads_to_the_last_server_to_start(registry, user):
    assert "--url" in run("user", "invite", "ada", code=2).err
    assert registry.register_server("http://127.0.0.1:1") == registry.register_server(URL)
    assert run("user", "invite", "ada", "--json").json["url"].startswith(f"{URL}/sign-in?code=")
    with refused("forbidden"):
        user("ada", "author").invite("ada")


def test_they_expire_by_the_real_clock(registry, store, monkeypatch):
    monkeypatch.setattr(sign_ins, "_SESSION_LIFE", timedelta(0))
    secret = registry.redeem_invitation(code_for(registry, "ada")).secret
    monkeypatch.setattr(sign_ins, "_INVITATION_LIFE", timedelta(0))
    code = code_for(registry, "ada")
    with Registry(store, now="2001-01-01") as long_ago, refused("forbidden"):
        assert long_ago.browser_session(secret) is None and long_ago.tokens().tokens == []
        long_ago.redeem_invitation(code)


def test_no_secret_is_stored_and_nothing_is_forked_or_shown_to_others(registry, user, store, tmp_path):
    key, waiting = registry.register_server(URL), code_for(registry, "ada")
    secret = registry.redeem_invitation(code_for(registry, "ada")).secret
    registry.fork(tmp_path / "copy")
    for folder, absent in ((store, [waiting, secret]), (tmp_path / "copy", [key.hex()])):
        held = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
        assert not any(each.encode() in held for each in absent)
    with Registry(tmp_path / "copy") as copy:
        assert copy.tokens().tokens == [] and copy.register_server(URL) != key and copy.fsck().ok
    assert user("bob").log().operations == []
    assert [each.command for each in user("ada").log().operations] == ["sign in"]


def test_signing_a_user_out_ends_all_of_theirs(registry):
    secret = registry.redeem_invitation(code_for(registry, "ada")).secret
    code_for(registry, "ada"), registry.issue_token("ada"), registry.issue_token("bob")
    assert len(run("user", "sign-out", "ada", "--json").json["tokens"]) == 3
    assert registry.browser_session(secret) is None and [each.user for each in registry.tokens().tokens] == ["bob"]


@pytest.mark.parametrize("typed", ["soon", "0d", "2001-01-01", "30", "9" * 30 + "d", ""])
def test_an_expiry_must_be_a_time_to_come(registry, typed):
    with refused("usage"):
        registry.issue_token("ada", expires=typed)
