from pathlib import Path

import pytest
from sqlalchemy import make_url

from sqlrecall.errors import SettingsError
from sqlrecall.settings import load_settings


def test_an_argument_beats_a_variable_which_beats_the_file(monkeypatch):
    Path("sqlrecall.toml").write_text("timeout = 1\nmax_rows = 1\nattempts = 1", "utf-8-sig")
    monkeypatch.setenv("SQLRECALL_MAX_ROWS", "2")
    monkeypatch.setenv("SQLRECALL_ATTEMPTS", "2")
    monkeypatch.setenv("SQLRECALL_EXCLUDE", "staff, customer.email")
    settings = load_settings(attempts=3, timeout=None)
    assert (settings.timeout, settings.max_rows, settings.attempts) == (1, 2, 3)
    assert settings.exclude == ("staff", "customer.email")


def test_exclusions_add_up_unless_an_empty_list_clears_them(monkeypatch):
    Path("sqlrecall.toml").write_text('exclude = ["*.email"]')
    monkeypatch.setenv("SQLRECALL_EXCLUDE", "staff")
    assert load_settings(exclude="audit").exclude == ("audit", "staff", "*.email")
    assert load_settings(exclude=[]).exclude == ()


def test_a_mistyped_variable_is_named_and_an_unrelated_one_is_left(monkeypatch):
    monkeypatch.setenv("SQLRECALL_SERVICE_HOST", "10.0.0.1")
    assert load_settings().host == "127.0.0.1"
    monkeypatch.setenv("SQLRECALL_EXCLUDES", "staff")
    with pytest.raises(SettingsError, match=r"SQLRECALL_EXCLUDES\. Is it SQLRECALL_EXCLUDE\?"):
        load_settings()


def test_a_key_does_not_follow_another_endpoint():
    Path("sqlrecall.toml").write_text('base_url = "http://127.0.0.1:1/v1"\napi_key = "k"')
    assert load_settings().api_key.get_secret_value() == "k"
    assert load_settings(base_url="http://127.0.0.1:2/v1").api_key is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"max_row": 5}, "no setting named 'max_row'"),
        ({"analyzer": "magic"}, "'analyzer' is wrong"),
        ({"keyword_count": 9, "keyword_shortlist": 9}, "keyword_shortlist must be above"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(**given)


def test_a_url_object_keeps_its_password():
    url = "postgresql://reader:p%40ss@localhost/shop"
    assert load_settings(db=make_url(url)).db == url
